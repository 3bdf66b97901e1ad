//! The SQLite backend: one file per workspace, with one writer at a time.

use std::{
    path::Path,
    thread,
    time::{Duration, Instant},
};

use rusqlite::{
    Connection, ErrorCode, OpenFlags, Row, ToSql, TransactionBehavior, params_from_iter,
    types::Assign,
};

use crate::{
    StoreError, Transaction, migrations,
    sql::{RowCallback, SqlRow, SqlTransaction, SqlValue},
};

/// The timeout of SQLite's own busy handler.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);
/// The busy timeout of one attempt to take the write lock, after which `on_wait` is called.
const WRITE_LOCK_ATTEMPT_TIMEOUT: Duration = Duration::from_millis(500);
const RETRY_DELAY: Duration = Duration::from_millis(20);

pub(crate) struct SqliteDatabase(Connection);

/// Retries `operation` while the database is busy, up to `timeout`. Calls `on_wait` before the
/// first retry.
fn retry_while_busy<T>(
    mut operation: impl FnMut() -> rusqlite::Result<T>,
    timeout: Option<Duration>,
    on_wait: impl FnOnce(),
) -> rusqlite::Result<T> {
    let mut on_wait = Some(on_wait);
    let start_time = Instant::now();
    loop {
        match operation() {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && timeout.is_none_or(|limit| start_time.elapsed() < limit) =>
            {
                if let Some(on_wait) = on_wait.take() {
                    on_wait();
                }
                thread::sleep(RETRY_DELAY);
            }
            result => return result,
        }
    }
}

impl SqliteDatabase {
    /// Opens the workspace at `path`; `None` if it does not exist.
    pub fn open(path: &Path) -> Result<Option<Self>, StoreError> {
        if !path.try_exists()? {
            return Ok(None);
        }
        let attach_version = |store: Self| Ok((migrations::read_format_version(&store.0)?, store));
        let (version, store) =
            match Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE).and_then(attach_version) {
                // SQLite cannot create its `-wal` and `-shm` files in a read-only directory. If
                // there is no write-ahead log, the database file is complete without them.
                Err(StoreError::Database(error))
                    if matches!(
                        error.sqlite_error_code(),
                        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly)
                    ) && !Path::new(&format!("{}-wal", path.display())).exists() =>
                {
                    attach_version(Self::connect_immutable(path)?)?
                }
                result => result?,
            };
        Ok((version > 0).then_some(store))
    }

    /// Opens the workspace at `path`, creating it if necessary.
    pub fn open_or_create(path: &Path) -> Result<Self, StoreError> {
        Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?
            .create_schema()
    }

    /// Creates an empty workspace that is deleted when it is dropped.
    pub fn create_temporary() -> Result<Self, StoreError> {
        Self(Connection::open("")?).create_schema()
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self, StoreError> {
        // An absolute path cannot be one of SQLite's special names, such as `:memory:`.
        let path = std::path::absolute(path)?;
        let connection =
            Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(32);
        connection.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -4096",
        )?;
        Ok(Self(connection))
    }

    fn connect_immutable(path: &Path) -> Result<Self, StoreError> {
        let path = std::path::absolute(path)?;
        let escaped_path = String::from_iter(
            path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")),
        );
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        Ok(Self(Connection::open_with_flags(format!("file:{escaped_path}?immutable=1"), flags)?))
    }

    /// Creates the tables if the database is empty.
    fn create_schema(self) -> Result<Self, StoreError> {
        if migrations::read_format_version(&self.0)? == 0 {
            // Large pages speed up reading snapshots. The write-ahead log allows reads during a
            // write.
            retry_while_busy(
                || self.0.execute_batch("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL"),
                None,
                || (),
            )?;
            let transaction = self.begin_immediate(None, || ())?;
            transaction.apply_migrations(transaction.read_format_version()?)?;
            transaction.commit()?;
        }
        Ok(self)
    }

    pub fn begin_read(&self) -> Result<Transaction<'_>, StoreError> {
        Ok(Transaction(Box::new(self.0.unchecked_transaction()?)))
    }

    pub fn begin_write(
        &self,
        timeout: Option<Duration>,
        on_wait: impl FnOnce(),
    ) -> Result<Transaction<'_>, StoreError> {
        Ok(Transaction(Box::new(self.begin_immediate(timeout, on_wait)?)))
    }

    fn begin_immediate(
        &self,
        timeout: Option<Duration>,
        on_wait: impl FnOnce(),
    ) -> Result<rusqlite::Transaction<'_>, StoreError> {
        // Appending accesses the identity index randomly, so the page cache should hold it.
        self.0.execute_batch("PRAGMA cache_size = -131072")?;
        self.0.busy_timeout(WRITE_LOCK_ATTEMPT_TIMEOUT)?;
        let begin_transaction =
            || rusqlite::Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate);
        let transaction = retry_while_busy(begin_transaction, timeout, on_wait);
        self.0.busy_timeout(BUSY_TIMEOUT)?;
        Ok(transaction?)
    }

    /// Vacuums the database and truncates its write-ahead log, so that neither contains deleted
    /// data.
    pub fn wipe_deleted(&self) -> Result<(), StoreError> {
        let create_wipe_error = |error: rusqlite::Error| StoreError::NotWiped(error.to_string());
        retry_while_busy(|| self.0.execute_batch("VACUUM"), None, || ())
            .map_err(create_wipe_error)?;
        match self
            .0
            .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))
            .map_err(create_wipe_error)?
        {
            0 => Ok(()),
            _ => Err(StoreError::NotWiped("another process is reading the database".into())),
        }
    }
}

impl SqlTransaction for rusqlite::Transaction<'_> {
    fn run_statement(
        &self,
        statement: &str,
        values: &[SqlValue],
        visit: RowCallback,
    ) -> Result<(), StoreError> {
        let mut statement = self.prepare_cached(statement)?;
        let mut rows = statement.query(params_from_iter(values))?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    fn insert_event(&self, statement: &str, values: &[SqlValue]) -> Result<u64, StoreError> {
        Ok(self.prepare_cached(statement)?.insert(params_from_iter(values))? as u64)
    }

    fn sync_event_sequence(&self) -> Result<(), StoreError> {
        Ok(())
    }

    /// The table is created on first use, so a workspace without it needs no migration and still
    /// opens in a read-only directory.
    fn has_encodings_table(&self, should_create: bool) -> Result<bool, StoreError> {
        if should_create {
            let statement = "CREATE TABLE IF NOT EXISTS encodings (event INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT";
            self.prepare_cached(statement)?.execute([])?;
        }
        Ok(should_create || self.table_exists(None, "encodings")?)
    }

    fn read_format_version(&self) -> Result<u32, StoreError> {
        migrations::read_format_version(self)
    }

    fn apply_migrations(&self, version: u32) -> Result<(), StoreError> {
        migrations::apply_migrations(self, version)
    }

    fn commit(self: Box<Self>) -> Result<(), StoreError> {
        Ok((*self).commit()?)
    }
}

impl ToSql for SqlValue<'_> {
    fn to_sql(&self, assignment: Assign) -> rusqlite::Result<()> {
        match self {
            SqlValue::Number(number) => number.to_sql(assignment),
            SqlValue::Text(text) => (*text).to_sql(assignment),
            SqlValue::Bytes(bytes) => (*bytes).to_sql(assignment),
        }
    }
}

impl SqlRow for Row<'_> {
    fn get_optional_number(&self, column_index: usize) -> Result<Option<i64>, StoreError> {
        Ok(self.get(column_index)?)
    }

    fn get_text(&self, column_index: usize) -> Result<&str, StoreError> {
        Ok(self.get_ref(column_index)?.as_str().map_err(rusqlite::Error::from)?)
    }

    fn get_text_bytes(&self, column_index: usize) -> Result<&[u8], StoreError> {
        Ok(self.get_ref(column_index)?.as_bytes().unwrap_or_default())
    }

    fn get_bytes(&self, column_index: usize) -> Result<&[u8], StoreError> {
        Ok(self.get_ref(column_index)?.as_blob().map_err(rusqlite::Error::from)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn immutable_workspace_allows_reads_and_rejects_writes() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("50% ready?.db");
        let store = SqliteDatabase::open_or_create(&path).unwrap();
        let transaction = store.begin_write(None, || ()).unwrap();
        transaction.set_setting("client", Some("acme")).unwrap();
        transaction.commit().unwrap();
        drop(store);

        let store = SqliteDatabase::connect_immutable(&path).unwrap();
        assert_eq!(
            store.begin_read().unwrap().get_setting("client").unwrap().as_deref(),
            Some("acme")
        );
        assert!(
            store
                .begin_write(None, || ())
                .and_then(|transaction| transaction.set_setting("client", None))
                .is_err()
        );
    }
}
