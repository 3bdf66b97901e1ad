//! Sparse vectors of words or n-grams, for measuring overlap.

use editcast_text::{Key, combine_keys};

/// Pairs of a key and a weight, sorted by key.
#[derive(Clone, Debug, Default)]
pub(crate) struct SparseVector(Vec<(Key, f64)>);

/// Hashes each n-gram of `order` consecutive `items`.
pub(crate) fn hash_ngrams<T: Copy + Into<Key>>(
    items: &[T],
    order: usize,
) -> impl Iterator<Item = Key> {
    items
        .windows(order)
        .map(|ngram| ngram.iter().fold(1, |key, &item| combine_keys(key, item.into())))
}

impl SparseVector {
    /// The count vector of `keys`.
    pub fn from_keys(keys: impl Iterator<Item = Key>) -> Self {
        let mut keys = Vec::from_iter(keys);
        keys.sort_unstable();
        Self(keys.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as f64)).collect())
    }

    /// Sums the weights of equal keys.
    pub fn from_entries(entries: impl Iterator<Item = (Key, f64)>) -> Self {
        let mut entries = Vec::from_iter(entries);
        entries.sort_by_key(|&(key, _)| key);
        Self(
            entries
                .chunk_by(|(key, _), (next_key, _)| key == next_key)
                .map(|run| (run[0].0, run.iter().map(|(_, weight)| weight).sum()))
                .collect(),
        )
    }

    /// The number of distinct keys.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter_weights(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|&(_, weight)| weight)
    }

    pub fn sum_weights(&self) -> f64 {
        self.iter_weights().sum()
    }

    /// Sums `combine_weights` over the keys that both vectors have.
    pub fn sum_over_shared_keys(
        &self,
        other: &SparseVector,
        combine_weights: impl Fn(f64, f64) -> f64,
    ) -> f64 {
        let mut self_index = 0;
        let mut other_index = 0;
        let mut sum = 0.0;
        while let Some(&(self_key, self_weight)) = self.0.get(self_index)
            && let Some(&(other_key, other_weight)) = other.0.get(other_index)
        {
            if self_key == other_key {
                sum += combine_weights(self_weight, other_weight);
            }
            self_index += usize::from(self_key <= other_key);
            other_index += usize::from(other_key <= self_key);
        }
        sum
    }

    /// The cosine similarity, which is 0 if either vector is empty.
    pub fn compute_cosine(&self, other: &SparseVector) -> f64 {
        let sum_squares = |vector: &SparseVector| {
            vector.iter_weights().map(|weight| weight * weight).sum::<f64>()
        };
        self.sum_over_shared_keys(other, |x, y| x * y)
            / (sum_squares(self) * sum_squares(other)).sqrt().max(1e-12)
    }
}
