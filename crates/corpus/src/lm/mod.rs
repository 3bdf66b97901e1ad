//! Back-off n-gram language models: estimation, file formats and scoring.

mod arpa;
mod error;
mod file;
mod kneser_ney;
#[cfg(test)]
mod tests;

use std::{ops::AddAssign, sync::Arc};

use editcast_text::Key;

pub use self::{arpa::ArpaReader, error::LanguageModelError, file::is_model_file};
use crate::{
    Vocabulary,
    mapped_array::MappedArray,
    ngrams::push_padded_sentence,
    trie::{ABSENT_NODE, Trie},
};

/// A language model. Probabilities are base-10 logarithms, as in ARPA files.
#[derive(Debug)]
pub struct LanguageModel {
    vocabulary: Arc<Vocabulary>,
    trie: Arc<Trie>,
    /// Indexed by order - 1. NaN marks a placeholder n-gram that exists only as a suffix of longer
    /// ones.
    probabilities: Vec<MappedArray<f32>>,
    /// Indexed by order - 1, without the highest order.
    backoffs: Vec<MappedArray<f32>>,
    /// Whether the model reads sentences right to left.
    pub is_backward: bool,
    /// Whether the model was trained on lowercased text, and so expects lowercased input.
    pub is_lowercased: bool,
    /// Whether the model was trained on text split at spaces, and so expects pre-tokenized input.
    pub is_tokenized: bool,
}

/// The score of one sentence, or the sum over several.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LanguageModelScore {
    /// The base-10 logarithm of the probability.
    pub log10_probability: f64,
    /// The number of predicted tokens, including the end of each sentence.
    pub token_count: u64,
    /// The number of out-of-vocabulary tokens.
    pub unknown_count: u64,
}

impl LanguageModelScore {
    /// Returns the perplexity including out-of-vocabulary tokens, or 1 if there are no tokens.
    pub fn compute_perplexity(&self) -> f64 {
        10f64.powf(-self.log10_probability / self.token_count.max(1) as f64)
    }
}

impl AddAssign for LanguageModelScore {
    fn add_assign(&mut self, other: Self) {
        self.log10_probability += other.log10_probability;
        self.token_count += other.token_count;
        self.unknown_count += other.unknown_count;
    }
}

impl LanguageModel {
    /// The number of n-grams of each order.
    pub fn count_ngrams(&self) -> Vec<usize> {
        self.probabilities
            .iter()
            .map(|column| column.iter().filter(|probability| !probability.is_nan()).count())
            .collect()
    }

    /// Returns the log-probability of each word in the model's reading order and of the sentence
    /// end, and the number of out-of-vocabulary words.
    pub fn score_words(&self, sentence: &[Key]) -> (Vec<f32>, u64) {
        let mut words = Vec::with_capacity(sentence.len() + 2);
        push_padded_sentence(
            &mut words,
            sentence.iter().map(|&key| self.vocabulary.get_id(key)),
            self.is_backward,
        );
        let nodes = self.trie.find_nodes(&words);
        let get_node = |order: usize, position: usize| {
            Some(nodes[order * words.len() + position]).filter(|&node| node != ABSENT_NODE)
        };
        let score_position = |position: usize| {
            let mut backoff = 0.0;
            for order in (1..self.trie.get_max_order()).rev() {
                match get_node(order, position).map(|node| self.probabilities[order][node as usize])
                {
                    Some(probability) if !probability.is_nan() => return backoff + probability,
                    _ => {
                        backoff += get_node(order - 1, position - 1)
                            .map_or(0.0, |context| self.backoffs[order - 1][context as usize])
                    }
                }
            }
            backoff + self.probabilities[0][words[position] as usize]
        };
        (
            (1..words.len()).map(score_position).collect(),
            words.iter().filter(|&&word| word == Vocabulary::UNKNOWN).count() as u64,
        )
    }

    /// Returns the total score of `sentence`.
    pub fn score_sentence(&self, sentence: &[Key]) -> LanguageModelScore {
        let (scores, unknown_count) = self.score_words(sentence);
        LanguageModelScore {
            log10_probability: scores.iter().map(|&score| f64::from(score)).sum(),
            token_count: scores.len() as u64,
            unknown_count,
        }
    }
}
