//! Detects a changed unit after a placeholder, whose value a translation cannot convert.

use std::ops::Range;

use editcast_record::{Finding, Flag};

use super::{
    phrase::PhraseParser,
    quantity::{Quantity, Role},
    units::Dimension,
};
use crate::prose::{CODE_MASK, ProsePair, ProseText};

const COMPARED_DIMENSIONS: [Dimension; 5] =
    [Dimension::Duration, Dimension::Data, Dimension::Mass, Dimension::Volume, Dimension::Length];
/// Bounds the time of the pairwise comparison.
const MAX_PLACEHOLDER_COUNT: usize = 8;

/// Yields the spans of the codes that neither close a tag nor belong to a number in digits.
fn iter_placeholder_spans(text: &ProseText) -> impl Iterator<Item = Range<usize>> {
    let masked = &*text.masked;
    let starts = masked.match_indices(CODE_MASK).map(|(start, _)| start);
    let starts = starts.filter(|&start| !masked[..start].ends_with(CODE_MASK));
    let spans = starts
        .map(|start| start..masked.len() - masked[start..].trim_start_matches(CODE_MASK).len());
    spans.filter(|span| {
        text.original[span.clone()].contains(['%', '{', '$'])
            && !masked[..span.start].trim_end().ends_with(char::is_numeric)
    })
}

/// A placeholder, as a quantity of value 1 with the unit that follows it.
struct PlaceholderQuantity<'a> {
    code: &'a str,
    quantity: Quantity,
}

fn extract_placeholder_quantities<'a>(text: &'a ProseText) -> Vec<PlaceholderQuantity<'a>> {
    let parser = PhraseParser::new(text);
    let parse_unit = |span: Range<usize>| {
        let code = &text.original[span.clone()];
        let mut quantity = Quantity::new(span, &[1.0], Role::Amount);
        parser.apply_unit(&mut quantity);
        PlaceholderQuantity { code, quantity }
    };
    iter_placeholder_spans(text).take(MAX_PLACEHOLDER_COUNT).map(parse_unit).collect()
}

/// Returns the quantity of the placeholder `code`, unless that occurs several times.
fn find_quantity<'a>(placeholders: &'a [PlaceholderQuantity], code: &str) -> Option<&'a Quantity> {
    let mut matches = placeholders.iter().filter(|placeholder| placeholder.code == code);
    let first_match = matches.next()?;
    matches.next().is_none().then_some(&first_match.quantity)
}

pub(super) fn check_placeholder_units(pair: &ProsePair) -> Option<Finding> {
    let ProsePair { source, mt, .. } = pair;
    if source.count_ascii(CODE_MASK as u8) == 0 {
        return None;
    }
    let source_placeholders = extract_placeholder_quantities(source);
    let mt_placeholders = extract_placeholder_quantities(mt);
    source_placeholders.iter().find_map(|PlaceholderQuantity { code, .. }| {
        let original = find_quantity(&source_placeholders, code)?;
        let translated = find_quantity(&mt_placeholders, code)?;
        let has_same_dimension = COMPARED_DIMENSIONS.iter().any(|&dimension| {
            original.has_dimension(dimension) && translated.has_dimension(dimension)
        });
        (has_same_dimension && !original.is_equivalent(translated)).then(|| {
            let message = format!(
                "{} became {}",
                source.quote_span(&original.span),
                mt.quote_span(&translated.span)
            );
            Finding::error(Flag::Numbers, message)
                .with_source_span(original.span.clone())
                .with_mt_span(translated.span.clone())
        })
    })
}
