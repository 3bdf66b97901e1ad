//! Hashes words to 64-bit keys, so that later stages compare integers instead of strings.

use std::borrow::Cow;

use icu_normalizer::ComposingNormalizerBorrowed;
use xxhash_rust::xxh3::xxh3_64;

/// The 64-bit hash of a word or n-gram. Model files depend on its value.
pub type Key = u64;

/// Hashes the bytes of `text`, without normalization.
pub fn compute_key(text: &str) -> Key {
    xxh3_64(text.as_bytes())
}

/// Returns the key of the sequence of `first` and `second`.
#[inline]
pub fn combine_keys(first: Key, second: Key) -> Key {
    let hash = (first.rotate_left(23) ^ second.wrapping_add(0x632b_e59b_d9b4_e019))
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    hash ^ (hash >> 29)
}

/// Hashes `word` after NFC normalization, and after lowercasing unless `case_sensitive`.
#[inline]
pub fn compute_word_key(word: &str, case_sensitive: bool) -> Key {
    let bytes = word.as_bytes();
    if bytes.iter().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return xxh3_64(bytes);
    }
    let mut buffer = [0; 32];
    if !case_sensitive
        && word.is_ascii()
        && let Some(lowercase_bytes) = buffer.get_mut(..bytes.len())
    {
        lowercase_bytes.copy_from_slice(bytes);
        lowercase_bytes.make_ascii_lowercase();
        return xxh3_64(lowercase_bytes);
    }
    let mut buffer = [0; 64];
    let mut length = 0;
    for character in word.chars() {
        if length + char::MAX_LEN_UTF8 > buffer.len() {
            return compute_word_key_with_unicode_tables(word, case_sensitive);
        }
        let Some(lowercase_character) = lowercase_common_character(character) else {
            return compute_word_key_with_unicode_tables(word, case_sensitive);
        };
        length += if case_sensitive { character } else { lowercase_character }
            .encode_utf8(&mut buffer[length..])
            .len();
    }
    xxh3_64(&buffer[..length])
}

/// Lowercases `character` without Unicode tables. Returns `None` unless it is in one of the common
/// ranges that NFC never changes.
#[inline]
fn lowercase_common_character(character: char) -> Option<char> {
    match character {
        'A'..='Z' | 'À'..='Ö' | 'Ø'..='Þ' | 'А'..='Я' => {
            char::from_u32(u32::from(character) + 0x20)
        }
        'Ѐ'..='Џ' => char::from_u32(u32::from(character) + 0x50),
        ..='ÿ' | 'а'..='џ' | '‐'..='‧' | '、'..='】' | 'ぁ'..='ゖ' | '一'..='鿿' | '！'..='＠' => {
            Some(character)
        }
        _ => None,
    }
}

fn compute_word_key_with_unicode_tables(word: &str, case_sensitive: bool) -> Key {
    let normalized_word = ComposingNormalizerBorrowed::new_nfc().normalize(word);
    if case_sensitive {
        compute_key(&normalized_word)
    } else {
        compute_key(&normalized_word.to_lowercase())
    }
}

/// Normalizes `text` to Unicode NFC, in which `é` is one code point.
pub fn normalize_nfc(text: &str) -> Cow<'_, str> {
    if text.is_ascii()
        || text.chars().all(|character| {
            character < '\u{300}' || lowercase_common_character(character).is_some()
        })
    {
        text.into()
    } else {
        ComposingNormalizerBorrowed::new_nfc().normalize(text)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn fast_paths_match_unicode_tables_for_every_bmp_character() {
        for word in ('\0'..='\u{ffff}')
            .flat_map(|character| [format!("Ä{character}"), character.to_string().repeat(24)])
        {
            for case_sensitive in [false, true] {
                let expected = compute_word_key_with_unicode_tables(&word, case_sensitive);
                assert_eq!(compute_word_key(&word, case_sensitive), expected, "{word:?}");
            }
            assert_eq!(
                normalize_nfc(&word),
                ComposingNormalizerBorrowed::new_nfc().normalize(&word)
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..<_>::default() })]

        #[test]
        fn fast_paths_match_unicode_tables_for_random_words(word in "[a-cA-C]{0,40}[äÄΣe\u{301}]{0,2}", case_sensitive: bool) {
            prop_assert_eq!(compute_word_key(&word, case_sensitive), compute_word_key_with_unicode_tables(&word, case_sensitive));
        }
    }
}
