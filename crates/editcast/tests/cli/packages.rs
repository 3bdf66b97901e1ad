//! Trados and memoQ packages, in every command and route that takes CAT files.

use std::io::{self, Cursor, Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use editcast_engine::{DeliveryOptions, Error, InputOptions};
use serde_json::json;
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::support::{TestDirectory, assert_contains};

const GERMAN_MANUAL: &str = "de-DE/manual.docx.sdlxliff";

#[derive(Clone, Debug, PartialEq)]
struct TextEntry {
    name: String,
    text: String,
}

impl TextEntry {
    fn new(name: &str, text: &str) -> Self {
        Self { name: name.into(), text: text.into() }
    }
}

impl TestDirectory {
    fn read_package(&self, name: &str) -> Vec<TextEntry> {
        let mut archive = ZipArchive::new(Cursor::new(self.read_bytes(name))).unwrap();
        let entry_count = archive.len();
        let read_entry = |index| {
            let entry = archive.by_index(index).unwrap();
            TextEntry {
                name: entry.name().unwrap().into(),
                text: io::read_to_string(entry).unwrap(),
            }
        };
        (0..entry_count).map(read_entry).collect()
    }

    fn read_package_entry(&self, name: &str, entry_name: &str) -> String {
        self.read_package(name).into_iter().find(|entry| entry.name == entry_name).unwrap().text
    }

    fn write_package(&self, name: &str, entries: impl IntoIterator<Item = TextEntry>) {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for entry in entries {
            writer.start_file(entry.name, SimpleFileOptions::DEFAULT).unwrap();
            writer.write_all(entry.text.as_bytes()).unwrap();
        }
        self.write_file(name, writer.finish().unwrap().into_inner());
    }
}

#[test]
fn score_changes_only_target_files_and_their_sizes_and_strip_restores_them() {
    let directory = TestDirectory::new();
    let stderr = directory.capture_stderr("score job.sdlppx -o scored.sdlppx");
    assert_contains(&stderr, "scored 20 segments");
    let original_entries = directory.read_package("job.sdlppx");
    let scored_entries = directory.read_package("scored.sdlppx");
    for (original, scored) in original_entries.iter().zip(&scored_entries).skip(1) {
        assert_eq!(original == scored, original.name.starts_with("en-US/"), "{}", original.name);
        let path = scored.name.replace('/', "\\");
        let attributes = format!("Size=\"{}\" PhysicalPath=\"{path}\"", scored.text.len());
        assert_contains(&scored_entries[0].text, &attributes);
    }
    let manual = directory.read_package_entry("scored.sdlppx", GERMAN_MANUAL);
    assert_contains(&manual, "<Comment severity=\"High\" user=\"editcast\"");
    assert_contains(&manual, "\">50 Minuten</mrk> abkühlen");

    let scored_bytes = directory.read_bytes("scored.sdlppx");
    directory.run_command("score job.sdlppx -o scored.sdlppx");
    directory.run_command("score scored.sdlppx --in-place");
    assert_eq!(directory.read_bytes("scored.sdlppx"), scored_bytes);
    directory.run_command("strip scored.sdlppx --in-place");
    assert_eq!(directory.read_package("scored.sdlppx"), original_entries);
}

#[test]
fn rows_name_their_file_and_langs_selects_one_language() {
    let directory = TestDirectory::new();
    let rows = directory.run_jsonl("score job.sdlppx --langs en-fr");
    assert_eq!(rows.len(), 10);
    assert_eq!(rows[0]["file"], "job.sdlppx/fr-FR/manual.docx.sdlxliff");
    assert_eq!(rows[0]["match_rate"], 101);
    assert_eq!(rows[9]["file"], "job.sdlppx/fr-FR/warranty.docx.sdlxliff");
    directory.run_command("score job.sdlppx --langs en-fr -o french.sdlppx");
    assert_eq!(
        directory.read_package_entry("french.sdlppx", GERMAN_MANUAL),
        directory.read_package_entry("job.sdlppx", GERMAN_MANUAL)
    );
    directory.assert_fails("score job.sdlppx --langs en-it", "\"it\" in the option");
}

#[test]
fn return_package_is_paired_with_project_package_by_language_and_file() {
    let directory = TestDirectory::new();
    directory.run_command("score job.sdlppx -o sent.sdlppx");
    let summary = &directory.run_jsonl("learn job.sdlrpx --mt-from sent.sdlppx")[0];
    assert_eq!(summary["added"], 12);
    let rows = directory.run_jsonl("hter job.sdlrpx --mt-from sent.sdlppx");
    assert_eq!(rows[0]["mt"], "Halten Sie die Basis trocken.");
    assert_eq!(rows[6]["mt"], "Gardez la base au sec.");
    assert_eq!(rows[6]["post_edit"], "Gardez le socle au sec.");

    directory
        .write_file("loose.sdlxliff", directory.read_package_entry("job.sdlrpx", GERMAN_MANUAL));
    assert_eq!(directory.run_jsonl("hter loose.sdlxliff --mt-from sent.sdlppx").len(), 4);
}

#[test]
fn files_with_same_name_and_sources_keep_their_own_mt() {
    let directory = TestDirectory::new();
    for name in ["job.sdlppx", "job.sdlrpx"] {
        let manual = directory.read_package_entry(name, GERMAN_MANUAL);
        let entries = [
            TextEntry::new("de-DE\\a\\manual.sdlxliff", &manual),
            TextEntry::new("de-DE\\b\\manual.sdlxliff", &manual.replace("Basis", "Base")),
        ];
        directory.write_package(name, entries);
    }
    let rows = directory.run_jsonl("hter job.sdlrpx --mt-from job.sdlppx");
    assert_eq!(rows[0]["mt"], "Halten Sie die Basis trocken.");
    assert_eq!(rows[4]["mt"], "Halten Sie die Base trocken.");
}

#[test]
fn job_entries_include_segments_without_row() {
    let directory = TestDirectory::new();
    let options = DeliveryOptions {
        input: InputOptions { paths: vec![directory.get_path("job.sdlrpx")], ..Default::default() },
        pretranslation_path: Some(directory.get_path("job.sdlppx")),
        ..Default::default()
    };
    let mut entries = Vec::new();
    let push_entry = |entry| {
        entries.push(entry);
        Ok::<_, Error>(())
    };
    options.open(&[], &()).unwrap().for_each_job_entry(push_entry).unwrap();
    assert_eq!(entries.len(), 22);
    assert_eq!(entries[2].file, GERMAN_MANUAL);
    assert_eq!(entries[2].pretranslation.as_ref().unwrap().match_rate, Some(87));
    assert_eq!(entries[10].pretranslation.as_ref().unwrap().mt, "");
    assert_eq!(entries[10].entry.context.translator.as_deref(), Some("t1"));
}

#[test]
fn reference_file_is_not_part_of_job() {
    let directory = TestDirectory::new();
    let mut entries = directory.read_package("job.sdlppx");
    entries[0].text = entries[0].text.replacen("Translatable", "Reference", 1);
    directory.write_package("job.sdlppx", entries);
    assert_eq!(directory.run_jsonl("score job.sdlppx").len(), 4);
}

#[test]
fn memoq_package_keeps_its_skeleton() {
    let directory = TestDirectory::new();
    let document = "<xliff xmlns:mq='MQXliff'><file source-language='en' target-language='de'><body>\
        <trans-unit id='1'><source>Wait 15 minutes.</source><target>Warten Sie 50 Minuten.</target></trans-unit>\
        </body></file></xliff>";
    let entries =
        [TextEntry::new("document.mqxliff", document), TextEntry::new("skeleton.xml", "<a/>")];
    directory.write_package("pretranslated/job.MQXLZ", entries.clone());
    directory.run_command("score pretranslated -o scored/");
    let scored_entries = directory.read_package("scored/job.MQXLZ");
    assert_contains(&scored_entries[0].text, "creatoruser=\"editcast\"");
    assert_eq!(scored_entries[1], entries[1]);
    directory.run_command("strip scored --in-place");
    assert_eq!(directory.read_package("scored/job.MQXLZ"), entries);
}

#[test]
fn invalid_package_or_output_is_rejected() {
    let directory = TestDirectory::new();
    for (entry, expected) in [
        (TextEntry::new("../a.txt", ""), "\"../a.txt\" is not a relative path"),
        (TextEntry::new("C:\\a.txt", ""), "is not a relative path"),
        (TextEntry::new("a.txt", ""), "it has no SDLXLIFF file"),
        (TextEntry::new("de/a.sdlxliff", "<xliff>\n<a>"), "bad.sdlppx/de/a.sdlxliff, line 2"),
        (TextEntry::new("a.sdlproj", "<html/>"), "bad.sdlppx/a.sdlproj, line 1"),
    ] {
        directory.write_package("bad.sdlppx", [entry]);
        directory.assert_fails("score bad.sdlppx", expected);
    }
    directory.write_file("bad.sdlppx", &directory.read_bytes("job.sdlppx")[..500]);
    directory.assert_fails("score bad.sdlppx", "read as a package");
    for arguments in ["job.sdlppx -o a.sdlrpx", "job.sdlppx -o a.xlf", "job.sdlxliff -o a.mqxlz"] {
        directory.assert_fails(&format!("score {arguments}"), "cannot convert");
    }
    directory.write_file("edited.sdlppx", directory.read_bytes("job.sdlrpx"));
    directory.assert_fails("score job.sdlppx -o edited.sdlppx", "is not overwritten");
}

#[test]
fn server_annotates_and_edits_package_without_name() {
    let directory = TestDirectory::new();
    directory.run_command("score job.sdlppx -o scored.sdlppx");
    let bytes = directory.read_bytes("job.sdlppx");
    let server = directory.start_server();
    let send_request =
        |route, body: &[u8]| server.create_client().send_request(route, body).unwrap().body;
    assert_eq!(
        send_request("POST /v1/files/annotate", &bytes),
        directory.read_bytes("scored.sdlppx")
    );

    let body = json!({"content": BASE64_STANDARD.encode(&bytes), "edits": {"19": "Nouveau."}});
    directory.write_file(
        "edited.sdlppx",
        send_request("POST /v1/files/edit", body.to_string().as_bytes()),
    );
    assert_eq!(directory.run_jsonl("score edited.sdlppx")[19]["mt"], "Nouveau.");
    assert_eq!(
        directory.read_package("edited.sdlppx")[1..6],
        directory.read_package("job.sdlppx")[1..6]
    );
}
