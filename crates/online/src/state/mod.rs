//! The online state: a deterministic function of a sequence of post-edits.

mod counts;
mod features;
mod group_comparison;
mod group_effects;
mod layout;
mod limits;
mod metrics;
mod outcomes;
mod word_thresholds;

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_learn::{
    CalibratedRegressor, HashedWeights, OnlineClassifier, OnlineLogistic, OnlineStandardizer,
    online::AnyLearner,
};
use editcast_model::{Model, ScoredSegment, get_label_scale, hashing::compute_context_key};
use editcast_record::{HTER, IntervalPrediction, Segment};
use editcast_text::Key;

use self::{
    features::{OnlineFeatures, UNEDITED_FEATURE_COUNT},
    group_effects::GroupLabelMoments,
    word_thresholds::WordTagThresholds,
};
use crate::{
    OnlineError, OnlineLearnerConfig, PreparedExample, approval::AuditEvidence, memory::EditMemory,
};

pub use self::{
    counts::FeedbackCounts,
    group_comparison::{GroupComparison, GroupMean},
    group_effects::{GroupEffect, GroupEffectRecord, SimilarGroupRecord},
    layout::describe_online_features,
    limits::PendingNames,
    metrics::{MetricsWindow, PrequentialMetrics},
};
pub(crate) use self::{
    layout::FeatureLayout,
    outcomes::{HterOutcome, RecentOutcomes, compute_engine_domain_key, compute_text_key},
};

/// The version of the serialized state, which is part of every snapshot key. Increment it whenever
/// the same log would produce a different state.
pub const STATE_VERSION: u32 = 8;

/// All state that post-edits change.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct OnlineState {
    /// The counts of the learned feedback.
    pub counts: FeedbackCounts,
    pub(crate) audit_evidence: AuditEvidence,
    pub(crate) metrics: PrequentialMetrics,
    pub(crate) outcomes: RecentOutcomes,
    pub(crate) word_thresholds: WordTagThresholds,
    /// The learner's configuration. It is not serialized, since the workspace stores it separately.
    #[borsh(skip)]
    pub learner: OnlineLearnerConfig,
    label_moments: GroupLabelMoments,
    pub(crate) layout: FeatureLayout,
    /// For the passive-aggressive learners, which do not scale features themselves.
    standardizer: OnlineStandardizer,
    /// The context keys of each task, for learners that have tasks.
    tasks: BTreeMap<Key, Vec<Key>>,
    memory: EditMemory,
    predictors: BTreeMap<String, CalibratedRegressor<AnyLearner>>,
    unedited_classifier: OnlineClassifier<UNEDITED_FEATURE_COUNT>,
}

/// The output of the online layer for one segment.
pub(crate) struct OnlinePrediction<'a> {
    pub predictions: Vec<(&'a str, IntervalPrediction)>,
    pub p_clean: Option<f64>,
    pub p_edit: Vec<f64>,
}

fn create_predictor(label: &str, learner: &OnlineLearnerConfig) -> CalibratedRegressor<AnyLearner> {
    let predictor =
        CalibratedRegressor::new(AnyLearner::new(learner.settings), get_label_scale(label));
    if learner.settings.method.is_passive_aggressive() {
        predictor.with_scaled_labels()
    } else {
        predictor
    }
}

impl OnlineState {
    /// Creates an empty state for `model`.
    pub fn new(learner: OnlineLearnerConfig, model: &Model) -> Self {
        let create_named_predictor = |name: &str| {
            let predictor = create_predictor(name, &learner);
            let predictor = match model.find_label(name) {
                Some(label) if label.is_relative => predictor.with_unverified_base(),
                Some(label) if label.has_negatives => predictor.with_negatives(),
                _ => predictor,
            };
            (name.to_owned(), predictor)
        };
        Self {
            counts: FeedbackCounts::default(),
            audit_evidence: AuditEvidence::default(),
            metrics: PrequentialMetrics::default(),
            outcomes: RecentOutcomes::default(),
            word_thresholds: WordTagThresholds::default(),
            label_moments: GroupLabelMoments::default(),
            layout: FeatureLayout::default(),
            standardizer: OnlineStandardizer::default(),
            tasks: BTreeMap::new(),
            memory: EditMemory::default(),
            predictors: model.list_labels().chain([HTER]).map(create_named_predictor).collect(),
            unedited_classifier: OnlineClassifier {
                dense: OnlineLogistic::new(0.5, 1e-5),
                hashed: HashedWeights::new(14, 0.15),
            },
            learner,
        }
    }

    /// Allocates the new features and task of `prepared_example`. If a limit is exceeded, returns
    /// an error and changes nothing.
    fn register_names(&mut self, prepared_example: &PreparedExample) -> Result<(), OnlineError> {
        let feedback = prepared_example.feedback();
        self.check_capacity(feedback, &mut PendingNames::default())?;
        self.layout.allocate_indices(
            &feedback.segment,
            prepared_example.scored_segment.as_ref(),
            &self.learner,
        );
        if self.learner.settings.method.has_tasks() {
            let context = &feedback.segment.context;
            self.tasks.entry(self.learner.compute_task_key(context)).or_insert_with(|| {
                let task_values = self.learner.iter_task_values(context);
                task_values.map(|(field, value)| compute_context_key(field, &value)).collect()
            });
        }
        Ok(())
    }

    pub(crate) fn predict_segment(
        &self,
        segment: &Segment,
        scored_segment: Option<&ScoredSegment>,
    ) -> OnlinePrediction<'_> {
        let features = OnlineFeatures::new(self, segment, scored_segment);
        let mut predictions = Vec::with_capacity(self.predictors.len());
        if scored_segment.is_some() || self.layout.has_any_known_feature(segment) {
            for (label, predictor) in &self.predictors {
                let example = features.create_example(label);
                if let Some(interval) = predictor.predict(example, features.get_base_error(label)) {
                    let prediction = IntervalPrediction {
                        value: interval.value,
                        low: interval.low,
                        high: interval.high,
                    };
                    predictions.push((label.as_str(), prediction));
                }
            }
        }
        let hter = predictions
            .iter()
            .find(|(label, _)| *label == HTER)
            .map(|(_, prediction)| prediction.value);
        let p_clean = hter.map(|hter| {
            features.with_unedited_input(hter, |input| {
                self.unedited_classifier.predict_probability(input)
            })
        });
        let has_word_model = scored_segment
            .is_some_and(|scored_segment| scored_segment.prediction.has_tagger)
            || self.memory.has_learned();
        let p_edit = match features.lookup {
            Some(lookup) if has_word_model => lookup.p_edit,
            _ => Vec::new(),
        };
        OnlinePrediction { predictions, p_clean, p_edit }
    }

    /// Learns each example of `batch`, which is paired with its event number.
    pub fn learn_batch(&mut self, batch: &[(u64, PreparedExample)]) -> Result<(), OnlineError> {
        batch.iter().try_for_each(|(event_number, prepared_example)| {
            self.learn(*event_number, prepared_example)
        })
    }

    /// Learns an event provisionally, until the log is replayed in order. The event
    /// `superseded_number` is removed only from the audit evidence, since a stale audit must never
    /// certify a job.
    pub fn learn_out_of_order(
        &mut self,
        event_number: u64,
        prepared_example: &PreparedExample,
        superseded_number: Option<u64>,
    ) -> Result<(), OnlineError> {
        if let Some(superseded_number) = superseded_number {
            self.audit_evidence
                .remove_event(&prepared_example.feedback().segment.context, superseded_number);
        }
        if prepared_example.feedback().is_retraction() {
            Ok(())
        } else {
            self.learn(event_number, prepared_example)
        }
    }

    /// Learns `prepared_example` as the next post-edit.
    pub(crate) fn learn(
        &mut self,
        event_number: u64,
        prepared_example: &PreparedExample,
    ) -> Result<(), OnlineError> {
        let feedback = prepared_example.feedback();
        self.register_names(prepared_example)?;
        self.audit_evidence.add_example(event_number, prepared_example);
        let features =
            OnlineFeatures::new(self, &feedback.segment, prepared_example.scored_segment.as_ref());
        let predicted_hter =
            self.predictors[HTER].predict_value(features.create_example(HTER)).unwrap_or(0.5);
        let is_edited_only = prepared_example.validated.is_edited_only();
        if !is_edited_only {
            self.learn_labels(prepared_example, &features, predicted_hter);
        }
        if let (Some(scored_segment), Some(lookup), Some(edit)) =
            (&prepared_example.scored_segment, &features.lookup, &prepared_example.edit)
        {
            if prepared_example.was_trained_on {
                self.memory.index_post_edit(&scored_segment.pair, features.scope, edit);
            } else if is_edited_only {
                let p_clean = features.with_unedited_input(predicted_hter, |input| {
                    self.unedited_classifier.predict_probability(input)
                });
                self.memory.learn_edited_only(
                    &scored_segment.pair,
                    features.scope,
                    lookup,
                    edit,
                    p_clean,
                );
            } else {
                self.memory.learn(&scored_segment.pair, features.scope, lookup, edit);
            }
        }
        self.counts.count_feedback(feedback, !is_edited_only);
        Ok(())
    }

    /// Updates all estimators of label means. The regressors skip a label if the model was trained
    /// on this row's value of it.
    fn learn_labels(
        &mut self,
        prepared_example: &PreparedExample,
        features: &OnlineFeatures,
        predicted_hter: f64,
    ) {
        let feedback = prepared_example.feedback();
        if !prepared_example.was_trained_on
            && let Some(is_unedited) = prepared_example.validated.is_unedited()
        {
            features.with_unedited_input(predicted_hter, |input| {
                self.unedited_classifier.learn(input, is_unedited)
            });
            let base_prediction = prepared_example
                .scored_segment
                .as_ref()
                .and_then(|scored_segment| scored_segment.prediction.find_label(HTER));
            if let Some((base_prediction, &hter)) = base_prediction.zip(feedback.labels.get(HTER))
                && !feedback.is_reference
            {
                let issued_hter =
                    feedback.receipt.map_or(predicted_hter, |receipt| receipt.predicted_hter);
                self.metrics.add_prediction(issued_hter, base_prediction.value, hter);
                self.outcomes.add_example(prepared_example, predicted_hter, hter);
            }
        }
        for (label, &value) in feedback
            .labels
            .iter()
            .filter(|(label, _)| !prepared_example.was_trained_on_label(label))
        {
            let predictor = self
                .predictors
                .entry(label.clone())
                .or_insert_with(|| create_predictor(label, &self.learner));
            predictor.learn(features.create_example(label), features.get_base_error(label), value);
        }
        if let Some(unscaled_values) = &features.unscaled_values {
            self.standardizer.observe_row(unscaled_values);
        }
        self.label_moments.add_feedback(feedback);
        self.word_thresholds.add_feedback(feedback);
    }
}
