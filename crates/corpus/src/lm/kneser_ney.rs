//! Interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998), as KenLM defines it.

use rayon::prelude::*;

use super::LanguageModel;
use crate::{NgramCounts, Vocabulary, mapped_array::MappedArray};

/// The discounts for a corpus that is too small or repetitive to estimate them, as in KenLM.
const FALLBACK_DISCOUNTS: [f32; 4] = [0.0, 0.5, 1.0, 1.5];
/// ARPA's representation of log10(0).
const LOG_ZERO: f32 = -99.0;

/// Estimates the discounts for counts of 0, 1, 2, and 3 or more.
fn estimate_discounts(counts: &[u32]) -> [f32; 4] {
    let mut count_of_counts = [0u64; 6];
    for &count in counts.iter() {
        count_of_counts[count.min(5) as usize] += 1;
    }
    let count_of_counts = count_of_counts.map(|ngram_count| ngram_count as f64);
    let y = count_of_counts[1] / (count_of_counts[1] + 2.0 * count_of_counts[2]);
    let compute_discount = |k: usize| {
        (k as f64 - (k + 1) as f64 * y * count_of_counts[k + 1] / count_of_counts[k]) as f32
    };
    let estimated_discounts = [0.0, compute_discount(1), compute_discount(2), compute_discount(3)];
    let is_usable =
        (1..4).all(|k| estimated_discounts[k] > 0.0 && estimated_discounts[k] <= k as f32);
    if is_usable { estimated_discounts } else { FALLBACK_DISCOUNTS }
}

/// Sums over the n-grams that share one context.
#[derive(Clone, Copy, Default)]
struct ContextTotals {
    count: f64,
    discount: f64,
}

impl NgramCounts {
    /// Below the highest order, the adjusted count of an n-gram is its number of distinct preceding
    /// words. An n-gram at the start of a sentence has none, and keeps its raw count.
    fn compute_adjusted_counts(&self, order_index: usize) -> Vec<u32> {
        let mut counts = self.counts[order_index].clone();
        for (node, extensions) in self
            .trie
            .levels
            .get(order_index)
            .into_iter()
            .flat_map(|level| level.iter_extension_ranges())
        {
            if !extensions.is_empty() {
                counts[node] = extensions.len() as u32;
            }
        }
        if order_index == 0 {
            counts[Vocabulary::START as usize] = 0;
        }
        counts
    }

    /// Returns, for one order, the discounted probability of each n-gram given its context, and the
    /// back-off weight of each context.
    fn compute_discounted_probabilities(&self, order_index: usize) -> (Vec<f32>, Vec<f32>) {
        let counts = self.compute_adjusted_counts(order_index);
        let discounts = estimate_discounts(&counts);
        let get_discount = |count: u32| discounts[count.min(3) as usize];
        let contexts = order_index.checked_sub(1).map(|lower_index| &self.contexts[lower_index]);
        let get_context = |node: usize| contexts.map_or(0, |contexts| contexts[node] as usize);
        let context_count =
            order_index.checked_sub(1).map_or(1, |lower_index| self.counts[lower_index].len());
        let mut totals = vec![ContextTotals::default(); context_count];
        for (node, &count) in counts.iter().enumerate() {
            let total = &mut totals[get_context(node)];
            total.count += f64::from(count);
            total.discount += f64::from(get_discount(count));
        }
        let compute_probability = |(node, &count): (usize, &u32)| {
            (count as f32 - get_discount(count)) / totals[get_context(node)].count.max(1.0) as f32
        };
        let compute_backoff = |total: &ContextTotals| {
            if total.count > 0.0 { (total.discount / total.count) as f32 } else { 1.0 }
        };
        (
            counts.par_iter().enumerate().map(compute_probability).collect(),
            totals.par_iter().map(compute_backoff).collect(),
        )
    }
}

impl LanguageModel {
    /// Estimates a model with the maximum order of `ngrams`.
    pub fn estimate(ngrams: &NgramCounts) -> Self {
        let orders = (0..ngrams.trie.get_max_order())
            .into_par_iter()
            .map(|order_index| ngrams.compute_discounted_probabilities(order_index));
        let (mut probabilities, mut backoffs): (Vec<Vec<f32>>, Vec<Vec<f32>>) = orders.unzip();
        // The uniform distribution covers every word except `<s>`, including `<unk>`.
        let uniform_probability = backoffs.remove(0)[0] / (ngrams.vocabulary.get_size() - 1) as f32;
        for probability in probabilities[0].iter_mut() {
            *probability += uniform_probability;
        }
        for (order_index, level) in ngrams.trie.levels.iter().enumerate() {
            let (lower_orders, higher_orders) = probabilities.split_at_mut(order_index + 1);
            let suffix_probabilities = &lower_orders[order_index];
            let order_probabilities = &mut higher_orders[0];
            let contexts = &ngrams.contexts[order_index];
            let context_backoffs = &backoffs[order_index];
            for (suffix, extensions) in level.iter_extension_ranges() {
                for node in extensions {
                    order_probabilities[node] +=
                        context_backoffs[contexts[node] as usize] * suffix_probabilities[suffix];
                }
            }
        }
        for column in probabilities.iter_mut().chain(&mut backoffs) {
            column.par_iter_mut().for_each(|value| *value = value.log10().clamp(LOG_ZERO, 0.0));
        }
        probabilities[0][Vocabulary::START as usize] = LOG_ZERO;
        Self {
            vocabulary: ngrams.vocabulary.clone(),
            trie: ngrams.trie.clone(),
            probabilities: probabilities.into_iter().map(MappedArray::Owned).collect(),
            backoffs: backoffs.into_iter().map(MappedArray::Owned).collect(),
            is_backward: ngrams.is_backward,
            is_lowercased: false,
            is_tokenized: false,
        }
    }
}
