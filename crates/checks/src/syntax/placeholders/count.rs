//! The count of a plural form, which a translation may omit or add.

use std::collections::BTreeSet;

use editcast_record::PluralForm;

use super::{
    Argument, Grammar, Placeholder, PlaceholderScan, Style,
    printf::{INTEGER_TYPE, PrintfDialect, UNSIGNED_TYPE},
};
use crate::syntax::mismatch::Sides;

/// What the whole ICU message says about the arguments of one of its branches.
pub(in crate::syntax) struct BranchArguments<'a> {
    /// The names of all arguments of the source message. A branch may use any of them.
    pub declared_names: &'a BTreeSet<&'a str>,
    /// The lowercase names of the plural arguments whose branch a single number selects, which may omit that number.
    pub optional_names: &'a [String],
}

impl BranchArguments<'_> {
    /// Removes from `unmatched` the arguments that the branch may omit or add.
    pub(super) fn exempt_arguments(&self, unmatched: &mut Sides<Vec<&Placeholder>>) {
        let get_name = |placeholder: &Placeholder| match placeholder.argument {
            Argument::Index(index) if placeholder.style == Style::Brace => index.to_string(),
            Argument::Name(name) if placeholder.style == Style::Brace => name.to_owned(),
            _ => String::new(),
        };
        unmatched.mt.retain(|added| !self.declared_names.contains(get_name(added).as_str()));
        // `{countText}` may show the formatted value of the plural argument `count`.
        unmatched.source.retain(|missing| {
            let name = get_name(missing).to_lowercase();
            !self.optional_names.iter().any(|optional_name| {
                name == *optional_name || optional_name.len() > 2 && name.contains(optional_name)
            })
        });
    }
}

/// Removes from `unmatched` the one placeholder that shows the count, if `plural_form` may omit or
/// add it. Resource files do not say which placeholder that is, so it is inferred.
pub(super) fn exempt_count(
    unmatched: &mut Sides<Vec<&Placeholder>>,
    source: &str,
    source_scan: &PlaceholderScan,
    grammar: &Grammar,
    plural_form: Option<PluralForm>,
) {
    let Some(plural_form) = plural_form else { return };
    // Python's `%` raises a TypeError unless every unnamed argument is used.
    let is_optional = |placeholder: &Placeholder| {
        grammar.printf_dialect != PrintfDialect::Python || !placeholder.is_implicit
    };
    let source_has_count = source_scan.placeholders.iter().any(is_count);
    match (&unmatched.source[..], &unmatched.mt[..]) {
        ([missing], []) if plural_form == PluralForm::SingleNumber && is_optional(missing) => {
            if is_count(missing)
                || !source_has_count && accepts_count(missing) && !has_literal_count(source)
            {
                unmatched.source.clear();
            }
        }
        ([], [added]) if is_count(added) || accepts_count(added) => {
            let has_other_count = source_has_count && !has_literal_count(source);
            if !has_other_count {
                unmatched.mt.clear();
            }
        }
        _ => {}
    }
}

/// Whether the type or the name of `placeholder` denotes a count.
fn is_count(placeholder: &Placeholder) -> bool {
    let has_count_name = match placeholder.argument {
        Argument::Name(name) => {
            let name = name.trim_start_matches('$').to_ascii_lowercase();
            name == "n"
                || name.starts_with("num")
                || ["count", "number", "num", "quantity", "total"].iter().any(|word| {
                    name.contains(word) && !name.contains("account") && !name.contains("country")
                })
        }
        Argument::Index(_) => false,
    };
    has_count_name || matches!(placeholder.value_type, INTEGER_TYPE | UNSIGNED_TYPE | "number")
}

/// Whether `placeholder` accepts a count, although nothing marks it as one: `%s`, `{0}`, `{days}`.
fn accepts_count(placeholder: &Placeholder) -> bool {
    let is_reference = placeholder.style == Style::Nesting
        || matches!(placeholder.argument, Argument::Name(name) if name.starts_with('-'));
    !is_reference && matches!(placeholder.value_type, "" | "string" | "object")
}

/// Whether an English `source` expresses the count 1 without a placeholder.
fn has_literal_count(source: &str) -> bool {
    source.split_whitespace().any(|word| {
        ["1", "one", "a", "an", "once"].iter().any(|literal| word.eq_ignore_ascii_case(literal))
    })
}
