//! Language-independent features that need no resource: lengths, repetition and word overlap.

use crate::{
    FeatureSink, TokenizedPair,
    pair::{WordAttributes, WordShape},
    statistics::{compute_fraction, compute_mean},
};

/// Adds the surface family to `sink`.
pub fn add_features(pair: &TokenizedPair, sink: &mut impl FeatureSink) {
    let source = &pair.source[..];
    let mt = &pair.mt[..];
    let compute_log_length = |words: &[WordAttributes]| (words.len() as f64).ln_1p();
    let compute_log_width = |words: &[WordAttributes]| {
        f64::from(words.iter().map(|word| word.width).sum::<u32>()).ln_1p()
    };
    let compute_mean_width =
        |words: &[WordAttributes]| compute_mean(words.iter().map(|word| word.width.min(30).into()));
    let compute_word_fraction =
        |words: &[WordAttributes], predicate: fn(&WordAttributes) -> bool| {
            compute_fraction(words.iter().map(predicate))
        };
    let compute_log_unmatched_count = |shape: WordShape| {
        let count =
            source.iter().chain(mt).filter(|word| word.shape == shape && !word.is_shared).count();
        (count as f64).ln_1p()
    };
    let compute_repeated_word_fraction =
        |words| compute_word_fraction(words, |word| word.repeat_count > 0 && word.is_alphabetic());
    let compute_repeated_bigram_fraction =
        |words| compute_word_fraction(words, |word| word.is_repeated_bigram);
    let width_ratio = (compute_log_width(mt) - compute_log_width(source)).clamp(-1.5, 1.5);
    let word_ratio = (compute_log_length(mt) - compute_log_length(source)).clamp(-1.5, 1.5);
    let has_final_punctuation = |words: &[WordAttributes]| {
        words.last().is_some_and(|word| word.shape == WordShape::Punctuation)
    };

    sink.add_feature(
        "source_words",
        "Log of the number of source words.",
        compute_log_length(source),
    );
    sink.add_feature("mt_shortness", "1 / (number of MT words + 1).", 1.0 / (mt.len() + 1) as f64);
    sink.add_feature("word_ratio", "Log ratio of MT words to source words.", word_ratio);
    sink.add_feature("word_mismatch", "Absolute value of `word_ratio`.", word_ratio.abs());
    sink.add_feature(
        "length_ratio",
        "Log ratio of MT characters to source characters; a CJK character counts as three.",
        width_ratio,
    );
    sink.add_feature("length_mismatch", "Absolute value of `length_ratio`.", width_ratio.abs());
    sink.add_feature(
        "source_word_length",
        "Mean characters per source word.",
        compute_mean_width(source),
    );
    sink.add_feature(
        "source_capitalised",
        "Fraction of source words that are capitalized.",
        compute_word_fraction(source, |word| word.shape == WordShape::Capitalized),
    );
    sink.add_feature(
        "mt_capitalised",
        "Fraction of MT words that are capitalized.",
        compute_word_fraction(mt, |word| word.shape == WordShape::Capitalized),
    );
    sink.add_feature(
        "source_punctuation",
        "Fraction of source words that are punctuation.",
        compute_word_fraction(source, |word| word.shape == WordShape::Punctuation),
    );
    sink.add_feature(
        "mt_punctuation",
        "Fraction of MT words that are punctuation.",
        compute_word_fraction(mt, |word| word.shape == WordShape::Punctuation),
    );
    sink.add_feature(
        "mt_numbers",
        "Fraction of MT words that are numbers or codes.",
        compute_word_fraction(mt, |word| matches!(word.shape, WordShape::Number | WordShape::Code)),
    );
    sink.add_feature(
        "copied_lower",
        "Fraction of MT words that are lower-case copies from the source.",
        compute_word_fraction(mt, |word| word.is_shared && word.shape == WordShape::Lower),
    );
    sink.add_feature(
        "copied_names",
        "Fraction of MT words that are capitalized copies from the source.",
        compute_word_fraction(mt, |word| word.is_shared && word.shape == WordShape::Capitalized),
    );
    sink.add_feature(
        "unmatched_numbers",
        "Log count of numbers that only one side has.",
        compute_log_unmatched_count(WordShape::Number),
    );
    sink.add_feature(
        "unmatched_punctuation",
        "Log count of punctuation marks that only one side has.",
        compute_log_unmatched_count(WordShape::Punctuation),
    );
    sink.add_feature(
        "unmatched_codes",
        "Log count of tags and placeholders that only one side has.",
        compute_log_unmatched_count(WordShape::Code),
    );
    sink.add_feature(
        "ending_mismatch",
        "1 if only one side ends in punctuation.",
        f64::from(has_final_punctuation(source) != has_final_punctuation(mt)),
    );
    sink.add_feature(
        "repeated_words",
        "Fraction of repeated words in the MT minus that in the source.",
        compute_repeated_word_fraction(mt) - compute_repeated_word_fraction(source),
    );
    sink.add_feature(
        "repeated_bigrams",
        "Square root of the excess fraction of repeated bigrams in the MT over the source.",
        (compute_repeated_bigram_fraction(mt) - compute_repeated_bigram_fraction(source))
            .max(0.0)
            .sqrt(),
    );
    sink.add_feature(
        "stutter",
        "Square root of the fraction of MT words that equal the previous word.",
        compute_fraction(mt.windows(2).map(|bigram| bigram[0].key == bigram[1].key)).sqrt(),
    );
    let is_cognate =
        |word: &WordAttributes| source.iter().any(|source_word| source_word.prefix == word.prefix);
    sink.add_feature(
        "cognates",
        "Fraction of uncopied MT words that have the same 4-character prefix as a source word.",
        compute_fraction(mt.iter().map(|word| !word.is_shared && is_cognate(word))),
    );
}
