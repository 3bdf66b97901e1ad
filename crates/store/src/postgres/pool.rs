//! The connection pool of one database, which all of its workspaces share.
//!
//! It is deadpool behind a blocking interface. r2d2 needs no runtime, but connects in the background
//! and so reports a wrong password or a stopped server only after its timeout.

use std::{fmt, time::Duration};

use deadpool::managed::{self, Metrics, PoolError, QueueMode, RecycleResult};
use tokio::runtime::{self, Runtime};

use super::{
    config::{ConnectionConfig, get_certificate_directory},
    connection::Connection,
    parameters::ConnectionParameters,
};
use crate::{StoreError, sql::Result};

const MAX_CONNECTIONS: usize = 16;
/// For a free connection, for the health check of an idle one, and for closing.
const POOL_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct ConnectionManager(ConnectionConfig);

pub(super) type PooledConnection = managed::Object<ConnectionManager>;

pub(crate) struct ConnectionPool {
    connections: managed::Pool<ConnectionManager>,
    /// It has no threads: the callers of `block_on` drive it. `None` only in `drop`.
    runtime: Option<Runtime>,
}

impl managed::Manager for ConnectionManager {
    type Type = Connection;
    type Error = StoreError;

    async fn create(&self) -> Result<Connection> {
        Connection::open(&self.0).await
    }

    /// The server may have restarted since the connection was last used.
    async fn recycle(&self, connection: &mut Connection, _: &Metrics) -> RecycleResult<StoreError> {
        Ok(connection.client.batch_execute("").await.map_err(StoreError::from)?)
    }
}

impl ConnectionPool {
    /// Validates the parameters. It connects on first use.
    pub fn new(url: &str) -> Result<Self> {
        let parameters = ConnectionParameters::parse(url, |name| std::env::var(name).ok())?;
        let config = ConnectionConfig::new(parameters, get_certificate_directory().as_deref())?;
        let connections = managed::Pool::builder(ConnectionManager(config))
            .max_size(MAX_CONNECTIONS)
            .queue_mode(QueueMode::Lifo)
            .wait_timeout(Some(POOL_TIMEOUT))
            .recycle_timeout(Some(POOL_TIMEOUT))
            .runtime(deadpool::Runtime::Tokio1)
            .build()
            .expect("the timeouts have a runtime");
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { connections, runtime: Some(runtime) })
    }

    pub(super) fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.as_ref().expect("the pool is not dropped").block_on(future)
    }

    pub(super) fn get_connection(&self) -> Result<PooledConnection> {
        self.block_on(self.connections.get()).map_err(|error| match error {
            PoolError::Backend(error) => error,
            PoolError::Timeout(_) => StoreError::Busy,
            error => StoreError::Unavailable(error.to_string()),
        })
    }
}

impl Drop for ConnectionPool {
    fn drop(&mut self) {
        let Some(runtime) = self.runtime.take() else { return };
        let idle_connections = self.connections.retain(|_, _| false).removed;
        let close_all = async {
            let close_futures = idle_connections.into_iter().map(Connection::close);
            _ = tokio::time::timeout(POOL_TIMEOUT, futures_util::future::join_all(close_futures))
                .await;
        };
        // The dropping thread may belong to another runtime, where blocking panics.
        _ = std::thread::spawn(move || runtime.block_on(close_all)).join();
    }
}

impl fmt::Display for ConnectionPool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ConnectionManager(config) = self.connections.manager();
        let database = config.driver.get_dbname().unwrap_or("");
        write!(formatter, "postgres://{}/{database}", config.endpoints[0])
    }
}
