//! The body of format version 1, which predicts only HTER, with a linear regressor. It is read-only.

use std::collections::BTreeMap;

use borsh::BorshDeserialize;
use editcast_features::lexical_table::LexicalTable;
use editcast_learn::{OnlineLogistic, QuantizedWeights, StandardizedLinearModel};
use editcast_record::HTER;

use crate::{
    FeatureFamily, FeatureModel, ModelLabel, NgramKind,
    extractors::{FeatureExtractors, NgramRegressor},
    head::{LabelRegressor, PredictionHead},
    pair_model::LanguagePairModel,
    tagging::WordCalibration,
};

#[derive(BorshDeserialize)]
pub(super) struct FeatureModelV1 {
    /// Plain text, not TOML.
    training_summary: String,
    pair_models: BTreeMap<String, PairModelV1>,
    fallback_model: PairModelV1,
}

#[derive(BorshDeserialize)]
struct PairModelV1 {
    tagger: QuantizedWeights,
    /// The word n-gram weights and the lexical table. The fallback model has neither.
    lexical_parts: Option<(QuantizedWeights, LexicalTable)>,
    head: HeadV1,
    head_with_logprobs: Option<HeadV1>,
}

#[derive(BorshDeserialize)]
struct HeadV1 {
    hter_model: StandardizedLinearModel,
    error_model: StandardizedLinearModel,
    error_scale: f64,
    clean_classifier: OnlineLogistic<4>,
    word_calibration: OnlineLogistic<7>,
}

impl From<HeadV1> for PredictionHead {
    fn from(head: HeadV1) -> Self {
        use FeatureFamily::{LexicalTable, Logprobs, Ngrams, Surface, WordRisk};
        Self {
            families: vec![Surface, Ngrams, LexicalTable, WordRisk, Logprobs],
            custom_feature_names: Vec::new(),
            word_network: None,
            regressors: vec![LabelRegressor {
                label: HTER.into(),
                ensemble: head.hter_model.into(),
                bounds: (0.0, 1.0),
                error_model: head.error_model,
                min_error: 0.03,
                error_scale: head.error_scale,
            }],
            clean_classifier: Some(head.clean_classifier),
            word_calibration: Some(WordCalibration(head.word_calibration)),
        }
    }
}

impl From<PairModelV1> for LanguagePairModel {
    fn from(model: PairModelV1) -> Self {
        let is_lexicalized = model.lexical_parts.is_some();
        let (ngram_weights, lexical_table) = model.lexical_parts.unzip();
        // The fallback model's regressor also has an input for the n-gram score, which is always 0.
        let weights = ngram_weights.unwrap_or_else(|| QuantizedWeights::new(&[0.0]));
        let ngram_regressors =
            vec![NgramRegressor { kind: NgramKind::Words, name: "hter_by_words".into(), weights }];
        Self {
            extractors: FeatureExtractors {
                tagger: Some(model.tagger),
                is_lexicalized,
                ngram_regressors,
                lexical_table,
                corpus_resources: None,
            },
            head: model.head.into(),
            head_with_logprobs: model.head_with_logprobs.map(Into::into),
        }
    }
}

impl From<FeatureModelV1> for FeatureModel {
    fn from(model: FeatureModelV1) -> Self {
        let comment_lines = model.training_summary.lines().map(|line| format!("# {line}\n"));
        let pair_models = model.pair_models.into_iter();
        Self {
            training_config: comment_lines.collect(),
            labels: vec![ModelLabel {
                name: HTER.into(),
                has_negatives: false,
                is_relative: false,
            }],
            pair_models: pair_models
                .map(|(langs, pair_model)| (langs, pair_model.into()))
                .collect(),
            fallback_model: model.fallback_model.into(),
            training_rows: Vec::new(),
        }
    }
}
