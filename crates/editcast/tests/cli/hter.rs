//! The `hter` command.

use serde_json::json;

use crate::support::{TestDirectory, get_number};

fn create_directory_with_pair(mt: &str, post_edit: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_jsonl(
        "in.jsonl",
        [json!({"mt": mt, "post_edit": post_edit, "note": 12345678901234567890u64})],
    );
    directory
}

#[test]
fn output_has_edit_counts_tags_and_input_fields() {
    let row = &create_directory_with_pair("Der Hund bellt laut.", "Der kleine Hund bellt.")
        .run_jsonl("hter in.jsonl")[0];
    assert_eq!(get_number(row, "hter"), 0.4);
    assert_eq!(get_number(row, "insertions"), 1.0);
    assert_eq!(get_number(row, "deletions"), 1.0);
    assert_eq!(row["mt_words"], json!(["Der", "Hund", "bellt", "laut", "."]));
    assert_eq!(row["word_tags"], "OK OK OK BAD OK");
    assert_eq!(row["gap_tags"], "OK BAD OK OK OK OK");
    assert_eq!(row["note"], 12345678901234567890u64);
}

#[test]
fn hter_is_case_insensitive_by_default() {
    let directory = create_directory_with_pair("das haus", "das Haus");
    assert_eq!(get_number(&directory.run_jsonl("hter in.jsonl")[0], "hter"), 0.0);
    assert_eq!(get_number(&directory.run_jsonl("hter in.jsonl --case-sensitive")[0], "hter"), 0.5);
}

#[test]
fn tokenized_text_is_split_at_spaces_only() {
    let directory = create_directory_with_pair("Ja, gut.", "Ja, schön.");
    assert_eq!(get_number(&directory.run_jsonl("hter in.jsonl")[0], "hter"), 0.25);
    assert_eq!(get_number(&directory.run_jsonl("hter in.jsonl --tokenized")[0], "hter"), 0.5);
}

#[test]
fn totals_sum_edits_and_words() {
    let directory = TestDirectory::new();
    directory.write_jsonl(
        "in.jsonl",
        [json!({"mt": "a", "post_edit": "b"}), json!({"mt": "a b c", "post_edit": "a b c"})],
    );
    let totals = &directory.run_jsonl("hter in.jsonl --totals")[0];
    assert_eq!(get_number(totals, "hter"), 0.25);
    assert_eq!(get_number(totals, "mean_hter"), 0.5);
}

#[test]
fn table_shows_diff_without_control_characters() {
    let table = create_directory_with_pair("Der \u{1b}Hund bellt.", "Der \u{1b}Hund schläft.")
        .run_command("hter in.jsonl --format table");
    assert!(table.contains("Hund [-bellt-]{+schläft+}."), "{table}");
    assert!(!table.contains('\u{1b}'), "{table}");
}

#[test]
fn totals_by_field_include_rows_without_value() {
    let directory = TestDirectory::new();
    directory.write_file("a.csv", "mt,post_edit,translator\na,b,T1\na b c,a b c,T1\na,a b,\n");
    directory.write_file("b.csv", "mt,post_edit,translator\na b,a c,T2\n");
    let rows = directory.run_jsonl("hter a.csv b.csv --totals --by translator,file");
    let totals = rows.iter().map(|row| json!([row["group"], row["segments"], row["hter"]]));
    assert_eq!(
        serde_json::Value::from_iter(totals),
        json!([
            ["all", 4, 0.375],
            ["translator=", 1, 0.5],
            ["translator=T1", 2, 0.25],
            ["translator=T2", 1, 0.5],
            ["file=a.csv", 3, 2.0 / 6.0],
            ["file=b.csv", 1, 0.5],
        ])
    );
}
