//! Parses numbers in JSON, percentage and localized notation.

use crate::FieldValue;

/// Larger than any real measurement, and small enough that sums of squares stay finite.
const MAX_MAGNITUDE: f64 = 1e100;

/// The case-insensitive spellings of a missing value.
const MISSING_VALUE_MARKERS: [&str; 5] = ["", "na", "n/a", "#n/a", "null"];

/// Parses a number; `None` for one of the [`MISSING_VALUE_MARKERS`].
pub(super) fn parse_value(value: &FieldValue) -> Result<Option<f64>, String> {
    let text = value.as_str().trim();
    if MISSING_VALUE_MARKERS.iter().any(|marker| text.eq_ignore_ascii_case(marker)) {
        return Ok(None);
    }
    parse_text(text, matches!(value, FieldValue::Cell { has_decimal_comma: true, .. })).map(Some)
}

pub(super) fn parse_text(text: &str, has_decimal_comma: bool) -> Result<f64, String> {
    let number = match (text.parse(), text.strip_suffix('%')) {
        (Ok(number), _) => number,
        (_, Some(percent)) if !percent.contains('%') => {
            parse_text(percent.trim_end(), has_decimal_comma)? / 100.0
        }
        _ => parse_localized(text, has_decimal_comma)?,
    };
    check_magnitude(number)
}

pub(super) fn check_magnitude(number: f64) -> Result<f64, String> {
    if number.abs() <= MAX_MAGNITUDE {
        Ok(number)
    } else {
        Err(format!("{number:e} is not a finite number of magnitude at most {MAX_MAGNITUDE:e}"))
    }
}

/// Parses a number with a decimal comma, thousands separators or a Unicode minus sign.
fn parse_localized(text: &str, has_decimal_comma: bool) -> Result<f64, String> {
    let create_error = || format!("{text:?} is not a number");
    let normalized_text = text.replace('−', "-");
    let decimal_mark_index = normalized_text
        .rfind([',', '.'])
        .filter(|&index| normalized_text.matches(&normalized_text[index..=index]).count() == 1);
    let (integer_part, fraction) = decimal_mark_index.map_or((&*normalized_text, ""), |index| {
        (&normalized_text[..index], &normalized_text[index + 1..])
    });
    let groups: Vec<&str> =
        integer_part.split([',', '.', '\'', ' ', '\u{a0}', '\u{202f}']).collect();
    if groups[1..].iter().any(|group| group.len() != 3) {
        return Err(create_error());
    }
    let number = format!("{}.{fraction}", groups.concat()).parse().map_err(|_| create_error())?;
    let digits = integer_part.trim_start_matches(['-', '+']);
    let is_ambiguous = groups.len() == 1
        && normalized_text.contains(',')
        && fraction.len() == 3
        && (1..=3).contains(&digits.len())
        && !digits.starts_with('0');
    if is_ambiguous && !has_decimal_comma {
        return Err(format!(
            "{text:?} is ambiguous; write {integer_part}.{fraction} or {integer_part}{fraction}"
        ));
    }
    Ok(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_localized_numbers() {
        for (text, expected) in [
            ("0,25", 0.25),
            ("0,125", 0.125),
            ("−1,5", -1.5),
            ("1.234,5", 1234.5),
            ("1,234.5", 1234.5),
            ("1\u{a0}234", 1234.0),
            ("1,234,567", 1_234_567.0),
            ("12,5 %", 0.125),
            ("1,5E-2", 0.015),
        ] {
            assert_eq!(parse_text(text, false), Ok(expected), "{text}");
        }
    }

    #[test]
    fn comma_before_three_digits_is_ambiguous_without_decimal_comma() {
        assert!(parse_text("12,867", false).unwrap_err().contains("ambiguous"));
        assert_eq!(parse_text("12,867", true), Ok(12.867));
    }

    #[test]
    fn rejects_invalid_numbers() {
        for text in ["NaN", "inf", "1e200", "fast", "1,2,3", "1 2", ".", "5%%"] {
            assert!(parse_text(text, true).is_err(), "{text}");
        }
    }
}
