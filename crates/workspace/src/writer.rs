//! Updates the log of a workspace whose state stays in memory, as in a server or the Python
//! package.

use std::time::{Duration, Instant};

use editcast_model::{Progress, ValidatedFeedback};
use editcast_online::PendingNames;
use editcast_record::{Context, Feedback};
use editcast_store::{StoreError, Transaction, WorkspaceAddress};

use super::{
    SharedEstimator, WRITE_LOCK_TIMEOUT, Workspace,
    background::BackgroundReplay,
    checkpoints::CheckpointStore,
    config::{WorkspaceConfig, WorkspaceOverrides, check_client},
    follower::{LogFollower, MAX_APPENDED_EVENTS, NewEvent},
    ingester::{FeedbackIngester, IngestSummary},
    replayer::CheckpointSink,
};
use crate::{ForgetSummary, WorkspaceError};

const MIN_SNAPSHOT_INTERVAL: Duration = Duration::from_secs(60);
/// The interval between snapshots as a multiple of their duration, since a snapshot blocks changes.
const SNAPSHOT_INTERVAL_RATIO: u32 = 100;
/// The replay budget per new event, in rows. It keeps a loop of small changes linear in time.
const REPLAY_ROWS_PER_EVENT: usize = 40;
/// The additional replay budget of a server request, in rows: about 20 ms.
const REQUEST_REPLAY_ROWS: usize = 200;
/// The additional budget after a correction or retraction, whose superseded version remains in the
/// state until a replay.
const CORRECTION_REPLAY_ROWS: usize = 2_000;
/// The additional budget of [`WorkspaceWriter::catch_up`] over the writer's lifetime, in rows.
const INITIAL_REPLAY_CREDIT: usize = 100_000;
/// With an encoder, this many rows already need the progress reports and cancellation of
/// [`Workspace::begin_ingest`].
const MAX_APPENDED_ENCODER_ROWS: usize = 100;

/// Rows that are accepted or rejected together.
pub enum LogChange {
    /// Post-edits to add. The caller must have checked that
    /// [`editcast_online::PreparedExample::prepare_batch`] accepts each.
    Learn(Vec<ValidatedFeedback>),
    /// Segments whose post-edits are to be retracted.
    Retract(Vec<Feedback>),
}

/// Appends to the log, and keeps a [`SharedEstimator`] up to date with it.
pub struct WorkspaceWriter {
    workspace: Workspace,
    follower: LogFollower,
    background_replay: Option<BackgroundReplay>,
    /// The remaining replay budget of [`WorkspaceWriter::catch_up`], in rows.
    replay_credit: usize,
    next_snapshot_time: Instant,
    has_unsaved_changes: bool,
}

/// Checks the client and the capacity limits for each of `changes`, given the accepted changes
/// before it.
fn check_changes<'a>(
    follower: &'a LogFollower,
    changes: &'a [LogChange],
) -> Vec<Result<(), WorkspaceError>> {
    let mut accepted_names = PendingNames::default();
    let mut accepted_client = follower.config.client.as_deref();
    let check_change = |change: &'a LogChange| {
        let mut names = accepted_names.clone();
        let mut client = accepted_client;
        match change {
            LogChange::Learn(rows) => {
                for row in rows {
                    check_client(client, row.0.segment.client.as_deref())?;
                    client = client.or(row.0.segment.client.as_deref());
                    follower.shared_estimator.with_view(|view| {
                        view.estimator.state.check_capacity(&row.0, &mut names)
                    })?;
                }
            }
            LogChange::Retract(rows) => {
                for row in rows {
                    check_client(client, row.segment.client.as_deref())?;
                }
            }
        }
        accepted_names = names;
        accepted_client = client;
        Ok(())
    };
    changes.iter().map(check_change).collect()
}

impl Workspace {
    /// Loads the online state into a writer. A workspace without a configuration stores that of
    /// `overrides`.
    pub fn into_writer(
        self,
        overrides: &WorkspaceOverrides,
        progress: &dyn Progress,
    ) -> Result<WorkspaceWriter, WorkspaceError> {
        self.initialize_config(overrides)?;
        let follower = LogFollower::load(&self.store.begin_read()?, overrides, progress)?;
        Ok(WorkspaceWriter {
            workspace: self,
            follower,
            background_replay: None,
            replay_credit: INITIAL_REPLAY_CREDIT,
            next_snapshot_time: Instant::now() + MIN_SNAPSHOT_INTERVAL,
            has_unsaved_changes: false,
        })
    }
}

impl WorkspaceWriter {
    /// Makes [`WorkspaceWriter::follow_log`] restore the exact state on a background thread, which
    /// opens `address`. Without this, the caller restores it with [`WorkspaceWriter::catch_up`].
    pub fn with_background_replay(self, address: WorkspaceAddress) -> Self {
        Self { background_replay: Some(BackgroundReplay::new(address)), ..self }
    }

    /// The estimator that this writer keeps up to date.
    pub fn shared_estimator(&self) -> &SharedEstimator {
        &self.follower.shared_estimator
    }

    /// Learns the events that other processes have appended. With a background replay, call it
    /// several times per second.
    pub fn follow_log(&mut self) -> Result<(), WorkspaceError> {
        let transaction = self.workspace.store.begin_read()?;
        self.follower.follow_log(&transaction)?;
        if let Some(background_replay) = &mut self.background_replay {
            self.follower.replay_within_budget(
                &transaction,
                CheckpointSink::Discard,
                REQUEST_REPLAY_ROWS,
                &(),
            )?;
            background_replay.poll_replay(&mut self.follower, &transaction)?;
        }
        Ok(())
    }

    fn get_replay_budget(&self) -> usize {
        let backlog = self.follower.backlog;
        if backlog.has_correction {
            usize::MAX
        } else {
            self.replay_credit + REPLAY_ROWS_PER_EVENT * backlog.event_count
        }
    }

    /// Whether [`WorkspaceWriter::catch_up`] would replay the log.
    pub fn needs_catch_up(&self) -> bool {
        self.follower.can_replay_within_budget(self.get_replay_budget())
    }

    /// Restores the exact state if the replay fits the budget. A loop of small additions is
    /// therefore replayed only periodically, and its latest rows are learned out of order in
    /// between.
    pub fn catch_up(&mut self, progress: &dyn Progress) -> Result<(), WorkspaceError> {
        if !self.needs_catch_up() {
            return Ok(());
        }
        let earned_credit = REPLAY_ROWS_PER_EVENT * self.follower.backlog.event_count;
        let cost = self.replay_log(self.get_replay_budget(), progress)?;
        if self.follower.backlog.event_count == 0 {
            self.replay_credit = (self.replay_credit + earned_credit).saturating_sub(cost);
        }
        Ok(())
    }

    /// Replays the log if that costs at most `max_cost` rows, and returns the cost. Only a writer
    /// that has changed the log saves checkpoints, so that a reader needs no write access.
    fn replay_log(
        &mut self,
        max_cost: usize,
        progress: &dyn Progress,
    ) -> Result<usize, WorkspaceError> {
        let store = &self.workspace.store;
        let (transaction, sink) = match self
            .has_unsaved_changes
            .then(|| store.begin_write(Some(Duration::ZERO), || ()))
        {
            None | Some(Err(StoreError::Busy)) => (store.begin_read()?, CheckpointSink::Discard),
            Some(transaction) => (transaction?, CheckpointSink::SameTransaction),
        };
        self.follower.follow_log(&transaction)?;
        let cost = self.follower.replay_within_budget(&transaction, sink, max_cost, progress)?;
        transaction.commit()?;
        Ok(cost)
    }

    /// Commits `changes` in one transaction, and then learns them. A rejected change does not
    /// affect the others.
    pub fn apply_changes(
        &mut self,
        changes: Vec<LogChange>,
    ) -> Result<Vec<Result<IngestSummary, WorkspaceError>>, WorkspaceError> {
        self.commit_changes(|_, _| Ok(changes))
    }

    /// Runs `write_rows` in a write transaction, and appends the changes that it returns in the same
    /// transaction. If one of them is rejected, nothing is stored.
    pub fn apply_changes_with<E: From<WorkspaceError> + From<StoreError>>(
        &mut self,
        write_rows: impl FnOnce(&Transaction) -> Result<Vec<LogChange>, E>,
    ) -> Result<Vec<IngestSummary>, E> {
        let results = self.commit_changes(|transaction, follower| {
            let changes = write_rows(transaction)?;
            check_changes(follower, &changes).into_iter().collect::<Result<(), _>>()?;
            Ok::<_, E>(changes)
        })?;
        Ok(results.into_iter().collect::<Result<_, _>>()?)
    }

    fn commit_changes<E: From<WorkspaceError> + From<StoreError>>(
        &mut self,
        create_changes: impl FnOnce(&Transaction, &LogFollower) -> Result<Vec<LogChange>, E>,
    ) -> Result<Vec<Result<IngestSummary, WorkspaceError>>, E> {
        let transaction = self.workspace.store.begin_write(Some(WRITE_LOCK_TIMEOUT), || ())?;
        let follower = &mut self.follower;
        follower.follow_log(&transaction)?;
        let changes = create_changes(&transaction, follower)?;
        let mut config = follower.config.clone();
        let mut ingester = FeedbackIngester::new(&follower.index);
        let mut summaries = Vec::new();
        for (check_result, change) in check_changes(follower, &changes).into_iter().zip(changes) {
            match change {
                _ if check_result.is_err() => {}
                LogChange::Learn(rows) => {
                    for row in rows {
                        ingester.add_row(&transaction, &follower.index, &mut config.client, row)?;
                    }
                }
                LogChange::Retract(rows) => {
                    for row in rows {
                        ingester.retract_row(&transaction, &follower.index, row)?;
                    }
                }
            }
            ingester.finish_file(&transaction, &follower.index)?;
            summaries.push(check_result.map(|()| ingester.take_summary()));
        }
        let events =
            follower.read_events(&transaction, follower.index.last_event_number(), true)?;
        let mut config_version = follower.config_version.clone();
        if config.client != follower.config.client {
            config.save(&transaction)?;
            config_version = WorkspaceConfig::read_config_version(&transaction)?;
        }
        transaction.commit()?;

        follower.shared_estimator.lock_for_update().info.client.clone_from(&config.client);
        follower.config = config;
        follower.config_version = config_version;
        follower.append_events(&events)?;
        self.has_unsaved_changes |= !events.is_empty();
        let has_correction = events.iter().any(NewEvent::is_correction);
        let base_budget = if has_correction { CORRECTION_REPLAY_ROWS } else { REQUEST_REPLAY_ROWS };
        let max_cost = base_budget + REPLAY_ROWS_PER_EVENT * events.len();
        if self.background_replay.is_some() && follower.can_replay_within_budget(max_cost) {
            // The changes are committed and learned. If the replay fails, `follow_log` retries it
            // and reports the error.
            _ = self.replay_log(max_cost, &());
        }
        Ok(summaries)
    }

    /// Learns `rows` atomically. A large batch uses [`Workspace::begin_ingest`], whose memory use
    /// does not grow with the batch.
    pub fn learn_rows(
        &mut self,
        rows: Vec<ValidatedFeedback>,
        progress: &dyn Progress,
    ) -> Result<IngestSummary, WorkspaceError> {
        let has_encoder = self.follower.config.model.has_encoder();
        let bulk_row_threshold =
            if has_encoder { MAX_APPENDED_ENCODER_ROWS } else { MAX_APPENDED_EVENTS as usize };
        if rows.len() < bulk_row_threshold {
            return self.apply_changes(vec![LogChange::Learn(rows)])?.remove(0);
        }
        let mut ingest_transaction =
            self.workspace.begin_ingest(&self.follower.create_overrides(), progress)?;
        for row in rows {
            ingest_transaction.add_row(row)?;
        }
        let summary = ingest_transaction.commit()?;
        self.follower.config_version.clear();
        self.follow_log().map(|()| summary)
    }

    /// See [`Workspace::copy_to`].
    pub fn copy_to(&self, destination: &Workspace) -> Result<u64, WorkspaceError> {
        self.workspace.copy_to(destination, &self.follower.create_overrides(), &())
    }

    /// See [`Workspace::forget_segments`].
    pub fn forget_segments(
        &mut self,
        filter: &Context,
        dry_run: bool,
    ) -> Result<ForgetSummary, WorkspaceError> {
        if !dry_run && let Some(background_replay) = &mut self.background_replay {
            background_replay.cancel_replay();
        }
        let result =
            self.workspace.forget_segments(filter, &self.follower.create_overrides(), dry_run, &());
        self.follow_log().and(result)
    }

    /// Saves a head checkpoint if this writer has unsaved changes, and the snapshot interval has
    /// elapsed or `is_closing` is true.
    pub fn save_snapshot(&mut self, is_closing: bool) -> Result<(), WorkspaceError> {
        let start_time = Instant::now();
        if !self.has_unsaved_changes || start_time < self.next_snapshot_time && !is_closing {
            return Ok(());
        }
        if self.background_replay.is_none() {
            self.replay_log(usize::MAX, &())?;
        }
        if self.follower.backlog.event_count > 0 {
            return Ok(());
        }
        self.next_snapshot_time = start_time + MIN_SNAPSHOT_INTERVAL;
        let transaction = self.workspace.store.begin_write(Some(WRITE_LOCK_TIMEOUT), || ())?;
        let follower = &mut self.follower;
        // Follow the log under the write lock, so that the snapshot cannot restore segments that
        // another replica has just erased.
        follower.follow_log(&transaction)?;
        if follower.backlog.event_count == 0 {
            let checkpoint_store = CheckpointStore::new(&transaction, &follower.config);
            follower.shared_estimator.with_view(|view| {
                checkpoint_store.save_head(follower.head, &view.estimator.state, &follower.index)
            })?;
            transaction.commit()?;
            self.has_unsaved_changes = false;
        }
        self.next_snapshot_time = self
            .next_snapshot_time
            .max(start_time + SNAPSHOT_INTERVAL_RATIO * start_time.elapsed());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use editcast_record::HTER;

    use super::*;
    use crate::fixtures::{create_feedback, create_learn_change};

    fn create_writer() -> WorkspaceWriter {
        let overrides =
            WorkspaceOverrides { model: Some("light".into()), ..WorkspaceOverrides::default() };
        Workspace::create_temporary().unwrap().into_writer(&overrides, &()).unwrap()
    }

    /// Commits each of `changes` separately in a new workspace, and predicts the HTER of their segment
    /// from the exact state.
    fn predict_after_changes(changes: Vec<LogChange>) -> f64 {
        let mut writer = create_writer();
        for change in changes {
            writer.apply_changes(vec![change]).unwrap().remove(0).unwrap();
        }
        writer.catch_up(&()).unwrap();
        let segment = create_feedback("").segment;
        writer.shared_estimator().with_view(|view| {
            assert!(view.info.is_exact);
            view.estimator.estimate(&segment).unwrap().get_prediction(HTER).unwrap().value
        })
    }

    #[test]
    fn superseded_post_edit_does_not_affect_prediction() {
        let create_change = |post_edit| create_learn_change([create_feedback(post_edit)]);
        let expected = predict_after_changes(vec![create_change("Offen das Lid.")]);
        let actual = predict_after_changes(vec![
            create_change("Deckel auf!"),
            create_change("Offen das Lid."),
        ]);
        assert_eq!(actual, expected);
    }

    #[test]
    fn retracted_post_edit_does_not_affect_prediction() {
        let feedback = create_feedback("Deckel auf!");
        let changes =
            vec![create_learn_change([feedback.clone()]), LogChange::Retract(vec![feedback])];
        assert_eq!(predict_after_changes(changes), predict_after_changes(Vec::new()));
    }

    #[test]
    fn change_of_other_client_is_rejected_alone() {
        let changes = ["acme", "globex"].map(|client| {
            let mut feedback = create_feedback("Deckel auf!");
            feedback.segment.client = Some(client.into());
            create_learn_change([feedback])
        });
        let results = create_writer().apply_changes(changes.into()).unwrap();
        assert_eq!(results[0].as_ref().unwrap().added_count, 1);
        assert!(matches!(results[1], Err(WorkspaceError::OtherClient { .. })));
    }
}
