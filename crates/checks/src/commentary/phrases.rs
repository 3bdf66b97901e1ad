//! Finds the phrases with which an LLM comments on its translation.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use icu_properties::props::Script;

use crate::prose::{get_letter_script, is_unspaced};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum PhraseKind {
    /// A word for translation.
    Topic,
    /// The start of a reply: "Sure", "Here is".
    Opener,
    /// A word for the translated text.
    Subject,
    /// A prompt's label for the reply: "Output".
    Label,
    Note,
    Alternative,
    /// A statement of inability in the first person.
    Refusal,
    Apology,
    /// What a refusal declines: "request", "assist".
    Request,
    /// An LLM's description of itself.
    Persona,
    /// An English phrase that addresses the author of the prompt.
    English,
    /// A source word whose translation may contain one of the other phrases.
    Concept,
}

pub(super) struct PhraseMatch {
    pub kind: PhraseKind,
    pub span: Range<usize>,
}

struct Phrase {
    kind: PhraseKind,
    text: String,
    is_prefix: bool,
}

/// A set of phrases that is searched in one pass.
pub(super) struct PhraseSet {
    phrases: Vec<Phrase>,
    automaton: AhoCorasick,
}

pub(super) static ALL_PHRASES: LazyLock<PhraseSet> =
    LazyLock::new(|| PhraseSet::new(AhoCorasickKind::ContiguousNFA, |_| true));
/// The phrases that can be commentary without any added punctuation. Every MT is searched for
/// them, which repays the construction of a DFA.
pub(super) static TRIGGER_PHRASES: LazyLock<PhraseSet> = LazyLock::new(|| {
    PhraseSet::new(AhoCorasickKind::DFA, |kind| {
        matches!(kind, PhraseKind::Refusal | PhraseKind::Persona | PhraseKind::English)
    })
});

fn parse_kind(name: &str) -> PhraseKind {
    match name {
        "topic" => PhraseKind::Topic,
        "opener" => PhraseKind::Opener,
        "subject" => PhraseKind::Subject,
        "label" => PhraseKind::Label,
        "note" => PhraseKind::Note,
        "alternative" => PhraseKind::Alternative,
        "refusal" => PhraseKind::Refusal,
        "apology" => PhraseKind::Apology,
        "request" => PhraseKind::Request,
        "persona" => PhraseKind::Persona,
        "english" => PhraseKind::English,
        "concept" => PhraseKind::Concept,
        _ => panic!("phrases.tsv has the unknown kind {name:?}"),
    }
}

/// Whether `inner` and its neighbor `outer` belong to different words.
fn is_word_boundary(inner: Option<char>, outer: Option<char>) -> bool {
    let get_script = |character: Option<char>| character.and_then(get_letter_script);
    get_script(outer).is_none()
        || get_script(inner).is_some_and(|script: Script| is_unspaced(script))
}

impl PhraseSet {
    fn new(automaton_kind: AhoCorasickKind, is_included: fn(PhraseKind) -> bool) -> Self {
        let lines = include_str!("phrases.tsv").lines().filter_map(|line| line.split_once('\t'));
        let mut phrases = Vec::new();
        for (kind, entries) in lines.map(|(name, entries)| (parse_kind(name), entries)) {
            for entry in entries.split('|').filter(|_| is_included(kind)) {
                let is_prefix = entry.ends_with('*');
                let text = entry.trim_end_matches('*');
                // The automaton ignores only the case of ASCII letters.
                let (initial, remainder) = text.split_at(text.ceil_char_boundary(1));
                let capitalized_text = initial.to_uppercase() + remainder;
                if !capitalized_text.eq_ignore_ascii_case(text) {
                    phrases.push(Phrase { kind, text: capitalized_text, is_prefix });
                }
                phrases.push(Phrase { kind, text: text.into(), is_prefix });
            }
        }
        let automaton = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(automaton_kind))
            .build(phrases.iter().map(|phrase| &phrase.text))
            .expect("the phrases are within the automaton's limits");
        Self { phrases, automaton }
    }

    /// Yields the matches in `text`, ordered by their end.
    pub fn find_phrases(&self, text: &str) -> impl Iterator<Item = PhraseMatch> {
        self.automaton.find_overlapping_iter(text).filter_map(move |found| {
            let Phrase { kind, text: phrase, is_prefix } = &self.phrases[found.pattern()];
            let starts_word =
                is_word_boundary(phrase.chars().next(), text[..found.start()].chars().next_back());
            let ends_word =
                is_word_boundary(phrase.chars().next_back(), text[found.end()..].chars().next());
            (starts_word && (*is_prefix || ends_word))
                .then(|| PhraseMatch { kind: *kind, span: found.range() })
        })
    }
}
