//! Errors of the storage backends.

use crate::FORMAT_VERSION;
use tokio_postgres::error::SqlState;

/// A failure of the workspace's database. Previously committed data is intact.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The database is not a workspace.
    #[error("the file is not an editcast workspace")]
    NotAWorkspace,
    /// The format version is newer than [`FORMAT_VERSION`].
    #[error(
        "the workspace has format {0}, and this editcast reads up to {FORMAT_VERSION}; upgrade editcast"
    )]
    UnsupportedVersion(u32),
    /// An event that cannot be decoded.
    #[error("event {0} of the workspace is damaged")]
    DamagedEvent(u64),
    /// A stored value of the job with this id cannot be decoded.
    #[error("job {0:016x} of the workspace is damaged")]
    DamagedJob(u64),
    /// Events were deleted, but their text may still be on disk.
    #[error("the post-edits are forgotten, but their text is not yet wiped from the file ({0})")]
    NotWiped(String),
    /// The URL or a connection parameter is invalid.
    #[error("{0}")]
    InvalidAddress(String),
    /// The workspace name is invalid.
    #[error(
        "a workspace's name is up to 50 of a-z, 0-9, `-` and `_`, and starts with a letter or digit"
    )]
    InvalidName,
    /// Waiting for a lock or a pooled connection timed out.
    #[error("another process is busy with the workspace")]
    Busy,
    /// PostgreSQL is unreachable, or returned an error.
    #[error("PostgreSQL: {0}")]
    Unavailable(String),
    /// Any other SQLite error, such as a full disk or missing permissions.
    #[error("{0}")]
    Database(rusqlite::Error),
    /// An I/O error, such as a failure to write a snapshot.
    #[error(transparent)]
    Snapshot(#[from] std::io::Error),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::NotADatabase) => Self::NotAWorkspace,
            Some(rusqlite::ErrorCode::DatabaseBusy) => Self::Busy,
            _ => Self::Database(error),
        }
    }
}

impl From<tokio_postgres::Error> for StoreError {
    /// The server's details can quote a row, so only its message is kept.
    fn from(error: tokio_postgres::Error) -> Self {
        match (error.as_db_error(), std::error::Error::source(&error)) {
            (Some(database_error), _) if *database_error.code() == SqlState::LOCK_NOT_AVAILABLE => {
                Self::Busy
            }
            (Some(database_error), _) => Self::Unavailable(database_error.message().into()),
            (None, Some(cause)) => Self::Unavailable(format!("{error}: {cause}")),
            (None, None) => Self::Unavailable(error.to_string()),
        }
    }
}
