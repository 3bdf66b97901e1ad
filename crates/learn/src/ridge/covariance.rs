//! The centered scatter matrix of a dataset, from which ridge regression, feature selection, PLS
//! and PCA are computed.

use editcast_tensor::{Matrix, add_scaled, vector::dot};
use faer::{
    Accum, Col, Mat, Par, Side,
    linalg::{matmul::matmul, solvers::Solve},
};

use crate::linear::LinearModel;
/// The number of rows converted to double precision at a time.
const BLOCK_ROW_COUNT: usize = 512;

/// Sums of products of the mean-centered features and labels.
pub(crate) struct Covariance {
    pub row_count: usize,
    pub means: Vec<f64>,
    label_mean: f64,
    pub features: Mat<f64>,
    pub label_products: Vec<f64>,
    label_sum_of_squares: f64,
}

impl Covariance {
    pub fn new(matrix: &Matrix, labels: &[f32]) -> Self {
        let row_count = matrix.row_count();
        let column_count = matrix.column_count();
        let get_value = |row: usize, column: usize| {
            f64::from(*matrix.row(row).get(column).unwrap_or(&labels[row]))
        };
        let mut means = vec![0.0; column_count + 1];
        for row in 0..row_count {
            for (column, sum) in means.iter_mut().enumerate() {
                *sum += get_value(row, column);
            }
        }
        for sum in &mut means {
            *sum /= row_count.max(1) as f64;
        }
        let mut sums = Mat::zeros(column_count + 1, column_count + 1);
        for start in (0..row_count).step_by(BLOCK_ROW_COUNT) {
            let block = Mat::from_fn(
                column_count + 1,
                BLOCK_ROW_COUNT.min(row_count - start),
                |column, row| get_value(start + row, column) - means[column],
            );
            matmul(&mut sums, Accum::Add, &block, block.transpose(), 1.0, Par::Seq);
        }
        Self {
            row_count,
            label_mean: means[column_count],
            means: means[..column_count].into(),
            features: sums.submatrix(0, 0, column_count, column_count).to_owned(),
            label_products: sums.col_as_slice(column_count)[..column_count].into(),
            label_sum_of_squares: sums[(column_count, column_count)],
        }
    }

    pub fn list_columns(&self) -> Vec<usize> {
        (0..self.means.len()).collect()
    }

    /// Computes the sum of the columns' variances.
    pub fn compute_total_variance(&self) -> f64 {
        self.features.diagonal().column_vector().sum() / self.row_count as f64
    }

    /// Solves for the weights of a ridge regression on `columns`.
    pub fn solve_ridge(&self, columns: &[usize], penalty: f64) -> Vec<f64> {
        let system = Mat::from_fn(columns.len(), columns.len(), |i, j| {
            self.features[(columns[i], columns[j])] + if i == j { penalty } else { 0.0 }
        });
        let rhs = Col::from_fn(columns.len(), |index| self.label_products[columns[index]]);
        let cholesky = system.llt(Side::Lower).unwrap_or_else(|error| {
            panic!("the ridge system with penalty {penalty} is not positive definite: {error:?}")
        });
        cholesky.solve(rhs).iter().copied().collect()
    }

    /// Fits a ridge regression on `columns`. The other columns get a weight of 0.
    pub fn fit_ridge(&self, columns: &[usize], penalty: f64) -> LinearModel {
        let mut weights = vec![0.0; self.means.len()];
        for (&column, weight) in columns.iter().zip(self.solve_ridge(columns, penalty)) {
            weights[column] = weight;
        }
        LinearModel {
            intercept: (self.label_mean - dot(&weights, &self.means)) as f32,
            weights: weights.iter().map(|&weight| weight as f32).collect(),
        }
    }

    /// Computes the training RMSE of a ridge regression on all columns.
    pub fn compute_residual_rmse(&self, penalty: f64) -> f64 {
        let weights = self.solve_ridge(&self.list_columns(), penalty);
        let explained_sum_of_squares =
            dot(&weights, &self.label_products) + penalty * dot(&weights, &weights);
        ((self.label_sum_of_squares - explained_sum_of_squares).max(0.0) / self.row_count as f64)
            .sqrt()
    }

    /// Multiplies the square submatrix of `columns` by `weights`.
    pub fn multiply_submatrix(&self, columns: &[usize], weights: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.means.len()];
        for (&column, &weight) in columns.iter().zip(weights) {
            add_scaled(&mut sums, weight, self.features.col_as_slice(column));
        }
        columns.iter().map(|&column| sums[column]).collect()
    }
}
