//! Findings in each kind of output, and the inputs that decide how a message is checked.

use serde_json::{Value, json};

use crate::support::{TestDirectory, assert_contains};

const RUSSIAN_PO: &str = r#"msgid ""
msgstr "Plural-Forms: nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2;\n"

#. The inbox.
#, fuzzy, c-format
msgid "One letter is waiting."
msgid_plural "%d letters are waiting."
msgstr[0] "Вас ждёт %d письмо."
msgstr[1] "Вас ждут %s письма."
msgstr[2] "Вас ждут %d писем."
"#;

fn create_faulty_row() -> Value {
    json!({"source": "Delete %d files?", "mt": "😀 %s Dateien lo\u{308}schen?", "syntax": "c_printf", "langs": "en-de"})
}

fn list_values(rows: &[Value], field: &str) -> Value {
    rows.iter().map(|row| row[field].clone()).collect()
}

#[test]
fn front_ends_give_the_same_findings() {
    let directory = TestDirectory::new();
    directory.write_jsonl("rows.jsonl", [create_faulty_row()]);
    let findings = directory.run_jsonl("score rows.jsonl")[0]["findings"].take();
    assert_eq!(findings[0]["check"], "placeholders");
    assert_eq!(findings[0]["severity"], "error");
    assert_eq!(findings[0]["mt_span"], json!({"start": 2, "end": 4}));

    let server = directory.start_server();
    let post_row = |route| {
        let response = server.create_client().post_segments(route, &[create_faulty_row()]).unwrap();
        response.parse_json()["estimates"][0]["findings"].take()
    };
    assert_eq!(post_row("estimate"), findings);
    assert_eq!(post_row("estimate?offsets=utf-16")[0]["mt_span"], json!({"start": 3, "end": 5}));

    let message = findings[0]["message"].as_str().unwrap();
    assert_contains(&directory.run_command("score rows.jsonl --format table"), message);
    directory.run_command("score rows.jsonl -o scored.xlsx");
    directory.run_command("strip scored.xlsx -o stripped.xlsx");
    assert_contains(&directory.run_command("report rows.jsonl --format jsonl"), "mt_span");
    assert_eq!(
        directory.run_jsonl("score rows.jsonl --hide-flags placeholders")[0]["findings"],
        json!([])
    );
}

#[test]
fn report_without_text_quotes_no_finding() {
    let directory = TestDirectory::new();
    directory.write_jsonl("rows.jsonl", [create_faulty_row()]);
    directory.run_command("report rows.jsonl --no-text -o report.html");
    assert!(!directory.read_file("report.html").contains("%s"));
}

#[test]
fn unrelated_columns_pass_through() {
    let directory = TestDirectory::new();
    directory.write_file(
        "rows.csv",
        "source,mt,syntax,Syntax,plural_form,findings\nOpen,Öffnen,good,3,no,none\n",
    );
    let row = &directory.run_jsonl("score rows.csv")[0];
    for (field, expected) in
        [("syntax", "good"), ("Syntax", "3"), ("plural_form", "no"), ("input_findings", "none")]
    {
        assert_eq!(row[field], expected);
    }
}

#[test]
fn each_plural_form_is_scored_and_learned() {
    let directory = TestDirectory::new();
    directory.write_file("app.ru.po", RUSSIAN_PO);
    let rows = directory.run_jsonl("score app.ru.po");
    assert_eq!(list_values(&rows, "flags"), json!([[], ["placeholders"], []]));
    assert_eq!(list_values(&rows, "line"), json!([8, 9, 10]));
    assert_eq!(rows[1]["comment"], "The inbox.");
    assert_eq!(rows[1]["target_lang"], "ru");

    directory.write_file("final.ru.po", RUSSIAN_PO.replace("fuzzy, ", "").replace("%s", "%d"));
    let measured_rows = directory.run_jsonl("hter final.ru.po --mt-from app.ru.po");
    assert_eq!(list_values(&measured_rows, "edits"), json!([0, 1, 0]));
    assert_eq!(directory.run_jsonl("learn final.ru.po --mt-from app.ru.po")[0]["added"], 3);
}

#[test]
fn keys_as_sources_are_paired_or_named_as_the_cause() {
    let create_xliff = |language: &str, targets: [&str; 2]| {
        let units = ["door.open", "door.close"].into_iter().zip(targets).map(|(key, target)| {
            format!("<trans-unit id='{key}'><source>{key}</source><target>{target}</target></trans-unit>")
        });
        let units = String::from_iter(units);
        format!(
            "<xliff version='1.2'><file source-language='en' target-language='{language}'><body>{units}</body></file></xliff>"
        )
    };
    let directory = TestDirectory::new();
    directory.write_file("app.de.xlf", create_xliff("de", ["Tür öffnen", "Tür schließen"]));
    directory.assert_fails("score app.de.xlf", "the sources are keys");
    let expected = json!(["Open the door", "Close the door"]);
    for (name, options) in [("texts.xlf", " --source-file texts.xlf"), ("app.en.xlf", "")] {
        directory.write_file(name, create_xliff("en", ["Open the door", "Close the door"]));
        assert_eq!(
            list_values(&directory.run_jsonl(&format!("score app.de.xlf{options}")), "source"),
            expected
        );
    }
}

#[test]
fn language_columns_are_the_source_and_the_mt() {
    let directory = TestDirectory::new();
    directory.write_file("strings.csv", "Strings,v2,,\nKey,fr,German (de_DE),EN\nok,Oui,Ja,Yes\n");
    for (langs, expected_mt) in [("en-de", "Ja"), ("en-fr", "Oui")] {
        let row = &directory.run_jsonl(&format!("score strings.csv --langs {langs}"))[0];
        assert_eq!(json!([row["id"], row["source"], row["mt"]]), json!(["ok", "Yes", expected_mt]));
    }
}
