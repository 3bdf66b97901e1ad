//! Layer normalization.

use editcast_tensor::{Matrix, dispatch_simd, simd::dot};

use crate::{PretrainedEncoder, error::Result};

pub(super) struct LayerNorm {
    gain: Vec<f32>,
    bias: Vec<f32>,
    /// `1 / hidden_size` in each dimension, so that a mean is a dot product.
    mean_weights: Vec<f32>,
    epsilon: f32,
}

/// The values of [`LayerNorm::forward`] that [`LayerNorm::backward`] needs.
#[derive(Default)]
pub(super) struct NormActivations {
    /// With mean 0 and variance 1, before the gain and bias.
    normalized_states: Matrix,
    inverse_stds: Vec<f32>,
}

impl LayerNorm {
    pub fn load(pretrained: &PretrainedEncoder, name: &str) -> Result<Self> {
        let PretrainedEncoder { config, weights, .. } = pretrained;
        let gain = weights.read_vector(&format!("{name}.LayerNorm.weight"), config.hidden_size)?;
        let bias = weights.read_vector(&format!("{name}.LayerNorm.bias"), config.hidden_size)?;
        let mean_weights = vec![1.0 / config.hidden_size as f32; config.hidden_size];
        Ok(Self { gain, bias, mean_weights, epsilon: config.get_layer_norm_epsilon() })
    }

    /// Normalizes `states` in place. The activations are empty unless `needs_backward`.
    pub fn forward(&self, states: &mut Matrix, needs_backward: bool) -> NormActivations {
        let mut activations = NormActivations::default();
        dispatch_simd(
            #[inline(always)]
            || {
                for token_index in 0..states.row_count() {
                    let state = states.row_mut(token_index);
                    let mean = dot(state, &self.mean_weights);
                    for value in &mut *state {
                        *value -= mean;
                    }
                    let inverse_std =
                        (dot(state, state) * self.mean_weights[0] + self.epsilon).sqrt().recip();
                    if needs_backward {
                        activations
                            .normalized_states
                            .push(state.iter().map(|value| value * inverse_std));
                        activations.inverse_stds.push(inverse_std);
                    }
                    for ((value, gain), bias) in state.iter_mut().zip(&self.gain).zip(&self.bias) {
                        *value = *value * inverse_std * gain + bias;
                    }
                }
            },
        );
        activations
    }

    /// Converts `gradient` in place from the gradient of the outputs to that of the inputs.
    pub fn backward(&self, gradient: &mut Matrix, activations: &NormActivations) {
        let NormActivations { normalized_states, inverse_stds } = activations;
        dispatch_simd(
            #[inline(always)]
            || {
                for (token_index, (state, inverse_std)) in
                    normalized_states.iter().zip(inverse_stds).enumerate()
                {
                    let gradient = gradient.row_mut(token_index);
                    for (value, gain) in gradient.iter_mut().zip(&self.gain) {
                        *value *= gain;
                    }
                    let mean = dot(gradient, &self.mean_weights);
                    let projection = dot(gradient, state) * self.mean_weights[0];
                    for (value, state) in gradient.iter_mut().zip(state) {
                        *value = inverse_std * (*value - mean - projection * state);
                    }
                }
            },
        );
    }
}
