//! Prediction intervals by adaptive conformal inference.

use std::collections::HashMap;

use borsh::{BorshDeserialize, BorshSerialize};
use foldhash::fast::FixedState;

use crate::online::{MultitaskLearner, OnlineExample, OnlineLearner};

/// The target fraction of labels inside their prediction intervals.
pub const COVERAGE: f64 = 0.8;
/// The half-width that covers [`COVERAGE`] of normally distributed errors, in mean absolute errors.
pub const NORMAL_HALF_WIDTH: f64 = 1.606;
/// The row count at which a context's own calibration and the global one have equal weight.
const SHRINKAGE_ROW_COUNT: f64 = 50.0;

/// Predicts the absolute error, and scales it until the coverage is [`COVERAGE`].
///
/// The scaling (adaptive conformal inference) guarantees the long-run coverage even if the error
/// model is wrong or the labels drift.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct ConformalInterval {
    error_model: MultitaskLearner,
    global: WidthCalibration,
    /// By [`OnlineExample::compute_context_key`], so that one job does not distort the intervals of
    /// another.
    per_context: HashMap<u64, WidthCalibration, FixedState>,
}

#[derive(Clone, Copy, Debug, Default, BorshSerialize, BorshDeserialize)]
struct WidthCalibration {
    /// The logarithm of the half-width relative to [`NORMAL_HALF_WIDTH`].
    log_width: f64,
    /// An exponential moving average of the predicted absolute errors.
    mean_expected_error: f64,
    row_count: f64,
}

impl WidthCalibration {
    fn learn(&mut self, expected_error: f64, is_uncovered: bool) {
        self.row_count += 1.0;
        let rate = (2.0 / (self.row_count + 20.0)).max(0.02);
        // Without the clamp, a long run of exact predictions would shrink the width irreversibly.
        self.log_width =
            (self.log_width + rate * (f64::from(is_uncovered) - (1.0 - COVERAGE))).clamp(-1.5, 2.0);
        self.mean_expected_error += if self.row_count < 16.0 { 0.7 } else { 0.01 }
            * (expected_error.max(0.0) - self.mean_expected_error);
    }
}

/// Calls `callback` with the input of the error model. It adds `prediction` to the features, since
/// errors are small near the bounds of a label. It drops intercept-only contexts, which have too
/// few rows to estimate a variance.
fn with_prediction_features<T>(
    example: OnlineExample,
    prediction: f64,
    callback: impl FnOnce(OnlineExample) -> T,
) -> T {
    let features = [&[prediction, prediction.abs().sqrt()], example.features].concat();
    callback(OnlineExample {
        features: &features,
        contexts: &example.get_slope_contexts(),
        ..example
    })
}

impl ConformalInterval {
    /// Predicts the half-width of the interval. `example.base` is the expected absolute error.
    pub fn predict_half_width(&self, example: OnlineExample, prediction: f64) -> f64 {
        with_prediction_features(example, prediction, |example| {
            self.compute_half_width(self.error_model.predict(example), example, prediction)
        })
    }

    fn compute_half_width(
        &self,
        expected_error: f64,
        example: OnlineExample,
        prediction: f64,
    ) -> f64 {
        let global = self.global;
        let local =
            self.per_context.get(&example.compute_context_key()).copied().unwrap_or_default();
        let shrink = |global_value: f64, local_value: f64| {
            global_value
                + local.row_count / (local.row_count + SHRINKAGE_ROW_COUNT)
                    * (local_value - global_value)
        };
        // One unusual job can make the global width extreme, so it is clamped.
        let log_width = shrink(global.log_width.clamp(-0.3, 0.6), local.log_width);
        let half_width = NORMAL_HALF_WIDTH
            * log_width.exp()
            * expected_error
                .max(0.2 * shrink(global.mean_expected_error, local.mean_expected_error));
        if example.base.is_some() {
            return half_width;
        }
        // A few observed errors underestimate the next one. With none, the magnitude of
        // `prediction` is the only available scale.
        (half_width * (1.0 + 3.0 / global.row_count.max(1.0)))
            .max(0.5 * prediction.abs() * 0.25f64.powf(global.row_count))
    }

    pub fn learn(&mut self, example: OnlineExample, prediction: f64, label: f64) {
        let absolute_error = (label - prediction).abs();
        with_prediction_features(example, prediction, |example| {
            let expected_error = self.error_model.predict(example);
            let is_uncovered =
                absolute_error > self.compute_half_width(expected_error, example, prediction);
            let initial_calibration = WidthCalibration {
                row_count: 0.0,
                log_width: self.global.log_width.clamp(-0.3, 0.6),
                ..self.global
            };
            self.per_context
                .entry(example.compute_context_key())
                .or_insert(initial_calibration)
                .learn(expected_error, is_uncovered);
            self.global.learn(expected_error, is_uncovered);
            self.error_model.learn(example, absolute_error);
        });
    }
}
