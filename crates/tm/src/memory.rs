//! A translation memory's sources, indexed for context, exact and fuzzy matches.

use editcast_text::Key;
use foldhash::HashMap;

use crate::{
    CONTEXT_MATCH_PERCENT, EXACT_MATCH_PERCENT, ScopeSet,
    fuzzy_index::{FuzzyIndex, Unit},
    normalization::{compute_context_key, compute_exact_key, split_words},
};

/// Keeps the number of postings, one per word and one more per unit, within `u32`.
const MAX_MEMORY_WORDS: usize = 2_000_000_000;

/// The sources of a memory exceed the size that can be indexed.
#[derive(Debug, thiserror::Error)]
#[error("the translation memory has {word_count} source words; the limit is {MAX_MEMORY_WORDS}")]
pub struct MemoryTooLarge {
    /// The number of source words.
    pub word_count: usize,
}

/// Collects units in any order. Threads can fill separate builders, and merge them.
#[derive(Default)]
pub struct MemoryBuilder {
    /// The exact key and the context keys of each unit.
    keys: Vec<(Key, ScopeSet)>,
    units: Vec<Unit>,
}

impl MemoryBuilder {
    /// Adds a unit. `previous_sources` are the segments that preceded it where it was translated.
    /// A `source` over the size limit of a segment gives only exact and context matches.
    pub fn add_unit(&mut self, source: &str, previous_sources: &[String], scopes: ScopeSet) {
        let exact_key = compute_exact_key(source);
        self.keys.push((exact_key, scopes));
        for previous_source in previous_sources {
            self.keys.push((compute_context_key(exact_key, previous_source), scopes));
        }
        if let Some(words) = split_words(source) {
            self.units.push(Unit { words: words.as_slice().into(), scopes });
        }
    }

    /// Adds the units of `other`.
    pub fn merge(&mut self, other: Self) {
        self.keys.extend(other.keys);
        self.units.extend(other.units);
    }

    /// Indexes the units, on all threads.
    pub fn build(self) -> Result<TranslationMemory, MemoryTooLarge> {
        let word_count = self.units.iter().map(|unit| unit.words.len()).sum();
        if word_count > MAX_MEMORY_WORDS {
            return Err(MemoryTooLarge { word_count });
        }
        let mut scopes_by_key = HashMap::default();
        for (key, scopes) in self.keys {
            *scopes_by_key.entry(key).or_default() |= scopes;
        }
        Ok(TranslationMemory { scopes_by_key, fuzzy_index: FuzzyIndex::build(self.units) })
    }
}

/// An indexed memory. Many threads may search it concurrently.
pub struct TranslationMemory {
    scopes_by_key: HashMap<Key, ScopeSet>,
    fuzzy_index: FuzzyIndex,
}

impl TranslationMemory {
    /// Returns the highest rate of `source` against a unit in `scopes`, or `None` if it is below
    /// `min_percent`. `previous_source` is `None` at the start of a document.
    ///
    /// # Panics
    ///
    /// If `min_percent` is not in `1..=100`.
    pub fn find_best_match(
        &self,
        source: &str,
        previous_source: Option<&str>,
        scopes: ScopeSet,
        min_percent: u8,
    ) -> Option<u8> {
        assert!((1..=EXACT_MATCH_PERCENT).contains(&min_percent), "min_percent is {min_percent}");
        let has_key = |key| self.scopes_by_key.get(&key).is_some_and(|set| set & scopes != 0);
        let exact_key = compute_exact_key(source);
        if has_key(exact_key) {
            let context_key = compute_context_key(exact_key, previous_source.unwrap_or_default());
            let is_context_match = has_key(context_key);
            return Some(if is_context_match {
                CONTEXT_MATCH_PERCENT
            } else {
                EXACT_MATCH_PERCENT
            });
        }
        let words = split_words(source)?;
        if words.is_empty() || min_percent == EXACT_MATCH_PERCENT {
            return None;
        }
        self.fuzzy_index.find_best_percent(&words, scopes, min_percent)
    }
}
