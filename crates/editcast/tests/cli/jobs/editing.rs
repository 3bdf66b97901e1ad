//! Versions, retries, checks, and what each edit does to the workspace.

use serde_json::json;

use super::{XLIFF, list_values};
use crate::{
    merge_fields,
    support::{
        TestDirectory, assert_contains,
        jobs::{JobClient, create_edit, generate_table},
    },
};

#[test]
fn stale_edit_of_another_session_is_a_conflict() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job = JobClient::upload(&server, "a.tsv", generate_table(1));
    let segment = job.list_segments().remove(0);
    job.send_edits(&[create_edit("t1", "confirm", &segment, "Eins 0")]);
    let result = job.send_edits(&[create_edit("t2", "confirm", &segment, "Zwei 0")]).remove(0);
    assert_eq!(result["outcome"], "conflict");
    assert_eq!(result["segment"]["target"], "Eins 0");
    assert_eq!(list_values(&job.export_post_edits(), "post_edit"), json!(["Eins 0"]));
}

#[test]
fn resent_edits_change_nothing() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job = JobClient::upload(&server, "a.tsv", generate_table(1));
    let segment = job.list_segments().remove(0);
    let edits = [("confirm", "A 0"), ("unconfirm", "A 0"), ("confirm", "B 0"), ("draft", "C 0")]
        .map(|(action, target)| create_edit("t1", action, &segment, target));
    for sent_edits in [&edits[..], &edits[..], &edits[..2]] {
        let results = job.send_edits(sent_edits);
        assert!(results.iter().all(|result| result["outcome"] == "applied"));
        let segment = &results.last().unwrap()["segment"];
        assert_eq!(segment["version"], 4);
        assert_eq!(segment["target"], "C 0");
        assert_eq!(segment["confirmed_target"], "B 0");
        assert_eq!(list_values(&job.export_post_edits(), "post_edit"), json!(["B 0"]));
    }
}

#[test]
fn corrections_and_unconfirmations_of_identical_segments_reach_workspace() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job = JobClient::upload(&server, "a.tsv", "source\tmt\nOpen.\tOffen.\nOpen.\tOffen.\n");
    for (translator, action, index, target, expected_post_edits) in [
        ("t1", "confirm", 1, "B", json!(["B"])),
        ("t1", "confirm", 0, "A", json!(["B", "A"])),
        ("t2", "confirm", 1, "C", json!(["C", "A"])),
        ("t3", "unconfirm", 1, "C", json!(["A"])),
        ("t2", "confirm", 1, "D", json!(["D", "A"])),
        ("t1", "unconfirm", 0, "Offen.", json!(["D"])),
    ] {
        job.edit_segment(translator, action, index, target);
        assert_eq!(list_values(&job.export_post_edits(), "post_edit"), expected_post_edits);
    }
    assert_eq!(list_values(&job.export_post_edits(), "translator"), json!(["t2"]));
    assert_eq!(list_values(&job.list_segments(), "status"), json!(["open", "confirmed"]));
}

#[test]
fn edit_is_credited_to_its_translator_with_its_time() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job =
        JobClient::upload(&server, "a.tsv", "source\tmt\ttranslator\nA.\tB.\tt9\nC.\tD.\tt9\n");
    let segments = job.list_segments();
    job.send_edits(&[
        merge_fields(
            create_edit("t1", "confirm", &segments[0], "E."),
            json!({"editing_seconds": 4.5}),
        ),
        merge_fields(create_edit("t1", "confirm", &segments[1], "F."), json!({"translator": " "})),
    ]);
    let post_edits = job.export_post_edits();
    assert_eq!(list_values(&post_edits, "translator"), json!(["t1", null]));
    assert_eq!(list_values(&post_edits, "seconds"), json!([4.5, null]));
}

#[test]
fn only_mt_is_learned() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job = JobClient::upload(&server, "a.xlf", XLIFF);
    for index in 1..4 {
        assert_eq!(
            job.edit_segment("t1", "confirm", index, "Neu.")["segment"]["status"],
            "confirmed"
        );
    }
    assert_eq!(job.export_post_edits().len(), 0);
}

#[test]
fn damaging_target_stays_a_draft() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job = JobClient::upload(&server, "a.xlf", XLIFF);
    let segment = job.list_segments().remove(0);
    let confirm = |target: &str, is_forced: bool| {
        let edit = create_edit("t1", "confirm", &segment, target);
        job.send_edits(&[merge_fields(edit, json!({"force": is_forced}))]).remove(0)
    };
    for (target, expected_message) in [
        (r#"<g id="1">Kessel</g %s"#, "not closed"),
        (r#"<g id="1">Kessel</g><x id="7"/> %s"#, "no tag"),
        ("<g id=\"1\">Kessel\u{7}</g> %s", "U+0007"),
        (r#"<g id="1"> </g>"#, "no text"),
    ] {
        let result = confirm(target, true);
        assert_contains(result["message"].as_str().unwrap(), expected_message);
        assert_eq!(result["segment"]["status"], "draft");
        assert_eq!(result["segment"]["target"], target);
    }
    let long_target = format!(r#"<g id="1">Kessel</g> %s {}"#, "a".repeat(31));
    for target in ["Kessel %s", r#"<g id="1">Kessel</g>"#, &long_target] {
        assert_eq!(confirm(target, false)["can_force"], true, "{target}");
    }
    assert_eq!(job.export_post_edits().len(), 0);
    assert_eq!(job.send_get("/file").to_text(), XLIFF);

    let segment = confirm("Kessel %s", true)["segment"].take();
    assert_eq!(segment["status"], "confirmed");
    assert_contains(&segment["target_findings"].to_string(), "tags");
}

#[test]
fn locked_and_oversized_segments_are_never_learned() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let table = format!("source\tmt\tlocked\nA.\tB.\tyes\n{}\tD.\tno\n", "word ".repeat(3_001));
    let job = JobClient::upload(&server, "a.tsv", table);
    job.wait_until_scored();
    assert_eq!(job.edit_segment("t1", "confirm", 0, "E.")["segment"]["target"], "B.");
    let segment = job.edit_segment("t1", "confirm", 1, "F.")["segment"].take();
    assert_eq!(segment["status"], "confirmed");
    assert!(segment["estimate_error"].is_string());
    assert_eq!(job.export_post_edits().len(), 0);
}
