//! The `replay` command.

use serde_json::{Value, json};

use crate::{
    generate_rows, merge_fields,
    support::{TestDirectory, get_number, parse_jsonl},
};

fn get_metric(metrics: &[Value], subset: &str, predictor: &str, name: &str) -> f64 {
    get_number(
        metrics
            .iter()
            .find(|row| row["subset"] == subset && row["forecaster"] == predictor)
            .unwrap(),
        name,
    )
}

fn replay_predictions(directory: &TestDirectory, arguments: &str) -> Vec<f64> {
    // Truncate the previous output: it has other post-edits, so `replay` would not overwrite it.
    directory.write_file("out.jsonl", "");
    directory.run_command(&format!("replay {arguments} -o out.jsonl"));
    parse_jsonl(&directory.read_file("out.jsonl"))
        .iter()
        .map(|row| get_number(row, "predicted_hter"))
        .collect()
}

#[test]
fn replay_outperforms_baselines_and_creates_no_workspace() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_rows(0..700).chain(generate_rows(0..100)));
    let metrics = directory.run_jsonl("replay in.jsonl");
    for baseline in ["frozen model", "running median", "running median per task"] {
        assert!(
            get_metric(&metrics, "all", "editcast", "mae")
                < 0.75 * get_metric(&metrics, "all", baseline, "mae")
        );
    }
    assert!((0.75..0.85).contains(&get_metric(&metrics, "all", "editcast", "coverage")));
    assert_eq!(
        ["all", "first-seen"].map(|subset| get_metric(&metrics, subset, "editcast", "rows")),
        [800.0, 700.0]
    );
    assert!(!directory.get_path("editcast.db").exists());
}

#[test]
fn prediction_does_not_depend_on_current_or_delayed_labels() {
    let directory = TestDirectory::new();
    directory.write_jsonl("a.jsonl", generate_rows(0..60));
    directory.write_jsonl(
        "b.jsonl",
        generate_rows(0..60).map(|row| {
            if row["id"] == 40 { merge_fields(row, json!({"post_edit": "x"})) } else { row }
        }),
    );
    for delay in [0, 7] {
        let [original_predictions, modified_predictions] = ["a", "b"]
            .map(|name| replay_predictions(&directory, &format!("{name}.jsonl --delay {delay}")));
        assert_eq!(
            original_predictions.iter().zip(&modified_predictions).position(|(a, b)| a != b),
            Some(41 + delay)
        );
    }
}

#[test]
fn test_file_predictions_match_workspace_predictions() {
    let directory = TestDirectory::new();
    // With a distinct date per row, the workspace learns them in file order too.
    let add_date =
        |(day, row)| merge_fields(row, json!({"confirmed_at": 1_700_000_000 + 86_400 * day}));
    directory.write_jsonl("old.jsonl", generate_rows(0..300).enumerate().map(add_date));
    directory.write_jsonl("new.jsonl", generate_rows(300..340));
    let expected = replay_predictions(&directory, "old.jsonl --test new.jsonl --delay 5");
    assert!(
        parse_jsonl(&directory.read_file("out.jsonl")).iter().all(|row| row["hter"].is_number())
    );
    directory.run_command("learn old.jsonl");
    assert!(
        directory
            .run_jsonl("score new.jsonl")
            .iter()
            .map(|row| get_number(row, "predicted_hter"))
            .eq(expected)
    );
}
