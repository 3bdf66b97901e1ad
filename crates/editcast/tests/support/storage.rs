//! The storage tests that both SQLite and PostgreSQL must pass.

use std::{io::Read, thread, time::Duration};

use editcast_engine::record::{Feedback, Segment, SegmentIdentity};
use editcast_lab::service::{ServerProcess, kill_under_load};
use editcast_store::{LogEvent, Store, StoreError, WorkspaceAddress};
use serde_json::{Value, json};

use super::{TestDirectory, assert_contains};

fn create_feedback(job: &str) -> Feedback {
    let mut segment = Segment { source: "a \0 '$1' ü".into(), ..Segment::default() };
    segment.context.job = Some(job.into());
    Feedback { segment, ..Feedback::default() }
}

fn assert_transactions_are_atomic_isolated_and_serialized(address: &WorkspaceAddress) {
    assert!(Store::open(address).unwrap().is_none());
    let [first_store, second_store] = [(); 2].map(|()| Store::open_or_create(address).unwrap());
    let write_transaction = first_store.begin_write(None, || ()).unwrap();
    let identity = SegmentIdentity([1; 16]);
    write_transaction.append_event(identity, &create_feedback("dropped"), None).unwrap();
    assert!(matches!(
        second_store.begin_write(Some(Duration::ZERO), || ()).err(),
        Some(StoreError::Busy)
    ));
    drop(write_transaction);

    let read_transaction = second_store.begin_read().unwrap();
    assert_eq!(read_transaction.count_events_after(0).unwrap(), 0);
    let write_transaction = first_store.begin_write(None, || ()).unwrap();
    let old_event_number =
        write_transaction.append_event(identity, &create_feedback("old"), None).unwrap();
    write_transaction
        .append_event(SegmentIdentity([2; 16]), &create_feedback("other"), None)
        .unwrap();
    write_transaction
        .append_event(identity, &create_feedback("new"), Some(old_event_number))
        .unwrap();
    write_transaction.save_encoding(old_event_number, b"vector").unwrap();
    for (name, value) in [("key:a", "1"), ("key:a", "2"), ("keys", "3")] {
        write_transaction.set_setting(name, Some(value)).unwrap();
    }
    write_transaction.save_snapshot("state", |writer| writer.write_all(&vec![7; 600_000])).unwrap();
    write_transaction.commit().unwrap();
    assert_eq!(read_transaction.count_events_after(0).unwrap(), 0);
    drop(read_transaction);

    let transaction = second_store.begin_write(None, || ()).unwrap();
    let events = transaction.get_events_after(old_event_number, 10).unwrap();
    assert_eq!(events[1].supersedes, Some(old_event_number));
    assert_eq!(
        transaction.get_events(&[events[0].number, old_event_number]).unwrap()[1]
            .decode_feedback()
            .unwrap(),
        create_feedback("old")
    );
    let mut current_feedback = Vec::new();
    let collect_feedback = |event: LogEvent| {
        current_feedback.push(event.decode_feedback()?);
        Ok::<_, StoreError>(())
    };
    transaction.for_each_latest_event(collect_feedback).unwrap();
    assert_eq!(current_feedback, [create_feedback("new"), create_feedback("other")]);
    assert_eq!(
        Vec::from_iter(transaction.get_settings_with_prefix("key:").unwrap()),
        [("a".into(), "2".into())]
    );
    let mut snapshot = vec![0; 600_000];
    transaction.open_snapshot("state").unwrap().unwrap().read_exact(&mut snapshot).unwrap();
    assert!(snapshot.iter().all(|&byte| byte == 7));
    assert!(transaction.open_snapshot("other").unwrap().is_none());
    assert_eq!(transaction.get_encodings(&[old_event_number]).unwrap(), [Some(b"vector".to_vec())]);
    assert_eq!(
        transaction
            .erase_segments(|feedback| *feedback == create_feedback("old"))
            .unwrap()
            .segment_count,
        1
    );
    assert_eq!(transaction.count_events_after(0).unwrap(), 1);
    assert_eq!(transaction.get_encodings(&[old_event_number]).unwrap(), vec![None]);
    transaction.commit().unwrap();
    second_store.wipe_deleted().unwrap();
}

fn assert_copy_behaves_like_original(directory: &TestDirectory, copy_address: &str) {
    directory.run_command("learn delivered.tsv --client acme");
    assert_contains(
        &directory.run_command(&format!("workspace copy --to {copy_address}")),
        "copied 12 post-edits",
    );
    directory.capture_error(&format!("workspace copy --to {copy_address}"));
    for command in [
        "score job.tsv",
        "learn delivered --mt-from pretranslated",
        "workspace forget --translator t2",
        "score job.tsv",
        "workspace export",
        "workspace info",
    ] {
        assert_eq!(
            directory.run_command(command),
            directory.run_command(&format!("{command} --workspace {copy_address}")),
            "{command}"
        );
    }
}

/// Waits until all `servers` are caught up and give equal estimates for one row, and returns those.
pub fn wait_for_consistent_estimates(servers: &[&ServerProcess]) -> Value {
    let rows = [
        json!({"source": "Keep the base dry.", "mt": "Halten Sie die Basis trocken.", "translator": "t1"}),
    ];
    let is_caught_up = |server: &&ServerProcess| {
        let response = server.create_client().send_request("/v1/workspace", &[]).unwrap();
        response.parse_json()["caught_up"] == true
    };
    let request_estimates = |server: &&ServerProcess| {
        let response = server.create_client().post_segments("estimate", &rows).unwrap();
        response.parse_json()["estimates"].take()
    };
    for _ in 0..1_500 {
        let are_all_caught_up = servers.iter().all(is_caught_up);
        let estimates = Vec::from_iter(servers.iter().map(request_estimates));
        if are_all_caught_up
            && estimates.iter().all(|replica_estimates| *replica_estimates == estimates[0])
        {
            return estimates[0].clone();
        }
        thread::sleep(Duration::from_millis(20));
    }
    panic!("the replicas' estimates did not converge within 30 s")
}

/// Posts 30 post-edits to each of `servers` concurrently. Their ids overlap, so some supersede others.
pub fn post_feedback_concurrently(servers: &[&ServerProcess], job: &str) {
    let post_rows = |server_index: usize| {
        let client = servers[server_index].create_client();
        for id in 0..30 {
            let insertion = " gut".repeat((server_index + id) % 3);
            let row = json!({
                "id": id + 10 * server_index,
                "job": job,
                "source": "Keep the base dry.",
                "mt": "Halten Sie die Basis trocken.",
                "post_edit": format!("Halten Sie den Sockel{insertion} trocken."),
                "translator": "t1",
            });
            assert_eq!(client.post_segments("feedback", &[row]).unwrap().status, 200);
        }
    };
    thread::scope(|scope| {
        for server_index in 0..servers.len() {
            scope.spawn(move || post_rows(server_index));
        }
    });
}

fn assert_replicas_converge_after_feedback_and_forget(directory: &TestDirectory, workspace: &str) {
    let start_replica = || directory.start_server_with_options(&format!("--workspace {workspace}"));
    let [first_replica, second_replica] = [start_replica(), start_replica()];
    post_feedback_concurrently(&[&first_replica, &second_replica], "kept");
    let initial_estimates =
        wait_for_consistent_estimates(&[&first_replica, &second_replica, &start_replica()]);
    post_feedback_concurrently(&[&first_replica, &second_replica], "secret");
    assert_ne!(
        wait_for_consistent_estimates(&[&first_replica, &second_replica]),
        initial_estimates
    );
    assert_eq!(
        first_replica
            .create_client()
            .send_request("POST /v1/forget", br#"{"job": "secret"}"#)
            .unwrap()
            .parse_json()["forgotten"],
        40
    );
    assert_eq!(
        wait_for_consistent_estimates(&[&first_replica, &second_replica, &start_replica()]),
        initial_estimates
    );
}

/// The workspace is too large to be replayed within a request.
fn assert_replicas_converge_after_background_replay(directory: &TestDirectory, workspace: &str) {
    let create_row = |id: usize, word_count: usize| {
        let post_edit = format!("Halten Sie den Sockel {id}{} trocken.", " gut".repeat(word_count));
        json!({"id": id, "source": format!("Keep base {id} dry."), "mt": format!("Halten Sie die Basis {id} trocken."), "post_edit": post_edit, "confirmed_at": format!("2026-03-0{}", 1 + id / 1_400)})
    };
    let start_replica =
        |workspace: &str| directory.start_server_with_options(&format!("--workspace {workspace}"));
    let [first_replica, second_replica] = [start_replica(workspace), start_replica(workspace)];
    let mut rows = Vec::from_iter((0..2_600).map(|id| create_row(id, id % 3)));
    for chunk in rows.chunks(1_300) {
        assert_eq!(
            first_replica.create_client().post_segments("feedback", chunk).unwrap().status,
            200
        );
    }
    for id in [5, 1_900, 2_599] {
        rows[id] = create_row(id, 9);
        assert_eq!(
            second_replica
                .create_client()
                .post_segments("feedback", &rows[id..=id])
                .unwrap()
                .parse_json()["replaced"],
            1
        );
    }
    assert_eq!(
        first_replica
            .create_client()
            .post_segments("retract", &[rows.remove(1_000)])
            .unwrap()
            .parse_json()["retracted"],
        1
    );
    directory.write_jsonl("final.jsonl", rows);
    directory.run_command("learn final.jsonl --workspace final.db");
    wait_for_consistent_estimates(&[&first_replica, &second_replica, &start_replica("final.db")]);
}

/// Runs all storage tests. `get_address` maps a name to the address of a new workspace.
pub fn run_storage_suite(directory: &TestDirectory, get_address: impl Fn(&str) -> String) {
    assert_transactions_are_atomic_isolated_and_serialized(
        &WorkspaceAddress::parse(get_address("plain")).unwrap(),
    );
    assert_copy_behaves_like_original(directory, &get_address("copy"));
    assert_replicas_converge_after_feedback_and_forget(directory, &get_address("replicated"));
    assert_replicas_converge_after_background_replay(directory, &get_address("corrected"));
    let (acknowledged_count, lost_count) = kill_under_load(
        || directory.create_command(&format!("serve --workspace {}", get_address("killed"))),
        8,
    )
    .unwrap();
    assert!(acknowledged_count > 0);
    assert_eq!(lost_count, 0, "of {acknowledged_count} acknowledged post-edits");
}
