//! Similarity of a sentence to its nearest corpus sentences.

use editcast_corpus::SearchHit;

use super::overlap::NgramProfile;
use crate::{FeatureSink, resources::AnnotatedSentence, statistics::compute_max_and_mean};

pub(super) fn add_features(
    sentence: &AnnotatedSentence,
    hits: &[SearchHit],
    sink: &mut impl FeatureSink,
) {
    let resources = sentence.resources;
    let profile = NgramProfile::new(&sentence.ids, resources);
    let retrieved_profiles =
        Vec::from_iter(hits.iter().map(|hit| {
            NgramProfile::new(resources.text.sentences.get(hit.sentence_index), resources)
        }));
    let summarize_metric = |metric: fn(&NgramProfile, &NgramProfile) -> f64| {
        compute_max_and_mean(
            retrieved_profiles.iter().map(|retrieved_profile| metric(&profile, retrieved_profile)),
        )
    };
    let decay = summarize_metric(NgramProfile::compute_decay_score);
    let bleu = summarize_metric(NgramProfile::compute_bleu);
    let f1 = summarize_metric(NgramProfile::compute_f1);
    let dice = summarize_metric(NgramProfile::compute_dice);
    let cosine = summarize_metric(NgramProfile::compute_tf_idf_cosine);
    sink.add_feature(
        "nearest_edit_similarity",
        "1 minus the edit distance per word to the nearest retrieved sentence.",
        hits.first().map_or(0.0, |hit| hit.similarity),
    );
    sink.add_feature(
        "nearest_decay_score",
        "Maximum feature decay score of a retrieved sentence.",
        decay.max,
    );
    sink.add_feature(
        "retrieved_decay_score",
        "Mean feature decay score of the retrieved sentences.",
        decay.mean,
    );
    sink.add_feature("nearest_bleu", "Maximum BLEU against a retrieved sentence.", bleu.max);
    sink.add_feature("retrieved_bleu", "Mean BLEU against the retrieved sentences.", bleu.mean);
    sink.add_feature(
        "nearest_f1",
        "Maximum unigram and bigram F1 against a retrieved sentence.",
        f1.max,
    );
    sink.add_feature(
        "retrieved_f1",
        "Mean unigram and bigram F1 against the retrieved sentences.",
        f1.mean,
    );
    sink.add_feature(
        "nearest_dice",
        "Maximum Dice coefficient with a retrieved sentence.",
        dice.max,
    );
    sink.add_feature(
        "retrieved_dice",
        "Mean Dice coefficient with the retrieved sentences.",
        dice.mean,
    );
    sink.add_feature(
        "nearest_cosine",
        "Maximum tf-idf cosine with a retrieved sentence.",
        cosine.max,
    );
    sink.add_feature(
        "retrieved_cosine",
        "Mean tf-idf cosine with the retrieved sentences.",
        cosine.mean,
    );
}
