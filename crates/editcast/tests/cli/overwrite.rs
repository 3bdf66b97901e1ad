//! No command overwrites a file that contains edits missing from its input.

use std::fs;

use rust_xlsxwriter::{Note, Workbook};

use crate::{
    generate_rows,
    support::{TestDirectory, assert_contains},
};

const XLIFF: &str = "<xliff version='1.2'><file><body>\
    <trans-unit id='1'><source>Yes</source><target state='new'>Ja</target></trans-unit>\
    <trans-unit id='2'><source>Yes</source><target state='translated'>Doch</target></trans-unit>\
    <trans-unit id='3' translate='no'><source>No</source><target>Nein</target></trans-unit>\
    </body></file></xliff>";
const PO: &str = "#, fuzzy\nmsgid \"a\"\nmsgid_plural \"as\"\nmsgstr[0] \"b\"\nmsgstr[1] \"bs\"\n";
const TMX: &str = "<tmx><body><tu><tuv lang='en'><seg>Yes</seg></tuv><tuv lang='de'><seg>Ja</seg></tuv></tu></body></tmx>";
const CSV: &str = "source,mt,post_edit,note\nYes?,Ja ?,,\n";

impl TestDirectory {
    /// Asserts that the command fails with `expected` in its message, and leaves the file `name` unchanged.
    fn assert_keeps_file(&self, arguments: &str, name: &str, expected: &str) {
        let original_bytes = self.read_bytes(name);
        let stderr = self.capture_error(arguments);
        assert!(stderr.contains("is not overwritten"), "{arguments}: {stderr}");
        assert!(stderr.contains(expected), "{arguments}: {stderr}");
        assert_eq!(self.read_bytes(name), original_bytes, "{arguments}");
    }
}

#[test]
fn delivery_is_kept_and_no_other_file_is_written() {
    let directory = TestDirectory::new();
    fs::create_dir(directory.get_path("pretranslated/a")).unwrap();
    directory.write_file("pretranslated/a/first.xlf", XLIFF);
    for command in ["score", "strip"] {
        let arguments = format!("{command} pretranslated/ -o delivered/");
        directory.assert_keeps_file(
            &arguments,
            "delivered/manual.sdlxliff",
            "line 5 has a translation",
        );
        assert!(!directory.get_path("delivered/a").exists());
    }
}

#[test]
fn each_kind_of_edit_in_scored_copy_prevents_overwrite() {
    for (extension, input, old_text, new_text, expected) in [
        ("xlf", XLIFF, ">Ja<", ">Doch<", "a translation"),
        ("xlf", XLIFF, ">Nein<", ">Nö<", "a translation"),
        ("xlf", XLIFF, "'new'", "'translated'", "a confirmation"),
        ("xlf", XLIFF, "'translated'", "'signed-off'", "a review state"),
        ("xlf", XLIFF, "id='1'", "id='1' translate='no'", "a lock"),
        ("xlf", XLIFF, "</trans-unit>", "<note>Too blunt</note></trans-unit>", "a comment"),
        (
            "xlf",
            XLIFF,
            "</body>",
            "<trans-unit id='4'><source>New</source></trans-unit></body>",
            "a segment",
        ),
        ("xlf", XLIFF, "</xliff>", "", "cannot be checked"),
        ("po", PO, "#, fuzzy\n", "", "a confirmation"),
        ("po", PO, "\"bs\"", "\"cs\"", "a translation"),
        ("po", PO, "#, fuzzy", "# Ask the client\n#, fuzzy", "a comment"),
        ("tmx", TMX, ">Ja<", ">Doch<", "a translation"),
        ("csv", CSV, "Ja ?,,", "Ja?,,", "a translation"),
        ("csv", CSV, "Ja ?,,", "Ja ?,Ja ?,", "a translation"),
        ("csv", CSV, "Ja ?,,", "Ja ?,,ask", "a value"),
        ("csv", CSV, "Ja ?,,", "Ja ?,,,too,many", "cannot be checked"),
    ] {
        let directory = TestDirectory::new();
        let output = format!("out.{extension}");
        let arguments = format!("score in.{extension} -o {output}");
        directory.write_file(&format!("in.{extension}"), input);
        directory.run_command(&arguments);
        directory.run_command(&arguments);
        directory.write_file(&output, directory.read_file(&output).replacen(old_text, new_text, 1));
        directory.assert_keeps_file(&arguments, &output, expected);
    }
}

#[test]
fn every_command_keeps_post_edits_that_its_input_does_not_contain() {
    let directory = TestDirectory::new();
    directory.write_jsonl("other.jsonl", generate_rows(0..30));
    directory.run_command("learn other.jsonl");
    directory.run_command("score delivered.tsv -o delivered.xlsx");
    for command in [
        "score other.jsonl -o",
        "strip other.jsonl -o",
        "report other.jsonl -o",
        "learn other.jsonl -o",
        "hter other.jsonl -o",
        "features other.jsonl -o",
        "sources other.jsonl -o",
        "evaluate other.jsonl -o",
        "replay other.jsonl -o",
        "replay other.jsonl --plot",
        "workspace export -o",
    ] {
        for name in ["delivered.tsv", "delivered.xlsx"] {
            directory.assert_keeps_file(&format!("{command} {name}"), name, "that the input lacks");
        }
    }
    let name = "delivered/manual.sdlxliff";
    directory.assert_keeps_file(&format!("report other.jsonl -o {name}"), name, "a segment");
}

#[test]
fn workbook_with_edited_target_extra_sheet_or_comment_is_not_overwritten() {
    let directory = TestDirectory::new();
    let header: &[&str] = &["English", "German"];
    let segments: &[&[&str]] = &[header, &["Yes", "Ja"]];
    let arguments = "score in.xlsx --column source=English --column mt=German -o out.xlsx";
    directory.write_workbook("in.xlsx", &[("UI", segments)]);
    directory.write_workbook("out.xlsx", &[("UI", &[header, &["Yes", "Doch"]])]);
    directory.assert_keeps_file(arguments, "out.xlsx", "line 2 has a translation");
    directory.write_workbook("out.xlsx", &[("UI", segments), ("Queries", &[&["Formal address?"]])]);
    directory.assert_keeps_file(arguments, "out.xlsx", "a value");

    let mut workbook = Workbook::new();
    let sheet = workbook
        .add_worksheet()
        .write_row_matrix(0, 0, segments.iter().map(|row| row.to_vec()))
        .unwrap();
    sheet.insert_note(1, 1, &Note::new("Too blunt")).unwrap();
    workbook.save(directory.get_path("out.xlsx")).unwrap();
    directory.assert_keeps_file(arguments, "out.xlsx", "line 2 has a comment");
}

#[test]
fn every_command_replaces_its_previous_output() {
    let directory = TestDirectory::new();
    directory.run_command("learn delivered.tsv");
    for (index, command) in [
        "score delivered.tsv --engine a",
        "score delivered",
        "score job.tsv --keep-below 0",
        "report job.tsv",
        "hter delivered --mt-from pretranslated",
        "features job.tsv",
        "sources job.sdlxliff",
        "replay delivered.tsv",
        "workspace export",
    ]
    .iter()
    .enumerate()
    {
        for extension in ["jsonl", "csv", "xlsx"] {
            let arguments = format!("{command} -o {index}.{extension}");
            directory.run_command(&arguments);
            directory.run_command(&arguments.replace("--engine a", "--engine b"));
        }
    }
    for name in ["page.html", "figures.json", "page.html", "figures.json"] {
        directory.run_command(&format!("report delivered.tsv -o {name}"));
    }
    directory
        .write_file("corrected.tsv", directory.read_file("delivered.tsv").replace("Sockel", "Fuß"));
    directory.run_command("learn corrected.tsv");
    directory.run_command("workspace export -o 8.jsonl");
    assert_contains(&directory.read_file("8.jsonl"), "Fuß");
}

#[test]
fn piped_input_replaces_its_previous_output() {
    let directory = TestDirectory::new();
    for _ in 0..2 {
        let stdin = fs::File::open(directory.get_path("delivered.tsv")).unwrap();
        let output =
            directory.create_command("score - -o out.jsonl").stdin(stdin).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_eq!(directory.read_file("out.jsonl").lines().count(), 12);
    }
}

#[test]
fn unedited_scores_of_another_job_are_replaced() {
    let directory = TestDirectory::new();
    directory.run_command("score pretranslated -o scores.tsv");
    directory.run_command("score job.tsv -o scores.tsv");
    assert_eq!(directory.read_file("scores.tsv").lines().count(), 7);
}
