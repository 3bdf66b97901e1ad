//! A workspace's predictions depend only on its current post-edits and on when they were made.

use std::ops::Range;

use serde_json::{Value, json};

use crate::{
    generate_rows, merge_fields,
    support::{TestDirectory, assert_starts_with, get_number},
};

fn make_unedited(row: Value) -> Value {
    merge_fields(row.clone(), json!({"post_edit": row["mt"]}))
}

fn make_rewritten(row: Value) -> Value {
    merge_fields(row, json!({"post_edit": "iets heel anders"}))
}

/// Creates a job in which every fourth segment is unedited.
fn create_job(ids: Range<u64>) -> Vec<Value> {
    generate_rows(ids)
        .map(|row| {
            if (get_number(&row, "id") as u64).is_multiple_of(4) { make_unedited(row) } else { row }
        })
        .collect()
}

fn set_fields(rows: impl IntoIterator<Item = Value>, fields: Value) -> Vec<Value> {
    rows.into_iter().map(|row| merge_fields(row, fields.clone())).collect()
}

fn score_test_rows(directory: &TestDirectory) -> Vec<Value> {
    directory.write_jsonl("probe.jsonl", generate_rows(100_000..100_200));
    directory.run_jsonl("score probe.jsonl")
}

fn learn_deliveries(deliveries: &[&[Value]]) -> TestDirectory {
    let directory = TestDirectory::new();
    for delivery in deliveries {
        directory.write_jsonl("delivery.jsonl", delivery.iter().cloned());
        directory.run_command("learn delivery.jsonl");
    }
    directory
}

fn learn_and_predict(deliveries: &[&[Value]]) -> Vec<Value> {
    score_test_rows(&learn_deliveries(deliveries))
}

fn compute_mean(rows: &[Value], field: &str) -> f64 {
    rows.iter().map(|row| get_number(row, field)).sum::<f64>() / rows.len() as f64
}

/// Formats XLIFF without states, whose targets are the rows' `target_field`.
fn format_xliff(rows: &[Value], target_field: &str) -> String {
    let format_unit = |row: &Value| {
        let [source, target] = ["source", target_field].map(|field| row[field].as_str().unwrap());
        format!(
            "<trans-unit id=\"{}\"><source>{source}</source><target>{target}</target></trans-unit>\n",
            row["id"]
        )
    };
    let units = String::from_iter(rows.iter().map(format_unit));
    format!(
        "<xliff version=\"1.2\"><file original=\"a\" source-language=\"en\" target-language=\"nl\"><body>{units}</body></file></xliff>"
    )
}

#[test]
fn corrections_give_same_predictions_as_final_rows() {
    let final_rows = create_job(0..400);
    let corrections = &final_rows[100..130];
    let mut drafts = final_rows.clone();
    drafts.splice(100..130, corrections.iter().cloned().map(make_rewritten));
    assert_eq!(learn_and_predict(&[&drafts, corrections]), learn_and_predict(&[&final_rows]));
}

#[test]
fn corrections_without_id_give_same_predictions_as_final_rows() {
    let final_rows = set_fields(create_job(0..400), json!({"id": null}));
    let mut drafts = final_rows.clone();
    drafts.splice(100..130, final_rows[100..130].iter().cloned().map(make_rewritten));
    let expected = learn_and_predict(&[&final_rows]);
    assert_eq!(learn_and_predict(&[&drafts, &final_rows[100..130]]), expected);
    assert_eq!(learn_and_predict(&[&drafts, &final_rows]), expected);
}

#[test]
fn row_order_and_deliveries_do_not_change_predictions() {
    let rows = create_job(0..400);
    let (unedited_rows, edited_rows): (Vec<Value>, Vec<Value>) =
        rows.iter().cloned().partition(|row| row["mt"] == row["post_edit"]);
    let expected = learn_and_predict(&[&rows]);
    assert_eq!(learn_and_predict(&[&edited_rows, &unedited_rows]), expected);
    assert_eq!(learn_and_predict(&[&[unedited_rows, edited_rows].concat()]), expected);
}

#[test]
fn archive_learned_last_is_ordered_by_timestamp() {
    let archive = set_fields(
        generate_rows(1_000..1_600).map(make_unedited),
        json!({"confirmed_at": "2019-04-01"}),
    );
    let recent_rows = set_fields(create_job(0..600), json!({"confirmed_at": "2026-04-01"}));
    let predictions = learn_and_predict(&[&recent_rows, &archive]);
    assert_eq!(predictions, learn_and_predict(&[&archive, &recent_rows]));
    let expected_mean = compute_mean(&learn_and_predict(&[&recent_rows]), "predicted_hter");
    assert!((compute_mean(&predictions, "predicted_hter") - expected_mean).abs() < 0.03);
}

#[test]
fn correction_replays_from_checkpoint_and_matches_rebuild() {
    let old_job =
        set_fields(create_job(0..600), json!({"confirmed_at": "2026-04-01", "job": "old"}));
    let new_job =
        set_fields(create_job(600..700), json!({"confirmed_at": "2026-04-02", "job": "new"}));
    let corrections = Vec::from_iter(new_job[..20].iter().cloned().map(make_rewritten));
    let directory = learn_deliveries(&[&old_job, &new_job]);
    // The old job's events are unreadable during the correction, so a full replay would drop them.
    directory.execute_sql("UPDATE events SET feedback = '!' || feedback WHERE number <= 600");
    directory.write_jsonl("corrections.jsonl", corrections);
    directory.run_command("learn corrections.jsonl");
    let predictions = score_test_rows(&directory);
    directory.execute_sql("UPDATE events SET feedback = substr(feedback, 2) WHERE number <= 600");
    directory.run_command("workspace rebuild");
    assert_eq!(score_test_rows(&directory), predictions);
}

#[test]
fn file_without_states_preserves_mean_prediction_until_confirmed() {
    let rows = create_job(0..600);
    let [directory, reference_directory] = [(); 2].map(|()| {
        let directory = TestDirectory::new();
        directory.write_file("mt.xlf", format_xliff(&rows, "mt"));
        directory.write_file("done.xlf", format_xliff(&rows, "post_edit"));
        directory
    });
    let initial_rows = score_test_rows(&directory);
    directory.run_command("learn done.xlf --mt-from mt.xlf");
    let updated_rows = score_test_rows(&directory);
    for field in ["predicted_hter", "p_clean"] {
        assert!(
            (compute_mean(&updated_rows, field) - compute_mean(&initial_rows, field)).abs() < 0.001,
            "{field}"
        );
    }
    let words = updated_rows.iter().flat_map(|row| row["words"].as_array().unwrap().clone());
    assert!(
        compute_mean(&Vec::from_iter(words.filter(|word| word["text"] == "falsch")), "p_edit")
            > 0.8
    );
    for directory in [&directory, &reference_directory] {
        directory.run_command("learn done.xlf --mt-from mt.xlf --assume-confirmed");
    }
    assert_eq!(score_test_rows(&directory), score_test_rows(&reference_directory));
}

#[test]
fn deliveries_without_id_are_all_kept_and_relearned_unchanged() {
    let create_delivery = |translator_index: usize| {
        let edit_row = |row: Value| match row["mt"] == row["post_edit"] {
            true => merge_fields(row, json!({"id": null})),
            false => merge_fields(
                row.clone(),
                json!({"id": null, "post_edit": format!("{} {translator_index}", row["post_edit"].as_str().unwrap())}),
            ),
        };
        Vec::from_iter(create_job(0..60).into_iter().map(edit_row))
    };
    let deliveries = [0, 1, 2, 3, 4].map(create_delivery);
    let directory = learn_deliveries(&deliveries.each_ref().map(Vec::as_slice));
    assert_eq!(directory.count_post_edits(), 300.0);
    assert_eq!(score_test_rows(&directory), learn_and_predict(&[&deliveries.concat()]));
    directory.write_jsonl("again.jsonl", deliveries[2].clone());
    assert_starts_with(
        &directory.run_command("learn again.jsonl"),
        "0 added, 0 replaced, 60 unchanged",
    );
    directory.run_command("workspace export -o all.jsonl");
    assert_starts_with(
        &directory.run_command("learn all.jsonl"),
        "0 added, 0 replaced, 300 unchanged",
    );
}

#[test]
fn reviewer_pass_replaces_translator_version_of_cat_file() {
    let directory = TestDirectory::new();
    let format_version = |name: &str, day: u8, target: &str| {
        format!(
            r#"<xliff version="1.2" xmlns:m="http://www.memsource.com/mxlf/2.0"><file original="a" source-language="en" target-language="de"><body>
            <trans-unit id="1" m:confirmed="1" m:trans-origin="mt" m:modified-by="{name}" m:modified-at="{}"><source>Open the lid.</source><target>{target}</target>
            <alt-trans origin="machine-trans"><target>Öffnen Sie das Augenlid.</target></alt-trans></trans-unit></body></file></xliff>"#,
            1_770_000_000_000 + u64::from(day) * 86_400_000
        )
    };
    directory.write_file("translated.mxliff", format_version("t1", 1, "Öffnen Sie den Deckel."));
    directory.write_file("reviewed.mxliff", format_version("r1", 2, "Deckel öffnen."));
    directory.run_command("learn translated.mxliff");
    assert_starts_with(&directory.run_command("learn reviewed.mxliff"), "0 added, 1 replaced");
    assert_eq!(directory.run_jsonl("learn translated.mxliff")[0]["outdated"], 1);
    directory.run_command("learn reviewed.mxliff translated.mxliff --workspace together.db");
    let exported_rows = directory.run_jsonl("workspace export");
    assert_eq!(exported_rows, directory.run_jsonl("workspace export --workspace together.db"));
    assert_eq!(exported_rows.len(), 1);
    assert_eq!(exported_rows[0]["post_edit"], "Deckel öffnen.");
    directory.write_jsonl("export.jsonl", exported_rows);
    assert_starts_with(
        &directory.run_command("learn export.jsonl"),
        "0 added, 0 replaced, 1 unchanged",
    );
    assert_eq!(
        directory.run_jsonl("score reviewed.mxliff --translator named")[0]["translator"],
        "named"
    );
}

#[test]
fn reviewer_pass_paired_with_translator_version_keeps_original_mt() {
    let directory = TestDirectory::new();
    let mut rows = create_job(0..40);
    directory.write_file("mt.xlf", format_xliff(&rows, "mt"));
    directory.write_file("translated.xlf", format_xliff(&rows, "post_edit"));
    rows[5] = make_rewritten(rows[5].clone());
    directory.write_file("reviewed.xlf", format_xliff(&rows, "post_edit"));
    directory.run_command(
        "learn reviewed.xlf --mt-from mt.xlf --assume-confirmed --workspace expected.db",
    );
    directory.run_command("learn translated.xlf --mt-from mt.xlf --assume-confirmed");
    for expected_counts in ["0 added, 1 replaced", "0 added, 0 replaced"] {
        assert_starts_with(
            &directory
                .run_command("learn reviewed.xlf --mt-from translated.xlf --assume-confirmed"),
            expected_counts,
        );
        assert_eq!(
            directory.run_command("workspace export"),
            directory.run_command("workspace export --workspace expected.db")
        );
    }
}

#[test]
fn records_of_different_translators_are_stored_separately() {
    let [first_delivery, second_delivery] =
        ["t1", "t2"].map(|name| set_fields(create_job(0..5), json!({"translator": name})));
    assert_eq!(learn_deliveries(&[&first_delivery, &second_delivery]).count_post_edits(), 10.0);
}

#[test]
fn post_edit_overrides_stale_hter() {
    let rows = create_job(0..50);
    assert_eq!(
        learn_and_predict(&[&set_fields(rows.clone(), json!({"hter": 0.9}))]),
        learn_and_predict(&[&rows])
    );
}

#[test]
fn option_that_contradicts_row_is_rejected() {
    let directory = TestDirectory::new();
    directory.write_jsonl("rows.jsonl", set_fields(create_job(0..5), json!({"translator": "t1"})));
    directory.assert_fails(
        "learn rows.jsonl --translator t2",
        "`translator` is \"t1\" in the input, but \"t2\"",
    );
    directory.assert_fails(
        "score rows.jsonl --langs en-de",
        "`target_lang` is \"nl\" in the input, but \"de\"",
    );
    directory.assert_fails("score job.sdlxliff --langs en-fr", "`target_lang`");
    assert_eq!(
        directory.run_jsonl("score rows.jsonl --langs en-nl-BE --translator t1")[0]["target_lang"],
        "nl-BE"
    );
    assert_eq!(directory.run_jsonl("score rows.jsonl --langs en-und")[0]["target_lang"], "nl");
}
