//! Operations on the whole log: rebuilding, repairing, copying and erasing.

use editcast_model::Progress;
use editcast_record::Context;
use editcast_store::Transaction;

use crate::{
    Workspace, WorkspaceError, WorkspaceOverrides,
    checkpoints::CheckpointStore,
    config::WorkspaceConfig,
    index::LogIndex,
    replayer::{CheckpointSink, LogReplayer},
};

/// The counts of [`Workspace::forget_segments`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ForgetSummary {
    /// The number of matching post-edits.
    pub post_edit_count: u64,
    /// The number of jobs whose file has a matching segment.
    pub job_count: u64,
    /// The number of segments with a matching edit in the other jobs.
    pub job_segment_count: u64,
}

/// Deletes all checkpoints, replays the whole log and saves new ones. Returns the number of current
/// post-edits.
fn rebuild_state(
    transaction: &Transaction,
    config: &WorkspaceConfig,
    progress: &dyn Progress,
) -> Result<u64, WorkspaceError> {
    CheckpointStore::new(transaction, config).delete_all()?;
    if !config.model.has_encoder() {
        transaction.delete_encodings()?;
    }
    let mut index = LogIndex::default();
    index.read_new_events(transaction)?;
    LogReplayer { transaction, config, sink: CheckpointSink::SameTransaction, progress }
        .save_head(&mut index)?;
    config.save(transaction)?;
    Ok(index.current_count())
}

impl Workspace {
    /// Stores the model and learner of `overrides`, and replays the whole log without checkpoints.
    /// Returns the number of current post-edits.
    pub fn rebuild(
        &self,
        overrides: &WorkspaceOverrides,
        progress: &dyn Progress,
    ) -> Result<u64, WorkspaceError> {
        let transaction = self.lock_for_writing(progress)?;
        let config = WorkspaceConfig::load_with_overrides(&transaction, overrides)?;
        let post_edit_count = rebuild_state(&transaction, &config, progress)?;
        transaction.commit()?;
        Ok(post_edit_count)
    }

    /// Deletes the events that cannot be decoded, and then rebuilds as [`Workspace::rebuild`] does.
    pub fn drop_damaged_events(
        &self,
        overrides: &WorkspaceOverrides,
        progress: &dyn Progress,
    ) -> Result<u64, WorkspaceError> {
        let transaction = self.lock_for_writing(progress)?;
        let mut config = WorkspaceConfig::load_with_overrides(&transaction, overrides)?;
        let deleted_events = transaction.erase_damaged_events()?;
        config.generation += 1;
        let post_edit_count = rebuild_state(&transaction, &config, progress)?;
        transaction.commit()?;
        progress.report_message(&format!(
            "deleted {} damaged events: {deleted_events:?}",
            deleted_events.len()
        ));
        self.store.wipe_deleted()?;
        Ok(post_edit_count)
    }

    /// Copies the log, the configuration, the API keys, the jobs and the checkpoints to
    /// `destination`, which must have no events and no jobs. Returns the number of current post-edits, or
    /// [`WorkspaceError::DamagedEvents`] after copying the intact events.
    pub fn copy_to(
        &self,
        destination: &Workspace,
        overrides: &WorkspaceOverrides,
        progress: &dyn Progress,
    ) -> Result<u64, WorkspaceError> {
        let source_transaction = self.store.begin_read()?;
        let destination_transaction = destination.lock_for_writing(progress)?;
        if destination_transaction.get_last_event_number()? > 0
            || !destination_transaction.list_jobs()?.is_empty()
        {
            return Err(WorkspaceError::DestinationNotEmpty);
        }
        let source_config = WorkspaceConfig::load_matching(&source_transaction, overrides)?;
        let client_override = WorkspaceOverrides {
            client: source_config.client.clone(),
            ..WorkspaceOverrides::default()
        };
        let destination_config =
            WorkspaceConfig::load_with_overrides(&destination_transaction, &client_override)?;
        let config = WorkspaceConfig {
            generation: destination_config.generation + 1,
            ..source_config.clone()
        };
        progress.start_indeterminate_stage("copying");
        let damaged_events = source_transaction.copy_log(&destination_transaction)?;
        source_transaction.copy_jobs(&destination_transaction)?;
        // A destination that has API keys is already protected, and must not also accept those of
        // the source.
        if WorkspaceConfig::read_other_settings(&destination_transaction)?.is_empty() {
            for (name, value) in WorkspaceConfig::read_other_settings(&source_transaction)? {
                destination_transaction.set_setting(&name, Some(&value))?;
            }
        }
        let checkpoint_store = CheckpointStore::new(&destination_transaction, &config);
        if damaged_events.is_empty() {
            CheckpointStore::new(&source_transaction, &source_config).copy_to(&checkpoint_store)?;
        }
        let mut index = checkpoint_store.load_index()?;
        LogReplayer {
            transaction: &destination_transaction,
            config: &config,
            sink: CheckpointSink::SameTransaction,
            progress,
        }
        .save_head(&mut index)?;
        config.save(&destination_transaction)?;
        destination_transaction.commit()?;
        WorkspaceError::check_undamaged(damaged_events, "so only the other events were copied")?;
        Ok(index.current_count())
    }

    /// Erases each segment whose context matches `filter` from the log, the online state, the
    /// jobs and the storage. With `dry_run`, only counts them.
    pub fn forget_segments(
        &self,
        filter: &Context,
        overrides: &WorkspaceOverrides,
        dry_run: bool,
        progress: &dyn Progress,
    ) -> Result<ForgetSummary, WorkspaceError> {
        let transaction = self.lock_for_writing(progress)?;
        let mut config = WorkspaceConfig::load_matching(&transaction, overrides)?;
        progress.start_indeterminate_stage("searching");
        let erasure = transaction
            .erase_segments(|feedback| filter.matches_context(&feedback.segment.context))?;
        let job_erasure = transaction.erase_jobs(filter)?;
        let summary = ForgetSummary {
            post_edit_count: erasure.segment_count,
            job_count: job_erasure.job_count,
            job_segment_count: job_erasure.segment_count,
        };
        if dry_run {
            return Ok(summary);
        }
        if erasure.segment_count > 0 {
            config.generation += 1;
            rebuild_state(&transaction, &config, progress)?;
        }
        transaction.commit()?;
        // This runs even if nothing matched, since a previous call may have been killed just before
        // it.
        progress.start_indeterminate_stage("rewriting the file");
        self.store.wipe_deleted()?;
        WorkspaceError::check_undamaged(
            erasure.damaged_events,
            "so they may still hold matching text; all other matches are forgotten",
        )?;
        Ok(summary)
    }
}
