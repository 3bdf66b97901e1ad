//! A client of the job routes, and the job tests that both SQLite and PostgreSQL must pass.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    thread,
    time::{Duration, Instant},
};

use editcast_lab::service::{HttpClient, HttpResponse, ServerProcess};
use serde_json::{Value, json};

use super::{TestDirectory, assert_contains, parse_jsonl};

const SCORING_TIMEOUT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

static NEXT_SEQUENCE: AtomicU64 = AtomicU64::new(1);

/// A client for one job.
pub struct JobClient {
    pub client: HttpClient,
    /// `/v1/jobs/ID`.
    pub path: String,
}

/// Creates an edit by `translator`, whose name is also that of the session.
pub fn create_edit(translator: &str, action: &str, segment: &Value, target: &str) -> Value {
    json!({
        "index": segment["index"],
        "action": action,
        "target": target,
        "base_version": segment["version"],
        "session": translator,
        "sequence": NEXT_SEQUENCE.fetch_add(1, Ordering::Relaxed),
        "translator": translator,
    })
}

/// Returns a table of `row_count` distinct segments.
pub fn generate_table(row_count: usize) -> String {
    let format_row = |id| {
        format!(
            "{id}\tOpen the lid of kettle {id}.\tÖffnen Sie den Deckel von Wasserkocher {id}.\n"
        )
    };
    format!("id\tsource\tmt\n{}", String::from_iter((0..row_count).map(format_row)))
}

impl JobClient {
    /// `query` starts with the file name.
    pub fn upload(server: &ServerProcess, query: &str, bytes: impl AsRef<[u8]>) -> Self {
        let client = server.create_client();
        let response =
            client.send_request(&format!("POST /v1/jobs?name={query}"), bytes.as_ref()).unwrap();
        assert_eq!(response.status, 201, "{query}: {}", response.to_text());
        Self { client, path: format!("/v1/jobs/{}", response.parse_json()["id"].as_str().unwrap()) }
    }

    fn reconnect(&self, server: &ServerProcess) -> Self {
        Self { client: server.create_client(), path: self.path.clone() }
    }

    pub fn send_get(&self, suffix: &str) -> HttpResponse {
        self.client.send_request(&format!("{}{suffix}", self.path), &[]).unwrap()
    }

    pub fn send_post(&self, suffix: &str, body: &Value) -> HttpResponse {
        self.client
            .send_request(&format!("POST {}{suffix}", self.path), body.to_string().as_bytes())
            .unwrap()
    }

    pub fn list_segments(&self) -> Vec<Value> {
        serde_json::from_value(
            self.send_get("/segments?limit=10000").parse_json()["segments"].take(),
        )
        .unwrap()
    }

    /// Returns the result of each of `edits`.
    pub fn send_edits(&self, edits: &[Value]) -> Vec<Value> {
        let response = self.send_post("/edits", &json!({"edits": edits}));
        assert_eq!(response.status, 200, "{}", response.to_text());
        serde_json::from_value(response.parse_json()["results"].take()).unwrap()
    }

    /// Edits the current version of the segment at `index`, and returns the result.
    pub fn edit_segment(
        &self,
        translator: &str,
        action: &str,
        index: usize,
        target: &str,
    ) -> Value {
        let page = self.send_get(&format!("/segments?start={index}&limit=1")).parse_json();
        self.send_edits(&[create_edit(translator, action, &page["segments"][0], target)]).remove(0)
    }

    pub fn wait_until_scored(&self) {
        let deadline = Instant::now() + SCORING_TIMEOUT;
        while self.send_get("").parse_json()["progress"]["unscored"] != 0 {
            assert!(Instant::now() < deadline, "the job was not scored in {SCORING_TIMEOUT:?}");
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// Returns the current post-edits of the workspace.
    pub fn export_post_edits(&self) -> Vec<Value> {
        parse_jsonl(&self.client.send_request("/v1/export", &[]).unwrap().to_text())
    }
}

fn assert_job_survives_killed_server(directory: &TestDirectory, options: &str) {
    let server = directory.start_server_with_options(options);
    let job = JobClient::upload(&server, "large.tsv&langs=en-de", generate_table(1_250));
    job.edit_segment("t1", "confirm", 1_200, "Deckel 1200 öffnen \u{1}.");
    job.edit_segment("t1", "draft", 1, "Entwurf");
    let settings = json!({"version": 0, "tolerance": 0.1, "max_risk": 0.2});
    assert_eq!(job.send_post("/settings", &settings).status, 200);
    drop(server);

    let server = directory.start_server_with_options(options);
    let job = job.reconnect(&server);
    job.wait_until_scored();
    let segments = job.list_segments();
    assert_eq!(segments.iter().filter(|segment| segment["estimate"].is_object()).count(), 1_250);
    assert_eq!(segments[1]["target"], "Entwurf");
    assert_eq!(segments[1_200]["status"], "confirmed");
    let listed_job =
        job.client.send_request("/v1/jobs", &[]).unwrap().parse_json()["jobs"][0].take();
    assert_eq!(listed_job["settings"]["max_risk"], 0.2);
    assert_eq!(listed_job["progress"]["open"], 1_249);
    assert_eq!(listed_job["progress"]["drafts"], 1);
    assert_eq!(job.export_post_edits().len(), 1);

    job.edit_segment("t1", "draft", 7, "Neu");
    let changes = job.send_get(&format!("/segments?since={}", listed_job["revision"])).parse_json();
    assert_eq!(changes["segments"].as_array().unwrap().len(), 1);
    assert_eq!(changes["segments"][0]["index"], 7);
}

fn assert_forget_and_copy_reach_jobs(directory: &TestDirectory, options: &str, copy_address: &str) {
    let server = directory.start_server_with_options(options);
    let kept_job = JobClient::upload(&server, "kept.tsv", generate_table(3));
    let secret_job = JobClient::upload(&server, "secret.tsv", "source\tmt\nSecret\tGeheimrezept\n");
    kept_job.edit_segment("t1", "confirm", 0, "Geheimrezept 0");
    kept_job.edit_segment("t2", "draft", 0, "Geheimrezept 0.");
    kept_job.edit_segment("t1", "draft", 1, "Geheimrezept 1");
    kept_job.edit_segment("t2", "confirm", 2, "Deckel 2");

    let forget =
        |filter: &str| directory.run_command(&format!("workspace forget {filter} {options}"));
    assert_contains(
        &forget("--job secret.tsv --dry-run"),
        "would forget 0 post-edits, 1 stored job",
    );
    assert_eq!(secret_job.send_get("").status, 200);
    forget("--job secret.tsv");
    assert_eq!(secret_job.send_get("/file").parse_json()["code"], "unknown_job");
    assert_contains(&forget("--translator t1"), "forgot 1 post-edit, the edits of 2 segments");
    kept_job.wait_until_scored();
    let segments = kept_job.list_segments();
    assert!(!json!(segments).to_string().contains("Geheimrezept"));
    assert_eq!(kept_job.send_get("").parse_json()["progress"]["confirmed"], 1);

    directory.run_command(&format!("workspace copy --to {copy_address} {options}"));
    let copy_server = directory.start_server_with_options(&format!("--workspace {copy_address}"));
    let copied_job = kept_job.reconnect(&copy_server);
    assert_eq!(copied_job.list_segments(), segments);
    assert_contains(&copied_job.send_get("/file").to_text(), "\tDeckel 2\n");
}

/// `get_address` maps a name to the address of a new workspace. The text `Geheimrezept` is forgotten
/// in the workspace `forgotten`.
pub fn run_job_suite(directory: &TestDirectory, get_address: impl Fn(&str) -> String) {
    let format_options = |name| format!("--workspace {}", get_address(name));
    assert_job_survives_killed_server(directory, &format_options("restarted"));
    assert_forget_and_copy_reach_jobs(
        directory,
        &format_options("forgotten"),
        &get_address("copied"),
    );
}

/// Asserts that the workspace of `options`, which has format 1, is migrated by its first job.
pub fn assert_first_job_migrates_workspace(directory: &TestDirectory, options: &str) {
    let get_format =
        || directory.run_jsonl(&format!("workspace info {options}"))[0]["format"].take();
    let export = || directory.run_command(&format!("workspace export {options}"));
    let expected_export = export();
    let server = directory.start_server_with_options(options);
    let job_list = server.create_client().send_request("/v1/jobs", &[]).unwrap().parse_json();
    assert_eq!(job_list, json!({"jobs": []}));
    directory.run_command(&format!("workspace forget --job absent {options}"));
    assert_eq!(get_format(), 1);

    let job = JobClient::upload(&server, "a.tsv", generate_table(2));
    assert_eq!(get_format(), 2);
    assert_eq!(export(), expected_export);
    assert_eq!(job.edit_segment("t1", "confirm", 0, "Deckel 0")["outcome"], "applied");
    assert_contains(&export(), "Deckel 0");
}
