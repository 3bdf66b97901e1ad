//! The body of format version 2, a feature model. Later versions start with the same layout.
//!
//! Reading moves each field into its runtime type. Writing clones the weights, but borrows the
//! corpus resources, which can be far larger: `R` is `CorpusResources` or a reference to them.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_features::{CorpusResources, FeatureFamily, lexical_table::LexicalTable};
use editcast_learn::{
    OnlineLogistic, QuantizedWeights, StandardizedLinearModel,
    batch::{Ensemble, Mlp, StandardScaler},
};

use crate::{
    FeatureModel, ModelLabel, NgramKind,
    extractors::{FeatureExtractors, NgramRegressor},
    head::{LabelRegressor, PredictionHead},
    pair_model::LanguagePairModel,
    tagging::{WordCalibration, WordNetwork},
    training_rows::TrainingRowDigest,
};

#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct FeatureModelV2<R = CorpusResources> {
    training_config: String,
    labels: Vec<LabelV2>,
    pair_models: BTreeMap<String, PairModelV2<R>>,
    fallback_model: PairModelV2<R>,
    training_rows: Vec<TrainingRowV2>,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct LabelV2 {
    name: String,
    has_negatives: bool,
    is_relative: bool,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct PairModelV2<R = CorpusResources> {
    extractors: ExtractorsV2<R>,
    head: HeadV2,
    head_with_logprobs: Option<HeadV2>,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct ExtractorsV2<R = CorpusResources> {
    tagger: Option<QuantizedWeights>,
    is_lexicalized: bool,
    ngram_regressors: Vec<NgramRegressorV2>,
    lexical_table: Option<LexicalTable>,
    corpus_resources: Option<R>,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct NgramRegressorV2 {
    kind: NgramKindV2,
    name: String,
    weights: QuantizedWeights,
}

#[derive(BorshSerialize, BorshDeserialize)]
enum NgramKindV2 {
    Words,
    SourceCharacters,
    MtCharacters,
    Context,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct HeadV2 {
    families: Vec<FeatureFamily>,
    custom_feature_names: Vec<String>,
    word_network: Option<WordNetworkV2>,
    regressors: Vec<LabelRegressorV2>,
    clean_classifier: Option<OnlineLogistic<4>>,
    word_calibration: Option<OnlineLogistic<7>>,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct WordNetworkV2 {
    uses_logprobs: bool,
    scaler: StandardScaler,
    network: Mlp,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct LabelRegressorV2 {
    label: String,
    ensemble: Ensemble,
    bounds: (f64, f64),
    error_model: StandardizedLinearModel,
    min_error: f64,
    error_scale: f64,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct TrainingRowV2 {
    source_key: u64,
    mt_key: u64,
    row_key: u64,
    residuals: Vec<Option<[f32; 2]>>,
}

impl From<FeatureModelV2> for FeatureModel {
    fn from(model: FeatureModelV2) -> Self {
        Self {
            training_config: model.training_config,
            labels: model.labels.into_iter().map(Into::into).collect(),
            pair_models: model
                .pair_models
                .into_iter()
                .map(|(langs, pair_model)| (langs, pair_model.into()))
                .collect(),
            fallback_model: model.fallback_model.into(),
            training_rows: model.training_rows.into_iter().map(Into::into).collect(),
        }
    }
}

impl<'a> From<&'a FeatureModel> for FeatureModelV2<&'a CorpusResources> {
    fn from(model: &'a FeatureModel) -> Self {
        Self {
            training_config: model.training_config.clone(),
            labels: model.labels.iter().map(Into::into).collect(),
            pair_models: model
                .pair_models
                .iter()
                .map(|(langs, pair_model)| (langs.clone(), pair_model.into()))
                .collect(),
            fallback_model: (&model.fallback_model).into(),
            training_rows: model.training_rows.iter().map(Into::into).collect(),
        }
    }
}

impl From<LabelV2> for ModelLabel {
    fn from(label: LabelV2) -> Self {
        Self {
            name: label.name,
            has_negatives: label.has_negatives,
            is_relative: label.is_relative,
        }
    }
}

impl From<&ModelLabel> for LabelV2 {
    fn from(label: &ModelLabel) -> Self {
        Self {
            name: label.name.clone(),
            has_negatives: label.has_negatives,
            is_relative: label.is_relative,
        }
    }
}

impl From<PairModelV2> for LanguagePairModel {
    fn from(model: PairModelV2) -> Self {
        Self {
            extractors: model.extractors.into(),
            head: model.head.into(),
            head_with_logprobs: model.head_with_logprobs.map(Into::into),
        }
    }
}

impl<'a> From<&'a LanguagePairModel> for PairModelV2<&'a CorpusResources> {
    fn from(model: &'a LanguagePairModel) -> Self {
        Self {
            extractors: (&model.extractors).into(),
            head: (&model.head).into(),
            head_with_logprobs: model.head_with_logprobs.as_ref().map(Into::into),
        }
    }
}

impl From<ExtractorsV2> for FeatureExtractors {
    fn from(extractors: ExtractorsV2) -> Self {
        Self {
            tagger: extractors.tagger,
            is_lexicalized: extractors.is_lexicalized,
            ngram_regressors: extractors.ngram_regressors.into_iter().map(Into::into).collect(),
            lexical_table: extractors.lexical_table,
            corpus_resources: extractors.corpus_resources,
        }
    }
}

impl<'a> From<&'a FeatureExtractors> for ExtractorsV2<&'a CorpusResources> {
    fn from(extractors: &'a FeatureExtractors) -> Self {
        Self {
            tagger: extractors.tagger.clone(),
            is_lexicalized: extractors.is_lexicalized,
            ngram_regressors: extractors.ngram_regressors.iter().map(Into::into).collect(),
            lexical_table: extractors.lexical_table.clone(),
            corpus_resources: extractors.corpus_resources.as_ref(),
        }
    }
}

impl From<NgramRegressorV2> for NgramRegressor {
    fn from(regressor: NgramRegressorV2) -> Self {
        Self { kind: regressor.kind.into(), name: regressor.name, weights: regressor.weights }
    }
}

impl From<&NgramRegressor> for NgramRegressorV2 {
    fn from(regressor: &NgramRegressor) -> Self {
        Self {
            kind: regressor.kind.into(),
            name: regressor.name.clone(),
            weights: regressor.weights.clone(),
        }
    }
}

impl From<NgramKindV2> for NgramKind {
    fn from(kind: NgramKindV2) -> Self {
        match kind {
            NgramKindV2::Words => Self::Words,
            NgramKindV2::SourceCharacters => Self::SourceCharacters,
            NgramKindV2::MtCharacters => Self::MtCharacters,
            NgramKindV2::Context => Self::Context,
        }
    }
}

impl From<NgramKind> for NgramKindV2 {
    fn from(kind: NgramKind) -> Self {
        match kind {
            NgramKind::Words => Self::Words,
            NgramKind::SourceCharacters => Self::SourceCharacters,
            NgramKind::MtCharacters => Self::MtCharacters,
            NgramKind::Context => Self::Context,
        }
    }
}

impl From<HeadV2> for PredictionHead {
    fn from(head: HeadV2) -> Self {
        Self {
            families: head.families,
            custom_feature_names: head.custom_feature_names,
            word_network: head.word_network.map(Into::into),
            regressors: head.regressors.into_iter().map(Into::into).collect(),
            clean_classifier: head.clean_classifier,
            word_calibration: head.word_calibration.map(WordCalibration),
        }
    }
}

impl From<&PredictionHead> for HeadV2 {
    fn from(head: &PredictionHead) -> Self {
        Self {
            families: head.families.clone(),
            custom_feature_names: head.custom_feature_names.clone(),
            word_network: head.word_network.as_ref().map(Into::into),
            regressors: head.regressors.iter().map(Into::into).collect(),
            clean_classifier: head.clean_classifier.clone(),
            word_calibration: head
                .word_calibration
                .as_ref()
                .map(|WordCalibration(classifier)| classifier.clone()),
        }
    }
}

impl From<WordNetworkV2> for WordNetwork {
    fn from(network: WordNetworkV2) -> Self {
        Self {
            uses_logprobs: network.uses_logprobs,
            scaler: network.scaler,
            network: network.network,
        }
    }
}

impl From<&WordNetwork> for WordNetworkV2 {
    fn from(network: &WordNetwork) -> Self {
        Self {
            uses_logprobs: network.uses_logprobs,
            scaler: network.scaler.clone(),
            network: network.network.clone(),
        }
    }
}

impl From<LabelRegressorV2> for LabelRegressor {
    fn from(regressor: LabelRegressorV2) -> Self {
        Self {
            label: regressor.label,
            ensemble: regressor.ensemble,
            bounds: regressor.bounds,
            error_model: regressor.error_model,
            min_error: regressor.min_error,
            error_scale: regressor.error_scale,
        }
    }
}

impl From<&LabelRegressor> for LabelRegressorV2 {
    fn from(regressor: &LabelRegressor) -> Self {
        Self {
            label: regressor.label.clone(),
            ensemble: regressor.ensemble.clone(),
            bounds: regressor.bounds,
            error_model: regressor.error_model.clone(),
            min_error: regressor.min_error,
            error_scale: regressor.error_scale,
        }
    }
}

impl From<TrainingRowV2> for TrainingRowDigest {
    fn from(digest: TrainingRowV2) -> Self {
        Self {
            source_key: digest.source_key,
            mt_key: digest.mt_key,
            row: digest.row_key,
            residuals: digest.residuals,
        }
    }
}

impl From<&TrainingRowDigest> for TrainingRowV2 {
    fn from(digest: &TrainingRowDigest) -> Self {
        Self {
            source_key: digest.source_key,
            mt_key: digest.mt_key,
            row_key: digest.row,
            residuals: digest.residuals.clone(),
        }
    }
}
