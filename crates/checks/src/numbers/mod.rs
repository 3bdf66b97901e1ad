//! Compares the numbers of the source and the MT by their values and units.

mod extraction;
mod lexicon;
mod literal;
mod phrase;
mod placeholder_units;
mod quantity;
mod sign;
mod units;

use editcast_record::{Finding, Flag, PluralForm, Severity};

use self::{
    extraction::{extract_digit_quantities, extract_spelled_quantities},
    lexicon::Lexicon,
    literal::parse_digit,
    quantity::{Quantity, Reading, Role, is_close},
    units::{Dimension, Unit},
};
use crate::prose::{ProsePair, ProseText};

/// A quantity is compared with this many on each side of its position, which keeps the time linear.
const SEARCH_RADIUS: usize = 64;
/// Numbers up to this value are often paraphrased, or denote a month or an hour.
const MAX_SMALL_NUMBER: f64 = 24.0;
/// A translation this short leaves no room for a paraphrase of a small number.
const MAX_LITERAL_WORDS: usize = 12;
/// Fewer digits may be equal by chance.
const MIN_REGROUPED_DIGITS: usize = 4;

/// The quantities of one text.
struct Side<'a> {
    text: &'a ProseText<'a>,
    lexicon: Lexicon,
    quantities: Vec<Quantity>,
}

impl<'a> Side<'a> {
    fn new(text: &'a ProseText<'a>) -> Self {
        let lexicon = Lexicon::for_language(text.get_language_subtag());
        Self { text, lexicon, quantities: extract_digit_quantities(text) }
    }

    fn add_spelled_quantities(&mut self) {
        self.quantities.extend(extract_spelled_quantities(self.text, &self.quantities));
        self.quantities.sort_by_key(|quantity| quantity.span.start);
    }

    /// Returns the indices of the quantities near the relative position of `other`'s `index`.
    fn get_window(&self, other: &Self, index: usize) -> std::ops::Range<usize> {
        let center = index * self.quantities.len() / other.quantities.len();
        center.saturating_sub(SEARCH_RADIUS)..self.quantities.len().min(center + SEARCH_RADIUS)
    }
}

/// Pairs equivalent quantities one to one, and returns for each side which ones are paired.
fn match_quantities(source: &Side, mt: &Side) -> [Vec<bool>; 2] {
    let mut is_source_matched = vec![false; source.quantities.len()];
    let mut is_mt_matched = vec![false; mt.quantities.len()];
    // Equal values come first, so that a looser equivalence cannot take another number's partner.
    for is_exact in [true, false] {
        for (source_index, quantity) in source.quantities.iter().enumerate() {
            if is_source_matched[source_index] || quantity.role == Role::Hint {
                continue;
            }
            let partner_index = mt.get_window(source, source_index).find(|&mt_index| {
                let candidate = &mt.quantities[mt_index];
                !is_mt_matched[mt_index]
                    && candidate.role != Role::Hint
                    && (!is_exact
                        || candidate.get_value() == quantity.get_value()
                            && candidate.readings[0].unit == quantity.readings[0].unit)
                    && candidate.is_equivalent(quantity)
            });
            if let Some(mt_index) = partner_index {
                is_source_matched[source_index] = true;
                is_mt_matched[mt_index] = true;
            }
        }
    }
    [is_source_matched, is_mt_matched]
}

/// Whether `candidates`, which are quantities of the `other` text, express `quantity` in a form
/// that cannot be paired one to one.
fn is_paraphrased(quantity: &Quantity, side: &Side, other: &Side, candidates: &[Quantity]) -> bool {
    let create_part = |value| Reading { value, unit: Some(Unit::new(Dimension::Clock, 1.0)) };
    let value = quantity.get_value();
    let has_part = |part: f64| {
        part == 0.0
            || candidates.iter().any(|candidate| {
                candidate.parts.is_empty() && candidate.has_reading(create_part(part))
            })
    };
    let is_paraphrased_by = |candidate: &Quantity| {
        let is_hint = candidate.role == Role::Hint;
        // "Half" is 0.5, 50%, 30 minutes or 6 months, and part of "one and a half".
        let is_half = is_hint
            && candidate.get_value() == 0.5
            && ([6.0, 30.0, 50.0].contains(&value) || quantity.mantissa.fract() == 0.5);
        // A magnitude word that the lexicon lacks leaves only the significant digits to compare.
        let has_unknown_magnitude = quantity.has_magnitude() && !other.lexicon.has_magnitudes()
            || candidate.has_magnitude() && !side.lexicon.has_magnitudes()
            || !(side.lexicon.has_magnitudes() && other.lexicon.has_magnitudes())
                && value.max(candidate.get_value()) >= 1e4
                && candidate.readings[0].unit.zip(quantity.readings[0].unit).is_none();
        let ratio = value / candidate.get_value();
        is_half
            || is_hint && value != 1.0 && candidate.is_equivalent(quantity)
            || quantity.parts.is_empty()
                && candidate.parts.iter().any(|&part| quantity.has_reading(create_part(part)))
            || has_unknown_magnitude && is_close(ratio, 10_f64.powf(ratio.log10().round()))
    };
    !quantity.parts.is_empty() && quantity.parts.iter().all(|&part| has_part(part))
        || candidates.iter().any(is_paraphrased_by)
}

/// Returns the quantities of `side` that `other` lacks, the most important first.
fn list_unmatched(
    side: &Side,
    is_matched: &[bool],
    other: &Side,
    pair: &ProsePair,
) -> Vec<Quantity> {
    let mut unmatched = Vec::new();
    for (index, quantity) in side.quantities.iter().enumerate() {
        let candidates = &other.quantities[other.get_window(side, index)];
        if is_matched[index]
            || quantity.role == Role::Hint
            || is_paraphrased(quantity, side, other, candidates)
        {
            continue;
        }
        let is_repeated = candidates
            .iter()
            .any(|candidate| candidate.role != Role::Hint && candidate.is_equivalent(quantity));
        let is_plural_count =
            pair.plural_form == Some(PluralForm::SingleNumber) && quantity.get_value() <= 2.0;
        let role = match quantity.role {
            _ if is_repeated => Role::Repeated,
            _ if is_plural_count => Role::Trivial,
            role => role,
        };
        unmatched.push(Quantity { role, ..quantity.clone() });
    }
    unmatched.sort_by_key(|quantity| quantity.role);
    unmatched
}

/// Whether the unmatched quantities are the same digits in other groups, as in a phone number.
fn is_regrouped(missing: &[Quantity], added: &[Quantity], pair: &ProsePair) -> bool {
    let list_digits = |quantities: &[Quantity], text: &ProseText| {
        let mut spans = Vec::from_iter(quantities.iter().map(|quantity| quantity.span.clone()));
        spans.sort_by_key(|span| span.start);
        Vec::from_iter(
            spans.into_iter().flat_map(|span| text.masked[span].chars().filter_map(parse_digit)),
        )
    };
    let digits = list_digits(missing, &pair.source);
    missing.len() != added.len()
        && digits.len() >= MIN_REGROUPED_DIGITS
        && digits == list_digits(added, &pair.mt)
}

/// Whether a missing and an added quantity are one number that was changed.
fn is_changed(missing: &Quantity, added: &Quantity) -> bool {
    match (missing.role, added.role) {
        (Role::Amount, _) | (_, Role::Amount) => true,
        (Role::Repeated, _) | (_, Role::Repeated) => false,
        (Role::Trivial, Role::Spelled) => missing.get_value() == 1.0,
        (missing_role, added_role) => missing_role == added_role,
    }
}

/// Returns the severity of `quantity` having no counterpart in the `other` text.
fn get_unpaired_severity(quantity: &Quantity, other: &Side, is_omitted: bool) -> Option<Severity> {
    let value = quantity.get_value();
    let is_small = value.fract() == 0.0 && (value <= MAX_SMALL_NUMBER || value == 100.0);
    let is_round = value.fract() == 0.0 && value.to_string().trim_end_matches('0').len() == 1;
    if quantity.role != Role::Amount || (is_small || is_round) && !other.lexicon.has_number_words()
    {
        return None;
    }
    // Arabic and Hebrew express 2 with a suffix.
    let may_be_dual = value == 2.0 && ["ar", "he"].contains(&other.text.get_language_subtag());
    let is_literal = is_omitted && value != 100.0 && other.text.words.len() <= MAX_LITERAL_WORDS;
    (!may_be_dual).then_some(if is_small && !is_literal {
        Severity::Warning
    } else {
        Severity::Error
    })
}

fn report_differences(
    source: &Side,
    missing: &[Quantity],
    mt: &Side,
    added: &[Quantity],
    findings: &mut Vec<Finding>,
) {
    for index in 0..missing.len().max(added.len()) {
        let missing = missing.get(index);
        let added = added.get(index);
        let source_text =
            missing.map(|quantity| source.text.quote_span(&quantity.span)).unwrap_or_default();
        let mt_text = added.map(|quantity| mt.text.quote_span(&quantity.span)).unwrap_or_default();
        let (severity, message) = match (missing, added) {
            (Some(missing), Some(added)) => (
                is_changed(missing, added).then_some(Severity::Error),
                format!("{source_text} became {mt_text}"),
            ),
            (Some(missing), None) => (
                get_unpaired_severity(missing, mt, true),
                format!("the number {source_text} is missing"),
            ),
            (None, Some(added)) => (
                get_unpaired_severity(added, source, false),
                format!("the number {mt_text} is not in the source"),
            ),
            (None, None) => continue,
        };
        findings.extend(severity.map(|severity| Finding {
            check: Flag::Numbers,
            severity,
            message,
            source_span: missing.map(|quantity| quantity.span.clone()),
            mt_span: added.map(|quantity| quantity.span.clone()),
        }));
    }
}

pub(crate) fn check_numbers(pair: &ProsePair, findings: &mut Vec<Finding>) {
    let mut source = Side::new(&pair.source);
    let mut mt = Side::new(&pair.mt);
    findings.extend(sign::check_signs(pair, &source.quantities, &mt.quantities));
    findings.extend(placeholder_units::check_placeholder_units(pair));
    let has_cardinal = pair.source.words.iter().any(|word| source.lexicon.is_cardinal(word));
    if !has_cardinal
        && match_quantities(&source, &mt).iter().flatten().all(|&is_matched| is_matched)
    {
        return;
    }
    source.add_spelled_quantities();
    mt.add_spelled_quantities();
    let [is_source_matched, is_mt_matched] = match_quantities(&source, &mt);
    let missing = list_unmatched(&source, &is_source_matched, &mt, pair);
    let added = list_unmatched(&mt, &is_mt_matched, &source, pair);
    if !is_regrouped(&missing, &added, pair) {
        report_differences(&source, &missing, &mt, &added, findings);
    }
}
