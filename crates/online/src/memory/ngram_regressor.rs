//! An online regression of HTER on the hashed words and bigrams of the source and the MT.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_features::{FeatureSink, TokenizedPair, lexical};
use editcast_learn::HashedWeights;
use editcast_text::{Key, combine_keys};

const INTERCEPT_LEARNING_RATE: f64 = 0.01;

/// Unlike the word tagger, this regressor also learns from the source's n-grams.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(super) struct OnlineNgramRegressor {
    weights: HashedWeights,
    /// A moving average of the HTER, so that the weights model only deviations from it.
    intercept: f64,
}

/// The regressor's inputs and outputs for one segment.
pub(super) struct NgramScores {
    source: TextScore,
    mt: TextScore,
}

/// The n-gram keys of one text, and their length-normalized weight sum.
struct TextScore {
    keys: Vec<Key>,
    score: f64,
}

impl Default for OnlineNgramRegressor {
    fn default() -> Self {
        Self { weights: HashedWeights::new(18, 0.1), intercept: 0.25 }
    }
}

impl OnlineNgramRegressor {
    pub fn score_pair(&self, pair: &TokenizedPair, scope: Key) -> NgramScores {
        let [source, mt] = lexical::compute_word_ngram_keys(pair).map(|mut keys| {
            for key in &mut keys {
                *key = combine_keys(scope, *key);
            }
            let score = self.weights.sum_weights(&keys) / (keys.len().max(1) as f64).powf(0.75);
            TextScore { keys, score }
        });
        NgramScores { source, mt }
    }

    pub fn learn(&mut self, ngram_scores: &NgramScores, hter: f64) {
        let error = hter - (self.intercept + ngram_scores.source.score + ngram_scores.mt.score);
        self.intercept += INTERCEPT_LEARNING_RATE * error;
        self.weights.update_weights(&ngram_scores.source.keys, error);
        self.weights.update_weights(&ngram_scores.mt.keys, error);
    }
}

impl NgramScores {
    pub fn add_features(&self, sink: &mut impl FeatureSink) {
        sink.add_feature(
            "source_bag",
            "Output of an online HTER regression on the source's words and bigrams.",
            self.source.score,
        );
        sink.add_feature(
            "mt_bag",
            "Output of an online HTER regression on the MT's words and bigrams.",
            self.mt.score,
        );
    }
}
