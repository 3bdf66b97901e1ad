//! Which files are checked, and the findings about keys and files.

use super::*;
use crate::support::assert_contains;

const PO_HEADER: &str = "msgid \"\"\nmsgstr \"Language: de\\n\"\n\n";

#[test]
fn clean_project_passes_without_model_or_workspace() {
    let project = create_project();
    let mut command = project.create_command("check .");
    let run = CheckRun::from_command(command.env("EDITCAST_MODEL", "absent")).assert_exit_code(0);
    assert_eq!(run.stdout, "");
    assert_contains(&run.stderr, "Checked 3 strings in 2 files: 0 errors, 0 warnings.");
    assert_contains(&run.stderr, "the meaning was not checked");
    assert_eq!(fs::read_dir(project.get_path("")).unwrap().count(), 1);
}

#[test]
fn source_file_selects_its_translations_once() {
    let project = create_project();
    project.write_messages(GERMAN_PATH, &[GERMAN[0], BROKEN_LIMIT, GERMAN[2]]);
    for paths in [SOURCE_PATH, GERMAN_PATH, &format!(". ./{GERMAN_PATH} {SOURCE_PATH}")] {
        assert_eq!(project.list_findings(paths, 1), ["de.json limit numbers"]);
        assert_contains(&project.run_check(paths, 1).stderr, "Checked 3 strings");
    }
}

#[test]
fn reports_missing_obsolete_and_duplicate_keys() {
    let project = create_project();
    let messages = "{\"greeting\": \"Hallo, {{name}}\",\n\"old\": \"Alt\",\n\
        \"save\": \"Dokument speichern\",\n\"save\": \"Dokument speichern\"}";
    project.write_file(GERMAN_PATH, messages);
    assert_eq!(
        project.list_findings("", 1),
        ["de.json limit missing_key", "de.json old obsolete_key", "de.json save duplicate_key"]
    );
}

#[test]
fn minority_translation_of_same_source_is_warning() {
    let project = create_project();
    project.write_messages(SOURCE_PATH, &["a", "b", "c"].map(|key| (key, "Save")));
    project
        .write_messages(GERMAN_PATH, &[("a", "Sichern"), ("b", "Speichern"), ("c", "speichern")]);
    assert_eq!(project.list_findings("", 0), ["de.json a inconsistent"]);
}

#[test]
fn malformed_file_does_not_hide_other_findings() {
    let project = create_project();
    project.write_messages(GERMAN_PATH, &[GERMAN[0], BROKEN_LIMIT, GERMAN[2]]);
    project.write_file("app/locales/fr.json", "{\n\"save\": \"Enregistrer\",\n\"limit\": }");
    project.write_nested_file("po/de.po", &format!("{PO_HEADER}msgid \"Open\nmsgstr \"\"\n"));
    let run = project.run_check("--severity file_syntax=off", 3);
    for expected in ["app/locales/fr.json:3", "po/de.po:4", "error[numbers]"] {
        assert_contains(&run.stdout, expected);
    }
    assert_contains(&run.stderr, "2 files could not be checked");
}

#[test]
fn nothing_to_check_is_failure() {
    let project = create_project();
    project.write_nested_file("other/package.json", "{\"name\": \"app\"}");
    project.write_file("other/notes.txt", "Notes");
    assert_contains(
        &project.run_check("other", 2).stderr,
        "found no translations to check in other",
    );
    assert_contains(&project.run_check("absent", 2).stderr, "cannot read absent");
    project.run_check(". --exclude locales", 2);
    assert_contains(&project.run_check("app other/notes.txt", 3).stdout, "other/notes.txt");
    project.run_check("other/package.json", 3);

    project.run_check("--ignore-unknown other/notes.txt other/package.json", 0);
    project.run_check("--ignore-unknown other", 2);
}

#[test]
fn source_file_option_pairs_unconventional_files() {
    let project = create_project();
    project.write_messages("texts/original.json", &SOURCE);
    project.write_messages("texts/export.json", &[GERMAN[0], BROKEN_LIMIT, GERMAN[2]]);
    let arguments = "texts/export.json --source-file texts/original.json --langs en-de";
    assert_eq!(project.list_findings(arguments, 1), ["export.json limit numbers"]);
    let run = project.run_check("texts --source-file texts/original.json", 2);
    assert_contains(&run.stderr, "found no translations of the source file");

    project.write_messages("texts/original.json", &[SOURCE[0], SOURCE[1]]);
    assert_eq!(
        project.list_findings("app --source-file texts/original.json", 0),
        ["de.json save obsolete_key", "en.json save obsolete_key"]
    );
}

#[test]
fn checks_po_and_xliff_in_directories_and_named_records() {
    let project = create_project();
    let messages = "#, c-format\nmsgid \"Open %s\"\nmsgstr \"Datei öffnen\"\n\n\
        msgid \"Close\"\nmsgstr \"\"\n\nmsgid \"Quit\"\nmsgstr \"Beenden\"\n\n\
        msgid \"Quit\"\nmsgstr \"Beenden\"\n";
    project.write_nested_file("po/de.po", &format!("{PO_HEADER}{messages}"));
    project.write_file(
        "ui.xlf",
        "<xliff version=\"1.2\"><file source-language=\"en\" target-language=\"de\"><body>\
         <trans-unit id=\"wait\"><source>Wait 30 seconds</source><target>40 Sekunden warten</target>\
         </trans-unit></body></file></xliff>",
    );
    project.write_file("rows.tsv", "id\tsource\tmt\nstep\tGo to step 12\tWeiter zu Schritt 13\n");
    assert_eq!(
        project.list_findings("", 1),
        [
            "de.po - placeholders",
            "de.po Close missing_key",
            "de.po Quit duplicate_key",
            "ui.xlf wait numbers"
        ]
    );
    assert_eq!(project.list_findings("rows.tsv --langs en-de", 1), ["rows.tsv step numbers"]);
}

#[test]
fn glossary_is_checked_or_refused() {
    let project = create_project();
    project.write_file("terms.csv", "en,de\ndocument,Unterlage\n");
    assert_eq!(project.list_findings("--glossary terms.csv", 1), ["de.json save terminology"]);
    project.write_file("other.csv", "en,de\nprinter,Drucker\n");
    let both_options = "--glossary terms.csv --glossary other.csv";
    assert_eq!(project.list_findings(both_options, 1), ["de.json save terminology"]);
    project.write_file("editcast.toml", "glossary = ['other.csv', 'terms.csv']");
    assert_eq!(project.list_findings(".", 1), ["de.json save terminology"]);
    project.write_file("other.csv", "en,fr\ndocument,document\n");
    assert_contains(
        &project.run_check(both_options, 2).stderr,
        "other.csv has no terms in the lang",
    );
}

#[test]
fn number_may_move_to_adjacent_cue() {
    let project = create_project();
    let write_cues = |language, [first, second]: [&str; 2]| {
        let text = format!(
            "1\n00:00:01,000 --> 00:00:02,000\n{first}\n\n2\n00:00:02,000 --> 00:00:03,000\n{second}\n"
        );
        project.write_file(&format!("talk.{language}.srt"), text);
    };
    write_cues("en", ["The model was trained", "on 400 old books."]);
    write_cues("de", ["Mit 400 alten Büchern", "wurde das Modell trainiert."]);
    project.run_check("talk.de.srt", 0);
    write_cues("de", ["Mit 500 alten Büchern", "wurde das Modell trainiert."]);
    project.run_check("talk.de.srt", 1);
}
