//! Online logistic regression by an extended Kalman filter, which needs no learning rate.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::{add_scaled, dispatch_simd, vector::dot};

/// Converts `log_odds` to a probability.
#[inline]
pub fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// Converts `probability`, clamped to [0.005, 0.995], to log-odds.
pub fn logit(probability: f64) -> f64 {
    let probability = probability.clamp(0.005, 0.995);
    (probability / (1.0 - probability)).ln()
}

/// `N` weights and their posterior covariance. Features should be of about unit scale.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct OnlineLogistic<const N: usize> {
    weights: [f64; N],
    covariance: [[f64; N]; N],
    prior_variance: f64,
    process_noise: f64,
}

impl<const N: usize> OnlineLogistic<N> {
    /// Creates zero weights with `prior_variance`. Each update adds `process_noise` to the
    /// variances that are below it.
    pub fn new(prior_variance: f64, process_noise: f64) -> Self {
        let mut covariance = [[0.0; N]; N];
        for (index, row) in covariance.iter_mut().enumerate() {
            row[index] = prior_variance;
        }
        Self { weights: [0.0; N], covariance, prior_variance, process_noise }
    }

    /// Computes the contribution of `features` to the log-odds.
    #[inline]
    pub fn compute_log_odds(&self, features: &[f64; N]) -> f64 {
        dot(&self.weights, features)
    }

    /// Updates the weights with the observed `label` of a row whose prediction was `probability`.
    pub fn update_weights(&mut self, features: &[f64; N], probability: f64, label: bool) {
        // The minimum curvature bounds the update after a confident misclassification.
        let error = f64::from(label) - probability;
        let curvature = (probability * (1.0 - probability)).max(0.03);
        dispatch_simd(
            #[inline(always)]
            || {
                let mut gain = [0.0; N];
                for (row, &x) in self.covariance.iter().zip(features) {
                    add_scaled(&mut gain, x, row);
                }
                let damping = 1.0 / (1.0 + curvature * dot(&gain, features));
                add_scaled(&mut self.weights, error * damping, &gain);
                // Scaling both factors equally keeps the covariance exactly symmetric.
                let gain = gain.map(|component| component * (curvature * damping).sqrt());
                for (index, row) in self.covariance.iter_mut().enumerate() {
                    add_scaled(row, -gain[index], &gain);
                    if row[index] < self.prior_variance {
                        row[index] += self.process_noise;
                    }
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    #[test]
    fn recovers_true_weights() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut model = OnlineLogistic::new(1.0, 0.0);
        for _ in 0..5000 {
            let features = [1.0, rng.random_range(-2.0..2.0)];
            let label = rng.random_bool(sigmoid(1.5 * features[1] - 0.5));
            let probability = sigmoid(model.compute_log_odds(&features));
            model.update_weights(&features, probability, label);
        }
        assert!((model.weights[0] + 0.5).abs() < 0.1);
        assert!((model.weights[1] - 1.5).abs() < 0.15);
    }
}
