//! The `train` command, without an encoder.

use editcast_text::combine_keys;
use serde_json::{Value, json};

use crate::{
    generate_row, generate_rows, merge_fields, remove_fields,
    support::{TestDirectory, assert_contains, assert_starts_with, get_number},
};

/// A model search with a single candidate, for tests that do not cover the search.
const FAST_SETTINGS: &str =
    "[search]\nviews = ['plain']\nregressors = [{ method = 'ridge', penalty = 30 }]\n";

/// Creates `rows.jsonl` from `rows`, test rows in `new.jsonl` and training settings in `quick.toml`.
pub fn create_directory_with_rows(rows: impl IntoIterator<Item = Value>) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_jsonl("rows.jsonl", rows);
    directory.write_jsonl("new.jsonl", generate_rows(1000..1200));
    directory.write_file("quick.toml", FAST_SETTINGS);
    directory
}

fn get_metric(metrics: &[Value], metric: &str) -> f64 {
    get_number(metrics.iter().find(|row| row["metric"] == metric).unwrap(), "value")
}

#[test]
fn trained_model_matches_leaderboard_in_every_command() {
    let directory = create_directory_with_rows(generate_rows(0..300));
    let records =
        directory.run_jsonl("train rows.jsonl --label hter,seconds --test new.jsonl -o my.model");
    let selected_row = records.iter().find(|row| row["chosen"] == true).unwrap();
    assert!(records.iter().any(|row| row["kind"] == "stack"));
    assert!(records.iter().any(|row| row["kind"] == "mix"));

    let metrics = directory.run_jsonl("evaluate new.jsonl --model my.model");
    assert!(
        (get_metric(&metrics, "pearson") - get_number(selected_row, "test_pearson")).abs() < 1e-3
    );
    assert!(get_metric(&metrics, "pearson") > 0.75, "{metrics:?}");
    assert!(get_metric(&metrics, "word_mcc") > 0.6, "{metrics:?}");
    assert!((0.7..0.92).contains(&get_metric(&metrics, "coverage")));
    assert!(
        get_metric(
            &directory.run_jsonl("evaluate new.jsonl --model my.model --label seconds"),
            "pearson"
        ) > 0.9
    );

    let replay_metrics = directory.run_jsonl("replay new.jsonl --model my.model --label seconds");
    assert!(
        replay_metrics[..2].iter().all(|row| get_number(row, "pearson") > 0.9),
        "{replay_metrics:?}"
    );
    directory.run_command("learn rows.jsonl --model my.model");
    assert!(directory.run_jsonl("score new.jsonl")[0]["predicted_seconds"].is_number());
}

#[test]
fn custom_label_trains_without_post_edits() {
    let add_quality_label = |row: Value| {
        let quality = 1e6 - 5e4 * get_number(&row, "seconds");
        remove_fields(merge_fields(row, json!({"Quality": quality})), &["post_edit", "seconds"])
    };
    let directory = create_directory_with_rows(generate_rows(0..200).map(add_quality_label));
    directory.write_jsonl("new.jsonl", generate_rows(1000..1100).map(add_quality_label));
    directory.assert_fails("train rows.jsonl -o my.model", "with `hter`, and there are 0");
    directory.run_command("train rows.jsonl --label quality --settings quick.toml -o my.model");
    assert!(
        get_metric(&directory.run_jsonl("evaluate new.jsonl --model my.model"), "pearson") > 0.9
    );
    let scored_rows = directory.run_jsonl("score new.jsonl --model my.model");
    assert!(scored_rows.iter().any(|row| get_number(row, "predicted_quality") < 0.0));
    assert!(scored_rows[0]["predicted_hter"].is_null());
    assert_eq!(scored_rows[0]["words"], json!([]));
    assert_starts_with(&directory.run_command("learn new.jsonl --model my.model"), "100 added");
}

#[test]
fn random_labels_warn_despite_repeated_sources_and_documents() {
    let generate_noise = |key: u64| (combine_keys(key, 7) % 100) as f64;
    let repeated_rows = generate_rows(0..100).flat_map(|row| {
        vec![
            merge_fields(row.clone(), json!({"da": generate_noise(get_number(&row, "id") as u64)}));
            3
        ]
    });
    let document_rows = generate_rows(0..300).map(|row| {
        let document = get_number(&row, "id") as u64 / 3;
        let source = format!("about{document} {}", row["source"].as_str().unwrap());
        let da = generate_noise(document);
        merge_fields(row, json!({"document": document.to_string(), "source": source, "da": da}))
    });
    for rows in [Vec::from_iter(repeated_rows), document_rows.collect()] {
        let stderr = create_directory_with_rows(rows)
            .capture_stderr("train rows.jsonl --label da --settings quick.toml -o m");
        assert!(stderr.contains("no better than the mean"), "{stderr}");
    }
    assert!(
        !create_directory_with_rows(generate_rows(0..100))
            .capture_stderr("train rows.jsonl --settings quick.toml -o m")
            .contains("warning")
    );
}

#[test]
fn corpus_containing_training_rows_does_not_leak_into_leaderboard() {
    let directory = create_directory_with_rows(generate_rows(0..200));
    let pairs = generate_rows(0..400).map(|row| {
        format!("{}\t{}\n", row["source"].as_str().unwrap(), row["post_edit"].as_str().unwrap())
    });
    directory.write_file("corpus.tsv", String::from_iter(pairs));
    for max_word_count in [100_000, 4000] {
        directory
            .write_file("small.toml", format!("{FAST_SETTINGS}[corpus]\nwords = {max_word_count}"));
        let records = directory.run_jsonl(
            "train rows.jsonl --corpus corpus.tsv --settings small.toml --test new.jsonl -o m",
        );
        let family_metrics = records
            .iter()
            .find(|row| row["kind"] == "family-alone" && row["name"] == "references")
            .unwrap();
        assert!(get_number(family_metrics, "pearson") < 0.5, "{family_metrics}");
    }
    assert_contains(&directory.run_command("model m"), "It holds 250 sentences");
}

#[test]
fn model_stores_text_only_if_reported() {
    let directory = create_directory_with_rows(generate_rows(0..100));
    let has_text = || directory.read_bytes("m").windows(7).any(|bytes| bytes == b"richtig");
    assert_contains(
        &directory.capture_stderr("train rows.jsonl --settings quick.toml -o m"),
        "holds 100 sentences of yours",
    );
    assert!(has_text());
    assert_contains(
        &directory.capture_stderr("train rows.jsonl --settings quick.toml --no-text -o m"),
        "holds no sentences",
    );
    assert!(!has_text());
    assert!(get_metric(&directory.run_jsonl("evaluate new.jsonl --model m"), "pearson") > 0.6);
}

#[test]
fn recorded_settings_reproduce_model_for_any_thread_count_and_row_order() {
    let directory = create_directory_with_rows(generate_rows(0..120));
    directory.run_command("train rows.jsonl --seed 3 --threads 1 -o first");
    directory.write_file("recorded.toml", directory.run_command("model first"));
    directory.write_jsonl("rows.jsonl", Vec::from_iter(generate_rows(0..120)).into_iter().rev());
    directory.run_command("train rows.jsonl --settings recorded.toml --threads 3 -o second");
    assert!(directory.read_bytes("first") == directory.read_bytes("second"));
}

#[test]
fn each_language_pair_gets_separate_model_corpus_and_labels() {
    let convert_to_french = |row: Value| {
        let row: Value = serde_json::from_str(
            &row.to_string()
                .replace("Wort", "mot")
                .replace("falsch", "faux")
                .replace("richtig", "vrai"),
        )
        .unwrap();
        remove_fields(merge_fields(row, json!({"target_lang": "fr"})), &["seconds"])
    };
    let rare_pair_rows =
        generate_rows(0..5).map(|row| merge_fields(row, json!({"target_lang": "sv"})));
    let directory = create_directory_with_rows(
        generate_rows(0..100)
            .chain(generate_rows(100..200).map(convert_to_french))
            .chain(rare_pair_rows),
    );
    let pairs = generate_rows(300..400).map(convert_to_french).map(|row| {
        format!("{}\t{}\n", row["post_edit"].as_str().unwrap(), row["source"].as_str().unwrap())
    });
    directory.write_file("corpus.tsv", String::from_iter(pairs));
    let stderr = directory.capture_stderr(
        "train rows.jsonl --label hter,seconds --corpus corpus.tsv --settings quick.toml -o m",
    );
    for expected in [
        "corpus.tsv serves en-fr",
        "columns are swapped",
        "en-sv has under 50",
        "holds 300 sentences",
    ] {
        assert!(stderr.contains(expected), "{stderr}");
    }
    directory.write_jsonl(
        "new.jsonl",
        ["nl", "fr", "sv"]
            .map(|language| merge_fields(generate_row(7), json!({"target_lang": language}))),
    );
    let scored_rows = directory.run_jsonl("score new.jsonl --model m");
    assert!(scored_rows.iter().all(|row| row["predicted_seconds"].is_number()));
    assert_eq!(
        Vec::from_iter(scored_rows.iter().map(|row| row["unseen_langs"] == true)),
        [false, false, true]
    );
}

#[test]
fn logprobs_and_custom_features_affect_predictions_and_explanations() {
    let add_informative_features = |row: Value| {
        let [latent_value, custom_value] = [1, 2].map(|salt| {
            (combine_keys(combine_keys(get_number(&row, "id") as u64, 99), salt) % 50) as f64 / 10.0
        });
        merge_fields(
            row,
            json!({"da": custom_value - 2.0 * latent_value, "mt_logprobs": [-latent_value, -0.5], "features": {"mine": custom_value}}),
        )
    };
    let directory = create_directory_with_rows(generate_rows(0..300).map(add_informative_features));
    directory.run_command("train rows.jsonl --label da --settings quick.toml -o m");
    for (dropped_fields, expected_range) in [(&[][..], 0.9..1.0), (&["mt_logprobs"], 0.2..0.65)] {
        directory.write_jsonl(
            "new.jsonl",
            generate_rows(1000..1200)
                .map(add_informative_features)
                .map(|row| remove_fields(row, dropped_fields)),
        );
        let pearson = get_metric(&directory.run_jsonl("evaluate new.jsonl --model m"), "pearson");
        assert!(expected_range.contains(&pearson), "{pearson}");
    }
    directory.write_jsonl(
        "one.jsonl",
        generate_rows(0..1).map(|row| {
            merge_fields(row, json!({"mt_logprobs": [-4.9, -0.5], "features": {"mine": 4.9}}))
        }),
    );
    let explanation =
        directory.run_jsonl("score one.jsonl --model m --explain")[0]["explanation"].to_string();
    assert!(explanation.starts_with("\"the engine's confidence -"), "{explanation}");
    assert!(explanation.contains("your own features +"), "{explanation}");
}

#[test]
fn invalid_input_is_reported_and_no_model_is_written() {
    let directory = create_directory_with_rows(generate_rows(0..60));
    for (settings, expected) in [
        ("folds = 1", "folds is 1"),
        ("\n[search]\ndepth = 3", "line 3: unknown field `depth`"),
        ("[[search.regressors]]\nmethod = 'ridge'\npenalty = nan", "penalty is NaN"),
        ("labels = ['source']", "cannot be a label"),
    ] {
        directory.write_file("bad.toml", settings);
        directory.assert_fails("train rows.jsonl --settings bad.toml -o m", expected);
    }
    directory.assert_fails("train delivered.tsv -o m", "at least 50 rows");
    directory.assert_fails("train rows.jsonl -o rows.jsonl", "would be overwritten");
    directory.write_jsonl(
        "same.jsonl",
        generate_rows(0..60).map(|row| merge_fields(row, json!({"source": "one"}))),
    );
    directory.assert_fails("train same.jsonl -o m", "none can be held out");
    directory.write_jsonl("numbers.jsonl", [json!({"features": [1], "hter": 0.5})]);
    directory.assert_fails("train numbers.jsonl -o m", "use `editcast learn`");
    assert!(!directory.get_path("m").exists());
    assert_contains(
        &directory.capture_stderr("train rows.jsonl --time-budget 0 -o m"),
        "time ran out",
    );
}

#[test]
fn workspace_da_scale_overrides_light_model_scale() {
    let directory = create_directory_with_rows(
        generate_rows(0..3)
            .map(|row| merge_fields(row.clone(), json!({"da": 60.0 + get_number(&row, "id")}))),
    );
    assert!(get_number(&directory.run_jsonl("score new.jsonl")[0], "predicted_da").abs() < 4.0);
    let initial_quality = get_number(&directory.run_jsonl("score new.jsonl")[0], "quality");
    directory.run_command("learn rows.jsonl");
    assert_eq!(directory.run_jsonl("score new.jsonl")[0]["quality"], initial_quality);
    assert!(
        (get_number(&directory.run_jsonl("score new.jsonl")[0], "predicted_da") - 61.0).abs() < 3.0
    );
}

#[test]
fn training_rows_are_excluded_from_evaluation_and_interval_calibration() {
    let directory = create_directory_with_rows(generate_rows(0..300));
    directory.run_command("train rows.jsonl --settings quick.toml -o m");
    directory.assert_fails(
        "evaluate rows.jsonl --model m",
        "left out 300 rows that the model was trained on",
    );
    directory.assert_fails("replay rows.jsonl --model m", "leave out 300 rows");
    let base_rows = directory.run_jsonl("score new.jsonl --model m");
    directory.run_command("learn rows.jsonl --model m");
    assert_eq!(directory.run_jsonl("score new.jsonl")[0]["high"], base_rows[0]["high"]);
}

#[test]
fn repeated_source_uses_training_labels_and_outlier_is_winsorized() {
    let add_da_label = |row: Value| {
        merge_fields(
            row.clone(),
            json!({"da": combine_keys(get_number(&row, "id") as u64, 7) % 100}),
        )
    };
    let directory = create_directory_with_rows(
        generate_rows(0..150)
            .map(add_da_label)
            .chain(generate_rows(150..151).map(|row| merge_fields(row, json!({"da": 1e9})))),
    );
    assert_contains(
        &directory.capture_stderr("train rows.jsonl --label da --settings quick.toml -o m"),
        "far outside",
    );
    let modify_mt = |row: Value| {
        merge_fields(row.clone(), json!({"mt": format!("So {}", row["mt"].as_str().unwrap())}))
    };
    directory.write_jsonl("again.jsonl", generate_rows(0..150).map(add_da_label).map(modify_mt));
    assert!(get_metric(&directory.run_jsonl("evaluate again.jsonl --model m"), "pearson") > 0.8);
    let scored_rows = directory.run_jsonl("score again.jsonl --model m --explain");
    assert!(scored_rows.iter().all(|row| get_number(row, "low") >= 0.0));
    assert!(scored_rows.iter().any(|row| {
        row["explanation"].as_str().unwrap().starts_with("training rows with the same source")
    }));
}
