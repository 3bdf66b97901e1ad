//! The first stage of a feature model: fitted extractors that turn words into dense features.

use std::fmt;

use editcast_features::{
    CorpusResources, FeatureFamily, TokenizedPair, lexical,
    lexical_table::{LexicalTable, PairLexicalScores},
    mtpps::{CORPUS_WORD_FEATURE_COUNT, CorpusLookup},
};
use editcast_learn::QuantizedWeights;
use editcast_record::{ContextField, Segment};
use editcast_text::{Key, TextError};
use serde::{Deserialize, Serialize};

use crate::hashing::compute_context_key;

/// A segment with its tokens and its surface features.
#[derive(Clone, Copy)]
pub struct SegmentInput<'a> {
    /// The segment.
    pub segment: &'a Segment,
    /// Its tokenized source and MT.
    pub pair: &'a TokenizedPair,
    /// The values of the surface family.
    pub surface_features: &'a [f64],
}

impl<'a> SegmentInput<'a> {
    /// The MT, or an empty string if the segment has none.
    pub(crate) fn get_mt(self) -> &'a str {
        self.segment.mt.as_deref().unwrap_or("")
    }
}

/// The sparse features of an [`NgramRegressor`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NgramKind {
    /// The words, prefixes, suffixes and bigrams of both texts.
    Words,
    /// The character 2-, 3- and 4-grams of the source.
    SourceCharacters,
    /// The character 2-, 3- and 4-grams of the MT.
    MtCharacters,
    /// The job, domain, engine and translator.
    Context,
}

/// A ridge regressor on hashed sparse features, whose output is one dense feature.
pub struct NgramRegressor {
    /// The input features.
    pub kind: NgramKind,
    /// The name of the output feature.
    pub name: String,
    /// The hashed weights.
    pub weights: QuantizedWeights,
}

/// The fitted feature extractors of one language pair.
#[derive(Default)]
pub struct FeatureExtractors {
    /// The hashed word tagger. `None` if the training data had no post-edits.
    pub tagger: Option<QuantizedWeights>,
    /// Whether the tagger uses word identities. If not, it uses only word shapes, as in the
    /// fallback model.
    pub is_lexicalized: bool,
    /// Regressors of the same kind are adjacent.
    pub ngram_regressors: Vec<NgramRegressor>,
    /// The stem translation table.
    pub lexical_table: Option<LexicalTable>,
    /// The resources of the MTPPS families: the only part of a model that contains text.
    pub corpus_resources: Option<CorpusResources>,
}

/// The output of [`FeatureExtractors`] for one segment. Fields without an extractor are empty.
#[derive(Clone, Default)]
pub struct ExtractedFeatures {
    /// For each MT word, the hashed tagger's log-odds of an edit, or 0 without a tagger.
    pub word_log_odds: Vec<f64>,
    /// One output per n-gram regressor.
    pub ngram_scores: Vec<f64>,
    /// The lexical table's scores for each word.
    pub lexical_scores: PairLexicalScores,
    /// The values of each MTPPS family, indexed by [`FeatureFamily::get_mtpps_index`].
    pub corpus_features: Vec<Vec<f64>>,
    /// The corpus features of each MT word.
    pub corpus_word_features: Vec<[f32; CORPUS_WORD_FEATURE_COUNT]>,
}

impl fmt::Display for NgramKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Words => "words",
            Self::SourceCharacters => "source_characters",
            Self::MtCharacters => "mt_characters",
            Self::Context => "context",
        })
    }
}

impl NgramKind {
    /// The hashed features of this kind for `input`.
    pub fn compute_keys(self, input: SegmentInput) -> Vec<Key> {
        let SegmentInput { segment, pair, .. } = input;
        match self {
            Self::Words => lexical::compute_word_ngram_keys(pair).concat(),
            Self::Context => {
                let fields = [
                    ContextField::Job,
                    ContextField::Domain,
                    ContextField::Engine,
                    ContextField::Translator,
                ];
                let get_context_key =
                    |field| Some(compute_context_key(field, &segment.context.get(field)?));
                fields.into_iter().filter_map(get_context_key).collect()
            }
            Self::SourceCharacters => {
                lexical::compute_character_ngram_keys(&segment.source, &pair.source_tokens)
            }
            Self::MtCharacters => {
                lexical::compute_character_ngram_keys(input.get_mt(), &pair.mt_tokens)
            }
        }
    }
}

/// Appends the hashed tagger's features of the MT word at `word_index` to `keys`.
pub fn append_tagger_keys(
    pair: &TokenizedPair,
    word_index: usize,
    is_lexicalized: bool,
    keys: &mut Vec<Key>,
) {
    keys.extend(lexical::compute_shape_keys(pair, word_index));
    if is_lexicalized {
        keys.extend(lexical::compute_word_keys(pair, word_index));
    }
}

impl FeatureExtractors {
    /// Runs every extractor on `input`.
    pub fn extract_features(&self, input: SegmentInput) -> Result<ExtractedFeatures, TextError> {
        let SegmentInput { segment, pair, .. } = input;
        let mut features = ExtractedFeatures::default();
        let mut keys = Vec::with_capacity(lexical::SHAPE_KEY_COUNT + lexical::WORD_KEY_COUNT);
        let predict_log_odds = |word_index| {
            keys.clear();
            append_tagger_keys(pair, word_index, self.is_lexicalized, &mut keys);
            self.tagger.as_ref().map_or(0.0, |tagger| tagger.sum_weights(&keys))
        };
        features.word_log_odds = (0..pair.mt_tokens.len()).map(predict_log_odds).collect();
        for regressors in self.ngram_regressors.chunk_by(|a, b| a.kind == b.kind) {
            let keys = regressors[0].kind.compute_keys(input);
            let norm = (keys.len().max(1) as f64).sqrt();
            features.ngram_scores.extend(
                regressors.iter().map(|regressor| regressor.weights.sum_weights(&keys) / norm),
            );
        }
        if let Some(lexical_table) = &self.lexical_table {
            features.lexical_scores = lexical_table.score_pair(pair);
        }
        if let Some(corpus_resources) = &self.corpus_resources {
            let lookup = CorpusLookup::new(
                corpus_resources,
                &segment.source,
                input.get_mt(),
                segment.tokenized,
            )?;
            for family in FeatureFamily::iter_mtpps() {
                let mut values: Vec<f64> = Vec::new();
                lookup.add_features(family, &mut values);
                // Training held each row's own sentences out of the corpus, so the values for an exact
                // match are out of distribution. They are treated as missing.
                if lookup.has_same_source() {
                    values.fill(f64::NAN);
                }
                features.corpus_features.push(values);
            }
            features.corpus_word_features = lookup.compute_word_features();
        }
        Ok(features)
    }

    /// The names of the n-gram regressors' output features.
    pub fn list_ngram_feature_names(&self) -> Vec<String> {
        self.ngram_regressors.iter().map(|regressor| regressor.name.clone()).collect()
    }
}
