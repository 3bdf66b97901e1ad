//! One training step: deterministic parallel gradient accumulation, clipping and Adam.

use std::cmp::Reverse;

use editcast_tensor::{Matrix, add_scaled, simd::dot};
use rayon::prelude::*;

use super::{checkpoint::TrainerState, loss::compute_loss, state_cache::FrozenStateCache};
use crate::{
    Adapter,
    error::{EncoderError, Result},
    transformer::TransformerLayer,
};

/// A batch's gradient is summed in this many shards, so that the thread count cannot change it.
pub(super) const SHARD_COUNT: usize = 8;
/// The clipping threshold for the L2 norm of a batch's mean gradient.
const MAX_GRADIENT_NORM: f32 = 4.0;

/// Sums the gradients of the examples in `batch` into the first of `shards`.
pub(super) fn sum_gradients(
    state_cache: &FrozenStateCache,
    layers: &[TransformerLayer],
    adapter: &Adapter,
    batch: &[usize],
    shards: &mut [Vec<Matrix>],
) -> Result<()> {
    // Sort by token count and assign to shards in snake order, to balance the load.
    let mut batch = batch.to_vec();
    batch.sort_by_key(|&index| Reverse(state_cache.examples[index].chunk.ids.len()));
    let get_shard_index = |rank: usize| {
        (rank % (2 * SHARD_COUNT)).min(2 * SHARD_COUNT - 1 - rank % (2 * SHARD_COUNT))
    };
    shards.par_iter_mut().enumerate().with_max_len(1).try_for_each(
        |(shard_index, gradients)| {
            for gradient in gradients.iter_mut() {
                gradient.values_mut().fill(0.0);
            }
            let indices = Vec::from_iter(
                (batch.iter().enumerate())
                    .filter(|&(rank, _)| get_shard_index(rank) == shard_index)
                    .map(|(_, &index)| index),
            );
            for indices in state_cache.split_batches(&indices) {
                compute_loss(layers, adapter, state_cache.load_batch(indices)?, Some(gradients));
            }
            Ok::<_, EncoderError>(())
        },
    )?;
    let (sum, other_shards) = shards.split_at_mut(1);
    sum[0].par_iter_mut().enumerate().for_each(|(matrix_index, sum)| {
        for shard in other_shards.iter() {
            add_scaled(sum.values_mut(), 1.0, shard[matrix_index].values());
        }
    });
    Ok(())
}

/// Averages the gradient `sums` over the batch, clips their norm, and applies one Adam step.
pub(super) fn apply_optimizer_step(
    adapter: &mut Adapter,
    sums: &mut [Matrix],
    state: &mut TrainerState,
    learning_rate: f32,
    batch_size: usize,
) -> Result<()> {
    let gradient_norm = sums.iter().map(|sum| dot(sum.values(), sum.values())).sum::<f32>().sqrt();
    if !gradient_norm.is_finite() {
        return Err(EncoderError::Diverged { step: state.step });
    }
    let factor = 1.0 / (gradient_norm / MAX_GRADIENT_NORM).max(batch_size as f32);
    adapter.matrices.par_iter_mut().zip(sums).zip(&mut state.optimizers).for_each(
        |((weights, sum), adam)| {
            for gradient in sum.values_mut().iter_mut() {
                *gradient *= factor;
            }
            adam.step(weights.values_mut(), sum.values(), learning_rate);
        },
    );
    Ok(())
}
