//! The error type of this crate.

use editcast_engine::{Error, OnlineError, StoreError, WorkspaceError, formats::ReadError};

/// An error in an operation on a job.
#[derive(Debug, thiserror::Error)]
pub enum JobError {
    /// The job does not exist.
    #[error("there is no such job; it may have been deleted")]
    UnknownJob,
    /// The job has no segment with this index.
    #[error("`index` is {index}, but the job has {segment_count} segments")]
    UnknownSegment {
        /// The requested index.
        index: u64,
        /// The number of segments in the job.
        segment_count: u64,
    },
    /// The uploaded file with this name has no segment.
    #[error("{0} has no translatable segment")]
    NoSegments(String),
    /// A text of the request is longer than its limit.
    #[error("`{field}` has {byte_count} bytes, but the limit is {max_bytes}")]
    TextTooLong {
        /// The name of the field.
        field: &'static str,
        /// The length of its value.
        byte_count: usize,
        /// The limit.
        max_bytes: usize,
    },
    /// The editing time is negative or too large.
    #[error("`editing_seconds` is {seconds}, but must be from 0 to {max_seconds}")]
    InvalidEditingTime {
        /// The value in the request.
        seconds: f64,
        /// The limit.
        max_seconds: f64,
    },
    /// The settings were changed after the version that the request is based on.
    #[error("someone else has changed the settings: their `version` is now {version}")]
    SettingsConflict {
        /// The current version.
        version: u64,
    },
    /// One edit of a request is invalid.
    #[error("{cause}")]
    InvalidEdit {
        /// The index of the edit in the request.
        edit_index: usize,
        /// The cause.
        cause: Box<JobError>,
    },
    /// The file, the model or the workspace failed.
    #[error(transparent)]
    Engine(#[from] Error),
}

pub(crate) type Result<T, E = JobError> = std::result::Result<T, E>;

/// Implements `From` for errors of the lower layers, by way of the library's [`Error`].
macro_rules! impl_from_engine_error {
    ($($error_type:ty),*) => {$(
        impl From<$error_type> for JobError {
            fn from(error: $error_type) -> Self {
                Self::Engine(error.into())
            }
        }
    )*};
}

impl_from_engine_error!(OnlineError, ReadError, StoreError, WorkspaceError);

/// Returns an error if `text`, the value of `field`, has more than `max_bytes`.
pub(crate) fn check_length(field: &'static str, text: &str, max_bytes: usize) -> Result<()> {
    if text.len() > max_bytes {
        return Err(JobError::TextTooLong { field, byte_count: text.len(), max_bytes });
    }
    Ok(())
}
