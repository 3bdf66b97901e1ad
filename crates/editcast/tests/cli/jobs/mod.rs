//! The stored jobs of the post-editing page. The files are model-written.

mod approval;
mod editing;
mod files;

use serde_json::{Value, json};

use crate::support::{
    TestDirectory, assert_contains,
    jobs::{JobClient, generate_table, run_job_suite},
};

/// MT with tags, a limit and a comment; an untranslated unit; a finished one; and a TM match.
const XLIFF: &str = r#"<xliff version="1.2"><file original="a.docx" source-language="en" target-language="de"><body>
<trans-unit id="1" maxwidth="40" size-unit="char"><source>😀 Open <g id="1">the kettle</g> %s.</source><target state="needs-review-translation">😀 Öffne <g id="1">den Kessel</g> %s.</target><note>A button</note></trans-unit>
<trans-unit id="2"><source>Close it.</source></trans-unit>
<trans-unit id="3"><source>It is hot.</source><target state="final">Er ist heiß.</target></trans-unit>
<trans-unit id="4"><source>Wait.</source><target state-qualifier="fuzzy-match">Warte.</target></trans-unit>
</body></file></xliff>"#;

/// Returns the value of `field` in each of `records`, as a JSON array.
fn list_values(records: &[Value], field: &str) -> Value {
    records.iter().map(|record| record[field].clone()).collect()
}

#[test]
fn sqlite_passes_job_suite_and_keeps_no_forgotten_text() {
    let directory = TestDirectory::new();
    run_job_suite(&directory, |name| format!("{name}.db"));
    for name in ["forgotten.db", "forgotten.db-wal"] {
        let bytes = std::fs::read(directory.get_path(name)).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains("Geheimrezept"), "{name}");
    }
}

#[test]
fn segments_have_origins_codes_and_metadata() {
    let directory = TestDirectory::new();
    let server = directory.start_server_with_options("--glossary glossary.csv");
    let job = JobClient::upload(&server, "a.xlf", XLIFF);
    job.wait_until_scored();
    let segments = job.list_segments();
    assert_eq!(list_values(&segments, "origin"), json!(["mt", "untranslated", "human", "tm"]));
    assert_eq!(list_values(&segments, "status"), json!(["open", "open", "confirmed", "open"]));
    assert_eq!(segments.iter().filter(|segment| segment["estimate"].is_object()).count(), 1);
    let expected_codes = json!([
        {"start": 8, "end": 18, "kind": "open", "label": "1"},
        {"start": 28, "end": 32, "kind": "close", "label": "1"},
        {"start": 33, "end": 35, "kind": "placeholder", "label": "%s"},
    ]);
    assert_eq!(segments[0]["source_codes"], expected_codes);
    assert_eq!(segments[0]["comment"], "A button");
    assert_eq!(segments[0]["max_length"], json!({"limit": 40, "unit": "characters"}));
    assert_eq!(segments[0]["estimate"]["flags"], json!(["terminology"]));
    let expected_terms = json!([{"start": 22, "end": 28, "translations": ["Wasserkocher"]}]);
    assert_eq!(job.send_get("/segments/0/hints").parse_json()["terms"], expected_terms);
}

#[test]
fn nearest_post_edit_follows_corrections_and_excludes_own() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job = JobClient::upload(&server, "a.tsv&langs=en-de", generate_table(2));
    let find_match =
        |index| job.send_get(&format!("/segments/{index}/hints")).parse_json()["match"].take();
    for text in ["Deckel 0 auf.", "Deckel 0 öffnen."] {
        job.edit_segment("t1", "confirm", 0, text);
        assert_eq!(find_match(1)["post_edit"], text);
    }
    assert_eq!(find_match(0), Value::Null);
    job.edit_segment("t1", "unconfirm", 0, "Deckel 0 öffnen.");
    assert_eq!(find_match(1), Value::Null);
}

#[test]
fn rescoring_reflects_post_edits_of_other_segments() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job = JobClient::upload(&server, "a.tsv&langs=en-de", generate_table(6));
    job.wait_until_scored();
    let old_segments = job.list_segments();
    for index in 0..5 {
        job.edit_segment("t1", "confirm", index, &format!("Kocher {index} aufklappen!"));
    }
    let segments =
        job.send_post("/rescore", &json!({"indices": [0, 5]})).parse_json()["segments"].take();
    let get_hter = |segment: &Value| segment["estimate"]["predicted_hter"].as_f64().unwrap();
    assert_eq!(segments[0]["estimate"], old_segments[0]["estimate"]);
    assert!(get_hter(&segments[1]) > get_hter(&old_segments[5]));
}

#[test]
fn invalid_requests_get_specific_errors() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job = JobClient::upload(&server, "a.xlf", XLIFF);
    let path = &job.path;
    let edit = r#"{"edits": [{"index": 4, "action": "draft", "target": "", "base_version": 0, "session": "s", "sequence": 1}]}"#;
    for (route, body, expected_status, expected_text) in [
        ("POST /v1/jobs".into(), XLIFF, 422, "name"),
        ("POST /v1/jobs?name=a.xlf".into(), &XLIFF[..200], 422, "line"),
        ("POST /v1/jobs?name=a.tsv".into(), "source\tmt\n", 422, "no translatable segment"),
        ("POST /v1/jobs?name=de.arb".into(), r#"{"a": "b"}"#, 422, "cannot be edited"),
        ("GET /v1/jobs/x".into(), "", 404, "unknown_job"),
        ("GET /v1/jobs/ffffffffffffffff/file".into(), "", 404, "unknown_job"),
        (format!("GET {path}/segments?limit=0"), "", 422, "`limit`"),
        (format!("GET {path}/segments/18446744073709551615/hints"), "", 422, "has 4 segments"),
        (format!("POST {path}/edits"), edit, 422, "has 4 segments"),
        (format!("DELETE {path}"), "", 204, ""),
        (format!("POST {path}/edits"), edit, 404, "unknown_job"),
    ] {
        let route: String = route;
        let response = job.client.send_request(&route, body.as_bytes()).unwrap();
        assert_eq!(response.status, expected_status, "{route}: {}", response.to_text());
        assert_contains(&response.to_text(), expected_text);
    }
}

#[test]
fn key_errors_are_distinct_and_jobs_are_isolated() {
    let directory = TestDirectory::new();
    let create_key = |options: &str| directory.run_command(&format!("key create {options}"));
    let server = directory.start_server();
    let job = JobClient::upload(&server, "a.xlf", XLIFF);
    let estimate_key = create_key("--scope estimate");
    let other_key = create_key("--scope feedback --for other");
    for (key, expected_code) in [
        ("wrong", "invalid_key"),
        (estimate_key.trim(), "insufficient_scope"),
        (other_key.trim(), "unknown_job"),
    ] {
        let client = job.client.with_header("Authorization", &format!("Bearer {key}"));
        assert_eq!(
            client.send_request(&job.path, &[]).unwrap().parse_json()["code"],
            expected_code
        );
    }
    assert_eq!(job.send_get("").parse_json()["code"], "missing_key");
}

#[test]
fn learning_summary_compares_engines_with_the_best_one() {
    let directory = TestDirectory::new();
    let create_row = |id: u32| {
        let (engine, mean_hter) =
            if id.is_multiple_of(3) { ("poor", 0.285) } else { ("good", 0.2) };
        let hter = mean_hter + if id.is_multiple_of(2) { 0.05 } else { -0.05 };
        json!({"id": id, "source": "Open it.", "mt": "Öffne es.", "engine": engine, "hter": hter})
    };
    directory.write_jsonl("rows.jsonl", (0..120).map(create_row));
    directory.run_command("learn rows.jsonl");
    let summary = directory
        .start_server()
        .create_client()
        .send_request("/v1/learning", &[])
        .unwrap()
        .parse_json();
    let groups = summary["comparisons"][0]["groups"].as_array().unwrap();
    assert_eq!(list_values(groups, "name"), json!(["good", "poor"]));
    assert_eq!(list_values(groups, "post_edits"), json!([80, 40]));
    for (group, field, expected) in
        [(0, "hter", 0.2), (0, "difference", 0.0), (1, "hter", 0.285), (1, "difference", 0.085)]
    {
        assert!((groups[group][field].as_f64().unwrap() - expected).abs() < 0.002, "{summary}");
    }
}
