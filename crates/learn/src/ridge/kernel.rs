//! The RBF kernel matrix and kernel ridge regression. SVR uses the same matrix.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::{
    Matrix, add_scaled, dispatch_simd,
    simd::{compute_exp_neg, dot},
};

use super::conjugate_gradient::solve_conjugate_gradient;

/// The relative residual norm at which the conjugate gradient method stops.
const TOLERANCE: f64 = 1e-4;
const MAX_ITERATIONS: usize = 500;

/// The matrices of `exp(-gamma × squared distance)` between training rows, and from queries to
/// training rows.
#[derive(Default)]
pub(crate) struct RbfKernel {
    gamma: f32,
    pub train_matrix: Matrix,
    query_matrix: Matrix,
}

/// A weighted sum of kernel values, with a weight for each training row.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct KernelExpansion {
    gamma: f32,
    intercept: f32,
    weights: Vec<f32>,
}

/// Computes the squared distance from `row` to each of `support_rows`, whose squared norms are
/// `support_norms`.
#[inline(always)]
pub(crate) fn compute_squared_distances(
    row: &[f32],
    support_rows: &Matrix,
    support_norms: &[f32],
) -> Vec<f32> {
    let squared_norm = dot(row, row);
    let mut distances = support_norms.to_vec();
    for (distance, support_row) in distances.iter_mut().zip(support_rows.iter()) {
        *distance += squared_norm - 2.0 * dot(row, support_row);
    }
    distances
}

impl KernelExpansion {
    #[inline(always)]
    pub fn predict(&self, distances: &[f32]) -> f32 {
        let mut values = distances.to_vec();
        for value in &mut values {
            *value = compute_exp_neg(self.gamma * *value);
        }
        self.intercept + dot(&self.weights, &values)
    }
}

impl RbfKernel {
    /// Computes both matrices for `gamma`, reusing their memory. Does nothing if `gamma` is
    /// unchanged.
    pub fn compute_matrices(&mut self, train_rows: &Matrix, queries: &Matrix, gamma: f32) {
        if std::mem::replace(&mut self.gamma, gamma) == gamma {
            return;
        }
        let train_norms = Vec::from_iter(train_rows.iter().map(|row| dot(row, row)));
        for (values, rows) in
            [(&mut self.train_matrix, train_rows), (&mut self.query_matrix, queries)]
        {
            if values.row_count() != rows.row_count() {
                *values = Matrix::zeros(rows.row_count(), train_rows.row_count());
            }
            if rows.row_count() > 0 {
                values.set_product(rows.view(), train_rows.view().transpose());
            }
            dispatch_simd(
                #[inline(always)]
                || {
                    for (index, row) in rows.iter().enumerate() {
                        let squared_norm = dot(row, row);
                        for (value, train_norm) in
                            values.row_mut(index).iter_mut().zip(&train_norms)
                        {
                            *value =
                                compute_exp_neg(gamma * (squared_norm + train_norm - 2.0 * *value));
                        }
                    }
                },
            );
        }
    }

    pub fn create_expansion(&self, intercept: f32, weights: Vec<f32>) -> KernelExpansion {
        KernelExpansion { gamma: self.gamma, intercept, weights }
    }

    pub fn predict_queries(&self, expansion: &KernelExpansion) -> Vec<f32> {
        self.query_matrix
            .iter()
            .map(|row| expansion.intercept + dot(&expansion.weights, row))
            .collect()
    }

    /// Fits kernel ridge regression without an intercept. The conjugate gradient method needs no
    /// second matrix and is faster than a Cholesky factorization.
    pub fn fit_ridge(&self, labels: &[f32], penalty: f64) -> KernelExpansion {
        let multiply = |weights: &[f64]| {
            let weights_f32 = Vec::from_iter(weights.iter().map(|&weight| weight as f32));
            let mut sums = vec![0.0; weights.len()];
            // The product is memory-bound, so it reads only the lower triangle of the symmetric
            // matrix.
            dispatch_simd(
                #[inline(always)]
                || {
                    for (index, row) in self.train_matrix.iter().enumerate() {
                        sums[index] = dot(&row[..=index], &weights_f32[..=index]);
                        add_scaled(&mut sums[..index], weights_f32[index], row);
                    }
                },
            );
            sums.iter()
                .zip(weights)
                .map(|(&sum, weight)| f64::from(sum) + penalty * weight)
                .collect()
        };
        let labels = labels.iter().map(|&label| label.into()).collect();
        let weights = solve_conjugate_gradient(multiply, labels, TOLERANCE, MAX_ITERATIONS);
        self.create_expansion(0.0, weights.iter().map(|&weight| weight as f32).collect())
    }
}
