//! A number with its magnitude and unit, and when two of them mean the same.

use std::ops::Range;

use super::units::{Dimension, Unit};

/// A conversion between units may be rounded by this fraction.
const MAX_CONVERSION_ERROR: f64 = 0.1;
/// The differences between Gregorian years and those of the Buddhist, Minguo, Shōwa, Heisei and
/// Reiwa calendars.
const CALENDAR_OFFSETS: [(&str, f64); 6] =
    [("th", -543.0), ("zh", 1911.0), ("ja", 1925.0), ("ja", 1988.0), ("ja", 2018.0), ("fa", 621.0)];

/// One interpretation of a quantity: `5m` is 5 metres, 5 minutes or 5 million.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub value: f64,
    pub unit: Option<Unit>,
}

/// What a number expresses, which decides whether a translation must keep it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// A number in digits that must be translated.
    Amount,
    /// A cardinal in words, which may be paraphrased.
    Spelled,
    /// Part of a time of day, which may become "half past three".
    Time,
    /// Part of a date or fraction, which may become a month's name.
    Date,
    /// Part of a name, such as `MP3`.
    Identifier,
    /// 0 or 1, which may become "no", "a" or "per", or the count of a single plural form.
    Trivial,
    /// A further mention of a number that both texts have.
    Repeated,
    /// A word that may or may not be a number.
    Hint,
}

#[derive(Clone, Debug)]
pub(super) struct Quantity {
    pub span: Range<usize>,
    /// Never empty. The first is the most likely.
    pub readings: Vec<Reading>,
    pub role: Role,
    /// The values of the digit groups, if they may be separate numbers: `8.30`, `100 200`.
    pub parts: Vec<f64>,
    /// The value before any magnitude word.
    pub mantissa: f64,
}

pub(super) fn is_close(first: f64, second: f64) -> bool {
    first == second || (first - second).abs() <= 4.0 * f64::EPSILON * first.abs()
}

impl Reading {
    pub fn has_dimension(self, dimension: Dimension) -> bool {
        self.unit.is_some_and(|unit| unit.dimension == dimension)
    }

    fn is_measure(self) -> bool {
        self.unit.is_some_and(Unit::is_measure)
    }

    pub fn is_year(self) -> bool {
        (1000.0..2200.0).contains(&self.value) && self.value.fract() == 0.0
    }

    /// Whether `other` is this reading in another unit, possibly rounded.
    fn is_converted_to(self, other: Self) -> bool {
        let Some((unit, other_unit)) = self.unit.zip(other.unit) else { return false };
        if unit == other_unit
            || unit.dimension != other_unit.dimension
            || unit.dimension == Dimension::Currency
        {
            return false;
        }
        let converted_value = unit.convert_value(self.value, other_unit);
        let error = (converted_value.abs() - other.value).abs();
        let is_rounded = error <= 0.5 && other.value >= 2.0 && other.value != self.value;
        // The sign is checked separately, so a temperature may be negative.
        let is_negated = unit.dimension == Dimension::Temperature
            && (unit.convert_value(-self.value, other_unit).abs() - other.value).abs() <= 1.0;
        error <= MAX_CONVERSION_ERROR * other.value && other.value != self.value
            || is_rounded
            || is_negated
    }

    /// Whether this is an hour on the 12-hour clock, and `other` is that hour on the 24-hour clock.
    fn is_same_hour(self, other: Self) -> bool {
        let is_time = |reading: Self| reading.unit.is_some_and(Unit::is_time_of_day);
        let is_midnight = self.value == 12.0 && other.value == 0.0;
        (is_time(self) || is_time(other))
            && !self.is_measure()
            && !other.is_measure()
            && self.value <= 12.0
            && (is_midnight
                || other.value == self.value + 12.0 && !self.has_dimension(Dimension::Morning))
    }

    /// Whether this is a year, and `other` is its decade or century: 1970s, 20世纪, 70年代.
    fn is_same_period(self, other: Self) -> bool {
        let is_decade =
            self.has_dimension(Dimension::Decade) || other.has_dimension(Dimension::Decade);
        let century = (self.value / 100.0).floor() + 1.0;
        self.is_year()
            && (is_decade && self.value % 100.0 == other.value
                || other.value == century
                    && (other.has_dimension(Dimension::Century)
                        || is_decade && !other.is_measure()))
    }

    fn is_equivalent(self, other: Self) -> bool {
        let has_same_unit = !self.is_measure() || !other.is_measure() || self.unit == other.unit;
        has_same_unit && is_close(self.value, other.value)
            || [[self, other], [other, self]].into_iter().any(|[first, second]| {
                first.is_converted_to(second)
                    || first.is_same_hour(second)
                    || first.is_same_period(second)
            })
    }
}

impl Quantity {
    pub fn new(span: Range<usize>, values: &[f64], role: Role) -> Self {
        let readings = values.iter().map(|&value| Reading { value, unit: None }).collect();
        Self { span, readings, role, parts: Vec::new(), mantissa: values[0] }
    }

    pub fn get_value(&self) -> f64 {
        self.readings[0].value
    }

    pub fn has_magnitude(&self) -> bool {
        self.readings
            .iter()
            .any(|reading| reading.value >= 100.0 * self.mantissa && self.mantissa > 0.0)
    }

    pub fn has_reading(&self, reading: Reading) -> bool {
        self.readings.iter().any(|own_reading| own_reading.is_equivalent(reading))
    }

    pub fn has_dimension(&self, dimension: Dimension) -> bool {
        self.readings.iter().any(|reading| reading.has_dimension(dimension))
    }

    pub fn is_equivalent(&self, other: &Self) -> bool {
        // "5 heures" may be a time of day, but not where the other text has a duration.
        let is_duration = |quantity: &Self| {
            quantity.has_dimension(Dimension::Duration) && quantity.role != Role::Time
        };
        let are_durations = is_duration(self) && is_duration(other);
        let is_possible =
            |reading: &&Reading| !are_durations || !reading.has_dimension(Dimension::Clock);
        other.readings.iter().filter(is_possible).any(|&other_reading| {
            let mut readings = self.readings.iter().filter(is_possible);
            readings.any(|reading| reading.is_equivalent(other_reading))
        })
    }

    /// Adds a reading without a unit.
    pub fn add_value(&mut self, value: f64) {
        self.readings.push(Reading { value, unit: None });
    }

    /// Adds the Gregorian years that this number may denote in the calendars of a language.
    pub fn add_calendar_years(&mut self, language_subtag: &str, prefix: &str) {
        let has_era_name = ["民國", "民国", "昭和", "平成", "令和"]
            .iter()
            .any(|era| prefix.trim_end().ends_with(era));
        let value = self.get_value();
        for (_, offset) in CALENDAR_OFFSETS.iter().filter(|(subtag, _)| *subtag == language_subtag)
        {
            if has_era_name || offset.abs() < 1000.0 && value >= 1300.0 {
                self.add_value(value + offset);
            }
        }
    }
}
