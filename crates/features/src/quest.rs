//! The 17 baseline features of QuEst (Specia et al., 2013), in QuEst's order.

use editcast_text::TextError;

use crate::{
    CorpusResources, FeatureSink, SparseVector,
    resources::ReadingDirection,
    statistics::{compute_fraction, compute_mean},
};

/// Adds the set to `sink`. Each description ends in the feature's id in QuEst++.
pub fn add_features(
    resources: &CorpusResources,
    source: &str,
    mt: &str,
    is_tokenized: bool,
    sink: &mut impl FeatureSink,
) -> Result<(), TextError> {
    let [source, mt] = resources.look_up_pair(source, mt, is_tokenized)?;
    let get_translations = |word: &u32| &resources.lexicons[0].translations[*word as usize];
    let mean_likely_translation_count = compute_mean(source.ids.iter().map(|word| {
        get_translations(word).iter().filter(|(_, probability)| *probability > 0.2).count() as f64
    }));
    let divide_by_frequency =
        |(word, &count): (_, &u32)| get_translations(word).len() as f64 / f64::from(count.max(1));
    let compute_quartile_fraction = |order: usize, predicate: fn(u32, [u32; 3]) -> bool| {
        compute_fraction(
            source.ngram_counts[order - 1]
                .iter()
                .map(|&count| predicate(count, source.resources.quartiles[order - 1])),
        )
    };
    let compute_rare_fraction = |order| {
        compute_quartile_fraction(order, |count, [lower_quartile, ..]| {
            0 < count && count <= lower_quartile
        })
    };
    let compute_frequent_fraction = |order| {
        compute_quartile_fraction(order, |count, [.., upper_quartile]| count > upper_quartile)
    };
    let known_words = SparseVector::from_keys(
        source
            .keys
            .iter()
            .zip(&source.ngram_counts[0])
            .filter(|(_, count)| **count > 0)
            .map(|(&key, _)| key),
    );

    sink.add_feature(
        "source_tokens",
        "Number of words in the source (1001).",
        source.words.len() as f64,
    );
    sink.add_feature("mt_tokens", "Number of words in the MT (1002).", mt.words.len() as f64);
    sink.add_feature(
        "source_token_length",
        "Mean characters per source word (1006).",
        source.compute_mean_word_length(),
    );
    sink.add_feature(
        "source_lm",
        "Base-10 log-probability of the source under a 3-gram model (1009).",
        source.compute_log_probabilities(ReadingDirection::Forward).iter().sum(),
    );
    sink.add_feature(
        "mt_lm",
        "Base-10 log-probability of the MT under a 3-gram model (1012).",
        mt.compute_log_probabilities(ReadingDirection::Forward).iter().sum(),
    );
    sink.add_feature(
        "mt_token_repeats",
        "Token-type ratio of the MT (1015).",
        mt.words.len() as f64 / mt.count_types().max(1) as f64,
    );
    sink.add_feature(
        "likely_translations",
        "Mean number of translations above 0.2 per source word, by IBM 1 (1022).",
        mean_likely_translation_count,
    );
    sink.add_feature(
        "translations_per_frequency",
        "Mean number of translations above 0.01, each divided by its word's corpus count (1036).",
        compute_mean(source.ids.iter().zip(&source.ngram_counts[0]).map(divide_by_frequency)),
    );
    sink.add_feature(
        "rare_unigrams",
        "Fraction of source words in the lowest quartile of corpus frequency (1046).",
        compute_rare_fraction(1),
    );
    sink.add_feature(
        "frequent_unigrams",
        "Fraction of source words in the highest quartile (1049).",
        compute_frequent_fraction(1),
    );
    sink.add_feature(
        "rare_bigrams",
        "Fraction of source bigrams in the lowest quartile (1050).",
        compute_rare_fraction(2),
    );
    sink.add_feature(
        "frequent_bigrams",
        "Fraction of source bigrams in the highest quartile (1053).",
        compute_frequent_fraction(2),
    );
    sink.add_feature(
        "rare_trigrams",
        "Fraction of source trigrams in the lowest quartile (1054).",
        compute_rare_fraction(3),
    );
    sink.add_feature(
        "frequent_trigrams",
        "Fraction of source trigrams in the highest quartile (1057).",
        compute_frequent_fraction(3),
    );
    sink.add_feature(
        "known_unigrams",
        "Fraction of distinct source words that occur in the corpus (1058).",
        known_words.len() as f64 / source.count_types().max(1) as f64,
    );
    sink.add_feature(
        "source_punctuation_marks",
        "Number of punctuation marks in the source (1074).",
        source.count_punctuation_marks() as f64,
    );
    sink.add_feature(
        "mt_punctuation_marks",
        "Number of punctuation marks in the MT (1075).",
        mt.count_punctuation_marks() as f64,
    );
    Ok(())
}
