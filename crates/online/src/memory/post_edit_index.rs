//! A translation memory of post-edits: exact and fuzzy matches of a source, compared with its new
//! MT.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_corpus::{PackedSentences, PodVec, SentenceIndex, WordId, to_word_ids};
use editcast_features::{AlignedPostEdit, FeatureSink, TokenizedPair, statistics::compute_mean};
use editcast_text::{Key, ter};

const MAX_EXACT_MATCHES: usize = 8;
const MAX_FUZZY_MATCHES: usize = 4;
const MIN_SIMILARITY: f64 = 0.25;
/// A match is kept only if its similarity is within this distance of the best match's.
const SIMILARITY_RANGE: f64 = 0.15;
/// Longer texts use the edit distance without shifts, which would cost more than they add to a
/// feature.
const MAX_WORDS_FOR_SHIFTS: usize = 100;

/// The source, MT, post-edit and HTER of each learned segment, at the same index in every field.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(super) struct PostEditIndex {
    sources: SentenceIndex,
    mts: PackedSentences,
    post_edits: PackedSentences,
    hters: PodVec<f32>,
}

/// One stored post-edit, compared with the new MT.
struct PostEditMatch {
    source_similarity: f64,
    mt_similarity: f64,
    /// The HTER of the new MT against this post-edit.
    distance: f64,
    /// The fraction of the new MT's words that the post-edit lacks.
    missing_fraction: f64,
    /// The HTER of the stored MT against this post-edit.
    hter: f64,
}

/// How the matches treated one word of the new MT, as fractions of the matches.
#[derive(Clone, Copy, Default)]
pub(super) struct WordMatchStats {
    /// The word is aligned with an identical word of the post-edit.
    pub kept_fraction: f64,
    /// The word occurs anywhere in the post-edit.
    pub present_fraction: f64,
    /// The word is aligned with an identical word of the stored MT, but not of the post-edit.
    pub changed_fraction: f64,
}

/// The reliability of a segment's matches. Each weight is from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct MatchWeights {
    /// 1 if the source has an exact match.
    pub exact_weight: f64,
    /// With an exact match, the mean fourth power of the stored MTs' similarity to the new MT.
    pub similar_mt_weight: f64,
    /// Without an exact match, the squared similarity of the nearest source.
    pub fuzzy_weight: f64,
}

/// The matches of one segment, in descending order of source similarity.
pub(super) struct PostEditMatches {
    matches: Vec<PostEditMatch>,
    /// One entry per word of the new MT.
    pub word_stats: Vec<WordMatchStats>,
    pub weights: MatchWeights,
}

impl PostEditIndex {
    pub fn add_post_edit(&mut self, pair: &TokenizedPair, edit: &AlignedPostEdit, scope: Key) {
        self.sources.add_sentence(scope, &to_word_ids(pair.source_tokens.keys()));
        self.mts.push(&to_word_ids(pair.mt_tokens.keys()));
        self.post_edits.push(&to_word_ids(edit.post_edit.keys()));
        self.hters.push(edit.hter as f32);
    }

    pub fn find_matches(&self, pair: &TokenizedPair, scope: Key) -> PostEditMatches {
        let mt = to_word_ids(pair.mt_tokens.keys());
        let mut hits = self.sources.find_nearest(
            scope,
            &to_word_ids(pair.source_tokens.keys()),
            MAX_EXACT_MATCHES,
            MAX_FUZZY_MATCHES,
        );
        // Segments with an empty source do not match each other.
        if pair.source_tokens.is_empty() {
            hits.clear();
        }
        let max_similarity = hits.first().map_or(0.0, |hit| hit.similarity);
        hits.retain(|hit| hit.similarity >= MIN_SIMILARITY.max(max_similarity - SIMILARITY_RANGE));
        let weight = (hits.len() as f64).recip();
        let mut word_stats = vec![WordMatchStats::default(); mt.len()];
        let mut matches = Vec::with_capacity(hits.len());
        for hit in &hits {
            let stored_mt = self.mts.get(hit.sentence_index);
            let post_edit = self.post_edits.get(hit.sentence_index);
            let (distance, post_edit_alignment) = compute_hter(&mt, post_edit);
            let mt_alignment = ter::align_words(&mt, stored_mt);
            let edit_tags = post_edit_alignment.iter_word_tags().zip(mt_alignment.iter_word_tags());
            let mut missing_fraction = 0.0;
            for ((stats, (is_edited, is_new)), word) in
                word_stats.iter_mut().zip(edit_tags).zip(&mt)
            {
                let is_present = !is_edited || post_edit.contains(word);
                stats.kept_fraction += weight * f64::from(!is_edited);
                stats.present_fraction += weight * f64::from(is_present);
                stats.changed_fraction += weight * f64::from(is_edited && !is_new);
                missing_fraction += f64::from(!is_present) / mt.len() as f64;
            }
            matches.push(PostEditMatch {
                source_similarity: hit.similarity,
                mt_similarity: 1.0
                    - mt_alignment.compute_distance() as f64
                        / mt.len().max(stored_mt.len()).max(1) as f64,
                distance,
                missing_fraction,
                hter: self.hters[hit.sentence_index as usize].into(),
            });
        }
        let weights = match hits.first().map_or(0.0, |hit| hit.similarity) {
            1.0 => MatchWeights {
                exact_weight: 1.0,
                similar_mt_weight: compute_mean(
                    matches.iter().map(|entry| entry.mt_similarity.powi(4)),
                ),
                fuzzy_weight: 0.0,
            },
            similarity => MatchWeights {
                exact_weight: 0.0,
                similar_mt_weight: 0.0,
                fuzzy_weight: similarity * similarity,
            },
        };
        PostEditMatches { matches, word_stats, weights }
    }
}

/// The HTER of `mt` against `post_edit`, and their alignment.
fn compute_hter(mt: &[WordId], post_edit: &[WordId]) -> (f64, ter::Alignment) {
    if mt.len().max(post_edit.len()) <= MAX_WORDS_FOR_SHIFTS {
        let (edits, alignment) = ter::count_edits_and_align(mt, post_edit);
        return (edits.compute_hter(), alignment);
    }
    let alignment = ter::align_words(mt, post_edit);
    ((alignment.compute_distance() as f64 / post_edit.len().max(1) as f64).min(1.0), alignment)
}

impl PostEditMatches {
    fn average_matches(&self, get_value: impl Fn(&PostEditMatch) -> f64) -> f64 {
        compute_mean(self.matches.iter().map(get_value))
    }

    pub fn compute_mean_distance(&self) -> f64 {
        self.average_matches(|entry| entry.distance)
    }

    /// The interpolation weight of exact matches. It grows with their number and with the
    /// similarity of their MTs to the new MT.
    pub fn compute_match_weight(&self) -> f64 {
        let MatchWeights { exact_weight, similar_mt_weight, .. } = self.weights;
        let match_count = self.matches.len() as f64;
        exact_weight * match_count / (match_count + 0.5) * (0.65 + 0.25 * similar_mt_weight)
    }

    /// Adds the match features to `sink`. All are 0 for a segment without a match.
    pub fn add_features(&self, predicted_hter: f64, word_risk: f64, sink: &mut impl FeatureSink) {
        let MatchWeights { exact_weight, similar_mt_weight, fuzzy_weight } = self.weights;
        let match_count = self.matches.len() as f64;
        let distance = self.compute_mean_distance() - predicted_hter;
        let min_distance =
            self.matches.iter().map(|entry| entry.distance).fold(1.0, f64::min) - predicted_hter;
        let hter = self.average_matches(|entry| entry.hter) - predicted_hter;
        let multiple_match_weight = exact_weight * (1.0 - 1.0 / match_count.max(1.0));
        sink.add_feature(
            "repeat",
            "1 if the source has an exact match among the learned post-edits.",
            exact_weight,
        );
        sink.add_feature(
            "repeat_many",
            "1 - 1 / (number of exact matches), or 0 without one.",
            multiple_match_weight,
        );
        sink.add_feature(
            "repeat_like_mt",
            "Similarity of the exact matches' MTs to this MT.",
            similar_mt_weight,
        );
        sink.add_feature(
            "repeat_distance",
            "Mean TER against the exact matches' post-edits, minus the model's prediction.",
            exact_weight * distance,
        );
        sink.add_feature(
            "repeat_least_distance",
            "Minimum TER against the exact matches' post-edits, minus the model's prediction.",
            exact_weight * min_distance,
        );
        sink.add_feature(
            "repeat_missing",
            "Fraction of MT words that the exact matches' post-edits lack.",
            exact_weight * self.average_matches(|entry| entry.missing_fraction),
        );
        sink.add_feature(
            "repeat_hter",
            "Mean HTER of the exact matches, minus the model's prediction.",
            exact_weight * hter,
        );
        sink.add_feature(
            "repeat_forecast",
            "The model's prediction, if there is an exact match.",
            exact_weight * predicted_hter,
        );
        sink.add_feature(
            "repeat_word_risk",
            "`word_risk_mean` minus the model's prediction, if there is an exact match.",
            exact_weight * (word_risk - predicted_hter),
        );
        sink.add_feature(
            "many_distance",
            "`repeat_distance` times `repeat_many`.",
            multiple_match_weight * distance,
        );
        sink.add_feature(
            "like_mt_distance",
            "`repeat_distance` times `repeat_like_mt`.",
            similar_mt_weight * distance,
        );
        sink.add_feature(
            "similar",
            "Squared source similarity of the best fuzzy match.",
            fuzzy_weight,
        );
        sink.add_feature(
            "similar_hter",
            "Mean HTER of the fuzzy matches minus the model's prediction, times `similar`.",
            fuzzy_weight * hter,
        );
        let excess_distance =
            self.average_matches(|entry| entry.distance - (1.0 - entry.source_similarity));
        sink.add_feature(
            "similar_distance",
            "TER against the fuzzy matches' post-edits minus their source distance, times `similar`.",
            fuzzy_weight * excess_distance,
        );
    }

    /// From -2 to 2: the smoothed vote of the matches with an identical MT on leaving it unedited.
    pub fn compute_unedited_vote(&self) -> f64 {
        let mut vote_sum = 0.0;
        let mut match_count = 0.0;
        for entry in self.matches.iter().filter(|entry| entry.mt_similarity == 1.0) {
            vote_sum += if entry.hter == 0.0 { 1.0 } else { -1.0 };
            match_count += 1.0;
        }
        2.0 * vote_sum / (match_count + 1.0)
    }

    /// Whether the new MT equals the post-edit of a match.
    pub fn has_identical_post_edit(&self) -> bool {
        self.matches.iter().any(|entry| entry.distance == 0.0)
    }
}
