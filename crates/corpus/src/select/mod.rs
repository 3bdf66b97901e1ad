//! Feature decay selection (FDA5; Biçici and Yuret, 2015) and its parallel variant, parfwd.
//!
//! A sentence is scored by the weights of the task n-grams that it contains. Selecting it decays
//! those weights, so that the selection covers the task instead of repeating its most frequent
//! n-grams.

mod greedy;
mod task;

use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use rayon::prelude::*;

use self::greedy::{GreedySelector, SelectedSentence};
pub use self::task::{SelectionCandidate, SelectionTask};
use crate::PackedSentences;

/// The parameters of FDA5.
#[derive(Clone, Copy, Debug)]
pub struct FeatureDecayParams {
    /// i: the exponent of an n-gram's log inverse frequency in its initial weight.
    pub idf_exponent: f64,
    /// l: the exponent of an n-gram's order in its initial weight.
    pub order_exponent: f64,
    /// d, from 0 to 1: after k selections, an n-gram's weight is multiplied by d^k.
    pub exponential_decay: f64,
    /// c, non-negative: after k selections, an n-gram's weight is divided by (1 + k)^c.
    pub polynomial_decay: f64,
    /// s: a sentence's score is divided by length^s.
    pub length_exponent: f64,
}

impl Default for FeatureDecayParams {
    fn default() -> Self {
        Self {
            idf_exponent: 1.0,
            order_exponent: 1.0,
            exponential_decay: 0.5,
            polynomial_decay: 0.0,
            length_exponent: 1.0,
        }
    }
}

/// The size of the selection.
#[derive(Clone, Copy, Debug)]
pub enum SelectionBudget {
    /// A number of sentences.
    Sentences(u64),
    /// A number of words; the last sentence may exceed it.
    Words(u64),
}

/// The sentences to select from.
pub struct SelectionPool<'a> {
    task: &'a SelectionTask,
    /// The feature indices of the task n-grams in each sentence.
    features: PackedSentences,
    lengths: Vec<u32>,
}

impl<'a> SelectionPool<'a> {
    /// Creates an empty pool for `task`.
    pub fn new(task: &'a SelectionTask) -> Self {
        Self { task, features: PackedSentences::default(), lengths: Vec::new() }
    }

    /// Adds a sentence from [`SelectionTask::extract_candidate`].
    pub fn push(&mut self, candidate: &SelectionCandidate) {
        self.features.push(&candidate.features);
        self.lengths.push(candidate.length);
    }

    /// Returns the indices of the selected sentences, best first.
    ///
    /// If `part_count` is above 1, the pool is shuffled with `seed` and partitioned, each part gets
    /// an equal fraction of `budget`, and the selections are merged by score.
    pub fn select_sentences(
        &self,
        params: FeatureDecayParams,
        budget: SelectionBudget,
        part_count: usize,
        seed: u64,
    ) -> Vec<u32> {
        let mut sentence_indices = Vec::from_iter(0..self.lengths.len() as u32);
        if part_count > 1 {
            sentence_indices.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        }
        let (SelectionBudget::Sentences(total) | SelectionBudget::Words(total)) = budget;
        let get_cost = |sentence_index: u32| {
            if matches!(budget, SelectionBudget::Words(_)) {
                self.lengths[sentence_index as usize].into()
            } else {
                1
            }
        };
        let initial_weights = self.compute_initial_weights(params);
        let select_from_part = |part_index: usize| {
            let mut part_indices = Vec::from_iter(
                sentence_indices.iter().copied().skip(part_index).step_by(part_count),
            );
            part_indices.sort_unstable();
            let mut remaining_budget =
                (total + (part_count - 1 - part_index) as u64) / part_count as u64;
            let mut consume_budget =
                |&SelectedSentence { sentence_index, .. }: &SelectedSentence| {
                    let has_budget = remaining_budget > 0;
                    remaining_budget = remaining_budget.saturating_sub(get_cost(sentence_index));
                    has_budget
                };
            Vec::from_iter(
                GreedySelector::new(self, &part_indices, &initial_weights, params)
                    .take_while(&mut consume_budget),
            )
        };
        let mut selections: Vec<SelectedSentence> =
            (0..part_count).into_par_iter().flat_map_iter(select_from_part).collect();
        selections.sort_by(|a, b| b.score.total_cmp(&a.score));
        selections.into_iter().map(|selection| selection.sentence_index).collect()
    }

    fn compute_initial_weights(&self, params: FeatureDecayParams) -> Vec<f64> {
        let mut counts = vec![0u64; self.task.orders.len()];
        for &feature in self.features.words().iter() {
            counts[feature as usize] += 1;
        }
        let word_count: f64 = self.lengths.iter().map(|&length| f64::from(length)).sum();
        let compute_weight = |(&count, &order): (&u64, &u8)| {
            (word_count / count.max(1) as f64).ln().max(0.0).powf(params.idf_exponent)
                * f64::from(order).powf(params.order_exponent)
        };
        counts.iter().zip(&self.task.orders).map(compute_weight).collect()
    }
}

#[cfg(test)]
mod tests {
    use editcast_text::{Key, combine_keys};
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    /// Applies the FDA5 formulas directly, rescoring every sentence for each selection.
    fn select_by_reference_implementation(
        task: &[Vec<Key>],
        pool: &[Vec<Key>],
        params: FeatureDecayParams,
        count: usize,
    ) -> Vec<u32> {
        let extract_ngrams = |words: &[Key]| {
            Vec::from_iter(
                (0..words.len())
                    .flat_map(|position| {
                        (position + 1..=words.len().min(position + 3)).map(move |end| position..end)
                    })
                    .map(|range| words[range].to_vec()),
            )
        };
        let count_occurrences = |ngram: &[Key], sentences: &mut dyn Iterator<Item = &Vec<Key>>| {
            sentences
                .flat_map(|sentence| sentence.windows(ngram.len()))
                .filter(|&window| window == ngram)
                .count() as f64
        };
        let word_count = pool.iter().map(Vec::len).sum::<usize>() as f64;
        let mut selected_indices: Vec<u32> = Vec::new();
        while selected_indices.len() < count.min(pool.len()) {
            let compute_weight = |ngram: &Vec<Key>| {
                let k = count_occurrences(
                    ngram,
                    &mut selected_indices
                        .iter()
                        .map(|&sentence_index| &pool[sentence_index as usize]),
                );
                let initial_weight = (word_count / count_occurrences(ngram, &mut pool.iter()))
                    .ln()
                    .powf(params.idf_exponent)
                    * (ngram.len() as f64).powf(params.order_exponent);
                initial_weight
                    * (params.exponential_decay.powf(k) * (1.0 + k).powf(-params.polynomial_decay))
            };
            let compute_score = |sentence_index: u32| {
                let sentence = &pool[sentence_index as usize];
                let sum = extract_ngrams(sentence)
                    .iter()
                    .filter(|ngram| count_occurrences(ngram, &mut task.iter()) > 0.0)
                    .fold(0.0, |sum, ngram| sum + compute_weight(ngram));
                sum * (sentence.len().max(1) as f64).powf(-params.length_exponent)
            };
            let remaining_indices = (0..pool.len() as u32)
                .rev()
                .filter(|sentence_index| !selected_indices.contains(sentence_index));
            selected_indices.push(
                remaining_indices
                    .max_by(|&a, &b| compute_score(a).total_cmp(&compute_score(b)))
                    .unwrap(),
            );
        }
        selected_indices
    }

    fn generate_sentences(count: usize) -> impl Strategy<Value = Vec<Vec<Key>>> {
        vec(vec((0..6u64).prop_map(|word| combine_keys(word, 1)), 0..7), 1..count)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 60, ..<_>::default() })]

        #[test]
        fn selection_matches_reference_implementation(tasks in generate_sentences(4), lines in generate_sentences(25), polynomial_decay in 0..2u8, part_count in 2..4usize) {
            let mut task = SelectionTask::new(3);
            for words in &tasks {
                task.push(&[words]);
            }
            let mut pool = SelectionPool::new(&task);
            for words in &lines {
                pool.push(&task.extract_candidate(&[words]));
            }
            let params = FeatureDecayParams { polynomial_decay: polynomial_decay.into(), ..FeatureDecayParams::default() };
            prop_assert_eq!(pool.select_sentences(params, SelectionBudget::Sentences(12), 1, 0), select_by_reference_implementation(&tasks, &lines, params, 12));
            let parallel_selection = std::collections::BTreeSet::from_iter(pool.select_sentences(params, SelectionBudget::Sentences(7), part_count, 0));
            prop_assert_eq!(parallel_selection.len(), lines.len().min(7));
        }
    }
}
