//! The results of a model search, for display.

use editcast_features::FeatureDescriptor;
use editcast_learn::{
    batch::{EnsembleChoice, FeatureImportance, SearchEntry, SearchResult},
    metrics::{PredictionSample, RegressionMetrics, compute_pearson},
};
use editcast_model::FeatureFamily;

use crate::{
    dataset::{LabelBounds, LabelDataset},
    splits::Splits,
};

pub(crate) const TOP_FEATURE_COUNT: usize = 10;

/// The results of the model search for one label of one language pair.
///
/// Each two-element array holds the out-of-fold value ([`Self::OUT_OF_FOLD_INDEX`]), then the value
/// on the test rows ([`Self::TEST_INDEX`]). An undefined metric is NaN.
#[derive(Clone, Debug)]
pub struct TrainingReport {
    /// The language pair; empty for rows without one.
    pub langs: String,
    /// The label's name.
    pub label: String,
    /// Whether this is the head for segments with `mt_logprobs`.
    pub with_logprobs: bool,
    /// The number of rows that have the label.
    pub row_counts: [usize; 2],
    /// The candidates by ascending out-of-fold squared error.
    pub leaderboard: Vec<LeaderboardEntry>,
    /// The index in `leaderboard` of the candidate that the model uses.
    pub selected_index: usize,
    /// The name and weight of each regressor in the selected candidate.
    pub members: Vec<(String, f64)>,
    /// The accuracy of always predicting the mean training label.
    pub baseline_accuracy: [RegressionMetrics; 2],
    /// Pearson's r of a ridge regression on all features.
    pub ridge_pearson: [f64; 2],
    /// For each family, Pearson's r of a ridge regression on that family alone, then on all others.
    pub family_ablations: Vec<(FeatureFamily, [[f64; 2]; 2])>,
    /// The most important features: name, topic, standardized weight and correlation with the
    /// label.
    pub top_features: Vec<(String, &'static str, f64, f64)>,
    /// The Matthews correlation between the predicted BAD tags and the edited words.
    pub word_mcc: [f64; 2],
}

/// One candidate's row in the leaderboard.
#[derive(Clone, Debug)]
pub struct LeaderboardEntry {
    /// The name of the regressor or ensemble.
    pub name: String,
    /// Whether it is a single regressor, a mix or the stack.
    pub kind: EnsembleChoice,
    /// Its accuracy out of fold and on the test rows.
    pub accuracy: [RegressionMetrics; 2],
}

/// The feature columns that one family contributes to a head.
pub(crate) struct FamilyColumns {
    pub family: FeatureFamily,
    pub descriptors: Vec<FeatureDescriptor>,
}

impl TrainingReport {
    /// The index of the out-of-fold value in each two-element array.
    pub const OUT_OF_FOLD_INDEX: usize = 0;
    /// The index of the test value in each two-element array.
    pub const TEST_INDEX: usize = 1;

    pub(crate) fn new(
        language_pair: String,
        label: &str,
        uses_logprobs: bool,
        entries: &[SearchEntry],
        selected_index: usize,
        datasets: Splits<&LabelDataset>,
        bounds: LabelBounds,
    ) -> Self {
        let compute_accuracy = |predictions: Splits<&Vec<f64>>| {
            predictions
                .zip(datasets)
                .map(|(predictions, dataset)| {
                    let clamped_predictions = bounds.clamp_predictions(predictions);
                    PredictionSample::new(&clamped_predictions, &dataset.labels).compute_metrics()
                })
                .into_array()
        };
        let create_entry = |entry: &SearchEntry| LeaderboardEntry {
            name: entry.name.clone(),
            kind: entry.kind,
            accuracy: compute_accuracy(Splits {
                train: &entry.out_of_fold,
                test: &entry.query_predictions,
            }),
        };
        let row_counts = datasets.map(|dataset| dataset.labels.len());
        let mean_label = datasets.train.labels.iter().sum::<f64>() / row_counts.train as f64;
        let baseline_predictions = row_counts.map(|row_count| vec![mean_label; row_count]);
        Self {
            langs: language_pair,
            label: label.into(),
            with_logprobs: uses_logprobs,
            row_counts: row_counts.into_array(),
            leaderboard: entries.iter().map(create_entry).collect(),
            selected_index,
            members: Vec::new(),
            baseline_accuracy: compute_accuracy(baseline_predictions.as_ref()),
            ridge_pearson: [f64::NAN; 2],
            family_ablations: Vec::new(),
            top_features: Vec::new(),
            word_mcc: [f64::NAN; 2],
        }
    }

    /// Adds the members of the selected ensemble, the family ablations and the top features.
    pub(crate) fn with_details(
        self,
        search_result: &SearchResult,
        importance: &FeatureImportance,
        family_columns: &[FamilyColumns],
        datasets: Splits<&LabelDataset>,
    ) -> Self {
        let members = search_result
            .members
            .iter()
            .map(|(candidate, weight)| (candidate.to_string(), *weight))
            .collect();
        // Column set 0 has all columns. Each family then has two sets: alone, and left out.
        let compute_set_pearson = |set_index: usize| {
            let [out_of_fold_predictions, test_predictions] = &importance.predictions[set_index];
            [
                compute_pearson(out_of_fold_predictions, &datasets.train.labels),
                compute_pearson(test_predictions, &datasets.test.labels),
            ]
        };
        let family_ablations = (1..)
            .step_by(2)
            .zip(family_columns)
            .map(|(set_index, columns)| {
                (columns.family, [set_index, set_index + 1].map(compute_set_pearson))
            })
            .collect();
        let feature_names = Vec::from_iter(family_columns.iter().flat_map(|columns| {
            columns.descriptors.iter().map(|descriptor| (columns.family, &descriptor.name))
        }));
        let top_features = importance
            .top_features
            .iter()
            .map(|&(column_index, weight, correlation)| {
                let (family, name) = feature_names[column_index];
                (name.clone(), family.get_topic(name), weight, correlation)
            })
            .collect();
        Self {
            members,
            ridge_pearson: compute_set_pearson(0),
            family_ablations,
            top_features,
            ..self
        }
    }

    /// Formats a title such as `da for en-de, with mt_logprobs`.
    pub fn format_title(&self) -> String {
        let pair_suffix =
            if self.langs.is_empty() { String::new() } else { format!(" for {}", self.langs) };
        format!(
            "{}{pair_suffix}{}",
            self.label,
            if self.with_logprobs { ", with mt_logprobs" } else { "" }
        )
    }

    /// Whether the selected candidate outperforms the mean baseline out of fold by more than
    /// selection bias could explain: RMSE at least 0.5% lower, and r above three standard errors.
    pub fn is_better_than_baseline(&self) -> bool {
        let accuracy = self.leaderboard[self.selected_index].accuracy[Self::OUT_OF_FOLD_INDEX];
        let baseline_rmse = self.baseline_accuracy[Self::OUT_OF_FOLD_INDEX].rmse;
        let row_count = self.row_counts[Self::OUT_OF_FOLD_INDEX];
        accuracy.rmse < 0.995 * baseline_rmse && accuracy.pearson > 3.0 / (row_count as f64).sqrt()
    }
}
