//! Units of measurement, and the words that mark a number as a time of day or a date.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dimension {
    Mass,
    Volume,
    Length,
    Area,
    Duration,
    Data,
    Frequency,
    Voltage,
    Power,
    Temperature,
    Ratio,
    /// Its "units" are never converted.
    Currency,
    /// An hour of the day, with an unknown or 24-hour clock.
    Clock,
    Morning,
    Afternoon,
    /// The number of a month.
    Date,
    Decade,
    Century,
}

/// A value `v` in this unit is `v * factor + offset` in the dimension's base unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Unit {
    pub dimension: Dimension,
    pub factor: f64,
    pub offset: f64,
}

const DAY_SECONDS: f64 = 86_400.0;

impl Unit {
    pub const fn new(dimension: Dimension, factor: f64) -> Self {
        Self { dimension, factor, offset: 0.0 }
    }

    /// Returns the unit that `lexicon.tsv` calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        use Dimension::*;
        #[rustfmt::skip]
        let units: [(Dimension, &[(&str, f64)]); 21] = [
            (Mass, &[("ug", 1e-6), ("mg", 1e-3), ("g", 1.0), ("kg", 1e3), ("t", 1e6)]),
            (Mass, &[("oz", 28.35), ("lb", 453.6), ("stone", 6350.0)]),
            (Volume, &[("ml", 1.0), ("cl", 10.0), ("dl", 100.0), ("l", 1e3)]),
            (Volume, &[("floz", 29.57), ("cup", 240.0), ("gal", 3785.0)]),
            (Length, &[("mm", 1e-3), ("cm", 1e-2), ("m", 1.0), ("km", 1e3)]),
            (Length, &[("in", 0.0254), ("ft", 0.3048), ("yd", 0.9144), ("mi", 1609.3)]),
            (Area, &[("m2", 1.0), ("ha", 1e4), ("km2", 1e6), ("ft2", 0.0929), ("acre", 4047.0)]),
            (Duration, &[("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("h", 3600.0)]),
            (Duration, &[("day", DAY_SECONDS), ("week", 7.0 * DAY_SECONDS)]),
            (Duration, &[("month", 30.4 * DAY_SECONDS), ("year", 365.0 * DAY_SECONDS)]),
            (Duration, &[("decades", 3650.0 * DAY_SECONDS)]),
            (Data, &[("kb", 1e3), ("mb", 1e6), ("gb", 1e9), ("tb", 1e12)]),
            (Data, &[("kbit", 1.25e2), ("mbit", 1.25e5), ("gbit", 1.25e8)]),
            (Frequency, &[("hz", 1.0), ("khz", 1e3), ("mhz", 1e6), ("ghz", 1e9)]),
            (Voltage, &[("mv", 1e-3), ("v", 1.0), ("kv", 1e3)]),
            (Power, &[("w", 1.0), ("kw", 1e3), ("mw", 1e6)]),
            (Temperature, &[("celsius", 1.0)]),
            (Ratio, &[("permille", 0.1), ("percent", 1.0), ("tenth", 10.0)]),
            (Currency, &[("usd", 1.0), ("eur", 2.0), ("gbp", 3.0), ("yen", 4.0)]),
            (Currency, &[("rub", 5.0), ("pln", 6.0), ("brl", 7.0), ("krw", 8.0), ("inr", 9.0)]),
            (Currency, &[("try", 10.0), ("uah", 11.0), ("chf", 12.0), ("czk", 13.0)]),
        ];
        let dimension = match name {
            "fahrenheit" => {
                return Some(Self { offset: -160.0 / 9.0, ..Self::new(Temperature, 5.0 / 9.0) });
            }
            // 8折 is a discount of 20%.
            "discount" => return Some(Self { offset: 100.0, ..Self::new(Ratio, -10.0) }),
            "clock" => Clock,
            "am" => Morning,
            "pm" => Afternoon,
            "date" => Date,
            "decade" => Decade,
            "century" => Century,
            _ => {
                return units.iter().find_map(|(dimension, factors)| {
                    let (_, factor) = factors.iter().find(|(unit_name, _)| *unit_name == name)?;
                    Some(Self::new(*dimension, *factor))
                });
            }
        };
        Some(Self::new(dimension, 1.0))
    }

    /// Whether this is a unit of measurement, as opposed to a marker of a time or date.
    pub fn is_measure(self) -> bool {
        !self.is_time_of_day()
            && !matches!(self.dimension, Dimension::Date | Dimension::Decade | Dimension::Century)
    }

    pub fn is_time_of_day(self) -> bool {
        matches!(self.dimension, Dimension::Clock | Dimension::Morning | Dimension::Afternoon)
    }

    /// Converts `value` from this unit to `target`, which has the same dimension.
    pub fn convert_value(self, value: f64, target: Self) -> f64 {
        (value * self.factor + self.offset - target.offset) / target.factor
    }
}
