//! Computes the online state for the current post-edits, starting from the latest valid checkpoint.

use std::collections::BTreeSet;

use editcast_model::Progress;
use editcast_online::OnlineState;
use editcast_store::{Store, StoreError, Transaction};

use super::{
    checkpoints::{CheckpointId, CheckpointStore, select_row_counts},
    config::WorkspaceConfig,
    example_reader::ExampleReader,
    index::LogIndex,
    order::LearningOrder,
};
use crate::{WRITE_LOCK_TIMEOUT, WorkspaceError};

const BATCH_SIZE: usize = 256;
/// Ordering and loading this many rows takes about as long as replaying one.
const ROWS_PER_REPLAYED_ROW: usize = 100;
const STALE_SNAPSHOT_MESSAGE: &str = "the workspace's snapshot is damaged or from another release, so its log is replayed; \
    learning more post-edits or rebuilding the workspace saves a new snapshot";

/// Where a replay saves checkpoints.
#[derive(Clone, Copy)]
pub(super) enum CheckpointSink<'a> {
    Discard,
    /// In the replay's own write transaction, which also stores the encoder outputs.
    SameTransaction,
    /// In short write transactions on a second connection, so that the replay blocks no writer.
    Connection(&'a Store),
}

/// The state of a workspace whose log only ever contained the current post-edits.
pub(super) struct ExactState {
    pub online_state: OnlineState,
    pub head: CheckpointId,
    /// The expected [`ReplayPlan::estimate_cost`] after one more post-edit, or 0 if unknown.
    pub next_replay_cost: usize,
}

pub(super) struct ReplayPlan {
    order: LearningOrder,
    prefix_hashes: Vec<u64>,
    stored_ids: BTreeSet<CheckpointId>,
}

pub(super) struct LogReplayer<'a> {
    pub transaction: &'a Transaction<'a>,
    pub config: &'a WorkspaceConfig,
    pub sink: CheckpointSink<'a>,
    pub progress: &'a dyn Progress,
}

impl ReplayPlan {
    /// Lists the stored checkpoints whose rows are a prefix of the order, by ascending row count.
    fn list_valid_ids(&self) -> impl DoubleEndedIterator<Item = CheckpointId> {
        self.stored_ids
            .iter()
            .copied()
            .filter(|id| self.prefix_hashes.get(id.row_count) == Some(&id.prefix_hash))
    }

    fn create_id(&self, row_count: usize, head_event_number: u64) -> CheckpointId {
        CheckpointId { row_count, prefix_hash: self.prefix_hashes[row_count], head_event_number }
    }

    fn estimate_cost_from(&self, start_index: usize) -> usize {
        let row_count = self.order.event_numbers.len();
        row_count - start_index + row_count / ROWS_PER_REPLAYED_ROW
    }

    /// Estimates the duration of the replay, in replayed rows.
    pub fn estimate_cost(&self) -> usize {
        self.estimate_cost_from(self.list_valid_ids().next_back().map_or(0, |id| id.row_count))
    }
}

impl LogReplayer<'_> {
    fn open_checkpoint_store(&self) -> CheckpointStore<'_> {
        CheckpointStore::new(self.transaction, self.config)
    }

    /// Loads the head checkpoint, if it is intact and covers the whole log.
    fn load_head(&self) -> Result<Option<ExactState>, WorkspaceError> {
        let last_event_number = self.transaction.get_last_event_number()?;
        let checkpoint_store = self.open_checkpoint_store();
        let is_up_to_date =
            |id: &CheckpointId| last_event_number > 0 && id.head_event_number == last_event_number;
        let Some(head) = checkpoint_store.list_ids()?.into_iter().find(is_up_to_date) else {
            return Ok(None);
        };
        let online_state = checkpoint_store
            .load_state(head)?
            .inspect(|online_state| self.report_damage(online_state));
        Ok(online_state.map(|online_state| ExactState { online_state, head, next_replay_cost: 0 }))
    }

    /// Loads the state for the whole log. The index is read only if the head is stale.
    pub fn load_state(&self) -> Result<ExactState, WorkspaceError> {
        self.load_head()?
            .map_or_else(|| self.replay_log(&mut self.open_checkpoint_store().load_index()?), Ok)
    }

    /// Like [`Self::load_state`], for a caller that already has the `index` of the whole log.
    pub fn load_with_index(&self, index: &mut LogIndex) -> Result<ExactState, WorkspaceError> {
        self.load_head()?.map_or_else(|| self.replay_log(index), Ok)
    }

    pub fn create_plan(&self, index: &LogIndex) -> Result<ReplayPlan, WorkspaceError> {
        let order = LearningOrder::new(index.entries());
        Ok(ReplayPlan {
            prefix_hashes: order.compute_prefix_hashes(),
            order,
            stored_ids: self.open_checkpoint_store().list_ids()?,
        })
    }

    /// Computes the state for the events in `index`.
    pub fn replay_log(&self, index: &mut LogIndex) -> Result<ExactState, WorkspaceError> {
        self.run_plan(self.create_plan(index)?, index)
    }

    /// Like [`Self::replay_log`], with a `plan` that was created for `index`.
    pub fn run_plan(
        &self,
        plan: ReplayPlan,
        index: &mut LogIndex,
    ) -> Result<ExactState, WorkspaceError> {
        let state = match self.execute_plan(plan, index) {
            // An event was damaged after it had been indexed, so the index must be rebuilt.
            Err(WorkspaceError::Store(StoreError::DamagedEvent(_))) => {
                *index = LogIndex::default();
                index.read_new_events(self.transaction)?;
                self.execute_plan(self.create_plan(index)?, index)?
            }
            result => result?,
        };
        self.report_damage(&state.online_state);
        Ok(state)
    }

    /// Like [`Self::load_with_index`], and saves the result as the head.
    pub fn save_head(&self, index: &mut LogIndex) -> Result<ExactState, WorkspaceError> {
        let state = self.load_with_index(index)?;
        self.progress.start_indeterminate_stage("saving");
        self.open_checkpoint_store().save_head(state.head, &state.online_state, index)?;
        Ok(state)
    }

    fn report_damage(&self, online_state: &OnlineState) {
        let events = online_state.counts.damaged_events();
        if !events.is_empty() {
            self.progress.report_message(
                &WorkspaceError::DamagedEvents {
                    events: events.into(),
                    consequence: "so they are not learned",
                }
                .to_string(),
            );
        }
    }

    fn execute_plan(
        &self,
        mut plan: ReplayPlan,
        index: &LogIndex,
    ) -> Result<ExactState, WorkspaceError> {
        let (mut online_state, start_index) = self.restore_checkpoint(&mut plan)?;
        let LearningOrder { event_numbers, period_starts } = &plan.order;
        let last_period_start = period_starts.last().copied().unwrap_or(0);
        let stored_counts =
            plan.list_valid_ids().filter(|id| id.head_event_number == 0).map(|id| id.row_count);
        let candidates = BTreeSet::from_iter(
            stored_counts
                .chain(period_starts.iter().copied().filter(|&count| count >= start_index)),
        );
        let retained_counts = select_row_counts(&Vec::from_iter(candidates), last_period_start);
        let retained_ids =
            BTreeSet::from_iter(retained_counts.into_iter().map(|count| plan.create_id(count, 0)));

        let mut row_index = start_index;
        self.progress.start_stage("learning", (event_numbers.len() - start_index) as u64);
        for &id in retained_ids.difference(&plan.stored_ids) {
            self.learn_events(
                &mut online_state,
                &event_numbers[row_index..],
                id.row_count - row_index,
            )?;
            row_index = id.row_count;
            self.write_checkpoints(|checkpoint_store| {
                checkpoint_store.save_state(id, &online_state)
            })?;
        }
        self.learn_events(
            &mut online_state,
            &event_numbers[row_index..],
            event_numbers.len() - row_index,
        )?;
        let is_retained =
            |id: CheckpointId| id.head_event_number != 0 || retained_ids.contains(&id);
        if !plan.stored_ids.iter().copied().all(is_retained) {
            self.write_checkpoints(|checkpoint_store| checkpoint_store.retain_ids(is_retained))?;
        }

        online_state.counts.set_log_totals(
            index.entries().len() as u64,
            index.current_count(),
            index.damaged_events(),
        );
        Ok(ExactState {
            online_state,
            head: plan.create_id(event_numbers.len(), index.last_event_number()),
            next_replay_cost: plan
                .estimate_cost_from(retained_ids.last().map_or(0, |id| id.row_count)),
        })
    }

    /// Returns the latest valid checkpoint and its row count, or else the empty state and 0.
    fn restore_checkpoint(
        &self,
        plan: &mut ReplayPlan,
    ) -> Result<(OnlineState, usize), WorkspaceError> {
        let mut is_damaged = false;
        let mut restored_checkpoint = None;
        for id in plan.list_valid_ids().rev() {
            restored_checkpoint = self
                .open_checkpoint_store()
                .load_state(id)?
                .map(|online_state| (online_state, id.row_count));
            if restored_checkpoint.is_some() {
                break;
            }
            is_damaged = true;
        }
        if is_damaged
            || plan.stored_ids.is_empty() && !self.transaction.list_snapshots()?.is_empty()
        {
            self.progress.report_message(STALE_SNAPSHOT_MESSAGE);
            // A damaged chunk would otherwise be shared with the next checkpoint.
            self.write_checkpoints(|checkpoint_store| checkpoint_store.delete_all())?;
            plan.stored_ids.clear();
        }
        Ok(restored_checkpoint.unwrap_or_else(|| {
            (OnlineState::new(self.config.learner.clone(), &self.config.model), 0)
        }))
    }

    fn write_checkpoints(
        &self,
        update_checkpoints: impl FnOnce(&CheckpointStore) -> Result<(), WorkspaceError>,
    ) -> Result<(), WorkspaceError> {
        match self.sink {
            CheckpointSink::Discard => Ok(()),
            CheckpointSink::SameTransaction => update_checkpoints(&self.open_checkpoint_store()),
            CheckpointSink::Connection(store) => {
                let transaction = store.begin_write(Some(WRITE_LOCK_TIMEOUT), || ())?;
                // After the log was rewritten, this checkpoint would restore the erased segments.
                if WorkspaceConfig::read_generation(&transaction)? != self.config.generation {
                    return Err(WorkspaceError::Cancelled);
                }
                update_checkpoints(&CheckpointStore::new(&transaction, self.config))?;
                Ok(transaction.commit()?)
            }
        }
    }

    /// Learns the first `event_count` of `remaining_events`. Each batch is learned while the next
    /// one is read and prepared.
    fn learn_events(
        &self,
        online_state: &mut OnlineState,
        remaining_events: &[u64],
        event_count: usize,
    ) -> Result<(), WorkspaceError> {
        let reader = ExampleReader {
            transaction: self.transaction,
            model: &self.config.model,
            should_save_encodings: matches!(self.sink, CheckpointSink::SameTransaction),
            progress: self.progress,
        };
        let mut previous_batch = Vec::new();
        for (batch_index, event_numbers) in
            remaining_events[..event_count].chunks(BATCH_SIZE).enumerate()
        {
            if self.progress.is_cancelled() {
                return Err(WorkspaceError::Cancelled);
            }
            let mut learn_result = Ok(());
            let next_batch = rayon::in_place_scope(|scope| {
                scope.spawn(|_| learn_result = online_state.learn_batch(&previous_batch));
                reader
                    .read_examples(event_numbers, remaining_events.len() - batch_index * BATCH_SIZE)
            });
            learn_result?;
            previous_batch = next_batch?;
            self.progress.advance(event_numbers.len() as u64);
        }
        Ok(online_state.learn_batch(&previous_batch)?)
    }
}
