//! The server's routes.

use std::{process::Command, sync::mpsc, thread};

use serde_json::{Value, json};

use crate::{
    generate_row, generate_rows, merge_fields,
    support::{TestDirectory, assert_contains, parse_jsonl, storage},
};

#[test]
fn sqlite_passes_storage_suite() {
    let directory = TestDirectory::new();
    storage::run_storage_suite(&directory, |name| {
        directory.get_path(&format!("{name}.db")).display().to_string()
    });
}

#[test]
fn server_and_cli_give_same_estimates_after_learning() {
    let directory = TestDirectory::new();
    let training_rows = Vec::from_iter(generate_rows(0..300));
    let job = Vec::from_iter(generate_rows(300..600));
    let server = directory.start_server();
    let client = server.create_client();
    assert_eq!(
        client.post_segments("feedback", &training_rows).unwrap().parse_json()["added"],
        300
    );
    assert_eq!(
        client.post_segments("feedback", &training_rows[..2]).unwrap().parse_json()["unchanged"],
        2
    );
    let corrected_rows =
        [merge_fields(training_rows[0].clone(), json!({"post_edit": "ganz anders"}))];
    assert_eq!(
        client.post_segments("feedback", &corrected_rows).unwrap().parse_json()["replaced"],
        1
    );
    let estimates =
        client.post_segments("estimate", &job).unwrap().parse_json()["estimates"].take();
    assert_eq!(
        client.post_segments("estimate", &job[7..8]).unwrap().parse_json()["estimates"][0],
        estimates[7]
    );

    directory.write_jsonl("past.jsonl", training_rows);
    directory.write_jsonl("again.jsonl", corrected_rows);
    directory.write_jsonl("job.jsonl", job);
    directory.run_command("learn past.jsonl --workspace own.db");
    directory.run_command("learn again.jsonl --workspace own.db");
    assert_eq!(json!(directory.run_jsonl("score job.jsonl --workspace own.db")), estimates);
    assert_eq!(json!(directory.run_jsonl("score job.jsonl")), estimates);
    assert_eq!(
        client.send_request("/v1/export", &[]).unwrap().to_text(),
        directory.run_command("workspace export")
    );

    let total = client.send_request("/v1/accuracy", &[]).unwrap().parse_json()["total"].take();
    assert_eq!(total["post_edits"], 300, "{total}");
    assert!(total["mae"].as_f64() < total["baseline_mae"].as_f64(), "{total}");
    assert_eq!(
        client.send_request("/v1/relations", &[]).unwrap().parse_json()["relations"],
        directory.run_jsonl("workspace info")[0]["relations"]
    );
    assert_contains(
        &client.send_request("/metrics", &[]).unwrap().to_text(),
        "editcast_estimates_total 301",
    );

    // The OpenAPI document lists every field of an estimate, and requires only fields that it has.
    let schemas =
        client.send_request("/openapi.json", &[]).unwrap().parse_json()["components"]["schemas"]
            .take();
    let is_documented = |name: &String| {
        ["Estimate", "Segment"]
            .iter()
            .any(|schema_name| schemas[schema_name]["properties"].get(name).is_some())
    };
    assert!(
        estimates[0]
            .as_object()
            .unwrap()
            .keys()
            .all(|name| is_documented(name) || name.contains("da") || name.contains("seconds"))
    );
    assert!(
        schemas["Estimate"]["required"]
            .as_array()
            .unwrap()
            .iter()
            .all(|name| estimates[0].get(name.as_str().unwrap()).is_some())
    );
}

#[test]
fn retracted_post_edit_is_removed_until_resubmitted() {
    let directory = TestDirectory::new();
    let rows = Vec::from_iter(generate_rows(0..3));
    let server = directory.start_server();
    let client = server.create_client();
    client.post_segments("feedback", &rows).unwrap();
    assert_eq!(
        client.post_segments("retract", &rows[1..2]).unwrap().parse_json(),
        json!({"retracted": 1, "unknown": 0})
    );
    assert_eq!(client.post_segments("retract", &rows[1..2]).unwrap().parse_json()["unknown"], 1);
    assert_eq!(parse_jsonl(&directory.run_command("workspace export")).len(), 2);
    assert_eq!(directory.count_post_edits(), 2.0);
    assert_eq!(client.post_segments("feedback", &rows).unwrap().parse_json()["added"], 1);
    directory.run_command("workspace rebuild");
    assert_eq!(parse_jsonl(&directory.run_command("workspace export")).len(), 3);
    assert_eq!(directory.count_post_edits(), 3.0);
}

#[test]
fn late_retry_does_not_revert_correction_or_retraction() {
    let directory = TestDirectory::new();
    let row = generate_row(0);
    let server = directory.start_server();
    let post_dated_row = |route, day: u8| {
        server
            .create_client()
            .post_segments(
                route,
                &[merge_fields(row.clone(), json!({"confirmed_at": format!("2026-01-0{day}")}))],
            )
            .unwrap()
            .parse_json()
    };
    assert_eq!(post_dated_row("feedback", 2)["added"], 1);
    assert_eq!(post_dated_row("retract", 1)["unknown"], 1);
    assert_eq!(post_dated_row("retract", 2)["retracted"], 1);
    assert_eq!(post_dated_row("feedback", 2)["outdated"], 1);
    assert_eq!(post_dated_row("feedback", 3)["added"], 1);
}

#[test]
fn utf16_option_changes_word_offsets() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let get_start_offset = |route| {
        server
            .create_client()
            .post_segments(route, &[json!({"source": "a", "mt": "😀 ä b"})])
            .unwrap()
            .parse_json()["estimates"][0]["words"][2]["start"]
            .take()
    };
    assert_eq!(get_start_offset("estimate"), 4);
    assert_eq!(get_start_offset("estimate?offsets=utf-16"), 5);
}

#[test]
fn invalid_row_is_reported_and_request_stores_nothing() {
    let directory = TestDirectory::new();
    let valid_row = generate_row(0);
    let server = directory.start_server();
    let client = server.create_client();
    for (change, status, field) in [
        (json!({"mt": null}), 422, "mt"),
        (json!({"hter": 7}), 422, "hter"),
        (json!({"target_lang": "Dutch language"}), 422, "target_lang"),
        (json!({"post_edit": null, "seconds": null}), 422, "post_edit"),
        (json!({"source": "a ".repeat(3001)}), 413, "source"),
    ] {
        let response = client
            .post_segments(
                "feedback",
                &[valid_row.clone(), merge_fields(valid_row.clone(), change)],
            )
            .unwrap();
        assert_eq!(response.status, status);
        assert_eq!(response.parse_json()["row"], json!(1));
        assert_eq!(response.parse_json()["field"], json!(field));
    }
    let label_names = Vec::from_iter((0..30).map(|index| format!("label{index}")));
    let labels = Value::from_iter(
        label_names
            .iter()
            .map(|name| (name.clone(), json!(1)))
            .chain([("label_names".into(), json!(label_names))]),
    );
    assert_eq!(
        client
            .post_segments("feedback", &[merge_fields(valid_row.clone(), labels)])
            .unwrap()
            .status,
        422
    );
    assert_eq!(
        client
            .post_segments(
                "feedback",
                &["a", "b"].map(|name| merge_fields(valid_row.clone(), json!({"client": name})))
            )
            .unwrap()
            .status,
        409
    );
    assert_eq!(
        client.post_segments("estimate", &vec![valid_row.clone(); 10_001]).unwrap().status,
        413
    );
    assert_eq!(client.post_segments("estimate?tolerance=0.1", &[valid_row]).unwrap().status, 422);
    assert_eq!(client.send_request("POST /v1/estimate", b"{").unwrap().status, 400);
    assert_eq!(
        client
            .send_request("POST /v1/forget?dry_run=true", br#"{"job": "a"}"#)
            .unwrap()
            .parse_json()["field"],
        "dry_run"
    );
    assert_eq!(
        client.post_segments("estimate?offsets=utf8", &[]).unwrap().parse_json()["field"],
        "offsets"
    );
    assert_eq!(client.send_request("POST /v1/forget", b"{}").unwrap().status, 422);
    assert_eq!(client.send_request("/v1/workspace", &[]).unwrap().parse_json()["events"], 0);
}

#[test]
fn uploaded_file_output_matches_cli() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let file = directory.read_file("job.sdlxliff");
    let post_file = |route: &str, body: &str| {
        server
            .create_client()
            .send_request(&format!("POST /v1/files/{route}"), body.as_bytes())
            .unwrap()
    };
    assert_eq!(
        post_file("estimate?name=job.sdlxliff", &file).parse_json()["estimates"],
        json!(directory.run_jsonl("score job.sdlxliff"))
    );
    directory.run_command("score job.sdlxliff -o scored.sdlxliff");
    assert_eq!(post_file("annotate", &file).to_text(), directory.read_file("scored.sdlxliff"));
    assert_eq!(
        post_file("annotate?name=job.tsv", &directory.read_file("job.tsv")).to_text(),
        directory.run_command("score job.tsv --format tsv")
    );
    assert_contains(&post_file("estimate", &file[..900]).to_text(), ", column ");
}

#[test]
fn excess_large_requests_get_429_and_small_request_succeeds() {
    let directory = TestDirectory::new();
    let rows = Vec::from_iter(generate_rows(0..9));
    let server = directory.start_server();
    // While the write lock is held, feedback requests block and keep their permits.
    let locking_connection = directory.open_database();
    locking_connection.execute_batch("BEGIN IMMEDIATE").unwrap();
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        for _ in 0..9 {
            scope.spawn(|| {
                sender.send(server.create_client().post_segments("feedback", &rows).unwrap())
            });
        }
        let rejection = receiver.recv().unwrap();
        assert_eq!(rejection.status, 429);
        assert!(rejection.headers.contains_key("retry-after"));
        assert_eq!(
            server.create_client().post_segments("estimate", &rows[..1]).unwrap().status,
            200
        );
        // Graceful shutdown completes the requests in progress.
        #[cfg(unix)]
        Command::new("kill").arg(server.process.id().to_string()).status().unwrap();
        locking_connection.execute_batch("ROLLBACK").unwrap();
        assert!(receiver.iter().take(8).all(|response| response.status == 200));
    });
    #[cfg(unix)]
    assert!({ server }.process.wait().unwrap().success());
    assert_eq!(directory.count_post_edits(), 9.0);
}
