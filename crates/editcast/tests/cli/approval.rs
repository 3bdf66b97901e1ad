//! Approval requires an audit of the same job.

use std::{mem, ops::Range};

use serde_json::{Value, json};

use crate::{
    generate_rows, merge_fields,
    support::{TestDirectory, assert_contains, get_number, parse_jsonl},
};

const POLICY_OPTIONS: &str = "--tolerance 0.05 --max-risk 0.1";

/// Creates rows whose MT needs no edit.
fn create_unedited_rows(ids: Range<u64>) -> Vec<Value> {
    let make_unedited = |row: Value| {
        let mt = row["source"].as_str().unwrap().replace("word", "Woord");
        merge_fields(row, json!({"mt": mt, "post_edit": mt, "translator": null}))
    };
    generate_rows(ids).map(make_unedited).collect()
}

fn add_unpredictable_edit(row: Value) -> Value {
    merge_fields(
        row.clone(),
        json!({"post_edit": format!("Iets {} anders", row["mt"].as_str().unwrap())}),
    )
}

/// Creates rows of which every `interval`-th has an edit that no model can predict.
fn create_job(ids: Range<u64>, interval: usize) -> Vec<Value> {
    let rows = create_unedited_rows(ids).into_iter().enumerate();
    rows.map(|(index, row)| if index % interval == 0 { add_unpredictable_edit(row) } else { row })
        .collect()
}

fn filter_approved_rows(rows: &[Value]) -> Vec<Value> {
    rows.iter().filter(|row| row["decision"] == "approve").cloned().collect()
}

fn filter_audit_rows(rows: &[Value]) -> Vec<Value> {
    rows.iter().filter(|row| row["audit"] == true).cloned().collect()
}

impl TestDirectory {
    fn score_job(&self, rows: &[Value]) -> Vec<Value> {
        self.write_jsonl("job.jsonl", rows.iter().cloned());
        self.run_jsonl(&format!("score job.jsonl {POLICY_OPTIONS}"))
    }

    fn learn_rows(&self, rows: impl IntoIterator<Item = Value>) {
        self.write_jsonl("learned.jsonl", rows);
        self.run_command("learn learned.jsonl");
    }

    /// Learns the audits, without their receipts, until none is requested. Returns the last estimates.
    fn audit_job(&self, rows: &[Value]) -> Vec<Value> {
        loop {
            let estimates = self.score_job(rows);
            let audits = filter_audit_rows(&estimates);
            if audits.is_empty() {
                return estimates;
            }
            assert_eq!(filter_approved_rows(&estimates).len(), 0);
            self.learn_rows(
                audits.into_iter().map(|row| merge_fields(row, json!({"receipt": null}))),
            );
        }
    }
}

#[test]
fn low_risk_job_is_approved_after_small_audit_without_history() {
    let directory = TestDirectory::new();
    let job = create_job(0..1_500, 50);
    let estimates = directory.score_job(&job);
    let audit_count = filter_audit_rows(&estimates).len();
    assert!((30..100).contains(&audit_count), "{audit_count}");
    assert_contains(
        &directory.capture_stderr(&format!("score job.jsonl {POLICY_OPTIONS}")),
        &format!("needs {audit_count} more audits"),
    );
    let reversed_job = Vec::from_iter(job.iter().rev().cloned());
    assert!(directory.score_job(&reversed_job).iter().rev().eq(&estimates));
    assert!(filter_approved_rows(&directory.audit_job(&job)).len() > 1_200);
    assert_eq!(filter_approved_rows(&directory.run_jsonl("score job.jsonl")).len(), 0);
}

#[test]
fn low_risk_history_does_not_approve_high_risk_job() {
    let directory = TestDirectory::new();
    directory.learn_rows(create_unedited_rows(0..1_000));
    let estimates = directory.audit_job(&create_job(1_000..2_000, 2));
    assert_eq!(filter_approved_rows(&estimates).len(), 0);
    assert!(
        estimates
            .iter()
            .any(|row| row["why_not"].as_str().unwrap().contains("cannot be certified"))
    );
}

#[test]
fn audits_of_certified_job_do_not_approve_added_segments() {
    let directory = TestDirectory::new();
    let approved_rows = filter_approved_rows(&directory.audit_job(&create_unedited_rows(0..1_000)));
    let mark_confirmed = |row: Value| {
        let is_approved = approved_rows.iter().any(|approved_row| approved_row["id"] == row["id"]);
        merge_fields(row, json!({"confirmed": is_approved}))
    };
    let mut job = Vec::from_iter(create_unedited_rows(0..1_000).into_iter().map(mark_confirmed));
    job.extend(create_job(1_000..1_150, 3));
    assert_eq!(filter_approved_rows(&directory.audit_job(&job)).len(), 0);
}

#[test]
fn approvals_learned_without_receipts_do_not_approve_added_segments() {
    let directory = TestDirectory::new();
    let mut job = create_unedited_rows(0..1_000);
    directory.audit_job(&job);
    directory.learn_rows(job.clone());
    job.extend(create_job(1_000..1_300, 3));
    assert_eq!(filter_approved_rows(&directory.audit_job(&job)).len(), 0);
}

#[test]
fn omitting_failed_audits_approves_nothing() {
    let job = create_job(0..1_000, 4);
    let is_unedited = |row: &Value| row["mt"] == row["post_edit"];
    let directory = TestDirectory::new();
    let audits = filter_audit_rows(&directory.score_job(&job));
    directory.learn_rows(audits.iter().filter(|row| is_unedited(row)).cloned());
    assert_eq!(filter_approved_rows(&directory.score_job(&job)).len(), 0);
    directory.learn_rows(audits.clone());
    let is_kept =
        |row: &Value| is_unedited(row) || audits.iter().all(|audit| audit["id"] != row["id"]);
    assert_eq!(
        filter_approved_rows(
            &directory.score_job(&Vec::from_iter(job.into_iter().filter(is_kept)))
        )
        .len(),
        0
    );
}

#[test]
fn only_post_edits_of_same_job_and_mt_count_as_audits() {
    let job = create_unedited_rows(0..300);
    for change in [
        json!({"job": "other"}),
        json!({"post_edit": null, "hter": 0}),
        json!({"is_reference": true}),
        json!({"mt": "Woord", "post_edit": "Woord", "receipt": null}),
    ] {
        let directory = TestDirectory::new();
        directory.learn_rows(
            filter_audit_rows(&directory.score_job(&job))
                .into_iter()
                .map(|row| merge_fields(row, change.clone())),
        );
        assert_eq!(filter_approved_rows(&directory.score_job(&job)).len(), 0, "{change}");
    }
}

#[test]
fn flagged_and_closed_segments_are_neither_sampled_nor_approved() {
    let mut job = create_unedited_rows(0..900);
    let changes = [json!({"origin": "tm"}), json!({"locked": true}), json!({"mt": "Woord1 {x}"})];
    for (row, change) in job[..450].iter_mut().zip(changes.iter().cycle()) {
        *row = merge_fields(row.clone(), change.clone());
    }
    let directory = TestDirectory::new();
    assert_eq!(filter_audit_rows(&directory.score_job(&job)[..450]).len(), 0);
    let estimates = directory.audit_job(&job);
    assert_eq!(filter_approved_rows(&estimates[..450]).len(), 0);
    assert!(filter_approved_rows(&estimates).len() > 350);
}

#[test]
fn correcting_letter_case_in_audits_revokes_approval() {
    let directory = TestDirectory::new();
    let job = create_unedited_rows(0..500);
    let audits = filter_audit_rows(&directory.score_job(&job));
    assert!(filter_approved_rows(&directory.audit_job(&job)).len() > 400);
    directory.learn_rows(audits.into_iter().map(|row| {
        merge_fields(row.clone(), json!({"post_edit": row["mt"].as_str().unwrap().to_uppercase()}))
    }));
    assert_eq!(filter_approved_rows(&directory.score_job(&job)).len(), 0);
}

#[test]
fn cat_file_is_audited_and_its_approvals_are_not_learned() {
    let directory = TestDirectory::new();
    let format_message =
        |row: &Value| format!("\n#, fuzzy\nmsgid {}\nmsgstr {}\n", row["source"], row["mt"]);
    directory.write_file(
        "job.po",
        String::from_iter(create_unedited_rows(0..400).iter().map(format_message)),
    );
    directory.run_command(&format!(
        "score job.po --langs en-nl {POLICY_OPTIONS} --audit 0.3 -o audit.po"
    ));
    let audit_count = directory.read_file("audit.po").matches("; audit;").count();
    let report =
        directory.run_jsonl(&format!("report job.po --langs en-nl {POLICY_OPTIONS} --audit 0.3"));
    assert_eq!(report.iter().filter(|row| row["section"] == "audit").count(), audit_count);

    // The auditor edits one segment and confirms all of the sample.
    let mut is_first_audit = true;
    let post_edit_message = |message: &str| match message.contains("; audit;") {
        true if mem::take(&mut is_first_audit) => {
            message.replace("#, fuzzy\n", "").replace("msgstr \"", "msgstr \"Iets ")
        }
        true => message.replace("#, fuzzy\n", ""),
        false => message.to_owned(),
    };
    directory.write_file(
        "audited.po",
        Vec::from_iter(directory.read_file("audit.po").split("\n\n").map(post_edit_message))
            .join("\n\n"),
    );
    assert!(
        filter_audit_rows(
            &directory.run_jsonl(&format!("score audited.po --langs en-nl {POLICY_OPTIONS}"))
        )
        .len()
            >= audit_count
    );
    assert_eq!(
        directory.run_jsonl("learn audited.po --mt-from job.po --langs en-nl")[0]["added"],
        audit_count
    );
    directory.run_command(&format!(
        "score audited.po --langs en-nl {POLICY_OPTIONS} --confirm-approved -o done.po"
    ));
    let approved_count = directory.read_file("done.po").matches("; approve;").count();
    assert_eq!(
        approved_count,
        filter_approved_rows(
            &directory.run_jsonl(&format!("score job.po --langs en-nl {POLICY_OPTIONS}"))
        )
        .len()
    );
    assert!(approved_count > 250, "{approved_count}");
    let report = directory.run_jsonl(&format!("report job.po --langs en-nl {POLICY_OPTIONS}"));
    let find_certified_fraction =
        |risk: f64| get_number(report.iter().find(|row| row["risk"] == risk).unwrap(), "certified");
    assert_eq!(find_certified_fraction(0.1), approved_count as f64 / 400.0);
    assert_eq!(find_certified_fraction(0.01), 0.0);
    assert_eq!(
        directory.run_jsonl("learn done.po --mt-from job.po --langs en-nl")[0]["approved"],
        approved_count
    );
}

#[test]
fn empty_post_edit_does_not_count_as_audit() {
    let directory = TestDirectory::new();
    let audits = filter_audit_rows(&directory.score_job(&create_unedited_rows(0..300)));
    directory.write_jsonl(
        "audits.jsonl",
        audits.into_iter().map(|row| merge_fields(row, json!({"post_edit": null}))),
    );
    directory.assert_fails("learn audits.jsonl --mt-from job.jsonl", "not confirmed by a person");
}

#[test]
fn audit_that_is_edited_in_place_and_scored_again_cannot_pass_as_unedited() {
    let directory = TestDirectory::new();
    let job = create_job(0..500, 3);
    let edit_audit = |row: Value| {
        if row["audit"] == true {
            merge_fields(row.clone(), json!({"mt": row["post_edit"]}))
        } else {
            row
        }
    };
    let edited_rows = Vec::from_iter(directory.score_job(&job).into_iter().map(edit_audit));
    let audits = filter_audit_rows(&directory.score_job(&edited_rows));
    directory.write_jsonl("audits.jsonl", audits);
    assert!(get_number(&directory.run_jsonl("learn audits.jsonl")[0], "no_mt") > 5.0);
    assert_eq!(filter_approved_rows(&directory.score_job(&edited_rows)).len(), 0);
}

#[test]
fn assume_audited_confirms_only_audits_of_file_without_states() {
    let directory = TestDirectory::new();
    let format_message = |row: &Value| format!("\nmsgid {}\nmsgstr {}\n", row["source"], row["mt"]);
    directory.write_file(
        "job.po",
        String::from_iter(create_unedited_rows(0..400).iter().map(format_message)),
    );
    directory.run_command(&format!("score job.po --langs en-nl {POLICY_OPTIONS} -o audit.po"));
    directory.assert_fails("learn audit.po --mt-from job.po --langs en-nl", "nothing to learn");
    let summary =
        &directory.run_jsonl("learn audit.po --mt-from job.po --langs en-nl --assume-audited")[0];
    assert_eq!(summary["added"], directory.read_file("audit.po").matches("; audit;").count());
    assert!(
        filter_approved_rows(
            &directory.run_jsonl(&format!("score job.po --langs en-nl {POLICY_OPTIONS}"))
        )
        .len()
            > 300
    );
}

#[test]
fn server_audits_whole_job_as_command_does_and_streams_single_segments() {
    let directory = TestDirectory::new();
    let server = directory.start_server_with_options(POLICY_OPTIONS);
    let client = server.create_client();
    let request_estimates = |rows: &[Value]| {
        client.post_segments("estimate", rows).unwrap().parse_json()["estimates"]
            .as_array()
            .unwrap()
            .clone()
    };
    let job = create_unedited_rows(0..500);
    let audits = filter_audit_rows(&request_estimates(&job));
    assert_eq!(audits, filter_audit_rows(&directory.score_job(&job)));
    client.post_segments("feedback", &audits).unwrap();
    assert_eq!(
        filter_approved_rows(&request_estimates(&job)),
        filter_approved_rows(&directory.score_job(&job))
    );
    assert!(filter_approved_rows(&request_estimates(&job)).len() > 400);
    client.post_segments("retract", &audits[..5]).unwrap();
    assert_eq!(filter_approved_rows(&request_estimates(&job)).len(), 0);
    assert!(request_estimates(&job[..1])[0]["why_not"].as_str().unwrap().contains("`job` name"));

    let streamed_job = Vec::from_iter(
        create_unedited_rows(1_000..2_200)
            .into_iter()
            .map(|row| merge_fields(row, json!({"job": "live"}))),
    );
    client.post_segments("feedback", &streamed_job[..700]).unwrap();
    let other_engine_rows = Vec::from_iter(
        streamed_job[700..705]
            .iter()
            .map(|row| merge_fields(row.clone(), json!({"engine": "other"}))),
    );
    assert_eq!(filter_approved_rows(&request_estimates(&other_engine_rows)).len(), 0);
    let estimates = Vec::from_iter(streamed_job[700..].chunks(5).flat_map(request_estimates));
    assert!((40..200).contains(&filter_approved_rows(&estimates).len()));
    assert_eq!(filter_approved_rows(&estimates[400..]).len(), 0);
    client.post_segments("feedback", &filter_audit_rows(&estimates)).unwrap();
    assert!(!filter_approved_rows(&request_estimates(&streamed_job[1_190..])).is_empty());
}

#[test]
fn replay_stops_approving_when_audits_fail() {
    let directory = TestDirectory::new();
    directory.write_jsonl(
        "stream.jsonl",
        [create_unedited_rows(0..1_000), create_job(1_000..1_600, 1)].concat(),
    );
    let stderr =
        directory.capture_stderr(&format!("replay stream.jsonl {POLICY_OPTIONS} -o rows.jsonl"));
    let rows = parse_jsonl(&directory.read_file("rows.jsonl"));
    assert!(filter_approved_rows(&rows[..1_000]).len() > 400);
    assert!(filter_approved_rows(&rows).iter().all(|row| get_number(row, "id") < 1_150.0));
    assert!(stderr.contains(&format!("approved {} of 1600", filter_approved_rows(&rows).len())));
}
