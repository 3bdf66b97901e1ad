//! Snapshots of the online state after a prefix of the learning order, and their retention policy.
//!
//! The *head* checkpoint covers all rows, so a workspace opens without computing the order. The
//! other checkpoints are at period starts, so a correction replays only the rows after one of them.

use std::collections::BTreeSet;

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_online::OnlineState;
use editcast_store::Transaction;

use super::{config::WorkspaceConfig, index::LogIndex};
use crate::WorkspaceError;

/// Checkpoints are retained near the last two multiples of each stride. Each stride divides the
/// next, so a checkpoint that a larger stride needs has been retained until then.
const CHECKPOINT_STRIDES: [usize; 2] = [20_000, 160_000];
/// Replaying fewer rows is about as fast as loading a checkpoint.
const MIN_CHECKPOINT_ROWS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CheckpointId {
    /// The length of the prefix.
    pub row_count: usize,
    /// The hash of the prefix's event numbers.
    pub prefix_hash: u64,
    /// For a head, the number of the log's last event; otherwise 0.
    pub head_event_number: u64,
}

/// The checkpoints for one model, learner and generation.
pub(super) struct CheckpointStore<'a> {
    transaction: &'a Transaction<'a>,
    config: &'a WorkspaceConfig,
    key_prefix: String,
}

/// Selects the row counts at which to retain a checkpoint, from the ascending `candidates`.
pub(super) fn select_row_counts(candidates: &[usize], last_period_start: usize) -> BTreeSet<usize> {
    let multiples = CHECKPOINT_STRIDES.into_iter().flat_map(|stride| {
        let multiple = last_period_start / stride * stride;
        [multiple, multiple.saturating_sub(stride)]
    });
    let find_nearest_below = |max_row_count: usize| {
        candidates[..candidates.partition_point(|&count| count <= max_row_count)].last().copied()
    };
    multiples
        .chain([last_period_start])
        .filter_map(find_nearest_below)
        .filter(|&count| count >= MIN_CHECKPOINT_ROWS)
        .collect()
}

impl<'a> CheckpointStore<'a> {
    pub fn new(transaction: &'a Transaction<'a>, config: &'a WorkspaceConfig) -> Self {
        Self { transaction, config, key_prefix: format!("{}#", config.format_snapshot_key()) }
    }

    fn format_key(&self, id: CheckpointId) -> String {
        format!("{}{}#{}#{}", self.key_prefix, id.row_count, id.prefix_hash, id.head_event_number)
    }

    fn parse_key(&self, key: &str) -> Option<CheckpointId> {
        let mut numbers =
            key.strip_prefix(&self.key_prefix)?.split('#').map(|part| part.parse::<u64>().ok());
        Some(CheckpointId {
            row_count: numbers.next()?? as usize,
            prefix_hash: numbers.next()??,
            head_event_number: numbers.next()??,
        })
    }

    fn format_index_key(&self) -> String {
        format!("{}index", self.key_prefix)
    }

    pub fn list_ids(&self) -> Result<BTreeSet<CheckpointId>, WorkspaceError> {
        Ok(self
            .transaction
            .list_snapshots()?
            .iter()
            .filter_map(|key| self.parse_key(key))
            .collect())
    }

    /// Returns `None` if the checkpoint is damaged.
    pub fn load_state(&self, id: CheckpointId) -> Result<Option<OnlineState>, WorkspaceError> {
        let snapshot = self.transaction.open_snapshot(&self.format_key(id))?;
        let mut state =
            snapshot.and_then(|mut snapshot| OnlineState::deserialize_reader(&mut snapshot).ok());
        if let Some(state) = &mut state {
            state.learner = self.config.learner.clone();
        }
        Ok(state)
    }

    pub fn load_index(&self) -> Result<LogIndex, WorkspaceError> {
        LogIndex::load(self.transaction, &self.format_index_key())
    }

    pub fn save_state(&self, id: CheckpointId, state: &OnlineState) -> Result<(), WorkspaceError> {
        Ok(self
            .transaction
            .save_snapshot(&self.format_key(id), |mut writer| state.serialize(&mut writer))?)
    }

    /// Saves `state` as the checkpoint `head`, together with `index`, and deletes the previous
    /// head.
    pub fn save_head(
        &self,
        head: CheckpointId,
        state: &OnlineState,
        index: &LogIndex,
    ) -> Result<(), WorkspaceError> {
        if head.head_event_number == 0 || self.list_ids()?.contains(&head) {
            return Ok(());
        }
        self.save_state(head, state)?;
        self.transaction
            .save_snapshot(&self.format_index_key(), |mut writer| index.serialize(&mut writer))?;
        self.retain_ids(|id| id.head_event_number == 0 || id == head)
    }

    /// Deletes the checkpoints for which `is_retained` is false, and those of other models,
    /// learners and releases.
    pub fn retain_ids(
        &self,
        is_retained: impl Fn(CheckpointId) -> bool,
    ) -> Result<(), WorkspaceError> {
        let index_key = self.format_index_key();
        Ok(self.transaction.retain_snapshots(|key| {
            key == index_key || self.parse_key(key).is_some_and(&is_retained)
        })?)
    }

    pub fn delete_all(&self) -> Result<(), WorkspaceError> {
        Ok(self.transaction.retain_snapshots(|_| false)?)
    }

    pub fn copy_to(&self, destination: &CheckpointStore) -> Result<(), WorkspaceError> {
        for id in self.list_ids()? {
            self.transaction.copy_snapshot(
                &self.format_key(id),
                destination.transaction,
                &destination.format_key(id),
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growing_workspace_keeps_few_checkpoints_and_one_near_each_stride() {
        let mut retained_counts = BTreeSet::new();
        for last_period_start in (3_000..1_000_000).step_by(3_000) {
            retained_counts.insert(last_period_start);
            retained_counts =
                select_row_counts(&Vec::from_iter(retained_counts), last_period_start);
            assert!(retained_counts.len() <= 5);
            for stride in
                CHECKPOINT_STRIDES.into_iter().filter(|stride| last_period_start > 2 * stride)
            {
                let distances = stride..2 * stride + 3_000;
                assert!(
                    retained_counts
                        .iter()
                        .any(|count| distances.contains(&(last_period_start - count))),
                    "{retained_counts:?}"
                );
            }
        }
    }
}
