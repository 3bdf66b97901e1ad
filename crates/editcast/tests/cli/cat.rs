//! Scoring, stripping and learning from CAT files, directories and workbooks.

use std::fs;

use serde_json::{Value, json};

use crate::{
    generate_rows,
    support::{TestDirectory, assert_contains},
};

impl TestDirectory {
    fn replace_in_file(&self, name: &str, old_text: &str, new_text: &str) {
        assert!(self.read_file(name).contains(old_text), "{name} does not contain {old_text}");
        self.write_file(name, self.read_file(name).replacen(old_text, new_text, 1));
    }
}

const DELIVERED_PATH: &str = "delivered/manual.sdlxliff";

#[test]
fn score_learn_and_strip_round_trip_cat_file() {
    let directory = TestDirectory::new();
    let added_count =
        directory.run_jsonl("learn delivered --mt-from pretranslated")[0]["added"].clone();
    assert_eq!(added_count, directory.read_file("delivered.tsv").lines().count() - 1);
    let first_row = &directory.run_jsonl("workspace export")[0];
    assert_eq!(first_row["engine"], "engine-a");
    assert_eq!(first_row["translator"], "t1");
    assert_eq!(first_row["document"], "manual.docx");
    assert!(first_row["mt"].as_str().unwrap().contains("Basis"));
    assert!(first_row["post_edit"].as_str().unwrap().contains("Sockel"));
    directory.run_command("score job.sdlxliff --glossary glossary.csv -o job.scored.sdlxliff");
    assert_eq!(
        directory.read_file("job.scored.sdlxliff").matches("<note from=\"editcast\">").count(),
        6
    );
    assert_contains(&directory.read_file("job.scored.sdlxliff"), "check terminology");
    assert!(!directory.read_file("job.scored.sdlxliff").contains("percent="));
    directory.run_command("strip job.scored.sdlxliff --in-place");
    assert_eq!(directory.read_file("job.scored.sdlxliff"), directory.read_file("job.sdlxliff"));
}

#[test]
fn cat_segment_and_its_jsonl_record_get_same_estimate() {
    let directory = TestDirectory::new();
    let rows = directory.run_jsonl("score job.sdlxliff");
    assert!(rows[3]["words"].as_array().unwrap().iter().any(|word| word["text"] == "<g id=\"1\">"));
    directory.write_jsonl("rows.jsonl", rows.clone());
    assert_eq!(directory.run_jsonl("score rows.jsonl"), rows);
}

#[test]
fn skipped_segments_are_counted_by_reason() {
    let directory = TestDirectory::new();
    directory.assert_fails("learn delivered", "--mt-from");
    directory
        .assert_fails("learn pretranslated --mt-from pretranslated", "not confirmed by a person");
    directory.replace_in_file(
        DELIVERED_PATH,
        "id=\"4\" conf=\"Translated\"",
        "id=\"4\" conf=\"Draft\"",
    );
    directory.replace_in_file(
        DELIVERED_PATH,
        "id=\"7\" conf=\"Translated\" origin=\"mt\"",
        "id=\"7\" conf=\"Translated\" origin=\"tm\"",
    );
    directory.replace_in_file(
        DELIVERED_PATH,
        "mid=\"2\">Keep the base dry.",
        "mid=\"2\">Keep the base",
    );
    fs::rename(
        directory.get_path(DELIVERED_PATH),
        directory.get_path("delivered/manual.final.sdlxliff"),
    )
    .unwrap();
    fs::copy(
        directory.get_path("job.sdlxliff"),
        directory.get_path("pretranslated/other.sdlxliff"),
    )
    .unwrap();
    let summary = &directory.run_jsonl("learn delivered --mt-from pretranslated")[0];
    for field in ["unconfirmed", "not_mt", "split_or_merged"] {
        assert_eq!(summary[field], 1, "{field}");
    }
    assert_eq!(summary["left_out"], 3);
    assert_eq!(
        directory.run_jsonl("learn delivered --mt-from pretranslated --assume-confirmed")[0]["added"],
        1
    );
}

#[test]
fn mt_from_other_language_or_document_is_not_paired() {
    let directory = TestDirectory::new();
    directory.replace_in_file(DELIVERED_PATH, "target-language=\"de\"", "target-language=\"nl\"");
    directory.assert_fails("learn delivered --mt-from pretranslated", "nothing to learn");
    directory.replace_in_file(
        DELIVERED_PATH,
        "target-language=\"nl\"",
        "target-language=\"de-CH\"",
    );
    directory.run_command("learn delivered --mt-from pretranslated");
    directory.replace_in_file(DELIVERED_PATH, "manual.docx", "leaflet.docx");
    directory.assert_fails("learn delivered --mt-from pretranslated", "nothing to learn");
}

#[test]
fn directory_input_gives_directory_output_and_inputs_are_not_overwritten() {
    let directory = TestDirectory::new();
    fs::create_dir(directory.get_path("pretranslated/tables")).unwrap();
    fs::copy(directory.get_path("job.tsv"), directory.get_path("pretranslated/tables/job.tsv"))
        .unwrap();
    directory.write_file("pretranslated/readme.md", "Nothing to score.");
    assert_contains(
        &directory.capture_stderr("score pretranslated -o out"),
        "1 file of other kinds",
    );
    assert_contains(&directory.read_file("out/manual.sdlxliff"), "receipt ec1_");
    assert_contains(&directory.read_file("out/tables/job.tsv"), "predicted_hter");
    directory.run_command("strip out -o clean");
    directory.assert_fails(
        "learn delivered --mt-from pretranslated -o pretranslated/manual.sdlxliff",
        "overwritten",
    );
    assert_eq!(directory.read_file("clean/tables/job.tsv"), directory.read_file("job.tsv"));
    directory.assert_fails("score pretranslated -o pretranslated/", "--in-place");
    directory.assert_fails("score job.sdlxliff -o job.sdlxliff", "overwritten");
    directory.assert_fails("score job.tsv -o job.xlf", "cannot convert");
    directory.assert_fails("score delivered pretranslated -o both/", "both be written");
    directory.replace_in_file("job.sdlxliff", "</body>", "");
    directory.assert_fails("score job.sdlxliff -o broken.sdlxliff", "line 42, column 3");
    assert!(!directory.get_path("broken.sdlxliff").exists());
}

#[test]
fn workbook_round_trip_preserves_text_cells() {
    let directory = TestDirectory::new();
    directory.write_jsonl(
        "job.jsonl",
        [
            json!({"id": 12345678901234567890u64, "source": "=1+1", "mt": "=SUM(A1)"}),
            json!({"id": 7, "source": "a", "mt": ""}),
        ],
    );
    directory.run_command("score job.jsonl -o job.xlsx");
    let jsonl_rows = directory.run_jsonl("score job.jsonl");
    let workbook_rows = directory.run_jsonl("score job.xlsx");
    for field in ["mt", "receipt"] {
        assert_eq!(workbook_rows[0][field], jsonl_rows[0][field]);
        assert_eq!(workbook_rows[1][field], jsonl_rows[1][field]);
    }
    assert_eq!(workbook_rows[0]["id"], json!("12345678901234567890"));
    assert_eq!(workbook_rows[1]["id"], json!(7));
    directory.assert_fails("score job.jsonl --in-place", "not in place");
}

#[test]
fn translation_memory_is_learned_but_does_not_enable_approval() {
    let directory = TestDirectory::new();
    let rows = Vec::from_iter(generate_rows(0..400));
    let get_text = |row: &Value, name: &str| row[name].as_str().unwrap().to_owned();
    let format_unit = |row| {
        format!(
            "<tu><tuv xml:lang='en'><seg>{}</seg></tuv><tuv xml:lang='nl'><seg>{}</seg></tuv></tu>",
            get_text(row, "source"),
            get_text(row, "post_edit")
        )
    };
    let units = String::from_iter(rows.iter().chain(&rows[..3]).map(format_unit));
    directory.write_file(
        "memory.tmx",
        format!("<tmx version='1.4'><header srclang='en'/><body>{units}</body></tmx>"),
    );
    directory.run_command("sources memory.tmx -o sources.txt");
    assert_eq!(
        directory.read_file("sources.txt"),
        String::from_iter(rows.iter().map(|row| get_text(row, "source") + "\n"))
    );
    directory.write_file(
        "mt.txt",
        String::from_iter(rows.iter().skip(1).map(|row| get_text(row, "mt") + "\n")),
    );
    directory.assert_fails("learn memory.tmx --mt-from mt.txt", "399 lines");
    directory
        .write_file("mt.txt", String::from_iter(rows.iter().map(|row| get_text(row, "mt") + "\n")));
    assert_eq!(directory.run_jsonl("learn memory.tmx --mt-from mt.txt")[0]["added"], 403);

    directory.run_command("workspace export -o all.jsonl");
    directory.run_command("learn all.jsonl --workspace copy.db");
    directory.write_jsonl("job.jsonl", generate_rows(400..420));
    for row in directory
        .run_jsonl("score job.jsonl --workspace copy.db --tolerance 0.9 --max-risk 0.5")
        .iter()
        .filter(|row| row["flags"] == json!([]))
    {
        assert_ne!(row["decision"], "approve");
        assert!(
            row["words"]
                .as_array()
                .unwrap()
                .iter()
                .all(|word| word["text"] != "falsch" || word["p_edit"].as_f64() > Some(0.8))
        );
    }
    assert_eq!(
        directory.run_jsonl("features job.jsonl --set quest17 --corpus memory.tmx").len(),
        20
    );
}

#[test]
fn glossary_is_read_from_tbx_or_two_columns() {
    let directory = TestDirectory::new();
    let format_term = |lang, term, extra_xml| {
        format!("<langSet xml:lang='{lang}'><tig><term>{term}</term></tig>{extra_xml}</langSet>")
    };
    let deprecated_term = "<tig><term>Basis</term><termNote type='administrativeStatus'>deprecatedTerm-admn-sts</termNote></tig>";
    directory.write_file(
        "terms.tbx",
        format!(
            "<martif><text><body><termEntry>{}{}{}</termEntry></body></text></martif>",
            format_term("en", "base", ""),
            format_term("de", "Sockel", deprecated_term),
            format_term("fr", "socle", "")
        ),
    );
    directory.write_file("terms.txt", "Our terms\r\n\r\nbase;Sockel\r\n");
    for name in ["terms.tbx", "terms.txt"] {
        let rows = directory.run_jsonl(&format!("score job.tsv --glossary {name}"));
        let flagged_rows = rows
            .iter()
            .filter(|row| row["flags"].as_array().unwrap().contains(&json!("terminology")));
        assert_eq!(Vec::from_iter(flagged_rows.map(|row| &row["id"])), ["2"], "{name}");
    }
}

#[test]
fn input_column_with_reserved_name_is_preserved() {
    let directory = TestDirectory::new();
    directory.write_file("own.csv", "source,mt,decision\nOpen it.,Öffne es.,signed\n");
    directory.run_command("score own.csv -o scored.csv");
    assert_eq!(directory.run_jsonl("score scored.csv")[0]["input_decision"], "signed");
    directory.run_command("strip scored.csv -o back.csv");
    assert_eq!(directory.read_file("back.csv"), directory.read_file("own.csv"));
}
