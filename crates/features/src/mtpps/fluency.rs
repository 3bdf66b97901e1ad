//! Scores of a sentence under the forward and backward language models.

use std::f64::consts::LN_10;

use super::SentenceLookup;
use crate::{
    FeatureSink,
    statistics::{compute_mean, compute_standard_deviation},
};

pub(super) fn add_features(lookup: &SentenceLookup, sink: &mut impl FeatureSink) {
    let SentenceLookup { sentence, forward_scores, backward_scores, .. } = lookup;
    let compute_log_perplexity = |scores: &[f64]| -compute_mean(scores.iter().copied());
    let unigram_cross_entropy =
        compute_mean(sentence.ids.iter().map(|&word| sentence.resources.compute_idf(word))) / LN_10;
    sink.add_feature(
        "log_probability",
        "Base-10 log-probability under the forward 5-gram model.",
        forward_scores.iter().sum(),
    );
    sink.add_feature(
        "log_perplexity",
        "Base-10 log perplexity under the forward model.",
        compute_log_perplexity(forward_scores),
    );
    sink.add_feature(
        "backward_log_perplexity",
        "Base-10 log perplexity under the backward model.",
        compute_log_perplexity(backward_scores),
    );
    sink.add_feature(
        "worst_word",
        "Minimum forward log-probability of a word.",
        forward_scores.iter().copied().fold(0.0, f64::min),
    );
    sink.add_feature(
        "backward_worst_word",
        "Minimum backward log-probability of a word.",
        backward_scores.iter().copied().fold(0.0, f64::min),
    );
    sink.add_feature(
        "surprise_deviation",
        "Standard deviation of the words' forward log-probabilities.",
        compute_standard_deviation(forward_scores),
    );
    sink.add_feature(
        "cross_entropy",
        "Base-10 cross-entropy under a unigram model.",
        unigram_cross_entropy,
    );
    sink.add_feature(
        "order_gain",
        "`cross_entropy` minus `log_perplexity`.",
        unigram_cross_entropy - compute_log_perplexity(forward_scores),
    );
}
