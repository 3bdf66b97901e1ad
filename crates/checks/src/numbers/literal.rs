//! Parses numbers written in digits, in any digit system and with any separators.

use std::ops::Range;

use icu_properties::{CodePointMapData, props::GeneralCategory};

/// Languages that write 1.5 and not 1,5.
pub(super) const DECIMAL_POINT_LANGUAGES: [&str; 9] =
    ["en", "zh", "ja", "ko", "hi", "th", "he", "ta", "bn"];

/// Returns the value of a decimal digit of any script.
pub(super) fn parse_digit(character: char) -> Option<u32> {
    let is_digit = |code_point| {
        CodePointMapData::<GeneralCategory>::new().get32(code_point)
            == GeneralCategory::DecimalNumber
    };
    if character < '\u{660}' {
        return character.to_digit(10);
    }
    if !is_digit(character.into()) {
        return None;
    }
    // Unicode encodes each set of digits contiguously, from 0 to 9.
    let preceding_digit_count =
        (0..u32::from(character)).rev().take_while(|&code_point| is_digit(code_point)).count();
    Some(preceding_digit_count as u32 % 10)
}

pub(super) fn is_digit(character: char) -> bool {
    parse_digit(character).is_some()
}

fn normalize_separator(character: char) -> Option<char> {
    match character {
        '.' | '·' | '٫' | '．' => Some('.'),
        ',' | '٬' | '،' => Some(','),
        ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '’' => Some(' '),
        _ => None,
    }
}

/// Consecutive digits.
pub(super) struct DigitGroup {
    /// In ASCII.
    pub digits: String,
    pub span: Range<usize>,
    /// `.`, `,` or a space; meaningless for the first group.
    pub separator: char,
}

impl DigitGroup {
    pub fn get_value(&self) -> f64 {
        parse_value(&self.digits)
    }
}

fn parse_value(digits: &str) -> f64 {
    digits.parse::<f64>().map_or(f64::MAX, |value| value.min(f64::MAX))
}

/// Parses the digit groups that start at `start`, with one separator between adjacent groups. A
/// space is a separator only before three digits.
pub(super) fn parse_groups(text: &str, start: usize) -> Vec<DigitGroup> {
    let mut groups = Vec::<DigitGroup>::new();
    let mut separator = ' ';
    let mut offset = start;
    loop {
        let remainder = &text[offset..];
        let length = remainder.find(|character| !is_digit(character)).unwrap_or(remainder.len());
        let digits = String::from_iter(
            remainder[..length]
                .chars()
                .filter_map(|digit| char::from_digit(parse_digit(digit)?, 10)),
        );
        let is_separate_number = groups
            .last()
            .is_some_and(|last| separator == ' ' && (digits.len() != 3 || last.digits.len() > 3));
        if digits.is_empty() || is_separate_number {
            return groups;
        }
        groups.push(DigitGroup { digits, span: offset..offset + length, separator });
        let Some(next_character) = remainder[length..].chars().next() else { return groups };
        let Some(next_separator) = normalize_separator(next_character) else { return groups };
        separator = next_separator;
        offset += length + next_character.len_utf8();
    }
}

/// Joins groups that are the thousands of one integer. Indian grouping has three digits in the last
/// group and two in the others.
fn join_integer_groups(groups: &[DigitGroup]) -> Option<String> {
    let (first, others) = groups.split_first()?;
    let is_grouped = first.digits.len() <= 3
        && !first.digits.starts_with('0')
        && others.last().is_some_and(|last| last.digits.len() == 3)
        && others.iter().all(|group| {
            (2..=3).contains(&group.digits.len()) && group.separator == others[0].separator
        });
    (others.is_empty() || is_grouped)
        .then(|| groups.iter().map(|group| group.digits.as_str()).collect())
}

/// Returns the possible values of `groups` as one number: none for a date or a version, and two for
/// `1,250`, since translations often keep the source's separators.
pub(super) fn compute_values(groups: &[DigitGroup], language_subtag: &str) -> Vec<f64> {
    let integer = join_integer_groups(groups);
    let decimal = groups.split_last().and_then(|(fraction, integer_groups)| {
        let is_decimal_separator = fraction.separator != ' '
            && integer_groups.iter().skip(1).all(|group| group.separator != fraction.separator);
        // German 1.500 is not 1.5, which nobody pads with zeros and a foreign separator.
        let is_padded_foreign_decimal = integer.is_some()
            && fraction.digits.ends_with('0')
            && (fraction.separator == '.') != DECIMAL_POINT_LANGUAGES.contains(&language_subtag);
        let integer_part = join_integer_groups(integer_groups)?;
        (is_decimal_separator && !is_padded_foreign_decimal)
            .then(|| format!("{integer_part}.{}", fraction.digits))
    });
    integer.into_iter().chain(decimal).map(|digits| parse_value(&digits)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..<_>::default() })]

        #[test]
        fn formatted_number_parses_to_its_value(
            thousands in 1..1000_u32,
            units in 0..1000_u32,
            cents in 0..100_u32,
            separators in prop::sample::select(vec![[',', '.'], ['.', ','], ['\u{202f}', ','], ['\'', '.']]),
            zero in prop::sample::select(vec!['0', '٠', '०', '๐', '０', '𝟘']),
        ) {
            let [group_separator, decimal_separator] = separators;
            let text: String = format!("{thousands}{group_separator}{units:03}{decimal_separator}{cents:02}")
                .chars()
                .map(|character| character.to_digit(10).map_or(character, |digit| char::from_u32(u32::from(zero) + digit).unwrap()))
                .collect();
            let expected: f64 = format!("{thousands}{units:03}.{cents:02}").parse().unwrap();
            prop_assert_eq!(compute_values(&parse_groups(&text, 0), "de"), [expected]);
        }
    }
}
