//! The 90% range of a quoted total.

use std::ops::AddAssign;

use editcast_record::{BandDistribution, EffortBands};
use serde::Serialize;

/// The bounds that the invoiced total is predicted to be within, 9 times in 10.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct TotalRange {
    /// The lower bound.
    pub low: f64,
    /// The upper bound.
    pub high: f64,
}

/// The uncertainty of a sum of prices, as differences from its expected value.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Uncertainty {
    /// From the job's level of editing, which all segments share, so it does not average out.
    low_shift: f64,
    high_shift: f64,
    /// From each segment's own outcome.
    variance: f64,
    /// If every segment is in the cheapest or the most expensive band.
    min_shift: f64,
    max_shift: f64,
}

impl Uncertainty {
    /// The uncertainty of one segment, which costs `full_price` at 100% pay.
    pub fn new(distribution: &BandDistribution, bands: &EffortBands, full_price: f64) -> Self {
        let iter_prices = || bands.as_slice().iter().map(|band| band.pay_fraction * full_price);
        let compute_moment = |probabilities: &[f64], center: f64, power: i32| -> f64 {
            let terms = iter_prices().zip(probabilities);
            terms.map(|(price, probability)| probability * (price - center).powi(power)).sum()
        };
        let mean = compute_moment(&distribution.expected, 0.0, 1);
        Self {
            low_shift: compute_moment(&distribution.low, mean, 1),
            high_shift: compute_moment(&distribution.high, mean, 1),
            variance: compute_moment(&distribution.expected, mean, 2),
            min_shift: iter_prices().fold(mean, f64::min) - mean,
            max_shift: iter_prices().fold(mean, f64::max) - mean,
        }
    }

    /// Returns the range around `total`, rounded outward to `decimal_count` decimals.
    pub fn compute_range(&self, total: f64, decimal_count: usize) -> TotalRange {
        let margin = BandDistribution::Z_SCORE * self.variance.sqrt();
        let decrease = self.low_shift.min(self.high_shift).hypot(margin).min(-self.min_shift);
        let increase = self.low_shift.max(self.high_shift).hypot(margin).min(self.max_shift);
        let scale = 10f64.powi(decimal_count as i32);
        let scaled_total = (total * scale).round();
        TotalRange {
            low: (scaled_total - (decrease * scale).ceil()).max(0.0) / scale,
            high: (scaled_total + (increase * scale).ceil()) / scale,
        }
    }
}

impl AddAssign for Uncertainty {
    fn add_assign(&mut self, other: Self) {
        self.low_shift += other.low_shift;
        self.high_shift += other.high_shift;
        self.variance += other.variance;
        self.min_shift += other.min_shift;
        self.max_shift += other.max_shift;
    }
}
