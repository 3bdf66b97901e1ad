//! PO files: keys as msgids, fuzzy messages, newlines and templates.

use super::*;
use crate::support::assert_contains;

fn format_message(source: &str, target: &str) -> String {
    format!("msgid \"{source}\"\nmsgstr \"{target}\"\n\n")
}

#[test]
fn key_takes_its_text_from_source_language_file() {
    for keys in [&["home.greeting"][..], &["homeGreeting", "title"], &["a.first", "a.second"]] {
        let project = create_project();
        let write_messages = |language, text| {
            let messages = String::from_iter(keys.iter().map(|key| format_message(key, text)));
            project.write_nested_file(&format!("locale/{language}/m.po"), &messages);
        };
        write_messages("en", "Hello {name}, you have 3 attempts");
        write_messages("de", "Hallo {name}, du hast 3 Versuche");
        assert_eq!(project.list_findings("locale", 0), [""; 0]);
        write_messages("de", "Hallo {name}, du hast 4 Versuche");
        assert_eq!(project.list_findings("locale", 1)[0], format!("m.po {} numbers", keys[0]));
        project.commit_all();
        project.run_check("locale --base HEAD", 0);
    }
}

#[test]
fn fuzzy_message_is_warning_and_outer_newline_is_error() {
    let project = create_project();
    let messages = [format_message("Open\\n", "Öffnen"), format_message("Close", "\\nSchließen")];
    project.write_file("de.po", messages.concat());
    let run = project.run_check("de.po", 1);
    assert_contains(&run.stdout, "msgstr ends with");
    assert_contains(&run.stdout, "msgstr begins with");

    project.write_file("de.po", messages.map(|message| format!("#, fuzzy\n{message}")).concat());
    assert_contains(
        &project.run_check("de.po", 0).stdout,
        "warning[missing_key]: 2 keys are fuzzy",
    );
    project.commit_all();
    project.write_file("de.po", format_message("Close", ""));
    assert_eq!(project.list_findings("de.po --base HEAD", 1), ["de.po Close missing_key"]);
}

#[test]
fn message_of_template_must_be_translated() {
    let format_header = |year| format_message("", &format!("POT-Creation-Date: {year}-01-01\\n"));
    let plural = "msgctxt \"list\"\nmsgid \"A file\"\nmsgid_plural \"Files\"\n";
    let template = format!(
        "{}{plural}msgstr[0] \"\"\nmsgstr[1] \"\"\n\n{}{}",
        format_header(2025),
        format_message("Close", ""),
        format_message("%s", "")
    );
    let format_translation = |year| {
        let header =
            format!("POT-Creation-Date: {year}-01-01\\nPlural-Forms: nplurals=1; plural=0;\\n");
        format!("{}{plural}msgstr[0] \"ファイル\"\n", format_message("", &header))
    };
    for (template_path, path) in [
        ("po/app.pot", "po/ja.po"),
        ("po/app.pot", "po/app.ja.po"),
        ("po/app.pot", "po/ja/LC_MESSAGES/app.po"),
        ("po/templates/app.pot", "po/ja/app.po"),
    ] {
        let project = create_project();
        project.write_nested_file(template_path, &template);
        project.write_nested_file(path, &format_translation(2025));
        project.write_nested_file(&path.replace("ja", "ja_JP"), &format_translation(2025));
        project.write_file("po/other.ja.po", format_translation(2025));
        let name = path.rsplit('/').next().unwrap();
        assert_eq!(project.list_findings("po", 1), [format!("{name} Close missing_key")]);
        project.run_check("po --exclude *.pot", 0);
        project.commit_all();
        project.run_check("po --base HEAD", 0);
        project.write_file(path, format_translation(2026));
        project.run_check("po", 0);
    }
}
