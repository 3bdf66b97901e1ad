//! Rewrites every table of a schema, so that no deleted row remains in its files or statistics.
//!
//! VACUUM FULL keeps the dead rows that any older transaction, replication slot or standby might see.
//! So the live rows are copied out, and copied back after a TRUNCATE. COPY FREEZE makes them visible to
//! older snapshots, such as a starting pg_dump's, which would see empty tables after a plain INSERT.

use std::{
    fs::File,
    io::{BufRead, BufReader, BufWriter, Seek, Write},
    pin::pin,
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};
use tokio_postgres::Client;

use super::statistics::{DISABLE_TEXT_STATISTICS, delete_stale_statistics};
use crate::{StoreError, sql::Result};

const TABLE_LOCK_TIMEOUT: Duration = Duration::from_secs(10);
/// Readers queue behind a waiting lock request, and this pause lets them through.
const LOCK_RETRY_DELAY: Duration = Duration::from_millis(100);
const COPY_BUFFER_BYTES: usize = 1 << 18;

/// Lists the tables so that each follows those that its foreign keys reference.
const TABLES_QUERY: &str = "
    WITH RECURSIVE dependents (table_id, path) AS (
        SELECT oid, ARRAY[oid] FROM pg_class
        WHERE relnamespace = $1::text::regnamespace AND relkind = 'r'
        UNION ALL
        SELECT conrelid, path || conrelid FROM dependents JOIN pg_constraint ON confrelid = table_id
        WHERE connamespace = $1::text::regnamespace AND conrelid <> ALL (path))
    SELECT table_id::regclass::text FROM dependents
    GROUP BY table_id ORDER BY max(cardinality(path)), table_id";

const LOCK_HOLDERS_QUERY: &str = "
    SELECT coalesce(string_agg(DISTINCT coalesce(pid::text, 'a prepared transaction'), ', '), 'none now')
    FROM pg_locks JOIN pg_class ON pg_class.oid = relation
    WHERE relnamespace = $1::text::regnamespace AND granted AND pid IS DISTINCT FROM pg_backend_pid()
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

/// The live rows of one table, in an unnamed temporary file.
struct TableCopy<'a> {
    table: &'a str,
    file: File,
    is_empty: bool,
}

/// Each attempt has two steps, on either side of the default `deadlock_timeout` of 1 s. The first
/// blocks no reader and waits longer, since only then does PostgreSQL cancel an autovacuum. The second
/// ends sooner, since readers lock the tables in any order and PostgreSQL could abort one.
async fn lock_tables(client: &Client, schema: &str, table_list: &str) -> Result<()> {
    let deadline = Instant::now() + TABLE_LOCK_TIMEOUT;
    let attempt = format!(
        "SAVEPOINT attempt;
         SET LOCAL lock_timeout = 2000; LOCK TABLE {table_list} IN SHARE UPDATE EXCLUSIVE MODE;
         SET LOCAL lock_timeout = 100; LOCK TABLE {table_list} IN ACCESS EXCLUSIVE MODE;
         SET LOCAL lock_timeout = {}; RELEASE attempt",
        TABLE_LOCK_TIMEOUT.as_millis()
    );
    while Instant::now() < deadline {
        match client.batch_execute(&attempt).await.map_err(StoreError::from) {
            Err(StoreError::Busy) => {
                client.batch_execute("ROLLBACK TO attempt; RELEASE attempt").await?;
                tokio::time::sleep(LOCK_RETRY_DELAY).await;
            }
            result => return result,
        }
    }
    let holders: String = client.query_one(LOCK_HOLDERS_QUERY, &[&schema]).await?.try_get(0)?;
    Err(StoreError::Unavailable(format!(
        "open transactions held locks on the tables for {TABLE_LOCK_TIMEOUT:?}; their process ids: {holders}"
    )))
}

impl<'a> TableCopy<'a> {
    async fn read(client: &Client, table: &'a str) -> Result<Self> {
        let emptiness_query = format!("SELECT NOT EXISTS (SELECT FROM {table})");
        let is_empty = client.query_one(&emptiness_query, &[]).await?.try_get(0)?;
        let mut writer = BufWriter::with_capacity(COPY_BUFFER_BYTES, tempfile::tempfile()?);
        let statement = format!("COPY {table} TO STDOUT (FORMAT binary)");
        let mut chunks = pin!(client.copy_out(&statement).await?);
        while let Some(chunk) = chunks.try_next().await? {
            writer.write_all(&chunk)?;
        }
        let mut file = writer.into_inner().map_err(std::io::Error::from)?;
        file.rewind()?;
        Ok(Self { table, file, is_empty })
    }

    async fn restore(self, client: &Client) -> Result<()> {
        let statement = format!("COPY {} FROM STDIN (FORMAT binary, FREEZE)", self.table);
        let mut sink = pin!(client.copy_in(&statement).await?);
        let mut reader = BufReader::with_capacity(COPY_BUFFER_BYTES, self.file);
        while !reader.fill_buf()?.is_empty() {
            let chunk = Bytes::copy_from_slice(reader.buffer());
            reader.consume(chunk.len());
            sink.send(chunk).await?;
        }
        sink.finish().await?;
        Ok(())
    }
}

/// Runs in an open transaction that holds the workspace's write lock, and commits it.
pub(super) async fn rewrite_tables(client: &Client, schema: &str) -> Result<()> {
    let rows = client.query(TABLES_QUERY, &[&schema]).await?;
    let tables = Vec::from_iter(rows.iter().map(|row| row.get::<_, &str>(0)));
    let table_list = tables.join(", ");
    lock_tables(client, schema, &table_list).await?;
    // A row security policy then causes an error, where it would omit rows from the copy.
    client.batch_execute("SET LOCAL row_security = off").await?;
    let mut copies = Vec::new();
    for table in tables {
        copies.push(TableCopy::read(client, table).await?);
    }
    client.batch_execute(&format!("TRUNCATE {table_list}")).await?;
    client.batch_execute(DISABLE_TEXT_STATISTICS).await?;
    let mut had_stale_statistics = false;
    for copy in &copies {
        had_stale_statistics |= delete_stale_statistics(client, copy.table, copy.is_empty).await?;
    }
    for copy in copies {
        copy.restore(client).await?;
    }
    client.batch_execute(&format!("ANALYZE {table_list}; COMMIT")).await?;
    if had_stale_statistics {
        // Removes their dead rows. PostgreSQL skips it unless the role owns the database.
        client.batch_execute("VACUUM FULL pg_catalog.pg_statistic").await?;
    }
    Ok(())
}
