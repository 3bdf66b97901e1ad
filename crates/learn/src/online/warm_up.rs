//! Buffers the first rows of a stream, until there are enough to detect outliers.

use borsh::{BorshDeserialize, BorshSerialize};

use super::{ContextMembership, OnlineExample};

const WARM_UP_ROW_COUNT: usize = 16;

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(super) struct WarmUpRow {
    features: Vec<Option<f64>>,
    contexts: Vec<ContextMembership>,
    base: Option<f64>,
    label: f64,
}

#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(super) struct WarmUpBuffer {
    rows: Vec<WarmUpRow>,
}

/// A median with clipping bounds that exclude at most the most distant value.
struct RobustRange {
    median: f64,
    max_distance: f64,
}

impl RobustRange {
    fn from_values(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.collect();
        values.sort_by(f64::total_cmp);
        let median = values.get(values.len() / 2).copied().unwrap_or(0.0);
        for value in &mut values {
            *value = (*value - median).abs();
        }
        values.sort_by(|a, b| b.total_cmp(a));
        let second_largest_distance = values.get(1).copied().filter(|&distance| distance > 0.0);
        Self {
            median,
            max_distance: second_largest_distance.map_or(1e100, |distance| 3.0 * distance),
        }
    }

    fn clip_value(&self, value: f64) -> f64 {
        value.clamp(self.median - self.max_distance, self.median + self.max_distance)
    }
}

impl WarmUpBuffer {
    /// Buffers the row and returns `true`, unless the buffer is full.
    pub fn try_push(&mut self, example: OnlineExample, label: f64) -> bool {
        let has_capacity = self.rows.len() < WARM_UP_ROW_COUNT;
        if has_capacity {
            let features = example.features.iter().map(|x| (!x.is_nan()).then_some(*x)).collect();
            self.rows.push(WarmUpRow {
                features,
                contexts: example.contexts.into(),
                base: example.base,
                label,
            });
        }
        has_capacity
    }

    pub fn has_base(&self) -> bool {
        self.rows.iter().any(|row| row.base.is_some())
    }

    /// Returns the median label, and the mean absolute error of the base predictions on the clipped
    /// labels. The median replaces a missing base prediction.
    pub fn compute_median_and_error(&self) -> (f64, f64) {
        let label_range = RobustRange::from_values(self.rows.iter().map(|row| row.label));
        let compute_error = |row: &WarmUpRow| {
            (label_range.clip_value(row.label) - row.base.unwrap_or(label_range.median)).abs()
        };
        (
            label_range.median,
            self.rows.iter().map(compute_error).sum::<f64>() / self.rows.len().max(1) as f64,
        )
    }

    /// Calls `learn` with each buffered row, after clipping its features and label.
    pub fn replay_rows(&self, mut learn: impl FnMut(OnlineExample, f64)) {
        let label_range = RobustRange::from_values(self.rows.iter().map(|row| row.label));
        let feature_count = self.rows.iter().map(|row| row.features.len()).max().unwrap_or(0);
        let compute_range = |index| {
            RobustRange::from_values(self.rows.iter().filter_map(|row| *row.features.get(index)?))
        };
        let feature_ranges: Vec<RobustRange> = (0..feature_count).map(compute_range).collect();
        for WarmUpRow { features, contexts, base, label } in &self.rows {
            let clip_feature = |(value, range): (&Option<f64>, &RobustRange)| {
                value.map_or(f64::NAN, |value| range.clip_value(value))
            };
            let features: Vec<f64> =
                features.iter().zip(&feature_ranges).map(clip_feature).collect();
            learn(
                OnlineExample { features: &features, contexts, task: 0, base: *base },
                label_range.clip_value(*label),
            );
        }
    }
}
