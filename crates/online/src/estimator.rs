//! A frozen model combined with its online state.

use borsh::BorshDeserialize;
use editcast_learn::COVERAGE;
use editcast_model::{LabelPrediction, Model, ScoredSegment, get_label_scale};
use editcast_record::{
    ContextField, Decision, Estimate, HTER, IntervalPrediction, OffsetUnit, PredictionToken,
    Segment, SegmentStatus, WordPrediction, collect_flags,
};

use crate::{
    ApprovalCandidate, ApprovalCriteria, DecisionPolicy, FeedbackCounts, GroupComparison,
    GroupEffect, JobPlan, OnlineError, OnlineLearnerConfig, PreparedExample, PrequentialMetrics,
    state::{OnlineState, STATE_VERSION},
};

/// Computes estimates and learns from feedback in memory. Many threads may estimate concurrently.
#[derive(Clone, Debug)]
pub struct Estimator {
    /// The frozen model.
    pub model: Model,
    /// The online state, which must have been created for `model`.
    pub state: OnlineState,
}

/// Rounds `value` to four decimals. Further digits would be noise in the output.
fn round_fraction(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

impl Estimator {
    /// Creates an estimator with an empty online state, which returns the model's predictions.
    pub fn new(model: Model, learner: OnlineLearnerConfig) -> Self {
        Self { state: OnlineState::new(learner, &model), model }
    }

    /// Serializes the online state, for [`Estimator::with_state`] with the same release, model and
    /// learner.
    pub fn serialize_state(&self) -> Vec<u8> {
        borsh::to_vec(&(STATE_VERSION, &self.state)).expect("the online state contains no NaN")
    }

    /// Replaces the online state by `bytes` from [`Estimator::serialize_state`].
    pub fn with_state(self, mut bytes: &[u8]) -> Result<Self, OnlineError> {
        let version = u32::deserialize(&mut bytes).map_err(OnlineError::CorruptState)?;
        if version != STATE_VERSION {
            return Err(OnlineError::StateVersionMismatch { version });
        }
        let mut state: OnlineState = borsh::from_slice(bytes).map_err(OnlineError::CorruptState)?;
        state.learner = self.state.learner;
        Ok(Self { state, ..self })
    }

    /// The frozen model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The configuration of the online learner.
    pub fn learner(&self) -> &OnlineLearnerConfig {
        &self.state.learner
    }

    /// Computes the effect on `label` of each language pair, domain, engine and translator.
    pub fn compute_group_effects(&self, label: &str) -> Vec<GroupEffect> {
        self.state.compute_group_effects(label)
    }

    /// Compares the HTER of the values of each context field with that of its best value.
    pub fn compare_groups(&self) -> Vec<GroupComparison> {
        self.state.compare_groups()
    }

    /// Whether the custom `features` of `segment` match those of the learned feedback.
    pub fn has_matching_features(&self, segment: &Segment) -> bool {
        self.state.layout.has_matching_features(segment)
    }

    /// The prequential error of the HTER predictions.
    pub fn metrics(&self) -> &PrequentialMetrics {
        &self.state.metrics
    }

    /// Returns the largest fraction of recently post-edited source words that would have met
    /// `criteria`, taking segments in order of ascending frozen HTER prediction.
    pub fn compute_approvable_fraction(&self, criteria: ApprovalCriteria) -> f64 {
        self.state.audit_evidence.compute_approvable_fraction(criteria)
    }

    /// Decides which `candidates`, which form complete jobs, to audit and to approve. Use the
    /// result in [`DecisionPolicy::scope`].
    pub fn plan_approval(
        &self,
        candidates: &[ApprovalCandidate],
        criteria: ApprovalCriteria,
    ) -> JobPlan {
        JobPlan::new(&self.state.audit_evidence, candidates, criteria)
    }

    /// The counts of the learned feedback.
    pub fn counts(&self) -> &FeedbackCounts {
        &self.state.counts
    }

    /// Computes the estimate for `segment` with the default policy. It has no predictions if the
    /// segment has neither text nor a learned custom feature.
    pub fn estimate<'a>(&'a self, segment: &'a Segment) -> Result<Estimate<'a>, OnlineError> {
        self.estimate_with_policy(segment, SegmentStatus::Open, &DecisionPolicy::default())
    }

    /// Computes the estimate for `segment`, with the checks and the decision of `policy`.
    pub fn estimate_with_policy<'a>(
        &'a self,
        segment: &'a Segment,
        status: SegmentStatus,
        policy: &DecisionPolicy,
    ) -> Result<Estimate<'a>, OnlineError> {
        let scored_segment = self.model.predict_batch(&[segment]).remove(0)?;
        self.estimate_scored_with_policy(segment, status, scored_segment.as_ref(), policy)
    }

    /// Like [`Estimator::estimate_with_policy`], but does not run the model: `scored_segment` is
    /// the result of [`Model::predict_batch`] for `segment`.
    pub fn estimate_scored_with_policy<'a>(
        &'a self,
        segment: &'a Segment,
        status: SegmentStatus,
        scored_segment: Option<&ScoredSegment>,
        policy: &DecisionPolicy,
    ) -> Result<Estimate<'a>, OnlineError> {
        let mut estimate = self.estimate_scored(segment, scored_segment);
        policy.apply_to_estimate(&self.state.audit_evidence, segment, status, &mut estimate);
        Ok(estimate)
    }

    /// Computes the estimate for the segment of `example`, without a policy or a run of the model.
    pub fn estimate_example<'a>(&'a self, example: &'a PreparedExample) -> Estimate<'a> {
        self.estimate_scored(&example.feedback().segment, example.scored_segment.as_ref())
    }

    /// Applies the online state to the model's `scored_segment`, without a policy.
    pub(crate) fn estimate_scored<'a>(
        &'a self,
        segment: &'a Segment,
        scored_segment: Option<&ScoredSegment>,
    ) -> Estimate<'a> {
        let mut online_prediction = self.state.predict_segment(segment, scored_segment);
        let mut receipt = None;
        for (label, prediction) in &mut online_prediction.predictions {
            if let Some(scored_segment) = scored_segment {
                self.clamp_to_model_bounds(label, prediction, scored_segment);
            }
            if *label == HTER {
                // An interval that excluded an outcome this probable could not reach its coverage.
                if online_prediction.p_clean > Some(1.0 - COVERAGE) {
                    prediction.low = 0.0;
                }
                prediction.value = round_fraction(prediction.value);
                prediction.low = round_fraction(prediction.low);
                prediction.high = round_fraction(prediction.high);
                receipt = Some(self.create_receipt(prediction.value));
            }
        }
        let words = scored_segment.map_or(Vec::new(), |scored_segment| {
            self.tag_words(segment, scored_segment, &online_prediction.p_edit)
        });
        let langs = segment.context.get(ContextField::Langs);
        let is_known_language_pair = self.model.has_language_pair(langs.as_deref())
            || self.counts().has_language_pair(langs.as_deref());
        let p_critical = scored_segment
            .and_then(|scored_segment| scored_segment.prediction.p_critical)
            .map(round_fraction);
        let findings =
            scored_segment.map_or(Vec::new(), |scored_segment| scored_segment.findings.clone());
        Estimate {
            p_critical,
            quality: scored_segment
                .and_then(|scored_segment| scored_segment.prediction.compute_quality()),
            flags: collect_flags(&findings),
            findings,
            source: &segment.source,
            mt: segment.mt.as_deref().unwrap_or_default(),
            offset_unit: OffsetUnit::CodePoint,
            rejection_reason: None,
            frozen_hter: scored_segment
                .and_then(|scored_segment| Some(scored_segment.prediction.find_label(HTER)?.value)),
            predictions: online_prediction.predictions,
            p_clean: online_prediction.p_clean.map(round_fraction),
            words,
            receipt,
            is_unseen_language_pair: scored_segment.is_some() && !is_known_language_pair,
            explanation: None,
        }
    }

    /// Limits the interval of `prediction` to the range of `label` in the model's training data, until
    /// feedback with that label has been learned.
    fn clamp_to_model_bounds(
        &self,
        label: &str,
        prediction: &mut IntervalPrediction,
        scored_segment: &ScoredSegment,
    ) {
        if !self.counts().label_counts().contains_key(label)
            && let Some(&LabelPrediction { bounds: (low, high), .. }) =
                scored_segment.prediction.find_label(label)
        {
            let scale = get_label_scale(label);
            prediction.low = prediction.low.max(scale.decode(low));
            prediction.high = prediction.high.min(scale.decode(high));
        }
    }

    /// Creates a receipt with the default decision, which a [`DecisionPolicy`] may change.
    fn create_receipt(&self, predicted_hter: f64) -> PredictionToken {
        PredictionToken {
            model_checksum_prefix: self.model.get_short_checksum(),
            audited_mt_hash: None,
            is_settled: false,
            predicted_hter,
            decision: Decision::PostEdit,
            audit_probability: 1.0,
        }
    }

    /// Tags each MT word OK or BAD, from its entry in `edit_probabilities`.
    fn tag_words<'a>(
        &self,
        segment: &'a Segment,
        scored_segment: &ScoredSegment,
        edit_probabilities: &[f64],
    ) -> Vec<WordPrediction<'a>> {
        let Some(mt) = segment.mt.as_deref() else { return Vec::new() };
        let tokens = &scored_segment.pair.mt_tokens;
        let bad_threshold = self
            .state
            .word_thresholds
            .compute_threshold(&segment.context, scored_segment.prediction.mean_hter);
        let mut words = Vec::with_capacity(edit_probabilities.len());
        for ((text, range), &p_edit) in
            tokens.iter_words(mt).zip(tokens.iter_code_point_ranges(mt)).zip(edit_probabilities)
        {
            words.push(WordPrediction {
                text,
                start: range.start,
                end: range.end,
                p_edit: round_fraction(p_edit),
                is_bad: p_edit >= bad_threshold,
            });
        }
        words
    }

    /// Learns `example` as a new segment, unless it has a skip reason.
    pub fn learn(&mut self, example: &PreparedExample) -> Result<(), OnlineError> {
        match example.validated.find_skip_reason() {
            Some(_) => Ok(()),
            None => self.state.learn(0, example),
        }
    }
}
