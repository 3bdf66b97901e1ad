//! Feature standardization with running moments.

use borsh::{BorshDeserialize, BorshSerialize};

use crate::Moments;

/// Standardized values are clipped to this magnitude, which bounds the first values of a rare feature.
const MAX_Z_SCORE: f64 = 5.0;
/// Standardizes each feature with the mean and standard deviation of the rows observed so far.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct OnlineStandardizer(Vec<Moments>);

impl OnlineStandardizer {
    /// Adds a row to the moments. NaN marks a missing value.
    pub fn observe_row(&mut self, features: &[f64]) {
        self.0.resize(self.0.len().max(features.len()), Moments::default());
        for (moments, &value) in
            self.0.iter_mut().zip(features).filter(|(_, value)| !value.is_nan())
        {
            moments.add(value, 1.0);
        }
    }

    /// Standardizes `value` as feature `index`. Returns 0 if it is NaN or the feature is constant.
    pub fn standardize_value(&self, index: usize, value: f64) -> f64 {
        match self.0.get(index) {
            Some(moments) if moments.sum_of_squares > 0.0 && !value.is_nan() => {
                ((value - moments.mean) / moments.std_dev()).clamp(-MAX_Z_SCORE, MAX_Z_SCORE)
            }
            _ => 0.0,
        }
    }
}
