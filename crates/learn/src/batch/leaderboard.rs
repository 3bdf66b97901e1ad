//! Ranks the regressors, their mixes and their stack by out-of-fold error.

use super::{
    EnsembleChoice, SearchCandidate, SearchConfig,
    combination::{WeightedCombination, add_mixes},
    dataset::{CandidatePredictions, StandardizedData},
    stacking::fit_stack,
};

/// One entry of the leaderboard.
#[derive(Clone, Debug)]
pub struct SearchEntry {
    /// The name of the regressor or the combination rule.
    pub name: String,
    /// A single regressor, a mix or the stack.
    pub kind: EnsembleChoice,
    /// The out-of-fold prediction for each row.
    pub out_of_fold: Vec<f64>,
    /// The prediction for each query.
    pub query_predictions: Vec<f64>,
}

/// A single regressor with its out-of-fold squared error.
struct ScoredRegressor<'a> {
    method: &'a str,
    error: f64,
    combination: &'a WeightedCombination,
}
/// Returns every entry with its weights, in ascending order of squared error.
///
/// `predictions` has one element for each of the first `candidates`.
pub(crate) fn rank_entries(
    candidates: &[SearchCandidate],
    predictions: &[CandidatePredictions],
    data: &StandardizedData,
    labels: &[f64],
    config: &SearchConfig,
) -> Vec<(SearchEntry, WeightedCombination)> {
    let create_single = |index: usize| WeightedCombination {
        name: candidates[index].to_string(),
        kind: EnsembleChoice::Single,
        weights: (0..predictions.len())
            .map(|other_index| f64::from(other_index == index))
            .collect(),
        linear_term: None,
        out_of_fold: predictions[index].out_of_fold.clone(),
    };
    let mut combinations = Vec::from_iter((0..predictions.len()).map(create_single));
    let methods =
        Vec::from_iter(candidates.iter().map(|candidate| candidate.regressor.method_name()));
    add_mixes(&mut combinations, &methods, labels, &data.folds, config);
    let compute_squared_error = |combination: &WeightedCombination| {
        combination.out_of_fold.iter().zip(labels).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
    };

    let mut single_models = Vec::new();
    for (&method, combination) in methods.iter().zip(&combinations[..predictions.len()]) {
        let error = compute_squared_error(combination);
        single_models.push(ScoredRegressor { method, error, combination });
    }
    single_models.sort_by(|a, b| a.method.cmp(b.method).then(a.error.total_cmp(&b.error)));
    single_models.dedup_by_key(|model| model.method);
    let best_per_method = Vec::from_iter(single_models.iter().map(|model| model.combination));
    combinations.push(fit_stack(
        &best_per_method,
        data,
        data.count_features(config.passthrough_fraction),
    ));

    let create_entry = |combination: WeightedCombination| {
        let predict_query = |(index, &query): (usize, &u32)| {
            let terms = predictions.iter().zip(&combination.weights);
            let sum: f64 = terms
                .map(|(candidate, weight)| {
                    weight * f64::from(data.standardize_label(candidate.query_predictions[index]))
                })
                .sum();
            let linear_term = combination
                .linear_term
                .as_ref()
                .map_or(0.0, |model| model.predict(data.features.row(query as usize)));
            data.unstandardize_prediction(sum + f64::from(linear_term))
        };
        let query_predictions = data.queries.iter().enumerate().map(predict_query).collect();
        (
            SearchEntry {
                name: combination.name.clone(),
                kind: combination.kind,
                out_of_fold: combination.out_of_fold.clone(),
                query_predictions,
            },
            combination,
        )
    };
    // Non-negative floats have the same order as their bit patterns.
    combinations.sort_by_cached_key(|combination| compute_squared_error(combination).to_bits());
    combinations.into_iter().map(create_entry).collect()
}
