//! The `learn` command.

use std::ops::Range;

use serde_json::{Value, json};

use crate::{
    generate_rows, merge_fields,
    support::{TestDirectory, assert_starts_with, get_number},
};

fn create_row(fields: Value) -> Value {
    merge_fields(
        json!({"id": 1, "source": "Open the lid.", "mt": "Öffnen Sie das Augenlid.", "post_edit": "Öffnen Sie den Deckel."}),
        fields,
    )
}

/// The row counts that `learn` reports.
#[derive(Debug, PartialEq)]
struct LearnCounts {
    added: u64,
    replaced: u64,
    unchanged: u64,
    skipped: u64,
}

const ZERO_COUNTS: LearnCounts = LearnCounts { added: 0, replaced: 0, unchanged: 0, skipped: 0 };

fn learn_and_count_rows(
    directory: &TestDirectory,
    rows: impl IntoIterator<Item = Value>,
) -> LearnCounts {
    directory.write_jsonl("in.jsonl", rows);
    let summary = &directory.run_jsonl("learn in.jsonl")[0];
    let get_count = |field: &str| get_number(summary, field) as u64;
    LearnCounts {
        added: get_count("added"),
        replaced: get_count("replaced"),
        unchanged: get_count("unchanged"),
        skipped: get_count("left_out"),
    }
}

fn compute_mae(rows: &[Value], label: &str) -> f64 {
    rows.iter()
        .map(|row| (get_number(row, &format!("predicted_{label}")) - get_number(row, label)).abs())
        .sum::<f64>()
        / rows.len() as f64
}

#[test]
fn learning_improves_hter_and_seconds_predictions() {
    let directory = TestDirectory::new();
    directory.write_jsonl("old.jsonl", generate_rows(0..400));
    directory.write_jsonl("new.jsonl", generate_rows(400..600));
    directory.run_command("hter new.jsonl -o labelled.jsonl");
    let initial_mae = compute_mae(&directory.run_jsonl("score labelled.jsonl"), "hter");
    directory.assert_fails(
        "score labelled.jsonl --label seconds",
        "nothing has been learned about `seconds`",
    );
    directory.run_command("learn old.jsonl");
    let rows = directory.run_jsonl("score labelled.jsonl");
    let final_mae = compute_mae(&rows, "hter");
    assert!(final_mae < 0.8 * initial_mae, "{initial_mae} became {final_mae}");
    assert!(compute_mae(&rows, "seconds") < 3.0);
    for word in rows
        .iter()
        .flat_map(|row| row["words"].as_array().unwrap())
        .filter(|word| word["text"] == "falsch")
    {
        assert!(get_number(word, "p_edit") > 0.8);
    }
}

#[test]
fn feature_only_rows_train_custom_label() {
    let directory = TestDirectory::new();
    let create_feature_rows = |ids: Range<u32>| {
        ids.map(
            |id| json!({"features": {"size": 1000 + id % 13, "id": id}, "cost": 50 * (id % 13)}),
        )
    };
    directory.write_jsonl("old.jsonl", create_feature_rows(0..300));
    directory.write_jsonl("new.jsonl", create_feature_rows(300..330));
    directory.assert_fails("learn old.jsonl", "nothing to learn");
    directory.assert_fails("learn old.jsonl --label costs", "no row has the label `costs`");
    directory.run_command("learn old.jsonl --label cost");
    assert!(compute_mae(&directory.run_jsonl("score new.jsonl"), "cost") < 10.0);
}

#[test]
fn learning_same_file_twice_is_idempotent() {
    let directory = TestDirectory::new();
    let row_without_id = create_row(json!({"id": null}));
    let rows = [
        create_row(json!({})),
        create_row(json!({"post_edit": "Deckel öffnen."})),
        row_without_id.clone(),
        row_without_id,
    ];
    assert_eq!(
        learn_and_count_rows(&directory, rows.clone()),
        LearnCounts { added: 3, skipped: 1, ..ZERO_COUNTS }
    );
    let capture_state =
        || (directory.run_command("score in.jsonl"), directory.run_command("workspace info"));
    let expected_state = capture_state();
    assert_eq!(
        learn_and_count_rows(&directory, rows),
        LearnCounts { unchanged: 3, skipped: 1, ..ZERO_COUNTS }
    );
    assert_eq!(capture_state(), expected_state);
}

#[test]
fn second_confirmation_supersedes_first() {
    let directory = TestDirectory::new();
    learn_and_count_rows(&directory, generate_rows(0..50).chain([create_row(json!({}))]));
    let predict_hter =
        || get_number(directory.run_jsonl("score in.jsonl").last().unwrap(), "predicted_hter");
    let initial_prediction = predict_hter();
    assert_eq!(
        learn_and_count_rows(
            &directory,
            [create_row(json!({"post_edit": "Öffnen Sie das Augenlid."}))]
        ),
        LearnCounts { replaced: 1, ..ZERO_COUNTS }
    );
    assert!(predict_hter() < initial_prediction - 0.15);
    assert_eq!(directory.count_post_edits(), 51.0);
    assert_eq!(
        directory.run_jsonl("workspace export")[50]["post_edit"],
        "Öffnen Sie das Augenlid."
    );
}

#[test]
fn older_confirmation_does_not_supersede_newer_one() {
    let directory = TestDirectory::new();
    let create_dated_row = |day: u8, text: &str| {
        create_row(json!({"confirmed_at": format!("2026-03-0{day}"), "post_edit": text}))
    };
    assert_eq!(
        learn_and_count_rows(
            &directory,
            [create_dated_row(3, "Drei."), create_dated_row(1, "Eins.")]
        ),
        LearnCounts { added: 1, skipped: 1, ..ZERO_COUNTS }
    );
    assert_eq!(
        learn_and_count_rows(&directory, [create_dated_row(5, "Drei.")]),
        LearnCounts { replaced: 1, ..ZERO_COUNTS }
    );
    assert_eq!(
        learn_and_count_rows(&directory, [create_dated_row(4, "Vier.")]),
        LearnCounts { skipped: 1, ..ZERO_COUNTS }
    );
    assert_eq!(directory.run_jsonl("workspace export")[0]["post_edit"], "Drei.");
}

#[test]
fn only_post_edited_mt_is_learned() {
    let rows = [
        create_row(json!({})),
        create_row(json!({"id": 2, "origin": "TM"})),
        create_row(json!({"id": 3, "post_edit": null})),
        json!({"id": "Total", "source": "", "mt": "", "seconds": 600}),
    ];
    assert_eq!(
        learn_and_count_rows(&TestDirectory::new(), rows),
        LearnCounts { added: 1, skipped: 3, ..ZERO_COUNTS }
    );
}

#[test]
fn invalid_row_rolls_back_entire_input() {
    let directory = TestDirectory::new();
    directory.run_command("learn delivered.tsv");
    directory.write_jsonl(
        "in.jsonl",
        generate_rows(0..1500).chain([create_row(json!({"seconds": "long"}))]),
    );
    directory
        .assert_fails("learn in.jsonl", "in.jsonl, line 1501: `seconds`: \"long\" is not a number");
    assert_eq!(directory.count_post_edits(), 12.0);
}

#[test]
fn dry_run_stores_nothing() {
    let directory = TestDirectory::new();
    assert_starts_with(&directory.run_command("learn delivered.tsv --dry-run"), "12 added");
    assert!(!directory.get_path("editcast.db").exists());
    directory.run_command("learn delivered.tsv --job a");
    assert_starts_with(&directory.run_command("learn delivered.tsv --job b --dry-run"), "12 added");
    assert_eq!(directory.count_post_edits(), 12.0);
}

#[test]
fn second_client_is_rejected() {
    let directory = TestDirectory::new();
    directory.run_command("learn delivered.tsv --client acme");
    directory.write_jsonl("in.jsonl", [create_row(json!({"client": "other"}))]);
    for command in [
        "learn in.jsonl",
        "score in.jsonl",
        "score job.tsv --client other",
        "workspace export --client other",
    ] {
        directory.assert_fails(command, "belongs to the client \"acme\"");
    }
}

#[test]
fn receipt_is_stored_with_post_edit() {
    let directory = TestDirectory::new();
    directory.run_command("score delivered.tsv -o scored.csv");
    let expected_receipt = directory.run_jsonl("score delivered.tsv")[0]["receipt"].clone();
    directory.run_command("learn scored.csv");
    assert_eq!(directory.run_jsonl("workspace export")[0]["receipt"], expected_receipt);
}

#[test]
fn regional_variants_share_edit_memory_and_differ_in_predictions() {
    let directory = TestDirectory::new();
    let brazilian_rows =
        generate_rows(0..100).map(|row| merge_fields(row, json!({"target_lang": "pt-br"})));
    let european_rows = generate_rows(100..200).map(|row| {
        let post_edit = row["post_edit"].as_str().unwrap().replacen("Wort", "Palavra", 5);
        merge_fields(row, json!({"target_lang": "pt-PT", "post_edit": post_edit}))
    });
    learn_and_count_rows(&directory, brazilian_rows.chain(european_rows));
    let row = json!({"source": "word1 word20", "mt": "falsch Wort20", "source_lang": "en"});
    directory.write_jsonl(
        "new.jsonl",
        ["pt-BR", "pt", "pt_pt"]
            .map(|lang| merge_fields(row.clone(), json!({"target_lang": lang}))),
    );
    let rows = directory.run_jsonl("score new.jsonl");
    assert!(get_number(&rows[1]["words"][0], "p_edit") > 0.8);
    assert!(get_number(&rows[0], "predicted_hter") + 0.3 < get_number(&rows[2], "predicted_hter"));
}

#[test]
fn label_only_update_preserves_post_edit() {
    let directory = TestDirectory::new();
    learn_and_count_rows(&directory, [create_row(json!({"da": 0.5}))]);
    assert_eq!(
        learn_and_count_rows(&directory, [create_row(json!({"post_edit": null, "seconds": 7}))]),
        LearnCounts { replaced: 1, ..ZERO_COUNTS }
    );
    assert_eq!(
        learn_and_count_rows(&directory, [create_row(json!({}))]),
        LearnCounts { unchanged: 1, ..ZERO_COUNTS }
    );
    let row = &directory.run_jsonl("workspace export")[0];
    assert_eq!(row["post_edit"], create_row(json!({}))["post_edit"]);
    assert_eq!(["da", "hter", "seconds"].map(|name| get_number(row, name)), [0.5, 0.4, 7.0]);
}

#[test]
fn unedited_job_preserves_interval_coverage_of_other_job() {
    let directory = TestDirectory::new();
    let make_unedited = |row: Value| {
        merge_fields(
            row.clone(),
            json!({"post_edit": row["mt"], "target_lang": "fr", "translator": "other"}),
        )
    };
    learn_and_count_rows(
        &directory,
        generate_rows(0..1500).chain(generate_rows(2000..2600).map(make_unedited)),
    );
    directory.write_jsonl("new.jsonl", generate_rows(3000..3500));
    let metrics = directory.run_jsonl("evaluate new.jsonl --workspace editcast.db");
    let coverage =
        get_number(metrics.iter().find(|row| row["metric"] == "coverage").unwrap(), "value");
    assert!((0.7..0.92).contains(&coverage), "{coverage}");
}

#[test]
fn timestamp_or_label_update_does_not_change_predictions() {
    let directory = TestDirectory::new();
    directory.write_jsonl("new.jsonl", generate_rows(500..520));
    let collect_predictions = || {
        Vec::from_iter(
            directory
                .run_jsonl("score new.jsonl")
                .iter()
                .map(|row| get_number(row, "predicted_hter")),
        )
    };
    learn_and_count_rows(
        &directory,
        generate_rows(0..100).map(|row| merge_fields(row, json!({"seconds": null}))),
    );
    let expected = collect_predictions();
    assert_eq!(
        learn_and_count_rows(
            &directory,
            generate_rows(0..100)
                .map(|row| merge_fields(row, json!({"confirmed_at": "2026-03-05"})))
        ),
        LearnCounts { replaced: 100, ..ZERO_COUNTS }
    );
    assert_eq!(collect_predictions(), expected);
}

#[test]
fn outdated_row_fills_only_missing_fields() {
    let directory = TestDirectory::new();
    learn_and_count_rows(
        &directory,
        [create_row(json!({"post_edit": null, "seconds": 5, "confirmed_at": "2026-03-05"}))],
    );
    let outdated_rows = [create_row(json!({"seconds": 9, "confirmed_at": "2026-03-03"}))];
    assert_eq!(
        learn_and_count_rows(&directory, outdated_rows.clone()),
        LearnCounts { replaced: 1, ..ZERO_COUNTS }
    );
    assert_eq!(
        learn_and_count_rows(&directory, outdated_rows),
        LearnCounts { skipped: 1, ..ZERO_COUNTS }
    );
    let row = &directory.run_jsonl("workspace export")[0];
    assert_eq!(["hter", "seconds"].map(|name| get_number(row, name)), [0.4, 5.0]);
}
