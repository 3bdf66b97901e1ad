//! The server's log.

use std::{thread, time::Duration};

use crate::{generate_rows, support::TestDirectory};

#[test]
fn corrupt_event_is_logged_without_segment_text() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    directory.execute_sql(
        "INSERT INTO events (identity, feedback) VALUES (randomblob(16), '\"Geheimrezept\"')",
    );
    let line = server.wait_for_log_line().unwrap();
    assert!(line.contains("damaged events (event 1)"), "{line}");
    assert!(!line.contains("Geheimrezept"), "{line}");
}

#[test]
fn follow_error_is_logged_once() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    directory.execute_sql("ALTER TABLE events RENAME TO renamed");
    let line = server.wait_for_log_line().unwrap();
    assert!(line.contains("cannot follow the log"), "{line}");
    assert!(line.contains("default"), "{line}");

    // Wait for several polls, none of which may log the error again.
    thread::sleep(Duration::from_secs(1));
    directory.execute_sql("ALTER TABLE renamed RENAME TO events");
    let line = server.wait_for_log_line().unwrap();
    assert!(line.contains("following the log again"), "{line}");
}

#[test]
#[cfg(unix)]
fn snapshot_error_is_logged() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let rows = Vec::from_iter(generate_rows(0..3));
    assert_eq!(server.create_client().post_segments("feedback", &rows).unwrap().status, 200);
    let trigger = "CREATE TRIGGER reject BEFORE INSERT ON snapshot_chunks BEGIN SELECT RAISE(ABORT, 'disk is full'); END";
    directory.execute_sql(trigger);
    let process_id = server.process.id().to_string();
    assert!(std::process::Command::new("kill").arg(process_id).status().unwrap().success());
    let line = server.wait_for_log_line().unwrap();
    assert!(line.contains("cannot save a snapshot"), "{line}");
    assert!(line.contains("disk is full"), "{line}");
}
