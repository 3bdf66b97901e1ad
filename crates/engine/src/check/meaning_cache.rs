//! A bounded cache of the meaning check's results. It stores hashes, and no text.
//!
//! SQLite provides the locking between concurrent runs, and the recovery after an interrupt.

use std::{
    fs, io,
    ops::Range,
    path::Path,
    time::{Duration, SystemTime},
};

use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};

/// The file name carries the schema version.
const FILE_NAME: &str = "meaning-1.db";
/// About 50 MB.
const MAX_ENTRY_COUNT: i64 = 1_000_000;
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);
const SECONDS_PER_DAY: u64 = 86_400;

const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS results (
    key BLOB PRIMARY KEY, p_critical REAL NOT NULL, span_start INTEGER NOT NULL,
    span_end INTEGER NOT NULL, last_used_day INTEGER NOT NULL) WITHOUT ROWID";

/// The model's output for one string, before any threshold is applied.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct MeaningResult {
    pub p_critical: f64,
    /// The bytes of the translation from its first word tagged BAD to its last; empty if none is.
    pub span: Range<u32>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum CacheError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
}

pub(super) struct MeaningCache {
    connection: Connection,
    /// Days since the Unix epoch. With this resolution, repeated runs rewrite nothing.
    current_day: i64,
    max_entry_count: i64,
}

impl MeaningCache {
    pub fn open(directory: &Path) -> Result<Self, CacheError> {
        fs::create_dir_all(directory)?;
        Self::from_connection(Connection::open(directory.join(FILE_NAME))?)
    }

    fn from_connection(connection: Connection) -> Result<Self, CacheError> {
        connection.busy_timeout(LOCK_TIMEOUT)?;
        connection.execute_batch(SCHEMA)?;
        let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let current_day = (elapsed.as_secs() / SECONDS_PER_DAY) as i64;
        Ok(Self { connection, current_day, max_entry_count: MAX_ENTRY_COUNT })
    }

    /// Takes the write lock at once, since upgrading a read lock fails without waiting.
    fn begin_transaction(&self) -> rusqlite::Result<Transaction<'_>> {
        Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)
    }

    /// Returns the result for each of `keys`, and marks the entries as recently used.
    pub fn get_results(&self, keys: &[u128]) -> Result<Vec<Option<MeaningResult>>, CacheError> {
        let transaction = self.begin_transaction()?;
        let mut select = self
            .connection
            .prepare("SELECT p_critical, span_start, span_end FROM results WHERE key = ?1")?;
        let mut update = self.connection.prepare(
            "UPDATE results SET last_used_day = ?2 WHERE key = ?1 AND last_used_day < ?2",
        )?;
        let mut results = Vec::with_capacity(keys.len());
        for key in keys.iter().map(|key| key.to_le_bytes()) {
            update.execute(params![key, self.current_day])?;
            let result = select.query_row([key], |row| {
                Ok(MeaningResult { p_critical: row.get(0)?, span: row.get(1)?..row.get(2)? })
            });
            results.push(result.optional()?);
        }
        transaction.commit()?;
        Ok(results)
    }

    pub fn insert_results(&self, results: &[(u128, MeaningResult)]) -> Result<(), CacheError> {
        let transaction = self.begin_transaction()?;
        let mut insert = self.connection.prepare("REPLACE INTO results VALUES (?, ?, ?, ?, ?)")?;
        for (key, MeaningResult { p_critical, span }) in results {
            let key = key.to_le_bytes();
            insert.execute(params![key, p_critical, span.start, span.end, self.current_day])?;
        }
        Ok(transaction.commit()?)
    }

    /// Deletes the least recently used entries over the limit.
    pub fn evict_entries(&self) -> Result<(), CacheError> {
        self.connection.execute(
            "DELETE FROM results WHERE key IN (SELECT key FROM results ORDER BY last_used_day
             LIMIT max(0, (SELECT count(*) FROM results) - ?))",
            [self.max_entry_count],
        )?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eviction_keeps_recently_used_entries() {
        let connection = Connection::open_in_memory().unwrap();
        let mut cache = MeaningCache::from_connection(connection).unwrap();
        cache.max_entry_count = 2;
        let result = MeaningResult { p_critical: 0.25, span: 1..4 };
        cache.insert_results(&[(1, result.clone()), (2, result.clone())]).unwrap();
        cache.current_day += 1;
        cache.get_results(&[1]).unwrap();
        cache.insert_results(&[(3, result.clone())]).unwrap();
        cache.evict_entries().unwrap();
        let expected = [Some(result.clone()), None, Some(result)];
        assert_eq!(cache.get_results(&[1, 2, 3]).unwrap(), expected);
    }
}
