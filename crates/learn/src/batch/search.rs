//! Model selection: cross-validates the candidates and builds the ensemble of the best entry.

use std::{collections::BTreeMap, time::Instant};

use rayon::prelude::*;

use super::{
    Ensemble, MAX_KERNEL_ROWS, SearchCandidate, SearchConfig, SearchData, SearchEntry,
    combination::WeightedCombination, dataset::StandardizedData, ensemble::EnsembleBranch,
    leaderboard::rank_entries, pruning::prune_candidates,
};

/// The result of a search.
pub struct SearchResult {
    /// The leaderboard, in ascending order of out-of-fold squared error.
    pub entries: Vec<SearchEntry>,
    /// The index in `entries` of the selected entry.
    pub selected_index: usize,
    /// The regressors of the selected entry, with their weights.
    pub members: Vec<(SearchCandidate, f64)>,
    /// The selected entry, fitted on all rows.
    pub ensemble: Ensemble,
    /// Whether candidates were skipped because the deadline passed.
    pub is_timed_out: bool,
}

/// Selects a model for `data` among the candidates of `config`. No candidate is started after
/// `deadline`, but at least one is always fitted.
///
/// Kernel methods are skipped above [`MAX_KERNEL_ROWS`] rows. Returns `None` if that leaves no
/// candidate.
pub fn search_models(
    data: &SearchData,
    config: &SearchConfig,
    seed: u64,
    deadline: Option<Instant>,
) -> Option<SearchResult> {
    search_cancellable(data, config, seed, deadline, &|| false)
}

/// Like [`search_models`], but polls `is_cancelled` before fitting each candidate, possibly from
/// several threads. Once it returns true, nothing more is fitted and the result is `None`.
pub fn search_cancellable(
    data: &SearchData,
    config: &SearchConfig,
    seed: u64,
    deadline: Option<Instant>,
    is_cancelled: &(dyn Fn() -> bool + Sync),
) -> Option<SearchResult> {
    let dataset = StandardizedData::new(data);
    let mut candidates = config.list_candidates();
    candidates.retain(|candidate| {
        candidate.regressor.gamma().is_none() || data.labels.len() <= MAX_KERNEL_ROWS
    });
    if candidates.is_empty() || is_cancelled() {
        return None;
    }
    let is_past_deadline = || deadline.is_some_and(|deadline| Instant::now() > deadline);
    let is_same_method = |a: &SearchCandidate, b: &SearchCandidate| {
        a != b && a.regressor.method_name() == b.regressor.method_name()
    };
    let has_method_variants =
        candidates.iter().any(|a| candidates.iter().any(|b| is_same_method(a, b)));
    if has_method_variants && !config.is_exhaustive && !is_past_deadline() {
        candidates = prune_candidates(&dataset, &candidates, config, seed, is_cancelled)?;
    }

    let splits = dataset.list_splits();
    let mut transforms: Vec<_> = splits
        .par_iter()
        .map(|split| dataset.fit_transforms(split.train_rows, &candidates, config))
        .collect();
    let mut predictions = Vec::new();
    let mut regressors = Vec::new();
    for batch in candidates.chunk_by(SearchCandidate::can_share_precomputation) {
        if !regressors.is_empty() && is_past_deadline() {
            break;
        }
        let run_split = |split_index: usize| {
            let transform = &transforms[split_index][&batch[0].transform];
            dataset.fit_and_predict(batch, transform, splits[split_index], seed, is_cancelled)
        };
        let mut split_outputs: Vec<_> = (0..splits.len())
            .into_par_iter()
            .with_max_len(1)
            .map(run_split)
            .collect::<Option<_>>()?;
        for index in 0..batch.len() {
            let split_predictions = split_outputs.iter().map(|outputs| &outputs[index].predictions);
            predictions.push(dataset.collect_predictions(split_predictions));
        }
        // The first split is the one fitted on all rows.
        regressors.extend(split_outputs.swap_remove(0).into_iter().map(|output| output.regressor));
    }
    if is_cancelled() {
        return None;
    }

    let (entries, mut combinations): (Vec<_>, Vec<_>) =
        rank_entries(&candidates, &predictions, &dataset, data.labels, config).into_iter().unzip();
    let selected_index = entries.iter().position(|entry| entry.kind == config.choice).unwrap_or(0);
    let WeightedCombination { weights, linear_term, .. } = combinations.swap_remove(selected_index);
    let mut members_by_transform = BTreeMap::<_, Vec<_>>::new();
    let mut members = Vec::new();
    for ((&candidate, regressor), weight) in
        candidates.iter().zip(regressors).zip(weights).filter(|(_, weight)| *weight != 0.0)
    {
        members_by_transform
            .entry(candidate.transform)
            .or_default()
            .push((weight as f32, regressor));
        members.push((candidate, weight));
    }
    let create_branch = |(kind, transform)| {
        Some(EnsembleBranch::new(transform, members_by_transform.remove(&kind)?, |transform| {
            transform.transform_rows(&dataset.features, &dataset.folds.all_rows)
        }))
    };
    let branches = transforms
        .swap_remove(0)
        .into_iter()
        .filter_map(create_branch)
        .chain(linear_term.map(EnsembleBranch::from_linear_model))
        .collect();
    let ensemble = Ensemble {
        scaler: dataset.scaler,
        label_normalization: dataset.label_normalization,
        branches,
    };
    Some(SearchResult {
        entries,
        selected_index,
        members,
        ensemble,
        is_timed_out: predictions.len() < candidates.len(),
    })
}
