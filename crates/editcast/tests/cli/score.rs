//! The `score` command.

use std::{fs, process::Stdio};

use editcast_engine::record::PredictionToken;
use serde_json::json;

use crate::{
    generate_rows, merge_fields,
    support::{TestDirectory, assert_contains, get_number, parse_jsonl},
};

#[test]
fn example_prints_table_and_creates_no_workspace() {
    let directory = TestDirectory::new();
    let table = directory.run_command("score job.tsv --format table");
    assert!(table.contains("Editing"), "{table}");
    assert!(table.contains("The guarantee lasts two years."), "{table}");
    assert!(!directory.get_path("editcast.db").exists());
}

#[test]
fn readme_sample_output_matches_actual_output() {
    let readme =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../README.md")).unwrap();
    let (_, text_after_command) = readme
        .split_once("score examples/job.tsv --model light --format table")
        .expect("README.md should contain the sample command");
    let lines_after_fence =
        text_after_command.lines().skip_while(|line| *line != "```text").skip(1);
    let sample_lines = Vec::from_iter(lines_after_fence.take_while(|line| *line != "```"));
    assert!(!sample_lines.is_empty(), "README.md has no text block after the sample command");
    let table = TestDirectory::new().run_command("score job.tsv --model light --format table");
    for sample_line in sample_lines {
        assert!(
            table.lines().any(|line| line == sample_line),
            "README.md shows\n{sample_line}\nbut the command prints\n{table}"
        );
    }
}

#[test]
fn estimates_are_valid_and_garbled_segment_has_highest_hter() {
    let rows = TestDirectory::new().run_jsonl("score job.tsv");
    for row in &rows {
        let [low, predicted_hter, high, p_clean] =
            ["low", "predicted_hter", "high", "p_clean"].map(|name| get_number(row, name));
        assert!(0.0 <= low, "{row}");
        assert!(low <= predicted_hter, "{row}");
        assert!(predicted_hter <= high, "{row}");
        assert!(high <= 1.0, "{row}");
        assert!((0.0..=1.0).contains(&p_clean), "{row}");
        assert_eq!(
            row["receipt"].as_str().unwrap().parse::<PredictionToken>().unwrap().predicted_hter,
            predicted_hter
        );
        let mt_characters = Vec::from_iter(row["mt"].as_str().unwrap().chars());
        for word in row["words"].as_array().unwrap() {
            assert_eq!(
                word["text"],
                String::from_iter(
                    &mt_characters
                        [get_number(word, "start") as usize..get_number(word, "end") as usize]
                )
            );
        }
    }
    assert_eq!(rows[3]["words"][2]["text"], "<b>");
    let worst_row = rows
        .iter()
        .max_by(|a, b| get_number(a, "predicted_hter").total_cmp(&get_number(b, "predicted_hter")));
    assert_eq!(worst_row.unwrap()["id"], "5");
}

#[test]
fn input_post_edits_and_labels_do_not_affect_estimates() {
    let directory = TestDirectory::new();
    let row = json!({"source": "Good morning.", "mt": "Guten Morgen."});
    directory.write_jsonl(
        "in.jsonl",
        [row.clone(), merge_fields(row, json!({"post_edit": "Hallo!", "hter": "not a number"}))],
    );
    let rows = directory.run_jsonl("score in.jsonl");
    assert_eq!(rows[0]["receipt"], rows[1]["receipt"]);
    assert_eq!(rows[0]["words"], rows[1]["words"]);
}

#[test]
fn output_does_not_depend_on_thread_count_or_batch() {
    let directory = TestDirectory::new();
    directory.write_jsonl("old.jsonl", generate_rows(0..600));
    directory.write_jsonl("new.jsonl", generate_rows(600..2900));
    directory.write_jsonl("last.jsonl", generate_rows(2899..2900));
    let outputs = [1, 3].map(|thread_count| {
        directory.run_command(&format!(
            "learn old.jsonl --workspace {thread_count}.db --threads {thread_count}"
        ));
        directory.run_command(&format!(
            "score new.jsonl --workspace {thread_count}.db --threads {thread_count}"
        ))
    });
    assert!(outputs[0] == outputs[1]);
    assert!(outputs[0].ends_with(&directory.run_command("score last.jsonl --workspace 1.db")));
}

#[test]
fn noise_at_end_of_long_segment_raises_predicted_hter() {
    let directory = TestDirectory::new();
    let rows = directory.run_jsonl("score delivered.tsv");
    let concatenate_field = |name: &str| {
        Vec::from_iter(rows.iter().map(|row| row[name].as_str().unwrap())).join(" ").repeat(6)
    };
    let row = json!({"source": concatenate_field("source"), "mt": concatenate_field("post_edit"), "langs": "en-de"});
    directory.write_jsonl(
        "in.jsonl",
        [
            row.clone(),
            merge_fields(row, json!({"mt": concatenate_field("post_edit") + &" blah".repeat(200)})),
        ],
    );
    let rows = directory.run_jsonl("score in.jsonl");
    assert!(get_number(&rows[1], "predicted_hter") > get_number(&rows[0], "predicted_hter") + 0.03);
}

#[test]
fn unseen_language_pair_is_reported_until_learned() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_rows(0..3));
    assert_contains(&directory.capture_stderr("score in.jsonl"), "has seen en-nl");
    assert_eq!(directory.run_jsonl("score in.jsonl")[0]["unseen_langs"], true);
    assert_eq!(directory.capture_stderr("score job.tsv"), "");
    directory.run_command("learn in.jsonl");
    assert_eq!(
        directory.capture_stderr("score in.jsonl"),
        "note: using the workspace editcast.db (3 post-edits)\n"
    );
}

#[test]
fn scoring_does_not_modify_workspace() {
    let directory = TestDirectory::new();
    directory.run_command("learn delivered.tsv");
    let capture_files = || {
        (directory.read_bytes("editcast.db"), fs::read_dir(directory.get_path("")).unwrap().count())
    };
    let expected = capture_files();
    directory.run_command("score job.tsv");
    directory.assert_fails("score job.tsv -o editcast.db", "not overwritten");
    directory.assert_fails("replay delivered.tsv --plot ./delivered.tsv", "would be overwritten");
    assert!(capture_files() == expected);
}

#[test]
fn stdin_and_line_aligned_files_give_same_estimates() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", [json!({"source": "Thank you.", "mt": "Danke."})]);
    directory.write_file("src", "Thank you.\n");
    directory.write_file("mt", "Danke.\n");
    let piped_output = directory
        .create_command("score -")
        .stdin(fs::File::open(directory.get_path("in.jsonl")).unwrap())
        .output()
        .unwrap();
    assert_eq!(
        parse_jsonl(&String::from_utf8(piped_output.stdout).unwrap()),
        directory.run_jsonl("score --source src --mt mt")
    );
}

#[test]
fn invalid_row_is_reported_and_no_output_is_written() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_rows(0..1500).chain([json!({"source": "a"})]));
    directory.assert_fails("score in.jsonl -o out.csv", "in.jsonl, line 1501: no value for `mt`");
    assert!(!directory.get_path("out.csv").exists());
}

#[test]
fn missing_or_invalid_model_is_rejected() {
    let directory = TestDirectory::new();
    directory.assert_fails("score job.tsv --model missing", "cannot load the model missing");
    directory.assert_fails("score job.tsv --model job.tsv", "not an editcast model file");
}

#[test]
fn closed_pipe_exits_successfully() {
    let directory = TestDirectory::new();
    directory.write_jsonl("in.jsonl", generate_rows(0..3000));
    let mut child = directory
        .create_command("score in.jsonl")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert!(output.stderr.is_empty());
}

#[test]
fn threshold_partitions_rows() {
    let directory = TestDirectory::new();
    let [rows_below, rows_above] = ["below", "above"]
        .map(|side| directory.run_jsonl(&format!("score job.tsv --keep-{side} 0.3")));
    assert_eq!(rows_below.len() + rows_above.len(), 6);
    assert!(!rows_below.is_empty());
    assert!(!rows_above.is_empty());
    assert!(rows_above.iter().all(|row| row["predicted_hter"].as_f64() > Some(0.3)));
    assert_contains(
        &directory.run_command("score job.tsv --keep-above 0.3 --format table"),
        "Likely range",
    );
    directory.assert_fails("score job.sdlxliff --keep-below 0.3 -o kept.sdlxliff", "keeps all");
}

#[test]
fn completions_and_man_pages_list_options() {
    let directory = TestDirectory::new();
    directory.run_command("man pages");
    assert_contains(&directory.run_command("completions zsh"), "--keep-below");
    assert_contains(&directory.read_file("pages/editcast-score.1"), "keep\\-below");
}

#[test]
fn nfd_and_nfc_text_give_same_estimates() {
    let directory = TestDirectory::new();
    directory.write_file("split.tsv", directory.read_file("job.tsv").replace('ü', "u\u{308}"));
    for (nfc_row, nfd_row) in
        directory.run_jsonl("score job.tsv").iter().zip(directory.run_jsonl("score split.tsv"))
    {
        assert_eq!(nfc_row["receipt"], nfd_row["receipt"]);
        assert_eq!(
            nfd_row["words"].as_array().unwrap().last().unwrap()["end"],
            nfd_row["mt"].as_str().unwrap().chars().count()
        );
    }
}

#[test]
fn threshold_ranks_untranslated_row_worst_and_rejects_invalid_range() {
    let directory = TestDirectory::new();
    directory.write_file("copy.tsv", "source\tmt\nKeep the base dry.\tKeep the base dry.\n");
    let count_kept_rows =
        |options| directory.run_jsonl(&format!("score copy.tsv --langs en-de {options}")).len();
    let options = ["--keep-below 0.99", "--label da --keep-above -50", "--keep-above 0.99"];
    assert_eq!(options.map(count_kept_rows), [0, 0, 1]);
    directory.assert_fails("score copy.tsv --keep-below 30", "from 0 to 1");
    directory.assert_fails("score copy.tsv --keep-below 0.1 --keep-above 0.5", "no row");
}

#[test]
fn camel_case_field_names_are_accepted() {
    let directory = TestDirectory::new();
    directory.write_file(
        "job.jsonl",
        r#"{"source": "a", "mt": "b", "sourceLang": "en", "targetLang": "de"}"#,
    );
    assert_eq!(directory.run_jsonl("score job.jsonl")[0]["target_lang"], "de");
}

#[test]
fn quality_increases_with_predicted_da_and_keeps_input_column() {
    let directory = TestDirectory::new();
    let mut rows = directory.run_jsonl("score job.tsv");
    rows.sort_by(|a, b| get_number(a, "predicted_da").total_cmp(&get_number(b, "predicted_da")));
    let qualities = Vec::from_iter(rows.iter().map(|row| get_number(row, "quality")));
    assert!(qualities.is_sorted_by(|a, b| a < b), "{qualities:?}");
    assert!(qualities.iter().all(|quality| (0.0..=100.0).contains(quality)), "{qualities:?}");

    directory.write_file("rated.csv", "source,mt,quality\nOpen it.,Öffne es.,3\n");
    directory.run_command("score rated.csv -o scored.csv");
    assert_contains(&directory.read_file("scored.csv"), "source,mt,input_quality,");
    directory.run_command("learn scored.csv --label quality");
    let predicted_label =
        get_number(&directory.run_jsonl("score rated.csv")[0], "predicted_quality");
    assert!((predicted_label - 3.0).abs() < 1.0, "{predicted_label}");
}
