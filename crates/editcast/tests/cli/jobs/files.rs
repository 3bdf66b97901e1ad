//! The download is the uploaded file with exactly the confirmed edits.

use serde_json::json;

use super::{XLIFF, list_values};
use crate::support::{TestDirectory, jobs::JobClient};

const PO: &str = r#"msgid ""
msgstr "Language: de\nPlural-Forms: nplurals=2; plural=n != 1;\n"

msgid "Save"
msgstr "Speichern"

#, fuzzy
msgid "Quit"
msgstr "Kündigen"

msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
"#;

#[test]
fn xliff_has_confirmations_and_no_drafts() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job = JobClient::upload(&server, "a.xlf", XLIFF);
    job.edit_segment("t1", "confirm", 1, "Zu & weg.");
    job.edit_segment("t1", "draft", 1, "Entwurf");
    job.edit_segment("t1", "unconfirm", 2, "Er ist heiß.");
    job.edit_segment("t1", "draft", 3, "Entwurf");
    let expected = XLIFF
        .replace(
            " it.</source>",
            r#" it.</source><target state="translated">Zu &amp; weg.</target>"#,
        )
        .replace("final", "needs-review-translation");
    assert_eq!(job.send_get("/file").to_text(), expected);
}

#[test]
fn po_shows_every_plural_form_and_finished_messages_as_human() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let job = JobClient::upload(&server, "a.po", PO);
    let segments = job.list_segments();
    assert_eq!(
        list_values(&segments, "origin"),
        json!(["human", "mt", "untranslated", "untranslated"])
    );
    assert_eq!(segments[3]["plural"], json!({"index": 1, "count": 2, "examples": "0, 2, 3, 4"}));
    job.edit_segment("t1", "confirm", 2, "%d Datei");
    job.edit_segment("t1", "confirm", 3, "%d Dateien");
    let expected = PO
        .replace("msgid \"%d", "# post-edited\nmsgid \"%d")
        .replace("[0] \"\"", "[0] \"%d Datei\"")
        .replace("[1] \"\"", "[1] \"%d Dateien\"");
    assert_eq!(job.send_get("/file").to_text(), expected);
    assert_eq!(
        JobClient::upload(&server, "a.po&mt_origin=any", PO).list_segments()[0]["origin"],
        "mt"
    );
}

#[test]
fn edit_reads_back_in_every_other_format() {
    let directory = TestDirectory::new();
    let rows: &[&[&str]] =
        &[&["Key", "Source", "Target"], &["a", "Open."], &["b", "Close.", "Zu."]];
    directory.write_workbook("a.xlsx", &[("UI", rows)]);
    let create_variant =
        |language, text| format!("<tuv xml:lang='{language}'><seg>{text}</seg></tuv>");
    let variants = [
        create_variant("en", "Open."),
        create_variant("de", "Auf."),
        create_variant("fr", "Ouvre."),
    ];
    directory.write_file(
        "a.tmx",
        format!("<tmx><header srclang='en'/><body><tu>{}</tu></body></tmx>", variants.concat()),
    );
    directory.write_jsonl(
        "a.jsonl",
        [json!({"source": "Open."}), json!({"source": "Close.", "mt": "Zu."})],
    );
    let server = directory.start_server();
    for name in ["a.xlsx", "a.tmx", "a.jsonl", "job.tsv", "job.sdlxliff", "job.sdlppx"] {
        let job = JobClient::upload(&server, name, directory.read_bytes(name));
        let mut expected_targets = list_values(&job.list_segments(), "target");
        expected_targets[0] = format!("Neu: {}!", expected_targets[0].as_str().unwrap()).into();
        let result = job.edit_segment("t1", "confirm", 0, expected_targets[0].as_str().unwrap());
        assert_eq!(result["outcome"], "applied", "{name}");
        let downloaded_job = JobClient::upload(&server, name, job.send_get("/file").body);
        assert_eq!(
            list_values(&downloaded_job.list_segments(), "target"),
            expected_targets,
            "{name}"
        );
    }
}
