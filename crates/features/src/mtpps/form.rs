//! Length, lexical diversity, entropy, readability and character n-gram overlap.

use editcast_text::Key;

use crate::{
    FeatureSink, SparseVector,
    resources::AnnotatedSentence,
    sparse_vector::hash_ngrams,
    statistics::{compute_fraction, compute_mean},
};

fn collect_characters(sentence: &AnnotatedSentence) -> Vec<u32> {
    sentence
        .words
        .iter()
        .flat_map(|word| word.chars().flat_map(char::to_lowercase).chain([' ']))
        .map(u32::from)
        .collect()
}

fn compute_entropy(counts: &SparseVector) -> f64 {
    let total_count = counts.sum_weights();
    counts.iter_weights().map(|count| count / total_count * (total_count / count).ln()).sum()
}

pub(super) fn add_features(sentence: &AnnotatedSentence, sink: &mut impl FeatureSink) {
    let word_count = sentence.words.len() as f64;
    let resources = sentence.resources;
    let compute_type_token_ratio = |order| {
        let counts = SparseVector::from_keys(hash_ngrams(&sentence.keys, order));
        counts.len() as f64 / counts.sum_weights().max(1.0)
    };
    let iter_alphanumeric_words =
        || sentence.words.iter().filter(|word| word.contains(char::is_alphanumeric));
    let terminator_count = sentence
        .words
        .iter()
        .filter(|&&word| matches!(word, "." | "!" | "?" | ":" | "。" | "।"))
        .count();
    let lix = iter_alphanumeric_words().count() as f64 / terminator_count.max(1) as f64
        + 100.0 * compute_fraction(iter_alphanumeric_words().map(|word| word.chars().count() > 6));
    sink.add_feature("length", "Number of words.", word_count);
    sink.add_feature(
        "characters",
        "Number of characters, without spaces.",
        word_count * sentence.compute_mean_word_length(),
    );
    sink.add_feature(
        "word_characters",
        "Mean characters per word.",
        sentence.compute_mean_word_length(),
    );
    sink.add_feature(
        "marks",
        "Number of punctuation marks.",
        sentence.count_punctuation_marks() as f64,
    );
    sink.add_feature(
        "word_diversity",
        "Type-token ratio of the words.",
        compute_type_token_ratio(1),
    );
    sink.add_feature(
        "bigram_diversity",
        "Type-token ratio of the bigrams.",
        compute_type_token_ratio(2),
    );
    sink.add_feature(
        "context_diversity",
        "Mean log number of distinct predecessors of a word in the corpus.",
        compute_mean(
            sentence
                .ids
                .iter()
                .map(|&word| f64::from(resources.ngrams.count_predecessors(word)).ln_1p()),
        ),
    );
    sink.add_feature(
        "word_entropy",
        "Entropy of the text's word distribution, in nats.",
        compute_entropy(&SparseVector::from_keys(sentence.keys.iter().copied())),
    );
    sink.add_feature(
        "character_entropy",
        "Entropy of the text's character distribution, in nats.",
        compute_entropy(&SparseVector::from_keys(
            collect_characters(sentence).into_iter().map(Key::from),
        )),
    );
    sink.add_feature(
        "lix",
        "LIX: words per sentence, plus the percentage of words over six letters.",
        lix,
    );
}

pub(super) fn add_comparison_features(
    source: &AnnotatedSentence,
    mt: &AnnotatedSentence,
    sink: &mut impl FeatureSink,
) {
    let [source_characters, mt_characters] = [source, mt].map(collect_characters);
    let compute_ngram_cosine = |order| {
        SparseVector::from_keys(hash_ngrams(&source_characters, order))
            .compute_cosine(&SparseVector::from_keys(hash_ngrams(&mt_characters, order)))
    };
    let compute_smoothed_ratio =
        |numerator: usize, denominator: usize| (numerator + 1) as f64 / (denominator + 1) as f64;
    sink.add_feature(
        "words_per_source_word",
        "Ratio of MT words to source words, with 1 added to each count.",
        compute_smoothed_ratio(mt.words.len(), source.words.len()),
    );
    sink.add_feature(
        "characters_per_source_character",
        "Ratio of MT characters to source characters, with 1 added to each count.",
        compute_smoothed_ratio(mt_characters.len(), source_characters.len()),
    );
    sink.add_feature(
        "character_cosine_2",
        "Cosine of the source's and the MT's character bigrams.",
        compute_ngram_cosine(2),
    );
    sink.add_feature(
        "character_cosine_3",
        "Cosine of the source's and the MT's character trigrams.",
        compute_ngram_cosine(3),
    );
    sink.add_feature(
        "character_cosine_4",
        "Cosine of the source's and the MT's character 4-grams.",
        compute_ngram_cosine(4),
    );
    sink.add_feature(
        "character_cosine_5",
        "Cosine of the source's and the MT's character 5-grams.",
        compute_ngram_cosine(5),
    );
    sink.add_feature(
        "character_cosine_6",
        "Cosine of the source's and the MT's character 6-grams.",
        compute_ngram_cosine(6),
    );
}
