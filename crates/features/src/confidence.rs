//! Quantiles and positional statistics of the MT system's token log-probabilities.

use crate::{
    FeatureSink, TokenizedPair,
    logprobs::MIN_LOGPROB,
    pair::WordAttributes,
    statistics::{
        compute_fraction, compute_mean, compute_moving_averages, compute_standard_deviation,
        get_quantile,
    },
};

/// Adds the confidence family to `sink`.
pub fn add_features(pair: &TokenizedPair, logprobs: &[f64], sink: &mut impl FeatureSink) {
    let values = Vec::from_iter(logprobs.iter().map(|logprob| logprob.clamp(MIN_LOGPROB, 0.0)));
    let mut sorted_values = values.clone();
    sorted_values.sort_by(f64::total_cmp);
    let token_count = values.len();
    let sum: f64 = values.iter().sum();
    let divide_by_length = |total: f64, length: usize| total / (length + 1) as f64;
    let compute_slice_mean = |values: &[f64]| compute_mean(values.iter().copied());
    let get_from_end =
        |offset: usize| values.get(token_count.wrapping_sub(offset)).copied().unwrap_or(0.0);
    let differences = values.windows(2).map(|window| (window[0] - window[1]).abs());
    let probabilities = Vec::from_iter(values.iter().map(|value| value.exp()));
    let source_width: u32 = pair.source.iter().map(|word| word.width).sum();

    sink.add_feature(
        "logprob_tenth",
        "10th percentile of the token log-probabilities.",
        get_quantile(&sorted_values, 0.1),
    );
    sink.add_feature(
        "logprob_quartile",
        "25th percentile of the token log-probabilities.",
        get_quantile(&sorted_values, 0.25),
    );
    sink.add_feature(
        "logprob_median",
        "Median token log-probability.",
        get_quantile(&sorted_values, 0.5),
    );
    sink.add_feature(
        "logprob_upper_quartile",
        "75th percentile of the token log-probabilities.",
        get_quantile(&sorted_values, 0.75),
    );
    sink.add_feature(
        "logprob_worst_three",
        "Mean of the three lowest log-probabilities.",
        compute_slice_mean(&sorted_values[..token_count.min(3)]),
    );
    sink.add_feature(
        "logprob_worst_run",
        "Minimum mean log-probability of three consecutive tokens.",
        compute_moving_averages(&values, 3).fold(0.0, f64::min),
    );
    sink.add_feature(
        "logprob_best_run",
        "Maximum mean log-probability of five consecutive tokens.",
        compute_moving_averages(&values, 5).fold(MIN_LOGPROB, f64::max),
    );
    sink.add_feature(
        "logprob_first",
        "Log-probability of the first token.",
        compute_slice_mean(&values[..token_count.min(1)]),
    );
    sink.add_feature(
        "logprob_last",
        "Log-probability of the last token, which is often the end-of-sentence token.",
        get_from_end(1),
    );
    sink.add_feature(
        "logprob_last_but_one",
        "Log-probability of the second-to-last token.",
        get_from_end(2),
    );
    sink.add_feature(
        "logprob_trend",
        "Mean log-probability of the second half minus that of the first half.",
        compute_slice_mean(&values[token_count / 2..])
            - compute_slice_mean(&values[..token_count / 2]),
    );
    sink.add_feature(
        "logprob_roughness",
        "Mean absolute difference between adjacent log-probabilities.",
        compute_mean(differences),
    );
    sink.add_feature(
        "probability_deviation",
        "Standard deviation of the token probabilities.",
        compute_standard_deviation(&probabilities),
    );
    sink.add_feature(
        "sure_tokens",
        "Fraction of tokens with a probability above 0.85.",
        compute_fraction(probabilities.iter().map(|&probability| probability > 0.85)),
    );
    sink.add_feature(
        "guessed_tokens",
        "Fraction of tokens with a probability below 0.2.",
        compute_fraction(probabilities.iter().map(|&probability| probability < 0.2)),
    );
    sink.add_feature(
        "logprob_per_word",
        "Summed log-probability per MT word.",
        divide_by_length(sum, pair.mt.len()),
    );
    sink.add_feature(
        "logprob_per_source_word",
        "Summed log-probability per source word.",
        divide_by_length(sum, pair.source.len()),
    );
    sink.add_feature(
        "tokens_per_word",
        "MT system tokens per MT word.",
        divide_by_length(token_count as f64, pair.mt.len()),
    );
    sink.add_feature(
        "tokens_per_source_character",
        "MT system tokens per source character.",
        divide_by_length(token_count as f64, source_width as usize),
    );
}

/// For each MT word: the mean and the minimum of the `logprobs` at its estimated token span, and
/// the mean over a wider span.
///
/// The MT system's tokenization is unknown, so tokens are allotted to words by their length.
pub fn compute_word_logprob_features(pair: &TokenizedPair, logprobs: &[f64]) -> Vec<[f32; 3]> {
    let clamp_width = |width: u32| f64::from(width.max(6));
    let total_width: f64 = pair.mt.iter().map(|word| clamp_width(word.width)).sum();
    let extra_token_count = logprobs.len().saturating_sub(1 + pair.mt.len()) as f64;
    let mut token_position = 0.0;
    // Each word gets one token and the last token is the end of the sentence. The remaining tokens
    // are distributed over the long words.
    let excess_width = total_width - 6.0 * pair.mt.len() as f64;
    let base_tokens_per_word =
        (logprobs.len().saturating_sub(1) as f64 - extra_token_count) / pair.mt.len() as f64;
    let compute_word_features = |word: &WordAttributes| {
        let start = token_position;
        token_position += base_tokens_per_word
            + extra_token_count * (clamp_width(word.width) - 6.0 + 0.3)
                / (excess_width + 0.3 * pair.mt.len() as f64);
        let get_span = |margin: f64| {
            let first_index = ((start - margin) as usize).min(logprobs.len().saturating_sub(1));
            let span = logprobs
                .iter()
                .take(((token_position + margin).ceil() as usize).max(first_index + 1))
                .skip(first_index);
            span.map(|logprob| logprob.clamp(MIN_LOGPROB, 0.0))
        };
        [
            compute_mean(get_span(-0.3)),
            get_span(0.3).fold(0.0, f64::min),
            compute_mean(get_span(2.0)),
        ]
        .map(|value| value as f32)
    };
    pair.mt.iter().map(compute_word_features).collect()
}
