//! Converts the model's prediction of DA to the `quality` score, from 0 to 100.

use editcast_learn::sigmoid;
use editcast_record::DA;

use crate::{BasePrediction, LabelPrediction};

/// The logistic curve from a predicted z-score to the mean human rating; `lab quality` fits it.
const LOGIT_INTERCEPT: f64 = 0.99;
const LOGIT_SLOPE: f64 = 0.96;
/// Non-negative training labels whose maximum is in this range are ratings from 0 to 100 already.
const RATING_MAXIMA: std::ops::RangeInclusive<f64> = 11.0..=100.0;

/// Returns the mean human rating, from 0 to 100, of segments whose predicted DA is `z_score`.
pub fn convert_z_score_to_quality(z_score: f64) -> f64 {
    100.0 * sigmoid(LOGIT_INTERCEPT + LOGIT_SLOPE * z_score)
}

/// Converts `value`, on the scale of labels from `min_label` to `max_label`, to 0 to 100.
fn convert_to_rating(value: f64, (min_label, max_label): (f64, f64)) -> f64 {
    let rating = if min_label < 0.0 {
        convert_z_score_to_quality(value)
    } else if RATING_MAXIMA.contains(&max_label) {
        value
    } else {
        100.0 * (value - min_label) / (max_label - min_label).max(f64::MIN_POSITIVE)
    };
    rating.clamp(0.0, 100.0)
}

impl BasePrediction {
    /// Returns the expected human rating from 0 to 100, to two decimals, if the model predicts DA.
    /// It is the frozen model's, since a workspace's `da` labels can be on any scale.
    pub fn compute_quality(&self) -> Option<f64> {
        let &LabelPrediction { value, bounds, .. } = self.find_label(DA)?;
        Some((100.0 * convert_to_rating(value, bounds)).round() / 100.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rating_is_monotone_and_within_range_on_every_label_scale() {
        for bounds in [(-7.0, 3.0), (0.0, 100.0), (1.0, 5.0), (0.0, 1.0)] {
            let values = (-2000..=2000).map(|step| f64::from(step) / 10.0);
            let ratings = Vec::from_iter(values.map(|value| convert_to_rating(value, bounds)));
            assert!(ratings.is_sorted(), "{bounds:?}");
            assert_eq!([ratings[0].round(), ratings[4000].round()], [0.0, 100.0], "{bounds:?}");
        }
    }

    #[test]
    fn ratings_are_kept_and_other_scales_are_rescaled() {
        assert_eq!(convert_to_rating(61.0, (20.0, 98.0)), 61.0);
        assert_eq!(convert_to_rating(4.0, (1.0, 5.0)), 75.0);
    }
}
