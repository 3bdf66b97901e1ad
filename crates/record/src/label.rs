//! The names and types of labels.

use std::ops::RangeInclusive;

/// The label for human-targeted translation edit rate: edits per word, in [0, 1].
pub const HTER: &str = "hter";
/// The label for a direct assessment of quality; higher is better.
pub const DA: &str = "da";
/// The label for editing time.
pub const SECONDS: &str = "seconds";
/// The labels that are read from the input by default.
pub const STANDARD_LABELS: [&str; 3] = [HTER, DA, SECONDS];

/// The values that a label can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LabelKind {
    /// From 0 to 1.
    Fraction,
    /// Seconds: non-negative, with a long tail.
    Duration,
    /// Any real number.
    Unbounded,
}

/// Which end of a label's range is the better translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LabelDirection {
    /// As for HTER and editing time.
    LowerIsBetter,
    /// As for direct assessments.
    HigherIsBetter,
}

/// The type of a label. Code that treats labels differently uses this instead of comparing names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LabelSpec {
    /// The values that it can take.
    pub kind: LabelKind,
    /// `None` for a custom label, whose meaning is unknown.
    pub direction: Option<LabelDirection>,
}

impl LabelSpec {
    /// Returns the type of the label `name`. A custom label is unbounded and has no direction.
    pub fn from_name(name: &str) -> Self {
        let (kind, direction) = match name {
            HTER => (LabelKind::Fraction, Some(LabelDirection::LowerIsBetter)),
            DA => (LabelKind::Unbounded, Some(LabelDirection::HigherIsBetter)),
            SECONDS => (LabelKind::Duration, Some(LabelDirection::LowerIsBetter)),
            _ => (LabelKind::Unbounded, None),
        };
        Self { kind, direction }
    }

    /// The valid values.
    pub fn get_range(self) -> RangeInclusive<f64> {
        match self.kind {
            LabelKind::Fraction => 0.0..=1.0,
            LabelKind::Duration => 0.0..=f64::MAX,
            LabelKind::Unbounded => f64::MIN..=f64::MAX,
        }
    }

    /// The value of the worst possible translation, if the direction is known.
    pub fn get_worst_value(self) -> Option<f64> {
        let range = self.get_range();
        self.direction.map(|direction| match direction {
            LabelDirection::LowerIsBetter => *range.end(),
            LabelDirection::HigherIsBetter => *range.start(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hter_is_fraction_with_worst_value_one() {
        let spec = LabelSpec::from_name(HTER);
        assert_eq!(spec.kind, LabelKind::Fraction);
        assert_eq!(spec.get_range(), 0.0..=1.0);
        assert_eq!(spec.get_worst_value(), Some(1.0));
    }

    #[test]
    fn seconds_is_non_negative_and_lower_is_better() {
        let spec = LabelSpec::from_name(SECONDS);
        assert_eq!(spec.kind, LabelKind::Duration);
        assert_eq!(spec.get_range(), 0.0..=f64::MAX);
        assert_eq!(spec.get_worst_value(), Some(f64::MAX));
    }

    #[test]
    fn da_is_unbounded_and_higher_is_better() {
        let spec = LabelSpec::from_name(DA);
        assert_eq!(spec.kind, LabelKind::Unbounded);
        assert_eq!(spec.direction, Some(LabelDirection::HigherIsBetter));
        assert_eq!(spec.get_worst_value(), Some(f64::MIN));
    }

    #[test]
    fn custom_label_is_unbounded_without_direction() {
        let spec = LabelSpec::from_name("fluency");
        assert_eq!(spec.kind, LabelKind::Unbounded);
        assert_eq!(spec.direction, None);
        assert_eq!(spec.get_worst_value(), None);
    }

    #[test]
    fn ranges_exclude_non_finite_values() {
        for name in STANDARD_LABELS {
            let range = LabelSpec::from_name(name).get_range();
            for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
                assert!(!range.contains(&value), "{name}: {value}");
            }
        }
    }
}
