//! Accepts and serves connections, so that stalled clients cannot block others.
//!
//! Timeouts alone are not sufficient: until they expire, enough connections exhaust the file descriptors.
//! So at the limit, a new connection evicts the one that has waited longest for its client.

mod activity;

use std::{collections::HashMap, pin::pin, sync::Arc, time::Duration};

use axum::{Router, serve::Listener};
use hyper::{
    Request,
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::{
    net::TcpListener,
    task::{self, JoinError, JoinSet},
};
use tokio_util::sync::CancellationToken;

use self::activity::TrackedStream;
pub use self::activity::{ConnectionActivity, ConnectionPhase};

const MAX_FILE_DESCRIPTORS: u64 = 16_384;
const EVICTION_RETRY_DELAY: Duration = Duration::from_millis(50);

/// Raises the process's soft limit on file descriptors, and returns how many connections it allows.
/// A quarter of the descriptors is reserved for workspaces, the database and temporary files.
pub fn raise_connection_limit() -> std::io::Result<usize> {
    let descriptor_limit = rlimit::increase_nofile_limit(MAX_FILE_DESCRIPTORS)?;
    Ok(descriptor_limit.min(MAX_FILE_DESCRIPTORS) as usize * 3 / 4)
}

async fn serve_connection(stream: TrackedStream, router: Router, shutdown: CancellationToken) {
    let activity = stream.activity.clone();
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: Request<Incoming>| {
        let activity = activity.clone();
        activity.set_phase(ConnectionPhase::Processing);
        request.extensions_mut().insert(activity.clone());
        let response = router.call(request);
        async move {
            let response = response.await;
            activity.set_phase(ConnectionPhase::Idle);
            response
        }
    });
    let serve_requests = async {
        let mut connection =
            pin!(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        // An error here is caused by the client: a reset, or a malformed request that hyper has rejected.
        if shutdown.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            _ = connection.await;
        }
    };
    tokio::select! {
        () = serve_requests => (),
        () = activity.wait_for_timeout() => (),
        () = activity.eviction_token.cancelled() => (),
    }
}

#[derive(Default)]
struct OpenConnections {
    tasks: JoinSet<()>,
    activities: HashMap<task::Id, Arc<ConnectionActivity>>,
}

impl OpenConnections {
    fn remove_finished_task(&mut self, result: Result<(task::Id, ()), JoinError>) {
        self.activities.remove(&result.map_or_else(|error| error.id(), |(id, ())| id));
    }

    /// Returns once fewer than `limit` are open. It never evicts a request that is being processed.
    async fn evict_until_below_limit(&mut self, limit: usize) {
        while let Some(result) = self.tasks.try_join_next_with_id() {
            self.remove_finished_task(result);
        }
        while self.activities.len() >= limit {
            let waiting_connections = self
                .activities
                .values()
                .filter_map(|activity| Some((activity.get_wait_start()?, activity)));
            if let Some((_, oldest_activity)) =
                waiting_connections.min_by_key(|(wait_start, _)| *wait_start)
            {
                oldest_activity.eviction_token.cancel();
            }
            let next_finished_task = self.tasks.join_next_with_id();
            if let Ok(Some(result)) =
                tokio::time::timeout(EVICTION_RETRY_DELAY, next_finished_task).await
            {
                self.remove_finished_task(result);
            }
        }
    }
}

/// Serves until `shutdown` is cancelled and the requests in progress are complete.
pub async fn serve_connections(
    mut listener: TcpListener,
    connection_limit: usize,
    router: Router,
    shutdown: CancellationToken,
) {
    let mut connections = OpenConnections::default();
    // axum's `accept` retries after an error.
    while let Some((stream, _)) =
        shutdown.run_until_cancelled(Listener::accept(&mut listener)).await
    {
        connections.evict_until_below_limit(connection_limit).await;
        _ = stream.set_nodelay(true);
        let activity = Arc::new(ConnectionActivity::new());
        let stream = TrackedStream { stream, activity: activity.clone() };
        let task =
            connections.tasks.spawn(serve_connection(stream, router.clone(), shutdown.clone()));
        connections.activities.insert(task.id(), activity);
    }
    drop(listener);
    while connections.tasks.join_next().await.is_some() {}
}
