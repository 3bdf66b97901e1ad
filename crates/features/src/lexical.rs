//! Hashed sparse features of words and their neighbors. Model files depend on these keys.

use std::array;

use editcast_text::{Key, Tokens, combine_keys};

use crate::{TokenizedPair, pair::WordAttributes};

/// The padding key before the first word and after the last.
pub const BOUNDARY_KEY: Key = 0;
/// The number of keys that [`compute_shape_keys`] returns.
pub const SHAPE_KEY_COUNT: usize = 6;
/// The number of keys that [`compute_word_keys`] returns.
pub const WORD_KEY_COUNT: usize = 9;
const SOURCE_WINDOW_RADIUS: usize = 3;

/// Combines each value with its template id, so that equal values of different templates get
/// different keys.
fn add_template_ids<const N: usize>(first_template: u64, values: [Key; N]) -> [Key; N] {
    array::from_fn(|index| combine_keys(first_template + index as u64, values[index]))
}

/// The keys of the previous word, the word at `word_index` and the next word.
fn get_window_keys(
    pair: &TokenizedPair,
    word_index: usize,
    get_key: impl Fn(&WordAttributes) -> Key,
) -> [Key; 3] {
    [word_index.wrapping_sub(1), word_index, word_index + 1]
        .map(|index| pair.mt.get(index).map_or(BOUNDARY_KEY, &get_key))
}

/// Language-independent features of the MT word at `word_index`: shape, length, repetition and
/// position.
pub fn compute_shape_keys(pair: &TokenizedPair, word_index: usize) -> [Key; SHAPE_KEY_COUNT] {
    let word = &pair.mt[word_index];
    let [previous_shape, current_shape, next_shape] = get_window_keys(pair, word_index, |word| {
        1 + 2 * word.shape as u64 + u64::from(word.is_shared)
    });
    let [previous_bigram, bigram, next_bigram] =
        get_window_keys(pair, word_index, |word| word.is_repeated_bigram.into());
    let [previous_key, _, next_key] = get_window_keys(pair, word_index, |word| word.key);
    let adjacent_repeat_bits =
        u64::from(previous_key == word.key) + 2 * u64::from(next_key == word.key);
    let is_long = u64::from(word.width > 3);
    add_template_ids(
        100,
        [
            combine_keys(current_shape, u64::from(word.width.min(16) / 2)),
            combine_keys(combine_keys(previous_shape, current_shape), next_shape),
            combine_keys(combine_keys(current_shape, is_long), word.repeat_count.min(3).into()),
            combine_keys(previous_bigram + 2 * bigram + 4 * next_bigram, adjacent_repeat_bits),
            (8 * word_index / pair.mt.len()) as u64,
            (10 * (pair.mt.len() + 1) / (pair.source.len() + 1)).clamp(5, 18) as u64,
        ],
    )
}

/// Lexicalized features of the MT word at `word_index`: the word, its neighbors and affixes, and
/// the source word on the diagonal.
pub fn compute_word_keys(pair: &TokenizedPair, word_index: usize) -> [Key; WORD_KEY_COUNT] {
    let word = &pair.mt[word_index];
    let [previous_key, current_key, next_key] = get_window_keys(pair, word_index, |word| word.key);
    let [previous_suffix, suffix, next_suffix] =
        get_window_keys(pair, word_index, |word| word.suffix);
    add_template_ids(
        200,
        [
            combine_keys(current_key, word.is_shared.into()),
            previous_key,
            next_key,
            combine_keys(previous_key, current_key),
            combine_keys(current_key, next_key),
            word.prefix,
            combine_keys(previous_suffix, suffix),
            combine_keys(suffix, next_suffix),
            pair.source
                .get(get_diagonal_source_index(pair, word_index))
                .map_or(BOUNDARY_KEY, |word| word.key),
        ],
    )
}

/// Features of the MT word at `word_index` in a window of five words. They help only on text as
/// repetitive as a single client's.
pub fn compute_distant_keys(pair: &TokenizedPair, word_index: usize) -> [Key; 9] {
    let get_key_at_offset = |offset| {
        pair.mt.get(word_index.wrapping_add_signed(offset)).map_or(BOUNDARY_KEY, |word| word.key)
    };
    let [second_previous_key, previous_key, current_key, next_key, second_next_key] =
        [-2, -1, 0, 1, 2].map(get_key_at_offset);
    add_template_ids(
        500,
        [
            second_previous_key,
            second_next_key,
            combine_keys(second_previous_key, current_key),
            combine_keys(current_key, second_next_key),
            combine_keys(second_previous_key, previous_key),
            combine_keys(next_key, second_next_key),
            combine_keys(current_key, (pair.mt.len() - word_index).min(4) as u64),
            combine_keys(current_key, pair.mt[word_index].repeat_count.min(2).into()),
            combine_keys(current_key, pair.mt[0].key),
        ],
    )
}

/// The source index with the same relative position as the MT word at `word_index`.
fn get_diagonal_source_index(pair: &TokenizedPair, word_index: usize) -> usize {
    (2 * word_index + 1) * pair.source.len() / (2 * pair.mt.len())
}

/// Pairs the MT word at `word_index` with each source word near the diagonal.
pub fn compute_source_keys(pair: &TokenizedPair, word_index: usize) -> impl Iterator<Item = Key> {
    let center_index = get_diagonal_source_index(pair, word_index);
    let source_window = &pair.source[center_index.saturating_sub(SOURCE_WINDOW_RADIUS)
        ..(center_index + SOURCE_WINDOW_RADIUS + 1).min(pair.source.len())];
    source_window.iter().map(move |source| combine_keys(!pair.mt[word_index].key, source.key))
}

/// The keys of the words, prefixes, suffixes and bigrams: the source's, then the MT's.
pub fn compute_word_ngram_keys(pair: &TokenizedPair) -> [Vec<Key>; 2] {
    [(300, &pair.source), (400, &pair.mt)].map(|(first_template, words)| {
        let mut keys = Vec::with_capacity(4 * words.len());
        let mut previous_key = BOUNDARY_KEY;
        for word in words {
            keys.extend(add_template_ids(
                first_template,
                [word.key, word.prefix, word.suffix, combine_keys(previous_key, word.key)],
            ));
            previous_key = word.key;
        }
        keys
    })
}

/// The keys of the character 2-, 3- and 4-grams of `text`, lowercased and with one space around
/// each word.
pub fn compute_character_ngram_keys(text: &str, tokens: &Tokens) -> Vec<Key> {
    let mut keys = Vec::with_capacity(3 * text.len());
    // The keys of the 1-, 2- and 3-gram that end at the previous character.
    let mut prefix_keys = [combine_keys(600, ' '.into()); 3];
    for word in tokens.iter_words(text) {
        for character in word.chars().flat_map(char::to_lowercase).chain([' ']).map(Key::from) {
            let extended_keys = prefix_keys.map(|prefix_key| combine_keys(prefix_key, character));
            keys.extend(extended_keys);
            prefix_keys = [combine_keys(600, character), extended_keys[0], extended_keys[1]];
        }
    }
    keys
}
