//! The error type of this crate.

use std::io;

use editcast_learn::online::{LearningMethod, MAX_PAMTL_TASKS};
use editcast_model::ModelError;
use editcast_text::TextError;

use crate::STATE_VERSION;

/// An error in online learning, approval or evaluation.
#[derive(Debug, thiserror::Error)]
pub enum OnlineError {
    /// A text exceeds a size limit.
    #[error(transparent)]
    Text(#[from] TextError),
    /// The model cannot score a segment.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The feedback would exceed the limit on distinct label or feature names.
    #[error("more than {limit} distinct {resource}")]
    TooMany {
        /// The kind of name that is limited.
        resource: &'static str,
        /// The maximum number of distinct names.
        limit: usize,
    },
    /// The feedback would exceed PAMTL's limit on tasks.
    #[error(
        "PAMTL supports at most {MAX_PAMTL_TASKS} tasks; use the default learner, which has no such limit, or define tasks by fewer context fields"
    )]
    TooManyTasks,
    /// A hyperparameter was specified for a learning method that does not have it.
    #[error("the learner `{method}` has no setting {name}")]
    UnsupportedParameter {
        /// The learning method.
        method: LearningMethod,
        /// The name of the hyperparameter.
        name: &'static str,
    },
    /// A hyperparameter or approval criterion is outside its valid range.
    #[error("{name} must be {range}, but is {value}")]
    OutOfRange {
        /// The name of the parameter.
        name: &'static str,
        /// The invalid value.
        value: f64,
        /// A description of the valid range.
        range: String,
    },
    /// Only one of `tolerance` and `max_risk` was specified.
    #[error("approval needs both a tolerance and a maximum risk")]
    IncompleteApprovalCriteria,
    /// A serialized state has another [`STATE_VERSION`].
    #[error(
        "cannot deserialize estimator state: found version {version}, expected {STATE_VERSION}; learn the post-edits again with this release"
    )]
    StateVersionMismatch {
        /// The version of the serialized state.
        version: u32,
    },
    /// A serialized state is truncated or corrupt.
    #[error("cannot deserialize estimator state: {0}")]
    CorruptState(io::Error),
    /// Neither the model nor the online state predicts this label for a row.
    #[error(
        "the model does not predict `{0}` for this row, and nothing has been learned about it for rows with such text or `features`"
    )]
    NotLearned(String),
    /// An experiment has fewer usable rows than this minimum.
    #[error("at least {0} usable rows are needed")]
    TooFewRows(usize),
}
