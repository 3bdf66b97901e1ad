//! The Adam optimizer (Kingma and Ba, 2015).

use borsh::{BorshDeserialize, BorshSerialize};

use crate::vector::dispatch_simd;

/// The optimizer state: moving averages of each gradient and its square, with β₁ = 0.9 and β₂ =
/// 0.999.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Adam {
    first_moments: Vec<f32>,
    second_moments: Vec<f32>,
    step_count: i32,
}

impl Adam {
    /// Creates the state for `parameter_count` weights.
    pub fn new(parameter_count: usize) -> Self {
        Self {
            first_moments: vec![0.0; parameter_count],
            second_moments: vec![0.0; parameter_count],
            step_count: 0,
        }
    }

    /// Applies one update, which changes each weight by at most about `learning_rate`.
    pub fn step(&mut self, weights: &mut [f32], gradient: &[f32], learning_rate: f32) {
        self.step_count += 1;
        let learning_rate = learning_rate * (1.0 - 0.999f32.powi(self.step_count)).sqrt()
            / (1.0 - 0.9f32.powi(self.step_count));
        dispatch_simd(
            #[inline(always)]
            || {
                let moments = self.first_moments.iter_mut().zip(&mut self.second_moments);
                for ((weight, gradient), (first_moment, second_moment)) in
                    weights.iter_mut().zip(gradient).zip(moments)
                {
                    // Without this offset, the weights of a dead unit would decay to subnormal
                    // numbers, which are slow.
                    let gradient = gradient + 1e-12;
                    *first_moment += 0.1 * (gradient - *first_moment);
                    *second_moment += 0.001 * (gradient * gradient + 1e-16 - *second_moment);
                    *weight -= learning_rate * *first_moment / second_moment.sqrt();
                }
            },
        );
    }
}
