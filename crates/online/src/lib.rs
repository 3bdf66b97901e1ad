//! Online learning from post-edits on top of a frozen model, and audit-based approval.
//!
//! An [`Estimator`] combines a model with an [`OnlineState`]: one regressor per label, the edit
//! memory, and the audit evidence from which a [`DecisionPolicy`] approves segments.

mod approval;
mod bands;
mod error;
mod estimator;
mod evaluation;
mod example;
mod experiment;
mod explanation;
mod learner_config;
mod memory;
mod replay;
mod state;

pub use self::{
    approval::{
        ApprovalCandidate, ApprovalCriteria, ApprovalDecision, ApprovalScope, ApprovalStatistics,
        DecisionPolicy, JobPlan, PendingAudits,
    },
    bands::BandPredictor,
    error::OnlineError,
    estimator::Estimator,
    evaluation::{Evaluation, MetricResult, Observation},
    example::{PreparedExample, compute_strict_hter},
    experiment::{ExperimentDataset, ExperimentResults},
    explanation::Explainer,
    learner_config::{LearnerOverrides, OnlineLearnerConfig},
    replay::{LearningCurve, PrequentialReplay, ReplayMetrics},
    state::{
        FeedbackCounts, GroupComparison, GroupEffect, GroupEffectRecord, GroupMean, MetricsWindow,
        OnlineState, PendingNames, PrequentialMetrics, STATE_VERSION, SimilarGroupRecord,
        describe_online_features,
    },
};
