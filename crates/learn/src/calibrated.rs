//! The online model of one label: a point prediction and a calibrated prediction interval.

use borsh::{BorshDeserialize, BorshSerialize};

use crate::{
    Moments,
    interval::{ConformalInterval, NORMAL_HALF_WIDTH},
    online::{OnlineExample, OnlineLearner},
    scaling::LabelNormalization,
};

/// The factor by which `base_advantage` decays with each row.
const BASE_ADVANTAGE_DECAY: f64 = 0.995;

/// The range of a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum LabelScale {
    /// From 0 to 1.
    Fraction,
    /// Non-negative and heavy-tailed. It is learned as `ln(1 + label)`, so predictions are medians.
    Duration,
    /// Any real number.
    Unbounded,
}

impl LabelScale {
    /// Maps `label` to the space in which it is learned.
    pub fn encode(self, label: f64) -> f64 {
        if self == LabelScale::Duration { label.max(0.0).ln_1p() } else { label }
    }

    /// The inverse of [`Self::encode`], clamped to the range of the label.
    pub fn decode(self, prediction: f64) -> f64 {
        match self {
            LabelScale::Fraction => prediction.clamp(0.0, 1.0),
            LabelScale::Duration => prediction.clamp(0.0, 230.0).exp_m1(),
            LabelScale::Unbounded => prediction,
        }
    }
}

/// A point prediction with its prediction interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    /// The point prediction.
    pub value: f64,
    /// The lower bound of the interval.
    pub low: f64,
    /// The upper bound of the interval.
    pub high: f64,
}

/// An online learner with a calibrated prediction interval.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct CalibratedRegressor<L> {
    learner: L,
    scale: LabelScale,
    interval: ConformalInterval,
    row_count: u64,
    allows_negatives: bool,
    /// The moments of the encoded labels, if labels are normalized for the learner.
    label_moments: Option<Moments>,
    /// For an unverified base prediction: the decayed sum of the learner's absolute error minus the
    /// base's. The base is used while this is not negative.
    base_advantage: Option<f64>,
}

impl<L: OnlineLearner> CalibratedRegressor<L> {
    /// Wraps an untrained `learner`.
    pub fn new(learner: L, scale: LabelScale) -> Self {
        Self {
            learner,
            scale,
            interval: ConformalInterval::default(),
            row_count: 0,
            allows_negatives: false,
            label_moments: None,
            base_advantage: None,
        }
    }

    /// Centers labels and divides them by four standard deviations before the learner sees them,
    /// unless the scale is [`LabelScale::Fraction`].
    pub fn with_scaled_labels(self) -> Self {
        Self { label_moments: (self.scale != LabelScale::Fraction).then(Moments::default), ..self }
    }

    /// Allows negative predictions before any negative label has been observed.
    pub fn with_negatives(self) -> Self {
        Self { allows_negatives: true, ..self }
    }

    /// For labels whose scale may differ from that of the base predictions. The learner is trained
    /// without the base, and the base is returned for as long as its recent error is lower.
    pub fn with_unverified_base(self) -> Self {
        Self { base_advantage: Some(0.0), ..self }
    }

    /// Removes the base prediction and `base_error` if the base is unverified.
    fn prepare_learner_input<'a>(
        &self,
        example: OnlineExample<'a>,
        base_error: Option<f64>,
    ) -> (OnlineExample<'a>, Option<f64>) {
        if self.base_advantage.is_some() {
            (OnlineExample { base: None, ..example }, None)
        } else {
            (example, base_error)
        }
    }

    /// Predicts the label with its interval. `base_error` is the expected absolute error of
    /// `example.base`.
    ///
    /// Returns `None` if there is no base prediction and no row has been learned.
    pub fn predict(&self, example: OnlineExample, base_error: Option<f64>) -> Option<Prediction> {
        if self.base_advantage >= Some(0.0)
            && let Some(value) = example.base
            && let Some(error) = base_error
        {
            let half_width = NORMAL_HALF_WIDTH * error;
            return Some(Prediction { value, low: value - half_width, high: value + half_width });
        }
        let (example, base_error) = self.prepare_learner_input(example, base_error);
        let center = self.predict_center(example)?;
        let half_width =
            self.interval.predict_half_width(OnlineExample { base: base_error, ..example }, center);
        let [low, value, high] = [center - half_width, center, center + half_width]
            .map(|bound| self.decode_prediction(bound));
        Some(Prediction { value, low, high })
    }

    /// The wrapped learner.
    pub fn learner(&self) -> &L {
        &self.learner
    }

    /// Predicts the label without an interval.
    pub fn predict_value(&self, example: OnlineExample) -> Option<f64> {
        self.predict_center(example).map(|center| self.decode_prediction(center))
    }

    /// Updates the learner and the interval with the observed `label` of `example`.
    pub fn learn(&mut self, example: OnlineExample, base_error: Option<f64>, label: f64) {
        let label = self.scale.encode(label);
        let base = example.base.zip(base_error);
        let (example, base_error) = self.prepare_learner_input(example, base_error);
        if let Some((advantage, (base, expected_error))) = self.base_advantage.zip(base) {
            // The learner has no prediction for the first label, so an error of three times
            // `expected_error` is assumed. A base that is further off than that is on another
            // scale.
            let learner_error = self
                .predict_center(example)
                .map_or(3.0 * expected_error, |center| (label - center).abs());
            self.base_advantage =
                Some(BASE_ADVANTAGE_DECAY * advantage + learner_error - (label - base).abs());
        }
        // With fewer than three labels an outlier dominates, and errors do not predict later ones.
        if (base_error.is_some() || self.row_count >= 3)
            && let Some(center) = self.predict_center(example)
        {
            self.interval.learn(OnlineExample { base: base_error, ..example }, center, label);
        }
        if let Some(moments) = &mut self.label_moments {
            moments.add(label, 1.0);
        }
        self.learner.learn(example, self.compute_normalization().normalize_label(label));
        self.row_count += 1;
        self.allows_negatives |= label < 0.0;
    }

    /// Clamps `prediction` at 0 until a negative label is observed, as suits counts, and decodes
    /// it.
    fn decode_prediction(&self, prediction: f64) -> f64 {
        self.scale.decode(if self.allows_negatives { prediction } else { prediction.max(0.0) })
    }

    fn compute_normalization(&self) -> LabelNormalization {
        self.label_moments
            .as_ref()
            .map_or(LabelNormalization::IDENTITY, LabelNormalization::with_hter_spread)
    }

    fn predict_center(&self, example: OnlineExample) -> Option<f64> {
        let prediction = if self.row_count > 0 {
            self.compute_normalization().denormalize_prediction(self.learner.predict(example))
        } else {
            example.base?
        };
        Some(self.scale.encode(self.decode_prediction(prediction)))
    }
}
