//! Word alignment features, from IBM Model 2 with a diagonal prior (fast_align).

use super::LexiconAlignment;
use crate::{
    FeatureSink, SparseVector,
    resources::AnnotatedSentence,
    statistics::{compute_fraction, compute_mean, compute_standard_deviation},
};

/// `source` and `target` refer to the alignment direction: in reverse, `source` is the MT.
pub(super) fn add_features(
    LexiconAlignment { lexicon, word_alignments }: &LexiconAlignment,
    source: &AnnotatedSentence,
    target: &AnnotatedSentence,
    sink: &mut impl FeatureSink,
) {
    let log_probabilities =
        Vec::from_iter(word_alignments.iter().map(|word| word.probability.ln()));
    let iter_links = || {
        word_alignments
            .iter()
            .enumerate()
            .filter_map(|(index, word)| Some((f64::from(word.source_position?), index as f64)))
    };
    let source_length = source.ids.len().max(1) as f64;
    let target_length = target.ids.len().max(1) as f64;
    let iter_translations = || source.ids.iter().map(|&word| &lexicon.translations[word as usize]);
    let count_mean_translations = |min_probability: f32| {
        compute_mean(iter_translations().map(|translations| {
            translations.iter().filter(|(_, probability)| *probability > min_probability).count()
                as f64
        }))
    };
    let translation_entropy = compute_mean(iter_translations().map(|translations| {
        translations
            .iter()
            .map(|&(_, probability)| f64::from(-probability * probability.ln()))
            .sum()
    }));
    let linked_source_count = SparseVector::from_keys(
        word_alignments.iter().filter_map(|word| word.source_position.map(u64::from)),
    )
    .len();
    let displacement = compute_mean(
        iter_links()
            .map(|(source_position, target_position)| (target_position - source_position).abs()),
    );
    let crossing_fraction = compute_fraction(
        iter_links()
            .zip(iter_links().skip(1))
            .map(|((position, _), (next_position, _))| next_position < position),
    );

    sink.add_feature(
        "alignment_logprob_sum",
        "Sum of the target words' log-probabilities under IBM Model 2.",
        log_probabilities.iter().sum(),
    );
    sink.add_feature(
        "alignment_logprob_mean",
        "Mean IBM 2 log-probability of a target word.",
        compute_mean(log_probabilities.iter().copied()),
    );
    sink.add_feature(
        "alignment_logprob_deviation",
        "Standard deviation of the IBM 2 log-probabilities.",
        compute_standard_deviation(&log_probabilities),
    );
    sink.add_feature(
        "alignment_logprob_min",
        "Minimum IBM 2 log-probability.",
        log_probabilities.iter().copied().fold(0.0, f64::min),
    );
    sink.add_feature(
        "alignment_logprob_max",
        "Maximum IBM 2 log-probability.",
        log_probabilities.iter().copied().reduce(f64::max).unwrap_or(0.0),
    );
    sink.add_feature(
        "alignment_entropy",
        "Mean entropy of a target word's alignment distribution.",
        compute_mean(word_alignments.iter().map(|word| word.entropy)),
    );
    sink.add_feature(
        "translation_entropy",
        "Mean entropy of a source word's translation distribution.",
        translation_entropy,
    );
    sink.add_feature(
        "translations_above_0_2",
        "Mean number of translations per source word with a probability above 0.2.",
        count_mean_translations(0.2),
    );
    sink.add_feature(
        "translations_above_0_01",
        "Mean number of translations per source word with a probability above 0.01.",
        count_mean_translations(0.01),
    );
    sink.add_feature(
        "aligned",
        "Fraction of target words that are aligned.",
        compute_fraction(word_alignments.iter().map(|word| word.source_position.is_some())),
    );
    sink.add_feature(
        "explaining",
        "Fraction of source words that are aligned.",
        linked_source_count as f64 / source_length,
    );
    sink.add_feature(
        "displacement_from",
        "Mean distance between aligned positions, divided by the source length.",
        displacement / source_length,
    );
    sink.add_feature(
        "displacement_to",
        "Mean distance between aligned positions, divided by the target length.",
        displacement / target_length,
    );
    sink.add_feature(
        "displacement",
        "Mean distance between aligned positions, divided by the longer length.",
        displacement / source_length.max(target_length),
    );
    sink.add_feature(
        "diagonal_distance",
        "Mean distance of the links from the diagonal.",
        compute_mean(iter_links().map(|(source_position, target_position)| {
            ((source_position + 1.0) / source_length - (target_position + 1.0) / target_length)
                .abs()
        })),
    );
    sink.add_feature(
        "crossings",
        "Fraction of adjacent alignment links that cross.",
        crossing_fraction,
    );
}
