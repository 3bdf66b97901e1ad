//! Per-language-pair threshold on `p_edit` for tagging a word BAD: `(mean_hter + 0.5) / 2`.
//!
//! A single threshold would tag almost no word in good MT, and almost every word in poor MT.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_learn::Moments;
use editcast_model::compute_bad_threshold;
use editcast_record::{Context, ContextField, Feedback, HTER};
use editcast_text::{Key, compute_key};

/// The weight of the model's training mean, in post-edits.
const PRIOR_PSEUDO_COUNT: f64 = 20.0;

/// The HTER moments of each language pair's post-edits.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct WordTagThresholds(BTreeMap<Key, Moments>);

fn compute_language_pair_key(context: &Context) -> Key {
    context.get(ContextField::Langs).map_or(0, |langs| compute_key(&langs))
}

impl WordTagThresholds {
    pub fn add_feedback(&mut self, feedback: &Feedback) {
        if let Some(&hter) = feedback.labels.get(HTER) {
            self.0
                .entry(compute_language_pair_key(&feedback.segment.context))
                .or_default()
                .add(hter, 1.0);
        }
    }

    /// Computes the threshold for the language pair of `context`, from its mean HTER shrunk toward
    /// `training_mean_hter`.
    pub fn compute_threshold(&self, context: &Context, training_mean_hter: f64) -> f64 {
        let pair_moments =
            self.0.get(&compute_language_pair_key(context)).copied().unwrap_or_default();
        compute_bad_threshold(
            (pair_moments.count * pair_moments.mean + PRIOR_PSEUDO_COUNT * training_mean_hter)
                / (pair_moments.count + PRIOR_PSEUDO_COUNT),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threshold_follows_mean_hter() {
        let mut thresholds = WordTagThresholds::default();
        let mut unedited_feedback = Feedback::default();
        unedited_feedback.labels.insert(HTER.into(), 0.0);
        let compute_threshold =
            |thresholds: &WordTagThresholds| thresholds.compute_threshold(&Context::default(), 0.5);
        assert_eq!(compute_threshold(&thresholds), 0.5);
        for _ in 0..20 {
            thresholds.add_feedback(&unedited_feedback);
        }
        assert_eq!(compute_threshold(&thresholds), 0.375);
    }
}
