//! Summary statistics of the MT system's token log-probabilities.

use std::f64::consts::LN_2;

use crate::{
    FeatureSink,
    statistics::{compute_fraction, compute_mean, compute_standard_deviation},
};

/// Log-probabilities are clamped to this value, so that one outlier cannot dominate a statistic.
pub(crate) const MIN_LOGPROB: f64 = -30.0;

/// Adds the logprobs family to `sink`. Every value is NaN if `logprobs` is empty.
pub fn add_features(logprobs: &[f64], sink: &mut impl FeatureSink) {
    let clamped_logprobs: Vec<f64> =
        logprobs.iter().map(|logprob| logprob.clamp(MIN_LOGPROB, 0.0)).collect();
    let iter_logprobs = || clamped_logprobs.iter().copied();
    let mut add_feature = |name, description, value: f64| {
        sink.add_feature(name, description, if logprobs.is_empty() { f64::NAN } else { value })
    };
    add_feature("logprob_sum", "Sum of the MT system's log-probabilities.", iter_logprobs().sum());
    add_feature("logprob_mean", "Mean log-probability per token.", compute_mean(iter_logprobs()));
    add_feature(
        "logprob_size",
        "Log of the negated sum of the log-probabilities.",
        (-iter_logprobs().sum::<f64>()).ln_1p(),
    );
    add_feature(
        "logprob_deviation",
        "Standard deviation of the log-probabilities.",
        compute_standard_deviation(&clamped_logprobs),
    );
    add_feature("logprob_min", "Minimum log-probability.", iter_logprobs().fold(0.0, f64::min));
    add_feature(
        "logprob_max",
        "Maximum log-probability.",
        iter_logprobs().fold(MIN_LOGPROB, f64::max),
    );
    add_feature(
        "probability_mean",
        "Mean probability per token.",
        compute_mean(iter_logprobs().map(f64::exp)),
    );
    add_feature(
        "doubtful_tokens",
        "Fraction of tokens with a probability below 0.5.",
        compute_fraction(iter_logprobs().map(|logprob| logprob < -LN_2)),
    );
}
