//! Finds the quantities of a text, and decides from their context what each one expresses.

use std::ops::Range;

use super::{
    literal::{DECIMAL_POINT_LANGUAGES, DigitGroup, compute_values, is_digit, parse_groups},
    phrase::PhraseParser,
    quantity::{Quantity, Reading, Role},
    units::{Dimension, Unit},
};
use crate::prose::{ProseText, Word};

const FRACTIONS: [(char, f64); 5] =
    [('½', 0.5), ('¼', 0.25), ('¾', 0.75), ('⅓', 1.0 / 3.0), ('⅔', 2.0 / 3.0)];
const DASHES: [&str; 6] = ["-", "–", "—", "/", "~", "～"];
/// The longest text between the ends of a range, such as " bis " or " hasta ".
const MAX_RANGE_GAP_CHARS: usize = 7;
const CLOCK: Unit = Unit::new(Dimension::Clock, 1.0);

pub(super) fn is_number_start(character: char) -> bool {
    is_digit(character) || FRACTIONS.iter().any(|(fraction, _)| *fraction == character)
}

fn starts_with_separated_digit(
    mut characters: impl Iterator<Item = char>,
    separators: &str,
) -> bool {
    characters.next().is_some_and(|first| separators.contains(first))
        && characters.next().is_some_and(is_digit)
}

/// Whether a digit is on the other side of one of `separators`, before or after `span`.
fn is_joined_to_digit(text: &str, span: &Range<usize>, separators: &str) -> bool {
    starts_with_separated_digit(text[..span.start].chars().rev(), separators)
        || starts_with_separated_digit(text[span.end..].chars(), separators)
}

/// Parses one number whose digits are in `groups`, with its magnitude and unit.
fn parse_quantity(parser: &PhraseParser, groups: &[DigitGroup], values: &[f64]) -> Quantity {
    let text = parser.text;
    let span = groups[0].span.start..groups[groups.len() - 1].span.end;
    let prefix = &text[..span.start];
    let mut quantity = Quantity::new(span.clone(), values, Role::Amount);
    if groups.len() == 1
        && prefix
            .strip_suffix('.')
            .is_some_and(|rest| rest.is_empty() || rest.ends_with([' ', '(', '=', '<', '>']))
    {
        quantity.readings[0].value /= 10_f64.powi(groups[0].digits.len().min(300) as i32);
        quantity.span.start -= 1;
    }
    // 8.30 may be a time, and Finnish 30.9 a date.
    let has_decimal_point = DECIMAL_POINT_LANGUAGES.contains(&parser.language_subtag);
    if matches!(groups, [_, last] if last.digits.len() == 2 || last.digits.len() == 1 && last.separator == '.' && !has_decimal_point)
        || groups.iter().skip(1).any(|group| group.separator == ' ')
    {
        quantity.parts = groups.iter().map(DigitGroup::get_value).collect();
    }
    parser.apply_magnitudes(&mut quantity);
    let has_unit = quantity.span.end > span.end;
    let has_dimension = |dimension| {
        quantity
            .readings
            .iter()
            .all(|reading| reading.unit.is_some_and(|unit| unit.dimension == dimension))
    };
    let is_small_integer = groups.len() == 1 && groups[0].digits.len() <= 2;
    let is_letter = |character: char| character.is_ascii_alphabetic() || character == '_';
    let follows_acronym = prefix
        .strip_suffix('-')
        .is_some_and(|name| name.ends_with(|last: char| last.is_ascii_uppercase()));
    if is_small_integer
        && (is_joined_to_digit(text, &span, ":：")
            || prefix.strip_suffix('h').is_some_and(|hour| hour.ends_with(is_digit)))
    {
        quantity.role = Role::Time;
        if !has_unit {
            quantity.readings[0].unit = Some(CLOCK);
        } else {
            quantity.readings.push(Reading { value: values[0], unit: Some(CLOCK) });
        }
    } else if [Dimension::Clock, Dimension::Morning, Dimension::Afternoon]
        .into_iter()
        .any(has_dimension)
    {
        quantity.role = Role::Time;
    } else if has_dimension(Dimension::Date)
        || is_small_integer && (is_joined_to_digit(text, &span, "/") || prefix.ends_with("háng "))
    {
        quantity.role = Role::Date;
    } else if prefix.ends_with(is_letter)
        || follows_acronym
        || !has_unit && text[span.end..].starts_with(char::is_uppercase)
    {
        quantity.role = Role::Identifier;
    } else if quantity.get_value() == 0.0 || quantity.get_value() == 1.0 {
        quantity.role = Role::Trivial;
    }
    // Two digits in a date, after an apostrophe or in a name such as FY24 may be a year.
    let is_in_date = matches!(quantity.role, Role::Date | Role::Identifier) && !has_unit
        || is_joined_to_digit(text, &span, ".")
        || prefix.ends_with(['\'', '’', '‘']);
    if groups[0].digits.len() == 2 && is_small_integer && is_in_date {
        quantity.add_value(values[0] + 1900.0);
        quantity.add_value(values[0] + 2000.0);
    }
    quantity.add_calendar_years(parser.language_subtag, prefix);
    quantity
}

/// Adds the readings that two adjacent quantities give each other.
fn link_neighbors(text: &str, first: &mut Quantity, second: &mut Quantity) {
    let Some(gap) = text.get(first.span.end..second.span.start) else { return };
    if gap.chars().nth(MAX_RANGE_GAP_CHARS).is_some() {
        return;
    }
    let first_reading = first.readings[0];
    // The second number of 1h30 is in minutes, and that of 6-foot-2 in inches.
    let implied_unit =
        [["h", "min"], ["ft", "in"]].into_iter().find_map(|[major_name, minor_name]| {
            let is_implied =
                ["", "-"].contains(&gap) && first_reading.unit == Unit::from_name(major_name);
            if is_implied { Unit::from_name(minor_name) } else { None }
        });
    let second_unit =
        second.readings[0].unit.filter(|unit| unit.is_measure() || implied_unit.is_none());
    let second_reading = Reading { unit: second_unit.or(implied_unit), ..second.readings[0] };
    let is_dash = DASHES.contains(&gap.trim());
    if is_dash && first_reading.is_year() && second.mantissa < 100.0 {
        // 2021–22, and the month of 2021-03.
        second.add_value((first_reading.value / 100.0).floor() * 100.0 + second.mantissa);
        second.role = Role::Date;
    } else if gap == "/" && [first.mantissa, second.mantissa] == [24.0, 7.0] {
        // Japanese and Korean say 24 hours and 365 days.
        second.add_value(365.0);
    } else if gap == "/" && first.mantissa < second.mantissa {
        first.add_value(first.mantissa / second.mantissa);
        second.add_value(first.mantissa / second.mantissa);
    } else if gap.trim() == "("
        && first_reading.has_dimension(Dimension::Currency)
        && second_reading.has_dimension(Dimension::Currency)
    {
        // An amount converted for the reader may be added or omitted.
        second.role = Role::Repeated;
    } else if let Some((first_unit, second_unit)) = first_reading.unit.zip(second_reading.unit)
        && first_unit.dimension == second_unit.dimension
        && first_unit.factor > second_unit.factor
    {
        // 1 h 30 min is 90 min.
        let total = Reading {
            value: first_unit.convert_value(first_reading.value, second_unit)
                + second_reading.value,
            ..second_reading
        };
        first.readings.push(total);
        second.readings.push(total);
    } else if first_reading.unit.is_none_or(|unit| unit.dimension == Dimension::Currency)
        && second.mantissa > 0.0
    {
        // The start of "3 to 5 million" or "2–4 pm" may share the end's magnitude and unit.
        let scale =
            if first.has_magnitude() { 1.0 } else { second_reading.value / second.mantissa };
        let inherited = second
            .readings
            .iter()
            .map(|reading| Reading { value: first_reading.value * scale, unit: reading.unit });
        first.readings.extend(inherited);
    }
}

/// Returns the quantities in digits, in order.
pub(super) fn extract_digit_quantities(text: &ProseText) -> Vec<Quantity> {
    if !text.may_contain(b"0123456789") {
        return Vec::new();
    }
    let parser = PhraseParser::new(text);
    let mut quantities = Vec::<Quantity>::new();
    let mut offset = 0;
    while let Some(distance) = parser.text[offset..].find(is_number_start) {
        let start = offset + distance;
        let groups = parse_groups(parser.text, start);
        let values = compute_values(&groups, parser.language_subtag);
        if let Some((fraction, value)) =
            FRACTIONS.iter().find(|(fraction, _)| parser.text[start..].starts_with(*fraction))
        {
            let mut quantity =
                Quantity::new(start..start + fraction.len_utf8(), &[*value], Role::Date);
            if let Some(whole) = quantities.pop_if(|whole| start - whole.span.end <= 1) {
                quantity = Quantity::new(
                    whole.span.start..quantity.span.end,
                    &[whole.get_value() + value],
                    Role::Amount,
                );
            }
            parser.apply_unit(&mut quantity);
            quantities.push(quantity);
        } else if values.is_empty() {
            // A date, a version or a list.
            for group in groups.chunks(1) {
                let mut quantity = parse_quantity(&parser, group, &[group[0].get_value()]);
                if groups.len() == 3 && quantity.get_value() <= 12.0 {
                    quantity.role = Role::Date;
                }
                quantities.push(quantity);
            }
        } else {
            quantities.push(parse_quantity(&parser, &groups, &values));
        }
        offset = quantities.last().map_or(parser.text.len(), |last| last.span.end);
    }
    for index in (1..quantities.len()).rev() {
        let [first, second] = &mut quantities[index - 1..=index] else { continue };
        link_neighbors(parser.text, first, second);
    }
    quantities
}

/// Parses a Roman numeral below 40, as used for centuries and names.
fn parse_roman_numeral(word: &Word) -> Option<Quantity> {
    const UNITS: [&str; 10] = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"];
    let numeral = word.text.trim_end_matches(['e', 'è', 'm', 'ᵉ']);
    let units = numeral.trim_start_matches('X');
    let value =
        10 * (numeral.len() - units.len()) + UNITS.iter().position(|unit| *unit == units)?;
    (value > 0).then(|| Quantity::new(word.get_span(), &[value as f64], Role::Hint))
}

/// Returns the quantities in words, in order, apart from those within `digit_quantities`.
pub(super) fn extract_spelled_quantities(
    text: &ProseText,
    digit_quantities: &[Quantity],
) -> Vec<Quantity> {
    let parser = PhraseParser::new(text);
    let mut quantities = Vec::<Quantity>::new();
    for word in &text.words {
        let index = digit_quantities.partition_point(|quantity| quantity.span.end <= word.start);
        let is_consumed =
            digit_quantities.get(index).is_some_and(|quantity| quantity.span.start <= word.start)
                || quantities.last().is_some_and(|last| word.start < last.span.end);
        if !is_consumed {
            let quantity = parse_roman_numeral(word)
                .or_else(|| parser.parse_spelled(word.start))
                .or_else(|| parser.parse_implicit_one(word.start));
            quantities.extend(quantity);
        }
    }
    quantities
}
