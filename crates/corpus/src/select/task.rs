//! The n-grams that a selection should cover.

use std::collections::HashMap;

use editcast_text::{Key, combine_keys};
use foldhash::fast::FixedState;

/// Maps the n-grams of the task sentences to feature indices. Source and target n-grams are
/// distinct.
pub struct SelectionTask {
    max_order: usize,
    feature_indices: HashMap<Key, u32, FixedState>,
    pub(super) orders: Vec<u8>,
    side_count: usize,
}

/// A pool sentence, reduced to its task n-grams and its length.
pub struct SelectionCandidate {
    pub(super) features: Vec<u32>,
    pub(super) length: u32,
}

impl SelectionCandidate {
    /// Whether the sentence contains any task n-gram.
    pub fn is_relevant(&self) -> bool {
        !self.features.is_empty()
    }
}

/// Calls `visit` with the key and order of each n-gram, and stops extending an n-gram for which it
/// returns false.
fn for_each_ngram(sides: &[&[Key]], max_order: usize, mut visit: impl FnMut(Key, u8) -> bool) {
    for (words, side) in sides.iter().zip(0..) {
        for start in 0..words.len() {
            let mut key = side;
            for (&word, order) in words[start..].iter().take(max_order).zip(1..) {
                key = combine_keys(key, word);
                if !visit(key, order) {
                    break;
                }
            }
        }
    }
}

impl SelectionTask {
    /// Creates an empty task with n-grams up to `max_order`.
    pub fn new(max_order: usize) -> Self {
        Self { max_order, feature_indices: HashMap::default(), orders: Vec::new(), side_count: 0 }
    }

    /// Adds a sentence. `sides` has its source, and optionally its target.
    pub fn push(&mut self, sides: &[&[Key]]) {
        self.side_count = self.side_count.max(sides.len());
        for_each_ngram(sides, self.max_order, |key, order| {
            self.feature_indices.entry(key).or_insert_with(|| {
                self.orders.push(order);
                self.orders.len() as u32 - 1
            });
            true
        });
    }

    /// 1 if the task has only sources, 2 if it has targets too, and 0 if it is empty.
    pub fn side_count(&self) -> usize {
        self.side_count
    }

    /// Extracts the task n-grams of a pool sentence, ignoring the sides that the task lacks.
    pub fn extract_candidate(&self, sides: &[&[Key]]) -> SelectionCandidate {
        let sides = &sides[..sides.len().min(self.side_count)];
        let length: usize = sides.iter().map(|words| words.len()).sum();
        let mut features = Vec::with_capacity(2 * length);
        for_each_ngram(sides, self.max_order, |key, _| {
            let Some(&feature_index) = self.feature_indices.get(&key) else { return false };
            features.push(feature_index);
            true
        });
        SelectionCandidate { features, length: length as u32 }
    }
}
