//! The frozen model's prediction, as input to the online features.

use editcast_learn::sigmoid;

use crate::statistics::compute_mean;

/// The frozen model's prediction of a segment's HTER and word tags, before online learning.
#[derive(Clone, Debug, Default)]
pub struct HterPrior {
    /// The predicted HTER.
    pub hter: f64,
    /// For each MT word, the log-odds of an edit.
    pub word_log_odds: Vec<f64>,
}

impl HterPrior {
    /// The mean probability of an edit over the words.
    pub fn compute_word_risk(&self) -> f64 {
        compute_mean(self.word_log_odds.iter().copied().map(sigmoid))
    }
}
