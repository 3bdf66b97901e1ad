//! Runs tasks in a thread pool without the GIL, while the calling thread handles signals and
//! reports progress.

use std::{
    mem,
    num::NonZeroUsize,
    process,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering},
        mpsc::{RecvTimeoutError, channel},
    },
    time::Duration,
};

use editcast_engine::{Progress, Reporter, Result};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, convert_error, create_editcast_error};

/// The interval between checks for signals, and between calls of a progress callback.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The same limit as on the command line.
const MAX_THREAD_COUNT: usize = 256;

/// The arguments of a progress callback.
#[derive(Clone)]
struct StageProgress {
    name: String,
    completed_steps: u64,
    total_steps: Option<u64>,
}

/// The state that a task shares with its calling thread. Messages go to the logger `editcast`.
#[derive(Default)]
pub struct TaskReporter {
    is_cancelled: AtomicBool,
    stage: Mutex<Option<StageProgress>>,
}

/// The keyword arguments that control how a long task runs.
#[derive(FromPyObject)]
pub struct TaskArguments {
    #[pyo3(item("threads"))]
    thread_count: Option<NonZeroUsize>,
    #[pyo3(item("progress"))]
    progress_callback: Option<Py<PyAny>>,
}

/// A thread pool with the process that created it.
struct ProcessThreadPool {
    process_id: u32,
    pool: Arc<ThreadPool>,
}

impl TaskReporter {
    fn lock_stage(&self) -> MutexGuard<'_, Option<StageProgress>> {
        self.stage.lock().expect("the stage lock is not poisoned")
    }

    /// Runs Python's signal handlers, and calls `progress_callback` if a stage is in progress.
    fn poll_interpreter(&self, py: Python, progress_callback: Option<&Py<PyAny>>) -> PyResult<()> {
        py.check_signals()?;
        // Cloned, so that a slow callback does not block the task.
        let stage = self.lock_stage().clone();
        if let Some((callback, stage)) = progress_callback.zip(stage) {
            callback.call1(py, (stage.name, stage.completed_steps, stage.total_steps))?;
        }
        Ok(())
    }
}

impl Progress for TaskReporter {
    fn start_stage(&self, name: &str, step_count: u64) {
        let total_steps = (step_count > 0).then_some(step_count);
        *self.lock_stage() =
            Some(StageProgress { name: name.into(), completed_steps: 0, total_steps });
    }

    fn start_indeterminate_stage(&self, name: &str) {
        self.start_stage(name, 0);
    }

    fn advance(&self, step_count: u64) {
        if let Some(stage) = &mut *self.lock_stage() {
            let max_steps = stage.total_steps.unwrap_or(u64::MAX);
            stage.completed_steps = max_steps.min(stage.completed_steps + step_count);
        }
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    fn report_message(&self, message: &str) {
        // A failing log handler must not fail the task.
        _ = Python::attach(|py| {
            let logger = py.import("logging")?.call_method1("getLogger", ("editcast",))?;
            logger.call_method1("warning", ("%s", message)).map(drop)
        });
    }
}

impl Reporter for TaskReporter {
    fn finish_stage(&self) {
        *self.lock_stage() = None;
    }
}

/// With a `thread_count` of `None`, rayon uses `RAYON_NUM_THREADS` or all cores.
fn create_pool(thread_count: Option<NonZeroUsize>) -> PyResult<ThreadPool> {
    ThreadPoolBuilder::new()
        .num_threads(thread_count.map_or(0, |count| count.get().min(MAX_THREAD_COUNT)))
        .build()
        .map_err(|error| Error::new_err(format!("cannot create a thread pool: {error}")))
}

/// Rayon's global pool is not used, since a forked process has none of its parent's threads.
fn get_shared_pool() -> PyResult<Arc<ThreadPool>> {
    static SHARED_POOL: Mutex<Option<ProcessThreadPool>> = Mutex::new(None);
    let mut shared_pool = SHARED_POOL.lock().expect("the pool lock is not poisoned");
    let process_id = process::id();
    // Dropping an inherited pool would signal threads that do not exist in this process.
    mem::forget(shared_pool.take_if(|entry| entry.process_id != process_id));
    if let Some(entry) = &*shared_pool {
        return Ok(entry.pool.clone());
    }
    let pool = Arc::new(create_pool(None)?);
    *shared_pool = Some(ProcessThreadPool { process_id, pool: pool.clone() });
    Ok(pool)
}

/// Python runs signal handlers only on its main thread, so the calling thread polls until `task`
/// ends. An exception from a handler or from `progress_callback` cancels `task`, and is raised once
/// it has stopped.
fn run_in_pool<T: Send>(
    py: Python,
    pool: &ThreadPool,
    progress_callback: Option<&Py<PyAny>>,
    task: impl FnOnce(&TaskReporter) -> Result<T> + Send,
) -> PyResult<Result<T>> {
    let reporter = &TaskReporter::default();
    py.detach(|| {
        let (sender, receiver) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(task(reporter)));
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(result) => return Ok(result),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| reporter.poll_interpreter(py, progress_callback))
                            .inspect_err(|_| {
                                reporter.is_cancelled.store(true, Ordering::Relaxed)
                            })?;
                    }
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(Error::new_err("the worker thread panicked"));
                    }
                }
            }
        })
    })
}

/// Runs `task` in the shared pool.
pub fn run_task<T: Send>(
    py: Python,
    task: impl FnOnce(&TaskReporter) -> Result<T> + Send,
) -> PyResult<T> {
    run_in_pool(py, &*get_shared_pool()?, None, task)?.map_err(convert_error)
}

/// Runs `task`, which processes `row_count` rows. A single row is processed on the calling thread,
/// which saves waking another.
pub fn run_row_task<T: Send>(
    py: Python,
    row_count: usize,
    task: impl FnOnce(&TaskReporter) -> Result<T> + Send,
) -> PyResult<T> {
    if row_count == 1 {
        py.detach(|| task(&TaskReporter::default())).map_err(convert_error)
    } else {
        run_task(py, task)
    }
}

/// Runs `task` in a dedicated pool. In the shared pool, a worker could steal it in the middle of
/// another call, which would then block until `task` ends.
pub fn run_long_task<T: Send>(
    py: Python,
    arguments: &TaskArguments,
    task: impl FnOnce(&TaskReporter) -> Result<T> + Send,
) -> PyResult<T> {
    let pool = create_pool(arguments.thread_count)?;
    run_in_pool(py, &pool, arguments.progress_callback.as_ref(), task)?
        .map_err(create_editcast_error)
}
