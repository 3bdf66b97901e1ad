//! The exact checks on the public cases, and their false-positive rates.

use editcast_lab::check_cases::read_check_cases;
use serde_json::json;

use crate::{TestDirectory, get_shared_path};

#[test]
fn cases_raise_expected_flags() {
    let directory = TestDirectory::with_shared_files(&["cases/flags.jsonl", "cases/checks.jsonl"]);
    for row in ["score flags.jsonl", "score checks.jsonl"]
        .iter()
        .flat_map(|command| directory.run_jsonl(command))
    {
        let flags = row["flags"].as_array().unwrap();
        match row["expect"].as_str() {
            None => assert!(flags.is_empty(), "{row}"),
            Some("any") => assert!(!flags.is_empty(), "{row}"),
            Some(_) => assert!(flags.contains(&row["expect"]), "{row}"),
        }
    }
}

#[test]
fn glossary_cases_are_read_and_applied() {
    let directory = TestDirectory::with_shared_files(&[
        "cases/files/terms-fi.jsonl",
        "cases/files/glossary-fi.csv",
        "cases/files/glossary-three-languages.csv",
        "cases/files/glossary-language-names.csv",
        "cases/files/glossary-line-break.csv",
    ]);
    for row in directory.run_jsonl("score terms-fi.jsonl --glossary glossary-fi.csv") {
        assert_eq!(row["flags"], json!([]), "{row}");
    }
    for (glossary, langs, source, mts) in [
        ("three-languages", "en-fr", "The brain", ["Le cerveau", "La tête"]),
        ("three-languages", "en-de", "The brain", ["Das Gehirn", "Der Kopf"]),
        ("language-names", "en-de", "The base", ["Der Sockel", "Die Basis"]),
        ("line-break", "en-de", "The base", ["Der Sockel", "Die Basis"]),
    ] {
        directory.write_jsonl(
            "rows.jsonl",
            mts.map(|mt| json!({"source": source, "mt": mt, "langs": langs})),
        );
        let rows =
            directory.run_jsonl(&format!("score rows.jsonl --glossary glossary-{glossary}.csv"));
        assert_eq!(rows[0]["flags"], json!([]), "{glossary}");
        assert_eq!(rows[1]["flags"], json!(["terminology"]), "{glossary}");
    }
}

#[test]
fn errors_on_correct_translations_are_rare() {
    let cases = read_check_cases(&get_shared_path("data"), "test").unwrap();
    for (dataset, max_rate) in [("firefox-ui", 0.005), ("software", 0.01), ("good-mt", 0.01)] {
        let results = Vec::from_iter(
            cases.iter().filter(|case| case.dataset == dataset).map(|case| case.has_error()),
        );
        let flagged_count = results.iter().filter(|&&has_error| has_error).count();
        let rate = flagged_count as f64 / results.len() as f64;
        assert!(rate < max_rate, "{dataset}: {rate}");
    }
}
