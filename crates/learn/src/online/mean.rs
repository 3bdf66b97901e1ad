//! The running-mean baseline, which ignores all features.

use borsh::{BorshDeserialize, BorshSerialize};

use super::{OnlineExample, OnlineLearner};
use crate::Moments;

/// Predicts the mean of the labels so far.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct MeanLearner(Moments);

impl OnlineLearner for MeanLearner {
    fn predict(&self, _: OnlineExample) -> f64 {
        self.0.mean
    }

    fn learn(&mut self, _: OnlineExample, label: f64) {
        self.0.add(label, 1.0);
    }
}
