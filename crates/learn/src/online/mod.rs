//! Online regressors, which predict a row and then learn from its label.

mod any;
mod eigen;
mod group_effects;
mod inactive_tasks;
mod interaction;
mod mean;
mod median;
mod multitask;
mod params;
mod passive_aggressive;
mod warm_up;

use borsh::{BorshDeserialize, BorshSerialize};

pub use any::AnyLearner;
pub use interaction::MAX_PAMTL_TASKS;
pub use mean::MeanLearner;
pub use median::RunningMedian;
pub use multitask::MultitaskLearner;
pub use params::{LearnerParams, LearningMethod, PamtlForm};
pub use passive_aggressive::PassiveAggressive;

/// The membership of a row in one context, such as a particular translator.
#[derive(Clone, Copy, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct ContextMembership {
    /// The nonzero hash that identifies the context.
    pub context: u64,
    /// Whether the context has its own feature weights. Contexts that are numerous and have few
    /// rows each, such as documents, have only a random intercept.
    pub has_random_slopes: bool,
    /// The fraction of the context's effect that the base prediction does not already include; at
    /// most 1.
    pub strength: f64,
}

/// The input of an online learner.
#[derive(Clone, Copy, Debug, Default)]
pub struct OnlineExample<'a> {
    /// Features of any scale; NaN marks a missing value. Later rows may have more features.
    pub features: &'a [f64],
    /// The contexts of the row.
    pub contexts: &'a [ContextMembership],
    /// The task ID, for the learners that use one task per row instead of `contexts`.
    pub task: u64,
    /// The base prediction, which the default learner corrects.
    pub base: Option<f64>,
}

impl OnlineExample<'_> {
    /// Returns the contexts with random slopes, each with a strength of 1.
    pub(crate) fn get_slope_contexts(&self) -> Vec<ContextMembership> {
        let slope_contexts = self.contexts.iter().filter(|membership| membership.has_random_slopes);
        slope_contexts
            .map(|&membership| ContextMembership { strength: 1.0, ..membership })
            .collect()
    }

    /// Hashes the combination of the contexts with random slopes.
    pub(crate) fn compute_context_key(&self) -> u64 {
        self.contexts
            .iter()
            .filter(|membership| membership.has_random_slopes)
            .fold(0, |key, membership| key.rotate_left(21) ^ membership.context)
    }
}

/// An online regressor.
pub trait OnlineLearner {
    /// Predicts the label of `example`.
    fn predict(&self, example: OnlineExample) -> f64;

    /// Updates the learner with the `label` of `example`, which must be finite.
    fn learn(&mut self, example: OnlineExample, label: f64);
}
