//! Stacking: a ridge regression on the regressors' predictions and the top features.
//!
//! It is trained on out-of-fold predictions. In-sample predictions are far more accurate than those
//! for new rows, so a stack trained on them would not generalize.

use editcast_tensor::add_scaled;
use rayon::prelude::*;

use super::{
    EnsembleChoice, combination::WeightedCombination, dataset::StandardizedData,
    transforms::select_features,
};
use crate::{linear::LinearModel, ridge::covariance::Covariance};

/// The L2 penalty of passthrough features, relative to that of the members' predictions.
const FEATURE_SHRINKAGE: f32 = 100.0;
const PENALTY: f64 = 30.0;

/// Fits a stack on the predictions of `members` and the top `passthrough_count` features.
pub(crate) fn fit_stack(
    members: &[&WeightedCombination],
    dataset: &StandardizedData,
    passthrough_count: usize,
) -> WeightedCombination {
    let StandardizedData { features: matrix, labels, folds, .. } = dataset;
    let fit_rows = |rows: &[u32]| {
        let columns = select_features(&dataset.compute_covariance(rows), passthrough_count);
        let shrinkage = FEATURE_SHRINKAGE.sqrt().recip();
        let get_inputs = |&row: &u32| {
            let predictions = members
                .iter()
                .map(move |member| dataset.standardize_label(member.out_of_fold[row as usize]));
            let features = matrix.row(row as usize);
            predictions.chain(columns.iter().map(move |&column| shrinkage * features[column]))
        };
        let covariance =
            Covariance::new(&rows.iter().map(get_inputs).collect(), &dataset.select_labels(rows));
        let LinearModel { intercept, mut weights } =
            covariance.fit_ridge(&covariance.list_columns(), PENALTY);
        let mut linear_term = LinearModel { intercept, weights: vec![0.0; matrix.column_count()] };
        for (&column, weight) in columns.iter().zip(weights.split_off(members.len())) {
            linear_term.weights[column] = shrinkage * weight;
        }
        (weights, linear_term)
    };
    let fold_models: Vec<_> =
        folds.splits.par_iter().map(|split| fit_rows(&split.train_rows)).collect();
    let mut out_of_fold = vec![0.0; labels.len()];
    for ((weights, linear_term), split) in fold_models.iter().zip(&folds.splits) {
        for row in split.validation_rows.iter().map(|&row| row as usize) {
            let terms = members.iter().zip(weights).map(|(member, &weight)| {
                weight * dataset.standardize_label(member.out_of_fold[row])
            });
            out_of_fold[row] = dataset.unstandardize_prediction(
                (terms.sum::<f32>() + linear_term.predict(matrix.row(row))).into(),
            );
        }
    }
    let (member_weights, linear_term) = fit_rows(&folds.all_rows);
    let mut weights = vec![0.0; members[0].weights.len()];
    for (member, weight) in members.iter().zip(member_weights) {
        add_scaled(&mut weights, weight.into(), &member.weights);
    }
    WeightedCombination {
        name: "stack".into(),
        kind: EnsembleChoice::Stack,
        weights,
        linear_term: Some(linear_term),
        out_of_fold,
    }
}
