//! Blends the encoder's outputs with the feature model's prediction.

use editcast_features::HterPrior;
use editcast_learn::{OnlineLogistic, logit, sigmoid};
use editcast_record::HTER;

use super::{AdaptedEncoder, CLEAN_HEAD, CRITICAL_LABEL, CachedEncoding};
use crate::{
    BasePrediction,
    head::{LabelRegressor, resolve_segment_hter},
};

/// Which feature model made a prediction. Each kind has its own [`BlendHead`], since a more
/// accurate model earns more weight. Model files store the heads in variant order.
#[derive(Clone, Copy, PartialEq)]
pub enum FeatureModelKind {
    /// The model for unknown language pairs and for repeated training sources.
    Fallback,
    /// The model of the segment's language pair.
    LanguagePair,
    /// That model, with its head for `mt_logprobs`.
    LanguagePairWithLogprobs,
}

/// The stacking models that combine the encoder with one kind of feature model.
#[derive(Clone)]
pub struct BlendHead {
    /// One regressor per blended label, over [`BlendInputs::build_label_inputs`].
    pub regressors: Vec<LabelRegressor>,
    /// Predicts that no edit is needed, from [`BlendInputs::build_clean_inputs`].
    pub clean_classifier: Option<OnlineLogistic<4>>,
    /// Predicts each word's edit, from [`BlendInputs::build_word_inputs`].
    pub word_classifier: Option<OnlineLogistic<4>>,
}

/// The index of the feature model's prediction in [`BlendInputs::build_label_inputs`].
pub(crate) const FEATURE_MODEL_INPUT_INDEX: usize = 1;
/// The indices of the inputs that come from the encoder.
pub(crate) const ENCODER_INPUT_INDICES: [usize; 2] = [0, 3];

/// The outputs of the encoder and of the feature model for one segment.
pub struct BlendInputs<'a> {
    /// The encoder that produced `encoding`.
    pub encoder: &'a AdaptedEncoder,
    /// The encoder's output.
    pub encoding: &'a CachedEncoding,
    /// The feature model's output.
    pub feature_prediction: &'a BasePrediction,
}

impl BlendInputs<'_> {
    fn get_word_log_odds(&self) -> Vec<f64> {
        self.encoding.word_log_odds.iter().map(|&log_odds| log_odds.into()).collect()
    }

    /// The encoder's prediction of `label`, the feature model's prediction and expected error, and
    /// the encoder's mean word edit probability. Missing values are NaN.
    pub fn build_label_inputs(&self, label: &str) -> Vec<f32> {
        let encoder_output = self.encoder.get_output(self.encoding, label);
        let label_prediction = self.feature_prediction.find_label(label);
        [
            encoder_output.unwrap_or(f64::NAN),
            label_prediction.map_or(f64::NAN, |prediction| prediction.value),
            label_prediction.map_or(f64::NAN, |prediction| prediction.expected_error),
            resolve_segment_hter(None, &self.get_word_log_odds()),
        ]
        .map(|value| value as f32)
        .into()
    }

    /// The inputs of the no-edit classifier. `None` without a blended `hter` or a [`CLEAN_HEAD`].
    pub fn build_clean_inputs(&self, hter: Option<f64>) -> Option<[f64; 4]> {
        let encoder_output = self.encoder.get_output(self.encoding, CLEAN_HEAD)?;
        Some([
            1.0,
            encoder_output,
            self.feature_prediction.clean_log_odds.unwrap_or(0.0),
            logit(hter?.clamp(0.05, 0.95)),
        ])
    }

    /// The inputs of the word classifier for each MT word. `hter` is the blended prediction, if
    /// any.
    pub fn build_word_inputs(&self, hter: Option<f64>) -> impl Iterator<Item = [f64; 4]> {
        let encoder_log_odds = self.get_word_log_odds();
        let segment_log_odds =
            logit(resolve_segment_hter(hter, &encoder_log_odds).clamp(0.05, 0.95));
        encoder_log_odds.into_iter().zip(&self.feature_prediction.prior.word_log_odds).map(
            move |(encoder_log_odds, &feature_log_odds)| {
                [1.0, encoder_log_odds, feature_log_odds, segment_log_odds]
            },
        )
    }
}

impl BlendHead {
    /// Blends the predictions. Outputs for which this head has no model keep the feature model's
    /// values.
    pub fn predict(&self, blend_inputs: &BlendInputs) -> BasePrediction {
        let BlendInputs { encoder, encoding, feature_prediction } = blend_inputs;
        let mut prediction = (*feature_prediction).clone();
        for regressor in &self.regressors {
            let label_prediction =
                regressor.predict(&blend_inputs.build_label_inputs(&regressor.label));
            for previous_prediction in &mut prediction.labels {
                if previous_prediction.label == label_prediction.label {
                    *previous_prediction = label_prediction.clone();
                }
            }
        }
        let hter = prediction.find_label(HTER).map(|label_prediction| label_prediction.value);
        if let Some(word_classifier) = &self.word_classifier {
            let word_log_odds = Vec::from_iter(
                blend_inputs
                    .build_word_inputs(hter)
                    .map(|inputs| word_classifier.compute_log_odds(&inputs)),
            );
            prediction.prior =
                HterPrior { hter: resolve_segment_hter(hter, &word_log_odds), word_log_odds };
            prediction.has_tagger = true;
        }
        prediction.prior.hter = hter.unwrap_or(prediction.prior.hter);
        let clean_log_odds = self
            .clean_classifier
            .as_ref()
            .zip(blend_inputs.build_clean_inputs(hter))
            .map(|(classifier, inputs)| classifier.compute_log_odds(&inputs));
        BasePrediction {
            clean_log_odds: clean_log_odds.or(prediction.clean_log_odds),
            p_critical: encoder.get_output(encoding, CRITICAL_LABEL).map(sigmoid),
            embedding: encoding.embedding.clone(),
            ..prediction
        }
    }
}
