//! Reduces a text to what exact, context and fuzzy matches compare.

use std::iter;

use editcast_text::{
    Key, MAX_BYTES, MAX_WORDS, Tokenizer, combine_keys, compute_key, compute_word_key, find_codes,
    is_tag, normalize_nfc,
};

/// The truncated hash of a word. Two given words collide with probability 2⁻³².
pub(crate) type WordHash = u32;

/// All numbers are one word, since CAT tools substitute them automatically.
const NUMBER_HASH: WordHash = 0x9e37_79b9;
const OBJECT_REPLACEMENT: char = '\u{fffc}';

/// Yields the parts of `text` between its inline codes.
fn split_at_codes(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    find_codes(text).chain(iter::once(text.len()..text.len())).map(move |code| {
        let part = &text[start..code.start];
        start = code.end;
        part
    })
}

/// Whether `code` is a tag, or Phrase's standalone tag `{1}`.
fn is_cat_tag(code: &str) -> bool {
    let name = code.strip_prefix('{').and_then(|code| code.strip_suffix('}'));
    is_tag(code) || name.is_some_and(|name| name.parse::<u32>().is_ok())
}

/// Hashes the trimmed `text` with all tags equal, since each file format names them differently.
pub(crate) fn compute_exact_key(text: &str) -> Key {
    let mut normalized_text = String::with_capacity(text.len());
    let mut start = 0;
    for code in find_codes(text).filter(|code| is_cat_tag(&text[code.clone()])) {
        normalized_text += &text[start..code.start];
        normalized_text.push(OBJECT_REPLACEMENT);
        start = code.end;
    }
    normalized_text += &text[start..];
    compute_key(&normalize_nfc(normalized_text.trim()))
}

/// Combines `exact_key` with the letters and digits of `previous_text`. The rest is ignored, since
/// each CAT tool escapes and tags the stored context differently.
pub(crate) fn compute_context_key(exact_key: Key, previous_text: &str) -> Key {
    let previous_text = normalize_nfc(previous_text);
    let characters = split_at_codes(&previous_text).flat_map(str::chars);
    let letters = String::from_iter(characters.filter(|character| character.is_alphanumeric()));
    combine_keys(exact_key, compute_key(&letters))
}

/// Matches Han ideographs and kana, which CAT tools compare by character.
fn is_chinese_or_japanese(character: char) -> bool {
    matches!(
        character,
        '\u{3040}'..='\u{30ff}'
            | '\u{3400}'..='\u{4dbf}'
            | '\u{4e00}'..='\u{9fff}'
            | '\u{f900}'..='\u{faff}'
            | '\u{ff66}'..='\u{ff9f}'
            | '\u{20000}'..='\u{323af}'
    )
}

/// Appends the words of `text`, which has no code, ideograph or kana. Returns `None` if it is over
/// the tokenizer's limit.
fn push_spaced_words(text: &str, words: &mut Vec<WordHash>) -> Option<()> {
    if !text.contains(char::is_alphanumeric) {
        return Some(());
    }
    let tokens = Tokenizer::default().tokenize(text).ok()?;
    for (word, &key) in tokens.iter_words(text).zip(tokens.keys()) {
        if word.contains(char::is_alphabetic) {
            words.push(key as WordHash);
        } else if word.contains(char::is_numeric) {
            words.push(NUMBER_HASH);
        }
    }
    Some(())
}

/// Returns the lowercased words of `text`, without punctuation and inline codes. Returns `None` if
/// `text` is over the size limit of a segment.
pub(crate) fn split_words(text: &str) -> Option<Vec<WordHash>> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let text = normalize_nfc(text);
    let mut words = Vec::with_capacity(text.len() / 4);
    for part in split_at_codes(&text) {
        let mut start = 0;
        for (offset, character) in part.match_indices(is_chinese_or_japanese) {
            push_spaced_words(&part[start..offset], &mut words)?;
            words.push(compute_word_key(character, true) as WordHash);
            start = offset + character.len();
        }
        push_spaced_words(&part[start..], &mut words)?;
    }
    (words.len() <= MAX_WORDS).then_some(words)
}
