//! `editcast.toml`, exemptions and the baseline.

use super::*;
use crate::support::assert_contains;

fn create_broken_project() -> TestDirectory {
    let project = create_project();
    project.write_messages(GERMAN_PATH, &[BROKEN_GREETING, BROKEN_LIMIT, GERMAN[2]]);
    project
}

#[test]
fn settings_apply_in_subdirectories_and_options_override_them() {
    let project = create_broken_project();
    project.write_nested_file("app/vendor/locales/en.json", "{\"a\": \"A\"}");
    project.write_file("app/vendor/locales/de.json", "{");
    project.write_nested_file("other/de.po", "malformed");
    let settings = "paths = ['app']\nexclude = ['app/vendor']\n\
        [severity]\nplaceholders = 'off'\nnumbers = 'warning'\n";
    project.write_file("editcast.toml", settings);
    for name in ["", "app/locales"] {
        let run = project.run_check_in(name, "--format jsonl").assert_exit_code(0);
        assert_eq!(run.list_findings(), ["de.json limit numbers"]);
    }
    assert_eq!(project.run_check("--quiet", 0).stdout, "");
    project.run_check("--severity numbers=error", 1);
}

#[test]
fn invalid_settings_are_refused_with_line() {
    let project = create_project();
    for (settings, expected) in [
        ("\nexcludes = []", "editcast.toml, line 2: unknown field `excludes`"),
        ("[meaning]\nenable = true", "line 2: unknown field `enable`"),
        ("[meaning]\nthreshold = 90.0", "from 0 to 1, found 90"),
        ("[severity]\nnubmers = 'off'", "invalid value \"nubmers\": expected one of"),
        ("[[exemptions]]\nreason = 'all'", "exemption 1 needs `key`"),
        ("exclude = ['a[']", "unclosed character class"),
        ("baseline = 'absent.jsonl'", "cannot read absent.jsonl"),
    ] {
        project.write_file("editcast.toml", settings);
        assert_contains(&project.run_check("", 2).stderr, expected);
    }
}

#[test]
fn source_file_rule_pairs_files_in_both_directions() {
    let project = create_project();
    project.write_messages("texts/original.json", &SOURCE);
    project.write_messages("export/de.json", &[GERMAN[0], BROKEN_LIMIT, GERMAN[2]]);
    let settings =
        "[[source_files]]\nsource = 'texts/original.json'\ntranslations = 'export/*.json'";
    project.write_file("editcast.toml", settings);
    for paths in [".", "texts/original.json", "export/de.json"] {
        assert_eq!(project.list_findings(paths, 1), ["de.json limit numbers"]);
    }
}

#[test]
fn exemption_in_settings_needs_all_fields_to_match() {
    let project = create_broken_project();
    for (fields, is_exempt) in [
        ("key = 'limit'", true),
        ("source = 'Select up to 5 files'\nlanguage = 'de'\nfile = 'de.json'", true),
        ("key = 'limit'\nlanguage = 'fr'", false),
        ("key = 'limit'\nchecks = ['tags']", false),
        ("key = 'limit'\nfile = 'web/**'", false),
    ] {
        project.write_file("editcast.toml", format!("[[exemptions]]\n{fields}"));
        let findings = ["de.json greeting placeholders", "de.json limit numbers"];
        assert_eq!(
            project.list_findings("", 1),
            findings[..2 - usize::from(is_exempt)],
            "{fields}"
        );
    }
}

#[test]
fn comment_exempts_one_string() {
    let project = create_project();
    let write_strings = |name, comment, text| {
        let strings =
            format!("<string name=\"a\">{text}</string>\n<string name=\"b\">{text}</string>");
        let xml = format!("<resources>\n<!-- {comment} -->\n{strings}\n</resources>");
        project.write_nested_file(&format!("res/{name}/strings.xml"), &xml);
    };
    for comments in [["editcast-ignore: numbers", "Geprüft"], ["A distance", "editcast-ignore"]] {
        write_strings("values", comments[0], "Walk 12 steps");
        write_strings("values-de", comments[1], "19 Schritte gehen");
        assert_eq!(project.list_findings("res", 1), ["strings.xml b numbers"]);
    }
    let message = "# editcast-ignore\nmsgid \"Walk 12 steps\"\nmsgstr \"19 Schritte gehen\"\n";
    project.write_nested_file("po/de.po", message);
    assert_contains(&project.run_check("po", 0).stderr, "exempted");
}

#[test]
fn baseline_accepts_moved_strings_but_no_new_defect() {
    let project = create_broken_project();
    project.write_file("editcast.toml", "baseline = 'accepted.jsonl'");
    project.run_check("--update-baseline", 0);
    let expected = project.read_file("accepted.jsonl");
    assert_eq!(parse_jsonl(&expected)[0]["file"], GERMAN_PATH);

    project.write_messages(GERMAN_PATH, &[GERMAN[2], BROKEN_LIMIT, BROKEN_GREETING]);
    project.run_check_in("app", "").assert_exit_code(0);
    project.run_check_in("app", "--update-baseline").assert_exit_code(0);
    assert_eq!(project.read_file("accepted.jsonl"), expected);

    let other_limit = ("limit", "Bis zu 7 Dateien in 20 Ordnern auswählen");
    project.write_messages(GERMAN_PATH, &[BROKEN_GREETING, other_limit, GERMAN[2]]);
    assert_eq!(project.list_findings("", 1), ["de.json limit numbers"]);
}

#[test]
fn baseline_update_keeps_entries_of_other_files() {
    let project = create_broken_project();
    project.write_messages("app/locales/fr.json", &[("greeting", "Bonjour, {{name}}")]);
    project.run_check("--baseline accepted.jsonl --update-baseline", 0);
    project.write_messages(GERMAN_PATH, &GERMAN);
    project.run_check(&format!("{GERMAN_PATH} --baseline accepted.jsonl --update-baseline"), 0);
    let entries = parse_jsonl(&project.read_file("accepted.jsonl"));
    assert_eq!(Vec::from_iter(entries.iter().map(|entry| &entry["id"])), ["limit", "save"]);

    let run = project.run_check(&format!("--baseline {SOURCE_PATH} --update-baseline"), 2);
    assert_contains(&run.stderr, "invalid baseline entry");
}

#[test]
fn baseline_and_settings_may_have_byte_order_mark() {
    let project = create_project();
    project.write_messages(GERMAN_PATH, &[GERMAN[0], BROKEN_LIMIT, GERMAN[2]]);
    project.write_file("editcast.toml", "\u{feff}baseline = 'accepted.jsonl'\r\n");
    project.run_check("--update-baseline", 0);
    let baseline = project.read_file("accepted.jsonl").replace('\n', "\r\n");
    project.write_file("accepted.jsonl", format!("\u{feff}{baseline}"));
    assert_contains(&project.run_check("", 0).stderr, "1 finding in the baseline");
}
