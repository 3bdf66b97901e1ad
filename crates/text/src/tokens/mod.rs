//! Splits text into word tokens with byte offsets.

mod boundaries;
pub(crate) mod codes;

use std::ops::Range;

use crate::{Key, TextError, key::compute_word_key};

/// The maximum number of tokens in one text.
pub const MAX_WORDS: usize = 3_000;
/// The maximum length of one text in bytes.
pub const MAX_BYTES: usize = 100_000;

/// The byte range of a token in its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

impl Span {
    fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// Returns the substring of `text` in this span.
    pub fn slice_text(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}

/// A word tokenizer and its options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokenizer {
    /// Whether the text is pre-tokenized, as in WMT data, and is split at spaces only.
    pub tokenized: bool,
    /// Whether words that differ only in letter case get different keys.
    pub case_sensitive: bool,
}

/// The tokens of a text.
#[derive(Clone, Debug, Default)]
pub struct Tokens {
    spans: Vec<Span>,
    keys: Vec<Key>,
}

impl Tokenizer {
    /// Tokenizes `text`. Each punctuation mark, inline tag and placeholder is one token.
    pub fn tokenize(self, text: &str) -> Result<Tokens, TextError> {
        if text.len() > MAX_BYTES {
            return Err(TextError::TooLong);
        }
        let mut spans = Vec::with_capacity(text.len() / 4 + 1);
        if self.tokenized {
            spans.extend(text.split_ascii_whitespace().map(|word| compute_span(text, word)));
        } else {
            let mut offset = 0;
            for code in codes::find_codes(text) {
                boundaries::push_words(text, &text[offset..code.start], &mut spans);
                spans.push(Span::new(code.start, code.end));
                offset = code.end;
            }
            boundaries::push_words(text, &text[offset..], &mut spans);
        }
        if spans.len() > MAX_WORDS {
            return Err(TextError::TooLong);
        }
        let keys = spans
            .iter()
            .map(|span| compute_word_key(span.slice_text(text), self.case_sensitive))
            .collect();
        Ok(Tokens { spans, keys })
    }

    /// Formats the settings that an HTER score depends on, to report with the score.
    pub fn format_signature(self) -> String {
        let word_mode = if self.tokenized { "spaces" } else { "icu4x-2.4" };
        let case_mode = if self.case_sensitive { "kept" } else { "ignored" };
        format!(
            "words:{word_mode}|case:{case_mode}|search:tercom|version:{}",
            env!("CARGO_PKG_VERSION")
        )
    }
}

/// Whether `post_edit` equals `mt` after trimming and NFC normalization. Letter case and inner
/// whitespace are significant.
pub fn is_unedited(mt: &str, post_edit: &str) -> bool {
    mt == post_edit || compute_word_key(mt.trim(), true) == compute_word_key(post_edit.trim(), true)
}

fn compute_span(text: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    Span::new(start, start + part.len())
}

impl Tokens {
    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// Counts the words of `text` as CAT tools do, excluding punctuation and inline codes.
    pub fn count_words(&self, text: &str) -> usize {
        self.iter_words(text).filter(|word| word.starts_with(char::is_alphanumeric)).count()
    }

    /// The key of each token; equal tokens have equal keys.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// The span of each token.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// Yields the tokens of `text`, which must be the text that was tokenized.
    pub fn iter_words<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        self.spans.iter().map(|span| span.slice_text(text))
    }

    /// Yields the range of each token in `text`, in code points.
    pub fn iter_code_point_ranges(&self, text: &str) -> impl Iterator<Item = Range<u32>> {
        let mut byte_offset = 0;
        let mut code_point_count = 0;
        let mut advance_to = move |end: u32| {
            code_point_count +=
                Span { start: byte_offset, end }.slice_text(text).chars().count() as u32;
            byte_offset = end;
            code_point_count
        };
        self.spans.iter().map(move |span| advance_to(span.start)..advance_to(span.end))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn tokenize_words(text: &str) -> Vec<&str> {
        Tokenizer::default().tokenize(text).unwrap().iter_words(text).collect()
    }

    #[test]
    fn scripts_without_spaces_are_split() {
        assert_eq!(tokenize_words("我喜欢猫。"), ["我", "喜欢", "猫", "。"]);
        assert_eq!(tokenize_words("猫が好きです"), ["猫", "が", "好き", "です"]);
        assert_eq!(tokenize_words("ฉันรักแมว"), ["ฉัน", "รัก", "แมว"]);
    }

    #[test]
    fn numbers_compounds_and_contractions_are_single_tokens() {
        assert_eq!(
            tokenize_words("E-Mail-Konto, Ein- und 3-D"),
            ["E-Mail-Konto", ",", "Ein", "-", "und", "3-D"]
        );
        assert_eq!(
            tokenize_words("It's 1,250.75\u{a0}€, no?"),
            ["It's", "1,250.75", "€", ",", "no", "?"]
        );
    }

    #[test]
    fn tag_or_placeholder_is_single_token() {
        for code in [
            "<b>",
            "</b>",
            "<br />",
            "<x id=\"1\" title='a > b'/>",
            "<1/>",
            "{name}",
            "{{ user.name }}",
            "{0:d}",
            "${HOME}",
            "%s",
            "%1$s",
            "%(count)d",
            "%.2f",
            "%{n}",
            "&nbsp;",
            "&#160;",
            "{1>",
            "<1}",
        ] {
            assert_eq!(tokenize_words(&format!("ein {code}, zwei")), ["ein", code, ",", "zwei"]);
        }
        assert_eq!(tokenize_words("共%d个"), ["共", "%d", "个"]);
    }

    #[test]
    fn prose_is_not_parsed_as_inline_code() {
        assert_eq!(tokenize_words("a < b > c").len(), 5);
        assert_eq!(tokenize_words("a<b und c dann d>e").len(), 9);
        assert_eq!(tokenize_words("\u{200f}احفظ \u{200e}").len(), 1);
        assert_eq!(tokenize_words("20%ige"), ["20", "%", "ige"]);
        assert_eq!(tokenize_words("{one {cat} or more}"), ["{", "one", "{cat}", "or", "more", "}"]);
    }

    #[test]
    fn is_unedited_ignores_normalization_but_not_case() {
        assert!(is_unedited("caf\u{e9} ", "cafe\u{301}"));
        assert!(!is_unedited("café", "Café"));
    }

    #[test]
    fn rejects_text_over_max_words() {
        let text = "a ".repeat(MAX_WORDS + 1);
        assert_eq!(Tokenizer::default().tokenize(&text).unwrap_err(), TextError::TooLong);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..<_>::default() })]

        #[test]
        fn tokens_cover_text_in_order(text in "([a-cé猫好ก😀 .%{}]|<b>|<x a='1'>){0,30}") {
            let tokens = Tokenizer::default().tokenize(&text).unwrap();
            let joined_words: String = tokens.iter_words(&text).collect();
            prop_assert_eq!(joined_words.replace(' ', ""), text.replace(' ', ""));
            let chars: Vec<char> = text.chars().collect();
            for (word, range) in tokens.iter_words(&text).zip(tokens.iter_code_point_ranges(&text)) {
                prop_assert_eq!(word, String::from_iter(&chars[range.start as usize..range.end as usize]));
            }
        }
    }
}
