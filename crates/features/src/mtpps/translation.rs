//! Lexical translation features, from IBM Model 1.

use editcast_text::Key;

use super::LexiconAlignment;
use crate::{
    FeatureSink, SparseVector,
    resources::AnnotatedSentence,
    statistics::{compute_fraction, compute_mean},
};

/// `source` and `target` refer to the translation direction: in reverse, `source` is the MT.
pub(super) fn add_features(
    LexiconAlignment { lexicon, word_alignments }: &LexiconAlignment,
    source: &AnnotatedSentence,
    target: &AnnotatedSentence,
    sink: &mut impl FeatureSink,
) {
    let iter_best_probabilities =
        || word_alignments.iter().map(|word| word.max_translation_probability);
    // Out-of-vocabulary words and copied names are excluded, since they are not mistranslations.
    let known_words = iter_best_probabilities()
        .zip(&target.ngram_counts[0])
        .zip(&target.keys)
        .filter(|((_, count), key)| **count > 0 && !source.keys.contains(key));
    let translations = source.ids.iter().flat_map(|&word| &lexicon.translations[word as usize]);
    let expected_vector = SparseVector::from_entries(translations.map(|&(word, probability)| {
        (Key::from(word), f64::from(probability) * target.resources.compute_idf(word))
    }));
    let actual_vector = SparseVector::from_entries(
        target.ids.iter().map(|&word| (Key::from(word), target.resources.compute_idf(word))),
    );
    sink.add_feature(
        "ibm1_log_probability",
        "Log-probability of the target text under IBM Model 1.",
        word_alignments.iter().map(|word| word.probability.ln()).sum(),
    );
    sink.add_feature(
        "ibm1_per_word",
        "Mean IBM 1 log-probability of a target word.",
        compute_mean(word_alignments.iter().map(|word| word.probability.ln())),
    );
    sink.add_feature(
        "ibm1_best",
        "Mean over the target words of the maximum translation probability.",
        compute_mean(iter_best_probabilities()),
    );
    sink.add_feature(
        "ibm1_supported",
        "Fraction of target words with a translation probability above 0.1.",
        compute_fraction(iter_best_probabilities().map(|best_probability| best_probability > 0.1)),
    );
    sink.add_feature(
        "ibm1_unsupported",
        "Fraction of known, uncopied target words with no translation probability of 0.01 or more.",
        compute_fraction(known_words.map(|((best_probability, _), _)| best_probability < 0.01)),
    );
    sink.add_feature(
        "vector_similarity",
        "Tf-idf cosine of the target words with the source words' expected translations.",
        expected_vector.compute_cosine(&actual_vector),
    );
}
