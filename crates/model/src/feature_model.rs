//! The part of a model that needs no encoder.

use std::collections::BTreeMap;

use editcast_record::{ContextField, HTER, Segment};

use crate::{
    BasePrediction, ModelError, extractors::SegmentInput, head::PredictionHead,
    neural::blend::FeatureModelKind, pair_model::LanguagePairModel,
    training_rows::TrainingRowDigest,
};

/// The key of the pair model for training rows without a language pair.
pub const UNSPECIFIED_LANGS: &str = "";

/// A model for each language pair in the training data, and a fallback model for all others.
pub struct FeatureModel {
    /// The training settings as TOML, with a summary of the run in comments.
    pub training_config: String,
    /// The predicted labels.
    pub labels: Vec<ModelLabel>,
    /// The models by language pair, such as `en-de`.
    pub pair_models: BTreeMap<String, LanguagePairModel>,
    /// The model for all other language pairs. It uses no lexicalized features.
    pub fallback_model: LanguagePairModel,
    /// Sorted by `source_key`.
    pub training_rows: Vec<TrainingRowDigest>,
}

/// A label that a model predicts.
pub struct ModelLabel {
    /// The label's name.
    pub name: String,
    /// Whether any training row had a negative value.
    pub has_negatives: bool,
    /// Whether users' labels of this name may be on a different scale from the training data's.
    pub is_relative: bool,
}

impl FeatureModel {
    /// The key and the model for `langs`. If there is only one pair model, it also applies when
    /// either the segment or the training data has no language pair.
    pub fn find_pair_model(&self, langs: Option<&str>) -> Option<(&String, &LanguagePairModel)> {
        if let Some(entry) = self.pair_models.get_key_value(langs.unwrap_or(UNSPECIFIED_LANGS)) {
            return Some(entry);
        }
        if self.pair_models.len() != 1 {
            return None;
        }
        self.pair_models
            .first_key_value()
            .filter(|(name, _)| langs.is_none() || *name == UNSPECIFIED_LANGS)
    }

    /// The most specific kind of model that applies to `segment`.
    pub fn select_kind(&self, segment: &Segment) -> FeatureModelKind {
        match self.find_pair_model(segment.context.get(ContextField::Langs).as_deref()) {
            None => FeatureModelKind::Fallback,
            _ if !self.find_training_rows(segment).is_empty() => FeatureModelKind::Fallback,
            Some((_, LanguagePairModel { head_with_logprobs: Some(_), .. }))
                if !segment.mt_logprobs.is_empty() =>
            {
                FeatureModelKind::LanguagePairWithLogprobs
            }
            Some(_) => FeatureModelKind::LanguagePair,
        }
    }

    /// The head of `kind` for `segment` and then the fallback head, each with its model.
    pub(crate) fn select_heads(
        &self,
        segment: &Segment,
        kind: FeatureModelKind,
    ) -> impl Iterator<Item = (&LanguagePairModel, &PredictionHead)> {
        let pair_model = match kind {
            FeatureModelKind::Fallback => None,
            _ => self.find_pair_model(segment.context.get(ContextField::Langs).as_deref()),
        };
        let pair_head = pair_model.map(|(_, pair_model)| {
            (pair_model, pair_model.select_head(kind == FeatureModelKind::LanguagePairWithLogprobs))
        });
        pair_head.into_iter().chain([(
            &self.fallback_model,
            self.fallback_model.select_head(!segment.mt_logprobs.is_empty()),
        )])
    }

    /// Predicts every label of `input` with the model of `kind`.
    pub fn predict(
        &self,
        input: SegmentInput,
        kind: FeatureModelKind,
    ) -> Result<BasePrediction, ModelError> {
        let predict_with_head = |(pair_model, head): (&LanguagePairModel, &PredictionHead)| {
            Ok::<_, ModelError>(
                head.predict(input, &pair_model.extractors.extract_features(input)?),
            )
        };
        let mut predictions = self.select_heads(input.segment, kind).map(predict_with_head);
        let mut prediction =
            predictions.next().expect("select_heads always yields the fallback head")?;
        // The fallback model supplies the labels that the pair's training rows lacked.
        if prediction.labels.len() < self.labels.len()
            && let Some(fallback_prediction) = predictions.next()
        {
            let missing_labels =
                fallback_prediction?.labels.into_iter().filter(|label_prediction| {
                    prediction.find_label(&label_prediction.label).is_none()
                });
            prediction.labels.extend(Vec::from_iter(missing_labels));
        }
        for label_prediction in &mut prediction.labels {
            let correction = self
                .compute_residual_correction(input.segment, &label_prediction.label)
                .unwrap_or(0.0);
            let (min_value, max_value) = label_prediction.bounds;
            label_prediction.value =
                (label_prediction.value + correction).clamp(min_value, max_value);
        }
        prediction.prior.hter = prediction
            .find_label(HTER)
            .map_or(prediction.prior.hter, |label_prediction| label_prediction.value);
        Ok(prediction)
    }
}
