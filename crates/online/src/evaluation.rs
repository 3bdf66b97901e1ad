//! Evaluates an estimator on labeled rows, overall and per context value.

use std::collections::BTreeMap;

use editcast_learn::metrics::{ConfusionMatrix, PredictionSample, compute_bootstrap_intervals};
use editcast_record::{Context, ContextField, Estimate, IntervalPrediction};
use rayon::prelude::*;

use crate::{Estimator, OnlineError, PreparedExample};

const METRIC_NAMES: [&str; 9] =
    ["pearson", "spearman", "mae", "rmse", "rae", "maer", "mraer", "word_mcc", "coverage"];
const WORD_MCC_INDEX: usize = 7;
const COVERAGE_INDEX: usize = 8;

/// A prediction with its true label.
#[derive(Clone, Debug)]
pub struct Observation {
    pub(crate) prediction: IntervalPrediction,
    pub(crate) label: f64,
    pub(crate) word_confusion: ConfusionMatrix,
    /// See [`Estimate::is_unseen_language_pair`].
    pub is_unseen_language_pair: bool,
}

impl Observation {
    /// Returns `None` if `example` is skipped, is a training row of the model or lacks `label`, or
    /// if `estimate` does not predict `label`.
    pub(crate) fn new(estimate: &Estimate, example: &PreparedExample, label: &str) -> Option<Self> {
        if example.validated.find_skip_reason().is_some() || example.was_trained_on {
            return None;
        }
        let mut word_confusion = ConfusionMatrix::default();
        let tags = example.edit.iter().flat_map(|edit| edit.alignment.iter_word_tags());
        for (word, is_edited) in estimate.words.iter().zip(tags) {
            word_confusion.add_prediction(word.is_bad, is_edited);
        }
        Some(Self {
            prediction: estimate.get_prediction(label)?,
            label: *example.feedback().labels.get(label)?,
            word_confusion,
            is_unseen_language_pair: estimate.is_unseen_language_pair,
        })
    }

    /// Whether the label is within the prediction interval.
    pub(crate) fn is_covered(&self) -> bool {
        (self.prediction.low..=self.prediction.high).contains(&self.label)
    }
}

impl Estimator {
    /// Predicts `label` for `example`, and pairs the prediction with the true value. Returns `None`
    /// if the example cannot be evaluated, and an error if nothing predicts `label`.
    pub fn observe_example(
        &self,
        example: &PreparedExample,
        label: &str,
    ) -> Result<Option<Observation>, OnlineError> {
        let estimate =
            self.estimate_scored(&example.feedback().segment, example.scored_segment.as_ref());
        estimate.get_prediction(label).ok_or_else(|| OnlineError::NotLearned(label.into()))?;
        Ok(Observation::new(&estimate, example, label))
    }
}

/// One metric on one group of rows. An undefined value is NaN.
#[derive(Clone, Debug)]
pub struct MetricResult {
    /// The context value that defines the group; `None` for all rows.
    pub group: Option<(ContextField, String)>,
    /// The number of rows in the group.
    pub row_count: usize,
    /// The metric's name.
    pub metric: &'static str,
    /// The metric's value.
    pub value: f64,
    /// The lower and upper bound of the 95% bootstrap confidence interval.
    pub confidence_interval: (f64, f64),
    /// The metric's value for the baseline that predicts the group's mean label and tags no word
    /// BAD.
    pub baseline: f64,
}

/// Collects observations, and computes their metrics.
pub struct Evaluation {
    fields: Vec<ContextField>,
    observations: Vec<Observation>,
    groups: BTreeMap<(ContextField, String), Vec<usize>>,
}

impl Evaluation {
    /// Creates an evaluation of all rows and of each value of `fields`. A value that all rows have
    /// gets no group of its own.
    pub fn new(fields: Vec<ContextField>) -> Self {
        Self { fields, observations: Vec::new(), groups: BTreeMap::new() }
    }

    /// Adds the observation of a row with `context`.
    pub fn add_observation(&mut self, observation: Observation, context: &Context) {
        for (field, value) in context.iter_values().filter(|(field, _)| self.fields.contains(field))
        {
            self.groups.entry((field, value.into())).or_default().push(self.observations.len());
        }
        self.observations.push(observation);
    }

    /// Computes each metric for each group; empty if there are no rows. `seed` seeds the bootstrap.
    pub fn compute_metrics(&self, seed: u64) -> Vec<MetricResult> {
        let all_indices: Vec<usize> = (0..self.observations.len()).collect();
        let subgroups =
            self.groups.iter().filter(|(_, row_indices)| row_indices.len() < all_indices.len());
        let groups: Vec<_> = [(None, &all_indices)]
            .into_iter()
            .chain(subgroups.map(|(group, row_indices)| (Some(group), row_indices)))
            .collect();
        let metrics = groups
            .into_par_iter()
            .filter(|(_, row_indices)| !row_indices.is_empty())
            .flat_map_iter(|(group, row_indices)| {
                compute_group_metrics(
                    group,
                    &Vec::from_iter(
                        row_indices.iter().map(|&row_index| &self.observations[row_index]),
                    ),
                    seed,
                )
            });
        metrics.collect()
    }
}

fn compute_group_metrics(
    group: Option<&(ContextField, String)>,
    observations: &[&Observation],
    seed: u64,
) -> Vec<MetricResult> {
    let (predictions, labels): (Vec<f64>, Vec<f64>) = observations
        .iter()
        .map(|observation| (observation.prediction.value, observation.label))
        .unzip();
    let compute_values = |sample: &PredictionSample, counts: &[f64]| {
        let mut word_confusion = ConfusionMatrix::default();
        let mut covered_count = 0.0;
        for (observation, &count) in observations.iter().zip(counts) {
            word_confusion.add_weighted(&observation.word_confusion, count);
            covered_count += count * f64::from(observation.is_covered());
        }
        let accuracy = sample.compute_weighted_metrics(counts);
        [
            accuracy.pearson,
            accuracy.spearman,
            accuracy.mae,
            accuracy.rmse,
            accuracy.rae,
            accuracy.maer,
            accuracy.mraer,
            word_confusion.compute_mcc(),
            covered_count / observations.len() as f64,
        ]
    };
    let sample = PredictionSample::new(&predictions, &labels);
    let unit_counts = vec![1.0; observations.len()];
    let values = compute_values(&sample, &unit_counts);
    let intervals = compute_bootstrap_intervals(observations.len(), seed, |counts| {
        compute_values(&sample, counts)
    });
    let mean_predictions =
        vec![labels.iter().sum::<f64>() / observations.len() as f64; observations.len()];
    let mut baselines =
        compute_values(&PredictionSample::new(&mean_predictions, &labels), &unit_counts);
    // The baseline tags no word, so its MCC is 0 (NaN without word tags), and it has no interval.
    baselines[WORD_MCC_INDEX] = 0.0 * values[WORD_MCC_INDEX];
    baselines[COVERAGE_INDEX] = f64::NAN;
    let create_result = |index: usize| MetricResult {
        group: group.cloned(),
        row_count: observations.len(),
        metric: METRIC_NAMES[index],
        value: values[index],
        confidence_interval: intervals[index],
        baseline: baselines[index],
    };
    (0..METRIC_NAMES.len()).map(create_result).collect()
}
