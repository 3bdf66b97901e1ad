//! Keeps a [`SharedEstimator`] up to date with the log.
//!
//! A new event belongs somewhere inside the learning order, so the exact state requires a replay
//! from a checkpoint. Until a replay fits the budget, events are learned out of order, after the
//! last exact state.

use std::mem;

use editcast_model::Progress;
use editcast_online::{Estimator, OnlineState, PreparedExample};
use editcast_record::Feedback;
use editcast_store::{LogEvent, Transaction};

use super::{
    SharedEstimator, WorkspaceView,
    checkpoints::{CheckpointId, CheckpointStore},
    config::{WorkspaceConfig, WorkspaceOverrides},
    example_reader::ExampleReader,
    index::{LogIndex, LogIndexEntry},
    replayer::{CheckpointSink, ExactState, LogReplayer},
};
use crate::WorkspaceError;

const PAGE_SIZE: u64 = 256;
/// With more new events than this, another process has probably saved a head, which loads faster.
pub(super) const MAX_APPENDED_EVENTS: u64 = 2_000;

/// An event that is not yet in the index.
pub(super) struct NewEvent {
    entry: LogIndexEntry,
    superseded_number: Option<u64>,
    /// `None` if the event is damaged.
    example: Option<PreparedExample>,
}

/// The events that have been learned out of order since the last exact state.
#[derive(Clone, Copy, Default)]
pub(super) struct ReplayBacklog {
    pub event_count: usize,
    pub has_correction: bool,
}

pub(super) struct LogFollower {
    pub shared_estimator: SharedEstimator,
    pub config: WorkspaceConfig,
    /// The stored settings that the state was computed for.
    pub config_version: Vec<String>,
    pub index: LogIndex,
    /// The checkpoint id of the last exact state.
    pub head: CheckpointId,
    pub backlog: ReplayBacklog,
    /// The expected cost of a replay, excluding the backlog, in replayed rows.
    base_cost: usize,
}

/// Adds `event` to `index`, and learns it out of order in `online_state`.
fn append_event(
    online_state: &mut OnlineState,
    index: &mut LogIndex,
    event: &NewEvent,
) -> Result<(), WorkspaceError> {
    index.push(event.entry, event.superseded_number);
    let result = event.example.as_ref().map_or(Ok(()), |example| {
        online_state.learn_out_of_order(event.entry.event_number, example, event.superseded_number)
    });
    online_state.counts.set_log_totals(
        index.entries().len() as u64,
        index.current_count(),
        index.damaged_events(),
    );
    Ok(result?)
}

impl NewEvent {
    /// Whether the event supersedes or retracts a previous event.
    pub fn is_correction(&self) -> bool {
        self.superseded_number.is_some()
    }
}

impl ReplayBacklog {
    fn add_events(&mut self, events: &[NewEvent]) {
        self.event_count += events.len();
        self.has_correction |= events.iter().any(NewEvent::is_correction);
    }
}

impl LogFollower {
    pub fn load(
        transaction: &Transaction,
        overrides: &WorkspaceOverrides,
        progress: &dyn Progress,
    ) -> Result<Self, WorkspaceError> {
        let config = WorkspaceConfig::load_matching(transaction, overrides)?;
        let mut index = CheckpointStore::new(transaction, &config).load_index()?;
        let state =
            LogReplayer { transaction, config: &config, sink: CheckpointSink::Discard, progress }
                .load_with_index(&mut index)?;
        let view = WorkspaceView::new(
            Estimator { model: config.model.clone(), state: state.online_state },
            &config,
        );
        Ok(Self {
            shared_estimator: SharedEstimator::new(view),
            config_version: WorkspaceConfig::read_config_version(transaction)?,
            config,
            index,
            head: state.head,
            backlog: ReplayBacklog::default(),
            base_cost: state.next_replay_cost,
        })
    }

    /// Creates overrides that specify the loaded model, since its file may have moved from the
    /// stored path.
    pub fn create_overrides(&self) -> WorkspaceOverrides {
        WorkspaceOverrides {
            model: Some(self.config.model.name().into()),
            ..WorkspaceOverrides::default()
        }
    }

    /// Learns the events that other processes have appended. Reloads the state if they have
    /// rewritten the log, changed the configuration or appended more than [`MAX_APPENDED_EVENTS`].
    pub fn follow_log(&mut self, transaction: &Transaction) -> Result<(), WorkspaceError> {
        let last_event_number = self.index.last_event_number();
        if WorkspaceConfig::read_config_version(transaction)? == self.config_version {
            match transaction.count_events_after(last_event_number)? {
                0 => return Ok(()),
                1..=MAX_APPENDED_EVENTS => {
                    let events = self.read_events(transaction, last_event_number, false)?;
                    return self.append_events(&events);
                }
                _ => {}
            }
        }
        let reloaded_follower = Self::load(transaction, &self.create_overrides(), &())
            .or_else(|_| Self::load(transaction, &WorkspaceOverrides::default(), &()))?;
        mem::swap(
            &mut *self.shared_estimator.lock_for_update(),
            &mut *reloaded_follower.shared_estimator.lock_for_update(),
        );
        *self = Self { shared_estimator: self.shared_estimator.clone(), ..reloaded_follower };
        Ok(())
    }

    /// Reads and prepares the events after `last_event_number`, without changing the online state.
    pub fn read_events(
        &self,
        transaction: &Transaction,
        mut last_event_number: u64,
        should_save_encodings: bool,
    ) -> Result<Vec<NewEvent>, WorkspaceError> {
        let reader = ExampleReader {
            transaction,
            model: &self.config.model,
            should_save_encodings,
            progress: &(),
        };
        let mut new_events = Vec::new();
        loop {
            let events = transaction.get_events_after(last_event_number, PAGE_SIZE)?;
            let decode_event =
                |event: &LogEvent| Some((event.number, event.decode_feedback().ok()?));
            let (event_numbers, rows): (Vec<u64>, Vec<Feedback>) =
                events.iter().filter_map(decode_event).unzip();
            let mut examples = event_numbers
                .iter()
                .zip(reader.prepare_examples(&event_numbers, rows, 0)?)
                .peekable();
            for event in &events {
                let example = examples
                    .next_if(|(number, _)| **number == event.number)
                    .map(|(_, example)| example);
                let entry = LogIndexEntry::new(
                    event.number,
                    example.as_ref().map(PreparedExample::feedback),
                );
                new_events.push(NewEvent { entry, superseded_number: event.supersedes, example });
                last_event_number = event.number;
            }
            if (events.len() as u64) < PAGE_SIZE {
                return Ok(new_events);
            }
        }
    }

    /// Learns the committed `events` out of order in the shared state.
    pub fn append_events(&mut self, events: &[NewEvent]) -> Result<(), WorkspaceError> {
        self.backlog.add_events(events);
        for event in events {
            let mut view = self.shared_estimator.lock_for_update();
            view.info.is_exact = false;
            append_event(&mut view.estimator.state, &mut self.index, event)?;
        }
        Ok(())
    }

    /// Replaces the shared state with the exact one, unless that costs more than `max_cost`
    /// replayed rows. Returns the cost of the replay, or 0 if there was none.
    pub fn replay_within_budget(
        &mut self,
        transaction: &Transaction,
        sink: CheckpointSink,
        max_cost: usize,
        progress: &dyn Progress,
    ) -> Result<usize, WorkspaceError> {
        if !self.can_replay_within_budget(max_cost) {
            return Ok(0);
        }
        let replayer = LogReplayer { transaction, config: &self.config, sink, progress };
        let plan = replayer.create_plan(&self.index)?;
        let cost = plan.estimate_cost();
        if cost > max_cost {
            self.base_cost = cost.saturating_sub(self.backlog.event_count);
            return Ok(0);
        }
        let state = replayer.run_plan(plan, &mut self.index)?;
        self.publish_state(state, ReplayBacklog::default());
        Ok(cost)
    }

    /// Whether there is a backlog, and its replay is expected to cost at most `max_cost`.
    pub fn can_replay_within_budget(&self, max_cost: usize) -> bool {
        self.backlog.event_count > 0 && self.base_cost + self.backlog.event_count <= max_cost
    }

    /// Publishes the `state` that a background replay has computed for `index`, after learning the
    /// later events out of order.
    pub fn adopt_state(
        &mut self,
        transaction: &Transaction,
        mut state: ExactState,
        mut index: LogIndex,
    ) -> Result<(), WorkspaceError> {
        let events = self.read_events(transaction, index.last_event_number(), false)?;
        for event in &events {
            append_event(&mut state.online_state, &mut index, event)?;
        }
        let mut backlog = ReplayBacklog::default();
        backlog.add_events(&events);
        self.index = index;
        self.publish_state(state, backlog);
        Ok(())
    }

    fn publish_state(&mut self, mut state: ExactState, backlog: ReplayBacklog) {
        self.head = state.head;
        self.base_cost = state.next_replay_cost;
        self.backlog = backlog;
        // The old state is freed after the lock is released.
        let mut view = self.shared_estimator.lock_for_update();
        mem::swap(&mut view.estimator.state, &mut state.online_state);
        view.info.is_exact = backlog.event_count == 0;
    }
}
