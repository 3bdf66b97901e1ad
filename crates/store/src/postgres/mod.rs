//! The PostgreSQL backend: one schema per workspace.
//!
//! Sequence numbers can commit out of order, and a reader that follows the log would then
//! permanently skip the late event. So an advisory lock serializes a workspace's writers, as
//! SQLite's write lock does.

mod config;
mod connection;
mod host_name;
mod parameters;
mod pool;
mod statistics;
mod tls;
mod verifier;
mod wipe;

use std::{
    cell::RefCell,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio_postgres::{Row, types::ToSql};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::pool::ConnectionPool;
use self::{connection::Connection, pool::PooledConnection};
use crate::{
    FORMAT_VERSION, StoreError, Transaction,
    migrations::POSTGRES_MIGRATIONS,
    sql::{Result, RowCallback, SqlRow, SqlTransaction, SqlValue},
};

pub(crate) struct PostgresSchema {
    pool: Arc<ConnectionPool>,
    /// The schema name as a quoted identifier.
    name: String,
}

struct PostgresTransaction<'a> {
    pool: &'a ConnectionPool,
    /// `None` only in `drop`.
    connection: RefCell<Option<PooledConnection>>,
    is_committed: bool,
}

impl PostgresSchema {
    /// Opens the workspace `name`; `None` if it does not exist and `should_create` is
    /// false.
    pub fn open(
        pool: &Arc<ConnectionPool>,
        name: &str,
        should_create: bool,
    ) -> Result<Option<Self>> {
        let schema = Self { pool: pool.clone(), name: format!("\"editcast_{name}\"") };
        let version = schema.read_format_version(&schema.begin_read()?)?;
        match version {
            0 if should_create => {}
            0 => return Ok(None),
            _ => return Ok(Some(schema)),
        }
        let transaction = schema.begin_write(None, || ())?;
        transaction.execute(&format!("CREATE SCHEMA IF NOT EXISTS {}", schema.name), &[])?;
        transaction.0.apply_migrations(schema.read_format_version(&transaction)?)?;
        transaction.commit()?;
        Ok(Some(schema))
    }

    fn read_format_version(&self, transaction: &Transaction) -> Result<u32> {
        // Queries the catalog directly, since a cached lookup can miss a table that was committed
        // while waiting for the lock.
        let query = "SELECT count(*) FROM pg_catalog.pg_tables WHERE schemaname::text = $1 AND tablename = 'settings'";
        if transaction.query_rows(query, &[SqlValue::Text(self.name.trim_matches('"'))], |row| {
            row.get_number(0)
        })? == [0]
        {
            return Ok(0);
        }
        let query = format!("SELECT value FROM {}.settings WHERE name = 'format'", self.name);
        match transaction
            .query_rows(&query, &[], |row| Ok(row.get_text(0)?.parse().ok()))?
            .pop()
            .flatten()
        {
            Some(version) if version > FORMAT_VERSION => {
                Err(StoreError::UnsupportedVersion(version))
            }
            version => version.ok_or(StoreError::NotAWorkspace),
        }
    }

    fn begin_transaction(&self, mode: &str) -> Result<PostgresTransaction<'_>> {
        let connection = RefCell::new(Some(self.pool.get_connection()?));
        let transaction = PostgresTransaction { pool: &self.pool, connection, is_committed: false };
        transaction.execute_batch(&format!(
            "BEGIN ISOLATION LEVEL {mode}; SET LOCAL search_path = {}",
            self.name
        ))?;
        Ok(transaction)
    }

    pub fn begin_read(&self) -> Result<Transaction<'_>> {
        Ok(Transaction(Box::new(self.begin_transaction("REPEATABLE READ READ ONLY")?)))
    }

    pub fn begin_write(
        &self,
        timeout: Option<Duration>,
        on_wait: impl FnOnce(),
    ) -> Result<Transaction<'_>> {
        Ok(Transaction(Box::new(self.begin_with_advisory_lock(timeout, on_wait)?)))
    }

    fn begin_with_advisory_lock(
        &self,
        timeout: Option<Duration>,
        on_wait: impl FnOnce(),
    ) -> Result<PostgresTransaction<'_>> {
        let lock_key = xxh3_64(self.name.as_bytes()) >> 1;
        let lock_statements = format!(
            "SET LOCAL lock_timeout = 500; SELECT pg_advisory_xact_lock({lock_key}); SET LOCAL lock_timeout = 0"
        );
        let start_time = Instant::now();
        let mut on_wait = Some(on_wait);
        loop {
            let transaction = self.begin_transaction("READ COMMITTED")?;
            match transaction.execute_batch(&lock_statements) {
                Err(StoreError::Busy)
                    if timeout.is_none_or(|limit| start_time.elapsed() < limit) =>
                {
                    if let Some(on_wait) = on_wait.take() {
                        on_wait();
                    }
                }
                result => return result.map(|()| transaction),
            }
        }
    }

    pub fn wipe_deleted(&self) -> Result<()> {
        let rewrite_tables = || {
            let mut transaction = self.begin_with_advisory_lock(None, || ())?;
            transaction.run_on_connection(async |connection| {
                wipe::rewrite_tables(&connection.client, &self.name).await
            })?;
            transaction.is_committed = true;
            Ok(())
        };
        rewrite_tables().map_err(|error: StoreError| StoreError::NotWiped(error.to_string()))
    }
}

impl PostgresTransaction<'_> {
    fn run_on_connection<T>(
        &self,
        operation: impl AsyncFnOnce(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        let mut connection = self.connection.borrow_mut();
        self.pool.block_on(operation(connection.as_mut().expect("the transaction is not dropped")))
    }

    fn execute_batch(&self, statements: &str) -> Result<()> {
        self.run_on_connection(async |connection| {
            Ok(connection.client.batch_execute(statements).await?)
        })
    }
}

impl SqlTransaction for PostgresTransaction<'_> {
    fn run_statement(
        &self,
        statement: &str,
        values: &[SqlValue],
        visit: RowCallback,
    ) -> Result<()> {
        let values = Vec::from_iter(values.iter().map(|value| match value {
            SqlValue::Number(number) => number as &(dyn ToSql + Sync),
            SqlValue::Text(text) => text,
            SqlValue::Bytes(bytes) => bytes,
        }));
        // The server replans a prepared statement when `search_path` has changed.
        let rows = self.run_on_connection(async |Connection { client, statements, .. }| {
            if !statements.contains_key(statement) {
                statements.insert(statement.into(), client.prepare(statement).await?);
            }
            Ok(client.query(&statements[statement], &values).await?)
        })?;
        for row in &rows {
            visit(row)?;
        }
        Ok(())
    }

    fn insert_event(&self, statement: &str, values: &[SqlValue]) -> Result<u64> {
        let mut number = 0;
        self.run_statement(&format!("{statement} RETURNING number"), values, &mut |row| {
            row.get_number(0).map(|event_number| number = event_number)
        })?;
        Ok(number)
    }

    fn sync_event_sequence(&self) -> Result<()> {
        self.execute_batch(
            "SELECT setval(pg_get_serial_sequence('events', 'number'), max(number)) FROM events",
        )
    }

    fn has_encodings_table(&self, _: bool) -> Result<bool> {
        Ok(true)
    }

    fn read_format_version(&self) -> Result<u32> {
        let mut version = None;
        self.run_statement("SELECT value FROM settings WHERE name = 'format'", &[], &mut |row| {
            row.get_text(0).map(|text| version = text.parse().ok())
        })?;
        version.ok_or(StoreError::NotAWorkspace)
    }

    fn apply_migrations(&self, version: u32) -> Result<()> {
        for migration in &POSTGRES_MIGRATIONS[version as usize..] {
            self.execute_batch(migration)?;
        }
        self.execute_batch(statistics::DISABLE_TEXT_STATISTICS)?;
        self.execute_batch(&format!(
            "INSERT INTO settings VALUES ('format', '{FORMAT_VERSION}')
             ON CONFLICT (name) DO UPDATE SET value = excluded.value"
        ))
    }

    fn commit(mut self: Box<Self>) -> Result<()> {
        // After an error a bare COMMIT rolls back and reports success; the SELECT fails instead.
        self.execute_batch("SELECT 1; COMMIT")?;
        self.is_committed = true;
        Ok(())
    }
}

impl Drop for PostgresTransaction<'_> {
    fn drop(&mut self) {
        if !self.is_committed && self.execute_batch("ROLLBACK").is_err() {
            // Closes the connection, where dropping it would return it to the pool.
            drop(self.connection.take().map(PooledConnection::take));
        }
    }
}

impl SqlRow for Row {
    fn get_optional_number(&self, column_index: usize) -> Result<Option<i64>> {
        Ok(self.try_get(column_index)?)
    }

    fn get_text(&self, column_index: usize) -> Result<&str> {
        Ok(self.try_get(column_index)?)
    }

    fn get_bytes(&self, column_index: usize) -> Result<&[u8]> {
        Ok(self.try_get(column_index)?)
    }
}
