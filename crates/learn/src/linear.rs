//! Fitted linear models.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::{simd, vector::dot};

use crate::scaling::FeatureScaling;

/// A single-precision linear model over standardized features.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct LinearModel {
    pub intercept: f32,
    pub weights: Vec<f32>,
}

impl LinearModel {
    #[inline(always)]
    pub fn predict(&self, row: &[f32]) -> f32 {
        self.intercept + simd::dot(&self.weights, row)
    }
}

/// A double-precision linear model that standardizes its raw features.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct StandardizedLinearModel {
    pub(crate) intercept: f64,
    pub(crate) weights: Vec<f64>,
    pub(crate) scalings: Vec<FeatureScaling>,
}

impl StandardizedLinearModel {
    /// Predicts from raw `features`. A NaN or absent feature is imputed with its mean.
    pub fn predict(&self, features: &[f64]) -> f64 {
        self.intercept + dot(&self.weights, &Vec::from_iter(self.standardize_features(features)))
    }

    pub(crate) fn standardize_features(&self, features: &[f64]) -> impl Iterator<Item = f64> {
        features
            .iter()
            .zip(&self.scalings)
            .map(|(&value, scaling)| scaling.standardize_value(value))
    }
}
