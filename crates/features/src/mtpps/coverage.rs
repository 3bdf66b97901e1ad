//! Coverage of a sentence's n-grams by the corpus, and the BLEU and F1 that this coverage allows.

use super::overlap::{MatchCounts, compute_smoothed_bleu};
use crate::{
    FeatureSink,
    resources::AnnotatedSentence,
    statistics::{compute_fraction, compute_mean},
};

pub(super) fn add_features(sentence: &AnnotatedSentence, sink: &mut impl FeatureSink) {
    let iter_counts = |order: usize| sentence.ngram_counts[order - 1].iter().copied();
    let compute_coverage = |order| compute_fraction(iter_counts(order).map(|count| count > 0));
    let compute_mean_log_count =
        |order| compute_mean(iter_counts(order).map(|count| f64::from(count).ln_1p()));
    let count_matches = |order| MatchCounts {
        match_count: iter_counts(order).filter(|&count| count > 0).count() as f64,
        ngram_count: iter_counts(order).count() as f64,
    };
    let unigrams = count_matches(1);
    let bigrams = count_matches(2);
    sink.add_feature(
        "coverage_1",
        "Fraction of words that occur in the corpus.",
        compute_coverage(1),
    );
    sink.add_feature(
        "coverage_2",
        "Fraction of bigrams that occur in the corpus.",
        compute_coverage(2),
    );
    sink.add_feature(
        "coverage_3",
        "Fraction of trigrams that occur in the corpus.",
        compute_coverage(3),
    );
    sink.add_feature(
        "coverage_4",
        "Fraction of 4-grams that occur in the corpus.",
        compute_coverage(4),
    );
    sink.add_feature(
        "coverage_5",
        "Fraction of 5-grams that occur in the corpus.",
        compute_coverage(5),
    );
    sink.add_feature(
        "unknown_words",
        "Number of out-of-vocabulary words.",
        unigrams.ngram_count - unigrams.match_count,
    );
    sink.add_feature(
        "log_count_1",
        "Mean log corpus count of the words.",
        compute_mean_log_count(1),
    );
    sink.add_feature(
        "log_count_2",
        "Mean log corpus count of the bigrams.",
        compute_mean_log_count(2),
    );
    sink.add_feature(
        "log_count_3",
        "Mean log corpus count of the trigrams.",
        compute_mean_log_count(3),
    );
    sink.add_feature(
        "reachable_bleu",
        "BLEU if exactly the covered n-grams were correct.",
        compute_smoothed_bleu((1..).map(count_matches)),
    );
    let match_count = unigrams.match_count + bigrams.match_count;
    let ngram_count = unigrams.ngram_count + bigrams.ngram_count;
    sink.add_feature(
        "reachable_f1",
        "Unigram and bigram F1 if only the covered n-grams were produced.",
        2.0 * match_count / (match_count + ngram_count).max(1.0),
    );
}
