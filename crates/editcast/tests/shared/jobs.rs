//! Stored jobs on a real PostgreSQL, and with real files from each CAT tool.

use std::process::Command;

use editcast_lab::postgres::PostgresCluster;
use serde_json::Value;

use crate::{
    get_shared_path,
    support::{
        TestDirectory,
        jobs::{JobClient, assert_first_job_migrates_workspace, create_edit, run_job_suite},
    },
};

/// The number of segments of each file that are edited. They are spread over the whole file.
const MAX_EDIT_COUNT: usize = 40;

#[test]
fn postgres_passes_job_suite() {
    let cluster = PostgresCluster::new().unwrap();
    run_job_suite(&TestDirectory::new(), |name| format!("{}#{name}", cluster.get_url()));
}

#[test]
fn first_job_migrates_postgres_format_1() {
    let cluster = PostgresCluster::new().unwrap();
    let directory = TestDirectory::new();
    let options = format!("--workspace {}", cluster.get_url());
    directory.run_command(&format!("learn delivered.tsv {options}"));
    let downgrade = "SET search_path = editcast_default; DROP TABLE jobs, job_files, job_segments; \
        UPDATE settings SET value = '1' WHERE name = 'format'";
    cluster.execute_sql(downgrade).unwrap();
    assert_first_job_migrates_workspace(&directory, &options);
}

/// Returns the target, or else the source, with one more word.
fn change_target(segment: &Value) -> String {
    let field = if segment["origin"] == "untranslated" { "source" } else { "target" };
    let text = segment[field].as_str().unwrap();
    let offset = text.len() - text.trim_start().len();
    format!("{}Neu {}", &text[..offset], &text[offset..])
}

#[test]
fn edits_of_every_real_file_read_back_exactly() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let index = std::fs::read_to_string(get_shared_path("data/catfiles/INDEX.tsv")).unwrap();
    for name in index.lines().skip(1).filter_map(|line| line.split('\t').next()) {
        let bytes = std::fs::read(get_shared_path(&format!("data/catfiles/{name}"))).unwrap();
        let response = server
            .create_client()
            .send_request(&format!("POST /v1/jobs?name={name}"), &bytes)
            .unwrap();
        if response.to_text().contains("no translatable segment") {
            continue;
        }
        let job = JobClient::upload(&server, name, &bytes);
        assert!(name.ends_with(".xlsx") || job.send_get("/file").body == bytes, "{name}");
        let segments = job.list_segments();
        let create_confirmation = |segment| {
            let mut edit = create_edit("t1", "confirm", segment, &change_target(segment));
            edit["force"] = true.into();
            edit
        };
        let sample = segments.iter().step_by(segments.len().div_ceil(MAX_EDIT_COUNT));
        job.send_edits(&Vec::from_iter(sample.map(create_confirmation)));

        let download = job.send_get("/file").body;
        let actual_segments = JobClient::upload(&server, name, &download).list_segments();
        assert_eq!(actual_segments.len(), segments.len(), "{name}");
        for ((actual, edited), original) in
            actual_segments.iter().zip(job.list_segments()).zip(&segments)
        {
            let is_confirmed = edited["status"] == "confirmed";
            let expected = if is_confirmed { &edited } else { original };
            assert_eq!(actual["target"], expected["target"], "{name}");
            if !name.starts_with("table/") && !name.starts_with("po/") {
                assert_eq!(actual["status"], expected["status"], "{name}: {actual}");
            }
        }
        if !name.starts_with("table/") {
            directory.write_file("download", download);
            let [validator, option] = if name.starts_with("po/") {
                ["msgcat", "--output=-"]
            } else {
                ["xmllint", "--noout"]
            };
            let output = Command::new(validator)
                .arg(option)
                .arg(directory.get_path("download"))
                .output()
                .unwrap();
            assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }
}
