//! Benchmarks `check` on a generated project, as Android resources and as PO files. The peer
//! receives the directory of the PO files.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Result, ensure};
use editcast_lab::read_records;
use editcast_record::{Flag, Segment};

use super::BenchmarkRunner;

const STRINGS_PER_LOCALE: usize = 5_000;
/// Each locale, with the language of the corpus that its text is taken from.
const LOCALES: [(&str, &str); 20] = [
    ("ar", "ar"),
    ("de", "de"),
    ("de-AT", "de"),
    ("es", "es"),
    ("es-MX", "es"),
    ("fr", "fr"),
    ("fr-CA", "fr"),
    ("it", "it"),
    ("it-CH", "it"),
    ("ja", "ja"),
    ("ko", "ko"),
    ("nl", "nl"),
    ("nl-BE", "nl"),
    ("pl", "pl"),
    ("pt-BR", "pt-BR"),
    ("ru", "ru"),
    ("tr", "tr"),
    ("uk", "uk"),
    ("vi", "vi"),
    ("zh-CN", "zh-CN"),
];

/// Escapes `text` for a PO string.
fn escape_string(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
}

fn format_android_file<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let strings = String::from_iter(texts.enumerate().map(|(index, text)| {
        let text =
            escape_string(text).replace('\'', "\\'").replace('&', "&amp;").replace('<', "&lt;");
        format!("    <string name=\"string_{index}\">{text}</string>\n")
    }));
    format!("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<resources>\n{strings}</resources>\n")
}

fn format_po_file(locale: &str, pairs: &[[String; 2]]) -> String {
    let messages = String::from_iter(pairs.iter().enumerate().map(|(index, pair)| {
        let [source, target] = pair.each_ref().map(|text| escape_string(text));
        format!("\n#: main.c:{index}\nmsgid \"{source}\"\nmsgstr \"{target}\"\n")
    }));
    let headers = format!("Language: {locale}\\nContent-Type: text/plain; charset=UTF-8\\n");
    format!("msgid \"\"\nmsgstr \"{headers}\"\n{messages}")
}

fn write_file(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs::write(path, text)?)
}

/// Repeats `segments`, with a distinct number appended to both texts so that no string recurs.
fn generate_pairs(segments: &[Segment]) -> Vec<[String; 2]> {
    let numbered_segments = segments.iter().cycle().take(STRINGS_PER_LOCALE).enumerate();
    Vec::from_iter(numbered_segments.map(|(index, segment)| {
        [&segment.source, segment.mt.as_deref().unwrap_or_default()]
            .map(|text| format!("{text} ({index})"))
    }))
}

pub(super) fn run_suite(runner: &BenchmarkRunner, data_directory: &Path) -> Result<()> {
    let mut segments_by_language = BTreeMap::<_, Vec<_>>::new();
    for row in read_records(&data_directory.join("eval/firefox-ui.jsonl.gz"))? {
        let language = row.segment.context.target_lang.as_ref().map(ToString::to_string);
        segments_by_language.entry(language.unwrap_or_default()).or_default().push(row.segment);
    }
    for (locale, language) in LOCALES {
        let pairs = generate_pairs(segments_by_language.get(language).map_or(&[], Vec::as_slice));
        ensure!(!pairs.is_empty(), "the corpus has no strings in {language}");
        write_file(
            &runner.resolve_path(&format!("po/{locale}.po")),
            &format_po_file(locale, &pairs),
        )?;
        // The corpus has other sources in each language, so each locale is a module with its own.
        let qualifier = format!("-{}", locale.replace('-', "-r"));
        for (side, qualifier) in ["", &qualifier].into_iter().enumerate() {
            let name = format!("android/{locale}/res/values{qualifier}/strings.xml");
            let text = format_android_file(pairs.iter().map(|pair| pair[side].as_str()));
            write_file(&runner.resolve_path(&name), &text)?;
        }
    }
    let string_count = LOCALES.len() * STRINGS_PER_LOCALE;
    // With errors, the exit status would be 1. As warnings they are still found and printed.
    let levels = Flag::ALL.map(|(_, name)| format!("{name}=warning")).join(",");
    for directory in ["android", "po"] {
        for (threads, option) in [("all threads", ""), ("one thread", " --threads 1")] {
            runner.time_editcast(
                &format!("check {string_count} strings in {directory}/, {threads}"),
                string_count,
                5,
                &format!("check {directory} --severity {levels}{option}"),
            )?;
        }
    }
    runner.time_peer("check", string_count, 1, &["po"])
}
