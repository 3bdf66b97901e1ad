//! The online word tagger, which corrects the frozen model's word predictions with the edit memory.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_features::{AlignedPostEdit, HterPrior, TokenizedPair, lexical};
use editcast_learn::{ClassifierInput, HashedWeights, OnlineClassifier, OnlineLogistic};
use editcast_text::{Key, combine_keys};

use super::{
    MemoryScope,
    counts::TextNgramCounts,
    post_edit_index::{MatchWeights, PostEditMatches},
};

const DENSE_FEATURE_COUNT: usize = 24;

/// The tagger's inputs for the words of one MT.
pub(super) struct WordTaggerInputs {
    words: Vec<WordInput>,
    /// The hashed features of all words.
    keys: Vec<Key>,
}

struct WordInput {
    /// The frozen model's log-odds of an edit.
    prior_log_odds: f64,
    dense_features: [f64; DENSE_FEATURE_COUNT],
    /// The word's range in [`WordTaggerInputs::keys`].
    key_range: Range<usize>,
}

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(super) struct OnlineWordTagger(OnlineClassifier<DENSE_FEATURE_COUNT>);

impl Default for OnlineWordTagger {
    fn default() -> Self {
        Self(OnlineClassifier {
            dense: OnlineLogistic::new(0.3, 5e-7),
            hashed: HashedWeights::new(18, 0.08),
        })
    }
}

impl OnlineWordTagger {
    pub fn predict_p_edit(&self, inputs: &WordTaggerInputs) -> Vec<f64> {
        inputs.iter().map(|input| self.0.predict_probability(input)).collect()
    }

    /// `sampling_offset` is the log-odds that the selection of the segment adds to each word.
    pub fn learn(
        &mut self,
        inputs: &WordTaggerInputs,
        edit: &AlignedPostEdit,
        sampling_offset: f64,
    ) {
        for (input, is_edited) in inputs.iter().zip(edit.alignment.iter_word_tags()) {
            self.0.learn(
                ClassifierInput { offset: input.offset + sampling_offset, ..input },
                is_edited,
            );
        }
    }
}

impl WordTaggerInputs {
    pub fn new(
        pair: &TokenizedPair,
        scope: MemoryScope,
        prior: &HterPrior,
        ngram_counts: &TextNgramCounts,
        matches: &PostEditMatches,
    ) -> Self {
        let mut keys = Vec::with_capacity(36 * pair.mt_tokens.len());
        let build_word_input = |(word_index, &prior_log_odds): (usize, &f64)| {
            let start = keys.len();
            let word_key = pair.get_mt_key(word_index);
            keys.extend(lexical::compute_shape_keys(pair, word_index));
            keys.extend(lexical::compute_word_keys(pair, word_index));
            keys.extend(lexical::compute_distant_keys(pair, word_index));
            keys.extend(lexical::compute_source_keys(pair, word_index));
            keys.extend([
                scope.engine,
                scope.translator,
                combine_keys(scope.engine, word_key),
                combine_keys(scope.translator, word_key),
            ]);
            WordInput {
                prior_log_odds,
                dense_features: compute_dense_features(
                    word_index,
                    prior_log_odds,
                    ngram_counts,
                    matches,
                ),
                key_range: start..keys.len(),
            }
        };
        let words = prior.word_log_odds.iter().enumerate().map(build_word_input).collect();
        for key in &mut keys {
            *key ^= scope.target;
        }
        Self { words, keys }
    }

    fn iter(&self) -> impl Iterator<Item = ClassifierInput<'_, DENSE_FEATURE_COUNT>> {
        self.words.iter().map(|word| ClassifierInput {
            offset: word.prior_log_odds,
            dense: &word.dense_features,
            hashed: &self.keys[word.key_range.clone()],
        })
    }
}

/// The n-gram count and match features of the MT word at `word_index`, each of about unit scale.
fn compute_dense_features(
    word_index: usize,
    prior_log_odds: f64,
    ngram_counts: &TextNgramCounts,
    matches: &PostEditMatches,
) -> [f64; DENSE_FEATURE_COUNT] {
    let [words, bigrams, trigrams] = [0, 1, 2].map(|order| ngram_counts.get_by_order(order));
    let MatchWeights { exact_weight, similar_mt_weight, fuzzy_weight } = matches.weights;
    // 0 for an n-gram that occurs in no post-edit, and nearly 1 for a frequent one.
    let saturate_count =
        |confirmed_count: u8| f64::from(confirmed_count) / (f64::from(confirmed_count) + 2.0);
    let compute_frequency_score = |word_index: usize| {
        words.get(word_index).map_or(1.0, |word| {
            f64::from(word.confirmed_count) / (f64::from(word.confirmed_count) + 20.0)
        })
    };
    let stats = matches.word_stats[word_index];
    let neighbor_indices = [word_index.wrapping_sub(1), word_index + 1];
    let neighbor_trigrams =
        neighbor_indices.map(|index| trigrams.get(index).copied().unwrap_or_default());
    // A bigram of two frequent words that occurs in no post-edit is probably an error.
    let score_unseen_bigram = |bigram_index: usize, neighbor_index: usize| {
        f64::from(bigrams[bigram_index].confirmed_count == 0)
            * compute_frequency_score(word_index)
            * compute_frequency_score(neighbor_index)
    };
    let neighbor_kept_sum: f64 = neighbor_indices
        .iter()
        .map(|&index| {
            matches.word_stats.get(index).map_or(1.0, |neighbor_stats| neighbor_stats.kept_fraction)
        })
        .sum();
    [
        1.0,
        prior_log_odds,
        3.0 * ngram_counts.compute_excess_edit_rate(0, words[word_index]),
        3.0 * ngram_counts.compute_excess_edit_rate(1, bigrams[word_index]),
        3.0 * ngram_counts.compute_excess_edit_rate(1, bigrams[word_index + 1]),
        3.0 * ngram_counts.compute_excess_edit_rate(2, trigrams[word_index]),
        neighbor_trigrams
            .iter()
            .map(|&counts| ngram_counts.compute_excess_edit_rate(2, counts))
            .sum(),
        saturate_count(words[word_index].confirmed_count),
        saturate_count(bigrams[word_index].confirmed_count),
        saturate_count(bigrams[word_index + 1].confirmed_count),
        saturate_count(trigrams[word_index].confirmed_count),
        neighbor_trigrams.iter().map(|counts| saturate_count(counts.confirmed_count)).sum(),
        score_unseen_bigram(word_index, neighbor_indices[0])
            + score_unseen_bigram(word_index + 1, neighbor_indices[1]),
        exact_weight,
        exact_weight * (1.0 - 2.0 * stats.kept_fraction),
        exact_weight * (1.0 - 2.0 * stats.present_fraction),
        exact_weight * (1.0 - neighbor_kept_sum),
        exact_weight * 2.0 * stats.changed_fraction,
        exact_weight * f64::from(stats.kept_fraction == 0.0),
        similar_mt_weight * (1.0 - 2.0 * stats.kept_fraction),
        exact_weight * 3.0 * ngram_counts.compute_excess_edit_rate(0, words[word_index]),
        fuzzy_weight * 2.0 * stats.kept_fraction,
        fuzzy_weight * 2.0 * stats.present_fraction,
        fuzzy_weight * 4.0 * stats.changed_fraction,
    ]
}
