//! Caches each example's hidden states after the frozen layers, which training does not change.

use std::sync::OnceLock;

use editcast_tensor::Matrix;
use half::{f16, slice::HalfFloatSliceExt, vec::HalfFloatVecExt};

use super::{LoraExample, loss::ExampleBatch};
use crate::{
    PretrainedEncoder,
    error::Result,
    transformer::{Transformer, split_batches},
};

/// The states of the examples beyond this size are recomputed on each use.
const MAX_CACHE_BYTES: usize = 4_000_000_000;

pub(super) struct FrozenStateCache<'a> {
    pretrained: &'a PretrainedEncoder,
    transformer: &'a Transformer,
    frozen_layer_count: usize,
    pub examples: &'a [LoraExample],
    cached_states: Vec<OnceLock<Vec<f16>>>,
}

impl<'a> FrozenStateCache<'a> {
    pub fn new(
        pretrained: &'a PretrainedEncoder,
        transformer: &'a Transformer,
        frozen_layer_count: usize,
        examples: &'a [LoraExample],
    ) -> Self {
        let mut total_bytes = 0;
        let fits_in_cache = |example: &&LoraExample| {
            total_bytes += 2 * example.chunk.ids.len() * pretrained.config.hidden_size;
            total_bytes <= MAX_CACHE_BYTES
        };
        Self {
            pretrained,
            transformer,
            frozen_layer_count,
            examples,
            cached_states: examples
                .iter()
                .take_while(fits_in_cache)
                .map(|_| OnceLock::new())
                .collect(),
        }
    }

    /// Splits the example `indices` into runs that share one pass over the weights.
    pub fn split_batches<'i>(&self, indices: &'i [usize]) -> Vec<&'i [usize]> {
        split_batches(indices, |&index| self.examples[index].chunk.ids.len()).collect()
    }

    /// Returns the examples at `indices` with their states. Those are rounded to f16 whether or not
    /// they are cached, so that results do not depend on the cache.
    pub fn load_batch(&self, indices: &[usize]) -> Result<ExampleBatch<'a>> {
        let look_up = |&index: &usize| self.cached_states.get(index).and_then(OnceLock::get);
        let lookups = Vec::from_iter(indices.iter().map(look_up));
        let examples = Vec::from_iter(indices.iter().map(|&index| &self.examples[index]));
        let uncached_chunks = Vec::from_iter(
            (examples.iter().zip(&lookups))
                .filter(|(_, lookup)| lookup.is_none())
                .map(|(example, _)| &example.chunk.ids[..]),
        );
        let mut computed_states = (self.transformer)
            .forward_batch(self.pretrained, &uncached_chunks, self.frozen_layer_count)?
            .into_iter();
        let mut f16_states = Vec::new();
        for (&index, lookup) in indices.iter().zip(lookups) {
            if let Some(states) = lookup {
                f16_states.extend_from_slice(states);
                continue;
            }
            let states = computed_states.next().expect("each uncached example was computed");
            let states = Vec::<f16>::from_f32_slice(states.values());
            f16_states.extend_from_slice(&states);
            if let Some(slot) = self.cached_states.get(index) {
                slot.get_or_init(|| states);
            }
        }
        let hidden_size = self.pretrained.config.hidden_size;
        let mut states = Matrix::zeros(f16_states.len() / hidden_size, hidden_size);
        f16_states.convert_to_f32_slice(states.values_mut());
        Ok(ExampleBatch { examples, states })
    }
}
