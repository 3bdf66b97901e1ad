//! The thread that commits one workspace's changes and follows its log.

use std::{
    sync::mpsc::{Receiver, RecvTimeoutError},
    time::{Duration, Instant},
};

use editcast_engine::{IngestSummary, LogChange, WorkspaceError, WorkspaceWriter};
use tokio::sync::oneshot;

use crate::problem::{Problem, Result};

/// How often the API keys and the log of each open workspace are polled.
pub const POLL_INTERVAL: Duration = Duration::from_millis(200);
pub const MAX_PENDING_TASKS: usize = 512;

pub type ReplySender<T> = oneshot::Sender<Result<T>>;

pub struct ChangeTask {
    pub change: LogChange,
    pub reply_sender: ReplySender<IngestSummary>,
}

pub enum WriterTask {
    Change(ChangeTask),
    /// An operation that needs a transaction of its own.
    Exclusive(Box<dyn FnOnce(&mut WorkspaceWriter) + Send>),
}

pub struct WriterLoop {
    writer: WorkspaceWriter,
    /// The latest error of `follow_log`, so that one that repeats on every poll is logged once.
    follow_error: Option<String>,
    /// The number of corrupt events when they were last logged.
    corrupt_event_count: usize,
}

impl WriterLoop {
    pub fn new(writer: WorkspaceWriter) -> Self {
        Self { writer, follow_error: None, corrupt_event_count: 0 }
    }

    /// Processes tasks until the sender is dropped. Changes that arrive during one commit are
    /// grouped into the next.
    pub fn process_tasks(mut self, task_receiver: &Receiver<WriterTask>) {
        let mut last_sync_time = Instant::now();
        loop {
            let first_task =
                task_receiver.recv_timeout(POLL_INTERVAL.saturating_sub(last_sync_time.elapsed()));
            let is_closing = matches!(first_task, Err(RecvTimeoutError::Disconnected));
            let mut change_tasks = Vec::new();
            let mut exclusive_task = None;
            let pending_tasks = task_receiver.try_iter().take(MAX_PENDING_TASKS);
            for task in first_task.into_iter().chain(pending_tasks) {
                match task {
                    WriterTask::Change(task) => change_tasks.push(task),
                    WriterTask::Exclusive(task) => {
                        exclusive_task = Some(task);
                        break;
                    }
                }
            }
            if !change_tasks.is_empty() {
                self.commit_changes(change_tasks);
            }
            if let Some(run_task) = exclusive_task {
                run_task(&mut self.writer);
            }
            if last_sync_time.elapsed() >= POLL_INTERVAL || is_closing {
                self.synchronize_state(is_closing);
                self.log_corrupt_events();
                last_sync_time = Instant::now();
            }
            if is_closing {
                return;
            }
        }
    }

    fn commit_changes(&mut self, tasks: Vec<ChangeTask>) {
        let (changes, reply_senders): (Vec<_>, Vec<_>) =
            tasks.into_iter().map(|task| (task.change, task.reply_sender)).unzip();
        match self.writer.apply_changes(changes).map_err(Problem::from) {
            Ok(results) => {
                for (reply_sender, result) in reply_senders.into_iter().zip(results) {
                    _ = reply_sender.send(result.map_err(Problem::from));
                }
            }
            Err(problem) => {
                for reply_sender in reply_senders {
                    _ = reply_sender.send(Err(problem.clone()));
                }
            }
        }
    }

    /// Follows the log and saves a snapshot if one is due. After an error, the current state stays in use.
    fn synchronize_state(&mut self, is_closing: bool) {
        if let Err(error) = self.writer.follow_log() {
            let message = Some(error.to_string());
            if self.follow_error != message {
                tracing::error!("cannot follow the log, so estimates may be stale: {error}");
            }
            self.follow_error = message;
            return;
        }
        if self.follow_error.take().is_some() {
            tracing::info!("following the log again");
        }
        if let Err(error) = self.writer.save_snapshot(is_closing) {
            tracing::error!("cannot save a snapshot: {error}");
        }
    }

    /// Logs the workspace's corrupt events if their number has changed.
    fn log_corrupt_events(&mut self) {
        let shared_estimator = self.writer.shared_estimator();
        let events =
            shared_estimator.with_view(|view| view.estimator.counts().damaged_events().to_vec());
        if events.len() == self.corrupt_event_count {
            return;
        }
        self.corrupt_event_count = events.len();
        if let Err(error) = WorkspaceError::check_undamaged(events, "so they are not learned") {
            tracing::error!("{error}");
        }
    }
}
