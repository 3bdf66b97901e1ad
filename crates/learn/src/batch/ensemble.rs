//! The selected model of a search, as stored in a model file.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::{Matrix, dispatch_simd, simd::dot};

use super::{StandardScaler, regressors::FittedRegressor, transforms::FeatureTransform};
use crate::{
    StandardizedLinearModel, linear::LinearModel, ridge::kernel::compute_squared_distances,
    scaling::LabelNormalization,
};

/// A weighted sum of regressors. Every mix and stack reduces to this form.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Ensemble {
    pub(crate) scaler: StandardScaler,
    pub(crate) label_normalization: LabelNormalization,
    pub(crate) branches: Vec<EnsembleBranch>,
}

/// The regressors that share one feature transform.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct EnsembleBranch {
    transform: FeatureTransform,
    /// The transformed training rows, shared by all kernel members; empty if there are none.
    support_rows: Matrix,
    /// The squared norm of each of `support_rows`.
    support_norms: Vec<f32>,
    /// Each regressor with its weight.
    members: Vec<(f32, FittedRegressor)>,
}

impl EnsembleBranch {
    /// `get_training_rows` returns the transformed training rows, and is called only if a member is
    /// a kernel method.
    pub fn new(
        transform: FeatureTransform,
        members: Vec<(f32, FittedRegressor)>,
        get_training_rows: impl FnOnce(&FeatureTransform) -> Matrix,
    ) -> Self {
        let has_kernel =
            members.iter().any(|(_, regressor)| matches!(regressor, FittedRegressor::Kernel(_)));
        let rows = if has_kernel { get_training_rows(&transform) } else { Matrix::default() };
        let squared_norms = rows.iter().map(|row| dot(row, row)).collect();
        Self { transform, support_rows: rows, support_norms: squared_norms, members }
    }

    pub fn from_linear_model(model: LinearModel) -> Self {
        Self::new(FeatureTransform::Plain, vec![(1.0, FittedRegressor::Linear(model))], |_| {
            Matrix::default()
        })
    }
}

impl Ensemble {
    /// The mean of the training labels.
    pub fn label_mean(&self) -> f64 {
        self.label_normalization.origin
    }

    /// Predicts from raw `features`. A NaN feature is imputed with its mean.
    pub fn predict(&self, features: &[f32]) -> f64 {
        let standardized_features = Vec::from_iter(self.scaler.transform_row(features));
        let mut sum = 0.0;
        dispatch_simd(
            #[inline(always)]
            || {
                for EnsembleBranch { transform, support_rows, support_norms, members } in
                    &self.branches
                {
                    let row = transform.transform_row(&standardized_features);
                    let distances = compute_squared_distances(&row, support_rows, support_norms);
                    for (weight, member) in members {
                        sum += f64::from(weight * member.predict(&row, &distances));
                    }
                }
            },
        );
        self.label_normalization.denormalize_prediction(sum)
    }
}

impl From<StandardizedLinearModel> for Ensemble {
    fn from(
        StandardizedLinearModel { intercept, weights, scalings }: StandardizedLinearModel,
    ) -> Self {
        let model = LinearModel {
            intercept: 0.0,
            weights: weights.iter().map(|&weight| weight as f32).collect(),
        };
        Self {
            scaler: StandardScaler((0..).zip(scalings).collect()),
            label_normalization: LabelNormalization { origin: intercept, unit: 1.0 },
            branches: vec![EnsembleBranch::from_linear_model(model)],
        }
    }
}
