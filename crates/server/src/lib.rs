//! The HTTP service: a multi-tenant front end over `editcast-engine`.
//!
//! The async runtime does only network I/O. Inference runs in the worker pools, and each open
//! workspace has a writer thread that commits its changes and follows those of other replicas.
//!
//! It logs with `tracing`. No event may contain a segment's text.

mod access;
mod app;
mod charts;
mod config;
mod connections;
mod extractors;
mod job_scoring;
mod keys;
mod metrics;
mod problem;
mod proxy;
mod records;
mod routes;
mod scoring;
mod tenants;
mod upload;
mod worker_pools;

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use editcast_engine::{DEFAULT_WORKSPACE_NAME, Progress};
#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{ctrl_c, ctrl_close};
use tokio::{net::TcpListener, runtime};

use self::app::AppState;
pub use self::{
    config::{ServeError, ServerConfig},
    keys::{Key, KeyError, Keyring, Scope},
};

/// How long requests in progress may continue after a shutdown signal.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(25);

/// Installs the handlers immediately, so that a signal before the future's first poll is not lost.
fn register_shutdown_signals() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut terminate_signal = signal(SignalKind::terminate())?;
    #[cfg(unix)]
    let mut interrupt_signal = signal(SignalKind::interrupt())?;
    #[cfg(windows)]
    let mut terminate_signal = ctrl_close()?;
    #[cfg(windows)]
    let mut interrupt_signal = ctrl_c()?;
    Ok(async move {
        tokio::select! { _ = terminate_signal.recv() => (), _ = interrupt_signal.recv() => () }
    })
}

async fn run_listener(
    app: Arc<AppState>,
    address: SocketAddr,
    progress: &dyn Progress,
) -> io::Result<()> {
    let connection_limit = connections::raise_connection_limit()?;
    let listener = TcpListener::bind(address).await?;
    let shutdown_signal = register_shutdown_signals()?;
    progress.report_message(&format!("listening on http://{}", listener.local_addr()?));
    // Another workspace resumes its scoring when its jobs are first requested.
    if let Ok(tenant) = app.tenants.get_or_open(DEFAULT_WORKSPACE_NAME).await {
        job_scoring::start_scoring(app.clone(), tenant);
    }
    let router = routes::build_router(app.clone());
    let server = connections::serve_connections(
        listener,
        connection_limit,
        router,
        app.shutdown_token.clone(),
    );
    let shutdown_deadline = async {
        shutdown_signal.await;
        app.shutdown_token.cancel();
        tokio::time::sleep(SHUTDOWN_TIMEOUT).await;
    };
    tokio::select! {
        () = server => (),
        () = shutdown_deadline => tracing::warn!("requests were still in progress {SHUTDOWN_TIMEOUT:?} after the stop signal"),
    }
    Ok(())
}

/// Serves until SIGTERM or Ctrl-C, and then completes the requests in progress.
pub fn serve(config: ServerConfig, progress: &dyn Progress) -> Result<(), ServeError> {
    let ServerConfig { listen_address, thread_count, .. } = config;
    let app = AppState::start(config, progress)?;
    let runtime =
        runtime::Builder::new_multi_thread().worker_threads(thread_count).enable_all().build();
    let result = runtime
        .and_then(|runtime| runtime.block_on(run_listener(app.clone(), listen_address, progress)));
    app.tenants.close_all_tenants();
    result.map_err(|error| ServeError::Listen(listen_address, error))
}
