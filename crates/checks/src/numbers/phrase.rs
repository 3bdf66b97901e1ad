//! Parses what follows the first digits or word of a number: further parts, magnitudes and a unit.

use super::{
    lexicon::{Lexicon, LexiconMatch, Term, is_word_continued},
    literal::{compute_values, parse_groups},
    quantity::{Quantity, Reading, Role},
    units::Dimension,
};
use crate::prose::{CODE_MASK, ProseText};

/// Longer than any real number phrase.
const MAX_PHRASE_PARTS: usize = 12;
/// The longest gap between a number and its unit, in characters. It may hold `&nbsp;` or a tag.
const MAX_GAP_CHARS: usize = 10;

/// Accumulates a number from left to right: 3 lakh 52 thousand, 1億2000万, dos mil millones.
#[derive(Default)]
struct Accumulator {
    /// The scaled parts, in descending order.
    scaled_parts: Vec<f64>,
    /// The sum of the parts since the last magnitude.
    unscaled_part: Option<f64>,
}

impl Accumulator {
    fn add_part(&mut self, value: f64) {
        *self.unscaled_part.get_or_insert(0.0) += value;
    }

    fn apply_magnitude(&mut self, magnitude: f64) {
        while let Some(part) = self.scaled_parts.pop_if(|part| *part < magnitude) {
            self.add_part(part);
        }
        self.scaled_parts.push(self.unscaled_part.take().unwrap_or(1.0) * magnitude);
    }

    fn compute_total(&self) -> f64 {
        self.scaled_parts.iter().sum::<f64>() + self.unscaled_part.unwrap_or(0.0)
    }
}

fn get_magnitude(term: &Term) -> Option<f64> {
    if let Term::Magnitude(magnitude) = term { Some(*magnitude) } else { None }
}

/// Reads the number phrases of one text.
#[derive(Clone, Copy)]
pub(super) struct PhraseParser<'a> {
    pub text: &'a str,
    pub language_subtag: &'a str,
    pub lexicon: Lexicon,
}

impl<'a> PhraseParser<'a> {
    pub fn new(text: &'a ProseText) -> Self {
        let language_subtag = text.get_language_subtag();
        Self {
            text: &text.masked,
            language_subtag,
            lexicon: Lexicon::for_language(language_subtag),
        }
    }

    /// Returns the offset after the spaces, hyphens, codes and "more than" marks at `offset`.
    fn skip_gap(&self, offset: usize) -> usize {
        let is_gap = |character: &char| {
            character.is_whitespace() && *character != '\n'
                || ['-', '‑', '+', '多', '余', '餘', CODE_MASK].contains(character)
        };
        offset
            + self.text[offset..]
                .chars()
                .take(MAX_GAP_CHARS)
                .take_while(is_gap)
                .map(char::len_utf8)
                .sum::<usize>()
    }

    /// Finds a magnitude or unit after `offset`. The match's length includes the gap.
    fn find_suffix(&self, offset: usize) -> Option<LexiconMatch> {
        let start = self.skip_gap(offset);
        let is_suffix = |term| matches!(term, Term::Magnitude(_) | Term::Unit(_));
        let LexiconMatch { terms, length } =
            self.lexicon.find_longest(&self.text[start..], is_suffix)?;
        // In French "5 m'a" and "5 l'an", the letter is an elided word.
        let is_elided = length == 1 && self.text[start + length..].starts_with(['\'', '’']);
        (!is_elided).then_some(LexiconMatch { terms, length: start + length - offset })
    }

    /// Returns the offset after the word that contains `offset`.
    fn find_word_end(&self, mut offset: usize) -> usize {
        while let Some(last_character) = self.text[..offset].chars().next_back()
            && is_word_continued(last_character, &self.text[offset..])
        {
            offset = self.text.ceil_char_boundary(offset + 1);
        }
        offset
    }

    /// Parses the digits after a magnitude at `offset`, if they are a lower part of the same number.
    /// Returns their value and end.
    fn parse_lower_part(&self, offset: usize, magnitude: f64) -> Option<(f64, usize)> {
        let start = offset + usize::from(self.text[offset..].starts_with(' '));
        let groups = parse_groups(self.text, start);
        let value = *compute_values(&groups, self.language_subtag).first()?;
        let end = groups.last()?.span.end;
        let next_magnitude =
            self.find_suffix(end).and_then(|suffix| suffix.terms.iter().find_map(get_magnitude));
        let is_lower = value * next_magnitude.unwrap_or(1.0) < magnitude;
        (is_lower && (next_magnitude.is_some() || start == offset || magnitude <= 1e5))
            .then_some((value, end))
    }

    /// Applies the magnitudes and lower parts that follow `quantity`, which is in digits.
    pub fn apply_magnitudes(&self, quantity: &mut Quantity) {
        let mut accumulators = Vec::from_iter(quantity.readings.iter().map(|reading| {
            Accumulator { unscaled_part: Some(reading.value), ..Accumulator::default() }
        }));
        let mut alternatives = Vec::new();
        for _ in 0..MAX_PHRASE_PARTS {
            let Some(suffix) = self.find_suffix(quantity.span.end) else { break };
            let mut magnitudes = suffix.terms.iter().filter_map(get_magnitude);
            let Some(magnitude) = magnitudes.next() else { break };
            let total = accumulators[0].compute_total();
            alternatives
                .extend(magnitudes.map(|other| Reading { value: total * other, unit: None }));
            // `5m` may be metres, and `4K` or `5b` a name.
            alternatives.extend(
                suffix
                    .terms
                    .iter()
                    .filter_map(|term| match term {
                        Term::Unit(unit) => Some(
                            quantity
                                .readings
                                .iter()
                                .map(|reading| Reading { unit: Some(*unit), ..*reading }),
                        ),
                        _ => None,
                    })
                    .flatten(),
            );
            if suffix.terms.len() == 1
                && self.text[quantity.span.end..][..suffix.length].trim_start().len() == 1
            {
                alternatives.push(Reading { value: total, unit: None });
            }
            quantity.span.end = self.find_word_end(quantity.span.end + suffix.length);
            let lower_part = self
                .parse_lower_part(quantity.span.end, magnitude)
                .filter(|_| alternatives.is_empty());
            for accumulator in &mut accumulators {
                accumulator.apply_magnitude(magnitude);
                accumulator.unscaled_part = lower_part.map(|(value, _)| value);
            }
            quantity.span.end = lower_part.map_or(quantity.span.end, |(_, end)| end);
        }
        for (reading, accumulator) in quantity.readings.iter_mut().zip(accumulators) {
            reading.value = accumulator.compute_total();
        }
        self.apply_unit(quantity);
        quantity.readings.extend(alternatives);
    }

    /// Gives `quantity` the unit after it, or else the currency symbol before it.
    pub fn apply_unit(&self, quantity: &mut Quantity) {
        let is_unit = |term| matches!(term, Term::Unit(_));
        let prefix = &self.text[..quantity.span.start];
        let symbol_start = (prefix.trim_end().strip_suffix("R$"))
            .or_else(|| prefix.strip_suffix(['$', '€', '£', '¥', '₩', '₹', '₺']))
            .map(str::len);
        let terms = if let Some(start) = symbol_start {
            quantity.span.start = start;
            self.lexicon.find_longest(&prefix[start..], is_unit).map(|symbol| symbol.terms)
        } else {
            self.find_suffix(quantity.span.end)
                .filter(|suffix| suffix.terms.iter().copied().any(is_unit))
                .map(|suffix| {
                    quantity.span.end = self.find_word_end(quantity.span.end + suffix.length);
                    suffix.terms
                })
        };
        let Some(terms) = terms else { return };
        let units = terms
            .iter()
            .filter_map(|term| if let Term::Unit(unit) = term { Some(*unit) } else { None });
        let readings = &quantity.readings;
        quantity.readings = units
            .flat_map(|unit| {
                readings.iter().map(move |reading| Reading { unit: Some(unit), ..*reading })
            })
            .collect();
    }

    /// Parses a unit of time without a number at `start`, as in "last week", which stands for one.
    pub fn parse_implicit_one(&self, start: usize) -> Option<Quantity> {
        let mut quantity = Quantity::new(start..start, &[1.0], Role::Hint);
        self.apply_unit(&mut quantity);
        quantity.readings.retain(|reading| reading.has_dimension(Dimension::Duration));
        // A single letter is rarely a unit here.
        (!quantity.readings.is_empty() && quantity.span.len() > 2).then_some(quantity)
    }

    /// Parses a number in words at `start`: "twenty-five", "fünfundzwanzig", "二十五".
    pub fn parse_spelled(&self, start: usize) -> Option<Quantity> {
        let mut accumulator = Accumulator::default();
        let mut part_values = Vec::new();
        let mut is_certain = true;
        let mut end = start;
        let mut offset = start;
        for _ in 0..MAX_PHRASE_PARTS {
            let Some(part) = self.lexicon.find_longest(&self.text[offset..], |_| true) else {
                // The number may continue after an inflectional ending: "kahta miljoonaa".
                if offset != end || self.find_word_end(end) == end {
                    break;
                }
                is_certain = false;
                offset = self.skip_gap(self.find_word_end(end));
                continue;
            };
            let is_abbreviation = part.length <= 2;
            match part.terms[0] {
                Term::Cardinal(value) | Term::Hint(value) => {
                    // Only tens and units add up: "two or three" and "two three-day trips" do not.
                    let is_sum = |previous: f64| {
                        (1.0..20.0).contains(&previous.min(value))
                            && (previous.max(value) >= 20.0 || value == 10.0)
                    };
                    if !accumulator.unscaled_part.is_none_or(is_sum) {
                        break;
                    }
                    is_certain &= matches!(part.terms[0], Term::Cardinal(_));
                    accumulator.add_part(value);
                    part_values.extend(part.terms.iter().filter_map(|term| {
                        if let Term::Cardinal(value) | Term::Hint(value) = term {
                            Some(*value)
                        } else {
                            None
                        }
                    }));
                }
                Term::Magnitude(magnitude) if !is_abbreviation => {
                    is_certain &= end > start;
                    accumulator.apply_magnitude(magnitude);
                    part_values.clear();
                }
                Term::Joiner => {}
                _ => break,
            }
            if part.terms[0] != Term::Joiner {
                end = offset + part.length;
            }
            offset = self.skip_gap(offset + part.length);
        }
        if end == start {
            return None;
        }
        let word_end = self.find_word_end(end);
        let total = accumulator.compute_total();
        let role =
            if is_certain && word_end == end && total >= 2.0 { Role::Spelled } else { Role::Hint };
        let mut quantity = Quantity::new(start..word_end, &[total], role);
        self.apply_unit(&mut quantity);
        if role == Role::Hint || part_values.len() > 1 && self.text[start..end].contains(' ') {
            for value in part_values {
                quantity.add_value(value);
            }
        }
        Some(quantity)
    }
}
