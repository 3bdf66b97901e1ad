//! Similarity of the MT to pseudo-references: the corpus translations of the nearest sources.

use editcast_corpus::SearchHit;

use super::overlap::NgramProfile;
use crate::{
    FeatureSink,
    resources::AnnotatedSentence,
    statistics::{compute_max_and_mean, compute_mean},
};

pub(super) fn add_features(
    mt: &AnnotatedSentence,
    source_hits: &[SearchHit],
    sink: &mut impl FeatureSink,
) {
    let mt_profile = NgramProfile::new(&mt.ids, mt.resources);
    let references = Vec::from_iter(source_hits.iter().map(|hit| {
        NgramProfile::new(mt.resources.text.sentences.get(hit.sentence_index), mt.resources)
    }));
    let summarize_metric = |metric: fn(&NgramProfile, &NgramProfile) -> f64| {
        compute_max_and_mean(references.iter().map(|reference| metric(&mt_profile, reference)))
    };
    let bleu = summarize_metric(NgramProfile::compute_bleu);
    let nist = summarize_metric(NgramProfile::compute_nist);
    let f1 = summarize_metric(NgramProfile::compute_f1);
    // Each reference is weighted by its source similarity. `excluded_index` omits the candidate
    // itself.
    let compute_bayes_risk = |candidate: &NgramProfile, excluded_index: Option<usize>| {
        let iter_reference_indices =
            || (0..references.len()).filter(|&index| Some(index) != excluded_index);
        let get_weight = |index: usize| source_hits[index].similarity + 0.01;
        1.0 - compute_mean(
            iter_reference_indices()
                .map(|index| get_weight(index) * candidate.compute_bleu(&references[index])),
        ) / compute_mean(iter_reference_indices().map(get_weight)).max(0.01)
    };
    let min_risk = references
        .iter()
        .enumerate()
        .map(|(index, reference)| compute_bayes_risk(reference, Some(index)))
        .fold(1.0, f64::min);
    sink.add_feature(
        "reference_bleu",
        "Maximum BLEU of the MT against the pseudo-references (translations of retrieved sources).",
        bleu.max,
    );
    sink.add_feature("references_bleu", "Mean BLEU against the pseudo-references.", bleu.mean);
    sink.add_feature("reference_nist", "Maximum NIST score against a pseudo-reference.", nist.max);
    sink.add_feature(
        "references_nist",
        "Mean NIST score against the pseudo-references.",
        nist.mean,
    );
    sink.add_feature(
        "reference_f1",
        "Maximum unigram and bigram F1 against a pseudo-reference.",
        f1.max,
    );
    sink.add_feature(
        "references_f1",
        "Mean unigram and bigram F1 against the pseudo-references.",
        f1.mean,
    );
    sink.add_feature(
        "bayes_risk",
        "1 minus the MT's expected BLEU against the pseudo-references.",
        compute_bayes_risk(&mt_profile, None),
    );
    sink.add_feature(
        "minimum_bayes_risk",
        "Minimum Bayes risk of a pseudo-reference against the others.",
        min_risk,
    );
}
