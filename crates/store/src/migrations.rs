//! The workspace's tables, as the steps that lead from an empty file to today's format.
//!
//! A released step is never edited. Add one, and a fixture of the format before it.

use rusqlite::Connection;

use crate::StoreError;

/// "ECST" in ASCII, which marks a SQLite file as a workspace.
const APPLICATION_ID: u32 = 0x4543_5354;

const STEPS: [&str; 1] = ["
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
    CREATE TABLE events (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        identity BLOB NOT NULL,
        supersedes INTEGER,
        feedback TEXT NOT NULL
    ) STRICT;
    CREATE INDEX events_by_identity ON events (identity);
    CREATE TABLE snapshots (key TEXT PRIMARY KEY, bytes INTEGER NOT NULL) STRICT;
    CREATE TABLE snapshot_chunks (
        key TEXT NOT NULL,
        position INTEGER NOT NULL,
        checksum INTEGER NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (key, position)
    ) STRICT;
"];

/// The format that this release writes.
pub const FORMAT_VERSION: u32 = STEPS.len() as u32;

/// The file's format; 0 for a file with nothing in it yet.
pub(crate) fn version(connection: &Connection) -> Result<u32, StoreError> {
    let (id, version, tables): (i64, u32, u32) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    match version {
        0 if tables == 0 => Ok(0),
        _ if id != i64::from(APPLICATION_ID) => Err(StoreError::NotAWorkspace),
        ..=FORMAT_VERSION => Ok(version),
        _ => Err(StoreError::Newer(version)),
    }
}

/// Takes the steps that the file lacks. The caller holds the write lock.
pub(crate) fn migrate(connection: &Connection) -> Result<(), StoreError> {
    for step in &STEPS[version(connection)? as usize..] {
        connection.execute_batch(step)?;
    }
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    Ok(connection.pragma_update(None, "user_version", FORMAT_VERSION)?)
}
