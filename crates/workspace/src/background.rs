//! Replays the log on a background thread, while a server continues to handle requests.

use std::{
    io, mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::Instant,
};

use editcast_model::Progress;
use editcast_store::{Store, StoreError, Transaction, WorkspaceAddress};
use rayon::ThreadPoolBuilder;

use super::{
    config::WorkspaceConfig,
    follower::LogFollower,
    index::LogIndex,
    replayer::{CheckpointSink, ExactState, LogReplayer},
};
use crate::WorkspaceError;

/// The pause after a replay as a multiple of its duration, which bounds the CPU use of replays.
const IDLE_PAUSE_RATIO: u32 = 2;
/// The pause ratio while events keep arriving, which makes each result stale immediately.
const BUSY_PAUSE_RATIO: u32 = 10;

#[derive(Default)]
struct CancellationFlag(AtomicBool);

impl Progress for CancellationFlag {
    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

struct ReplayTask {
    thread: JoinHandle<Result<(ExactState, LogIndex), WorkspaceError>>,
    cancellation: Arc<CancellationFlag>,
    config_version: Vec<String>,
}

pub(super) struct BackgroundReplay {
    address: WorkspaceAddress,
    task: Option<ReplayTask>,
    last_start_time: Instant,
    last_end_time: Instant,
    /// The number of the log's last event at the previous poll.
    polled_event_number: u64,
}

fn replay_log(
    address: &WorkspaceAddress,
    config: &WorkspaceConfig,
    mut index: LogIndex,
    cancellation: &CancellationFlag,
) -> Result<(ExactState, LogIndex), WorkspaceError> {
    let open_store = || Store::open(address)?.ok_or(StoreError::NotAWorkspace);
    let read_store = open_store()?;
    let write_store = open_store()?;
    let sink = CheckpointSink::Connection(&write_store);
    let transaction = read_store.begin_read()?;
    let state = LogReplayer { transaction: &transaction, config, sink, progress: cancellation }
        .replay_log(&mut index)?;
    Ok((state, index))
}

impl BackgroundReplay {
    pub fn new(address: WorkspaceAddress) -> Self {
        let now = Instant::now();
        Self {
            address,
            task: None,
            last_start_time: now,
            last_end_time: now,
            polled_event_number: 0,
        }
    }

    /// Passes the result of a finished replay to `follower`, and starts the next replay if one is
    /// due.
    pub fn poll_replay(
        &mut self,
        follower: &mut LogFollower,
        transaction: &Transaction,
    ) -> Result<(), WorkspaceError> {
        if let Some(task) = self.task.take_if(|task| task.thread.is_finished()) {
            self.last_end_time = Instant::now();
            let result = task.thread.join().expect("the replay thread does not panic");
            if task.config_version == follower.config_version && follower.backlog.event_count > 0 {
                let (state, index) = result?;
                follower.adopt_state(transaction, state, index)?;
            }
        }
        let last_event_number = follower.index.last_event_number();
        let is_idle =
            mem::replace(&mut self.polled_event_number, last_event_number) == last_event_number;
        let pause_ratio = if is_idle { IDLE_PAUSE_RATIO } else { BUSY_PAUSE_RATIO };
        if self.task.is_none()
            && follower.backlog.event_count > 0
            && self.last_end_time.elapsed()
                >= (self.last_end_time - self.last_start_time) * pause_ratio
        {
            self.start_task(follower);
        }
        Ok(())
    }

    fn start_task(&mut self, follower: &LogFollower) {
        let address = self.address.clone();
        let config = follower.config.clone();
        let index = follower.index.clone();
        let cancellation = Arc::new(CancellationFlag::default());
        let thread_cancellation = cancellation.clone();
        let thread = thread::spawn(move || {
            // A single thread, so that the other cores remain available for requests.
            let pool = ThreadPoolBuilder::new().num_threads(1).build();
            let pool = pool.map_err(|error| StoreError::from(io::Error::other(error)))?;
            pool.install(|| replay_log(&address, &config, index, &thread_cancellation))
        });
        self.last_start_time = Instant::now();
        self.task = Some(ReplayTask {
            thread,
            cancellation,
            config_version: follower.config_version.clone(),
        });
    }

    /// Stops a running replay, which also ends its read transaction.
    pub fn cancel_replay(&mut self) {
        if let Some(task) = self.task.take() {
            task.cancellation.0.store(true, Ordering::Relaxed);
            _ = task.thread.join();
            self.last_end_time = self.last_start_time;
        }
    }
}

impl Drop for BackgroundReplay {
    fn drop(&mut self) {
        self.cancel_replay();
    }
}
