//! Receives request bodies within one memory budget.
//!
//! A body is charged for the bytes that have arrived, not for its declared length, and a slow one is
//! aborted when another needs its memory.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    body::{Bytes, HttpBody},
    extract::Request,
    http::StatusCode,
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{
    connections::{ConnectionActivity, ConnectionPhase},
    problem::{Problem, Result},
};

/// For the bodies of all requests together; the semaphore has a permit per byte.
pub const MEMORY_BUDGET_BYTES: usize = 512 << 20;
/// A body up to this size is not charged, so large uploads cannot block it. It is also parsed
/// on the async runtime, and is eligible for the interactive pool.
pub const MAX_SMALL_BODY_BYTES: usize = 16 << 10;
const STALL_TIMEOUT: Duration = Duration::from_secs(10);
const TOTAL_TIMEOUT: Duration = Duration::from_secs(120);
const RATE_INTERVAL: Duration = Duration::from_secs(1);
/// The rate that a body needs while the budget is exhausted.
const MIN_BYTES_PER_INTERVAL: usize = 256 << 10;
/// Several rate intervals, so that slow bodies are aborted before a waiting one times out.
const BUDGET_WAIT_TIMEOUT: Duration = Duration::from_secs(5);

/// A body, whose memory is charged until it is dropped.
pub struct ReceivedBody {
    pub bytes: Vec<u8>,
    pub permit: Option<OwnedSemaphorePermit>,
}

fn check_body_size(size_bytes: u64, max_mebibytes: usize) -> Result<()> {
    if size_bytes > (max_mebibytes as u64) << 20 {
        return Err(Problem::from_size_limit(format!(
            "the body is over the limit of {max_mebibytes} MiB"
        )));
    }
    Ok(())
}

/// Applies the timeouts and the minimum transfer rate to a body.
struct RateMonitor {
    start_time: Instant,
    last_arrival_time: Instant,
    interval_end: Instant,
    interval_bytes: usize,
}

impl RateMonitor {
    fn new() -> Self {
        let now = Instant::now();
        Self {
            start_time: now,
            last_arrival_time: now,
            interval_end: now + RATE_INTERVAL,
            interval_bytes: 0,
        }
    }

    /// `budget_wait` is the server's delay, so it does not lower the client's rate.
    fn record_arrival(&mut self, byte_count: usize, budget_wait: Duration) {
        self.interval_end += budget_wait;
        self.last_arrival_time = Instant::now();
        self.interval_bytes += byte_count;
    }

    fn check_progress(&mut self, is_blocking_others: bool) -> Result<()> {
        let now = Instant::now();
        if now < self.interval_end {
            return Ok(());
        }
        let is_slow = self.interval_bytes < MIN_BYTES_PER_INTERVAL;
        self.interval_end = now + RATE_INTERVAL;
        self.interval_bytes = 0;
        let cause = if now - self.last_arrival_time >= STALL_TIMEOUT {
            format!("no part of the body arrived for {STALL_TIMEOUT:?}")
        } else if now - self.start_time >= TOTAL_TIMEOUT {
            format!("the body did not arrive within {TOTAL_TIMEOUT:?}")
        } else if is_slow && is_blocking_others {
            "the body arrived too slowly while other requests were waiting for memory".into()
        } else {
            return Ok(());
        };
        Err(Problem::new(StatusCode::REQUEST_TIMEOUT, cause))
    }
}

impl ReceivedBody {
    pub async fn from_request(
        request: Request,
        max_mebibytes: usize,
        budget: &Arc<Semaphore>,
    ) -> Result<Self> {
        let (parts, mut body) = request.into_parts();
        let activity: &Arc<ConnectionActivity> =
            parts.extensions.get().expect("`serve_connection` inserts the activity");
        check_body_size(body.size_hint().lower(), max_mebibytes)?;
        let mut upload = Self { bytes: Vec::new(), permit: None };
        let mut monitor = RateMonitor::new();
        activity.set_phase(ConnectionPhase::ReadingBody);
        loop {
            let next_frame = poll_fn(|context| Pin::new(&mut body).poll_frame(context));
            match tokio::time::timeout_at(monitor.interval_end.into(), next_frame).await {
                Ok(None) => break,
                Ok(Some(Ok(frame))) => {
                    let chunk = frame.into_data().unwrap_or_default();
                    check_body_size((upload.bytes.len() + chunk.len()) as u64, max_mebibytes)?;
                    activity.set_phase(ConnectionPhase::ReadingBody);
                    let arrival_time = Instant::now();
                    upload.append_chunk(&chunk, budget).await?;
                    monitor.record_arrival(chunk.len(), arrival_time.elapsed());
                }
                Ok(Some(Err(_))) => {
                    let cause = "the body is incomplete, or its chunked encoding is invalid";
                    return Err(Problem::new(StatusCode::BAD_REQUEST, cause));
                }
                Err(_) => {}
            }
            // A waiting request takes every permit that is released, so none is available.
            monitor.check_progress(upload.permit.is_some() && budget.available_permits() == 0)?;
        }
        activity.set_phase(ConnectionPhase::Processing);
        Ok(upload)
    }

    async fn append_chunk(&mut self, chunk: &Bytes, budget: &Arc<Semaphore>) -> Result<()> {
        let size_bytes = self.bytes.len() + chunk.len();
        if size_bytes > MAX_SMALL_BODY_BYTES {
            let reserved_bytes = self.permit.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
            let acquisition =
                budget.clone().acquire_many_owned((size_bytes - reserved_bytes) as u32);
            let Ok(Ok(permit)) = tokio::time::timeout(BUDGET_WAIT_TIMEOUT, acquisition).await
            else {
                return Err(Problem::from_overload());
            };
            match &mut self.permit {
                Some(existing_permit) => existing_permit.merge(permit),
                None => self.permit = Some(permit),
            }
        }
        self.bytes.extend_from_slice(chunk);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use axum::body::Body;
    use tokio::io::{AsyncWriteExt, DuplexStream};
    use tokio_util::io::ReaderStream;

    use super::*;

    const BUDGET_BYTES: usize = 64 << 10;

    /// The body stalls after `size_bytes`, until the returned stream is dropped.
    async fn create_request(size_bytes: usize) -> (Request, DuplexStream) {
        let (mut client, server) = tokio::io::duplex(size_bytes);
        client.write_all(&vec![0; size_bytes]).await.unwrap();
        let mut request = Request::new(Body::from_stream(ReaderStream::new(server)));
        request.extensions_mut().insert(Arc::new(ConnectionActivity::new()));
        (request, client)
    }

    #[tokio::test]
    async fn stalled_body_is_aborted_when_another_needs_its_memory() {
        let budget = Arc::new(Semaphore::new(BUDGET_BYTES));
        let (stalled_request, _client) = create_request(BUDGET_BYTES - 1).await;
        let (complete_request, _) = create_request(BUDGET_BYTES / 2).await;
        let delayed_receive = async {
            tokio::time::sleep(RATE_INTERVAL / 2).await;
            ReceivedBody::from_request(complete_request, 1, &budget).await
        };
        let (stalled_result, complete_result) =
            tokio::join!(ReceivedBody::from_request(stalled_request, 1, &budget), delayed_receive);
        assert!(format!("{:?}", stalled_result.err()).contains("too slowly"));
        assert_eq!(complete_result.unwrap().bytes.len(), BUDGET_BYTES / 2);
        assert_eq!(budget.available_permits(), BUDGET_BYTES);
    }

    #[tokio::test]
    async fn body_without_declared_length_is_limited() {
        let budget = Arc::new(Semaphore::new(MEMORY_BUDGET_BYTES));
        let (request, _) = create_request((1 << 20) + 1).await;
        let problem = ReceivedBody::from_request(request, 1, &budget).await.err();
        assert!(format!("{problem:?}").contains("over the limit of 1 MiB"));
    }
}
