//! Online Bayesian ridge regression from sufficient statistics.
//!
//! The statistics are sums of raw products, and are standardized only when solving. A Kalman filter
//! over standardized features would have to fix each scale before it has seen the data.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::{add_scaled, dispatch_simd, vector::dot};
use faer::{Mat, Side, linalg::solvers::DenseSolveCore};

use crate::{StandardizedLinearModel, scaling::FeatureScaling};

/// The pseudo-count with which the intercept is shrunk toward 0.
const INTERCEPT_PRIOR_ROWS: f64 = 2.0;
/// The initial L2 penalty of a standardized weight, which acts as a pseudo-count of rows.
const PRIOR_PENALTY: f64 = 400.0;
/// The degrees of freedom with which the shared penalty is shrunk toward [`PRIOR_PENALTY`].
const SHARED_HYPERPRIOR_WEIGHT: f64 = 2.0;
/// The degrees of freedom with which each feature's penalty is shrunk toward the shared penalty.
const FEATURE_HYPERPRIOR_WEIGHT: f64 = 4.0;

#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
struct RidgeColumn {
    /// The first observed value. It is subtracted from all values, so that a large offset loses no
    /// precision.
    origin: Option<f64>,
    min: f64,
    max: f64,
    /// The L2 penalty of this feature's weight.
    penalty: f64,
}

impl RidgeColumn {
    /// Returns the clipping bounds: the observed range, extended by its own width on each side.
    fn compute_bounds(&self) -> (f64, f64) {
        let range = self.max - self.min;
        if range > 0.0 { (self.min - range, self.max + range) } else { (-1e100, 1e100) }
    }
}

/// The terms of MacKay's evidence update for one weight.
struct WeightEvidence {
    effective_dof: f64,
    /// Relative to the noise variance.
    squared_weight: f64,
}
/// Incremental ridge regression that accepts new features at any time and estimates a penalty for
/// each feature.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct BayesianRidge {
    columns: Vec<RidgeColumn>,
    /// The lower triangle of the weighted sum of `[1, x][1, x]ᵀ`, in row-major order.
    gram: Vec<f64>,
    /// The weighted sum of `[1, x]` times the target.
    target_products: Vec<f64>,
    target_sum_of_squares: f64,
    /// The effective degrees of freedom of the solution.
    effective_dof: f64,
    /// The multiplier of the default prior variances.
    prior_variance_scale: f64,
    solution: StandardizedLinearModel,
}

fn get_triangle_offset(row: usize) -> usize {
    row * (row + 1) / 2
}

impl BayesianRidge {
    pub(crate) fn new(prior_variance_scale: f64) -> Self {
        Self {
            prior_variance_scale,
            columns: Vec::new(),
            gram: vec![0.0],
            target_products: vec![0.0],
            target_sum_of_squares: 0.0,
            effective_dof: 0.0,
            solution: StandardizedLinearModel::default(),
        }
    }

    /// Fits `rows` of features and a target, with ten evidence updates.
    pub fn fit<X: AsRef<[f64]>>(
        rows: impl IntoIterator<Item = (X, f64)>,
    ) -> StandardizedLinearModel {
        let mut ridge = Self::new(1.0);
        for (features, target) in rows {
            ridge.add_row(features.as_ref(), target, 1.0);
        }
        for _ in 0..10 {
            ridge.solve_weights();
        }
        ridge.solution
    }

    /// The result of the last [`Self::solve_weights`].
    pub(crate) fn solution(&self) -> &StandardizedLinearModel {
        &self.solution
    }

    /// Computes the average variance of a prediction, relative to the noise variance.
    pub(crate) fn compute_relative_variance(&self) -> f64 {
        (1.0 + self.effective_dof) / (self.gram[0] + INTERCEPT_PRIOR_ROWS)
    }

    pub(crate) fn add_row(&mut self, features: &[f64], target: f64, weight: f64) {
        let row = &self.prepare_row(features);
        dispatch_simd(
            #[inline(always)]
            || {
                for (index, &value) in row.iter().enumerate().filter(|(_, value)| **value != 0.0) {
                    add_scaled(
                        &mut self.gram[get_triangle_offset(index)..][..=index],
                        weight * value,
                        row,
                    );
                }
                add_scaled(&mut self.target_products, weight * target, row);
            },
        );
        self.target_sum_of_squares += weight * target * target;
    }

    /// Multiplies the weight of all previous rows by `factor`.
    pub(crate) fn apply_forgetting_factor(&mut self, factor: f64) {
        let sums = self
            .gram
            .iter_mut()
            .chain(&mut self.target_products)
            .chain([&mut self.target_sum_of_squares]);
        // Flush to zero: sums that receive no more updates would become subnormal, which is slow.
        for sum in sums {
            *sum = if sum.abs() > 1e-250 { *sum * factor } else { 0.0 };
        }
    }

    /// Returns `[1, x]`, with each value clipped and relative to its column's origin. Adds columns
    /// for new features, and imputes missing values with the mean.
    fn prepare_row(&mut self, features: &[f64]) -> Vec<f64> {
        let feature_count = self.columns.len().max(features.len());
        let new_column = RidgeColumn {
            origin: None,
            min: 0.0,
            max: 0.0,
            penalty: PRIOR_PENALTY / self.prior_variance_scale,
        };
        self.columns.resize(feature_count, new_column);
        self.target_products.resize(feature_count + 1, 0.0);
        self.gram.resize(get_triangle_offset(feature_count + 1), 0.0);
        let mut row = vec![1.0; feature_count + 1];
        for (index, column) in self.columns.iter_mut().enumerate() {
            row[index + 1] = match features.get(index).filter(|value| !value.is_nan()) {
                None => self.gram[get_triangle_offset(index + 1)] / self.gram[0].max(1e-6),
                Some(&value) => {
                    let (low, high) = column.compute_bounds();
                    let value = value.clamp(low, high);
                    if column.origin.is_none() {
                        column.min = value;
                        column.max = value;
                    }
                    column.min = column.min.min(value);
                    column.max = column.max.max(value);
                    value - *column.origin.get_or_insert(value)
                }
            };
        }
        row
    }

    /// Solves for the weights, then applies one step of MacKay's evidence update, which lowers the
    /// penalties of informative features and raises the others.
    pub(crate) fn solve_weights(&mut self) {
        let total_weight = self.gram[0];
        if total_weight < 1e-6 {
            return;
        }
        let get_gram_entry =
            |i: usize, j: usize| self.gram[get_triangle_offset(i.max(j) + 1) + i.min(j) + 1];
        let feature_count = self.columns.len();
        let means: Vec<f64> = (0..feature_count)
            .map(|j| self.gram[get_triangle_offset(j + 1)] / total_weight)
            .collect();
        let scalings: Vec<FeatureScaling> = (self.columns.iter().enumerate())
            .map(|(j, column)| {
                let mean_square = get_gram_entry(j, j) / total_weight;
                let variance = mean_square - means[j] * means[j];
                let has_variance = variance > 1e-10 * mean_square && variance > 1e-240;
                FeatureScaling {
                    mean: column.origin.unwrap_or(0.0) + means[j],
                    inverse_std_dev: if has_variance { variance.sqrt().recip() } else { 0.0 },
                    bounds: column.compute_bounds(),
                }
            })
            .collect();
        let get_scale = |j: usize| scalings[j].inverse_std_dev;
        let system = Mat::from_fn(feature_count, feature_count, |i, j| {
            let covariance = (get_gram_entry(i, j) - total_weight * means[i] * means[j])
                * get_scale(i)
                * get_scale(j);
            covariance + if i == j { self.columns[j].penalty } else { 0.0 }
        });
        let rhs: Vec<f64> = (0..feature_count)
            .map(|j| {
                (self.target_products[j + 1] - means[j] * self.target_products[0]) * get_scale(j)
            })
            .collect();
        // The penalties make the system positive definite. If rounding breaks that, the previous
        // solution is kept.
        let Ok(cholesky) = system.llt(Side::Lower) else { return };
        let inverse = cholesky.inverse();
        let weights: Vec<f64> =
            (0..feature_count).map(|j| dot(inverse.col_as_slice(j), &rhs)).collect();

        let total_sum_of_squares = self.target_sum_of_squares
            - self.target_products[0] * self.target_products[0] / total_weight;
        let noise_variance = (total_sum_of_squares - dot(&weights, &rhs))
            .max(1e-9 * total_sum_of_squares)
            / (total_weight - 1.0).max(1.0);
        let evidence: Vec<WeightEvidence> = (self.columns.iter().enumerate())
            .map(|(j, column)| {
                let squared_weight = if noise_variance > 0.0 {
                    weights[j] * weights[j] / noise_variance
                } else {
                    0.0
                };
                let effective_dof = (1.0 - column.penalty * inverse[(j, j)]).max(0.0);
                WeightEvidence { effective_dof, squared_weight }
            })
            .collect();
        self.effective_dof = evidence.iter().map(|term| term.effective_dof).sum();
        let squared_weight_sum: f64 = evidence.iter().map(|term| term.squared_weight).sum();
        let shared_penalty = (self.effective_dof + SHARED_HYPERPRIOR_WEIGHT)
            / (squared_weight_sum
                + SHARED_HYPERPRIOR_WEIGHT * self.prior_variance_scale / PRIOR_PENALTY);
        let feature_hyperprior_weight = FEATURE_HYPERPRIOR_WEIGHT / self.prior_variance_scale;
        for (column, WeightEvidence { effective_dof, squared_weight }) in
            self.columns.iter_mut().zip(evidence)
        {
            column.penalty = ((effective_dof + feature_hyperprior_weight)
                / (squared_weight + feature_hyperprior_weight / shared_penalty))
                .clamp(1e-3, 1e5);
        }
        let intercept = self.target_products[0] / (total_weight + INTERCEPT_PRIOR_ROWS);
        self.solution = StandardizedLinearModel { intercept, weights, scalings };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_linear_function_at_any_feature_scale() {
        let create_features = |i: u32| [1e9 + f64::from(i % 17), 1e-6 * f64::from(i % 5), 3.0];
        let compute_target = |x: [f64; 3]| 2.0 * (x[0] - 1e9 - 8.0) - 3e6 * (x[1] - 2e-6);
        let model = BayesianRidge::fit(
            (0..850).map(|i| (create_features(i), compute_target(create_features(i)))),
        );
        assert!(
            (model.predict(&create_features(3)) - compute_target(create_features(3))).abs() < 1e-3
        );
        assert!((model.predict(&[f64::NAN, 0.0]) - 6.0).abs() < 1e-3);
    }
}
