//! Maps frequent words, word endings and letters to the languages that use them.

use std::sync::LazyLock;

use editcast_text::{Key, compute_word_key};
use foldhash::HashMap;

use crate::prose::Word;

/// A set of profiled languages, with one bit for each index into [`LanguageProfiles::tags`].
pub(super) type LanguageMask = u32;

/// Must equal `ENDING_LENGTH` in `python/tools/language_profiles.py`, which writes the profiles.
const ENDING_LENGTH: usize = 3;

#[derive(Default)]
pub(super) struct LanguageProfiles {
    pub tags: Vec<&'static str>,
    words: HashMap<Key, LanguageMask>,
    endings: HashMap<&'static str, LanguageMask>,
    letters: HashMap<char, LanguageMask>,
}

pub(super) static PROFILES: LazyLock<LanguageProfiles> = LazyLock::new(|| {
    let mut profiles = LanguageProfiles::default();
    for line in include_str!("profiles.tsv").lines() {
        let mut fields = line.split(['\t', ' ']);
        let tag = fields.next().expect("a profile line starts with a tag");
        let kind = fields.next().expect("a profile line has a feature kind");
        if !profiles.tags.contains(&tag) {
            profiles.tags.push(tag);
        }
        let language_bit = profiles.get_language_bit(tag);
        for feature in fields {
            let mask = match kind {
                "words" => profiles.words.entry(compute_word_key(feature, false)).or_default(),
                "endings" => profiles.endings.entry(feature).or_default(),
                _ => profiles.letters.entry(feature.parse().expect("one letter")).or_default(),
            };
            *mask |= language_bit;
        }
    }
    let english_bit = profiles.get_language_bit("en");
    let english_lines =
        include_str!("english_words.txt").lines().filter(|line| !line.starts_with('#'));
    for word in english_lines.flat_map(str::split_whitespace) {
        *profiles.words.entry(compute_word_key(word, false)).or_default() |= english_bit;
    }
    profiles
});

impl LanguageProfiles {
    /// Returns 0 for a language without a profile.
    pub fn get_language_bit(&self, subtag: &str) -> LanguageMask {
        let subtag = if subtag == "no" { "nb" } else { subtag };
        self.tags.iter().position(|tag| *tag == subtag).map_or(0, |index| 1 << index)
    }

    /// Returns the languages that use `word`, if it is frequent in any.
    pub fn get_word_languages(&self, word: &Word) -> Option<LanguageMask> {
        self.words.get(&word.key).copied()
    }

    /// Returns the languages that use the ending of `word`, if it is frequent in any.
    pub fn get_ending_languages(&self, word: &Word) -> Option<LanguageMask> {
        let (offset, _) = word.text.char_indices().nth_back(ENDING_LENGTH - 1)?;
        if offset == 0 { None } else { self.endings.get(&word.text[offset..]).copied() }
    }

    /// Returns the languages that have all the lowercase non-ASCII letters of `word`.
    pub fn get_alphabet_languages(&self, word: &Word) -> Option<LanguageMask> {
        let letters = word.text.chars().filter(|letter| !letter.is_ascii());
        letters.filter_map(|letter| self.letters.get(&letter).copied()).reduce(|a, b| a & b)
    }
}

/// Whether `word` is frequent in the language with the primary subtag `subtag`.
pub(crate) fn is_frequent_word(word: &Word, subtag: &str) -> bool {
    PROFILES.get_word_languages(word).unwrap_or(0) & PROFILES.get_language_bit(subtag) != 0
}
