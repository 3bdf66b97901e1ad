//! Several glossaries, and glossaries that check nothing.

use serde_json::{Value, json};

use crate::{generate_rows, support::TestDirectory};

fn create_row(langs: &str, mt: &str) -> Value {
    json!({"source": "Clean the lid and the base.", "mt": mt, "langs": langs})
}

#[test]
fn each_glossary_and_language_column_is_checked() {
    let directory = TestDirectory::new();
    directory.write_file("a.csv", "en,de,fr,es\nlid,Deckel,couvercle,tapa\n");
    directory.write_file("b.csv", "en,de\nbase,Sockel\nlid,Klappe\n");
    let rows = [
        create_row("en-de", "Klappe und Sockel reinigen."),
        create_row("en-de", "Deckel und Basis reinigen."),
        create_row("en-de", "Haube und Basis reinigen."),
        create_row("en-es", "Limpie la cubierta y el pie."),
    ];
    directory.write_jsonl("rows.jsonl", rows);
    let count_findings = |row: &Value| {
        let findings = row["findings"].as_array().unwrap().iter();
        findings.filter(|finding| finding["check"] == "terminology").count()
    };
    let scored_rows = directory.run_jsonl("score rows.jsonl --glossary a.csv --glossary b.csv");
    assert_eq!(Vec::from_iter(scored_rows.iter().map(count_findings)), [0, 1, 2, 1]);
}

#[test]
fn glossary_must_have_languages_of_some_row() {
    let directory = TestDirectory::new();
    directory.write_file("nl.csv", "en,nl\nlid,deksel\n");
    directory.write_file("fr.csv", "en,fr,nl\nlid,couvercle,\n");
    directory.write_jsonl("rows.jsonl", generate_rows(0..3));
    for command in ["score", "report", "replay"] {
        directory.assert_fails(
            &format!("{command} rows.jsonl --glossary nl.csv --glossary fr.csv -o out.csv"),
            "fr.csv has no terms in the languages of the input; its languages are en, fr",
        );
        assert!(!directory.get_path("out.csv").exists(), "{command}");
    }
    directory.write_jsonl("last.jsonl", [create_row("en-fr", "Nettoyez le couvercle.")]);
    let rows =
        directory.run_jsonl("score rows.jsonl last.jsonl --glossary nl.csv --glossary fr.csv");
    assert_eq!(rows.len(), 4);
}

#[test]
fn monolingual_termbase_is_refused() {
    let directory = TestDirectory::new();
    let entry =
        "<termEntry><langSet xml:lang='en'><tig><term>lid</term></tig></langSet></termEntry>";
    directory
        .write_file("terms.tbx", format!("<martif><text><body>{entry}</body></text></martif>"));
    directory.assert_fails("score job.tsv --glossary terms.tbx", "has no term with a translation");
}
