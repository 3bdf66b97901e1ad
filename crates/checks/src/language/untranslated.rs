//! Detects source text that was copied instead of translated.

use editcast_record::{Finding, Flag, Severity};
use icu_properties::props::Script;

use super::{
    profiles::{PROFILES, is_frequent_word},
    script::{get_expected_script, is_script_expected},
};
use crate::prose::{CODE_MASK, ProsePair, ProseText, Word, compute_words_span, is_unspaced};

/// A copy with this many plain lowercase words is a sentence, even if none of them is frequent.
const MIN_SENTENCE_WORDS: usize = 3;
const MIN_UNSPACED_LETTERS: usize = 6;
/// Shorter copied passages are usually names, titles or technical terms.
const MIN_PASSAGE_WORDS: usize = 5;
const MIN_PASSAGE_UNSPACED_LETTERS: usize = 12;
const MIN_PASSAGE_SOURCE_WORDS: usize = 3;
/// Attributions and legal notices often stay in English.
const NOTICES: [&str; 3] = ["Powered by ", "Copyright ", "©"];
const QUOTATION_MARKS: &[char] =
    &['"', '\'', '“', '”', '„', '‘', '«', '»', '「', '『', '《', '(', '（', '`'];

fn create_finding(is_error: bool, message: String) -> Finding {
    let severity = if is_error { Severity::Error } else { Severity::Warning };
    Finding { severity, ..Finding::error(Flag::Untranslated, message) }
}

fn has_same_language(pair: &ProsePair) -> bool {
    pair.source.language.is_some()
        && pair.source.get_language_subtag() == pair.mt.get_language_subtag()
}

/// Whether `word` is delimited as in a sentence, unlike the parts of `file_name.txt` or `--force`.
fn is_plain_word(text: &ProseText, word: &Word) -> bool {
    let span = word.get_span();
    let is_boundary = |character: char| {
        character.is_whitespace() || character == CODE_MASK || !character.is_ascii()
    };
    let suffix = &text.masked[span.end..];
    let suffix = suffix.strip_prefix(['.', ',', ':', ';', '!', '?', '…']).unwrap_or(suffix);
    word.text.len() > 1
        && text.masked[..span.start].chars().next_back().is_none_or(is_boundary)
        && (suffix.chars().next().is_none_or(is_boundary) || suffix == "..")
}

/// Whether `word` is frequent in the source language and not used in the target language.
fn is_source_language_word(pair: &ProsePair, word: &Word) -> bool {
    let is_frequent_in_source = match pair.source.get_language_subtag() {
        "" => PROFILES.get_word_languages(word).is_some(),
        subtag => is_frequent_word(word, subtag),
    };
    is_frequent_in_source && !is_frequent_word(word, pair.mt.get_language_subtag())
}

/// Reports an MT with the source's words, unless they are names, codes or loanwords.
pub(super) fn check_source_copy(pair: &ProsePair) -> Option<Finding> {
    let ProsePair { source, mt, .. } = pair;
    let has_same_words =
        source.words.iter().map(|word| word.key).eq(mt.words.iter().map(|word| word.key));
    if !has_same_words || has_same_language(pair) {
        return None;
    }
    let plain_words =
        Vec::from_iter(source.words.iter().filter(|word| is_plain_word(source, word)));
    let lowercase_count = plain_words
        .iter()
        .filter(|word| !word.has_uppercase() && !is_frequent_word(word, mt.get_language_subtag()))
        .count();
    let source_word_count =
        plain_words.iter().filter(|word| is_source_language_word(pair, word)).count();
    // A translator who changed the capitalization has seen the text: "Server name", "Server Name".
    // That explains no text whose words the target language lacks.
    let is_verbatim =
        source.words.iter().map(|word| word.text).eq(mt.words.iter().map(|word| word.text))
            || 2 * source_word_count > plain_words.len() && lowercase_count >= 1;
    let is_notice = NOTICES.iter().any(|notice| source.masked.starts_with(notice));
    let expected_script = mt.language.and_then(get_expected_script);
    let has_foreign_script = expected_script.is_some_and(|script| {
        !plain_words.iter().any(|word| is_script_expected(word.script, script))
    });
    let is_error = lowercase_count >= MIN_SENTENCE_WORDS
        || has_foreign_script && plain_words.len() >= 2 && lowercase_count >= 1
        || source.words.iter().filter(|word| is_unspaced(word.script)).count()
            >= MIN_UNSPACED_LETTERS
        || is_verbatim
            && plain_words.len() >= 2
            && source_word_count >= 1
            && (lowercase_count >= 1 || 3 * source_word_count >= 2 * plain_words.len());
    let is_suspicious = source_word_count >= 1 || plain_words.len() >= 2 && lowercase_count >= 1;
    if !is_error && !(is_verbatim && is_suspicious) {
        return None;
    }
    let span = compute_words_span(&mt.words);
    let message = format!("{} is a copy of the source", mt.quote_span(&span));
    let finding = create_finding(is_error && !is_notice, message);
    Some(finding.with_source_span(compute_words_span(&source.words)).with_mt_span(span))
}

/// Whether `words`, which all occur in the source, form a clause of the source language.
fn is_source_passage(pair: &ProsePair, words: &[Word]) -> bool {
    if words.iter().all(|word| is_unspaced(word.script)) {
        let expected_script = pair.mt.language.and_then(get_expected_script).unwrap_or(Script::Han);
        return words.len() >= MIN_PASSAGE_UNSPACED_LETTERS
            && !words.iter().any(|word| is_script_expected(word.script, expected_script));
    }
    let lowercase_words =
        words.iter().filter(|word| !word.has_uppercase() && is_plain_word(&pair.mt, word));
    2 * lowercase_words.clone().count() > words.len()
        && lowercase_words.filter(|word| is_source_language_word(pair, word)).count()
            >= MIN_PASSAGE_SOURCE_WORDS
}

/// Reports a clause of the source that remains in an otherwise translated text.
pub(super) fn check_copied_passage(pair: &ProsePair) -> Option<Finding> {
    let mt = &pair.mt;
    if has_same_language(pair) {
        return None;
    }
    let is_same_run = |first: &Word, second: &Word| {
        first.is_copied
            && second.is_copied
            && !mt.get_gap(first, second).contains(['"', '“', '„', '«', '(', '（'])
    };
    let mut runs = mt.words.chunk_by(is_same_run).filter(|run| run.len() >= MIN_PASSAGE_WORDS);
    let passage = runs.find(|run| is_source_passage(pair, run))?;
    let span = compute_words_span(passage);
    let message = format!("{} is not translated", mt.quote_span(&span));
    // A quotation, or the original beside its translation, may be kept on purpose.
    let is_quoted = mt.masked[..span.start].trim_end().ends_with(QUOTATION_MARKS);
    Some(create_finding(!is_quoted, message).with_mt_span(span))
}
