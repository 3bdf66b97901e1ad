//! The phase of a connection and its start time. Timeouts and eviction both depend on it.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard},
    task::{Context, Poll},
    time::{Duration, Instant},
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
};
use tokio_util::sync::CancellationToken;

/// hyper's own header timeout is not used, since it also applies to idle connections.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
/// Above the 60 s that load balancers commonly use, so that they close an idle connection first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(75);
const TIMEOUT_CHECK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub enum ConnectionPhase {
    ReadingHeaders,
    /// The body's reader applies the timeouts, so that it can respond with 408.
    ReadingBody,
    /// The only phase in which the server does not wait for the client.
    Processing,
    /// Waiting for the client to read the response, or to send the next request.
    Idle,
}

struct PhaseState {
    phase: ConnectionPhase,
    start_time: Instant,
}

pub struct ConnectionActivity {
    state: Mutex<PhaseState>,
    pub eviction_token: CancellationToken,
}

impl ConnectionActivity {
    pub fn new() -> Self {
        let state =
            PhaseState { phase: ConnectionPhase::ReadingHeaders, start_time: Instant::now() };
        Self { state: Mutex::new(state), eviction_token: CancellationToken::new() }
    }

    fn lock_state(&self) -> MutexGuard<'_, PhaseState> {
        self.state.lock().expect("the activity lock is not poisoned")
    }

    pub fn set_phase(&self, phase: ConnectionPhase) {
        *self.lock_state() = PhaseState { phase, start_time: Instant::now() };
    }

    /// When the server began to wait for the client; `None` while it is processing.
    pub fn get_wait_start(&self) -> Option<Instant> {
        let state = self.lock_state();
        (state.phase != ConnectionPhase::Processing).then_some(state.start_time)
    }

    fn has_timed_out(&self) -> bool {
        let state = self.lock_state();
        match state.phase {
            ConnectionPhase::ReadingHeaders => state.start_time.elapsed() >= HEADER_TIMEOUT,
            ConnectionPhase::Idle => state.start_time.elapsed() >= IDLE_TIMEOUT,
            ConnectionPhase::ReadingBody | ConnectionPhase::Processing => false,
        }
    }

    pub async fn wait_for_timeout(&self) {
        while !self.has_timed_out() {
            tokio::time::sleep(TIMEOUT_CHECK_INTERVAL).await;
        }
    }

    /// Only the first bytes of a request restart the timer, so trickled headers time out too.
    fn record_read(&self) {
        let phase = self.lock_state().phase;
        if phase == ConnectionPhase::Idle {
            self.set_phase(ConnectionPhase::ReadingHeaders);
        }
    }

    fn record_write(&self) {
        let phase = self.lock_state().phase;
        if matches!(phase, ConnectionPhase::Idle | ConnectionPhase::ReadingHeaders) {
            self.set_phase(ConnectionPhase::Idle);
        }
    }
}

/// A socket that records its reads and writes in an [`ConnectionActivity`].
pub struct TrackedStream {
    pub stream: TcpStream,
    pub activity: Arc<ConnectionActivity>,
}

impl AsyncRead for TrackedStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_read(context, buffer);
        if poll.is_ready() {
            self.activity.record_read();
        }
        poll
    }
}

impl AsyncWrite for TrackedStream {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(buffer)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffers: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.stream).poll_write_vectored(context, buffers);
        if poll.is_ready() {
            self.activity.record_write();
        }
        poll
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
