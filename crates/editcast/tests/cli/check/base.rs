//! `--base`.

use super::*;
use crate::support::assert_contains;

/// Commits a project that has one broken string and one missing key.
fn create_repository() -> TestDirectory {
    let project = create_project();
    project.write_messages(GERMAN_PATH, &[BROKEN_GREETING, GERMAN[1]]);
    project.commit_all();
    project
}

#[test]
fn checks_only_changed_translations_and_sources() {
    let project = create_repository();
    let run = project.run_check("--base HEAD", 0);
    assert_contains(&run.stderr, "2 strings unchanged since HEAD");

    project.write_messages(GERMAN_PATH, &[BROKEN_LIMIT, BROKEN_GREETING]);
    assert_eq!(project.list_findings("--base HEAD", 1), ["de.json limit numbers"]);
    let run = project.run_check_in("app/locales", "de.json --base HEAD --format jsonl");
    assert_eq!(run.list_findings(), ["de.json limit numbers"]);

    project.run_git("restore .");
    let new_source = [SOURCE[0], ("limit", "Select up to 9 files"), SOURCE[2], ("new", "New")];
    project.write_messages(SOURCE_PATH, &new_source);
    project.commit_all();
    assert_eq!(
        project.list_findings("--base HEAD~1", 1),
        ["de.json new missing_key", "de.json limit numbers"]
    );
}

#[test]
fn checks_untracked_files_and_changed_po_messages() {
    let project = create_repository();
    let message = "msgid \"Wait 30 seconds\"\nmsgstr \"40 Sekunden warten\"\n";
    project.write_nested_file("po/de.po", message);
    assert_eq!(project.list_findings("--base HEAD", 1), ["de.po - numbers"]);
    project.commit_all();
    project.write_file("po/de.po", format!("msgid \"Quit\"\nmsgstr \"Beenden\"\n\n{message}"));
    assert_contains(&project.run_check("--base HEAD", 0).stderr, "Checked 1 string in");
}

#[test]
fn follows_renames_within_language() {
    let project = create_repository();
    project.run_git("mv app web");
    project.run_check("--base HEAD", 0);
    project.run_git("mv web/locales/de.json web/locales/nl.json");
    assert_contains(&project.run_check("--base HEAD", 1).stderr, "Checked 2 strings");
}

#[test]
fn invalid_revision_is_failure() {
    assert_contains(&create_project().run_check("--base HEAD", 2).stderr, "`git rev-parse` failed");
    let project = create_repository();
    for revision in ["absent", "--all", "^HEAD", "HEAD..HEAD"] {
        let run = project.run_check(&format!("--base={revision}"), 2);
        assert_contains(&run.stderr, &format!("{revision:?} is not a commit"));
    }
    project.commit_all();
    project.run_git("clone --no-local --depth 1 . clone");
    let run = project.run_check("clone --base HEAD~1", 2);
    assert_contains(&run.stderr, "shallow git repository");
}

#[test]
fn compares_po_file_whose_sources_are_keys() {
    let project = create_repository();
    let write_messages = |language, [wait, quit]: [&str; 2]| {
        let text = format!(
            "msgid \"app.wait\"\nmsgstr \"{wait}\"\n\nmsgid \"app.quit\"\nmsgstr \"{quit}\"\n"
        );
        project.write_nested_file(&format!("po/messages.{language}.po"), &text);
    };
    write_messages("en", ["Wait 30 seconds", "Quit"]);
    write_messages("de", ["40 Sekunden warten", "Beenden"]);
    project.commit_all();
    project.run_check("po --base HEAD", 0);
    write_messages("en", ["Wait 20 seconds", "Quit"]);
    assert_eq!(project.list_findings("po --base HEAD", 1), ["messages.de.po app.wait numbers"]);
}

#[test]
fn missing_file_is_new_only_if_it_was_deleted() {
    let project = create_project();
    for name in ["en/common", "en/billing", "de/common", "de/billing", "fr/common"] {
        project.write_messages(&format!("web/locales/{name}.json"), &[("ok", "OK")]);
    }
    project.commit_all();
    assert_contains(&project.run_check("web", 1).stdout, "../fr/billing.json does not exist");
    project.run_check("web --base HEAD", 0);
    fs::remove_file(project.get_path("web/locales/de/billing.json")).unwrap();
    assert_contains(&project.run_check("web --base HEAD", 1).stdout, "../de/billing.json does not");
}

#[test]
fn deleted_translation_gets_note() {
    let project = create_project();
    let paths = ["app/locales/pl.json", "app/locales/fr.json", "app/po/pl.po", "app/user_id.json"];
    for path in paths {
        project.write_nested_file(path, "{}");
    }
    project.commit_all();
    for path in paths {
        fs::remove_file(project.get_path(path)).unwrap();
    }
    let list_deleted_files = |arguments| {
        let stderr = project.run_check(&format!("--base HEAD {arguments}"), 0).stderr;
        let notes =
            stderr.lines().filter_map(|line| line.strip_prefix("note: the change deletes "));
        Vec::from_iter(notes.map(String::from))
    };
    assert_eq!(list_deleted_files("--exclude fr.json"), [paths[0], paths[2]]);
    assert_eq!(list_deleted_files(SOURCE_PATH), [paths[1], paths[0]]);
    assert_eq!(list_deleted_files(GERMAN_PATH), [""; 0]);
}
