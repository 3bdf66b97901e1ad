//! Runtime selection of an online learner.

use borsh::{BorshDeserialize, BorshSerialize};

use super::{
    LearnerParams, LearningMethod, MeanLearner, MultitaskLearner, OnlineExample, OnlineLearner,
    PassiveAggressive,
};

/// The learner that a [`LearnerParams`] selects.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub enum AnyLearner {
    /// The default learner.
    Multitask(Box<MultitaskLearner>),
    /// The running-mean baseline.
    Mean(MeanLearner),
    /// The learners of the PAMTL paper.
    PassiveAggressive(Box<PassiveAggressive>),
}

impl AnyLearner {
    /// Creates an untrained learner.
    pub fn new(params: LearnerParams) -> Self {
        match params.method {
            LearningMethod::Default => Self::Multitask(Box::default()),
            LearningMethod::Mean => Self::Mean(MeanLearner::default()),
            _ => Self::PassiveAggressive(Box::new(PassiveAggressive::new(params))),
        }
    }

    /// Returns the bias and feature weights of the task `key`. For the default learner, `key` is a
    /// context with random slopes.
    pub fn get_weights(&self, key: u64) -> Option<Vec<f64>> {
        match self {
            Self::Multitask(learner) => learner.get_weights(key),
            Self::Mean(_) => None,
            Self::PassiveAggressive(learner) => learner.get_weights(key).map(Into::into),
        }
    }

    fn inner_mut(&mut self) -> &mut dyn OnlineLearner {
        match self {
            Self::Multitask(learner) => &mut **learner,
            Self::Mean(learner) => learner,
            Self::PassiveAggressive(learner) => &mut **learner,
        }
    }
}

impl OnlineLearner for AnyLearner {
    fn predict(&self, example: OnlineExample) -> f64 {
        match self {
            Self::Multitask(learner) => learner.predict(example),
            Self::Mean(learner) => learner.predict(example),
            Self::PassiveAggressive(learner) => learner.predict(example),
        }
    }

    fn learn(&mut self, example: OnlineExample, label: f64) {
        self.inner_mut().learn(example, label);
    }
}
