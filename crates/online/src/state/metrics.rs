//! Prequential evaluation: each HTER prediction is made before its post-edit is learned.

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;

const INITIAL_WINDOW_SIZE: u64 = 5;
/// At this number of windows, adjacent windows are merged in pairs.
const MAX_WINDOW_COUNT: usize = 60;

/// Means over a set of post-edits.
#[derive(Clone, Copy, Debug, Default, Serialize, BorshSerialize, BorshDeserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct MetricsWindow {
    /// The number of post-edits.
    pub post_edits: u64,
    /// The mean predicted HTER.
    pub predicted_hter: f64,
    /// The mean true HTER.
    pub hter: f64,
    /// The mean absolute error of the prediction.
    pub mae: f64,
    /// The mean absolute error of the frozen model.
    pub model_mae: f64,
    /// The mean absolute error of the running mean of the previous post-edits.
    pub baseline_mae: f64,
}

/// The prequential metrics of all post-edits, in three groupings.
#[derive(Clone, Debug, Default, Serialize, BorshSerialize, BorshDeserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PrequentialMetrics {
    /// Over all post-edits.
    pub total: MetricsWindow,
    /// Over consecutive windows, in learning order.
    pub over_time: Vec<MetricsWindow>,
    /// By predicted HTER, in bins of width 0.1.
    pub calibration: [MetricsWindow; 10],
}

impl MetricsWindow {
    fn merge_window(&mut self, other: &Self) {
        self.post_edits += other.post_edits;
        let weight = other.post_edits as f64 / self.post_edits as f64;
        for (mean, other_mean) in [
            (&mut self.predicted_hter, other.predicted_hter),
            (&mut self.hter, other.hter),
            (&mut self.mae, other.mae),
            (&mut self.model_mae, other.model_mae),
            (&mut self.baseline_mae, other.baseline_mae),
        ] {
            *mean += weight * (other_mean - *mean);
        }
    }
}

impl PrequentialMetrics {
    pub(super) fn add_prediction(&mut self, predicted_hter: f64, frozen_hter: f64, hter: f64) {
        let baseline = if self.total.post_edits == 0 { frozen_hter } else { self.total.hter };
        let [mae, model_mae, baseline_mae] =
            [predicted_hter, frozen_hter, baseline].map(|prediction| (prediction - hter).abs());
        let observation =
            MetricsWindow { post_edits: 1, predicted_hter, hter, mae, model_mae, baseline_mae };
        self.total.merge_window(&observation);
        self.calibration[((10.0 * predicted_hter) as usize).min(9)].merge_window(&observation);
        let window_size = self
            .over_time
            .first()
            .map_or(0, |first_window| first_window.post_edits)
            .max(INITIAL_WINDOW_SIZE);
        if let Some(last_window) =
            self.over_time.last_mut().filter(|last_window| last_window.post_edits < window_size)
        {
            return last_window.merge_window(&observation);
        }
        if self.over_time.len() == MAX_WINDOW_COUNT {
            let merge_pair = |&[mut first_window, second_window]: &[MetricsWindow; 2]| {
                first_window.merge_window(&second_window);
                first_window
            };
            self.over_time = self.over_time.as_chunks().0.iter().map(merge_pair).collect();
        }
        self.over_time.push(observation);
    }
}
