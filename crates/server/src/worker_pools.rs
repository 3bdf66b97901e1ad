//! The thread pools that run the model.
//!
//! Interactive and bulk requests have separate pools, so a few segments never wait for a whole job.
//! A job is queued a few chunks at a time, so jobs are interleaved, and a job stops when its client
//! disconnects.

use std::{
    collections::VecDeque,
    iter,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex,
        mpsc::{Receiver, Sender, channel},
    },
    thread,
};

use editcast_engine::{
    Error, Model, ScoringInput,
    record::{Feedback, Segment},
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::{
    problem::{Problem, Result},
    tenants::Tenant,
    upload::MAX_SMALL_BODY_BYTES,
};

const MAX_INTERACTIVE_SEGMENTS: usize = 4;
const MAX_INTERACTIVE_REQUESTS: usize = 512;
const MAX_BULK_REQUESTS: usize = 32;
/// The number of rows in a work item for a model without an encoder. With one, it is the model's batch size.
const FEATURE_CHUNK_SIZE: usize = 128;

/// A row that contains a segment.
pub trait HasSegment: Send + Sync + 'static {
    fn get_segment(&self) -> &Segment;
}

impl HasSegment for ScoringInput {
    fn get_segment(&self) -> &Segment {
        &self.segment
    }
}

impl HasSegment for Feedback {
    fn get_segment(&self) -> &Segment {
        &self.segment
    }
}

struct EncoderInput {
    model: Model,
    segment: Segment,
}

struct QueuedTask {
    /// Prefetched into the encoding cache, in one batch with the inputs of other queued tasks.
    encoder_inputs: Vec<EncoderInput>,
    callback: Box<dyn FnOnce() + Send>,
}

struct WorkerPool {
    task_sender: Sender<QueuedTask>,
    request_permits: Arc<Semaphore>,
}

pub struct WorkerPools {
    interactive_pool: WorkerPool,
    bulk_pool: WorkerPool,
    thread_count: usize,
}

/// A request's admission to a pool.
pub struct PoolPermit<'a> {
    pool: &'a WorkerPool,
    thread_count: usize,
    _request_permit: OwnedSemaphorePermit,
    _tenant_permit: Option<OwnedSemaphorePermit>,
}

/// Whether `tasks` have encoder inputs, and fewer than a full batch.
fn is_partial_encoder_batch(tasks: &[QueuedTask]) -> bool {
    let input_count: usize = tasks.iter().map(|task| task.encoder_inputs.len()).sum();
    let first_input = tasks.iter().find_map(|task| task.encoder_inputs.first());
    first_input.is_some_and(|input| input_count < input.model.batch_size())
}

/// Waits for one task, and adds queued ones to fill the encoder's batch. Returns `None` once the pool is dropped.
fn receive_tasks(task_receiver: &Mutex<Receiver<QueuedTask>>) -> Option<Vec<QueuedTask>> {
    let task_receiver = task_receiver.lock().ok()?;
    let mut tasks = vec![task_receiver.recv().ok()?];
    while is_partial_encoder_batch(&tasks)
        && let Ok(task) = task_receiver.try_recv()
    {
        tasks.push(task);
    }
    Some(tasks)
}

fn run_worker_loop(task_receiver: &Mutex<Receiver<QueuedTask>>) {
    while let Some(tasks) = receive_tasks(task_receiver) {
        // A panic fails the requests of these tasks, and does not terminate the worker thread.
        _ = catch_unwind(AssertUnwindSafe(|| {
            let inputs = tasks.iter().flat_map(|task| &task.encoder_inputs);
            Model::encode_batch(inputs.map(|input| (&input.model, &input.segment)));
            for task in tasks {
                (task.callback)();
            }
        }));
    }
}

impl WorkerPool {
    fn new(thread_count: usize, max_request_count: usize) -> Self {
        let (task_sender, task_receiver) = channel();
        for task_receiver in iter::repeat_n(Arc::new(Mutex::new(task_receiver)), thread_count) {
            thread::spawn(move || run_worker_loop(&task_receiver));
        }
        Self { task_sender, request_permits: Arc::new(Semaphore::new(max_request_count)) }
    }
}

impl WorkerPools {
    pub fn new(thread_count: usize) -> Self {
        Self {
            interactive_pool: WorkerPool::new(thread_count, MAX_INTERACTIVE_REQUESTS),
            bulk_pool: WorkerPool::new(thread_count, MAX_BULK_REQUESTS),
            thread_count,
        }
    }

    /// Admits a request to the pool for its size. Fails with 429 if that pool is full.
    pub fn acquire_permit(
        &self,
        tenant: &Tenant,
        segment_count: usize,
        body_bytes: usize,
    ) -> Result<PoolPermit<'_>> {
        let try_acquire = |semaphore: &Arc<Semaphore>| {
            semaphore.clone().try_acquire_owned().map_err(|_| Problem::from_overload())
        };
        let is_bulk = segment_count > MAX_INTERACTIVE_SEGMENTS || body_bytes > MAX_SMALL_BODY_BYTES;
        let pool = if is_bulk { &self.bulk_pool } else { &self.interactive_pool };
        Ok(PoolPermit {
            pool,
            thread_count: self.thread_count,
            _request_permit: try_acquire(&pool.request_permits)?,
            _tenant_permit: is_bulk
                .then(|| try_acquire(&tenant.bulk_request_permits))
                .transpose()?,
        })
    }

    /// Admits a request to the bulk pool.
    pub fn acquire_bulk_permit(&self, tenant: &Tenant) -> Result<PoolPermit<'_>> {
        self.acquire_permit(tenant, usize::MAX, 0)
    }
}

impl PoolPermit<'_> {
    /// Queues `task` immediately. It is skipped if the returned future is dropped before it starts.
    fn submit_task<T: Send + 'static>(
        &self,
        encoder_inputs: Vec<EncoderInput>,
        task: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> impl Future<Output = Result<T>> {
        let (result_sender, result_receiver) = oneshot::channel();
        let callback = Box::new(|| {
            if !result_sender.is_closed() {
                _ = result_sender.send(task());
            }
        });
        _ = self.pool.task_sender.send(QueuedTask { encoder_inputs, callback });
        async { result_receiver.await.map_err(Problem::from_internal_error)? }
    }

    /// Runs `task` in the pool.
    pub async fn run_task<T: Send + 'static>(
        &self,
        task: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.submit_task(Vec::new(), task).await
    }

    /// Runs `process_chunk` in the pool on chunks of `rows` that are sized for `model`. It gets the
    /// index of a chunk's first row and the chunk, and returns one result per row.
    ///
    /// Returns the values in row order, or the first error with its row index.
    pub async fn map_chunks<R: HasSegment, T: Send + 'static>(
        &self,
        model: &Model,
        rows: Arc<Vec<R>>,
        process_chunk: impl Fn(usize, &[R]) -> Vec<Result<T, Error>> + Send + Sync + 'static,
    ) -> Result<Vec<T>> {
        let chunk_size = if model.has_encoder() { model.batch_size() } else { FEATURE_CHUNK_SIZE };
        let process_chunk = Arc::new(process_chunk);
        let submit_chunk = |start_index: usize| {
            let range = start_index..rows.len().min(start_index + chunk_size);
            let mut encoder_inputs = Vec::new();
            if model.has_encoder() {
                encoder_inputs.extend(rows[range.clone()].iter().map(|row| EncoderInput {
                    model: model.clone(),
                    segment: row.get_segment().clone(),
                }));
            }
            let rows = rows.clone();
            let process_chunk = process_chunk.clone();
            self.submit_task(encoder_inputs, move || {
                let locate_error = |(result, row_index): (Result<T, Error>, usize)| {
                    result.map_err(|error| Problem::from(error).with_row_index(row_index))
                };
                let results = process_chunk(start_index, &rows[range.clone()]);
                results.into_iter().zip(range).map(locate_error).collect::<Result<Vec<T>>>()
            })
        };
        let mut start_indices = (0..rows.len()).step_by(chunk_size);
        let mut pending_chunks = VecDeque::new();
        let mut values = Vec::with_capacity(rows.len());
        loop {
            let free_slot_count = self.thread_count + 1 - pending_chunks.len();
            pending_chunks.extend(start_indices.by_ref().take(free_slot_count).map(&submit_chunk));
            let Some(oldest_chunk) = pending_chunks.pop_front() else { return Ok(values) };
            values.extend(oldest_chunk.await?);
        }
    }
}
