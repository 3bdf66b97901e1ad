//! Standardization of features and labels.
//!
//! [`batch::StandardScaler`] is fitted once on a whole matrix and stored in the model file.
//! [`online::OnlineStandardizer`] is updated row by row, for the passive-aggressive learners.

pub(crate) mod batch;
pub(crate) mod online;

use borsh::{BorshDeserialize, BorshSerialize};

use crate::Moments;

/// The parameters that standardize one feature.
#[derive(Clone, Copy, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct FeatureScaling {
    pub mean: f64,
    /// 0 for a constant feature.
    pub inverse_std_dev: f64,
    /// Values are clipped to `(low, high)`, so that an outlier cannot cause an extreme prediction.
    pub bounds: (f64, f64),
}

impl FeatureScaling {
    /// Clips and standardizes `value`. NaN is imputed with the mean.
    #[inline(always)]
    pub fn standardize_value(&self, value: f64) -> f64 {
        let Self { mean, inverse_std_dev, bounds: (low, high) } = *self;
        if value.is_nan() { 0.0 } else { (value.max(low).min(high) - mean) * inverse_std_dev }
    }
}

/// The affine map between labels and the targets that a regressor is trained on.
#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct LabelNormalization {
    /// The label that maps to 0.
    pub origin: f64,
    /// The label difference that maps to 1.
    pub unit: f64,
}

impl LabelNormalization {
    pub const IDENTITY: Self = Self { origin: 0.0, unit: 1.0 };

    /// Centers labels and gives them a standard deviation of 0.25. That is about the spread of
    /// HTER, which the passive-aggressive hyperparameters assume.
    pub fn with_hter_spread(label_moments: &Moments) -> Self {
        Self { origin: label_moments.mean, unit: (4.0 * label_moments.std_dev()).max(1e-100) }
    }

    #[inline]
    pub fn normalize_label(self, label: f64) -> f64 {
        (label - self.origin) / self.unit
    }

    #[inline]
    pub fn denormalize_prediction(self, prediction: f64) -> f64 {
        self.origin + self.unit * prediction
    }
}
