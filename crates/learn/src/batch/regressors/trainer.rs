//! Fits regressors on one split, sharing precomputed matrices between them.

use std::cell::OnceCell;

use editcast_tensor::{Matrix, dispatch_simd};
use rand::SeedableRng;

use super::{
    FittedRegressor, Mlp, MlpLoss, RegressorConfig, SeededRng, bins::BinnedMatrix, boosting,
    extra_trees, svr,
};
use crate::{
    Moments,
    batch::transforms::PROBE_PENALTY,
    ridge::{covariance::Covariance, kernel::RbfKernel},
};

/// A fitted regressor with its standardized predictions for the queries.
pub(crate) struct TrainerOutput {
    pub regressor: FittedRegressor,
    pub predictions: Vec<f32>,
}

/// Training rows and queries, with caches of the matrices that several regressors use.
pub(crate) struct RegressorTrainer {
    features: Matrix,
    labels: Vec<f32>,
    queries: Matrix,
    seed: u64,
    covariance: OnceCell<Covariance>,
    bins: OnceCell<BinnedMatrix>,
    /// Only the kernel of the latest `gamma` is cached, since it is large.
    kernel: Option<RbfKernel>,
}

impl RegressorTrainer {
    pub fn new(features: Matrix, labels: Vec<f32>, queries: Matrix, seed: u64) -> Self {
        Self {
            features,
            labels,
            queries,
            seed,
            covariance: OnceCell::new(),
            bins: OnceCell::new(),
            kernel: None,
        }
    }

    fn get_covariance(&self) -> &Covariance {
        self.covariance.get_or_init(|| Covariance::new(&self.features, &self.labels))
    }

    /// Fits `regressor` and predicts the queries.
    pub fn fit_and_predict(&mut self, regressor: RegressorConfig) -> TrainerOutput {
        if let Some(gamma) = regressor.gamma() {
            let gamma = (gamma / self.get_covariance().compute_total_variance().max(1e-12)) as f32;
            self.kernel.get_or_insert_default().compute_matrices(
                &self.features,
                &self.queries,
                gamma,
            );
        }
        let labels = &self.labels[..];
        let rng = &mut SeededRng::seed_from_u64(self.seed);
        let get_kernel = || {
            self.kernel
                .as_ref()
                .expect("the get_kernel is computed for every regressor with a gamma")
        };
        let get_bins = || self.bins.get_or_init(|| BinnedMatrix::new(&self.features));
        let fitted_regressor = match regressor {
            RegressorConfig::Ridge { penalty } => FittedRegressor::Linear(
                self.get_covariance().fit_ridge(&self.get_covariance().list_columns(), penalty),
            ),
            RegressorConfig::KernelRidge { penalty, .. } => {
                FittedRegressor::Kernel(get_kernel().fit_ridge(labels, penalty))
            }
            RegressorConfig::Svr { cost, .. } => {
                let moments = Moments::from_iter(labels.iter().map(|&label| f64::from(label)));
                let cost = cost * (moments.mean.abs() + 3.0 * moments.std_dev());
                let epsilon = self.get_covariance().compute_residual_rmse(PROBE_PENALTY) / 2.0;
                FittedRegressor::Kernel(svr::fit(get_kernel(), labels, cost as f32, epsilon as f32))
            }
            RegressorConfig::BoostedTrees { tree_count, max_depth, learning_rate } => {
                FittedRegressor::Forest(boosting::fit(
                    get_bins(),
                    labels,
                    tree_count,
                    max_depth,
                    learning_rate as f32,
                    rng,
                ))
            }
            RegressorConfig::ExtraTrees { tree_count, min_leaf_rows } => FittedRegressor::Forest(
                extra_trees::fit(get_bins(), labels, tree_count, min_leaf_rows, rng),
            ),
            RegressorConfig::Mlp { hidden_size, penalty } => FittedRegressor::Mlp(Mlp::fit(
                &self.features,
                labels,
                MlpLoss::Squared,
                hidden_size,
                penalty,
                self.seed,
            )),
        };
        let predictions = match &fitted_regressor {
            FittedRegressor::Kernel(expansion) => get_kernel().predict_queries(expansion),
            FittedRegressor::Forest(forest) => forest.predict_batch(&self.queries),
            _ => dispatch_simd(
                #[inline(always)]
                || self.queries.iter().map(|row| fitted_regressor.predict(row, &[])).collect(),
            ),
        };
        TrainerOutput { regressor: fitted_regressor, predictions }
    }
}
