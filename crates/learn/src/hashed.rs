//! Weights for an unbounded set of features in a fixed-size table (the hashing trick).

use borsh::{BorshDeserialize, BorshSerialize};

/// Added to the AdaGrad accumulator, which damps the first updates of a weight.
const INITIAL_ACCUMULATOR: f32 = 1.0;
/// Caps the accumulator, so that the step size has a lower bound and weights can follow drift.
const MAX_ACCUMULATOR: f32 = 200.0;

#[inline]
pub(crate) fn get_slot_index(key: u64, slot_count: usize) -> usize {
    key as usize & (slot_count - 1)
}

/// Hashed weights trained by AdaGrad. Keys must be uniformly distributed hashes.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct HashedWeights {
    /// `[weight, accumulator]` per slot. Unlike structs, arrays of zeros are allocated lazily.
    slots: Vec<[f32; 2]>,
    learning_rate: f32,
}

impl HashedWeights {
    /// Creates `2^bits` zero weights. The first update of each is about `learning_rate` times the
    /// error.
    pub fn new(bits: u32, learning_rate: f32) -> Self {
        Self { slots: vec![[0.0; 2]; 1 << bits], learning_rate }
    }

    /// Sums the weights of `keys`.
    #[inline]
    pub fn sum_weights(&self, keys: &[u64]) -> f64 {
        keys.iter()
            .map(|&key| self.slots[get_slot_index(key, self.slots.len())][0])
            .sum::<f32>()
            .into()
    }

    /// Applies one AdaGrad update to the weights of `keys`. `error` is the label minus the
    /// prediction.
    pub fn update_weights(&mut self, keys: &[u64], error: f64) {
        let error = error as f32;
        let slot_count = self.slots.len();
        for &key in keys {
            let [weight, accumulator] = &mut self.slots[get_slot_index(key, slot_count)];
            *accumulator = (*accumulator + error * error).min(MAX_ACCUMULATOR);
            *weight += self.learning_rate * error / (INITIAL_ACCUMULATOR + *accumulator).sqrt();
        }
    }

    /// Quantizes the current weights to 8 bits, an eighth of the size of this table.
    pub fn quantize_weights(&self) -> QuantizedWeights {
        QuantizedWeights::new(&Vec::from_iter(
            self.slots.iter().map(|[weight, _]| f64::from(*weight)),
        ))
    }
}

/// Read-only hashed weights, quantized to 8 bits.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct QuantizedWeights {
    /// Signed square roots of the weights, so that the 255 levels are densest near 0, where most
    /// weights are.
    signed_roots: Vec<u8>,
    scale: f64,
}

impl QuantizedWeights {
    /// Quantizes `weights`, whose length must be a power of two.
    pub fn new(weights: &[f64]) -> Self {
        let scale =
            weights.iter().fold(1e-12, |max_weight: f64, weight| max_weight.max(weight.abs()))
                / (127.0 * 127.0);
        let quantize =
            |weight: &f64| (weight.abs() / scale).sqrt().round().copysign(*weight) as i8 as u8;
        Self { signed_roots: weights.iter().map(quantize).collect(), scale }
    }

    /// Sums the weights of `keys`.
    #[inline]
    pub fn sum_weights(&self, keys: &[u64]) -> f64 {
        let signed_roots = keys.iter().map(|&key| {
            i64::from(self.signed_roots[get_slot_index(key, self.signed_roots.len())] as i8)
        });
        signed_roots.map(|root| root * root.abs()).sum::<i64>() as f64 * self.scale
    }
}
