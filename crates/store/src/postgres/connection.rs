//! Opens one connection: tries each endpoint, with and without TLS as its `sslmode` allows.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
};

use tokio::task::JoinHandle;
use tokio_postgres::{
    Client, NoTls, Socket, Statement,
    config::{LoadBalanceHosts, SslMode as DriverSslMode},
    tls::MakeTlsConnect,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::config::{ConnectionConfig, Endpoint};
use crate::{StoreError, sql::Result};

/// A commit must be durable whatever the database's default, and a replica that has lost its
/// network must not keep a workspace locked.
const SESSION_SETTINGS: &str = "SET synchronous_commit = on; SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3";

pub(super) struct Connection {
    pub client: Client,
    /// Prepared statements by their SQL.
    pub statements: HashMap<String, Statement>,
    io_task: JoinHandle<()>,
}

impl Connection {
    pub async fn open(config: &ConnectionConfig) -> Result<Self> {
        let mut endpoints = Vec::from_iter(&config.endpoints);
        if config.driver.get_load_balance_hosts() == LoadBalanceHosts::Random {
            let hasher = RandomState::new();
            endpoints.sort_by_cached_key(|endpoint| hasher.hash_one(endpoint.to_string()));
        }
        let mut failures = Vec::new();
        for endpoint in endpoints {
            for &uses_tls in endpoint.ssl_mode.get_encryption_order() {
                let attempt = Self::open_endpoint(config, endpoint, uses_tls);
                match tokio::time::timeout(config.connect_timeout, attempt).await {
                    Ok(Ok(connection)) => return Ok(connection),
                    Ok(Err(StoreError::Unavailable(cause))) => {
                        let transport = if uses_tls { "with TLS" } else { "without TLS" };
                        failures.push(format!("{endpoint} {transport}: {cause}"));
                    }
                    // An unreadable certificate file, which no other attempt may bypass.
                    Ok(Err(error)) => return Err(StoreError::Unavailable(error.to_string())),
                    Err(_) => {
                        let timeout = config.connect_timeout;
                        failures
                            .push(format!("{endpoint}: connect_timeout of {timeout:?} expired"));
                        break;
                    }
                }
            }
        }
        if config.tls.mode.is_none() && config.endpoints.iter().any(Endpoint::requires_tls) {
            failures
                .push("sslmode is not set, and defaults to verify-full for a remote host".into());
        }
        Err(StoreError::Unavailable(failures.join("; ")))
    }

    async fn open_endpoint(
        config: &ConnectionConfig,
        endpoint: &Endpoint,
        uses_tls: bool,
    ) -> Result<Self> {
        let mut driver = config.driver.clone();
        driver.host(&endpoint.host).port(endpoint.port);
        if let Some(address) = endpoint.hostaddr {
            driver.hostaddr(address);
        }
        if uses_tls {
            let tls = MakeRustlsConnect::new(config.tls.build_client_config(endpoint.ssl_mode)?);
            Self::start_session(driver.ssl_mode(DriverSslMode::Require), tls).await
        } else {
            Self::start_session(driver.ssl_mode(DriverSslMode::Disable), NoTls).await
        }
    }

    async fn start_session(
        driver: &tokio_postgres::Config,
        tls: impl MakeTlsConnect<Socket, Stream: Send + 'static>,
    ) -> Result<Self> {
        let (client, io) = driver.connect(tls).await?;
        // After an I/O error, the client's calls fail.
        let io_task = tokio::spawn(async { _ = io.await });
        client.batch_execute(SESSION_SETTINGS).await?;
        Ok(Self { client, statements: HashMap::new(), io_task })
    }

    /// Sends the Terminate message, without which the server logs an error.
    pub async fn close(self) {
        drop(self.statements);
        drop(self.client);
        _ = self.io_task.await;
    }
}
