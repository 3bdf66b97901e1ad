//! Scores the stored jobs of a workspace in the background.

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use editcast_jobs::{JobError, ScoringBatch};
use tokio::sync::Mutex;

use crate::{
    app::AppState,
    problem::{Result, run_blocking_task},
    tenants::Tenant,
    worker_pools::PoolPermit,
};

/// The number of segments per commit. Each takes about a second or less, so progress is visible.
const ENCODER_BATCH_SIZE: u64 = 32;
const FEATURE_BATCH_SIZE: u64 = 512;
const RETRY_DELAY: Duration = Duration::from_secs(2);

/// Limits a workspace to one running scoring task, and one that waits for it.
#[derive(Default)]
pub struct ScoringQueue {
    task_lock: Mutex<()>,
    has_waiting_task: AtomicBool,
}

/// Scores `batch` in the pool of `permit`, and stores the estimates, unless its job has been deleted.
pub async fn score_batch(
    app: &AppState,
    tenant: &Tenant,
    permit: &PoolPermit<'_>,
    mut batch: ScoringBatch,
) -> Result<()> {
    let jobs = tenant.jobs.clone();
    let inputs = Arc::new(mem::take(&mut batch.inputs));
    let score_chunk =
        move |_, chunk: &[_]| jobs.score_segments(chunk).into_iter().map(Ok).collect();
    let estimates =
        permit.map_chunks(&tenant.shared_estimator.get_model(), inputs, score_chunk).await?;
    app.metrics.estimate_count.inc_by(estimates.len() as u64);
    let jobs = tenant.jobs.clone();
    run_blocking_task(move || match jobs.save_estimates(&batch, estimates) {
        Err(JobError::UnknownJob) => Ok(()),
        result => Ok(result?),
    })
    .await
}

/// Scores one batch of each unfinished job, so that a new job need not wait for a long one. Returns
/// whether there was any.
async fn score_next_batches(app: &AppState, tenant: &Tenant) -> Result<bool> {
    let has_encoder = tenant.shared_estimator.get_model().has_encoder();
    let batch_size = if has_encoder { ENCODER_BATCH_SIZE } else { FEATURE_BATCH_SIZE };
    let batches = tenant.with_jobs(move |jobs| jobs.list_pending_batches(batch_size)).await?;
    let has_batches = !batches.is_empty();
    for batch in batches {
        score_batch(app, tenant, &app.worker_pools.acquire_bulk_permit(tenant)?, batch).await?;
    }
    Ok(has_batches)
}

/// Starts a task that runs until all jobs of `tenant` are scored, or the server stops.
pub fn start_scoring(app: Arc<AppState>, tenant: Arc<Tenant>) {
    if tenant.scoring_queue.has_waiting_task.swap(true, Ordering::SeqCst) {
        return;
    }
    tokio::spawn(async move {
        let _guard = tenant.scoring_queue.task_lock.lock().await;
        tenant.scoring_queue.has_waiting_task.store(false, Ordering::SeqCst);
        while !app.shutdown_token.is_cancelled() {
            match score_next_batches(&app, &tenant).await {
                Ok(true) => {}
                Ok(false) => return,
                // The pool is full, or the database is unavailable.
                Err(_) => tokio::time::sleep(RETRY_DELAY).await,
            }
        }
    });
}
