//! The edit memory: statistics and matches of previous post-edits, as features of a new MT.

mod counts;
mod ngram_regressor;
mod post_edit_index;
mod tagger;

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_features::{
    AlignedPostEdit, FeatureSink, HterPrior, TokenizedPair, statistics::compute_mean, word_risk,
};
use editcast_text::Key;

use self::{
    counts::{NgramCountTable, TextNgramCounts},
    ngram_regressor::{NgramScores, OnlineNgramRegressor},
    post_edit_index::{PostEditIndex, PostEditMatches},
    tagger::{OnlineWordTagger, WordTaggerInputs},
};

/// Bounds the log-odds offset of an edited-only sample.
const MAX_P_CLEAN: f64 = 0.99;

/// The context keys that select which previous post-edits apply to a segment.
#[derive(Clone, Copy, Debug)]
pub struct MemoryScope {
    /// The target language, by which MT n-grams are counted.
    pub target: Key,
    /// The language pair, by which sources are counted and matched.
    pub langs: Key,
    /// The MT engine, for the tagger's engine-specific weights.
    pub engine: Key,
    /// The translator, for the tagger's translator-specific weights.
    pub translator: Key,
}

/// N-gram counts, an index of post-edits, a word tagger over both, and an n-gram HTER regressor.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct EditMemory {
    counts: NgramCountTable,
    post_edit_index: PostEditIndex,
    tagger: OnlineWordTagger,
    ngram_regressor: OnlineNgramRegressor,
}

/// The result of looking up one segment in the [`EditMemory`].
pub struct MemoryLookup {
    /// For each MT word, the probability of an edit.
    pub p_edit: Vec<f64>,
    prior_hter: f64,
    source_counts: TextNgramCounts,
    mt_counts: TextNgramCounts,
    matches: PostEditMatches,
    word_inputs: WordTaggerInputs,
    ngram_scores: NgramScores,
}

impl EditMemory {
    /// Whether any post-edit has been added.
    pub fn has_learned(&self) -> bool {
        self.counts.post_edit_count > 0
    }

    /// Looks up `pair`, and corrects the word predictions in `prior`.
    pub fn look_up_pair(
        &self,
        pair: &TokenizedPair,
        scope: MemoryScope,
        prior: &HterPrior,
    ) -> MemoryLookup {
        let [source_counts, mt_counts] = self.counts.look_up_pair(pair, scope);
        let matches = self.post_edit_index.find_matches(pair, scope.langs);
        let word_inputs = WordTaggerInputs::new(pair, scope, prior, &mt_counts, &matches);
        MemoryLookup {
            p_edit: self.tagger.predict_p_edit(&word_inputs),
            prior_hter: prior.hter,
            ngram_scores: self.ngram_regressor.score_pair(pair, scope.langs),
            source_counts,
            mt_counts,
            matches,
            word_inputs,
        }
    }

    /// Learns the post-edit of `pair`. `lookup` is the result of [`EditMemory::look_up_pair`] for
    /// `pair`.
    pub fn learn(
        &mut self,
        pair: &TokenizedPair,
        scope: MemoryScope,
        lookup: &MemoryLookup,
        edit: &AlignedPostEdit,
    ) {
        self.tagger.learn(&lookup.word_inputs, edit, 0.0);
        self.ngram_regressor.learn(&lookup.ngram_scores, edit.hter);
        self.index_post_edit(pair, scope, edit);
    }

    /// Learns a post-edit from a sample that has only edited segments, which overstates every edit
    /// rate by `1 / (1 - p_clean)`. The tagger corrects for that factor, and the HTER regression is skipped.
    pub fn learn_edited_only(
        &mut self,
        pair: &TokenizedPair,
        scope: MemoryScope,
        lookup: &MemoryLookup,
        edit: &AlignedPostEdit,
        p_clean: f64,
    ) {
        self.tagger.learn(&lookup.word_inputs, edit, -(1.0 - p_clean.min(MAX_P_CLEAN)).ln());
        self.index_post_edit(pair, scope, edit);
    }

    /// Adds the post-edit to the n-gram counts and the fuzzy-match index, and trains no weights.
    pub fn index_post_edit(
        &mut self,
        pair: &TokenizedPair,
        scope: MemoryScope,
        edit: &AlignedPostEdit,
    ) {
        self.counts.add_post_edit(pair, edit, scope);
        self.post_edit_index.add_post_edit(pair, edit, scope.langs);
    }
}

impl MemoryLookup {
    /// The interpolation weight of the source's exact matches, from 0 to nearly 1.
    pub fn compute_match_weight(&self) -> f64 {
        self.matches.compute_match_weight()
    }

    /// Interpolates the frozen model's HTER with the MT's mean TER against the exact matches'
    /// post-edits.
    ///
    /// The online learner would learn this rule too, but only after many exact matches.
    pub fn compute_initial_hter(&self) -> f64 {
        self.prior_hter
            + self.compute_match_weight() * (self.matches.compute_mean_distance() - self.prior_hter)
    }

    /// Adds the memory's features to `sink`.
    pub fn add_features(&self, sink: &mut impl FeatureSink) {
        word_risk::add_features(&self.p_edit, sink);
        self.ngram_scores.add_features(sink);
        self.source_counts.add_source_features(sink);
        self.mt_counts.add_mt_features(sink);
        self.matches.add_features(self.prior_hter, compute_mean(self.p_edit.iter().copied()), sink);
    }

    /// The memory's inputs to the no-edit classifier, each of about unit scale.
    pub fn compute_unedited_features(&self) -> [f64; 4] {
        let expected_edit_count: f64 = self.p_edit.iter().sum();
        [
            expected_edit_count.ln_1p() - 1.0,
            self.p_edit.iter().copied().fold(0.0, f64::max) - 0.5,
            self.matches.compute_unedited_vote(),
            f64::from(self.matches.has_identical_post_edit()),
        ]
    }
}
