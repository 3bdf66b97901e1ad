//! The outputs of the frozen model.

use compact_str::CompactString;
use editcast_features::{HterPrior, TokenizedPair};
use editcast_learn::logit;
use editcast_record::{Finding, HTER, LabelDirection, LabelSpec};

/// The expected error of the HTER of an empty MT.
const EMPTY_MT_HTER_ERROR: f64 = 0.03;

/// The prediction of one label, on the label's encoded scale (see [`crate::get_label_scale`]).
#[derive(Clone, Debug)]
pub struct LabelPrediction {
    /// The label's name.
    pub label: CompactString,
    /// The point prediction.
    pub value: f64,
    /// The expected absolute error of `value`.
    pub expected_error: f64,
    /// The minimum and the maximum of the training labels.
    pub bounds: (f64, f64),
}

/// All predictions of the frozen model for one segment.
#[derive(Clone, Debug)]
pub struct BasePrediction {
    /// The HTER and the log-odds of an edit for each word.
    pub prior: HterPrior,
    /// The mean HTER of the training rows, for the segment's language pair if the model has it.
    pub mean_hter: f64,
    /// Whether the model tags words. If not, `prior` has the same log-odds for every word.
    pub has_tagger: bool,
    /// One prediction per label of the model.
    pub labels: Vec<LabelPrediction>,
    /// The log-odds that the segment needs no edit, if the model predicts HTER.
    pub clean_log_odds: Option<f64>,
    /// The probability of a critical error, if the model has an encoder with that head.
    pub p_critical: Option<f64>,
    /// The sentence embedding. It is empty without an encoder.
    pub embedding: Vec<f32>,
}

/// A segment's tokens, with the frozen model's predictions and the results of the checks.
#[derive(Clone, Debug)]
pub struct ScoredSegment {
    /// The tokenized source and MT.
    pub pair: TokenizedPair,
    /// The values of the surface family.
    pub surface_features: Vec<f64>,
    /// The frozen model's predictions.
    pub prediction: BasePrediction,
    /// The problems that the checks and the encoder found. Their ranges index the caller's texts.
    pub findings: Vec<Finding>,
}

impl BasePrediction {
    /// The prediction of `label`, if the model has it.
    pub fn find_label(&self, label: &str) -> Option<&LabelPrediction> {
        self.labels.iter().find(|prediction| prediction.label == label)
    }

    /// Replaces the predictions for an empty MT, whose HTER is 1 by definition, or 0 if the source
    /// is empty too.
    pub(crate) fn override_for_empty_mt(&mut self, pair: &TokenizedPair) {
        let hter = f64::from(!pair.source_tokens.is_empty());
        self.prior.hter = hter;
        self.clean_log_odds = Some(logit(1.0 - hter));
        for prediction in &mut self.labels {
            let (min_value, max_value) = prediction.bounds;
            let direction = LabelSpec::from_name(&prediction.label).direction;
            if prediction.label == HTER {
                prediction.value = hter;
                prediction.expected_error = EMPTY_MT_HTER_ERROR;
            } else if direction == Some(LabelDirection::HigherIsBetter) && hter > 0.0 {
                prediction.value = min_value;
            } else {
                // The label could take any value in its range.
                prediction.expected_error = max_value - min_value;
            }
        }
    }
}
