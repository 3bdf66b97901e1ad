//! Online binary classification from a few dense features and many hashed features.

use borsh::{BorshDeserialize, BorshSerialize};

use crate::{HashedWeights, OnlineLogistic, sigmoid};

/// The input of an [`OnlineClassifier`].
#[derive(Clone, Copy, Debug)]
pub struct ClassifierInput<'a, const N: usize> {
    /// The log-odds of the base prediction.
    pub offset: f64,
    /// Dense features of about unit scale.
    pub dense: &'a [f64; N],
    /// Hashed features.
    pub hashed: &'a [u64],
}

/// Online logistic regression that corrects a base prediction.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct OnlineClassifier<const N: usize> {
    /// The weights of the dense features.
    pub dense: OnlineLogistic<N>,
    /// The weights of the hashed features.
    pub hashed: HashedWeights,
}

impl<const N: usize> OnlineClassifier<N> {
    /// Predicts the probability of the positive class.
    #[inline]
    pub fn predict_probability(&self, input: ClassifierInput<N>) -> f64 {
        sigmoid(
            input.offset
                + self.dense.compute_log_odds(input.dense)
                + self.hashed.sum_weights(input.hashed),
        )
    }

    /// Updates both sets of weights with the observed `label`.
    pub fn learn(&mut self, input: ClassifierInput<N>, label: bool) {
        let probability = self.predict_probability(input);
        self.dense.update_weights(input.dense, probability, label);
        self.hashed.update_weights(input.hashed, f64::from(label) - probability);
    }
}
