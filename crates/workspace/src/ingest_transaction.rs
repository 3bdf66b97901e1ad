//! Adds post-edits to the log atomically.

use std::mem;

use editcast_model::{Model, Progress, ValidatedFeedback};
use editcast_store::Transaction;

use super::{
    checkpoints::CheckpointStore,
    config::{WorkspaceConfig, WorkspaceOverrides},
    index::LogIndex,
    ingester::{FeedbackIngester, IngestSummary},
    replayer::{CheckpointSink, LogReplayer},
};
use crate::WorkspaceError;

/// An open write transaction that adds post-edits. Dropping it without
/// [`IngestTransaction::commit`] rolls it back.
pub struct IngestTransaction<'a> {
    transaction: Transaction<'a>,
    progress: &'a dyn Progress,
    config: WorkspaceConfig,
    index: LogIndex,
    ingester: FeedbackIngester,
    /// Whether the next row is the first of its file.
    is_file_start: bool,
}

impl<'a> IngestTransaction<'a> {
    pub(super) fn begin(
        transaction: Transaction<'a>,
        overrides: &WorkspaceOverrides,
        progress: &'a dyn Progress,
    ) -> Result<Self, WorkspaceError> {
        let config = WorkspaceConfig::load_matching(&transaction, overrides)?;
        let index = CheckpointStore::new(&transaction, &config).load_index()?;
        let ingester = FeedbackIngester::new(&index);
        Ok(Self { transaction, progress, config, index, ingester, is_file_start: false })
    }

    /// The workspace's model.
    pub fn model(&self) -> &Model {
        &self.config.model
    }

    /// Marks the start of a file. Rows without an `id` are matched with stored ones per file.
    pub fn start_file(&mut self) {
        self.is_file_start = true;
    }

    /// Adds the next row of the current file.
    pub fn add_row(&mut self, row: ValidatedFeedback) -> Result<(), WorkspaceError> {
        if mem::take(&mut self.is_file_start) {
            self.ingester.finish_file(&self.transaction, &self.index)?;
        }
        self.ingester.add_row(&self.transaction, &self.index, &mut self.config.client, row)
    }

    /// Returns what [`IngestTransaction::commit`] would return, and rolls back.
    pub fn dry_run(mut self) -> Result<IngestSummary, WorkspaceError> {
        let summary = self.finish_ingestion()?;
        let Self { transaction, progress, config, mut index, .. } = self;
        LogReplayer {
            transaction: &transaction,
            config: &config,
            sink: CheckpointSink::Discard,
            progress,
        }
        .replay_log(&mut index)?;
        Ok(summary)
    }

    /// Learns the new events, and commits them.
    pub fn commit(mut self) -> Result<IngestSummary, WorkspaceError> {
        let summary = self.finish_ingestion()?;
        let Self { transaction, progress, config, mut index, .. } = self;
        // Learning precedes the commit, so that the log never contains an event that cannot be
        // learned.
        LogReplayer {
            transaction: &transaction,
            config: &config,
            sink: CheckpointSink::SameTransaction,
            progress,
        }
        .save_head(&mut index)?;
        if index.last_event_number() > 0 {
            config.save(&transaction)?;
        }
        transaction.commit()?;
        Ok(summary)
    }

    fn finish_ingestion(&mut self) -> Result<IngestSummary, WorkspaceError> {
        self.ingester.finish_file(&self.transaction, &self.index)?;
        self.index.read_new_events(&self.transaction)?;
        Ok(self.ingester.take_summary())
    }
}
