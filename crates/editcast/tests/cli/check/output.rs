//! The output formats.

use std::{io, process::Stdio};

use serde_json::json;

use super::*;
use crate::support::assert_contains;

fn create_broken_project(translation: &str) -> TestDirectory {
    let project = create_project();
    project.write_messages(GERMAN_PATH, &[GERMAN[0], ("limit", translation), GERMAN[2]]);
    project
}

#[test]
fn text_marks_span_and_jsonl_counts_code_points() {
    let project = create_broken_project("Wähle bis zu 7 Dateien");
    let text = project.run_check("", 1).stdout;
    assert_contains(&text, "--> app/locales/de.json:3 (limit, de)");
    assert_contains(&text, "translation: Wähle bis zu 7 Dateien\n");
    assert_contains(&text, &format!("| {}^\n", " ".repeat("translation: Wahle bis zu ".len())));
    let record = &parse_jsonl(&project.run_check("--format jsonl", 1).stdout)[0];
    assert_eq!(record["line"], 3);
    assert_eq!(record["severity"], "error");
    assert_eq!(record["mt_span"], json!({"start": 13, "end": 14}));
}

#[test]
fn missing_keys_are_merged_only_for_people() {
    let project = create_broken_project(BROKEN_LIMIT.1);
    let keys = Vec::from_iter((0..300).map(|index| format!("new{index}")));
    let new_messages = keys.iter().map(|key| (key.as_str(), "New"));
    project.write_messages(SOURCE_PATH, &Vec::from_iter(SOURCE.into_iter().chain(new_messages)));
    let text = project.run_check("", 1).stdout;
    assert_contains(&text, "300 keys have no translation");
    assert!(text.lines().count() < 20, "{text}");
    assert_eq!(project.run_check("--format github", 1).stdout.lines().count(), 2);
    assert_eq!(project.list_findings("", 1).len(), 301);
}

#[test]
fn control_characters_stay_text_in_every_format() {
    let project =
        create_broken_project("7 <&\"\u{1b}[2J\u{9b}\u{202e}\u{0}\n::notice::x ##[group]");
    for format in ["text", "github", "junit"] {
        let output = project.run_check(&format!("--format {format}"), 1).stdout;
        assert_contains(&output, "\\u{1b}[2J\\u{9b}\\u{202e}\\u{0}\\n::notice::x #\\#[group]");
        assert!(!output.contains(|character: char| character.is_control() && character != '\n'));
    }
}

#[test]
fn github_and_sarif_escape_paths_from_repository_root() {
    let project = create_broken_project("Bis zu 7 % der {Dateien}");
    fs::rename(project.get_path("app"), project.get_path("my app, 2")).unwrap();
    project.commit_all();
    let annotations = project.run_check_in("my app, 2", "--format github").stdout;
    assert_contains(
        &annotations,
        "::error file=my app%2C 2/locales/de.json,line=3,title=editcast ",
    );
    assert_contains(&annotations, "%0Atranslation: Bis zu 7 %25 der {Dateien}\n");

    let log: Value =
        serde_json::from_str(&project.run_check_in("my app, 2", "--format sarif").stdout).unwrap();
    let result = &log["runs"][0]["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "my%20app%2C%202/locales/de.json"}, "region": {"startLine": 3}})
    );
    assert_contains(result["message"]["text"].as_str().unwrap(), "der {{Dateien}}");
}

#[test]
fn junit_separates_failures_from_unchecked_files() {
    let project = create_broken_project("Bis zu 7 Dateien & Ordner auswählen");
    project.write_file("app/locales/fr.json", "{");
    project.run_check("--quiet -o report.xml", 3);
    let xml = project.read_file("report.xml");
    assert_contains(&xml, "<testsuites name=\"editcast\" tests=\"3\" failures=\"1\" errors=\"1\">");
    assert_contains(&xml, "Dateien &amp; Ordner");
}

#[test]
fn output_replaces_earlier_report_but_no_input() {
    let project = create_broken_project(BROKEN_LIMIT.1);
    for _ in 0..2 {
        project.run_check(". -o findings.jsonl", 1);
    }
    assert_eq!(parse_jsonl(&project.read_file("findings.jsonl"))[0]["check"], "numbers");
    let expected = project.read_file(SOURCE_PATH);
    project.run_check(&format!(". -o {SOURCE_PATH}"), 2);
    assert_eq!(project.read_file(SOURCE_PATH), expected);
}

#[test]
fn closed_pipe_keeps_exit_status() {
    let project = create_broken_project(BROKEN_LIMIT.1);
    let (_, writer) = io::pipe().unwrap();
    CheckRun::from_command(project.create_command("check").stdout(Stdio::from(writer)))
        .assert_exit_code(1);
}
