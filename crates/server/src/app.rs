//! The state that all requests share.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, MutexGuard, RwLock, RwLockReadGuard,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Instant,
};

use editcast_engine::{DecisionPolicy, Progress, WorkspaceOverrides};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::{
    config::{ServeError, ServerConfig},
    keys::{Key, KeyError, Keyring},
    metrics::ServerMetrics,
    tenants::{POLL_INTERVAL, TenantRegistry},
    upload::MEMORY_BUDGET_BYTES,
    worker_pools::WorkerPools,
};

struct KeyringState {
    keyring: Keyring,
    last_load_time: Instant,
}

pub struct AppState {
    pub tenants: TenantRegistry,
    pub worker_pools: WorkerPools,
    pub metrics: Arc<ServerMetrics>,
    /// The default workspace's policy.
    pub policy: DecisionPolicy,
    /// The model and learner of new workspaces.
    pub workspace_overrides: WorkspaceOverrides,
    pub is_database_up: AtomicBool,
    /// Whether the server listens on a loopback address.
    pub is_loopback: bool,
    /// One permit for each byte of request bodies that may be in memory.
    pub upload_budget: Arc<Semaphore>,
    pub shutdown_token: CancellationToken,
    keyring_state: Mutex<KeyringState>,
    /// A cache, which remains in use while the database is down.
    keys_by_hash: RwLock<HashMap<String, Key>>,
}

impl AppState {
    /// Opens the default workspace, and starts the worker and maintenance threads.
    pub fn start(config: ServerConfig, progress: &dyn Progress) -> Result<Arc<Self>, ServeError> {
        let ServerConfig { address, workspace_overrides, policy, listen_address, thread_count } =
            config;
        let keyring = Keyring::open(&address)?;
        let keys_by_hash = keyring.load_keys()?;
        let is_loopback = listen_address.ip().is_loopback();
        if keys_by_hash.is_empty() && !is_loopback {
            return Err(ServeError::NoKeys(listen_address));
        }
        let app = Arc::new(Self {
            tenants: TenantRegistry::start(
                address,
                &workspace_overrides,
                policy.clone(),
                progress,
            )?,
            worker_pools: WorkerPools::new(thread_count),
            metrics: Arc::new(ServerMetrics::new()),
            policy,
            workspace_overrides: WorkspaceOverrides { client: None, ..workspace_overrides },
            is_database_up: true.into(),
            is_loopback,
            upload_budget: Arc::new(Semaphore::new(MEMORY_BUDGET_BYTES)),
            shutdown_token: CancellationToken::new(),
            keyring_state: Mutex::new(KeyringState { keyring, last_load_time: Instant::now() }),
            keys_by_hash: RwLock::new(keys_by_hash),
        });
        let shared_app = app.clone();
        thread::spawn(move || shared_app.run_maintenance_loop());
        Ok(app)
    }

    /// Reloads the keys, which also checks the database, and closes idle workspaces.
    fn run_maintenance_loop(&self) {
        while !self.shutdown_token.is_cancelled() {
            thread::sleep(POLL_INTERVAL);
            let result = self.reload_keys(Instant::now());
            let was_database_up = self.is_database_up.swap(result.is_ok(), Ordering::Relaxed);
            match result {
                Ok(()) if was_database_up => self.tenants.close_idle_tenants(),
                Ok(()) => tracing::info!("the database is available again"),
                Err(error) if was_database_up => {
                    tracing::error!("feedback is rejected until the database is available: {error}")
                }
                // No workspace is closed during an outage, since it could not be reopened.
                Err(_) => {}
            }
        }
    }

    fn lock_keyring(&self) -> MutexGuard<'_, KeyringState> {
        self.keyring_state.lock().expect("the keyring lock is not poisoned")
    }

    /// Locks the cached keys for reading.
    pub fn read_cached_keys(&self) -> RwLockReadGuard<'_, HashMap<String, Key>> {
        self.keys_by_hash.read().expect("the key cache lock is not poisoned")
    }

    /// Reloads the cached keys, unless a load has started after `min_load_time`. Concurrent requests
    /// therefore share one load.
    pub fn reload_keys(&self, min_load_time: Instant) -> Result<(), KeyError> {
        let KeyringState { keyring, last_load_time } = &mut *self.lock_keyring();
        if *last_load_time <= min_load_time {
            let start_time = Instant::now();
            // A failure counts as a load, so that the waiting requests do not each wait for a timeout.
            let keys = keyring.load_keys().inspect_err(|_| *last_load_time = Instant::now())?;
            *self.keys_by_hash.write().expect("the key cache lock is not poisoned") = keys;
            *last_load_time = start_time;
        }
        Ok(())
    }

    /// Runs `operation` and reloads the cached keys, so that the next request sees its changes.
    pub fn with_keyring<T>(
        &self,
        operation: impl FnOnce(&Keyring) -> Result<T, KeyError>,
    ) -> Result<T, KeyError> {
        let output = operation(&self.lock_keyring().keyring)?;
        self.reload_keys(Instant::now())?;
        Ok(output)
    }
}
