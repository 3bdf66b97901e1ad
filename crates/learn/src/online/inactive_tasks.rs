//! Preserves the mean prediction of a task while it is inactive.
//!
//! Other tasks keep changing the fixed effects, and an inactive task's random effects cannot
//! compensate. Each task therefore stores its mean feature vector and the prediction for it, and
//! gets an offset that cancels the change in that prediction.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};

/// Above this task count, the least recently active half is evicted.
const MAX_TASKS: usize = 2048;
/// After this many rows of inactivity, half of the change is canceled. Shorter gaps get less, so
/// that interleaved tasks still share what they learn.
const HALF_CORRECTION_ROW_COUNT: f64 = 200.0;
/// The pseudo-count that shrinks the correction of a task with few rows.
const SHRINKAGE_ROW_COUNT: f64 = 10.0;
const MIN_AVERAGING_RATE: f64 = 0.02;

#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
struct TaskReference {
    mean_features: Vec<Option<f64>>,
    /// The prediction for `mean_features` after the task's last row.
    prediction: f64,
    /// The accumulated correction from previous inactive periods.
    offset: f64,
    row_count: f64,
    last_row_index: u64,
}

#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(super) struct InactiveTaskOffsets(BTreeMap<u64, TaskReference>);

impl TaskReference {
    fn predict_mean_row(&self, predict: impl FnOnce(&[f64]) -> f64) -> f64 {
        predict(&Vec::from_iter(self.mean_features.iter().map(|value| value.unwrap_or(f64::NAN))))
    }
}

/// Shrinks `offset` toward 0 if `error` has the opposite sign.
///
/// The change during an inactive period may have been real drift in all tasks. The offset then
/// masks it, and the fixed effects must not absorb it a second time.
pub(super) fn shrink_offset(offset: f64, error: f64, std_dev: f64) -> f64 {
    if offset * error >= 0.0 {
        return offset;
    }
    let gain = 1.0 / (1.0 + (4.0 * std_dev / offset).powi(2));
    offset - (gain * error.abs()).min(offset.abs()).copysign(offset)
}

impl InactiveTaskOffsets {
    /// Computes the offset for `task` at `row_index`. `predict` evaluates the current model on a
    /// feature vector.
    pub fn compute_offset(
        &self,
        task: u64,
        row_index: u64,
        predict: impl FnOnce(&[f64]) -> f64,
    ) -> f64 {
        let Some(reference) = self.0.get(&task) else { return 0.0 };
        let inactive_row_count = (row_index - reference.last_row_index) as f64;
        if inactive_row_count < HALF_CORRECTION_ROW_COUNT / 20.0 {
            return reference.offset;
        }
        let correction_fraction = inactive_row_count * inactive_row_count
            / (inactive_row_count * inactive_row_count
                + HALF_CORRECTION_ROW_COUNT * HALF_CORRECTION_ROW_COUNT)
            * reference.row_count
            / (reference.row_count + SHRINKAGE_ROW_COUNT);
        reference.offset
            + correction_fraction * (reference.prediction - reference.predict_mean_row(predict))
    }

    /// Records that `task` has learned a row with `features`, whose prediction included `offset`.
    pub fn update_task(
        &mut self,
        task: u64,
        row_index: u64,
        features: &[f64],
        offset: f64,
        predict: impl FnOnce(&[f64]) -> f64,
    ) {
        let reference = self.0.entry(task).or_default();
        reference.row_count += 1.0;
        reference.mean_features.resize(reference.mean_features.len().max(features.len()), None);
        let rate = reference.row_count.recip().max(MIN_AVERAGING_RATE);
        for (mean, &value) in
            reference.mean_features.iter_mut().zip(features).filter(|(_, value)| !value.is_nan())
        {
            *mean = Some(mean.map_or(value, |mean| mean + rate * (value - mean)));
        }
        reference.prediction = reference.predict_mean_row(predict);
        reference.offset = offset;
        reference.last_row_index = row_index;
        if self.0.len() > MAX_TASKS {
            let mut last_row_indices =
                Vec::from_iter(self.0.values().map(|reference| reference.last_row_index));
            let median_index = *last_row_indices.select_nth_unstable(MAX_TASKS / 2).1;
            self.0.retain(|_, reference| reference.last_row_index > median_index);
        }
    }
}
