//! The report's choice of an engine.

use std::ops::Range;

use editcast_engine::{Model, job::get_min_predicted_lead};
use editcast_report::job::{EngineEvidence, EngineObservation, EngineSamples};
use serde_json::{Value, json};

use crate::{
    generate_rows, merge_fields, remove_fields,
    support::{TestDirectory, assert_contains},
};

/// The number of post-edits that the report asks for at first.
const SAMPLE_SIZE: u64 = 190;

/// The MT of `fine` needs no edit. `poor` and `twin` have the same errors.
fn generate_engine_rows(ids: Range<u64>, engines: &[&str]) -> Vec<Value> {
    let create_rows = |row: Value| {
        Vec::from_iter(engines.iter().map(|&engine| {
            let mt = &row[if engine == "fine" { "post_edit" } else { "mt" }];
            merge_fields(row.clone(), json!({"engine": engine, "mt": mt}))
        }))
    };
    generate_rows(ids).flat_map(create_rows).collect()
}

fn remove_post_edits(rows: Vec<Value>) -> impl Iterator<Item = Value> {
    rows.into_iter().map(|row| remove_fields(row, &["post_edit"]))
}

/// Returns `[winner, basis, segments_to_post_edit]` of the report on `job.jsonl`.
fn find_verdict(directory: &TestDirectory, options: &str) -> Value {
    let records = directory.run_jsonl(format!("report job.jsonl {options}").trim_end());
    let verdict = records.iter().find(|record| record["section"] == "verdict").unwrap();
    json!([verdict["winner"], verdict["basis"], verdict["segments_to_post_edit"]])
}

#[test]
fn light_model_names_no_winner_and_asks_for_post_edits() {
    let directory = TestDirectory::new();
    let rows = generate_engine_rows(0..60, &["poor", "fine"]);
    directory.write_jsonl("job.jsonl", remove_post_edits(rows));
    assert_eq!(find_verdict(&directory, ""), json!([null, "predictions", SAMPLE_SIZE]));
    let advice =
        format!("which of fine, poor is best. To find out, post-edit {SAMPLE_SIZE} segments");
    assert_contains(&directory.run_command("report job.jsonl"), &advice);
    directory.run_command("report job.jsonl -o page.html");
    assert_contains(&directory.read_file("page.html"), &advice);
}

#[test]
fn post_edits_in_input_decide_quote_and_invoice() {
    let directory = TestDirectory::new();
    for (ids, engines, expected) in [
        (0..40, &["poor", "fine", "twin"][..], json!(["fine", "post_edits", 0])),
        (0..40, &["poor", "twin"][..], json!([null, "post_edits", 0])),
        (0..20, &["poor", "fine"][..], json!([null, "predictions", SAMPLE_SIZE - 20])),
    ] {
        directory.write_jsonl("job.jsonl", generate_engine_rows(ids, engines));
        assert_eq!(find_verdict(&directory, ""), expected);
        assert_eq!(find_verdict(&directory, "--invoice"), expected);
    }
}

#[test]
fn workspace_post_edits_decide_only_their_language_pair() {
    let directory = TestDirectory::new();
    directory.write_jsonl("past.jsonl", generate_engine_rows(0..40, &["poor", "fine"]));
    directory.run_command("learn past.jsonl");
    let rows = generate_engine_rows(40..45, &["poor", "fine"]);
    directory.write_jsonl("job.jsonl", remove_post_edits(rows.clone()));
    assert_eq!(find_verdict(&directory, ""), json!(["fine", "post_edits", 0]));
    let french_rows =
        remove_post_edits(rows).map(|row| merge_fields(row, json!({"target_lang": "fr"})));
    directory.write_jsonl("job.jsonl", french_rows);
    assert_eq!(find_verdict(&directory, ""), json!([null, "predictions", SAMPLE_SIZE]));
}

#[test]
fn predicted_lead_must_exceed_minimum_and_yields_to_post_edits() {
    let choose_winner = |predicted_lead: f64, real_lead: Option<f64>| {
        let mut samples = EngineSamples::default();
        for key in 0..100 {
            let noise = if key % 2 == 0 { 0.05 } else { -0.05 };
            let mut add_engine = |engine, predicted_hter, hter| {
                let observation = EngineObservation { predicted_hter: Some(predicted_hter), hter };
                samples.add_observation(engine, key, observation);
            };
            add_engine("a", 0.3, real_lead.map(|_| 0.3));
            add_engine("b", 0.3 - predicted_lead + noise, real_lead.map(|lead| 0.3 - lead + noise));
        }
        let evidence =
            EngineEvidence { min_predicted_lead: Some(0.02), compare_learned: &|_| None };
        samples.choose_engine("", &["a", "b"], evidence).unwrap().winner
    };
    // The margin of each difference is 0.01.
    assert_eq!(choose_winner(0.035, None).as_deref(), Some("b"));
    assert_eq!(choose_winner(0.025, None), None);
    assert_eq!(choose_winner(0.1, Some(-0.02)).as_deref(), Some("a"));
    assert_eq!(choose_winner(0.1, Some(0.005)), None);
}

#[test]
fn ranking_accuracy_is_measured_for_current_neural_weights() {
    let lead = get_min_predicted_lead(&Model::open("neural").unwrap());
    assert!(lead.is_some(), "the weights have changed; measure them with `editcast-lab engines`");
}
