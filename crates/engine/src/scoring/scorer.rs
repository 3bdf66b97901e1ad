//! Batch scoring: the model, the online state, the checks, the decision and the explanation.

use std::collections::BTreeSet;

use editcast_formats::{InputSchema, Row};
use editcast_model::{Model, ModelError, ScoredSegment};
use editcast_online::{ApprovalCandidate, ApprovalScope, DecisionPolicy, Explainer, OnlineError};
use editcast_record::{Estimate, HTER, PredictionToken, Segment, SegmentStatus};
use editcast_workspace::{SharedEstimator, WorkspaceView};

use crate::{InputError, LabelSelection, Result};

type ModelOutput = Result<Option<ScoredSegment>, ModelError>;

/// A segment with what its file says about its state.
#[derive(Clone, Debug, Default)]
pub struct ScoringInput {
    /// The segment.
    pub segment: Segment,
    /// Only an open segment can be approved.
    pub status: SegmentStatus,
    /// The `receipt` from an earlier run, which records whether the segment was drawn for an audit.
    pub receipt: Option<PredictionToken>,
}

/// What a [`Scorer`] computes.
#[derive(Clone, Debug, Default)]
pub struct ScoringOptions {
    /// The checks and decisions.
    pub policy: DecisionPolicy,
    /// The labels that every segment must get a prediction of.
    pub labels: LabelSelection,
    /// Whether to fill in [`Estimate::explanation`].
    pub should_explain: bool,
}

/// Scores batches of segments. Threads may share one.
///
/// If the policy asks for approval, the job's audit must be planned first: while
/// [`Scorer::needs_audit_plan`], pass the [`Scorer::create_candidates`] of all its segments to
/// [`Scorer::plan_audit`]. [`Scorer::score_rows`] does this itself.
pub struct Scorer {
    pub(super) estimator: SharedEstimator,
    model: Model,
    pub(super) policy: DecisionPolicy,
    labels: LabelSelection,
    primary_label: String,
    explainer: Option<Explainer>,
}

/// Fails unless the model or the workspace of `estimator` predicts HTER, which `operation` needs.
pub fn check_predicts_hter(estimator: &SharedEstimator, operation: &'static str) -> Result<()> {
    if list_known_labels(estimator).contains(HTER) {
        Ok(())
    } else {
        Err(InputError::HterRequired { operation }.into())
    }
}

/// The labels that the model or the workspace of `estimator` can predict.
fn list_known_labels(estimator: &SharedEstimator) -> BTreeSet<String> {
    estimator.with_view(|view| {
        let learned_labels = view.estimator.counts().label_counts().keys().cloned();
        view.estimator.model().list_labels().map(Into::into).chain(learned_labels).collect()
    })
}

impl ScoringInput {
    /// Reads a normalized `row`. Its post-edit and labels are ignored.
    pub fn from_row(row: &Row, schema: &InputSchema) -> Result<Self> {
        Ok(Self {
            segment: row.to_segment(schema)?,
            status: row.get_status(),
            receipt: row.get_receipt(),
        })
    }
}

impl From<Segment> for ScoringInput {
    fn from(segment: Segment) -> Self {
        Self { segment, ..Self::default() }
    }
}

impl Scorer {
    /// A scorer that sees each update of `estimator`. Fails if it does not predict a requested label, or HTER for approval.
    pub fn new(estimator: SharedEstimator, options: ScoringOptions) -> Result<Self> {
        let ScoringOptions { policy, labels, should_explain } = options;
        let model = estimator.get_model();
        let scorer = Self {
            primary_label: labels.get_primary_label(&model).into(),
            explainer: should_explain.then(Explainer::default),
            estimator,
            model,
            policy,
            labels,
        };
        for label in scorer.labels.as_slice() {
            let known_labels = list_known_labels(&scorer.estimator);
            if !known_labels.contains(label) {
                let known_labels = known_labels.into_iter().collect();
                return Err(InputError::UnknownLabel { label: label.clone(), known_labels }.into());
            }
        }
        if scorer.policy.approval.is_some() {
            check_predicts_hter(&scorer.estimator, "approval")?;
        }
        Ok(scorer)
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The online state that it scores with.
    pub fn estimator(&self) -> &SharedEstimator {
        &self.estimator
    }

    /// The checks and decisions.
    pub fn policy(&self) -> &DecisionPolicy {
        &self.policy
    }

    /// The label that an estimate's `low`, `high` and explanation refer to.
    pub fn primary_label(&self) -> &str {
        &self.primary_label
    }

    /// Treats a request of `segment_count` segments as part of a stream, if they are too few to be a whole job.
    pub fn allow_streaming(&mut self, segment_count: usize) {
        if self.needs_audit_plan()
            && let Some(scope) = self.estimator.get_stream_scope(segment_count)
        {
            self.policy.scope = scope;
        }
    }

    /// Whether approval is requested and cannot be decided until [`Scorer::plan_audit`] is called.
    pub fn needs_audit_plan(&self) -> bool {
        self.policy.approval.is_some() && matches!(self.policy.scope, ApprovalScope::Unknown)
    }

    /// Ranks `inputs` for [`Scorer::plan_audit`].
    pub fn create_candidates(&self, inputs: &[ScoringInput]) -> Vec<Result<ApprovalCandidate>> {
        let create_candidate = |(input, output): (&ScoringInput, ModelOutput)| {
            let ScoringInput { segment, status, receipt } = input;
            Ok(ApprovalCandidate::new(segment, output?, *status, *receipt, &self.policy))
        };
        inputs.iter().zip(self.run_model(inputs)).map(create_candidate).collect()
    }

    /// Decides which of `candidates`, which are whole jobs, to audit and to approve.
    pub fn plan_audit(&mut self, candidates: &[ApprovalCandidate]) {
        if let Some(criteria) = self.policy.approval {
            let plan =
                self.estimator.with_view(|view| view.estimator.plan_approval(candidates, criteria));
            self.policy.scope = ApprovalScope::Jobs(plan.into());
        }
    }

    /// Calls `convert` once for each of `inputs`, in order, with its index and its estimate.
    ///
    /// The model runs outside the estimator's lock, and `convert` inside it.
    pub fn score_batch<T>(
        &self,
        inputs: &[ScoringInput],
        mut convert: impl FnMut(usize, Result<Estimate>) -> T,
    ) -> Vec<T> {
        let score_input = |(index, output): (usize, ModelOutput)| {
            self.estimator
                .with_view(|view| convert(index, self.estimate_input(view, &inputs[index], output)))
        };
        self.run_model(inputs).into_iter().enumerate().map(score_input).collect()
    }

    fn run_model(&self, inputs: &[ScoringInput]) -> Vec<ModelOutput> {
        self.model.predict_batch(&Vec::from_iter(inputs.iter().map(|input| &input.segment)))
    }

    fn estimate_input<'a>(
        &self,
        view: &'a WorkspaceView,
        input: &'a ScoringInput,
        output: ModelOutput,
    ) -> Result<Estimate<'a>> {
        let ScoringInput { segment, status, .. } = input;
        view.check_client(segment)?;
        let estimator = &view.estimator;
        // Another process may have rebuilt the workspace with another model since `self` was created.
        let mut estimate = if estimator.model().checksum() == self.model.checksum() {
            estimator.estimate_scored_with_policy(
                segment,
                *status,
                output?.as_ref(),
                &self.policy,
            )?
        } else {
            estimator.estimate_with_policy(segment, *status, &self.policy)?
        };
        let missing_label =
            self.labels.as_slice().iter().find(|label| estimate.get_prediction(label).is_none());
        if missing_label.is_some() || estimate.predictions.is_empty() {
            let label = missing_label.unwrap_or(&self.primary_label);
            return Err(OnlineError::NotLearned(label.clone()).into());
        }
        if let Some(explainer) = &self.explainer {
            estimate.explanation = Some(explainer.explain_estimate(
                estimator,
                segment,
                &estimate,
                &self.primary_label,
            )?);
        }
        Ok(estimate)
    }
}
