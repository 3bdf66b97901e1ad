//! Atomicity of `learn` under kills, concurrent commands and a full disk.

use std::{
    fs,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use rusqlite::ErrorCode;

use crate::{
    generate_rows,
    support::{TestDirectory, assert_starts_with},
};

/// A trigger body that stalls the transaction. The blob exceeds SQLite's page cache, which forces
/// uncommitted pages into the write-ahead log, and the query then runs for minutes.
const STALL_STATEMENTS: &str = "
    INSERT INTO padding VALUES (zeroblob(150000000));
    SELECT count(*) FROM (
        WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 1e9)
        SELECT n FROM counter
    );";
/// More than `learn` writes to the write-ahead log before it reaches the trigger.
const MIN_STALLED_WAL_BYTES: u64 = 8 << 20;
const STALL_TIMEOUT: Duration = Duration::from_secs(120);

impl TestDirectory {
    fn get_wal_bytes(&self) -> u64 {
        fs::metadata(self.get_path("editcast.db-wal")).map_or(0, |metadata| metadata.len())
    }

    fn is_write_locked(&self) -> bool {
        let connection = self.open_database();
        connection.busy_timeout(Duration::ZERO).unwrap();
        connection
            .execute_batch("BEGIN IMMEDIATE; ROLLBACK")
            .is_err_and(|error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
    }
}

#[test]
fn learn_killed_inside_write_transaction_stores_nothing() {
    // The first trigger fires halfway through the events, the second after all of them.
    for trigger_event in ["INSERT ON events WHEN new.number = 400", "INSERT ON snapshot_chunks"] {
        let directory = TestDirectory::new();
        directory.write_jsonl("in.jsonl", generate_rows(0..800));
        directory.run_command("learn delivered.tsv");
        let expected = directory.run_command("score job.tsv");
        directory.execute_sql("CREATE TABLE padding (data BLOB)");
        directory.execute_sql(&format!(
            "CREATE TRIGGER stall AFTER {trigger_event} BEGIN {STALL_STATEMENTS} END"
        ));

        let mut child =
            directory.create_command("learn in.jsonl").stdout(Stdio::piped()).spawn().unwrap();
        let deadline = Instant::now() + STALL_TIMEOUT;
        while directory.get_wal_bytes() < MIN_STALLED_WAL_BYTES
            && child.try_wait().unwrap().is_none()
            && Instant::now() < deadline
        {
            thread::sleep(Duration::from_millis(10));
        }
        let was_write_locked = directory.is_write_locked();
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(was_write_locked, "{trigger_event}: {output:?}");
        assert!(directory.get_wal_bytes() >= MIN_STALLED_WAL_BYTES, "{trigger_event}: {output:?}");
        assert!(output.stdout.is_empty(), "{trigger_event}: {output:?}");

        assert_eq!(directory.count_post_edits(), 12.0, "{trigger_event}");
        assert_eq!(directory.run_command("score job.tsv"), expected, "{trigger_event}");
        directory.execute_sql("DROP TRIGGER stall");
        directory.run_command("workspace rebuild");
        assert_eq!(directory.run_command("score job.tsv"), expected, "{trigger_event}");
        assert_starts_with(&directory.run_command("learn in.jsonl"), "800 added");
    }
}

#[test]
fn concurrent_commands_are_serialized() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_rows(0..300));
    thread::scope(|scope| {
        for job in 0..4 {
            let directory = &directory;
            scope.spawn(move || directory.run_command(&format!("learn in.jsonl --job {job}")));
            scope.spawn(|| directory.run_command("score job.tsv"));
        }
    });
    assert_eq!(directory.count_post_edits(), 1200.0);
}

/// Simulates a full disk with a file size limit.
#[cfg(unix)]
#[test]
fn full_disk_fails_without_data_loss() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_rows(0..800));
    directory.run_command("learn delivered.tsv");
    for (max_block_count, command) in [
        (100, "learn in.jsonl"),
        (3000, "learn in.jsonl"),
        (3000, "workspace forget --translator t1"),
    ] {
        let script = format!(
            "trap '' XFSZ; ulimit -f {max_block_count}; exec \"$0\" {command} --workspace editcast.db"
        );
        let mut shell = std::process::Command::new("sh");
        let output = shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_editcast")])
            .current_dir(directory.get_path(""))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        assert!(output.stdout.is_empty(), "{output:?}");
        assert_eq!(directory.count_post_edits(), 12.0);
    }
    assert_starts_with(&directory.run_command("learn in.jsonl"), "800 added");
}
