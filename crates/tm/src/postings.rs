//! An inverted index from word unigrams or bigrams to the units that have them.

use std::iter;

use crate::normalization::WordHash;

/// Pads a text at both ends, so that its first and last word are each in two bigrams.
const BOUNDARY_HASH: WordHash = 0;
const MAX_BUCKET_BITS: u32 = 21;

/// Yields the key of each word.
pub(crate) fn iter_unigrams(words: &[WordHash]) -> impl Iterator<Item = u64> {
    words.iter().map(|&word| word.into())
}

/// Yields the keys of the `words.len() + 1` bigrams of the padded text.
pub(crate) fn iter_bigrams(words: &[WordHash]) -> impl Iterator<Item = u64> {
    let first_words = iter::once(&BOUNDARY_HASH).chain(words);
    let second_words = words.iter().chain([&BOUNDARY_HASH]);
    first_words
        .zip(second_words)
        .map(|(&first, &second)| u64::from(first) << 32 | u64::from(second))
}

/// Posting lists in compressed sparse row form. Keys are hashed to buckets and not stored, so a
/// collision only adds candidates.
pub(crate) struct Postings {
    bucket_bits: u32,
    /// The start of each bucket in `unit_indices`, and the end of the last.
    bucket_starts: Vec<u32>,
    unit_indices: Vec<u32>,
}

impl Postings {
    /// Indexes the keys that `iter_keys` yields for each unit index below `unit_count`.
    pub fn build<Keys: Iterator<Item = u64>>(
        unit_count: usize,
        iter_keys: impl Fn(usize) -> Keys,
    ) -> Self {
        let bucket_bits = (unit_count.max(1).ilog2() + 4).min(MAX_BUCKET_BITS);
        let mut bucket_starts = vec![0; (1 << bucket_bits) + 1];
        for key in (0..unit_count).flat_map(&iter_keys) {
            bucket_starts[compute_bucket(key, bucket_bits)] += 1;
        }
        let mut posting_count = 0;
        for start in &mut bucket_starts {
            posting_count += *start;
            *start = posting_count;
        }
        // Each bucket is filled from its end, which leaves it ascending and its offset at its start.
        let mut unit_indices = vec![0; posting_count as usize];
        for unit_index in (0..unit_count).rev() {
            for key in iter_keys(unit_index) {
                let start = &mut bucket_starts[compute_bucket(key, bucket_bits)];
                *start -= 1;
                unit_indices[*start as usize] = unit_index as u32;
            }
        }
        Self { bucket_bits, bucket_starts, unit_indices }
    }

    /// Returns a superset of the units that have `key`, in ascending order.
    pub fn get_units(&self, key: u64) -> &[u32] {
        let bucket = compute_bucket(key, self.bucket_bits);
        let start = self.bucket_starts[bucket] as usize;
        let end = self.bucket_starts[bucket + 1] as usize;
        &self.unit_indices[start..end]
    }
}

/// Fibonacci hashing.
fn compute_bucket(key: u64, bucket_bits: u32) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - bucket_bits)) as usize
}
