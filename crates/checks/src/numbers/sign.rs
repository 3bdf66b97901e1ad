//! Detects a negative number that lost its sign.

use editcast_record::{Finding, Flag};

use super::quantity::Quantity;
use crate::prose::ProsePair;

const MINUS_SIGNS: [char; 6] = ['-', '−', '–', '‑', '－', '﹣'];
/// The lowercase words that may replace the sign.
const MINUS_WORDS: [&str; 19] = [
    "minus",
    "moins",
    "menos",
    "meno",
    "negativ",
    "négati",
    "zero",
    "zéro",
    "null",
    "cero",
    "минус",
    "мінус",
    "мороз",
    "マイナス",
    "氷点下",
    "负",
    "負",
    "零下",
    "영하",
];

/// Whether `quantity` has a sign. A dash that follows a word or number is a hyphen or a range, and
/// one at the start of the text is a list marker.
fn is_negative(text: &str, quantity: &Quantity) -> bool {
    let prefix = text[..quantity.span.start].strip_suffix(['-', '−']);
    let is_separated = |prefix: &str| {
        prefix.strip_suffix([' ', '(', '=']).is_some_and(|rest| !rest.ends_with(char::is_numeric))
    };
    prefix.is_some_and(is_separated)
}

pub(super) fn check_signs(
    pair: &ProsePair,
    source_quantities: &[Quantity],
    mt_quantities: &[Quantity],
) -> Option<Finding> {
    let ProsePair { source, mt, .. } = pair;
    let negative =
        source_quantities.iter().find(|quantity| is_negative(&source.masked, quantity))?;
    // Right-to-left text may put the sign after the number.
    let has_sign = |quantity: &Quantity| {
        mt.masked[..quantity.span.start].trim_end().ends_with(MINUS_SIGNS)
            || mt.masked[quantity.span.end..].starts_with(MINUS_SIGNS)
    };
    let mut counterparts =
        mt_quantities.iter().filter(|quantity| quantity.get_value() == negative.get_value());
    let counterpart = counterparts.clone().next()?;
    let lowercase_mt = mt.masked.to_lowercase();
    if counterparts.any(has_sign) || MINUS_WORDS.iter().any(|word| lowercase_mt.contains(word)) {
        return None;
    }
    let source_span = source.masked.floor_char_boundary(negative.span.start - 1)..negative.span.end;
    let message =
        format!("{} became {}", source.quote_span(&source_span), mt.quote_span(&counterpart.span));
    Some(
        Finding::error(Flag::Numbers, message)
            .with_source_span(source_span)
            .with_mt_span(counterpart.span.clone()),
    )
}
