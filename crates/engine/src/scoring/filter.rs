//! Selects rows by their predicted label, for corpus filtering.

use editcast_record::{LabelDirection, LabelKind, LabelSpec};

use super::RowOutcome;
use crate::{InputError, Result};

/// Keeps the rows whose prediction is in a half-open range.
#[derive(Clone, Debug)]
pub struct PredictionFilter {
    label: String,
    lower_threshold: Option<f64>,
    upper_threshold: Option<f64>,
}

impl PredictionFilter {
    /// A filter for predictions of `label` above `lower_threshold` and at most `upper_threshold`.
    pub fn new(
        label: &str,
        lower_threshold: Option<f64>,
        upper_threshold: Option<f64>,
    ) -> Result<Self> {
        let spec = LabelSpec::from_name(label);
        for threshold in [upper_threshold, lower_threshold].into_iter().flatten() {
            let is_in_range =
                spec.kind != LabelKind::Fraction || spec.get_range().contains(&threshold);
            if !threshold.is_finite() || !is_in_range {
                return Err(InputError::InvalidThreshold { label: label.into(), threshold }.into());
            }
        }
        if let Some((lower_threshold, upper_threshold)) = lower_threshold.zip(upper_threshold)
            && lower_threshold >= upper_threshold
        {
            return Err(InputError::EmptyFilterRange { lower_threshold, upper_threshold }.into());
        }
        Ok(Self { label: label.into(), lower_threshold, upper_threshold })
    }

    /// Whether it has a threshold, and so can drop a row.
    pub fn is_active(&self) -> bool {
        self.lower_threshold.or(self.upper_threshold).is_some()
    }

    /// An MT with a fatal flag counts as the worst value, and an unscored row as worse still.
    pub fn should_keep(&self, outcome: RowOutcome) -> bool {
        let RowOutcome::Scored { estimate, .. } = outcome else {
            let is_higher_better =
                LabelSpec::from_name(&self.label).direction == Some(LabelDirection::HigherIsBetter);
            return self.contains(if is_higher_better { f64::MIN } else { f64::MAX });
        };
        estimate.get_prediction_or_first(&self.label).is_none_or(|(label, prediction)| {
            self.contains(match LabelSpec::from_name(label).get_worst_value() {
                Some(worst_value) if estimate.has_fatal_flag() => worst_value,
                _ => prediction.value,
            })
        })
    }

    fn contains(&self, value: f64) -> bool {
        self.upper_threshold.is_none_or(|threshold| value <= threshold)
            && self.lower_threshold.is_none_or(|threshold| value > threshold)
    }
}
