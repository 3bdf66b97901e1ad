//! N-gram overlap metrics between two sentences: BLEU, NIST, F1, Dice and tf-idf cosine.

use std::array;

use editcast_corpus::WordId;

use crate::{SparseVector, resources::LanguageResources, sparse_vector::hash_ngrams};

const MAX_NGRAM_ORDER: usize = 4;

/// The n-gram vectors of a sentence, indexed by order minus 1.
pub(super) struct NgramProfile {
    counts: [SparseVector; MAX_NGRAM_ORDER],
    /// Each n-gram's count times the summed IDF of its words.
    idf_weights: [SparseVector; MAX_NGRAM_ORDER],
}

/// The n-gram counts of one order.
pub(super) struct MatchCounts {
    pub match_count: f64,
    pub ngram_count: f64,
}

/// BLEU without the brevity penalty, with add-one smoothing for orders above 1.
pub(super) fn compute_smoothed_bleu(counts_by_order: impl Iterator<Item = MatchCounts>) -> f64 {
    let compute_precision = |(index, MatchCounts { match_count, ngram_count }): (usize, _)| {
        let smoothing = f64::from(index > 0);
        (match_count + smoothing) / (ngram_count + smoothing).max(1.0)
    };
    counts_by_order
        .take(MAX_NGRAM_ORDER)
        .enumerate()
        .map(compute_precision)
        .product::<f64>()
        .powf(1.0 / MAX_NGRAM_ORDER as f64)
}

impl NgramProfile {
    pub fn new(words: &[WordId], resources: &LanguageResources) -> Self {
        let idfs = Vec::from_iter(words.iter().map(|&word| resources.compute_idf(word)));
        let compute_idf_weights = |order| {
            SparseVector::from_entries(
                hash_ngrams(words, order)
                    .zip(idfs.windows(order).map(|window| window.iter().sum())),
            )
        };
        Self {
            counts: array::from_fn(|index| SparseVector::from_keys(hash_ngrams(words, index + 1))),
            idf_weights: array::from_fn(|index| compute_idf_weights(index + 1)),
        }
    }

    fn count_words(&self) -> f64 {
        self.counts[0].sum_weights()
    }

    fn count_matches(&self, other: &NgramProfile, index: usize) -> f64 {
        self.counts[index].sum_over_shared_keys(&other.counts[index], f64::min)
    }

    pub fn compute_bleu(&self, reference: &NgramProfile) -> f64 {
        let brevity_penalty =
            (1.0 - reference.count_words() / self.count_words().max(1.0)).min(0.0).exp();
        let counts_by_order = (0..MAX_NGRAM_ORDER).map(|index| MatchCounts {
            match_count: self.count_matches(reference, index),
            ngram_count: self.counts[index].sum_weights(),
        });
        brevity_penalty * compute_smoothed_bleu(counts_by_order)
    }

    /// A variant of the NIST score, in which a match's information weight is the mean IDF of its
    /// words.
    pub fn compute_nist(&self, reference: &NgramProfile) -> f64 {
        let score_order = |index: usize| {
            let information = self.idf_weights[index]
                .sum_over_shared_keys(&reference.idf_weights[index], f64::min);
            information / (index + 1) as f64 / self.counts[index].sum_weights().max(1.0)
        };
        // NIST's brevity penalty is 0.5 at two thirds of the reference length.
        let log_length_ratio =
            (self.count_words().max(1.0) / reference.count_words().max(1.0)).min(1.0).ln();
        (0..MAX_NGRAM_ORDER).map(score_order).sum::<f64>()
            * (-4.216 * log_length_ratio * log_length_ratio).exp()
    }

    /// F1 over unigrams and bigrams.
    pub fn compute_f1(&self, other: &NgramProfile) -> f64 {
        let count_ngrams = |profile: &NgramProfile| {
            profile.counts[0].sum_weights() + profile.counts[1].sum_weights()
        };
        2.0 * (self.count_matches(other, 0) + self.count_matches(other, 1))
            / (count_ngrams(self) + count_ngrams(other)).max(1.0)
    }

    /// The Dice coefficient of the two sets of words.
    pub fn compute_dice(&self, other: &NgramProfile) -> f64 {
        let self_counts = &self.counts[0];
        let other_counts = &other.counts[0];
        2.0 * self_counts.sum_over_shared_keys(other_counts, |_, _| 1.0)
            / (self_counts.len() + other_counts.len()).max(1) as f64
    }

    pub fn compute_tf_idf_cosine(&self, other: &NgramProfile) -> f64 {
        self.idf_weights[0].compute_cosine(&other.idf_weights[0])
    }

    /// The initial score that feature decay selection would give `other`: the IDF weight of the
    /// shared n-grams up to trigrams, per word of `other`.
    pub fn compute_decay_score(&self, other: &NgramProfile) -> f64 {
        let order_scores = (0..3).map(|index| {
            self.idf_weights[index]
                .sum_over_shared_keys(&other.idf_weights[index], |_, other_weight| other_weight)
        });
        order_scores.sum::<f64>() / other.count_words().max(1.0)
    }
}

#[cfg(test)]
mod tests {
    use editcast_corpus::Corpus;

    use super::*;
    use crate::ResourceSet;

    #[test]
    fn overlap_metrics_match_hand_computed_values() {
        let mut text = Corpus::default();
        text.push((1..9).map(|key| (key, "w")));
        let resources = LanguageResources::new(&text, ResourceSet::Quest, &None);
        let [hypothesis, reference] =
            [&[3, 4, 5, 6][..], &[3, 4, 5, 7, 8]].map(|words| NgramProfile::new(words, &resources));
        let expected_bleu =
            (-0.25f64).exp() * (3.0 / 4.0 * 3.0 / 4.0 * 2.0 / 3.0 * 1.0 / 2.0f64).powf(0.25);
        assert!((hypothesis.compute_bleu(&reference) - expected_bleu).abs() < 1e-12);
        assert_eq!(hypothesis.compute_bleu(&hypothesis), 1.0);
        assert_eq!(hypothesis.compute_f1(&reference), 10.0 / 16.0);
        assert_eq!(hypothesis.compute_dice(&reference), 6.0 / 9.0);
    }
}
