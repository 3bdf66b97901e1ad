//! The second stage of a feature model: regressors and classifiers, fitted on out-of-fold outputs
//! of the extractors.

use editcast_features::HterPrior;
use editcast_learn::{OnlineLogistic, StandardizedLinearModel, batch::Ensemble, logit, sigmoid};
use editcast_record::HTER;

use crate::{
    BasePrediction, FeatureFamily, LabelPrediction,
    extractors::{ExtractedFeatures, SegmentInput},
    feature_inputs::FeatureInputs,
    tagging::{WordCalibration, WordNetwork},
};

/// The HTER of a model that was trained without HTER labels.
pub const DEFAULT_HTER: f64 = 0.3;

/// Predicts the labels and the word tags of a segment from its extracted features.
pub struct PredictionHead {
    /// The families that make up the regressors' inputs, in order.
    pub families: Vec<FeatureFamily>,
    /// The names of the custom features among those inputs.
    pub custom_feature_names: Vec<String>,
    /// `None` if the hashed tagger's output is used directly.
    pub word_network: Option<WordNetwork>,
    /// One regressor per label.
    pub regressors: Vec<LabelRegressor>,
    /// Predicts that no edit is needed. `None` if the head does not predict HTER.
    pub clean_classifier: Option<OnlineLogistic<4>>,
    /// `None` if the extractors have no word tagger.
    pub word_calibration: Option<WordCalibration>,
}

/// Predicts one label on its encoded scale, and the error of that prediction.
#[derive(Clone)]
pub struct LabelRegressor {
    /// The label's name.
    pub label: String,
    /// Predicts the value.
    pub ensemble: Ensemble,
    /// The minimum and the maximum to which predictions are clamped.
    pub bounds: (f64, f64),
    /// Predicts the absolute error, from [`build_error_inputs`].
    pub error_model: StandardizedLinearModel,
    /// The lower bound on the output of `error_model`.
    pub min_error: f64,
    /// Scales the expected error so that prediction intervals have their nominal coverage.
    pub error_scale: f64,
}

/// The inputs of the error model: `prediction`, its square, and the regressor's `inputs`.
pub fn build_error_inputs(prediction: f64, inputs: &[f32]) -> Vec<f64> {
    [prediction, prediction * prediction]
        .into_iter()
        .chain(inputs.iter().map(|&value| value.into()))
        .collect()
}

/// The inputs of the no-edit classifier, for an MT of `word_count` words with the predicted `hter`.
pub fn build_clean_inputs(hter: f64, word_count: usize) -> [f64; 4] {
    [1.0, logit(hter.clamp(0.05, 0.95)), hter, (word_count as f64).ln_1p() - 2.5]
}

/// Returns `predicted_hter`, or without one the mean edit probability of the words' `log_odds`.
pub fn resolve_segment_hter(predicted_hter: Option<f64>, log_odds: &[f64]) -> f64 {
    predicted_hter.unwrap_or_else(|| {
        HterPrior { hter: 0.0, word_log_odds: log_odds.into() }.compute_word_risk()
    })
}

impl LabelRegressor {
    /// Predicts the value and its expected error.
    pub fn predict(&self, inputs: &[f32]) -> LabelPrediction {
        let value = self.predict_value(inputs);
        let expected_error =
            self.error_model.predict(&build_error_inputs(value, inputs)).max(self.min_error);
        LabelPrediction {
            label: self.label.as_str().into(),
            value,
            expected_error: self.error_scale * expected_error,
            bounds: self.bounds,
        }
    }

    /// Predicts the value, clamped to `bounds`.
    pub fn predict_value(&self, inputs: &[f32]) -> f64 {
        let (min_value, max_value) = self.bounds;
        self.ensemble.predict(inputs).clamp(min_value, max_value)
    }
}

impl PredictionHead {
    pub(crate) fn find_regressor(&self, label: &str) -> Option<&LabelRegressor> {
        self.regressors.iter().find(|regressor| regressor.label == label)
    }

    /// The mean HTER of the training rows.
    pub fn get_mean_hter(&self) -> f64 {
        self.find_regressor(HTER).map_or(DEFAULT_HTER, |regressor| regressor.ensemble.label_mean())
    }

    /// The uncalibrated log-odds of an edit for each MT word.
    pub fn predict_word_log_odds(
        &self,
        input: SegmentInput,
        features: &ExtractedFeatures,
    ) -> Vec<f64> {
        match &self.word_network {
            Some(network) => network.predict_log_odds(input, features),
            None => features.word_log_odds.clone(),
        }
    }

    /// The regressors' input vector: the values of `families`, in order.
    pub fn build_inputs(
        &self,
        input: SegmentInput,
        features: &ExtractedFeatures,
        word_log_odds: &[f64],
    ) -> Vec<f32> {
        let p_edit = Vec::from_iter(word_log_odds.iter().copied().map(sigmoid));
        let feature_inputs = FeatureInputs {
            input,
            extracted_features: features,
            p_edit: &p_edit,
            custom_names: &self.custom_feature_names,
        };
        let mut values = Vec::with_capacity(64);
        for &family in &self.families {
            feature_inputs.append_family(family, &mut values);
        }
        values.into_iter().map(|value| value as f32).collect()
    }

    /// The segment's HTER, which is `predicted_hter` if given, and each word's calibrated log-odds.
    pub fn compute_prior(
        &self,
        predicted_hter: Option<f64>,
        log_odds: &[f64],
        features: &ExtractedFeatures,
    ) -> HterPrior {
        let Some(WordCalibration(classifier)) = &self.word_calibration else {
            let hter = predicted_hter.unwrap_or(DEFAULT_HTER);
            return HterPrior { hter, word_log_odds: vec![logit(hter); log_odds.len()] };
        };
        let hter = resolve_segment_hter(predicted_hter, log_odds);
        let inputs = WordCalibration::build_inputs(log_odds, features, hter);
        HterPrior {
            hter,
            word_log_odds: inputs.map(|word| classifier.compute_log_odds(&word)).collect(),
        }
    }

    /// Predicts the labels, the word tags and the no-edit probability of `input`.
    pub fn predict(&self, input: SegmentInput, features: &ExtractedFeatures) -> BasePrediction {
        let word_log_odds = self.predict_word_log_odds(input, features);
        let inputs = self.build_inputs(input, features, &word_log_odds);
        let label_predictions =
            Vec::from_iter(self.regressors.iter().map(|regressor| regressor.predict(&inputs)));
        let predicted_hter = label_predictions
            .iter()
            .find(|label_prediction| label_prediction.label == HTER)
            .map(|label_prediction| label_prediction.value);
        let prior = self.compute_prior(predicted_hter, &word_log_odds, features);
        BasePrediction {
            clean_log_odds: self.clean_classifier.as_ref().map(|classifier| {
                classifier.compute_log_odds(&build_clean_inputs(prior.hter, word_log_odds.len()))
            }),
            prior,
            mean_hter: self.get_mean_hter(),
            has_tagger: self.word_calibration.is_some(),
            labels: label_predictions,
            p_critical: None,
            embedding: Vec::new(),
        }
    }
}
