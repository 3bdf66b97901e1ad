//! The approval of a stored job, from its settings to its download.

use editcast_lab::service::ServerProcess;
use serde_json::{Value, json};

use crate::support::{
    TestDirectory,
    jobs::{JobClient, create_edit, generate_table},
};

const SEGMENT_COUNT: usize = 150;

fn create_xliff() -> String {
    let format_unit = |id| {
        format!(
            "<trans-unit id='{id}'><source>Open the lid of kettle {id}.</source>\
             <target state='new'>Öffnen Sie den Deckel von Wasserkocher {id}.</target></trans-unit>\n"
        )
    };
    let units = String::from_iter((0..SEGMENT_COUNT).map(format_unit));
    format!(
        "<xliff version='1.2'><file source-language='en' target-language='de'><body>{units}</body></file></xliff>"
    )
}

fn start_audit(server: &ServerProcess) -> JobClient {
    let job = JobClient::upload(server, "a.xlf", create_xliff());
    assert_eq!(job.send_get("/approval").parse_json()["state"], "off");
    job.wait_until_scored();
    job.send_post("/settings", &json!({"version": 0, "tolerance": 0.05, "max_risk": 0.2}));
    job
}

fn list_indices(approval: &Value, field: &str) -> Vec<usize> {
    serde_json::from_value(approval[field].clone()).unwrap()
}

/// Confirms each audit with `suffix` appended, until none is left. Returns the final approval.
fn complete_audits(job: &JobClient, suffix: &str) -> Value {
    let segments = job.list_segments();
    loop {
        let approval = job.send_get("/approval").parse_json();
        if approval["state"] != "auditing" {
            return approval;
        }
        assert_eq!(approval["approved"], json!([]));
        let confirm_segment = |index: usize| {
            let target = format!("{}{suffix}", segments[index]["initial"].as_str().unwrap());
            create_edit("t1", "confirm", &segments[index], &target)
        };
        job.send_edits(&Vec::from_iter(
            list_indices(&approval, "audit").into_iter().map(confirm_segment),
        ));
    }
}

#[test]
fn passed_audit_releases_the_rest_into_the_download() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job = start_audit(&server);
    let approval = complete_audits(&job, "");
    assert_eq!(approval["state"], "released");
    let approved_indices = list_indices(&approval, "approved");
    let audit_count = job.export_post_edits().len();
    assert_eq!(approval["audited"], audit_count);
    assert_eq!(approved_indices.len(), SEGMENT_COUNT - audit_count);

    job.edit_segment("t1", "draft", approved_indices[0], "Entwurf");
    assert_eq!(job.send_get("").parse_json()["progress"]["approved"], approved_indices.len() - 1);
    directory.write_file("original.xlf", create_xliff());
    directory.write_file("download.xlf", job.send_get("/file").body);
    let summary = directory.run_jsonl("learn download.xlf --mt-from original.xlf --workspace b.db");
    assert_eq!(summary[0]["added"], audit_count);
    assert_eq!(summary[0]["approved"], approved_indices.len() - 1);
}

#[test]
fn failed_audit_releases_nothing() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let approval = complete_audits(&start_audit(&server), " Bitte nicht jetzt.");
    assert_eq!(approval["state"], "failed");
    assert_eq!(approval["approved"], json!([]));
}

#[test]
fn draft_stays_in_sample_and_unconfirmation_reopens_audit() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job = start_audit(&server);
    let list_audits = || list_indices(&job.send_get("/approval").parse_json(), "audit");
    let audit_indices = list_audits();
    job.edit_segment("t1", "draft", audit_indices[0], "Entwurf");
    assert_eq!(list_audits(), audit_indices);
    complete_audits(&job, "");
    job.edit_segment("t1", "unconfirm", audit_indices[0], "Entwurf");
    assert!(list_audits().contains(&audit_indices[0]));
}

#[test]
fn settings_are_validated_and_versioned() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job = JobClient::upload(&server, "a.tsv", generate_table(3));
    for (version, tolerance, max_risk, expected_status) in [
        (0, json!(0.1), json!(null), 422),
        (0, json!(5), json!(0.1), 422),
        (0, json!(0), json!(0.1), 200),
        (0, json!(0), json!(0.1), 200),
        (0, json!(0.2), json!(0.1), 409),
        (1, json!(0.2), json!(0.1), 200),
    ] {
        let settings = json!({"version": version, "tolerance": tolerance, "max_risk": max_risk});
        assert_eq!(job.send_post("/settings", &settings).status, expected_status, "{settings}");
    }
    job.wait_until_scored();
    assert_eq!(job.send_get("/approval").parse_json()["state"], "too_few");
}
