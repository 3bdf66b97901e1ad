//! Word-level prediction: from the extracted features of each MT word to its probability of being
//! edited.

use editcast_features::{confidence, logprobs, word_features};
use editcast_learn::{
    OnlineLogistic,
    batch::{Mlp, StandardScaler},
    logit,
};
use editcast_tensor::Matrix;

use crate::extractors::{ExtractedFeatures, SegmentInput};

/// An MLP that refines the hashed tagger's output for a word with neighbor, lexical and corpus
/// features.
pub struct WordNetwork {
    /// Whether the inputs include features of `mt_logprobs`.
    pub uses_logprobs: bool,
    /// Standardizes the inputs.
    pub scaler: StandardScaler,
    /// Outputs the log-odds of an edit.
    pub network: Mlp,
}

/// The inputs of a [`WordNetwork`], with one row per MT word.
pub fn build_word_matrix(
    input: SegmentInput,
    features: &ExtractedFeatures,
    uses_logprobs: bool,
) -> Matrix {
    let SegmentInput { segment, pair, surface_features } = input;
    let mut segment_features: Vec<f64> = Vec::with_capacity(64);
    segment_features.extend(surface_features.iter().chain(&features.ngram_scores));
    features.lexical_scores.add_features(&mut segment_features);
    let mut logprob_features = Vec::new();
    if uses_logprobs {
        logprobs::add_features(&segment.mt_logprobs, &mut segment_features);
        logprob_features = confidence::compute_word_logprob_features(pair, &segment.mt_logprobs);
    }
    let word_features = word_features::compute_word_features(
        pair,
        &features.word_log_odds,
        &features.lexical_scores,
    );
    let build_row = |(index, dense_features): (usize, [f32; word_features::WORD_FEATURE_COUNT])| {
        let optional_features = features
            .corpus_word_features
            .get(index)
            .into_iter()
            .flatten()
            .chain(logprob_features.get(index).into_iter().flatten());
        dense_features
            .into_iter()
            .chain(optional_features.copied())
            .chain(segment_features.iter().map(|&value| value as f32))
    };
    word_features.into_iter().enumerate().map(build_row).collect()
}

impl WordNetwork {
    /// The log-odds of an edit for each MT word.
    pub fn predict_log_odds(&self, input: SegmentInput, features: &ExtractedFeatures) -> Vec<f64> {
        let matrix =
            self.scaler.transform_matrix(&build_word_matrix(input, features, self.uses_logprobs));
        matrix.iter().map(|word| self.network.predict(word).into()).collect()
    }
}

/// A logistic regression that calibrates each word's log-odds against the segment's predicted HTER.
pub struct WordCalibration(pub OnlineLogistic<7>);

impl WordCalibration {
    /// The inputs for each MT word, from the uncalibrated `log_odds` and the segment's `hter`.
    pub fn build_inputs(
        log_odds: &[f64],
        features: &ExtractedFeatures,
        hter: f64,
    ) -> impl Iterator<Item = [f64; 7]> {
        let mean_log_odds = log_odds.iter().sum::<f64>() / log_odds.len().max(1) as f64;
        let segment_log_odds = logit(hter.clamp(0.05, 0.95));
        log_odds.iter().enumerate().map(move |(index, &word_log_odds)| {
            let scores = features.lexical_scores.mt.get(index).copied().unwrap_or_default();
            [
                1.0,
                word_log_odds,
                mean_log_odds,
                segment_log_odds,
                scores.support,
                scores.familiarity,
                scores.compute_mismatch(),
            ]
        })
    }
}
