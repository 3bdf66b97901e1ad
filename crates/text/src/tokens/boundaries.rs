//! Unicode word segmentation (UAX #29), with dictionaries for scripts without spaces.

use std::sync::LazyLock;

use icu_segmenter::{WordSegmenter, WordSegmenterBorrowed};

use super::{Span, compute_span};

static SEGMENTER: LazyLock<WordSegmenterBorrowed<'static>> =
    LazyLock::new(|| WordSegmenter::new_dictionary(Default::default()));

/// Appends the spans of the words of `part`, which is a slice of `text`.
pub(super) fn push_words(text: &str, part: &str, spans: &mut Vec<Span>) {
    for chunk in part.split(is_separator) {
        // Fast path: most chunks are letters with at most one trailing punctuation mark.
        let word = chunk.strip_suffix(['.', ',', '?', '!', ':', ';']).unwrap_or(chunk);
        if word.chars().all(is_non_breaking) {
            let substrings = [word, &chunk[word.len()..]];
            spans.extend(
                substrings
                    .iter()
                    .filter(|substring| !substring.is_empty())
                    .map(|substring| compute_span(text, substring)),
            );
        } else {
            let first_span_index = spans.len();
            push_segmenter_words(text, chunk, spans);
            if chunk.contains('-') {
                join_hyphenated_words(text, spans, first_span_index);
            }
        }
    }
}

/// Matches whitespace, the zero-width space (common in Khmer and Thai), bidirectional controls and
/// the byte order mark.
fn is_separator(character: char) -> bool {
    character.is_whitespace()
        || matches!(character, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// Matches ASCII digits, and letters of the Latin, Greek and Cyrillic alphabets.
fn is_non_breaking(character: char) -> bool {
    character.is_ascii_alphanumeric()
        || matches!(character, 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='ɏ' | 'ά'..='ώ' | 'Ѐ'..='ҁ')
}

/// Merges hyphenated words such as `e-mail` into one token, as the tokenization of WMT data does.
fn join_hyphenated_words(text: &str, spans: &mut Vec<Span>, first_span_index: usize) {
    let is_spaced_script = |character: char| character.is_alphanumeric() && character < '\u{e00}';
    for span in spans.split_off(first_span_index) {
        match &mut spans[first_span_index..] {
            [.., word, hyphen]
                if hyphen.slice_text(text) == "-"
                    && word.slice_text(text).starts_with(is_spaced_script)
                    && span.slice_text(text).starts_with(is_spaced_script) =>
            {
                word.end = span.end;
                spans.pop();
            }
            _ => spans.push(span),
        }
    }
}

fn push_segmenter_words(text: &str, chunk: &str, spans: &mut Vec<Span>) {
    let mut start = 0;
    for end in SEGMENTER.segment_str(chunk).filter(|&end| end > 0) {
        spans.push(compute_span(text, &chunk[start..end]));
        start = end;
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..<_>::default() })]

        #[test]
        fn fast_path_matches_segmenter(chunk in "[a-z0-9À-ɏά-ώЀ-ҁ]{0,6}[.,?!:;'a1]{0,3}") {
            let mut actual = Vec::new();
            let mut expected = Vec::new();
            push_words(&chunk, &chunk, &mut actual);
            push_segmenter_words(&chunk, &chunk, &mut expected);
            prop_assert_eq!(actual, expected);
        }
    }
}
