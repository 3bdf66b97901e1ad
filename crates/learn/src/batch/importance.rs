//! Feature-group ablation and feature importance, measured with ridge regression.

use rayon::prelude::*;

use super::{SearchData, dataset::StandardizedData, transforms::select_features};
use crate::metrics::compute_pearson;

const PENALTY: f64 = 300.0;

/// The results of the ablation, and the most important features.
#[derive(Clone, Debug)]
pub struct FeatureImportance {
    /// `[out-of-fold predictions, query predictions]` for each feature set. The first set has all
    /// features. Each group then has two: that group alone, and all other groups.
    pub predictions: Vec<[Vec<f64>; 2]>,
    /// `(column, standardized weight, Pearson's r with the label)` for each column that recursive
    /// feature elimination keeps, in descending order of absolute weight.
    pub top_features: Vec<(usize, f64, f64)>,
}

/// Ablates each feature group and finds the `top_count` most important features. `groups` has the
/// zero-based group index of each column.
pub fn compute_group_ablation(
    data: &SearchData,
    groups: &[usize],
    top_count: usize,
) -> FeatureImportance {
    let dataset = StandardizedData::new(data);
    let input_columns = Vec::from_iter(dataset.scaler.iter_columns());
    let splits = dataset.list_splits();
    let covariances: Vec<_> =
        splits.par_iter().map(|split| dataset.compute_covariance(split.train_rows)).collect();
    let mut column_sets = vec![covariances[0].list_columns()];
    for group in 0..groups.iter().max().map_or(0, |last_group| last_group + 1) {
        let (group_columns, other_columns) =
            column_sets[0].iter().partition(|&&column| groups[input_columns[column]] == group);
        column_sets.push(group_columns);
        column_sets.push(other_columns);
    }
    let predict_from_columns = |columns: &Vec<usize>| {
        let split_predictions = covariances.iter().zip(&splits).map(|(covariance, split)| {
            let model = covariance.fit_ridge(columns, PENALTY);
            Vec::from_iter(
                split
                    .query_rows
                    .iter()
                    .map(|&row| model.predict(dataset.features.row(row as usize))),
            )
        });
        let predictions = dataset.collect_predictions(Vec::from_iter(split_predictions).iter());
        [predictions.out_of_fold, predictions.query_predictions]
    };
    let selected_columns = select_features(&covariances[0], top_count);
    let describe_feature = |(&column, weight): (&usize, f64)| {
        let values = Vec::from_iter(
            dataset.features.iter().take(data.labels.len()).map(|row| f64::from(row[column])),
        );
        (input_columns[column], weight, compute_pearson(&values, data.labels))
    };
    let mut top_features = Vec::from_iter(
        selected_columns
            .iter()
            .zip(covariances[0].solve_ridge(&selected_columns, PENALTY))
            .map(describe_feature),
    );
    top_features.sort_by(|(_, a, _), (_, b, _)| b.abs().total_cmp(&a.abs()));
    FeatureImportance {
        predictions: column_sets.par_iter().map(predict_from_columns).collect(),
        top_features,
    }
}
