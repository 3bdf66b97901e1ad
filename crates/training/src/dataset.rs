//! The design matrix of one label, and the error model that gives its prediction intervals.

use std::collections::BTreeMap;

use editcast_learn::{BayesianRidge, COVERAGE, Moments, NORMAL_HALF_WIDTH, batch::Ensemble};
use editcast_model::head::{LabelRegressor, build_error_inputs};
use editcast_record::{LabelKind, LabelSpec};
use editcast_tensor::Matrix;

use crate::{MIN_TRAINING_ROWS, TrainingRow, heads::HeadExample};

/// The lower bound of a predicted error, as a fraction of the mean absolute error.
const MIN_ERROR_FRACTION: f64 = 0.15;
/// The error model is fitted on at most this many rows, by which it has converged.
const MAX_ERROR_MODEL_ROWS: usize = 20_000;

/// The features, labels and folds of the rows that have one label.
pub(crate) struct LabelDataset {
    /// The index of each row among all examples.
    pub example_indices: Vec<u32>,
    pub features: Matrix,
    pub labels: Vec<f64>,
    /// The fold of each row, renumbered without gaps because a fold may have no row with this
    /// label.
    pub folds: Vec<u8>,
}

impl LabelDataset {
    /// Selects the rows that have `label`. `inputs` holds the features of each of `rows`.
    pub fn new<'a>(
        rows: impl Iterator<Item = &'a TrainingRow>,
        inputs: &Matrix,
        label: &str,
    ) -> Self {
        let rows = Vec::from_iter(rows);
        let indexed_labels =
            (0..).zip(&rows).filter_map(|(index, row)| Some((index, row.get_label(label)?)));
        let (example_indices, labels): (Vec<u32>, _) = indexed_labels.unzip();
        let get_fold = |&index: &u32| rows[index as usize].fold;
        let fold_mask =
            example_indices.iter().fold(0u8, |fold_mask, index| fold_mask | 1 << get_fold(index));
        let folds = example_indices
            .iter()
            .map(|index| (fold_mask & ((1 << get_fold(index)) - 1)).count_ones() as u8)
            .collect();
        Self { features: inputs.select_rows(&example_indices), example_indices, labels, folds }
    }

    /// Whether there are enough rows, in at least two folds, for cross-validation.
    pub fn has_enough_rows(&self) -> bool {
        self.labels.len() >= MIN_TRAINING_ROWS && self.folds.contains(&1)
    }

    /// Shifts each language pair's features and labels to the global mean. Features that only
    /// identify the pair then get no weight; they would not generalize to an unseen pair.
    pub fn center_by_language_pair(&mut self, examples: &[HeadExample]) {
        let iter_row_values = |row_index: usize| {
            self.features
                .row(row_index)
                .iter()
                .map(|&value| f64::from(value))
                .chain([self.labels[row_index]])
        };
        let language_pairs = Vec::from_iter(
            self.example_indices
                .iter()
                .map(|&index| examples[index as usize].row.get_language_pair()),
        );
        // One entry per feature, then one for the label.
        let create_moments = || vec![Moments::default(); self.features.column_count() + 1];
        let mut global_moments = create_moments();
        let mut moments_by_pair = BTreeMap::new();
        for (row_index, language_pair) in language_pairs.iter().enumerate() {
            let pair_moments = moments_by_pair.entry(language_pair).or_insert_with(create_moments);
            for (column_index, value) in iter_row_values(row_index).enumerate() {
                if value.is_finite() {
                    global_moments[column_index].add(value, 1.0);
                    pair_moments[column_index].add(value, 1.0);
                }
            }
        }
        let mut features = Matrix::default();
        let mut labels = Vec::new();
        for (row_index, language_pair) in language_pairs.iter().enumerate() {
            let shifts = global_moments
                .iter()
                .zip(&moments_by_pair[language_pair])
                .map(|(global_moments, pair_moments)| global_moments.mean - pair_moments.mean);
            let mut values = Vec::from_iter(
                iter_row_values(row_index).zip(shifts).map(|(value, shift)| value + shift),
            );
            labels.extend(values.pop());
            features.push(values.into_iter().map(|value| value as f32));
        }
        self.features = features;
        self.labels = labels;
    }
}

/// The range to which predictions of a label are clamped.
#[derive(Clone, Copy)]
pub(crate) struct LabelBounds {
    min: f64,
    max: f64,
}

impl LabelBounds {
    pub fn clamp_predictions(self, predictions: &[f64]) -> Vec<f64> {
        predictions.iter().map(|prediction| prediction.clamp(self.min, self.max)).collect()
    }
}

/// Returns [0, 1] if `label` is a fraction, and otherwise the range of its training `values`.
pub(crate) fn compute_label_bounds(label: &str, values: &[f64]) -> LabelBounds {
    match LabelSpec::from_name(label).kind {
        LabelKind::Fraction => LabelBounds { min: 0.0, max: 1.0 },
        LabelKind::Duration | LabelKind::Unbounded => LabelBounds {
            min: values.iter().copied().fold(f64::MAX, f64::min),
            max: values.iter().copied().fold(f64::MIN, f64::max),
        },
    }
}

/// Combines `ensemble` with an error model, which is fitted on the absolute out-of-fold errors and
/// scaled so that its intervals contain the fraction [`COVERAGE`] of the labels.
pub(crate) fn create_label_regressor(
    label: &str,
    ensemble: Ensemble,
    bounds: LabelBounds,
    dataset: &LabelDataset,
    out_of_fold_predictions: &[f64],
) -> LabelRegressor {
    let create_error_example = |row_index: usize| {
        (
            build_error_inputs(out_of_fold_predictions[row_index], dataset.features.row(row_index)),
            (out_of_fold_predictions[row_index] - dataset.labels[row_index]).abs(),
        )
    };
    let error_examples = Vec::from_iter(
        (0..out_of_fold_predictions.len().min(MAX_ERROR_MODEL_ROWS)).map(create_error_example),
    );
    let error_model =
        BayesianRidge::fit(error_examples.iter().map(|(inputs, error)| (inputs, *error)));
    let mean_error = Moments::from_iter(error_examples.iter().map(|(_, error)| *error)).mean;
    let min_error = (MIN_ERROR_FRACTION * mean_error).max(1e-100);
    let mut ratios = Vec::from_iter(error_examples.iter().map(|(inputs, absolute_error)| {
        absolute_error / error_model.predict(inputs).max(min_error)
    }));
    ratios.sort_by(f64::total_cmp);
    let error_scale = ratios[(COVERAGE * ratios.len() as f64) as usize] / NORMAL_HALF_WIDTH;
    LabelRegressor {
        label: label.into(),
        ensemble,
        bounds: (bounds.min, bounds.max),
        error_model,
        min_error,
        error_scale,
    }
}
