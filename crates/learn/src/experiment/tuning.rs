//! Grid search by cross-validation on the training rows.

use super::{
    ExperimentProtocol, ExperimentRow, MeanInterval, compute_macro_average, split::TrainTestSplit,
};
use crate::online::LearnerParams;

const C_GRID: [f64; 6] = [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1];
const EPSILON_GRID: [f64; 3] = [0.01, 0.1, 0.2];
const ETA_GRID: [f64; 4] = [0.001, 0.01, 0.1, 1.0];

/// The best point of the grid.
pub(super) struct TunedParams {
    pub params: LearnerParams,
    /// The cross-validated MAE.
    pub error: f64,
}
fn with_r_fraction(params: LearnerParams, r_fraction: f64, row_count: usize) -> LearnerParams {
    LearnerParams { rounds: (r_fraction * row_count as f64).round() as u64, ..params }
}

impl ExperimentProtocol {
    /// Finds the hyperparameters with the lowest cross-validated error on `rows`.
    pub(super) fn tune_params(
        &self,
        split: &TrainTestSplit,
        rows: &[ExperimentRow],
        base_params: LearnerParams,
    ) -> TunedParams {
        let etas = if base_params.method.is_pamtl() { &ETA_GRID[..] } else { &[base_params.eta] };
        let mut best = TunedParams { params: base_params, error: f64::INFINITY };
        for c in C_GRID {
            for epsilon in EPSILON_GRID {
                for &eta in etas {
                    let params = LearnerParams { c, epsilon, eta, ..base_params };
                    let error = self.cross_validate(split, rows, params, self.r_fraction);
                    if error < best.error {
                        best = TunedParams { params, error };
                    }
                }
            }
        }
        TunedParams { params: with_r_fraction(best.params, self.r_fraction, rows.len()), ..best }
    }

    pub(super) fn cross_validate(
        &self,
        split: &TrainTestSplit,
        rows: &[ExperimentRow],
        params: LearnerParams,
        r_fraction: f64,
    ) -> f64 {
        let evaluate_fold = |fold: usize| {
            let validation_range =
                fold * rows.len() / self.fold_count..(fold + 1) * rows.len() / self.fold_count;
            let train_rows =
                rows[..validation_range.start].iter().chain(&rows[validation_range.end..]);
            let learner = split.train_learner(
                train_rows,
                with_r_fraction(params, r_fraction, rows.len() - validation_range.len()),
            );
            compute_macro_average(&split.compute_task_errors(&learner, &rows[validation_range]))
        };
        (0..self.fold_count).map(evaluate_fold).collect::<MeanInterval>().mean
    }
}
