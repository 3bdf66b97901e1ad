//! The dataset of a search: standardized, and split into folds.

use std::collections::BTreeMap;

use editcast_tensor::Matrix;

use super::{
    SearchCandidate, SearchConfig, StandardScaler, TransformKind,
    regressors::{RegressorTrainer, TrainerOutput},
    transforms::FeatureTransform,
};
use crate::{Moments, ridge::covariance::Covariance, scaling::LabelNormalization};

/// The input data of a search.
pub struct SearchData<'a> {
    /// One row of features per label. NaN marks a missing value.
    pub features: &'a Matrix,
    /// The labels.
    pub labels: &'a [f64],
    /// The fold index of each row. There must be at least two folds, and none may be empty.
    pub folds: &'a [u8],
    /// Extra rows that every leaderboard entry predicts. They do not affect fitting or selection.
    pub queries: &'a Matrix,
}

/// The row indices of one cross-validation fold.
pub(crate) struct FoldSplit {
    pub train_rows: Vec<u32>,
    pub validation_rows: Vec<u32>,
}

/// The row indices of a cross-validation.
pub(crate) struct FoldSplits {
    pub splits: Vec<FoldSplit>,
    pub all_rows: Vec<u32>,
}

/// The indices of the rows to fit and of the rows to predict.
#[derive(Clone, Copy)]
pub(crate) struct RowSplit<'a> {
    pub train_rows: &'a [u32],
    pub query_rows: &'a [u32],
}

/// The predictions of one candidate, in label units.
pub(crate) struct CandidatePredictions {
    pub out_of_fold: Vec<f64>,
    pub query_predictions: Vec<f64>,
}

pub(crate) struct StandardizedData {
    pub scaler: StandardScaler,
    /// The mean and standard deviation of the labels.
    pub label_normalization: LabelNormalization,
    /// The labeled rows, followed by the queries.
    pub features: Matrix,
    pub labels: Vec<f32>,
    pub folds: FoldSplits,
    pub queries: Vec<u32>,
}

impl StandardizedData {
    pub fn new(data: &SearchData) -> Self {
        let scaler = StandardScaler::fit(data.features);
        let moments = Moments::from_iter(data.labels.iter().copied());
        let features: Matrix = data
            .features
            .iter()
            .chain(data.queries.iter())
            .map(|row| scaler.transform_row(row))
            .collect();
        let all_rows = Vec::from_iter(0..data.folds.len() as u32);
        let split_fold = |fold| {
            let (train_rows, validation_rows) =
                all_rows.iter().partition(|&&row| data.folds[row as usize] != fold);
            FoldSplit { train_rows, validation_rows }
        };
        let splits = (0..=data.folds.iter().copied().max().unwrap_or(0)).map(split_fold).collect();
        let mut dataset = Self {
            label_normalization: LabelNormalization {
                origin: moments.mean,
                unit: moments.std_dev().max(1e-100),
            },
            labels: Vec::new(),
            queries: (all_rows.len() as u32..features.row_count() as u32).collect(),
            folds: FoldSplits { splits, all_rows },
            scaler,
            features,
        };
        dataset.labels =
            data.labels.iter().map(|&label| dataset.standardize_label(label)).collect();
        dataset
    }

    pub fn standardize_label(&self, label: f64) -> f32 {
        self.label_normalization.normalize_label(label) as f32
    }

    pub fn unstandardize_prediction(&self, prediction: f64) -> f64 {
        self.label_normalization.denormalize_prediction(prediction)
    }

    pub fn select_labels(&self, rows: &[u32]) -> Vec<f32> {
        rows.iter().map(|&row| self.labels[row as usize]).collect()
    }

    pub fn compute_covariance(&self, rows: &[u32]) -> Covariance {
        Covariance::new(&self.features.select_rows(rows), &self.select_labels(rows))
    }

    /// Lists the split of all rows against the queries, then the split of each fold.
    pub fn list_splits(&self) -> Vec<RowSplit<'_>> {
        let full_split = RowSplit { train_rows: &self.folds.all_rows, query_rows: &self.queries };
        let fold_splits = self.folds.splits.iter().map(|split| RowSplit {
            train_rows: &split.train_rows,
            query_rows: &split.validation_rows,
        });
        [full_split].into_iter().chain(fold_splits).collect()
    }

    /// Merges standardized `predictions`, one vector for each of [`Self::list_splits`].
    pub fn collect_predictions<'a>(
        &self,
        predictions: impl Iterator<Item = &'a Vec<f32>>,
    ) -> CandidatePredictions {
        let mut values = vec![0.0; self.features.row_count()];
        for (split, predictions) in self.list_splits().into_iter().zip(predictions) {
            for (&row, &prediction) in split.query_rows.iter().zip(predictions) {
                values[row as usize] = self.unstandardize_prediction(prediction.into());
            }
        }
        let query_predictions = values.split_off(self.labels.len());
        CandidatePredictions { out_of_fold: values, query_predictions }
    }

    pub fn count_features(&self, fraction: f64) -> usize {
        (fraction * self.features.column_count() as f64).ceil() as usize
    }

    /// Fits the transforms that `candidates` use on `rows`.
    pub fn fit_transforms(
        &self,
        rows: &[u32],
        candidates: &[SearchCandidate],
        config: &SearchConfig,
    ) -> BTreeMap<TransformKind, FeatureTransform> {
        let covariance = self.compute_covariance(rows);
        let selected_count = self.count_features(config.selected_fraction);
        let used_kinds = TransformKind::ALL
            .into_iter()
            .filter(|&kind| candidates.iter().any(|candidate| candidate.transform == kind));
        used_kinds
            .map(|kind| {
                (
                    kind,
                    FeatureTransform::fit(
                        kind,
                        &covariance,
                        selected_count,
                        config.pls_component_count,
                    ),
                )
            })
            .collect()
    }

    /// Fits each candidate of `batch` on `split.train_rows` after `transform`, and predicts
    /// `split.query_rows`. Returns `None` if `is_cancelled` returns true before a candidate.
    pub fn fit_and_predict(
        &self,
        batch: &[SearchCandidate],
        transform: &FeatureTransform,
        split: RowSplit,
        seed: u64,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Option<Vec<TrainerOutput>> {
        let train_features = transform.transform_rows(&self.features, split.train_rows);
        let queries = transform.transform_rows(&self.features, split.query_rows);
        let labels = self.select_labels(split.train_rows);
        let mut trainer = RegressorTrainer::new(train_features, labels, queries, seed);
        let mut outputs = Vec::with_capacity(batch.len());
        for candidate in batch {
            if is_cancelled() {
                return None;
            }
            outputs.push(trainer.fit_and_predict(candidate.regressor));
        }
        Some(outputs)
    }
}
