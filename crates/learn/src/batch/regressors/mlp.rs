//! A multilayer perceptron with one hidden ReLU layer, trained by Adam.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::{Adam, Matrix, add_scaled, dispatch_simd, simd::dot};
use rand::{RngExt, SeedableRng, seq::SliceRandom};

use super::SeededRng;
use crate::sigmoid;

const BATCH_SIZE: usize = 64;
const EPOCH_COUNT: usize = 15;
/// Bounds on the optimizer steps: small datasets need more than [`EPOCH_COUNT`] epochs, and large
/// ones fewer.
const MIN_STEPS: usize = 400;
const MAX_STEPS: usize = 8000;
/// The learning rate decays linearly from this value to 0.
const INITIAL_LEARNING_RATE: f32 = 0.004;

/// The training loss of an [`Mlp`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MlpLoss {
    /// Squared error. The output is the label.
    Squared,
    /// Binary cross-entropy. The output is the log-odds of a label that is 0 or 1.
    Logistic,
}

/// A multilayer perceptron with one hidden ReLU layer. Inputs should be standardized.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Mlp {
    /// One row per input and a last row of biases; one column per hidden unit.
    hidden_weights: Matrix,
    /// The weight of each hidden unit, then the bias.
    output_weights: Vec<f32>,
}

impl Mlp {
    /// Minimizes the mean `loss` plus `penalty` times half the squared norm of the weights.
    pub fn fit(
        features: &Matrix,
        labels: &[f32],
        loss: MlpLoss,
        hidden_size: usize,
        penalty: f64,
        seed: u64,
    ) -> Self {
        let rng = &mut SeededRng::seed_from_u64(seed);
        let input_size = features.column_count();
        let mut sample_weight =
            |fan_in: usize| rng.random_range(-1.0..1.0) / (fan_in as f32 + 1.0).sqrt();
        let mut mlp = Self {
            hidden_weights: (0..=input_size)
                .map(|_| Vec::from_iter((0..hidden_size).map(|_| sample_weight(input_size))))
                .collect(),
            output_weights: (0..=hidden_size).map(|_| sample_weight(hidden_size)).collect(),
        };
        let step_count = (EPOCH_COUNT * labels.len() / BATCH_SIZE).clamp(MIN_STEPS, MAX_STEPS);
        let mut order = Vec::from_iter(0..labels.len());
        let mut next_index = 0;
        let mut inputs = Matrix::zeros(BATCH_SIZE, input_size + 1);
        let mut batch_labels = [0.0; BATCH_SIZE];
        let mut activations = Matrix::zeros(BATCH_SIZE, hidden_size);
        let mut gradient = Matrix::zeros(input_size + 1, hidden_size);
        let mut hidden_adam = Adam::new((input_size + 1) * hidden_size);
        let mut output_adam = Adam::new(hidden_size + 1);
        for step in 1..=step_count {
            for (index, label) in batch_labels.iter_mut().enumerate() {
                if next_index == 0 {
                    order.shuffle(rng);
                }
                inputs.row_mut(index)[..input_size]
                    .copy_from_slice(features.row(order[next_index]));
                inputs.row_mut(index)[input_size] = 1.0;
                *label = labels[order[next_index]];
                next_index = (next_index + 1) % order.len();
            }
            activations.set_product(inputs.view(), mlp.hidden_weights.view());
            let mut output_gradient = mlp.backpropagate(&mut activations, &batch_labels, loss);
            gradient.set_product(inputs.view().transpose(), activations.view());
            // The biases, which come last, are not penalized.
            add_scaled(
                &mut gradient.values_mut()[..input_size * hidden_size],
                penalty as f32,
                mlp.hidden_weights.values(),
            );
            add_scaled(&mut output_gradient[..hidden_size], penalty as f32, &mlp.output_weights);
            let learning_rate = INITIAL_LEARNING_RATE * (1.0 - step as f32 / step_count as f32);
            hidden_adam.step(mlp.hidden_weights.values_mut(), gradient.values(), learning_rate);
            output_adam.step(&mut mlp.output_weights, &output_gradient, learning_rate);
        }
        mlp
    }

    /// Overwrites the hidden pre-activations in `activations` with the gradient of the loss with
    /// respect to them. Returns the gradient of the output weights.
    fn backpropagate(&self, activations: &mut Matrix, labels: &[f32], loss: MlpLoss) -> Vec<f32> {
        let mut gradient = vec![0.0; self.output_weights.len()];
        dispatch_simd(
            #[inline(always)]
            || {
                for (index, label) in labels.iter().enumerate() {
                    let activations = activations.row_mut(index);
                    let output = self.compute_output(activations);
                    let prediction = if loss == MlpLoss::Logistic {
                        sigmoid(output.into()) as f32
                    } else {
                        output
                    };
                    let error = (prediction - label) / labels.len() as f32;
                    add_scaled(&mut gradient, error, activations);
                    gradient[activations.len()] += error;
                    for (activation, weight) in activations.iter_mut().zip(&self.output_weights) {
                        *activation = if *activation > 0.0 { error * weight } else { 0.0 };
                    }
                }
            },
        );
        gradient
    }

    /// Applies ReLU to `activations` in place, and returns the output.
    #[inline(always)]
    fn compute_output(&self, activations: &mut [f32]) -> f32 {
        for activation in &mut *activations {
            *activation = activation.max(0.0);
        }
        self.output_weights[activations.len()]
            + dot(activations, &self.output_weights[..activations.len()])
    }

    /// Computes the output for `row`.
    pub fn predict(&self, row: &[f32]) -> f32 {
        let mut activations = self.hidden_weights.row(row.len()).to_vec();
        dispatch_simd(
            #[inline(always)]
            || {
                for (&input, weights) in row.iter().zip(self.hidden_weights.iter()) {
                    add_scaled(&mut activations, input, weights);
                }
                self.compute_output(&mut activations)
            },
        )
    }
}
