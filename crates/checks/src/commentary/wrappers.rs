//! Detects LLM commentary that its structure reveals, in any language.

use std::ops::Range;

use crate::prose::ProsePair;

const ARROWS: [&str; 3] = ["→", "->", "=>"];
const MARKERS: [&str; 5] = ["[TODO", "[FIXME", "[TRANSLAT", "[UNTRANSLATED", "[MISSING"];
const SOURCE_QUOTATION_MARKS: &[char] =
    &['"', '\'', '“', '”', '„', '‘', '«', '»', '「', '『', '《', '״', '—', '–', '-'];

/// Finds `{"translation":` at the start of the MT.
fn find_json_key(source: &str, mt: &str) -> Option<Range<usize>> {
    let (_, suffix) = mt.strip_prefix('{')?.trim_start().strip_prefix('"')?.split_once('"')?;
    let value = suffix.strip_prefix(':')?;
    (!source.starts_with('{')).then_some(0..mt.len() - value.len())
}

fn find_enclosing_quotes(source: &str, mt: &str) -> Option<Range<usize>> {
    let content = mt.strip_prefix('"')?.strip_suffix('"')?;
    // A short source may be a title, which some languages quote.
    let is_title = source.split(' ').nth(3).is_none();
    (!content.contains('"') && !source.contains(SOURCE_QUOTATION_MARKS) && !is_title)
        .then_some(0..mt.len())
}

fn find_source_echo(source: &str, mt: &str) -> Option<Range<usize>> {
    let suffix = mt.strip_prefix(source)?;
    let is_separated = suffix.starts_with('\n')
        || ARROWS.iter().any(|arrow| suffix.trim_start().starts_with(arrow));
    (is_separated && suffix.contains(char::is_alphabetic)).then_some(0..source.len())
}

/// Finds a second sentence after a slash.
fn find_slash_alternative(pair: &ProsePair) -> Option<Range<usize>> {
    if pair.mt.count_ascii(b'/') == 0 || pair.source.count_ascii(b'/') > 0 {
        return None;
    }
    let mt = pair.mt.masked.trim_end();
    let (first, second) = mt.split_once(" / ")?;
    // Abbreviations end in a period too: "Tel. / Fax."
    let is_sentence = |text: &str| text.ends_with(['.', '!', '?']) && text.split(' ').count() > 2;
    (is_sentence(first) && is_sentence(second)).then_some(first.len() + 1..mt.len())
}

fn find_marker(source: &str, mt: &str) -> Option<Range<usize>> {
    let start = mt.find('[').filter(|_| !source.contains('['))?;
    let length = mt[start..].find(']')? + 1;
    MARKERS.iter().any(|marker| mt[start..].starts_with(marker)).then_some(start..start + length)
}

/// Returns the description and the MT span of the first wrapper.
pub(super) fn find_wrapper(pair: &ProsePair) -> Option<(&'static str, Range<usize>)> {
    let source = pair.source.original.trim();
    let mt = pair.mt.original.trim_end();
    [
        ("a JSON object around the translation", find_json_key(source, mt)),
        ("in quotation marks that the source lacks", find_enclosing_quotes(source, mt)),
        ("the source, repeated before its translation", find_source_echo(source, mt)),
        ("an alternative translation", find_slash_alternative(pair)),
        ("a marker that the source lacks", find_marker(source, mt)),
    ]
    .into_iter()
    .find_map(|(description, span)| Some((description, span?)))
}
