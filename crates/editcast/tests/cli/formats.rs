//! Files of every released format version must remain readable.

use std::{fs, io};

use editcast_encoder::test_encoder;
use flate2::read::GzDecoder;
use serde_json::Value;

use crate::{
    generate_rows,
    support::{TestDirectory, assert_starts_with, get_number, parse_jsonl},
};

fn create_directory_with_fixture(fixture: &str, name: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    let fixture_directory = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
    let mut decoder =
        GzDecoder::new(fs::File::open(format!("{fixture_directory}/{fixture}.gz")).unwrap());
    io::copy(&mut decoder, &mut fs::File::create(directory.get_path(name)).unwrap()).unwrap();
    directory
}

#[test]
fn workspace_format_1_preserves_post_edits_identities_and_config() {
    let directory = create_directory_with_fixture("workspace-1.db", "editcast.db");
    let expected_export = include_str!("../fixtures/workspace-1.jsonl");
    assert_eq!(directory.run_jsonl("workspace export"), parse_jsonl(expected_export));
    directory.write_jsonl("again.jsonl", parse_jsonl(expected_export));
    assert_starts_with(
        &directory.run_command("learn again.jsonl"),
        "0 added, 0 replaced, 4 unchanged",
    );
    let info = &directory.run_jsonl("workspace info")[0];
    assert_eq!(get_number(info, "events"), 5.0);
    assert_eq!(info["client"], "acme");
    assert_eq!(
        info["learner"],
        "pamtl-vn --c 0.003 --epsilon 0.1 --eta 0.01 --rounds 2 --form stable --task-by translator"
    );
    assert!(directory.run_jsonl("score job.tsv")[0]["predicted_effort"].is_number());
}

#[test]
fn first_job_migrates_workspace_format_1() {
    let directory = create_directory_with_fixture("workspace-1.db", "editcast.db");
    crate::support::jobs::assert_first_job_migrates_workspace(
        &directory,
        "--workspace editcast.db",
    );
}

#[test]
fn language_model_format_1_matches_retrained_model() {
    let directory = create_directory_with_fixture("language-model-1.lm", "old.lm");
    directory.write_file("text", "Die Tür ist offen.\nDie Tür ist zu.\n");
    directory.run_command("corpus lm text --order 3 -o new.lm");
    let [old_perplexity, new_perplexity] = ["old", "new"].map(|model_name| {
        get_number(
            &directory.run_jsonl(&format!("corpus lm text --model {model_name}.lm --totals"))[0],
            "perplexity",
        )
    });
    assert!((old_perplexity - new_perplexity).abs() < 1e-5, "{old_perplexity} {new_perplexity}");
    assert!(old_perplexity < 2.0, "{old_perplexity} {new_perplexity}");
}

/// Each `model-N.jsonl` is the output of `score` from the version that wrote that model file.
#[test]
fn every_model_format_reproduces_recorded_predictions() {
    for (fixture, expected_jsonl) in [
        ("model-1.model", include_str!("../fixtures/model-1.jsonl")),
        ("model-2.model", include_str!("../fixtures/model-2.jsonl")),
        ("model-3.model", include_str!("../fixtures/model-3.jsonl")),
        ("model-4.model", include_str!("../fixtures/model-4.jsonl")),
        // The same model, with its encoder's digests in the header.
        ("model-5.model", include_str!("../fixtures/model-4.jsonl")),
        ("model-6.model", include_str!("../fixtures/model-6.jsonl")),
    ] {
        let directory = create_directory_with_fixture(fixture, "old.model");
        directory.write_jsonl("rows.jsonl", parse_jsonl(expected_jsonl));
        test_encoder::write_files(&directory.get_path("toy"), &["falsch"], 0).unwrap();
        let collect_predictions = |row: &Value| {
            let word_probabilities =
                row["words"].as_array().unwrap().iter().map(|word| get_number(word, "p_edit"));
            Vec::from_iter(
                ["predicted_hter", "low", "high", "p_clean"]
                    .map(|name| get_number(row, name))
                    .into_iter()
                    .chain(word_probabilities),
            )
        };
        let mut score_command = directory.create_command("score rows.jsonl --model old.model");
        let actual_rows = parse_jsonl(
            &String::from_utf8(
                score_command.env("EDITCAST_ENCODER", "toy").output().unwrap().stdout,
            )
            .unwrap(),
        );
        assert_eq!(actual_rows.len(), parse_jsonl(expected_jsonl).len(), "{fixture}");
        // Encoder outputs differ slightly between CPUs.
        let tolerance = if fixture >= "model-3.model" { 0.02 } else { 2e-4 };
        for (actual_row, expected_row) in actual_rows.iter().zip(parse_jsonl(expected_jsonl)) {
            assert!(
                collect_predictions(actual_row)
                    .iter()
                    .zip(collect_predictions(&expected_row))
                    .all(|(actual, expected)| (actual - expected).abs() < tolerance),
                "{fixture}: {actual_row}"
            );
        }
    }
}

/// Snapshots are keyed by `STATE_VERSION`. If this fails because learning changed on purpose,
/// increment that constant, so that existing workspaces replay their logs, and update the expected sum.
#[test]
fn same_log_gives_same_predictions_within_state_version() {
    let directory = TestDirectory::new();
    directory.write_jsonl("old.jsonl", generate_rows(0..200));
    directory.write_jsonl("new.jsonl", generate_rows(190..210));
    directory.run_command("learn old.jsonl");
    let total: f64 = directory
        .run_jsonl("score new.jsonl")
        .iter()
        .flat_map(|row| ["predicted_hter", "high", "p_clean"].map(|name| get_number(row, name)))
        .sum();
    assert!((total - 15.5617).abs() < 1e-3, "{total}");
}
