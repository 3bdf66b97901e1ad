//! Detects degenerate MT output: no text, repeated n-grams and abnormal length ratios.

use std::ops::Range;

use editcast_record::{Finding, Flag};
use foldhash::HashSet;
use icu_properties::props::Script;

use crate::{
    language::is_frequent_word,
    prose::{CODE_MASK, ProsePair, ProseText, Word, compute_words_span, is_unspaced},
};

/// The minimum number of consecutive occurrences that is reported, for n-grams of 1, 2, 3, and 4 or
/// more words.
const MIN_REPEAT_COUNTS: [usize; 4] = [4, 3, 3, 2];
/// The number of letters that count as one word in a script without spaces.
const UNSPACED_WORD_LENGTH: usize = 3;
const MAX_NGRAM_LENGTH: usize = 30;
/// Added to both lengths, since the length ratio of short texts has a high variance.
const LENGTH_SMOOTHING: f64 = 15.0;
const MAX_COMPRESSION_RATIO: f64 = 2.0;
const MAX_EXPANSION_RATIO: f64 = 2.3;
const MAX_ACRONYM_LETTERS: usize = 5;
const MAX_EXPANDED_ACRONYM_LENGTH: f64 = 45.0;
const MAX_CONNECTIVE_LENGTH: usize = 4;

/// Reports an MT without text, unless the source has only connectives between its placeholders:
/// "{day} at {hour}" may become "{day} {hour}".
pub(crate) fn check_empty(pair: &ProsePair) -> Option<Finding> {
    let ProsePair { source, mt, .. } = pair;
    let is_text = |character: char| !character.is_whitespace() && character != CODE_MASK;
    if mt.masked.contains(is_text) || source.original.trim().is_empty() {
        return None;
    }
    let is_connective = |word: &Word| {
        word.text.len() <= 2
            || word.text.len() <= MAX_CONNECTIVE_LENGTH
                && is_frequent_word(word, source.get_language_subtag())
    };
    let has_only_tags = mt.original.trim().starts_with('<') && mt.original.trim().ends_with('>');
    let is_acceptable = !mt.original.trim().is_empty()
        && source.words.len() <= if has_only_tags { 0 } else { 2 }
        && source.words.iter().all(is_connective);
    let finding = || {
        Finding::error(Flag::Empty, "the translation has no text")
            .with_source_span(0..source.original.len())
    };
    (!is_acceptable).then(finding)
}

/// Consecutive occurrences of one n-gram.
struct Repetition {
    word_indices: Range<usize>,
    ngram_length: usize,
}

/// Finds an n-gram that occurs at least `MIN_REPEAT_COUNTS - tolerance` times in succession.
fn find_repetition(words: &[Word], tolerance: usize) -> Option<Repetition> {
    (1..=MAX_NGRAM_LENGTH.min(words.len() / 2)).find_map(|ngram_length| {
        let is_repeat = |index: usize| words[index].key == words[index - ngram_length].key;
        let mut run_length = 0;
        let index = (ngram_length..words.len()).find(|&index| {
            run_length = if is_repeat(index) { run_length + 1 } else { 0 };
            run_length >= ngram_length && {
                let letters_per_word =
                    if is_unspaced(words[index].script) { UNSPACED_WORD_LENGTH } else { 1 };
                let word_count =
                    ngram_length.div_ceil(letters_per_word).min(MIN_REPEAT_COUNTS.len());
                // Laughter and interjections repeat one syllable.
                let syllable_allowance = if ngram_length == 1 { letters_per_word - 1 } else { 0 };
                1 + run_length / ngram_length
                    >= (MIN_REPEAT_COUNTS[word_count - 1] + syllable_allowance - tolerance).max(2)
            }
        })?;
        let end = (index..words.len()).find(|&index| !is_repeat(index)).unwrap_or(words.len());
        Some(Repetition { word_indices: index + 1 - run_length - ngram_length..end, ngram_length })
    })
}

fn has_repeated_bigram(words: &[Word]) -> bool {
    let mut bigrams = HashSet::default();
    !words.array_windows().all(|[first, second]| bigrams.insert([first.key, second.key]))
}

/// Reports an n-gram that the MT repeats, unless the source has a comparable repetition.
pub(crate) fn check_repetition(pair: &ProsePair) -> Option<Finding> {
    let ProsePair { source, mt, .. } = pair;
    let Repetition { word_indices, ngram_length } = find_repetition(&mt.words, 0)?;
    let words = &mt.words[word_indices];
    let repeat_count = words.len() / ngram_length;
    let span = compute_words_span(words);
    // Lists such as "1 kg, 2 kg, 3 kg" and plural forms such as "file|files" repeat their words.
    let iter_separators = || {
        let gaps = words
            .array_windows()
            .map(|[first, second]| &mt.original[first.get_span().end..second.start]);
        gaps.take(2 * ngram_length)
    };
    let has_equal_separators =
        iter_separators().zip(iter_separators().skip(ngram_length)).all(|(a, b)| a == b);
    let is_list = mt.masked[span.clone()]
        .contains(|character: char| character.is_numeric() || character == CODE_MASK);
    if is_list
        && (repeat_count <= source.masked.split([' ', ',', '/']).count() || !has_equal_separators)
        || source.count_ascii(b'|') > 0
        || find_repetition(&source.words, 1).is_some()
        || repeat_count == 2 && has_repeated_bigram(&source.words)
    {
        return None;
    }
    let ngram = mt.quote_span(&compute_words_span(&words[..ngram_length]));
    let message = format!("{ngram} occurs {repeat_count} times in succession");
    Some(Finding::error(Flag::Repetition, message).with_mt_span(span))
}

/// Returns the approximate length in Latin letters, weighting denser scripts higher. For plural
/// forms separated by `|`, returns their mean length.
fn compute_weighted_length(text: &ProseText, has_plural_forms: bool) -> f64 {
    let get_word_length = |word: &Word| {
        let letter_weight = match word.script {
            Script::Han => 3.0,
            Script::Hangul => 2.2,
            Script::Hiragana | Script::Katakana | Script::Ethiopic => 1.5,
            _ => 1.0,
        };
        letter_weight * word.text.chars().count() as f64
    };
    let digit_count: usize = (b'0'..=b'9').map(|digit| text.count_ascii(digit)).sum();
    let form_count = if has_plural_forms { text.count_ascii(b'|') + 1 } else { 1 };
    (text.words.iter().map(get_word_length).sum::<f64>() + digit_count as f64) / form_count as f64
}

/// Whether `text` is one acronym, which the other text may spell out: "FAQ", "2FA".
fn is_acronym(text: &ProseText) -> bool {
    matches!(&text.words[..], [word] if (2..=MAX_ACRONYM_LETTERS).contains(&word.text.len())
        && word.text.bytes().all(|byte| byte.is_ascii_uppercase()))
}

pub(crate) fn check_length(pair: &ProsePair) -> Option<Finding> {
    let has_plural_forms = pair.source.count_ascii(b'|') > 0;
    let source_length = compute_weighted_length(&pair.source, has_plural_forms);
    let mt_length = compute_weighted_length(&pair.mt, has_plural_forms);
    let smoothed_ratio = (mt_length + LENGTH_SMOOTHING) / (source_length + LENGTH_SMOOTHING);
    if (1.0 / MAX_COMPRESSION_RATIO..=MAX_EXPANSION_RATIO).contains(&smoothed_ratio)
        || source_length.max(mt_length) <= MAX_EXPANDED_ACRONYM_LENGTH
            && (is_acronym(&pair.source) || is_acronym(&pair.mt))
    {
        return None;
    }
    let percentage = 100.0 * mt_length / source_length.max(1.0);
    let message = format!("the translation has {percentage:.0}% of the source's length");
    Some(Finding::error(Flag::Length, message).with_mt_span(0..pair.mt.original.len()))
}
