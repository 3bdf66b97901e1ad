//! Lookup of the segments that have a current post-edit.

use std::collections::HashSet;

use editcast_record::{Feedback, SegmentIdentity};
use editcast_store::Transaction;
use editcast_text::Key;

use crate::{
    Workspace, WorkspaceError, WorkspaceOverrides, checkpoints::CheckpointStore,
    config::WorkspaceConfig, index::compute_revision_key,
};

/// Looks up which segments have a current post-edit in a workspace.
pub struct LearnedSegmentIndex<'a> {
    transaction: Transaction<'a>,
    revision_keys: HashSet<Key>,
}

impl LearnedSegmentIndex<'_> {
    /// Whether the segment of `feedback`, which has `identity`, has a current post-edit. For a
    /// revision, a post-edit by any translator counts.
    pub fn contains(
        &self,
        identity: SegmentIdentity,
        feedback: &Feedback,
    ) -> Result<bool, WorkspaceError> {
        if feedback.is_revision {
            return Ok(self.revision_keys.contains(&compute_revision_key(feedback)));
        }
        let current_event = self.transaction.get_latest_event(identity)?;
        Ok(current_event.is_some_and(|event| {
            event.decode_feedback().is_ok_and(|stored_feedback| !stored_feedback.is_retraction())
        }))
    }
}

impl Workspace {
    /// Returns an index of the segments that have a current post-edit.
    pub fn list_learned_segments(
        &self,
        overrides: &WorkspaceOverrides,
    ) -> Result<LearnedSegmentIndex<'_>, WorkspaceError> {
        let transaction = self.store.begin_read()?;
        let config = WorkspaceConfig::load_matching(&transaction, overrides)?;
        let index = CheckpointStore::new(&transaction, &config).load_index()?;
        let revision_keys = index
            .entries()
            .iter()
            .filter(|entry| entry.is_current())
            .map(|entry| entry.revision_key)
            .collect();
        Ok(LearnedSegmentIndex { transaction, revision_keys })
    }
}
