//! Reading translation memories, and matching them per language pair.

use editcast_engine::{
    record::parse_language_pair,
    tm::{MatchQuery, find_tm_matches},
};
use serde_json::json;

use crate::support::{TestDirectory, assert_contains};

const SOURCE: &str = "Open the lid of the printer.";

/// Looks up `(language pair, previous source, source)` triples in the space-separated `memories`.
fn find_matches(
    directory: &TestDirectory,
    memories: &str,
    segments: &[(&str, Option<&str>, &str)],
) -> Result<Vec<Option<u8>>, String> {
    let pairs = Vec::from_iter(segments.iter().map(|(langs, ..)| parse_language_pair(langs).ok()));
    let queries =
        segments.iter().zip(&pairs).map(|(&(_, previous_source, source), pair)| MatchQuery {
            source,
            previous_source,
            source_lang: pair.as_ref().map(|(language, _)| language),
            target_lang: pair.as_ref().map(|(_, language)| language),
        });
    let paths = Vec::from_iter(memories.split(' ').map(|name| directory.get_path(name)));
    find_tm_matches(&paths, &Vec::from_iter(queries), 75, &()).map_err(|error| error.to_string())
}

fn format_variant(language: &str, text: &str) -> String {
    format!("<tuv xml:lang='{language}'><seg>{text}</seg></tuv>")
}

fn format_tmx(units: &[String]) -> String {
    let units = String::from_iter(units.iter().map(|unit| format!("<tu>{unit}</tu>")));
    format!("<tmx version='1.4'><header srclang='en-US'/><body>{units}</body></tmx>")
}

#[test]
fn tmx_matches_only_languages_that_unit_has() {
    let directory = TestDirectory::new();
    let units = [
        format_variant("de-DE", "Öffnen Sie den Deckel.")
            + &format_variant("en-US", SOURCE)
            + &format_variant("fr-FR", " "),
        format_variant("en-US", "Close the lid of the printer.")
            + &format_variant("fr-FR", "Fermez le couvercle."),
    ];
    directory.write_file("memory.tmx", format_tmx(&units));
    let segments = [
        ("en-GB:de", None, SOURCE),
        ("en:fr-FR", None, SOURCE),
        ("en:fr-CA", None, SOURCE),
        ("de-en", None, "Öffnen Sie den Deckel."),
        ("en-US:en-GB", None, SOURCE),
        ("", None, SOURCE),
        ("", None, "Öffnen Sie den Deckel."),
    ];
    assert_eq!(
        find_matches(&directory, "memory.tmx", &segments).unwrap(),
        [Some(100), Some(83), None, Some(100), None, Some(100), None]
    );
}

#[test]
fn tmx_context_comes_from_properties_and_not_from_unit_order() {
    let directory = TestDirectory::new();
    let target = format_variant("de", "Ziel");
    let units = [
        format!(
            "<tuv xml:lang='en'><prop type='x-context-pre'>&lt;seg&gt;R&amp;amp;D&lt;/seg&gt;</prop><seg>One</seg></tuv>{target}"
        ),
        format!(
            "<prop type='x-ContextContent'>Start |  | Anfang | </prop>{}{target}",
            format_variant("en", "Two")
        ),
        format_variant("en", "Three") + &target,
    ];
    directory.write_file("memory.tmx", format_tmx(&units));
    let segments = [("R&D", "One"), ("Start", "Two"), ("One", "Two"), ("Two", "Three")]
        .map(|(previous_source, source)| ("en-de", Some(previous_source), source));
    assert_eq!(
        find_matches(&directory, "memory.tmx", &segments).unwrap(),
        [101, 101, 100, 100].map(Some)
    );
}

#[test]
fn bilingual_file_gives_context_by_segment_order() {
    let directory = TestDirectory::new();
    let units = "<trans-unit id='1'><source>One</source><target>Eins</target></trans-unit>\
        <trans-unit id='2'><source>Two</source></trans-unit>\
        <trans-unit id='3'><source>Three</source><target>Drei</target></trans-unit>";
    directory.write_file(
        "old.xlf",
        format!("<xliff version='1.2'><file original='a' source-language='en' target-language='de'><body>{units}</body></file></xliff>"),
    );
    let segments =
        [(None, "One"), (Some("One"), "Two"), (Some("Two"), "Three"), (Some("One"), "Three")]
            .map(|(previous_source, source)| ("en-de", previous_source, source));
    assert_eq!(
        find_matches(&directory, "old.xlf", &segments).unwrap(),
        [Some(101), None, Some(101), Some(100)]
    );
}

#[test]
fn tables_are_read_by_fields_by_languages_or_without_header() {
    let directory = TestDirectory::new();
    directory.write_file("fields.csv", format!("id;Source;Target\r\n1;{SOURCE};Auf.\r\n"));
    directory.write_file("languages.csv", format!("French,English,German\n,{SOURCE},Auf.\n"));
    directory.write_file("plain.tsv", format!("{SOURCE}\tAuf.\n"));
    directory.write_jsonl("rows.jsonl", [json!({"source": SOURCE, "mt": "Auf.", "lp": "en-de"})]);
    directory.run_command("sources rows.jsonl -o rows.xlsx");
    for name in ["fields.csv", "languages.csv", "plain.tsv", "rows.jsonl", "rows.xlsx"] {
        let segments = [("en-de", None, SOURCE), ("en-de", None, "Auf.")];
        assert_eq!(find_matches(&directory, name, &segments), Ok(vec![Some(100), None]), "{name}");
    }
}

#[test]
fn unusable_memory_is_refused() {
    let directory = TestDirectory::new();
    let unit = format_variant("en", SOURCE) + &format_variant("de", "Auf.");
    directory.write_file("good.tmx", format_tmx(std::slice::from_ref(&unit)));
    directory.write_file("other.tmx", format_tmx(&[unit.replace("'de'", "'nl'")]));
    directory.write_file("empty.tmx", format_tmx(&[]));
    directory.write_file("truncated.tmx", format_tmx(&[unit]).replace("</body></tmx>", ""));
    directory.write_file("plain.tsv", format!("{SOURCE}\tAuf.\n"));
    directory.write_file("client.sdltm", "SQLite format 3\0");
    for (name, expected) in [
        ("other.tmx", "has no unit for en:de, en:fr; its languages are en, nl"),
        ("empty.tmx", "has no source with a translation"),
        ("truncated.tmx", "truncated.tmx"),
        ("plain.tsv", "several target languages"),
        ("client.sdltm", "export the translation memory as TMX"),
    ] {
        let segments = [("en-de", None, SOURCE), ("en-fr", None, SOURCE)];
        let result = find_matches(&directory, &format!("good.tmx {name}"), &segments);
        assert_contains(&result.unwrap_err(), expected);
    }
}
