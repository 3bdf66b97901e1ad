//! Counts of how often each n-gram occurred in an MT, was edited, and occurred in a post-edit or
//! source.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_corpus::FlatMap;
use editcast_features::{
    AlignedPostEdit, FeatureSink, TokenizedPair,
    lexical::BOUNDARY_KEY,
    statistics::{compute_fraction, compute_mean},
};
use editcast_text::{Key, Tokens, combine_keys};

use super::MemoryScope;

const MAX_NGRAM_ORDER: usize = 3;
/// The capacity of a 128 MB table. Beyond it, the rarest and oldest n-grams are evicted.
const MAX_NGRAM_COUNT: usize = 11_000_000;
const POST_EDITS_PER_GENERATION: u64 = 1 << 16;
/// The pseudo-count that shrinks an n-gram's edit rate toward the mean rate of its order.
const PRIOR_PSEUDO_COUNT: f64 = 1.5;

/// The counts of one n-gram, which pack into a `u32`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct NgramEditCounts {
    /// Occurrences in MTs.
    mt_count: u8,
    /// Occurrences in MTs that were edited.
    edit_count: u8,
    /// Occurrences in post-edits or, for a source n-gram, in sources.
    pub confirmed_count: u8,
    /// The generation in which the n-gram was last counted.
    generation: u8,
}

impl From<u32> for NgramEditCounts {
    fn from(packed_counts: u32) -> Self {
        let [mt_count, edit_count, confirmed_count, generation] = packed_counts.to_le_bytes();
        Self { mt_count, edit_count, confirmed_count, generation }
    }
}

impl From<NgramEditCounts> for u32 {
    fn from(counts: NgramEditCounts) -> Self {
        u32::from_le_bytes([
            counts.mt_count,
            counts.edit_count,
            counts.confirmed_count,
            counts.generation,
        ])
    }
}

#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(super) struct NgramCountTable {
    entries: FlatMap,
    /// Indexed by order minus 1.
    totals: [OrderTotals; MAX_NGRAM_ORDER],
    pub post_edit_count: u64,
}

/// The counts of all n-grams of one order.
#[derive(Clone, Copy, Debug, Default, BorshSerialize, BorshDeserialize)]
struct OrderTotals {
    mt_count: i64,
    edit_count: i64,
}

/// The keys of the unigrams, bigrams and trigrams of `text`, in that order. Bigrams and trigrams
/// include the boundary padding.
fn compute_ngram_keys(text: &Tokens, scope: Key) -> Vec<Key> {
    let words = text.keys();
    let padded_words: Vec<Key> = [&[BOUNDARY_KEY], words, &[BOUNDARY_KEY]].concat();
    let mut keys = Vec::with_capacity(MAX_NGRAM_ORDER * padded_words.len());
    let hash_ngram = |ngram: &[Key]| ngram.iter().fold(scope, |key, &word| combine_keys(key, word));
    keys.extend(
        words
            .chunks(1)
            .chain(padded_words.windows(2))
            .chain(padded_words.windows(3))
            .map(hash_ngram),
    );
    keys
}

fn compute_source_keys(pair: &TokenizedPair, scope: MemoryScope) -> Vec<Key> {
    compute_ngram_keys(&pair.source_tokens, !scope.langs)
}

/// For each n-gram of [`compute_ngram_keys`]: its order minus 1, and whether a word or gap in it
/// was edited.
fn tag_edited_ngrams(edit: &AlignedPostEdit) -> Vec<(usize, bool)> {
    let words: Vec<bool> = edit.alignment.iter_word_tags().collect();
    let padded_words = [&[false], &words[..], &[false]].concat();
    let is_bigram_edited =
        |(window, is_gap_edited): (&[bool], bool)| window[0] || window[1] || is_gap_edited;
    let bigrams: Vec<bool> =
        padded_words.windows(2).zip(edit.alignment.iter_gap_tags()).map(is_bigram_edited).collect();
    let trigrams = bigrams.windows(2).map(|window| (2, window[0] || window[1]));
    words
        .iter()
        .map(|&is_edited| (0, is_edited))
        .chain(bigrams.iter().map(|&is_edited| (1, is_edited)))
        .chain(trigrams)
        .collect()
}

impl NgramCountTable {
    /// The counts of the source's n-grams and of the MT's.
    pub fn look_up_pair(&self, pair: &TokenizedPair, scope: MemoryScope) -> [TextNgramCounts; 2] {
        let edit_rates = self.totals.map(|OrderTotals { mt_count, edit_count }| {
            (edit_count as f64 + 5.0) / (mt_count as f64 + 15.0)
        });
        [
            (pair.source_tokens.len(), compute_source_keys(pair, scope)),
            (pair.mt_tokens.len(), compute_ngram_keys(&pair.mt_tokens, scope.target)),
        ]
        .map(|(word_count, keys)| TextNgramCounts {
            ngrams: self.entries.get_all(&keys).map(NgramEditCounts::from).collect(),
            word_count,
            edit_rates,
        })
    }

    pub fn add_post_edit(
        &mut self,
        pair: &TokenizedPair,
        edit: &AlignedPostEdit,
        scope: MemoryScope,
    ) {
        self.post_edit_count += 1;
        if self.entries.get_entry_count() > MAX_NGRAM_COUNT {
            self.evict_ngrams();
        }
        self.count_ngrams(pair, edit, scope);
    }

    fn get_generation(&self) -> u8 {
        (self.post_edit_count / POST_EDITS_PER_GENERATION) as u8
    }

    fn count_ngrams(&mut self, pair: &TokenizedPair, edit: &AlignedPostEdit, scope: MemoryScope) {
        let generation = self.get_generation();
        let mt_keys = compute_ngram_keys(&pair.mt_tokens, scope.target);
        let post_edit_keys = compute_ngram_keys(&edit.post_edit, scope.target);
        self.entries.prefetch(&post_edit_keys);
        for (key, (order_index, is_edited)) in mt_keys.into_iter().zip(tag_edited_ngrams(edit)) {
            let slot = self.entries.entry(key);
            let mut counts = NgramEditCounts { generation, ..NgramEditCounts::from(*slot) };
            // Halving both counts preserves the edit rate, and gives recent post-edits more weight.
            if counts.mt_count == u8::MAX {
                counts.mt_count /= 2;
                counts.edit_count /= 2;
            }
            counts.mt_count += 1;
            counts.edit_count += u8::from(is_edited);
            *slot = counts.into();
            self.totals[order_index].mt_count += 1;
            self.totals[order_index].edit_count += i64::from(is_edited);
        }
        for key in post_edit_keys.into_iter().chain(compute_source_keys(pair, scope)) {
            let slot = self.entries.entry(key);
            let counts = NgramEditCounts::from(*slot);
            *slot = NgramEditCounts {
                confirmed_count: counts.confirmed_count.saturating_add(1),
                generation,
                ..counts
            }
            .into();
        }
    }

    /// Evicts at least a quarter of the n-grams: those with the lowest ratio of occurrences to age.
    fn evict_ngrams(&mut self) {
        let generation = self.get_generation();
        let compute_priority = |packed_counts: u32| {
            let counts = NgramEditCounts::from(packed_counts);
            let occurrence_count = usize::from(counts.mt_count.max(counts.confirmed_count));
            16 * occurrence_count / (1 + usize::from(generation.wrapping_sub(counts.generation)))
        };
        let mut histogram = vec![0; 16 * 256];
        for packed_counts in self.entries.values() {
            histogram[compute_priority(packed_counts)] += 1;
        }
        let mut evicted_count = 0;
        let priority_threshold = histogram.iter().position(|count| {
            evicted_count += count;
            evicted_count * 4 >= self.entries.get_entry_count()
        });
        self.entries
            .retain(|packed_counts| Some(compute_priority(packed_counts)) > priority_threshold);
    }
}

/// The counts of one text's n-grams, in the order of [`compute_ngram_keys`].
pub(super) struct TextNgramCounts {
    ngrams: Vec<NgramEditCounts>,
    word_count: usize,
    edit_rates: [f64; MAX_NGRAM_ORDER],
}

impl TextNgramCounts {
    /// The n-grams of order `order_index + 1`. Bigram `i` ends at word `i`; trigram `i` is centered
    /// on it.
    pub fn get_by_order(&self, order_index: usize) -> &[NgramEditCounts] {
        let offsets = [0, self.word_count, 2 * self.word_count + 1, 3 * self.word_count + 1];
        &self.ngrams[offsets[order_index]..offsets[order_index + 1]]
    }

    /// The n-gram's edit rate minus the mean rate of its order, shrunk toward 0.
    pub fn compute_excess_edit_rate(&self, order_index: usize, counts: NgramEditCounts) -> f64 {
        let mt_count = f64::from(counts.mt_count);
        (f64::from(counts.edit_count) - mt_count * self.edit_rates[order_index])
            / (mt_count + PRIOR_PSEUDO_COUNT)
    }

    fn compute_confirmed_fraction(&self, order_index: usize) -> f64 {
        compute_fraction(
            self.get_by_order(order_index).iter().map(|counts| counts.confirmed_count > 0),
        )
    }

    pub fn add_source_features(&self, sink: &mut impl FeatureSink) {
        sink.add_feature(
            "source_words_seen",
            "Fraction of the source's words that occur in learned sources.",
            self.compute_confirmed_fraction(0),
        );
        sink.add_feature(
            "source_bigrams_seen",
            "Fraction of the source's bigrams that occur in learned sources.",
            self.compute_confirmed_fraction(1),
        );
        sink.add_feature(
            "source_trigrams_seen",
            "Fraction of the source's trigrams that occur in learned sources.",
            self.compute_confirmed_fraction(2),
        );
    }

    pub fn add_mt_features(&self, sink: &mut impl FeatureSink) {
        let iter_counts = |order_index| self.get_by_order(order_index).iter();
        let compute_mean_excess = |order_index| {
            compute_mean(
                iter_counts(order_index)
                    .map(|&counts| self.compute_excess_edit_rate(order_index, counts)),
            )
        };
        let compute_rejected_fraction = |order_index| {
            compute_fraction(
                iter_counts(order_index)
                    .map(|counts| counts.confirmed_count == 0 && counts.mt_count > 0),
            )
        };
        sink.add_feature(
            "word_edit_rate",
            "Mean edit rate of the MT's words, minus the overall rate.",
            compute_mean_excess(0),
        );
        sink.add_feature(
            "bigram_edit_rate",
            "Mean edit rate of the MT's bigrams, minus the overall rate.",
            compute_mean_excess(1),
        );
        sink.add_feature(
            "trigram_edit_rate",
            "Mean edit rate of the MT's trigrams, minus the overall rate.",
            compute_mean_excess(2),
        );
        sink.add_feature(
            "words_confirmed",
            "Fraction of the MT's words that occur in learned post-edits.",
            self.compute_confirmed_fraction(0),
        );
        sink.add_feature(
            "bigrams_confirmed",
            "Fraction of the MT's bigrams that occur in learned post-edits.",
            self.compute_confirmed_fraction(1),
        );
        sink.add_feature(
            "trigrams_confirmed",
            "Fraction of the MT's trigrams that occur in learned post-edits.",
            self.compute_confirmed_fraction(2),
        );
        sink.add_feature(
            "words_rejected",
            "Fraction of the MT's words that occur in learned MTs but in no post-edit.",
            compute_rejected_fraction(0),
        );
        sink.add_feature(
            "bigrams_rejected",
            "Fraction of the MT's bigrams that occur in learned MTs but in no post-edit.",
            compute_rejected_fraction(1),
        );
        sink.add_feature(
            "trigrams_rejected",
            "Fraction of the MT's trigrams that occur in learned MTs but in no post-edit.",
            compute_rejected_fraction(2),
        );
    }
}

#[cfg(test)]
mod tests {
    use editcast_text::{Tokenizer, ter};

    use super::*;

    const SCOPE: MemoryScope = MemoryScope { target: 1, langs: 2, engine: 3, translator: 4 };

    fn look_up_mt_counts(table: &NgramCountTable, pair: &TokenizedPair) -> TextNgramCounts {
        let [_, mt_counts] = table.look_up_pair(pair, SCOPE);
        mt_counts
    }

    fn build_post_edit(mt: &str, post_edit: &str) -> (TokenizedPair, AlignedPostEdit) {
        let mt = TokenizedPair::new("", mt, Tokenizer::default()).unwrap();
        let post_edit = Tokenizer::default().tokenize(post_edit).unwrap();
        let alignment = ter::align_words(mt.mt_tokens.keys(), post_edit.keys());
        (mt, AlignedPostEdit { post_edit, alignment, hter: 0.0 })
    }

    #[test]
    fn insertion_marks_ngrams_spanning_its_gap_as_edited() {
        let (mt, edit) = build_post_edit("a b c", "a b new c");
        let mut table = NgramCountTable::default();
        table.add_post_edit(&mt, &edit, SCOPE);
        let mt_counts = look_up_mt_counts(&table, &mt);
        let get_edit_counts = |order_index| {
            Vec::from_iter(
                mt_counts.get_by_order(order_index).iter().map(|counts| counts.edit_count),
            )
        };
        assert_eq!(get_edit_counts(0), [0; 3]);
        assert_eq!(get_edit_counts(1), [0, 0, 1, 0]);
        assert_eq!(get_edit_counts(2), [0, 1, 1]);
    }

    #[test]
    fn eviction_removes_old_rare_ngrams_first() {
        let [old_example, frequent_example, recent_example] =
            ["a b c d", "e f", "g h"].map(|text| build_post_edit(text, text));
        let mut table = NgramCountTable::default();
        for (pair, edit) in [&old_example, &frequent_example, &frequent_example] {
            table.add_post_edit(pair, edit, SCOPE);
        }
        table.post_edit_count += POST_EDITS_PER_GENERATION;
        let (recent_pair, recent_edit) = &recent_example;
        table.add_post_edit(recent_pair, recent_edit, SCOPE);
        table.evict_ngrams();
        let mt_counts = [old_example, frequent_example, recent_example]
            .map(|(mt, _)| look_up_mt_counts(&table, &mt).ngrams[0].mt_count);
        assert_eq!(mt_counts, [0, 2, 1]);
    }
}
