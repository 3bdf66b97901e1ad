//! Looks up number words, magnitudes and units in `lexicon.tsv`.

use std::sync::LazyLock;

use editcast_text::{Key, compute_word_key};
use foldhash::{HashMap, HashSet};
use icu_properties::props::Script;

use super::units::Unit;
use crate::prose::{Word, get_letter_script, is_unspaced};

const MAX_FORM_CHARS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Term {
    Cardinal(f64),
    /// An ordinal, a stem or a related word, which may have another meaning.
    Hint(f64),
    Magnitude(f64),
    Unit(Unit),
    /// A word between the parts of a number.
    Joiner,
}

struct LexiconEntry {
    term: Term,
    /// Whether the form also matches the start of a longer word.
    is_prefix: bool,
}

#[derive(Default)]
struct LanguageTable {
    entries: HashMap<&'static str, Vec<LexiconEntry>>,
    /// Every prefix of every form, so that a lookup stops early.
    prefixes: HashSet<&'static str>,
    /// The word keys of the cardinals from 2.
    cardinal_keys: HashSet<Key>,
    has_magnitudes: bool,
}

/// A language's table is parsed on first use.
type LazyTable = LazyLock<LanguageTable, Box<dyn FnOnce() -> LanguageTable + Send>>;

static TABLES: LazyLock<HashMap<&'static str, LazyTable>> = LazyLock::new(|| {
    let create_table = |tag| LazyTable::new(Box::new(move || LanguageTable::parse(tag)));
    iter_lines().map(|[tag, ..]| (tag, create_table(tag))).collect()
});

/// Yields the language, the kind and the entries of each line.
fn iter_lines() -> impl Iterator<Item = [&'static str; 3]> {
    include_str!("lexicon.tsv")
        .lines()
        .filter_map(|line| Vec::from_iter(line.split('\t')).try_into().ok())
}

impl LanguageTable {
    fn parse(language_tag: &str) -> Self {
        let mut table = Self::default();
        for [_, kind, entries] in iter_lines().filter(|[tag, ..]| ["*", language_tag].contains(tag))
        {
            for (index, entry) in entries.split(' ').enumerate() {
                table.add_entry(kind, index, entry);
            }
        }
        table.has_magnitudes = iter_lines()
            .any(|[tag, kind, _]| tag == language_tag && tag != "*" && kind == "magnitude");
        table
    }

    fn add_entry(&mut self, kind: &str, index: usize, entry: &'static str) {
        let (name, forms) = entry.split_once('=').unwrap_or(("", entry));
        let parse_value = || name.parse().expect("lexicon.tsv has valid numbers");
        let count = if index < 20 { index + 1 } else { (index - 17) * 10 } as f64;
        for (form_index, form) in forms.split('|').enumerate() {
            let term = match kind {
                "count" if form_index == 0 => Term::Cardinal(count),
                "count" => Term::Hint(count),
                "hint" => Term::Hint(parse_value()),
                "magnitude" => Term::Magnitude(parse_value()),
                "unit" => Term::Unit(Unit::from_name(name).expect("lexicon.tsv has known units")),
                _ => Term::Joiner,
            };
            if matches!(term, Term::Cardinal(2.0..)) {
                self.cardinal_keys.insert(compute_word_key(form, false));
            }
            let is_prefix =
                form.ends_with('*') || !matches!(term, Term::Magnitude(_) | Term::Unit(_));
            let form = form.trim_end_matches('*');
            self.prefixes.extend(
                form.char_indices().map(|(offset, last)| &form[..offset + last.len_utf8()]),
            );
            self.entries.entry(form).or_default().push(LexiconEntry { term, is_prefix });
        }
    }
}

/// The meanings of the longest form at the start of a text.
pub(super) struct LexiconMatch {
    pub terms: Vec<Term>,
    /// The length of the form in the text, in bytes.
    pub length: usize,
}

/// The words of one language, with the symbols that all languages share.
#[derive(Clone, Copy)]
pub(super) struct Lexicon(&'static LanguageTable);

/// Whether `suffix` continues the word that ends with `last_character`. Korean attaches particles
/// to its words, so they have no visible end either.
pub(super) fn is_word_continued(last_character: char, suffix: &str) -> bool {
    let is_spaced_letter = |character: char| {
        get_letter_script(character)
            .is_some_and(|script| !is_unspaced(script) && script != Script::Hangul)
    };
    is_spaced_letter(last_character) && suffix.starts_with(is_spaced_letter)
}

impl Lexicon {
    pub fn for_language(subtag: &str) -> Self {
        let subtag = match subtag {
            "no" | "nn" => "nb",
            "yue" => "zh",
            _ => subtag,
        };
        Self(TABLES.get(subtag).unwrap_or_else(|| &TABLES["*"]))
    }

    pub fn has_number_words(self) -> bool {
        !self.0.cardinal_keys.is_empty()
    }

    pub fn has_magnitudes(self) -> bool {
        self.0.has_magnitudes
    }

    /// Whether `word` is a cardinal of at least 2.
    pub fn is_cardinal(self, word: &Word) -> bool {
        self.0.cardinal_keys.contains(&word.key)
    }

    /// Finds the longest form at the start of `text` with a meaning that `is_accepted` accepts.
    pub fn find_longest(
        self,
        text: &str,
        is_accepted: impl Fn(Term) -> bool,
    ) -> Option<LexiconMatch> {
        let mut form = String::new();
        let mut longest_match = None;
        for (offset, character) in text.char_indices().take(MAX_FORM_CHARS) {
            match character {
                '’' | 'ʼ' => form.push('\''),
                'İ' => form.push('i'),
                _ if character.is_whitespace() => form.push('_'),
                _ => form.extend(character.to_lowercase()),
            }
            if !self.0.prefixes.contains(form.as_str()) {
                break;
            }
            let length = offset + character.len_utf8();
            let entries = self.0.entries.get(form.as_str()).into_iter().flatten();
            let entries = entries
                .filter(|entry| entry.is_prefix || !is_word_continued(character, &text[length..]));
            let terms =
                Vec::from_iter(entries.map(|entry| entry.term).filter(|&term| is_accepted(term)));
            if !terms.is_empty() {
                longest_match = Some(LexiconMatch { terms, length });
            }
        }
        longest_match
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_parses_and_counts_have_27_entries() {
        let line_count =
            include_str!("lexicon.tsv").lines().filter(|line| !line.starts_with('#')).count();
        assert_eq!(iter_lines().count(), line_count);
        for [tag, kind, entries] in iter_lines() {
            assert!(!Lexicon::for_language(tag).0.entries.is_empty(), "{tag}");
            assert_eq!(entries, entries.to_lowercase(), "{tag}");
            if kind == "count" {
                assert_eq!(entries.split(' ').count(), 27, "{tag}");
            }
        }
    }
}
