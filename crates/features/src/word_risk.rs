//! Segment-level statistics of a word tagger's edit probabilities.

use crate::{
    FeatureSink,
    statistics::{
        compute_fraction, compute_mean, compute_moving_averages, compute_standard_deviation,
        get_quantile,
    },
};

/// Adds the word-risk family to `sink`. `p_edit` is each MT word's probability of being edited.
pub fn add_features(p_edit: &[f64], sink: &mut impl FeatureSink) {
    let iter_probabilities = || p_edit.iter().copied();
    sink.add_feature(
        "word_risk_mean",
        "Mean of the words' `p_edit`.",
        compute_mean(iter_probabilities()),
    );
    sink.add_feature(
        "word_risk_deviation",
        "Standard deviation of the words' `p_edit`.",
        compute_standard_deviation(p_edit),
    );
    sink.add_feature(
        "word_risk_max",
        "Maximum `p_edit` of a word.",
        iter_probabilities().fold(0.0, f64::max),
    );
    sink.add_feature(
        "risky_words",
        "Fraction of words with `p_edit` above 0.5.",
        compute_fraction(iter_probabilities().map(|probability| probability > 0.5)),
    );
}

/// Adds the word-risk-spread family to `sink`: the sum, quartiles and maximum moving average of
/// `p_edit`.
pub fn add_spread_features(p_edit: &[f64], sink: &mut impl FeatureSink) {
    let mut sorted_probabilities = p_edit.to_vec();
    sorted_probabilities.sort_unstable_by(f64::total_cmp);
    sink.add_feature(
        "word_risk_sum",
        "Log of the expected number of edited words.",
        p_edit.iter().sum::<f64>().ln_1p(),
    );
    sink.add_feature(
        "word_risk_low",
        "25th percentile of the words' `p_edit`.",
        get_quantile(&sorted_probabilities, 0.25),
    );
    sink.add_feature(
        "word_risk_high",
        "75th percentile of the words' `p_edit`.",
        get_quantile(&sorted_probabilities, 0.75),
    );
    sink.add_feature(
        "word_risk_worst_run",
        "Maximum mean `p_edit` of three consecutive words.",
        compute_moving_averages(p_edit, 3).fold(0.0, f64::max),
    );
}
