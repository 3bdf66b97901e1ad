//! Apple's `%#@variable@`, which `.stringsdict` and `.xcstrings` replace with a plural form.
//!
//! The forms are inlined, so that a row is a whole sentence however a translation divides it
//! between the format string and the variables.

use crate::{
    ResourceError,
    content::{Branch, BranchKey, Content, SelectKind, TranslationState},
    error::{check_depth, check_limit},
};

/// The maximum ratio of a message's size after substitution to its size before.
const MAX_EXPANSION_RATIO: usize = 64;

/// The plural forms of one variable.
pub(super) struct Variable<'a> {
    pub name: &'a str,
    /// The position of the variable's argument, if the file gives it.
    pub position: Option<usize>,
    /// The conversion that `%arg` stands for, such as `lld`.
    pub conversion: &'a str,
    pub forms: Vec<Form<'a>>,
}

pub(super) struct Form<'a> {
    pub category: &'a str,
    pub line: usize,
    pub state: Option<TranslationState>,
    pub text: &'a str,
}

/// Replaces the variables in `format_string`. An undefined one stays, and pairing reports it.
pub(super) fn substitute_variables(
    format_string: &str,
    variables: &[Variable],
    line: usize,
) -> Result<Content, ResourceError> {
    if variables.is_empty() {
        return Ok(Content::Text(format_string.into()));
    }
    let forms = || variables.iter().flat_map(|variable| &variable.forms);
    super::check_branch_count(variables.len().max(forms().count()), line)?;
    let mut substitution = Substitution {
        variables,
        line,
        // A form may omit its number, which would shift the unnumbered arguments after it.
        numbers_arguments: format_string.replace("%%", "").matches('%').count() > 1,
        input_bytes: format_string.len() + forms().map(|form| form.text.len() + 1).sum::<usize>(),
        output_bytes: 0,
    };
    substitution.expand_text(format_string, 1, "", 0)
}

struct Substitution<'a> {
    variables: &'a [Variable<'a>],
    line: usize,
    numbers_arguments: bool,
    input_bytes: usize,
    output_bytes: usize,
}

impl Substitution<'_> {
    /// Expands `text`, whose first unnumbered specifier takes the argument at `first_position`.
    fn expand_text(
        &mut self,
        text: &str,
        first_position: usize,
        conversion: &str,
        depth: usize,
    ) -> Result<Content, ResourceError> {
        check_depth(depth, self.line)?;
        self.output_bytes += text.len() + 1;
        let ratio = self.output_bytes / (self.input_bytes + 1);
        check_limit("the expansion ratio of variables", ratio, MAX_EXPANSION_RATIO, self.line)?;
        let mut parts = Vec::new();
        let mut literal = String::new();
        let mut next_position = first_position;
        let mut remainder = text;
        while let Some((prefix, specifier)) = remainder.split_once('%') {
            literal.push_str(prefix);
            if let Some(suffix) = specifier.strip_prefix('%') {
                literal.push_str("%%");
                remainder = suffix;
                continue;
            }
            let (explicit_position, suffix) = split_position(specifier);
            let position = explicit_position.unwrap_or(next_position);
            next_position += usize::from(explicit_position.is_none());
            remainder = suffix;
            let reference = suffix.strip_prefix("#@").and_then(|suffix| suffix.split_once('@'));
            if let Some((name, suffix)) = reference
                && let Some(variable) = self.variables.iter().find(|variable| variable.name == name)
            {
                parts.push(Content::Text(std::mem::take(&mut literal)));
                parts.push(self.expand_variable(variable, position, depth + 1)?);
                remainder = suffix;
                continue;
            }
            literal.push('%');
            if explicit_position.is_some() || self.numbers_arguments && !suffix.starts_with(' ') {
                literal.push_str(&format!("{position}$"));
            }
            if let Some(suffix) = suffix.strip_prefix("arg").filter(|_| !conversion.is_empty()) {
                literal.push_str(conversion);
                remainder = suffix;
            }
        }
        parts.push(Content::Text(literal + remainder));
        Ok(Content::from_parts(parts))
    }

    fn expand_variable(
        &mut self,
        variable: &Variable,
        position: usize,
        depth: usize,
    ) -> Result<Content, ResourceError> {
        let position = variable.position.unwrap_or(position);
        let mut branches = Vec::new();
        for form in &variable.forms {
            let content = self.expand_text(form.text, position, variable.conversion, depth)?;
            let key = BranchKey::parse(form.category);
            branches.push(Branch { key, line: form.line, state: form.state, content });
        }
        Ok(Content::from_branches(variable.name, SelectKind::Cardinal, branches))
    }
}

/// Splits a leading `2$` from the text after a `%`.
fn split_position(specifier: &str) -> (Option<usize>, &str) {
    let digit_count = specifier.bytes().take_while(u8::is_ascii_digit).count();
    match (specifier[..digit_count].parse::<u8>(), specifier[digit_count..].strip_prefix('$')) {
        (Ok(position), Some(suffix)) => (Some(position.into()), suffix),
        _ => (None, specifier),
    }
}
