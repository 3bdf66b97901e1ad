//! Persistent storage of a workspace's event log, settings, snapshots and jobs.
//!
//! A workspace is one SQLite file or one PostgreSQL schema. All access is through a
//! [`Transaction`], so a reader sees a consistent state, and a writer that is killed or runs out of
//! disk space changes nothing.

mod address;
mod encodings;
mod error;
mod job_segments;
mod jobs;
mod log;
mod migrations;
mod postgres;
mod settings;
mod snapshots;
mod sql;
mod sqlite;

use std::time::Duration;

use self::address::StorageLocation;
pub use self::{
    address::{DEFAULT_WORKSPACE_NAME, WorkspaceAddress},
    error::StoreError,
    job_segments::{SegmentQuery, SegmentRow},
    jobs::{JobErasure, JobRow},
    log::{ErasureSummary, LogEvent},
    migrations::FORMAT_VERSION,
    snapshots::SnapshotReader,
    sql::Transaction,
};

/// An open workspace.
pub struct Store(StoreBackend);

enum StoreBackend {
    Sqlite(sqlite::SqliteDatabase),
    Postgres(postgres::PostgresSchema),
}

impl Store {
    /// Opens the workspace at `address`; `None` if it does not exist.
    pub fn open(address: &WorkspaceAddress) -> Result<Option<Self>, StoreError> {
        let backend = match &address.0 {
            StorageLocation::File(path) => {
                sqlite::SqliteDatabase::open(path)?.map(StoreBackend::Sqlite)
            }
            StorageLocation::Postgres(pool, name) => {
                postgres::PostgresSchema::open(pool, name, false)?.map(StoreBackend::Postgres)
            }
        };
        Ok(backend.map(Self))
    }

    /// Opens the workspace at `address`, creating it if necessary.
    pub fn open_or_create(address: &WorkspaceAddress) -> Result<Self, StoreError> {
        Ok(Self(match &address.0 {
            StorageLocation::File(path) => {
                StoreBackend::Sqlite(sqlite::SqliteDatabase::open_or_create(path)?)
            }
            StorageLocation::Postgres(pool, name) => StoreBackend::Postgres(
                postgres::PostgresSchema::open(pool, name, true)?
                    .ok_or(StoreError::NotAWorkspace)?,
            ),
        }))
    }

    /// Creates an empty workspace that is deleted when it is dropped.
    pub fn create_temporary() -> Result<Self, StoreError> {
        Ok(Self(StoreBackend::Sqlite(sqlite::SqliteDatabase::create_temporary()?)))
    }

    /// Begins a read transaction.
    pub fn begin_read(&self) -> Result<Transaction<'_>, StoreError> {
        match &self.0 {
            StoreBackend::Sqlite(database) => database.begin_read(),
            StoreBackend::Postgres(schema) => schema.begin_read(),
        }
    }

    /// Begins a write transaction. If another process holds the write lock, calls `on_wait` once
    /// and waits up to `timeout`, or indefinitely for `None`.
    pub fn begin_write(
        &self,
        timeout: Option<Duration>,
        on_wait: impl FnOnce(),
    ) -> Result<Transaction<'_>, StoreError> {
        match &self.0 {
            StoreBackend::Sqlite(database) => database.begin_write(timeout, on_wait),
            StoreBackend::Postgres(schema) => schema.begin_write(timeout, on_wait),
        }
    }

    /// Rewrites the workspace's storage, so that it contains no deleted data.
    pub fn wipe_deleted(&self) -> Result<(), StoreError> {
        match &self.0 {
            StoreBackend::Sqlite(database) => database.wipe_deleted(),
            StoreBackend::Postgres(schema) => schema.wipe_deleted(),
        }
    }
}
