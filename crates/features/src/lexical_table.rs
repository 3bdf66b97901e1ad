//! A fixed-size hash table of stem translation probabilities and stem frequencies.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_corpus::{
    Corpus, WordId,
    align::{Aligner, IbmModel},
};
use editcast_text::{Key, combine_keys, compute_word_key};

use crate::{
    FeatureSink, ParallelCorpus, TokenizedPair,
    statistics::{compute_fraction, compute_mean},
};

/// In characters.
const STEM_LENGTH: usize = 5;
/// Translations with a lower probability are not stored.
const MIN_PROBABILITY: f32 = 0.06;
const EM_UPDATE_COUNT: usize = 5;
/// A word's translation is searched within this many words of the diagonal.
const SEARCH_RADIUS: usize = 40;
/// These keys replace the translation in the entry that holds a stem's frequency.
const SOURCE_COUNT_KEY: Key = 1;
const TARGET_COUNT_KEY: Key = 2;
/// The bits of a slot that hold its quantized value, or level.
const LEVEL_MASK: u16 = 0xf;
const MAX_LEVEL: u16 = 15;

/// A lexical translation table, estimated with IBM Model 1. It holds hashes and quantized values,
/// and no text.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct LexicalTable {
    /// A 12-bit fingerprint of the stem pair above a 4-bit level from 1 to 15. An empty slot is 0.
    slots: Vec<u16>,
}

/// The table's scores for one word, each from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct LexicalScores {
    /// The square root of its maximum translation probability with any word of the other text.
    pub support: f64,
    /// Its scaled log frequency in the training data.
    pub familiarity: f64,
}

/// The scores of each word of the source and of the MT.
#[derive(Clone, Debug, Default)]
pub struct PairLexicalScores {
    /// One per source word.
    pub source: Vec<LexicalScores>,
    /// One per MT word.
    pub mt: Vec<LexicalScores>,
}

/// Hashes the first [`STEM_LENGTH`] characters of `word`, since a small corpus lacks most inflected
/// forms.
pub(crate) fn hash_stem(word: &str) -> Key {
    compute_word_key(
        &word[..word.char_indices().nth(STEM_LENGTH).map_or(word.len(), |(end, _)| end)],
        false,
    )
}

fn stem_text(text: &Corpus) -> Corpus {
    let ids = 0..text.vocabulary.get_size() as WordId;
    let stems = Vec::from_iter(ids.map(|id| hash_stem(text.vocabulary.get_spelling(id))));
    let mut stemmed_text = Corpus::default();
    for sentence in text.sentences.iter() {
        stemmed_text.push(sentence.iter().map(|&id| (stems[id as usize], "")));
    }
    stemmed_text
}

/// The slot of a stem pair, and the fingerprint that distinguishes it from other pairs there.
struct SlotAddress {
    index: usize,
    fingerprint: u16,
}

/// A value to be stored. Of two entries for one slot, the higher `priority` is kept.
struct PendingEntry {
    priority: f32,
    address: SlotAddress,
    level: u16,
}

fn locate_slot(source: Key, target: Key, slot_count: usize) -> SlotAddress {
    let key = combine_keys(source, target);
    SlotAddress {
        index: key as usize & (slot_count - 1),
        fingerprint: (key >> 48) as u16 & !LEVEL_MASK,
    }
}

/// Appends a frequency entry for each stem of `source`, and an entry for each of its translations.
/// `locate_entry` takes the key of a stem and that of its translation, or `count_key`.
fn append_entries(
    source: &Corpus,
    target: &Corpus,
    count_key: Key,
    locate_entry: impl Fn(Key, Key) -> SlotAddress,
    entries: &mut Vec<PendingEntry>,
) {
    let mut counts = vec![0f32; source.vocabulary.get_size()];
    for &word_id in source.sentences.words() {
        counts[word_id as usize] += 1.0;
    }
    let translations = Aligner::train(source, target, IbmModel::Model1, EM_UPDATE_COUNT)
        .collect_translations(MIN_PROBABILITY);
    let stems = source.vocabulary.keys().iter().zip(&counts).zip(translations);
    for ((&stem_key, &count), translations) in stems {
        if count == 0.0 {
            continue;
        }
        entries.push(PendingEntry {
            priority: count,
            address: locate_entry(stem_key, count_key),
            level: (2.0 * count.log2()).min(14.0) as u16 + 1,
        });
        for (translation_id, probability) in translations {
            let level = (f32::from(MAX_LEVEL) * probability.sqrt()).ceil() as u16;
            entries.push(PendingEntry {
                priority: count * probability,
                address: locate_entry(stem_key, target.vocabulary.keys()[translation_id as usize]),
                level: level.min(MAX_LEVEL),
            });
        }
    }
}

impl LexicalTable {
    /// Fits a table of `2^index_bits` slots, with IBM Model 1 in both directions.
    pub fn fit(corpus: &ParallelCorpus, index_bits: u32) -> Self {
        let slot_count = 1 << index_bits;
        let source = stem_text(&corpus.source);
        let target = stem_text(&corpus.target);
        let locate_forward =
            |source_key, target_key| locate_slot(source_key, target_key, slot_count);
        let locate_reverse =
            |target_key, source_key| locate_slot(source_key, target_key, slot_count);
        let mut entries = Vec::new();
        append_entries(&source, &target, SOURCE_COUNT_KEY, locate_forward, &mut entries);
        append_entries(&target, &source, TARGET_COUNT_KEY, locate_reverse, &mut entries);
        entries.sort_by(|a, b| b.priority.total_cmp(&a.priority));
        let mut slots = vec![0; slot_count];
        for PendingEntry { address: SlotAddress { index, fingerprint }, level, .. } in entries {
            if slots[index] == 0 || slots[index] & !LEVEL_MASK == fingerprint {
                slots[index] = slots[index].max(fingerprint | level);
            }
        }
        Self { slots }
    }

    /// The level of a stem pair, or 0 if the table lacks it.
    fn get_level(&self, source: Key, target: Key) -> u16 {
        let SlotAddress { index, fingerprint } = locate_slot(source, target, self.slots.len());
        let slot = self.slots[index];
        if slot & !LEVEL_MASK == fingerprint { slot & LEVEL_MASK } else { 0 }
    }

    /// Scores every word of `pair`. A stem that occurs in both texts counts as translated.
    pub fn score_pair(&self, pair: &TokenizedPair) -> PairLexicalScores {
        let mut source_levels = vec![0; pair.source.len()];
        let mut mt_levels = vec![0; pair.mt.len()];
        for (index, (word, best_level)) in pair.mt.iter().zip(&mut mt_levels).enumerate() {
            let center_index = index * pair.source.len() / pair.mt.len();
            for (source_word, best_source_level) in pair
                .source
                .iter()
                .zip(&mut source_levels)
                .take(center_index + SEARCH_RADIUS)
                .skip(center_index.saturating_sub(SEARCH_RADIUS))
            {
                let level = if source_word.stem == word.stem {
                    MAX_LEVEL
                } else {
                    self.get_level(source_word.stem, word.stem)
                };
                *best_level = level.max(*best_level);
                *best_source_level = level.max(*best_source_level);
            }
        }
        let decode_levels = |translation_level: u16, count_level: u16| LexicalScores {
            support: f64::from(translation_level) / f64::from(MAX_LEVEL),
            familiarity: f64::from(count_level) / f64::from(MAX_LEVEL),
        };
        PairLexicalScores {
            source: pair
                .source
                .iter()
                .zip(source_levels)
                .map(|(word, best_level)| {
                    decode_levels(best_level, self.get_level(word.stem, SOURCE_COUNT_KEY))
                })
                .collect(),
            mt: pair
                .mt
                .iter()
                .zip(mt_levels)
                .map(|(word, best_level)| {
                    decode_levels(best_level, self.get_level(TARGET_COUNT_KEY, word.stem))
                })
                .collect(),
        }
    }
}

impl LexicalScores {
    /// High for a frequent word that has no translation in the other text.
    pub fn compute_mismatch(&self) -> f64 {
        self.familiarity.sqrt() * (1.0 - self.support).powi(2)
    }
}

impl PairLexicalScores {
    /// Adds the glossary family to `sink`.
    pub fn add_features(&self, sink: &mut impl FeatureSink) {
        for (prefix, word_scores) in [("source_", &self.source), ("mt_", &self.mt)] {
            let average_score = |get_score: fn(&LexicalScores) -> f64| {
                compute_mean(word_scores.iter().map(get_score))
            };
            sink.add_prefixed_feature(
                prefix,
                "support",
                "Mean translation score of the words against the other text.",
                average_score(|scores| scores.support),
            );
            sink.add_prefixed_feature(
                prefix,
                "unsupported",
                "Fraction of words without a translation in the other text.",
                compute_fraction(word_scores.iter().map(|scores| scores.support == 0.0)),
            );
            sink.add_prefixed_feature(
                prefix,
                "suspicion",
                "Mean lack of translation support, weighted by word frequency.",
                average_score(LexicalScores::compute_mismatch),
            );
            sink.add_prefixed_feature(
                prefix,
                "suspicion_squared",
                "Square of `suspicion`, which is high for the translation of another sentence.",
                average_score(LexicalScores::compute_mismatch).powi(2),
            );
            sink.add_prefixed_feature(
                prefix,
                "familiarity",
                "Mean log frequency of the words in the training data.",
                average_score(|scores| scores.familiarity),
            );
            sink.add_prefixed_feature(
                prefix,
                "unfamiliar",
                "Fraction of words that are absent from the training data.",
                compute_fraction(word_scores.iter().map(|scores| scores.familiarity == 0.0)),
            );
        }
    }
}
