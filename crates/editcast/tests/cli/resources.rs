//! Resource files and subtitles as the input of the commands and the server.

use std::fs;

use serde_json::{Value, json};

use crate::{
    remove_fields,
    support::{TestDirectory, assert_contains, parse_jsonl},
};

const ENGLISH_ARB: &str = r#"{
  "save": "Save the draft",
  "@save": {"description": "A button."},
  "open": "Open the draft",
  "quit": "Quit"
}"#;
const GERMAN_ARB: &str = r#"{
  "open": "Den Luftzug öffnen",
  "save": "Entwurf speichern",
  "old": "Alt"
}"#;

fn create_project() -> TestDirectory {
    let directory = TestDirectory::new();
    fs::create_dir(directory.get_path("l10n")).unwrap();
    directory.write_file("l10n/app_en.arb", ENGLISH_ARB);
    directory.write_file("l10n/app_de.arb", GERMAN_ARB);
    directory
}

fn find_row<'a>(rows: &'a [Value], id: &str) -> &'a Value {
    rows.iter().find(|row| row["id"] == id).unwrap()
}

#[test]
fn row_has_key_line_and_comment() {
    let directory = create_project();
    let rows = directory.run_jsonl("score l10n/app_de.arb");
    assert_eq!(rows.len(), 2);
    let row = find_row(&rows, "save");
    assert_eq!(
        json!([row["source"], row["line"], row["comment"], row["source_lang"], row["target_lang"]]),
        json!(["Save the draft", 3, "A button.", "en", "de"])
    );
    assert_contains(
        &directory.capture_stderr("score l10n/app_de.arb"),
        "1 segment without a target and 1 message without a source",
    );
    assert_eq!(directory.run_jsonl("score l10n"), rows);
    assert_contains(&directory.run_command("report l10n/app_de.arb --format jsonl"), "Luftzug");
}

#[test]
fn source_file_stands_for_its_translations() {
    let directory = create_project();
    let rows = directory.run_jsonl("score l10n/app_de.arb");
    assert_eq!(directory.run_jsonl("score l10n/app_en.arb"), rows);
    assert_eq!(directory.run_jsonl("score l10n/app_en.arb l10n/app_de.arb"), rows);
    directory.write_file("l10n/notes.txt", "Notes");
    assert_contains(&directory.capture_stderr("score l10n"), "skipped 1 file of other kinds");
}

#[test]
fn source_file_is_named_if_no_convention_applies() {
    let directory = create_project();
    directory.write_file("translation.arb", GERMAN_ARB);
    directory.assert_fails("score translation.arb", "name it with --source-file");
    assert_eq!(directory.run_jsonl("score translation.arb --source-file l10n/app_en.arb").len(), 2);
    directory.write_jsonl("rows.jsonl", [json!({"source": "a", "mt": "b"})]);
    directory.assert_fails("score rows.jsonl --source-file l10n/app_en.arb", "omit --source-file");
}

#[test]
fn earlier_version_supplies_the_mt() {
    let directory = create_project();
    directory.write_file("before.mt.arb", GERMAN_ARB);
    directory.write_file(
        "l10n/app_de.arb",
        GERMAN_ARB.replace("Luftzug", "Entwurf").replace("\"old\"", "\"quit\""),
    );
    let rows = directory.run_jsonl("hter l10n/app_de.arb --mt-from before.mt.arb");
    assert_eq!(find_row(&rows, "open")["edits"], 1);
    assert_eq!(find_row(&rows, "save")["edits"], 0);
    assert_eq!(directory.run_jsonl("learn l10n/app_de.arb --mt-from before.mt.arb")[0]["added"], 2);
}

#[test]
fn json_extension_holds_records_or_messages() {
    let directory = TestDirectory::new();
    let record = json!({"source": "Open", "mt": "Öffnen"});
    directory.write_jsonl("one.json", [record.clone()]);
    directory.write_jsonl("two.json", [record.clone(), record]);
    directory.write_jsonl("mapped.json", [json!({"English": "Open", "German": "Öffnen"})]);
    directory.write_file("en.json", r#"{"source":"Source","menu":{"open":"Open"}}"#);
    directory.write_file("de.json", r#"{"source":"Quelle","menu":{"open":"Öffnen"}}"#);
    for (arguments, expected_count) in [
        ("one.json", 1),
        ("two.json", 2),
        ("mapped.json --column source=English --column mt=German", 1),
        ("de.json", 2),
    ] {
        let rows = directory.run_jsonl(&format!("score {arguments}"));
        assert_eq!(rows.len(), expected_count, "{arguments}");
        assert_eq!(rows[expected_count - 1]["mt"], "Öffnen");
    }
    for command in ["score one.json", "report one.json"] {
        directory.run_command(&format!("{command} -o output.json"));
        directory.run_command(&format!("{command} -o output.json"));
    }
}

#[test]
fn unsupported_file_is_named_as_such() {
    let directory = TestDirectory::new();
    for (name, text) in [
        ("de.ini", "[menu]\nopen=Öffnen\n"),
        ("de.php", "<?php\nreturn ['a' => 'b', 'c' => 'd'];\n"),
        ("pom.xml", "<project/>"),
    ] {
        directory.write_file(name, text);
        directory
            .assert_fails(&format!("score {name}"), &format!("{name}: unsupported file format"));
    }
}

#[test]
fn output_never_replaces_a_resource_file() {
    let directory = create_project();
    directory.write_file("fr.json", "{\n  \"open\": \"Ouvrir\"\n}");
    for (options, expected) in [
        ("--in-place", "cannot hold estimates"),
        ("-o l10n/app_en.arb", "is not overwritten"),
        ("-o fr.json", "is not overwritten"),
        ("-o scored.arb", "cannot write a resource file"),
    ] {
        directory.assert_fails(&format!("score l10n/app_de.arb {options}"), expected);
    }
    directory.run_command("score l10n -o l10n/");
    assert_eq!(parse_jsonl(&directory.read_file("l10n/app_de.arb.jsonl")).len(), 2);
    assert_eq!(directory.read_file("l10n/app_de.arb"), GERMAN_ARB);
    assert_eq!(directory.read_file("l10n/app_en.arb"), ENGLISH_ARB);
}

#[test]
fn server_matches_the_cli_and_reads_no_source_from_disk() {
    let directory = create_project();
    let server = directory.start_server();
    let client = server.create_client();
    let response = client
        .send_request("POST /v1/files/estimate?name=l10n/app_de.arb", GERMAN_ARB.as_bytes())
        .unwrap();
    assert_eq!(response.status, 422);
    assert_contains(&response.to_text(), "`source_file`");

    let format_part = |field, name, text| {
        format!(
            "--b\r\nContent-Disposition: form-data; name=\"{field}\"; filename=\"{name}\"\r\n\r\n{text}\r\n"
        )
    };
    let form = format_part("file", "app_de.arb", GERMAN_ARB)
        + &format_part("source_file", "app_en.arb", ENGLISH_ARB)
        + "--b--\r\n";
    let response = client
        .with_header("Content-Type", "multipart/form-data; boundary=b")
        .send_request("POST /v1/files/estimate", form.as_bytes())
        .unwrap();
    let remove_file = |rows: Vec<Value>| {
        Vec::from_iter(rows.into_iter().map(|row| remove_fields(row, &["file"])))
    };
    assert_eq!(
        remove_file(response.parse_json()["estimates"].as_array().unwrap().clone()),
        remove_file(directory.run_jsonl("score l10n/app_de.arb"))
    );
}

#[test]
fn android_file_with_xliff_placeholders_is_not_xliff() {
    let directory = TestDirectory::new();
    for (name, text) in [("values", "Hello"), ("values-de", "Hallo")] {
        fs::create_dir(directory.get_path(name)).unwrap();
        let message =
            format!("<string name='greeting'>{text} <xliff:g id='user'>%s</xliff:g></string>");
        directory.write_file(
            &format!("{name}/strings.xml"),
            format!("<resources xmlns:xliff='urn:x'>{message}</resources>"),
        );
    }
    assert_eq!(directory.run_jsonl("score values-de/strings.xml")[0]["id"], "greeting");
}
