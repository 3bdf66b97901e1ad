//! Prequential (predict, then learn) evaluation of an estimator and of baselines on a stream.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
};

use editcast_learn::{
    experiment::MeanInterval,
    metrics::{ConfusionMatrix, PredictionSample},
    online::RunningMedian,
};
use editcast_model::get_label_scale;
use editcast_record::{
    ContextField, Estimate, IntervalPrediction, LabelKind, LabelSpec, PredictionToken, Segment,
    SegmentStatus, TranslationOrigin,
};
use editcast_text::{Key, combine_keys, compute_key};

use crate::{
    ApprovalScope, ApprovalStatistics, DecisionPolicy, Estimator, Observation, OnlineError,
    PreparedExample,
};

/// The predictors that are compared: editcast, then the baselines.
const PREDICTOR_NAMES: [&str; 4] =
    ["editcast", "frozen model", "running median", "running median per task"];

const EDITCAST_PREDICTOR_INDEX: usize = 0;
const CURVE_POINT_COUNT: usize = 20;

/// A prequential evaluation in progress. It stores nothing.
pub struct PrequentialReplay {
    estimator: Estimator,
    label: String,
    delay_row_count: usize,
    /// The rows that are predicted but not yet learned; `None` for an approved row.
    pending_examples: VecDeque<Option<PreparedExample>>,
    global_median: RunningMedian,
    task_medians: HashMap<Key, RunningMedian>,
    seen_sources: HashSet<Key>,
    entries: Vec<ReplayEntry>,
    policy: DecisionPolicy,
    approval_summary: ApprovalStatistics,
}

type SubsetFilter = fn(&ReplayEntry) -> bool;

struct ReplayEntry {
    observation: Observation,
    /// One prediction per entry of [`PREDICTOR_NAMES`]; NaN if that predictor has none.
    predictions: [f64; 4],
    is_first_seen: bool,
    is_test: bool,
}

/// The metrics of one predictor on one subset of the rows. An undefined metric is NaN.
#[derive(Clone, Debug)]
pub struct ReplayMetrics {
    /// `all`, `first-seen` or `test`.
    pub subset: &'static str,
    /// `editcast` or a baseline.
    pub predictor: &'static str,
    /// The number of rows.
    pub row_count: usize,
    /// Pearson's r.
    pub pearson: f64,
    /// Mean absolute error.
    pub mae: f64,
    /// Root mean squared error.
    pub rmse: f64,
    /// The fraction of labels within the 80% prediction interval.
    pub coverage: f64,
    /// The Matthews correlation between the predicted BAD tags and the edited words.
    pub word_mcc: f64,
}

/// One predictor's mean absolute error as a function of the number of rows predicted.
#[derive(Clone, Debug)]
pub struct LearningCurve {
    /// `editcast` or a baseline.
    pub predictor: &'static str,
    /// Each point's row count, and the error over all rows up to that point.
    pub cumulative_errors: Vec<(f64, MeanInterval)>,
    /// Each point's row count, and the error over the rows since the previous point.
    pub window_errors: Vec<(f64, MeanInterval)>,
}

impl PrequentialReplay {
    /// Evaluates the predictions of `label`. Each row is learned `delay_row_count` rows after it is
    /// predicted.
    pub fn new(estimator: Estimator, label: &str, delay_row_count: usize) -> Self {
        Self {
            estimator,
            label: label.into(),
            delay_row_count,
            pending_examples: VecDeque::new(),
            global_median: RunningMedian::default(),
            task_medians: HashMap::new(),
            seen_sources: HashSet::new(),
            entries: Vec::new(),
            policy: DecisionPolicy::default(),
            approval_summary: ApprovalStatistics::default(),
        }
    }

    /// Applies `policy` to one segment at a time. Approved rows are not post-edited, so they are
    /// not learned.
    pub fn with_policy(self, policy: DecisionPolicy) -> Self {
        Self {
            policy: DecisionPolicy { scope: ApprovalScope::Streams(Arc::default()), ..policy },
            ..self
        }
    }

    /// Returns the statistics of the approvals so far.
    pub fn approval_summary(&self) -> ApprovalStatistics {
        self.approval_summary
    }

    /// Predicts the next row of the stream and passes the estimate to `on_estimate`, then learns
    /// the rows whose delay has elapsed.
    pub fn process_stream_example<T>(
        &mut self,
        mut example: PreparedExample,
        on_estimate: impl FnOnce(&Segment, &Estimate) -> T,
    ) -> Result<T, OnlineError> {
        let (callback_result, receipt) = self.predict_and_record(&example, false, on_estimate)?;
        example.validated.0.receipt = receipt;
        self.pending_examples
            .push_back(receipt.is_none_or(|receipt| !receipt.is_approval()).then_some(example));
        self.learn_pending_examples(self.delay_row_count)?;
        Ok(callback_result)
    }

    /// Learns all pending rows, then predicts a test row and passes the estimate to `on_estimate`.
    pub fn process_test_example<T>(
        &mut self,
        example: &PreparedExample,
        on_estimate: impl FnOnce(&Segment, &Estimate) -> T,
    ) -> Result<T, OnlineError> {
        self.learn_pending_examples(0)?;
        let (callback_result, _) = self.predict_and_record(example, true, on_estimate)?;
        Ok(callback_result)
    }

    fn predict_and_record<T>(
        &mut self,
        example: &PreparedExample,
        is_test: bool,
        on_estimate: impl FnOnce(&Segment, &Estimate) -> T,
    ) -> Result<(T, Option<PredictionToken>), OnlineError> {
        let segment = &example.feedback().segment;
        let status = if example.feedback().origin == TranslationOrigin::Mt {
            SegmentStatus::Open
        } else {
            SegmentStatus::HumanTranslated
        };
        let scored_segment = example.scored_segment.as_ref();
        let mut estimate = self.estimator.estimate_scored_with_policy(
            segment,
            status,
            scored_segment,
            &self.policy,
        )?;
        if let Some(approval) = self.policy.approval {
            self.approval_summary.add_estimate(approval, example, &estimate);
        }
        // Without a model and before the first label, only the label's range is known.
        let default_prediction = match LabelSpec::from_name(&self.label).kind {
            LabelKind::Fraction => IntervalPrediction { value: 0.5, low: 0.1, high: 0.9 },
            LabelKind::Duration | LabelKind::Unbounded => {
                IntervalPrediction { value: 0.0, low: 0.0, high: 0.0 }
            }
        };
        if estimate.get_prediction(&self.label).is_none() {
            estimate.predictions.push((&self.label, default_prediction));
            estimate.predictions.sort_by_key(|&(label, _)| label);
        }
        let language_pair_key =
            compute_key(segment.context.get(ContextField::Langs).as_deref().unwrap_or(""));
        let is_first_seen = !is_test
            && segment.mt.is_some()
            && self
                .seen_sources
                .insert(combine_keys(language_pair_key, compute_key(&segment.source)));
        if let Some(observation) = Observation::new(&estimate, example, &self.label) {
            let base_prediction = example
                .scored_segment
                .as_ref()
                .and_then(|scored_segment| scored_segment.prediction.find_label(&self.label));
            let frozen_prediction = base_prediction
                .map(|base_prediction| get_label_scale(&self.label).decode(base_prediction.value));
            let median =
                self.global_median.get().or(frozen_prediction).unwrap_or(default_prediction.value);
            let task_median = self
                .task_medians
                .get(&self.estimator.learner().compute_task_key(&segment.context))
                .and_then(RunningMedian::get);
            let predictions = [
                observation.prediction.value,
                frozen_prediction.unwrap_or(f64::NAN),
                median,
                task_median.unwrap_or(median),
            ];
            self.entries.push(ReplayEntry { observation, predictions, is_first_seen, is_test });
        }
        Ok((on_estimate(segment, &estimate), estimate.receipt))
    }

    /// Learns all pending rows except the newest `retained_count`.
    fn learn_pending_examples(&mut self, retained_count: usize) -> Result<(), OnlineError> {
        let due_count = self.pending_examples.len().saturating_sub(retained_count);
        for example in self.pending_examples.drain(..due_count).flatten() {
            self.estimator.learn(&example)?;
            let feedback = example.feedback();
            if let Some(&label) = feedback.labels.get(&self.label)
                && example.validated.find_skip_reason().is_none()
            {
                self.global_median.push(label);
                self.task_medians
                    .entry(self.estimator.learner().compute_task_key(&feedback.segment.context))
                    .or_default()
                    .push(label);
            }
        }
        Ok(())
    }

    /// Computes the learning curve of each predictor.
    pub fn compute_learning_curves(&self) -> Vec<LearningCurve> {
        let stream_entries = Vec::from_iter(self.entries.iter().filter(|entry| !entry.is_test));
        let window_size = stream_entries.len().div_ceil(CURVE_POINT_COUNT).max(1);
        let compute_curve = |(predictor_index, predictor): (usize, &'static str)| {
            let compute_error = |entry: &&ReplayEntry| {
                (entry.predictions[predictor_index] - entry.observation.label).abs()
            };
            let compute_points = |is_cumulative: bool| {
                let compute_point = |window_start: usize| {
                    let start = if is_cumulative { 0 } else { window_start };
                    let end = stream_entries.len().min(window_start + window_size);
                    let errors = stream_entries[start..end].iter().map(compute_error);
                    (end as f64, errors.collect::<MeanInterval>())
                };
                (0..stream_entries.len())
                    .step_by(window_size)
                    .map(compute_point)
                    .filter(|(_, interval)| !interval.mean.is_nan())
                    .collect()
            };
            LearningCurve {
                predictor,
                cumulative_errors: compute_points(true),
                window_errors: compute_points(false),
            }
        };
        PREDICTOR_NAMES.into_iter().enumerate().map(compute_curve).collect()
    }

    /// Computes the metrics of each subset and predictor; empty if no row had the label.
    pub fn compute_metrics(&self) -> Vec<ReplayMetrics> {
        let subsets: [(_, SubsetFilter); 3] = [
            ("all", |entry| !entry.is_test),
            ("first-seen", |entry| entry.is_first_seen),
            ("test", |entry| entry.is_test),
        ];
        let mut metrics = Vec::new();
        for (subset, is_in_subset) in subsets {
            for (predictor_index, predictor) in PREDICTOR_NAMES.into_iter().enumerate() {
                let entries = self.entries.iter().filter(|entry| {
                    is_in_subset(entry) && !entry.predictions[predictor_index].is_nan()
                });
                let (predictions, labels): (Vec<f64>, Vec<f64>) = entries
                    .clone()
                    .map(|entry| (entry.predictions[predictor_index], entry.observation.label))
                    .unzip();
                if labels.is_empty() {
                    continue;
                }
                let row_count = labels.len();
                let accuracy = PredictionSample::new(&predictions, &labels).compute_metrics();
                let mut word_confusion = ConfusionMatrix::default();
                let mut covered_count = 0.0;
                for ReplayEntry { observation, .. } in entries {
                    word_confusion.add_weighted(&observation.word_confusion, 1.0);
                    covered_count += f64::from(observation.is_covered());
                }
                // The baselines have no intervals and no word tags.
                let is_baseline = predictor_index != EDITCAST_PREDICTOR_INDEX;
                metrics.push(ReplayMetrics {
                    subset,
                    predictor,
                    row_count,
                    pearson: accuracy.pearson,
                    mae: accuracy.mae,
                    rmse: accuracy.rmse,
                    coverage: if is_baseline { f64::NAN } else { covered_count / row_count as f64 },
                    word_mcc: if is_baseline { f64::NAN } else { word_confusion.compute_mcc() },
                });
            }
        }
        metrics
    }
}
