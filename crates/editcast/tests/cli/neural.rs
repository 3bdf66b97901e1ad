//! Models with an encoder, tested with a tiny random one that needs no download.

use std::fs;

use editcast_encoder::test_encoder;
use editcast_learn::metrics::compute_pearson;
use serde_json::{Value, json};

use crate::{
    generate_rows, merge_fields,
    parity::convert_to_icu,
    support::{TestDirectory, assert_contains, get_number},
};

const FAST_SETTINGS: &str =
    "experts = false\n[encoder]\nname = 'toy'\nepochs = 4\nbatch = 8\nrate = 0.01\n";

/// Creates the encoder `toy`, training settings for it in `quick.toml`, training rows in `rows.jsonl`
/// and test rows in `new.jsonl`.
pub fn create_directory_with_toy_encoder() -> TestDirectory {
    let directory = TestDirectory::new();
    test_encoder::write_files(
        &directory.get_path("toy"),
        &["falsch", "richtig", "anders", "word", "Wort"],
        0,
    )
    .unwrap();
    let add_critical_label = |row: Value| {
        let is_critical = row["mt"].as_str().unwrap().matches("falsch").count() >= 2;
        merge_fields(row, json!({"critical": u8::from(is_critical)}))
    };
    directory.write_jsonl("rows.jsonl", generate_rows(0..400).map(add_critical_label));
    directory.write_jsonl("new.jsonl", generate_rows(1000..1100).map(add_critical_label));
    directory.write_file("quick.toml", FAST_SETTINGS);
    directory
}

fn evaluate_pearson(directory: &TestDirectory, model: &str) -> f64 {
    get_number(&directory.run_jsonl(&format!("evaluate new.jsonl --model {model}"))[0], "value")
}

#[test]
fn lora_model_predicts_flags_and_explains_deterministically() {
    let directory = create_directory_with_toy_encoder();
    let records = directory
        .run_jsonl("train rows.jsonl --settings quick.toml --test new.jsonl --threads 1 -o m");
    assert!(!directory.get_path("m.checkpoint").exists());
    let encoder_metrics = records.iter().find(|row| row["name"] == "the encoder alone").unwrap();
    assert!(get_number(encoder_metrics, "test_pearson") > 0.6, "{encoder_metrics}");
    assert!(
        (evaluate_pearson(&directory, "m") - get_number(&records[0], "test_pearson")).abs() < 1e-3
    );

    let scored_rows = directory.run_jsonl("score new.jsonl --model m --explain");
    let get_column = |name| Vec::from_iter(scored_rows.iter().map(|row| get_number(row, name)));
    assert!(compute_pearson(&get_column("p_critical"), &get_column("critical")) > 0.5);
    assert!(
        scored_rows.iter().all(|row| row["flags"].as_array().unwrap().contains(&json!("critical"))
            == (get_number(row, "p_critical") > 0.5))
    );
    assert!(scored_rows.iter().any(|row| row["explanation"].as_str().unwrap().contains("encoder")));

    directory.run_command(
        "train rows.jsonl --settings quick.toml --checkpoint kept --threads 3 -o again",
    );
    assert!(directory.read_bytes("m") == directory.read_bytes("again"));
    assert_contains(
        &directory
            .capture_stderr("train rows.jsonl --settings quick.toml --checkpoint kept -o again"),
        "resuming from the checkpoint",
    );
}

#[test]
fn estimates_do_not_depend_on_encoder_batch_or_thread_count() {
    let directory = create_directory_with_toy_encoder();
    directory.run_command("train rows.jsonl --settings quick.toml -o m");
    // The rows fill several batches and a partial one. Their lengths differ, and the longest exceed
    // the encoder's maximum sequence length.
    let repeat_text = |row: Value| {
        let repeat_count = 1 + get_number(&row, "id") as usize % 5;
        let repeat_field = |field: &str| vec![row[field].as_str().unwrap(); repeat_count].join(" ");
        json!({"id": row["id"], "source": repeat_field("source"), "mt": repeat_field("mt"), "langs": "en-nl"})
    };
    let rows = Vec::from_iter(generate_rows(1000..1011).map(repeat_text));
    let score_rows = |rows: &[Value], thread_count: usize| {
        directory.write_jsonl("job.jsonl", rows.iter().cloned());
        directory.run_jsonl(&format!("score job.jsonl --model m --threads {thread_count}"))
    };

    // With one process per row, no batch or cache is shared.
    let expected = Vec::from_iter(rows.chunks(1).flat_map(|chunk| score_rows(chunk, 1)));
    assert_eq!(expected.len(), rows.len());
    assert!(expected.iter().all(|row| row["p_critical"].is_number()));
    let reversed_rows = Vec::from_iter(rows.iter().rev().cloned());
    for thread_count in [1, 2] {
        assert_eq!(score_rows(&rows, thread_count), expected, "{thread_count} threads");
        let mut actual = score_rows(&reversed_rows, thread_count);
        actual.reverse();
        assert_eq!(actual, expected, "{thread_count} threads, reversed");
    }
}

#[test]
fn frozen_encoder_trains_heads_and_adapter_training_can_continue() {
    let directory = create_directory_with_toy_encoder();
    directory
        .run_command("train rows.jsonl --settings quick.toml --encoder toy --frozen -o frozen");
    assert_contains(&directory.run_command("model frozen"), "0 of them adapted");
    assert!(evaluate_pearson(&directory, "frozen") > 0.6);
    directory.run_command("train rows.jsonl --settings quick.toml -o first");
    directory.write_file("quick.toml", FAST_SETTINGS.replace("0.01", "1e-6"));
    directory.write_jsonl("more.jsonl", generate_rows(400..800));
    let records = directory.run_jsonl(
        "train more.jsonl --settings quick.toml --encoder first --test new.jsonl -o second",
    );
    assert!(get_number(&records[1], "test_pearson") > 0.6, "{}", records[1]);
    directory.assert_fails("train rows.jsonl --encoder light -o m", "no adapter to continue");
    directory.assert_fails("train delivered.tsv --encoder toy -o m", "at least 240 rows");
}

#[test]
fn continued_training_excludes_adapter_training_rows_from_evaluation() {
    let directory = create_directory_with_toy_encoder();
    directory.run_command("train rows.jsonl --settings quick.toml -o first");
    let format_train_command =
        |input: &str| format!("train {input} --settings quick.toml --encoder first -o m");
    directory
        .assert_fails(&format_train_command("rows.jsonl"), "already learned the sources of 300");
    directory.write_jsonl("grown.jsonl", generate_rows(0..800));
    // A quarter of the 400 new rows and of the 100 that the first model held out.
    assert_contains(
        &directory.run_command(&format_train_command("grown.jsonl --format table")),
        ": 125 rows",
    );
    directory.write_jsonl("more.jsonl", generate_rows(400..800));
    let stderr = directory.capture_stderr(&format_train_command("more.jsonl --test rows.jsonl"));
    assert!(stderr.contains("leave out 300 rows"), "{stderr}");
    assert_contains(&directory.capture_stderr("evaluate rows.jsonl --model m"), "300");
}

#[test]
fn diverging_run_keeps_initial_adapter() {
    let directory = create_directory_with_toy_encoder();
    directory.run_command("train rows.jsonl --settings quick.toml -o first");
    directory.write_jsonl("more.jsonl", generate_rows(400..800));
    directory.write_file("quick.toml", FAST_SETTINGS.replace("0.01", "1.0"));
    let stderr =
        directory.capture_stderr("train more.jsonl --settings quick.toml --encoder first -o m");
    assert!(stderr.contains("keeps its initial weights"), "{stderr}");
    let [expected, actual] = ["first", "m"].map(|model| {
        get_number(
            &directory.run_jsonl(&format!("score new.jsonl --model {model}"))[0],
            "p_critical",
        )
    });
    assert_eq!(actual, expected);
}

#[test]
fn invalid_settings_are_rejected_with_cause() {
    let directory = create_directory_with_toy_encoder();
    directory.run_command("train rows.jsonl --settings quick.toml -o first");
    for (setting, options, expected_message) in [
        ("layers = 3", "--encoder toy", "at most the encoder's 2"),
        ("adapted = 3", "--encoder toy", "at most `layers`"),
        ("rank = 4", "--encoder first", "at rank 16"),
        ("", "--checkpoint first", "choose another name"),
        ("", "--checkpoint absent/progress", "absent/progress"),
    ] {
        directory.write_file("odd.toml", [FAST_SETTINGS, setting].concat());
        directory.write_jsonl("more.jsonl", generate_rows(400..800));
        directory.assert_fails(
            &format!("train more.jsonl --settings odd.toml -o m {options}"),
            expected_message,
        );
    }
    directory.assert_fails("train rows.jsonl --checkpoint progress -o m", "only with --encoder");
    directory.write_jsonl(
        "odd.jsonl",
        generate_rows(0..2).map(|row| merge_fields(row, json!({"critical": 2}))),
    );
    directory.assert_fails("train odd.jsonl --encoder toy -o m", "line 1: `critical` must be");
}

#[test]
fn encoder_with_other_tokenizer_or_one_changed_weight_is_rejected() {
    let directory = create_directory_with_toy_encoder();
    directory.run_command("train rows.jsonl --settings quick.toml -o m");
    let [tokenizer_path, weights_path] =
        ["tokenizer.json", "model.safetensors"].map(|name| directory.get_path("toy").join(name));
    let original_tokenizer: Value =
        serde_json::from_slice(&fs::read(&tokenizer_path).unwrap()).unwrap();
    let uncased_tokenizer =
        merge_fields(original_tokenizer.clone(), json!({"normalizer": {"type": "Lowercase"}}));
    fs::write(&tokenizer_path, uncased_tokenizer.to_string()).unwrap();
    directory.assert_fails("score job.tsv --model m", "another encoder or tokenizer");
    fs::write(&tokenizer_path, format!("{original_tokenizer:#}")).unwrap();
    directory.run_command("score job.tsv --model m");

    // The file ends with the last row of the last matrix.
    let mut bytes = fs::read(&weights_path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&weights_path, bytes).unwrap();
    directory.assert_fails("score job.tsv --model m", "model.safetensors: the file is damaged");
}

#[test]
fn correction_reuses_stored_encoding_unless_its_text_changed() {
    let directory = create_directory_with_toy_encoder();
    directory.run_command("train rows.jsonl --settings quick.toml -o m");
    directory.run_command("learn new.jsonl --model m");
    let write_corrections = |fields: Value| {
        let rows = generate_rows(1000..1010).map(|row| merge_fields(row, fields.clone()));
        directory.write_jsonl("corrected.jsonl", rows);
    };
    fs::rename(directory.get_path("toy"), directory.get_path("moved")).unwrap();
    for post_edit in ["anders", "richtig"] {
        write_corrections(json!({"post_edit": post_edit}));
        assert_eq!(directory.run_jsonl("learn corrected.jsonl")[0]["replaced"], 10);
    }
    write_corrections(json!({"mt": "Wort"}));
    directory.assert_fails("learn corrected.jsonl", "`--model light`");
}

#[test]
fn workspace_rebuilds_from_cached_encodings_and_forget_deletes_them() {
    let directory = create_directory_with_toy_encoder();
    directory.run_command("train rows.jsonl --settings quick.toml -o m");
    directory.write_jsonl("icu.jsonl", generate_rows(900..902).map(convert_to_icu));
    directory.run_command("learn new.jsonl icu.jsonl --model m");
    let expected = directory.run_command("score job.tsv");
    fs::rename(directory.get_path("toy"), directory.get_path("moved")).unwrap();
    directory.run_command("workspace rebuild");
    directory.assert_fails("score job.tsv", "`--model light`");
    let run_score = || {
        directory.create_command("score job.tsv").env("EDITCAST_ENCODER", "moved").output().unwrap()
    };
    assert_eq!(run_score().stdout, expected.as_bytes());
    test_encoder::write_files(&directory.get_path("moved"), &[], 1).unwrap();
    assert!(String::from_utf8_lossy(&run_score().stderr).contains("holds another encoder"));

    directory.run_command("workspace forget --translator strict");
    let database = directory.open_database();
    let encoding_count: f64 =
        database.query_row("SELECT count(*) FROM encodings", [], |row| row.get(0)).unwrap();
    assert_eq!(encoding_count, directory.count_post_edits());
    assert!(encoding_count < 70.0);
}

#[test]
fn default_neural_model_needs_download_only_for_text() {
    let directory = TestDirectory::new();
    directory.write_jsonl("numbers.jsonl", [json!({"features": [1], "hter": 0.5})]);
    let run_offline = |arguments| {
        let mut command = directory.create_command(arguments);
        command
            .env_remove("EDITCAST_MODEL")
            .env("HF_HUB_OFFLINE", "1")
            .env("HF_HUB_CACHE", "empty")
            .output()
            .unwrap()
    };
    for arguments in ["score job.tsv", "learn delivered.tsv", "replay delivered.tsv"] {
        let output = run_offline(arguments);
        assert!(!output.status.success(), "{arguments}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("--model light"), "{arguments}");
    }
    assert!(run_offline("learn numbers.jsonl").status.success());
    assert!(run_offline("score numbers.jsonl").status.success());
    assert_eq!(directory.run_jsonl("workspace info")[0]["model"], "neural");
}
