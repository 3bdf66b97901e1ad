//! Word alignment with IBM Model 1 and with the diagonal Model 2 of Dyer et al. (2013).
//!
//! Each target word is aligned to one source word or to the null word. For the reverse direction,
//! swap source and target.

mod diagonal;
mod symmetrize;
#[cfg(test)]
mod tests;
mod train;

use borsh::{BorshDeserialize, BorshSerialize};

use self::diagonal::DiagonalPrior;
pub use self::symmetrize::symmetrize_links;
use crate::WordId;

/// The translation probability of two words that never co-occurred.
const UNSEEN_PAIR_PROBABILITY: f32 = 1e-9;

/// The alignment model to train.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IbmModel {
    /// A uniform prior over positions, and maximum likelihood estimation.
    Model1,
    /// A diagonal prior over positions, and a sparse Dirichlet prior that stops rare words from
    /// attracting too many links.
    Model2,
}

/// A 0-based source position and a 0-based target position.
pub type AlignmentLink = (u16, u16);

/// The translation probabilities of one target word.
#[derive(Clone, Default, BorshSerialize, BorshDeserialize)]
struct TranslationRow {
    /// The co-occurring source words, in ascending order.
    sources: Vec<WordId>,
    /// p(target | source) for each of `sources`.
    probabilities: Vec<f32>,
    /// p(target | null word).
    null_probability: f32,
}

/// A trained word alignment model.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Aligner {
    /// Indexed by target word id.
    rows: Vec<TranslationRow>,
    prior: DiagonalPrior,
    source_vocabulary_size: usize,
}

/// The alignment scores of one target word.
#[derive(Clone, Copy, Debug)]
pub struct WordAlignment {
    /// The most probable source position, or `None` for the null word.
    pub source_position: Option<u16>,
    /// The probability of the word, summed over all alignments.
    pub probability: f64,
    /// The maximum of p(target | source) over the words of the source sentence.
    pub max_translation_probability: f64,
    /// The entropy of the posterior over source positions, in nats.
    pub entropy: f64,
}

/// Returns the first position with the maximum weight, or `None` if none exceeds `null_weight`.
#[inline]
fn find_best_position(null_weight: f32, weights: &[f32]) -> Option<u16> {
    let mut best_position = None;
    let mut max_weight = null_weight;
    for (position, &weight) in weights.iter().enumerate() {
        if weight > max_weight {
            best_position = Some(position as u16);
            max_weight = weight;
        }
    }
    best_position
}

impl TranslationRow {
    fn get_probability(&self, source: WordId) -> f32 {
        // The index of an id is at most its value, and frequent words have low ids.
        let candidates = &self.sources[..self.sources.len().min(source as usize + 1)];
        candidates
            .binary_search(&source)
            .map_or(UNSEEN_PAIR_PROBABILITY, |index| self.probabilities[index])
    }
}

impl Aligner {
    /// Scores each word of `target`. The ids must be those of the training corpora.
    pub fn score_target_words(&self, source: &[WordId], target: &[WordId]) -> Vec<WordAlignment> {
        let mut translations = Vec::new();
        let mut weights = Vec::new();
        let score_word = |(position, &word): (usize, &WordId)| {
            let row = &self.rows[word as usize];
            translations.clear();
            translations.extend(source.iter().map(|&word| row.get_probability(word)));
            let null_weight = row.null_probability
                * self.prior.compute_link_weights(
                    position,
                    target.len(),
                    translations.iter().copied(),
                    &mut weights,
                );
            let iter_weights =
                || weights.iter().chain([&null_weight]).map(|&weight| f64::from(weight));
            let probability = iter_weights().sum::<f64>().max(1e-30);
            WordAlignment {
                source_position: find_best_position(null_weight, &weights),
                probability,
                max_translation_probability: translations
                    .iter()
                    .copied()
                    .fold(UNSEEN_PAIR_PROBABILITY, f32::max)
                    .into(),
                entropy: iter_weights()
                    .map(|weight| weight / probability)
                    .filter(|&posterior| posterior > 1e-6)
                    .map(|posterior| -posterior * posterior.ln())
                    .sum(),
            }
        };
        target.iter().enumerate().map(score_word).collect()
    }

    /// Returns the links of a sentence pair, ordered by target position.
    pub fn align_pair(&self, source: &[WordId], target: &[WordId]) -> Vec<AlignmentLink> {
        self.score_target_words(source, target)
            .iter()
            .zip(0..)
            .filter_map(|(word, position)| Some((word.source_position?, position)))
            .collect()
    }

    /// Removes the entries with a probability of at most `min_probability`, which are most of the
    /// table.
    pub fn prune_translations(&mut self, min_probability: f32) {
        for TranslationRow { sources, probabilities, .. } in &mut self.rows {
            let kept_entries = sources
                .iter()
                .zip(&*probabilities)
                .filter(|(_, probability)| **probability > min_probability);
            (*sources, *probabilities) = kept_entries.unzip();
        }
    }

    /// Returns for each source word id its translations with a probability above `min_probability`.
    pub fn collect_translations(&self, min_probability: f32) -> Vec<Vec<(WordId, f32)>> {
        let mut translations = vec![Vec::new(); self.source_vocabulary_size];
        for (row, target) in self.rows.iter().zip(0..) {
            for (&source, &probability) in row
                .sources
                .iter()
                .zip(&row.probabilities)
                .filter(|(_, probability)| **probability > min_probability)
            {
                translations[source as usize].push((target, probability));
            }
        }
        translations
    }
}
