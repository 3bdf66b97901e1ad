//! Compares the placeholders of a source and an MT.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
};

use editcast_record::{Finding, Flag, PluralForm, Severity};

use super::{
    Argument, FaultKind, Grammar, Placeholder, PlaceholderScan, Style,
    braces::BraceDialect,
    count::{BranchArguments, exempt_count},
    grammar::StyleSet,
    printf::PrintfDialect,
};
use crate::syntax::mismatch::{Mismatch, Sides, pair_unmatched, quote_code, select_severity};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum ArgumentKey<'a> {
    Index(Style, usize),
    Name(Style, Cow<'a, str>),
}

fn create_key<'a>(placeholder: &Placeholder<'a>) -> ArgumentKey<'a> {
    match (placeholder.style, placeholder.argument) {
        (style, Argument::Index(index)) => ArgumentKey::Index(style, index),
        // Chrome ignores case, and in Laravel it selects the capitalization of the value.
        (style @ (Style::DollarEnclosed | Style::ColonName), Argument::Name(name)) => {
            ArgumentKey::Name(style, name.to_ascii_lowercase().into())
        }
        (style, Argument::Name(name)) => ArgumentKey::Name(style, name.into()),
    }
}

type PlaceholderIndex<'a> = BTreeMap<ArgumentKey<'a>, Vec<&'a Placeholder<'a>>>;

fn index_placeholders<'a>(scan: &'a PlaceholderScan<'a>) -> PlaceholderIndex<'a> {
    let mut index = PlaceholderIndex::new();
    for placeholder in &scan.placeholders {
        index.entry(create_key(placeholder)).or_default().push(placeholder);
    }
    index
}

/// Returns the first placeholder of each argument that `other_index` lacks, in text order.
fn subtract_index<'a>(
    index: &PlaceholderIndex<'a>,
    other_index: &PlaceholderIndex<'a>,
) -> Vec<&'a Placeholder<'a>> {
    let entries = index.iter().filter(|(key, _)| !other_index.contains_key(key));
    let mut placeholders = Vec::from_iter(entries.map(|(_, placeholders)| placeholders[0]));
    placeholders.sort_by_key(|placeholder| placeholder.span.start);
    placeholders
}

/// The inputs of the comparison.
struct Comparison<'a> {
    texts: Sides<&'a str>,
    scans: Sides<&'a PlaceholderScan<'a>>,
    grammar: &'a Grammar,
    plural_form: Option<PluralForm>,
}

/// Appends the findings for the MT's syntax errors and its missing, added and retyped placeholders.
pub(in crate::syntax) fn check_placeholders(
    texts: Sides<&str>,
    scans: Sides<&PlaceholderScan>,
    grammar: &Grammar,
    plural_form: Option<PluralForm>,
    branch: Option<&BranchArguments>,
    findings: &mut Vec<Finding>,
) {
    let comparison = Comparison { texts, scans, grammar, plural_form };
    comparison.check_faults(findings);
    comparison.check_numbering(findings);
    let indices = scans.map(|scan| index_placeholders(scan));
    for (key, mt_placeholders) in &indices.mt {
        if let Some(source_placeholders) = indices.source.get(key) {
            findings.extend(comparison.compare_types(source_placeholders, mt_placeholders));
        }
    }
    let mut unmatched = Sides {
        source: subtract_index(&indices.source, &indices.mt),
        mt: subtract_index(&indices.mt, &indices.source),
    };
    match branch {
        Some(branch) => branch.exempt_arguments(&mut unmatched),
        None => exempt_count(&mut unmatched, texts.source, scans.source, grammar, plural_form),
    }
    // Turkish writes the source's "5%" as "%5".
    let percentage_end =
        |(offset, _)| texts.source[..offset].trim_end().ends_with(char::is_numeric);
    if !unmatched.mt.is_empty() && texts.source.match_indices('%').any(percentage_end) {
        unmatched.mt.retain(|placeholder| {
            let code = &texts.mt[placeholder.span.clone()];
            code.contains('$') || !code[1..].starts_with(char::is_numeric) || !code.starts_with('%')
        });
    }
    for mismatch in pair_unmatched(unmatched, |placeholder| placeholder.style) {
        if let Some(severity) = comparison.assess_mismatch(&mismatch) {
            findings.push(comparison.describe_mismatch(&mismatch, severity));
        }
    }
}

impl Comparison<'_> {
    /// Returns the severity for `style`. A style that prose can resemble gives only warnings in a
    /// file whose format defines another.
    fn get_severity(&self, style: Style) -> Severity {
        use Style::{DollarBrace, DoubleBrace, Fluent, Nesting, PercentEnclosed, Ruby, Template};
        let declared_styles = self.grammar.declared_styles;
        select_severity(
            declared_styles == StyleSet::default()
                || declared_styles.contains(style)
                || matches!(
                    style,
                    DollarBrace
                        | DoubleBrace
                        | Fluent
                        | Nesting
                        | PercentEnclosed
                        | Ruby
                        | Template
                ),
        )
    }

    fn describe_mismatch(&self, mismatch: &Mismatch<Placeholder>, severity: Severity) -> Finding {
        mismatch.to_finding(Flag::Placeholders, severity, "placeholder", self.texts)
    }

    /// Returns `None` for a mismatch that is acceptable.
    fn assess_mismatch(&self, mismatch: &Mismatch<Placeholder>) -> Option<Severity> {
        use Style::{AtName, BangName, Brace, ColonName, DollarName, Fluent, PercentName};
        let is_term = |argument| matches!(argument, Argument::Name(name) if name.starts_with('-'));
        match *mismatch {
            Mismatch::Added(added) => match added.style {
                AtName | BangName | ColonName | DollarName | PercentName => None,
                // `{some text}` in the source may be translated as one word.
                Brace if self.scans.source.has_fault(FaultKind::StrayBrace) => None,
                // Each language may use any Fluent term.
                Fluent if is_term(added.argument) => None,
                style => Some(self.get_severity(style)),
            },
            Mismatch::Missing(source) | Mismatch::Changed { source, .. } => {
                Some(self.get_severity(source.style))
            }
        }
    }

    fn check_faults(&self, findings: &mut Vec<Finding>) {
        for (kind, style, message) in [
            (
                FaultKind::StrayPercent,
                Style::Printf,
                "`%` starts no valid directive; write `%%` for a percent sign",
            ),
            (FaultKind::StrayBrace, Style::Brace, "brace is not part of a valid placeholder"),
            (
                FaultKind::QuotedPlaceholder,
                Style::Brace,
                "`'` quotes the placeholder after it, which is then printed literally; write `''`",
            ),
            (
                FaultKind::LoneApostrophe,
                Style::Brace,
                "MessageFormat does not print a single `'`; write `''`",
            ),
        ] {
            if let Some(fault) = self.scans.mt.faults.iter().find(|fault| fault.kind == kind)
                && self.scans.source.styles.contains(style)
                && !self.scans.source.has_fault(kind)
            {
                let finding = Finding::error(Flag::Placeholders, message);
                let finding = Finding { severity: self.get_severity(style), ..finding };
                findings.push(finding.with_mt_span(fault.span.clone()));
            }
        }
    }

    /// C and Python reject a mix of numbered and unnumbered placeholders.
    fn check_numbering(&self, findings: &mut Vec<Finding>) {
        let style = match (self.grammar.printf_dialect, self.grammar.brace_dialect) {
            (PrintfDialect::C, _) => Style::Printf,
            (_, BraceDialect::Python) => Style::Brace,
            _ => return,
        };
        let mixed_placeholders = self.scans.map(|scan| {
            let mut indexed = scan.placeholders.iter().filter(|placeholder| {
                placeholder.style == style && matches!(placeholder.argument, Argument::Index(_))
            });
            let is_implicit = indexed.next()?.is_implicit;
            indexed.find(|placeholder| placeholder.is_implicit != is_implicit)
        });
        if let Sides { source: None, mt: Some(placeholder) } = mixed_placeholders {
            let code = quote_code(&self.texts.mt[placeholder.span.clone()]);
            let message = format!("placeholder {code} mixes numbered and unnumbered arguments");
            let finding = Finding::error(Flag::Placeholders, message);
            findings.push(finding.with_mt_span(placeholder.span.clone()));
        }
    }

    /// Compares the placeholders of one argument.
    fn compare_types(&self, sources: &[&Placeholder], mts: &[&Placeholder]) -> Option<Finding> {
        let get_type = |placeholder: &&Placeholder<'_>| {
            [placeholder.value_type, placeholder.length_modifier].concat()
        };
        let source_types = BTreeSet::from_iter(sources.iter().map(get_type));
        let source = sources[0];
        let retyped = mts.iter().find(|mt| {
            !source.value_type.is_empty()
                && !mt.value_type.is_empty()
                && !source_types.contains(&get_type(mt))
        });
        if let Some(&mt) = retyped {
            let severity = self.get_severity(source.style);
            let mut finding = self.describe_mismatch(&Mismatch::Changed { source, mt }, severity);
            if mt.is_implicit && mt.style == Style::Printf && self.scans.mt.placeholders.len() > 1 {
                finding.message += "; to reorder arguments, number them as in `%2$s`";
            }
            return Some(finding);
        }
        let mt = mts[0];
        // ICU accepts `{ name }`, but Python does not, and no formatter but ICU accepts `{ 0 }`.
        let is_padded = |text: &str, placeholder: &Placeholder| {
            text[placeholder.span.clone()].starts_with("{ ")
        };
        if mt.style == Style::Brace
            && self.grammar.declared_styles == StyleSet::default()
            && is_padded(self.texts.mt, mt)
            && !sources.iter().any(|source| is_padded(self.texts.source, source))
        {
            let severity = select_severity(matches!(mt.argument, Argument::Index(_)));
            return Some(self.describe_mismatch(&Mismatch::Changed { source, mt }, severity));
        }
        let normalize_format = |placeholder: &Placeholder| placeholder.format.replace(' ', "");
        let mt_format = normalize_format(mt);
        // A plural form may show its count as `#` or as `{count, number}`.
        let is_reformatted = self.plural_form.is_none()
            && sources.iter().all(|source| normalize_format(source) != mt_format);
        is_reformatted.then(|| {
            let noun = "the format of placeholder";
            Mismatch::Changed { source, mt }.to_finding(
                Flag::Placeholders,
                Severity::Warning,
                noun,
                self.texts,
            )
        })
    }
}
