//! A workspace: one client's log of post-edits, and the online state learned from it.
//!
//! The log is the source of truth. The online state is a function of its current post-edits,
//! replayed in the order that the `order` module defines. Checkpoints only cache that replay.

mod background;
mod checkpoints;
mod config;
mod error;
mod example_reader;
#[cfg(test)]
mod fixtures;
mod follower;
mod index;
mod ingest_transaction;
mod ingester;
mod learned_segments;
mod maintenance;
mod matching;
mod merging;
mod order;
mod replayer;
mod shared_estimator;
mod view;
mod writer;

use std::time::Duration;

use editcast_model::Progress;
use editcast_online::Estimator;
use editcast_record::Feedback;
use editcast_store::{Store, StoreError, Transaction, WorkspaceAddress};

use self::{
    config::{CLIENT_SETTING, WorkspaceConfig, check_client},
    replayer::{CheckpointSink, LogReplayer},
};

pub use self::{
    config::WorkspaceOverrides,
    error::WorkspaceError,
    ingest_transaction::IngestTransaction,
    ingester::{IngestSummary, IngestSummaryRecord},
    learned_segments::LearnedSegmentIndex,
    maintenance::ForgetSummary,
    shared_estimator::SharedEstimator,
    view::{WorkspaceInfo, WorkspaceSummary, WorkspaceView},
    writer::{LogChange, WorkspaceWriter},
};

/// How long a [`WorkspaceWriter`] waits for another process's write lock.
pub const WRITE_LOCK_TIMEOUT: Duration = Duration::from_secs(5);
const LOCK_WAIT_MESSAGE: &str = "waiting for another command to finish with the workspace";

/// A workspace in an SQLite file or a PostgreSQL database.
pub struct Workspace {
    store: Store,
}

impl Workspace {
    /// Opens the workspace at `address`. Returns `None` if it does not exist.
    pub fn open(address: &WorkspaceAddress) -> Result<Option<Self>, WorkspaceError> {
        Ok(Store::open(address)?.map(|store| Self { store }))
    }

    /// Opens the workspace at `address`, and creates it if it does not exist.
    pub fn open_or_create(address: &WorkspaceAddress) -> Result<Self, WorkspaceError> {
        Ok(Self { store: Store::open_or_create(address)? })
    }

    /// Creates an empty workspace that is deleted when it is dropped.
    pub fn create_temporary() -> Result<Self, WorkspaceError> {
        Ok(Self { store: Store::create_temporary()? })
    }

    /// Loads the online state, without writing to the workspace.
    pub fn load_view(
        &self,
        overrides: &WorkspaceOverrides,
        progress: &dyn Progress,
    ) -> Result<WorkspaceView, WorkspaceError> {
        let transaction = self.store.begin_read()?;
        let config = WorkspaceConfig::load_matching(&transaction, overrides)?;
        let state = LogReplayer {
            transaction: &transaction,
            config: &config,
            sink: CheckpointSink::Discard,
            progress,
        }
        .load_state()?;
        Ok(WorkspaceView::new(
            Estimator { model: config.model.clone(), state: state.online_state },
            &config,
        ))
    }

    /// Begins a transaction that adds post-edits. Other writers block until it is committed or
    /// dropped.
    pub fn begin_ingest<'a>(
        &'a self,
        overrides: &WorkspaceOverrides,
        progress: &'a dyn Progress,
    ) -> Result<IngestTransaction<'a>, WorkspaceError> {
        IngestTransaction::begin(self.lock_for_writing(progress)?, overrides, progress)
    }

    /// Calls `visit_feedback` for each current post-edit, in order of the segments' first arrival.
    /// Returns the numbers of the damaged events that were skipped, or an error if `client` differs
    /// from the workspace's.
    pub fn export_feedback<E: From<StoreError> + From<WorkspaceError>>(
        &self,
        client: Option<&str>,
        mut visit_feedback: impl FnMut(Feedback) -> Result<(), E>,
    ) -> Result<Vec<u64>, E> {
        let transaction = self.store.begin_read()?;
        let workspace_client = transaction.get_setting(CLIENT_SETTING)?;
        check_client(workspace_client.as_deref(), client)?;
        let mut damaged_events = Vec::new();
        transaction.for_each_latest_event(|event| {
            match event.decode_feedback() {
                Ok(feedback) if feedback.is_retraction() => {}
                Ok(mut feedback) => {
                    feedback.segment.client.clone_from(&workspace_client);
                    visit_feedback(feedback)?;
                }
                Err(_) => damaged_events.push(event.number),
            }
            Ok::<_, E>(())
        })?;
        Ok(damaged_events)
    }

    /// Stores the model and learner of `overrides`, unless the workspace already has a
    /// configuration.
    pub fn initialize_config(&self, overrides: &WorkspaceOverrides) -> Result<(), WorkspaceError> {
        if WorkspaceConfig::read_config_version(&self.store.begin_read()?)?.is_empty() {
            let transaction = self.store.begin_write(None, || ())?;
            WorkspaceConfig::load_matching(&transaction, overrides)?.save(&transaction)?;
            transaction.commit()?;
        }
        Ok(())
    }

    /// Begins a write transaction without a timeout, and reports to `progress` if it has to wait.
    fn lock_for_writing(&self, progress: &dyn Progress) -> Result<Transaction<'_>, StoreError> {
        self.store.begin_write(None, || progress.report_message(LOCK_WAIT_MESSAGE))
    }
}
