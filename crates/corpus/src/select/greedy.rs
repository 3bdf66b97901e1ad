//! Lazy greedy selection: scores only decrease, so a stale score is an upper bound of the current
//! one.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{FeatureDecayParams, SelectionPool};

/// Ordered by score; ties prefer the lower sentence index.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct HeapEntry {
    /// The bits of a non-negative `f64`, which have the same order as its value.
    score_bits: u64,
    sentence_index: Reverse<u32>,
}

/// A sentence, with its score at the time of its selection.
pub(super) struct SelectedSentence {
    pub score: f64,
    pub sentence_index: u32,
}

/// Scores with the same exponent and first three mantissa bits share a bucket.
fn get_bucket_index(score_bits: u64) -> usize {
    (score_bits >> 49) as usize
}

/// Yields the sentences of one part of the pool in selection order.
///
/// Only the best bucket is kept as a heap. Most sentences are rescored several times before they
/// are selected, and a heap of millions of entries would be dominated by cache misses.
pub(super) struct GreedySelector<'a> {
    pool: &'a SelectionPool<'a>,
    params: FeatureDecayParams,
    initial_weights: &'a [f64],
    feature_weights: Vec<f64>,
    selection_counts: Vec<u32>,
    /// Indexed by sentence length.
    length_factors: Vec<f64>,
    /// The sentence indices of the buckets below the one in `heap`.
    buckets: Vec<Vec<u32>>,
    heap: BinaryHeap<HeapEntry>,
}

impl<'a> GreedySelector<'a> {
    pub fn new(
        pool: &'a SelectionPool<'a>,
        sentence_indices: &[u32],
        initial_weights: &'a [f64],
        params: FeatureDecayParams,
    ) -> Self {
        let max_length = pool.lengths.iter().copied().max().unwrap_or(0);
        let mut selector = Self {
            pool,
            params,
            initial_weights,
            feature_weights: initial_weights.into(),
            selection_counts: vec![0; initial_weights.len()],
            length_factors: (0..=max_length)
                .map(|length| f64::from(length.max(1)).powf(-params.length_exponent))
                .collect(),
            buckets: vec![Vec::new(); get_bucket_index(f64::INFINITY.to_bits()) + 1],
            heap: BinaryHeap::new(),
        };
        for &sentence_index in sentence_indices.iter() {
            selector.enqueue_entry(selector.score_sentence(sentence_index));
        }
        selector
    }

    fn score_sentence(&self, sentence_index: u32) -> HeapEntry {
        let sum = self
            .pool
            .features
            .get(sentence_index)
            .iter()
            .fold(0.0, |sum, &feature| sum + self.feature_weights[feature as usize]);
        let score = sum * self.length_factors[self.pool.lengths[sentence_index as usize] as usize];
        HeapEntry { score_bits: score.to_bits(), sentence_index: Reverse(sentence_index) }
    }

    fn enqueue_entry(&mut self, entry: HeapEntry) {
        match self.buckets.get_mut(get_bucket_index(entry.score_bits)) {
            Some(bucket) => bucket.push(entry.sentence_index.0),
            None => self.heap.push(entry),
        }
    }

    fn decay_features(&mut self, sentence_index: u32) {
        for &feature in self.pool.features.get(sentence_index) {
            let feature = feature as usize;
            self.selection_counts[feature] += 1;
            if self.feature_weights[feature] > 0.0 {
                let selection_count = f64::from(self.selection_counts[feature]);
                let decay_factor = self.params.exponential_decay.powf(selection_count)
                    * (1.0 + selection_count).powf(-self.params.polynomial_decay);
                // Flush to zero: subnormal numbers are slow, and such a weight is negligible.
                self.feature_weights[feature] = if decay_factor < 1e-290 {
                    0.0
                } else {
                    self.initial_weights[feature] * decay_factor
                };
            }
        }
    }
}

impl Iterator for GreedySelector<'_> {
    type Item = SelectedSentence;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let Some(stale_entry) = self.heap.pop() else {
                for batch in self.buckets.pop()?.chunks(16) {
                    // Prefetch the sentences, so that their cache misses overlap.
                    let load_sentence = |checksum, &sentence_index: &u32| {
                        checksum
                            | self.pool.lengths[sentence_index as usize]
                            | self.pool.features.get(sentence_index).first().unwrap_or(&0)
                    };
                    std::hint::black_box(batch.iter().fold(0, load_sentence));
                    for &sentence_index in batch.iter() {
                        self.enqueue_entry(self.score_sentence(sentence_index));
                    }
                }
                continue;
            };
            let Reverse(sentence_index) = stale_entry.sentence_index;
            let current_entry = self.score_sentence(sentence_index);
            if current_entry == stale_entry {
                self.decay_features(sentence_index);
                let score = f64::from_bits(current_entry.score_bits);
                return Some(SelectedSentence { score, sentence_index });
            }
            self.enqueue_entry(current_entry);
        }
    }
}
