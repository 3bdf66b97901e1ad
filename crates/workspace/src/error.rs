//! The error type of this crate.

use editcast_model::ModelError;
use editcast_online::OnlineError;
use editcast_store::StoreError;

/// An error in a workspace operation.
#[derive(Debug, thiserror::Error)]
pub enum WorkspaceError {
    /// The model cannot be loaded, or cannot score a segment.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The learner settings are invalid, or a limit of the online state is exceeded.
    #[error(transparent)]
    Online(#[from] OnlineError),
    /// The workspace's file or database failed.
    #[error("workspace: {0}")]
    Store(StoreError),
    /// Some events cannot be decoded. The operation has completed for all other events.
    #[error(
        "the workspace has damaged events ({}), {consequence}; learn their segments again, or delete the events",
        format_event_list(events)
    )]
    DamagedEvents {
        /// The event numbers.
        events: Vec<u64>,
        /// The effect on the operation, as a clause of the message.
        consequence: &'static str,
    },
    /// The requested model or learner differs from the stored one. Only a rebuild can change it.
    #[error("this workspace is pinned to the {setting} {pinned}, not {requested}")]
    Pinned {
        /// `model` or `learner`.
        setting: &'static str,
        /// The stored value.
        pinned: String,
        /// The requested value.
        requested: String,
    },
    /// The requested client differs from the stored one.
    #[error(
        "this workspace belongs to the client {owner:?}, not {requested:?}; each client needs a separate workspace"
    )]
    OtherClient {
        /// The stored client: the first one that the workspace received.
        owner: String,
        /// The requested client.
        requested: String,
    },
    /// The destination of a copy already contains events or jobs.
    #[error("the destination workspace already has post-edits or jobs")]
    DestinationNotEmpty,
    /// The stored learner configuration cannot be parsed, probably because a newer release wrote it.
    #[error("this release does not support the workspace's learner ({0}); upgrade editcast")]
    UnsupportedLearner(serde_json::Error),
    /// The operation was cancelled through [`editcast_model::Progress::is_cancelled`].
    #[error("interrupted")]
    Cancelled,
}

const MAX_LISTED_EVENTS: usize = 20;

fn format_event_list(events: &[u64]) -> String {
    let mut names = Vec::from_iter(
        events.iter().take(MAX_LISTED_EVENTS).map(|number| format!("event {number}")),
    );
    if events.len() > MAX_LISTED_EVENTS {
        names.push(format!("{} more", events.len() - MAX_LISTED_EVENTS));
    }
    names.join(", ")
}

impl WorkspaceError {
    /// Returns [`WorkspaceError::DamagedEvents`] unless `events` is empty.
    pub fn check_undamaged(events: Vec<u64>, consequence: &'static str) -> Result<(), Self> {
        if events.is_empty() { Ok(()) } else { Err(Self::DamagedEvents { events, consequence }) }
    }
}

impl From<StoreError> for WorkspaceError {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}
