//! The `compare` command.

use serde_json::{Value, json};

use crate::{
    generate_rows, merge_fields,
    support::{TestDirectory, assert_contains, get_number},
};

const SEGMENT_COUNT: u64 = 200;

/// Writes the same segments as line-aligned files, and as `rows.jsonl` with two engines.
fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    // The sources repeat, and each occurrence must be paired with its own.
    let rows = Vec::from_iter(generate_rows(0..150).chain(generate_rows(0..50)));
    let mut engine_rows = Vec::new();
    for (name, field) in [("source", "source"), ("a", "mt"), ("b", "post_edit"), ("copy", "mt")] {
        let lines = rows.iter().map(|row| format!("{}\n", row[field].as_str().unwrap()));
        directory.write_file(name, String::from_iter(lines));
        if name.len() == 1 {
            let fields = |row: &Value| json!({"engine": name, "mt": row[field]});
            engine_rows.extend(rows.iter().map(|row| merge_fields(row.clone(), fields(row))));
        }
    }
    directory.write_jsonl("rows.jsonl", engine_rows);
    directory
}

fn score_system(directory: &TestDirectory, name: &str) -> Vec<f64> {
    let rows = directory.run_jsonl(&format!("score --source source --mt {name} --langs en-nl"));
    rows.iter().map(|row| get_number(row, "quality")).collect()
}

fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn means_match_score_and_interval_matches_paired_standard_error() {
    let directory = create_directory();
    let rows = directory.run_jsonl("compare -s source -t a b --langs en-nl");
    assert_eq!(rows, directory.run_jsonl("compare rows.jsonl --threads 1"));
    let [best, second, pair] = &rows[..] else { panic!("{rows:?}") };
    let [best_scores, second_scores] = [best, second].map(|row| {
        let scores = score_system(&directory, row["system"].as_str().unwrap());
        assert!((get_number(row, "quality") - compute_mean(&scores)).abs() < 1e-9, "{row}");
        scores
    });

    let differences = Vec::from_iter(best_scores.iter().zip(second_scores).map(|(a, b)| a - b));
    let mean = compute_mean(&differences);
    let squares = Vec::from_iter(differences.iter().map(|difference| (difference - mean).powi(2)));
    let expected_width = 2.0 * 1.96 * (compute_mean(&squares) / SEGMENT_COUNT as f64).sqrt();
    let width = get_number(pair, "high") - get_number(pair, "low");
    assert_eq!(pair["segments"], SEGMENT_COUNT);
    assert!(mean > 0.0);
    assert!((get_number(pair, "difference") - mean).abs() < 1e-9, "{pair}");
    assert!((width / expected_width - 1.0).abs() < 0.12, "{width} against {expected_width}");
    assert_eq!(pair["significant"], get_number(pair, "low") > 0.0);
}

#[test]
fn identical_systems_tie() {
    let pair = &create_directory().run_jsonl("compare --source source -t a copy")[2];
    let fields = ["difference", "low", "high", "wins", "ties", "p_value"];
    assert_eq!(fields.map(|name| get_number(pair, name)), [0.0, 0.0, 0.0, 0.0, 1.0, 1.0]);
}

#[test]
fn files_are_systems_and_only_shared_sources_are_paired() {
    let directory = TestDirectory::new();
    directory.write_jsonl("a.jsonl", generate_rows(0..5));
    directory.write_jsonl(
        "b.jsonl",
        generate_rows(2..9).map(|row| merge_fields(row, json!({"mt": ""}))),
    );
    let rows = directory.run_jsonl("compare a.jsonl b.jsonl");
    let summaries = rows.iter().map(|row| json!([row["system"], row["segments"]]));
    assert_eq!(
        Value::from_iter(summaries),
        json!([["a.jsonl", 5], ["b.jsonl", 7], ["a.jsonl", 3]])
    );
    assert_eq!(rows[2]["p_value"], 0.25);
    assert_contains(&directory.capture_stderr("compare a.jsonl b.jsonl"), "different sources");
    directory.run_command("compare a.jsonl b.jsonl -o figures.csv");
    assert_contains(&directory.read_file("figures.csv"), "p_value");
}

#[test]
fn input_without_two_aligned_systems_is_refused() {
    let directory = create_directory();
    directory.write_file("short", "Wort\n");
    directory.assert_fails("compare -s source -t a", "translations by two systems");
    directory.assert_fails("compare -s source -t a a", "names a twice");
    directory.assert_fails("compare -s source -t a short", "short has 1");
}
