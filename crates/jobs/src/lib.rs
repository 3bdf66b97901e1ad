//! The jobs of the post-editing page: an uploaded file, its segments, their estimates and edits.
//!
//! A job is stored in the workspace. An edit and the post-edit that it adds to the log are committed
//! in one transaction, so the two never disagree. All calls block, and all offsets in their results
//! are in UTF-16 code units.

mod approval;
mod checking;
mod editing;
mod error;
mod export;
mod hints;
mod import;
mod job;
mod listing;
mod match_index;
mod scoring;
mod segment;
mod segment_view;
mod settings;
mod spans;

use std::{collections::HashMap, sync::Mutex};

use editcast_engine::{
    DecisionPolicy, SharedEstimator, Store, StoreError, WRITE_LOCK_TIMEOUT, WorkspaceAddress,
};
use editcast_store::Transaction;

pub use self::{
    approval::Approval,
    checking::{EditRequest, PreparedEdit},
    editing::{EditResult, EditResults},
    error::JobError,
    hints::Hints,
    import::JobUpload,
    job::JobId,
    listing::{JobView, SegmentPage},
    scoring::{ScoringBatch, SegmentEstimate},
    settings::JobSettings,
};
use self::{approval::CachedApproval, error::Result, job::Job, match_index::MatchIndex};

/// The jobs of one workspace.
pub struct JobService {
    address: WorkspaceAddress,
    estimator: SharedEstimator,
    /// The glossary and the hidden flags, and the initial approval criteria of a job.
    policy: DecisionPolicy,
    approval_cache: Mutex<HashMap<JobId, CachedApproval>>,
    match_index: Mutex<MatchIndex>,
}

impl JobService {
    /// Creates the service of the workspace at `address`, whose state is `estimator`.
    pub fn new(
        address: WorkspaceAddress,
        estimator: SharedEstimator,
        policy: DecisionPolicy,
    ) -> Self {
        Self {
            address,
            estimator,
            policy,
            approval_cache: Mutex::default(),
            match_index: Mutex::default(),
        }
    }

    fn open_store(&self) -> Result<Store> {
        Ok(Store::open(&self.address)?.ok_or(StoreError::NotAWorkspace)?)
    }

    /// Calls `read` with the job `job_id`, in a read transaction.
    fn read_job<T>(
        &self,
        job_id: JobId,
        read: impl FnOnce(&Transaction, Job) -> Result<T>,
    ) -> Result<T> {
        let store = self.open_store()?;
        let transaction = store.begin_read()?;
        read(&transaction, Job::load(&transaction, job_id)?)
    }

    /// Calls `write` in a write transaction, and commits that if it succeeds.
    fn write_jobs<T>(&self, write: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let store = self.open_store()?;
        let transaction = store.begin_write(Some(WRITE_LOCK_TIMEOUT), || ())?;
        let output = write(&transaction)?;
        transaction.commit()?;
        Ok(output)
    }

    /// Deletes the job `job_id` with its file and drafts. Its post-edits stay in the log.
    pub fn delete_job(&self, job_id: JobId) -> Result<()> {
        self.write_jobs(|transaction| {
            Job::load(transaction, job_id)?;
            Ok(transaction.delete_job(job_id.0)?)
        })
    }
}
