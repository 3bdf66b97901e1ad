//! Counts the n-grams of a corpus.
//!
//! The positions of each n-gram are stored contiguously. Sorting them by the preceding word splits
//! them into the n-grams of the next order, already in trie order and without a hash table.

use std::sync::Arc;

use rayon::prelude::*;

use crate::{
    Corpus, Vocabulary, WordId,
    mapped_array::MappedArray,
    trie::{ABSENT_NODE, Trie, TrieLevel, TrieNode},
};

/// The maximum n-gram order.
pub const MAX_ORDER: usize = 8;
/// The number of positions that one thread sorts at a time.
const SORT_CHUNK_SIZE: usize = 1 << 16;

/// The counts of all n-grams up to a maximum order, with `<s>` and `</s>` around each sentence.
pub struct NgramCounts {
    pub(crate) vocabulary: Arc<Vocabulary>,
    pub(crate) trie: Arc<Trie>,
    pub(crate) is_backward: bool,
    /// The count of each n-gram, indexed by order - 1.
    pub(crate) counts: Vec<Vec<u32>>,
    /// The node of each n-gram without its last word, indexed by order - 2.
    pub(crate) contexts: Vec<Vec<TrieNode>>,
}

/// Appends `<s>`, `words` (reversed if `is_backward`) and `</s>` to `padded_words`.
pub(crate) fn push_padded_sentence(
    padded_words: &mut Vec<WordId>,
    words: impl Iterator<Item = WordId>,
    is_backward: bool,
) {
    padded_words.push(Vocabulary::START);
    let first_word_index = padded_words.len();
    padded_words.extend(words);
    if is_backward {
        padded_words[first_word_index..].reverse();
    }
    padded_words.push(Vocabulary::END);
}

/// A range of the n-grams of one order, with their positions in the corpus.
#[derive(Default)]
struct NgramGroups {
    words: Vec<WordId>,
    counts: Vec<u32>,
    /// The position of the last word of each occurrence, grouped by n-gram.
    positions: Vec<u32>,
    /// For each n-gram of the next lower order, the number of n-grams that extend it.
    extension_counts: Vec<u32>,
}

impl NgramGroups {
    fn from_unigrams(tokens: &[WordId], vocabulary_size: usize) -> Self {
        let mut counts = vec![0; vocabulary_size];
        for &word in tokens.iter() {
            counts[word as usize] += 1;
        }
        let mut next_offsets = compute_prefix_sums(&counts);
        let mut positions = vec![0; tokens.len()];
        for (position, &word) in tokens.iter().enumerate() {
            positions[next_offsets[word as usize] as usize] = position as u32;
            next_offsets[word as usize] += 1;
        }
        Self {
            words: (0..vocabulary_size as WordId).collect(),
            counts,
            positions,
            extension_counts: Vec::new(),
        }
    }

    /// Extends these n-grams of `order` words by one word to the left.
    fn extend_by_one_word(&self, tokens: &[WordId], order: usize) -> Self {
        let starts = compute_prefix_sums(&self.counts);
        let mut chunk_boundaries = Vec::from_iter(
            (0..self.positions.len())
                .step_by(SORT_CHUNK_SIZE)
                .map(|offset| starts.partition_point(|&start| (start as usize) < offset)),
        );
        chunk_boundaries.push(self.counts.len());
        chunk_boundaries.insert(0, 0);
        let extend_chunk = |node_range: &[usize]| {
            let mut part = NgramGroups::default();
            let mut sort_keys = Vec::new();
            let positions =
                &self.positions[starts[node_range[0]] as usize..starts[node_range[1]] as usize];
            // Load all preceding words in one loop, so that the cache misses overlap.
            let get_preceding_word =
                |&position: &u32| tokens[(position as usize).saturating_sub(order)];
            sort_keys.extend(positions.iter().map(|position| {
                u64::from(get_preceding_word(position)) << 32 | u64::from(*position)
            }));
            let mut remaining_keys = &mut sort_keys[..];
            for node in node_range[0]..node_range[1] {
                let node_keys =
                    remaining_keys.split_off_mut(..self.counts[node] as usize).unwrap_or_default();
                let previous_count = part.words.len();
                if self.words[node] != Vocabulary::START {
                    node_keys.sort_unstable();
                    for equal_keys in node_keys.chunk_by(|a, b| a >> 32 == b >> 32) {
                        part.words.push((equal_keys[0] >> 32) as WordId);
                        part.counts.push(equal_keys.len() as u32);
                    }
                    part.positions.extend(node_keys.iter().map(|&key| key as u32));
                }
                part.extension_counts.push((part.words.len() - previous_count) as u32);
            }
            part
        };
        let parts: Vec<NgramGroups> = chunk_boundaries.par_windows(2).map(extend_chunk).collect();
        let concatenate_field = |get_field: fn(&NgramGroups) -> &[u32]| {
            Vec::from_iter(parts.iter().map(get_field)).concat()
        };
        let ((words, counts), (positions, extension_counts)) = rayon::join(
            || (concatenate_field(|part| &part.words), concatenate_field(|part| &part.counts)),
            || {
                (
                    concatenate_field(|part| &part.positions),
                    concatenate_field(|part| &part.extension_counts),
                )
            },
        );
        Self { words, counts, positions, extension_counts }
    }

    fn iter_node_positions(&self) -> impl Iterator<Item = &[u32]> {
        let mut remaining_positions = &self.positions[..];
        self.counts
            .iter()
            .map(move |&count| remaining_positions.split_off(..count as usize).unwrap_or_default())
    }
}

/// Returns the prefix sums of `counts`, starting with 0.
pub(crate) fn compute_prefix_sums(counts: &[u32]) -> Vec<u32> {
    let mut sums = Vec::with_capacity(counts.len() + 1);
    let mut sum = 0;
    sums.push(0);
    sums.extend(counts.iter().map(|count| {
        sum += count;
        sum
    }));
    sums
}

impl NgramCounts {
    /// Counts the n-grams up to `order` (1 to [`MAX_ORDER`]), right to left if `is_backward`.
    pub fn from_corpus(corpus: &Corpus, order: usize, is_backward: bool) -> Self {
        let mut tokens = Vec::with_capacity(
            corpus.sentences.get_word_count() + 2 * corpus.sentences.get_sentence_count(),
        );
        for sentence in corpus.sentences.iter() {
            push_padded_sentence(&mut tokens, sentence.iter().copied(), is_backward);
        }
        let mut groups = NgramGroups::from_unigrams(&tokens, corpus.vocabulary.get_size());
        let mut levels = Vec::new();
        let mut counts = Vec::new();
        let mut contexts = Vec::new();
        let mut position_nodes = vec![ABSENT_NODE; tokens.len()];
        for length in 1..order {
            let assign_nodes = || {
                for (node, positions) in groups.iter_node_positions().enumerate() {
                    for &position in positions.iter() {
                        position_nodes[position as usize] = node as TrieNode;
                    }
                }
            };
            let ((), mut longer_groups) =
                rayon::join(assign_nodes, || groups.extend_by_one_word(&tokens, length));
            contexts.push(
                longer_groups
                    .iter_node_positions()
                    .map(|positions| position_nodes[positions[0] as usize - 1])
                    .collect(),
            );
            let starts = compute_prefix_sums(&std::mem::take(&mut longer_groups.extension_counts));
            levels.push(TrieLevel {
                starts: MappedArray::Owned(starts),
                words: MappedArray::Owned(longer_groups.words.clone()),
            });
            counts.push(std::mem::replace(&mut groups, longer_groups).counts);
        }
        counts.push(groups.counts);
        Self {
            vocabulary: corpus.vocabulary.clone(),
            trie: Arc::new(Trie { levels }),
            is_backward,
            counts,
            contexts,
        }
    }

    /// Returns for each order the corpus count of each n-gram of `words`, from left to right.
    pub fn lookup_counts(&self, words: &[WordId]) -> Vec<Vec<u32>> {
        let nodes = self.trie.find_nodes(words);
        let lookup_order = |(index, counts): (usize, &Vec<u32>)| {
            let order_nodes = nodes[index * words.len()..][..words.len()].iter().skip(index);
            order_nodes.map(|&node| counts.get(node as usize).copied().unwrap_or(0)).collect()
        };
        self.counts.iter().enumerate().map(lookup_order).collect()
    }

    /// Returns the unigram counts, indexed by word id.
    pub fn get_word_counts(&self) -> &[u32] {
        &self.counts[0]
    }

    /// Counts the distinct words that precede `word`.
    pub fn count_predecessors(&self, word: WordId) -> u32 {
        self.trie
            .levels
            .first()
            .map_or(0, |bigrams| bigrams.starts[word as usize + 1] - bigrams.starts[word as usize])
    }

    /// Returns the three quartiles of the counts of the n-grams of `order`.
    pub fn compute_count_quartiles(&self, order: usize) -> [u32; 3] {
        let mut counts =
            Vec::from_iter(self.counts[order - 1].iter().copied().filter(|&count| count > 0));
        let last_index = counts.len().checked_sub(1);
        [1, 2, 3].map(|quarter| {
            last_index
                .map_or(0, |last_index| *counts.select_nth_unstable(quarter * last_index / 4).1)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 60, ..<_>::default() })]

        #[test]
        fn ngram_counts_match_linear_scan(lines in vec("([a-c] ){0,7}", 0..20), query in vec(3..6u32, 0..6)) {
            let corpus = crate::create_test_corpus(&[&lines[..], &["a b c".into()]].concat());
            for (order, counts) in (1..).zip(NgramCounts::from_corpus(&corpus, 4, false).lookup_counts(&query)) {
                let count_by_scan = |ngram| corpus.sentences.iter().flat_map(|sentence| sentence.windows(order)).filter(|&window| window == ngram).count() as u32;
                prop_assert_eq!(counts, Vec::from_iter(query.windows(order).map(count_by_scan)));
            }
        }
    }
}
