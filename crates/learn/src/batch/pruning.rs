//! Prunes candidates by their error on a subsample of the rows.

use rayon::prelude::*;

use super::{
    SearchCandidate, SearchConfig,
    dataset::{FoldSplit, RowSplit, StandardizedData},
    regressors::TrainerOutput,
};

/// The maximum size of the training sample, and of the validation sample from the other folds.
const MAX_SAMPLE_ROWS: usize = 2500;
/// A method is dropped if its best squared error exceeds the overall best by this factor.
const MAX_ERROR_RATIO: f64 = 1.15;

/// Returns the best candidate of each method in ascending order of error, or `None` if cancelled.
pub(crate) fn prune_candidates(
    dataset: &StandardizedData,
    candidates: &[SearchCandidate],
    config: &SearchConfig,
    seed: u64,
    is_cancelled: &(dyn Fn() -> bool + Sync),
) -> Option<Vec<SearchCandidate>> {
    let sample_rows = |folds: &[FoldSplit]| {
        let rows = Vec::from_iter(folds.iter().flat_map(|fold| &fold.validation_rows));
        let sample_size = rows.len().min(MAX_SAMPLE_ROWS);
        Vec::from_iter((0..sample_size).map(|index| *rows[index * rows.len() / sample_size]))
    };
    let (train_folds, validation_folds) =
        dataset.folds.splits.split_at(dataset.folds.splits.len().div_ceil(2));
    let train_rows = sample_rows(train_folds);
    let validation_rows = sample_rows(validation_folds);
    let transforms = dataset.fit_transforms(&train_rows, candidates, config);
    let labels = dataset.select_labels(&validation_rows);
    let compute_squared_error = |output: TrainerOutput| {
        output.predictions.iter().zip(&labels).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>()
    };
    let split = RowSplit { train_rows: &train_rows, query_rows: &validation_rows };
    let evaluate_batch = |batch: &[SearchCandidate]| {
        let transform = &transforms[&batch[0].transform];
        let outputs = dataset.fit_and_predict(batch, transform, split, seed, is_cancelled)?;
        Some(Vec::from_iter(outputs.into_iter().map(compute_squared_error)))
    };
    let batches = Vec::from_iter(candidates.chunk_by(SearchCandidate::can_share_precomputation));
    let batch_errors: Vec<Vec<f64>> =
        batches.into_par_iter().with_max_len(1).map(evaluate_batch).collect::<Option<_>>()?;
    let mut ranked_candidates = Vec::from_iter(batch_errors.into_iter().flatten().zip(candidates));
    ranked_candidates.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let (min_error, _) = ranked_candidates[0];
    let mut kept_candidates: Vec<SearchCandidate> = Vec::new();
    for (error, &candidate) in ranked_candidates {
        let is_new_method = kept_candidates.iter().all(|kept_candidate| {
            kept_candidate.regressor.method_name() != candidate.regressor.method_name()
        });
        if is_new_method && error <= MAX_ERROR_RATIO * min_error {
            kept_candidates.push(candidate);
        }
    }
    Some(kept_candidates)
}
