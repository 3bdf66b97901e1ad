//! LoRA fine-tuning with Adam, on whichever labels each example has.

mod checkpoint;
mod loss;
mod optimizer;
mod state_cache;
#[cfg(test)]
mod tests;

use std::{
    path::Path,
    time::{Duration, Instant},
};

use editcast_tensor::{Adam, Matrix, add_scaled};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use self::{
    checkpoint::{BestWeights, TrainerState},
    optimizer::{SHARD_COUNT, apply_optimizer_step, sum_gradients},
    state_cache::FrozenStateCache,
};
use crate::{
    Adapter, EncoderError, InputChunk, Int8Kernel, Precision, PretrainedEncoder,
    error::Result,
    transformer::{LayerMode, Transformer},
};

/// The fraction of the steps with linear learning rate warmup. The rate then decays linearly to 0.
const WARMUP_FRACTION: f32 = 0.05;

/// Training stops after this many validations without improvement. There are two per epoch.
const EARLY_STOPPING_PATIENCE: usize = 3;
/// The average of the best and the last weights ranks segments better than the best weights. Its
/// loss is slightly higher from overconfidence, which calibration corrects, so it is kept up to
/// this ratio of the best loss.
const MAX_AVERAGED_LOSS_RATIO: f32 = 1.02;
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);
/// The number of examples whose mean hidden state centers the inputs of the heads.
const CENTER_EXAMPLE_COUNT: usize = 64;

/// A chunk of a segment with its labels.
#[derive(Clone, Debug)]
pub struct LoraExample {
    /// The encoder's input.
    pub chunk: InputChunk,
    /// The label of each segment head, or `None` if it is missing.
    pub labels: Vec<Option<f32>>,
    /// Whether each word of the whole MT was edited; empty if there are no word labels.
    pub word_labels: Vec<bool>,
}

/// The hyperparameters of the training loop.
#[derive(Clone, Copy, Debug)]
pub struct LoraSchedule {
    /// The maximum number of epochs.
    pub max_epochs: usize,
    /// The number of examples per optimizer step.
    pub batch_size: usize,
    /// The peak learning rate.
    pub learning_rate: f32,
    /// The seed for shuffling the examples.
    pub seed: u64,
}

impl LoraSchedule {
    /// Formats the schedule for the checkpoint key. Changing this text invalidates saved
    /// checkpoints.
    fn format_checkpoint_key(&self) -> String {
        let Self { max_epochs, batch_size, learning_rate, seed } = self;
        format!(
            "Schedule {{ epochs: {max_epochs}, batch: {batch_size}, rate: {learning_rate:?}, seed: {seed} }}"
        )
    }
}

/// A progress event of training.
#[derive(Clone, Copy, Debug)]
pub enum LoraEvent {
    /// Training started; has the initial step (above 0 when resuming) and the maximum step count.
    Started(usize, usize),
    /// An optimizer step completed.
    StepCompleted,
    /// A validation completed; has the fractional epoch and the mean validation loss.
    Validated(f32, f32),
    /// The validation loss of the average of the best and the last weights.
    Averaged(f32),
    /// No step improved the validation loss, so the initial weights are kept.
    Unimproved,
}

/// The inputs of a LoRA training run.
pub struct LoraTrainer<'a> {
    /// The encoder.
    pub pretrained: &'a PretrainedEncoder,
    /// The training examples, followed by the validation examples for early stopping.
    pub examples: &'a [LoraExample],
    /// The number of training examples at the start of `examples`.
    pub train_example_count: usize,
    /// The hyperparameters.
    pub schedule: LoraSchedule,
    /// The checkpoint file to save to and resume from.
    pub checkpoint_path: Option<&'a Path>,
}

impl LoraTrainer<'_> {
    /// Trains `adapter` for `max_epochs`, or until the validation loss stops improving.
    pub fn train(&self, adapter: Adapter, on_event: impl FnMut(LoraEvent)) -> Result<Adapter> {
        self.train_cancellable(adapter, on_event, &|| false)
    }

    /// Like [`Self::train`], but returns [`EncoderError::Cancelled`] once `is_cancelled` returns
    /// true.
    ///
    /// It is polled before each step and each validation batch. The last checkpoint stays valid.
    pub fn train_cancellable(
        &self,
        mut adapter: Adapter,
        mut on_event: impl FnMut(LoraEvent),
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<Adapter> {
        let check_cancelled = || if is_cancelled() { Err(EncoderError::Cancelled) } else { Ok(()) };
        let Self { pretrained, examples, train_example_count, schedule, .. } = self;
        let frozen_layer_count = adapter.count_frozen_layers();
        let mut layer_modes = vec![LayerMode::Frozen; frozen_layer_count];
        layer_modes.resize(adapter.lora_config.layer_count, LayerMode::Trainable);
        let precision = Precision::Int8(Int8Kernel::from_environment()?);
        let transformer = Transformer::new(pretrained, &layer_modes, precision)?;
        if adapter.center.is_empty() {
            adapter.center = self.compute_mean_state(&transformer)?;
        }
        let state_cache =
            FrozenStateCache::new(pretrained, &transformer, frozen_layer_count, examples);
        let layers = &transformer.layers[frozen_layer_count..];
        let steps_per_epoch = train_example_count.div_ceil(schedule.batch_size);
        let mut state = self.load_or_create_state(&adapter)?;
        let max_steps = schedule.max_epochs * steps_per_epoch;
        let steps_per_validation = steps_per_epoch.div_ceil(2);
        adapter.matrices = std::mem::take(&mut state.matrices);
        let zero_gradients = Vec::from_iter(
            adapter
                .matrices
                .iter()
                .map(|matrix| Matrix::zeros(matrix.row_count(), matrix.column_count())),
        );
        let mut shards = vec![zero_gradients; SHARD_COUNT];
        let mut order = Vec::new();
        let mut last_save_time = Instant::now();
        let validation_indices = Vec::from_iter(*train_example_count..examples.len());
        let validation_batches = state_cache.split_batches(&validation_indices);
        let compute_validation_loss = |adapter: &Adapter| {
            let compute_batch_loss = |indices: &&[usize]| {
                check_cancelled()?;
                Ok(loss::compute_loss(layers, adapter, state_cache.load_batch(indices)?, None))
            };
            let losses: Vec<f32> =
                validation_batches.par_iter().map(compute_batch_loss).collect::<Result<_>>()?;
            Ok::<_, EncoderError>(
                losses.iter().sum::<f32>() / validation_indices.len().max(1) as f32,
            )
        };
        if state.step == 0 {
            state.best.validation_loss = compute_validation_loss(&adapter)?;
            // Save immediately, so that an unwritable path fails before any training.
            state.matrices = adapter.matrices.clone();
            if let Some(path) = self.checkpoint_path {
                state.save(path)?;
            }
        }
        on_event(LoraEvent::Started(state.step, max_steps));
        while state.step < max_steps
            && state.step < state.best.step + EARLY_STOPPING_PATIENCE * steps_per_validation
        {
            check_cancelled()?;
            let epoch = state.step / steps_per_epoch;
            let batch_start = state.step % steps_per_epoch * schedule.batch_size;
            if batch_start == 0 || order.is_empty() {
                order = Vec::from_iter(0..*train_example_count);
                order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(
                    schedule.seed.wrapping_add(epoch as u64),
                ));
            }
            sum_gradients(
                &state_cache,
                layers,
                &adapter,
                &order[batch_start..order.len().min(batch_start + schedule.batch_size)],
                &mut shards,
            )?;
            state.step += 1;
            let progress = state.step as f32 / (max_steps + 1) as f32;
            let learning_rate = schedule.learning_rate
                * (progress / WARMUP_FRACTION).min((1.0 - progress) / (1.0 - WARMUP_FRACTION));
            apply_optimizer_step(
                &mut adapter,
                &mut shards[0],
                &mut state,
                learning_rate,
                schedule.batch_size,
            )?;
            on_event(LoraEvent::StepCompleted);

            let should_validate =
                state.step.is_multiple_of(steps_per_validation) || state.step == max_steps;
            if should_validate {
                let loss = compute_validation_loss(&adapter)?;
                if loss <= state.best.validation_loss {
                    state.best = BestWeights {
                        validation_loss: loss,
                        step: state.step,
                        matrices: adapter.matrices.clone(),
                    };
                }
                on_event(LoraEvent::Validated(state.step as f32 / steps_per_epoch as f32, loss));
            }
            if let Some(path) = self.checkpoint_path
                && (should_validate || last_save_time.elapsed() > CHECKPOINT_INTERVAL)
            {
                state.matrices = adapter.matrices.clone();
                last_save_time = Instant::now();
                state.save(path)?;
            }
        }
        // The last weights have converged but overfit, and the best have done neither; try their
        // average.
        for (matrix, best_matrix) in adapter.matrices.iter_mut().zip(&state.best.matrices) {
            for (weight, best_weight) in matrix.values_mut().iter_mut().zip(best_matrix.values()) {
                *weight = weight.midpoint(*best_weight);
            }
        }
        let loss = if state.best.step == state.step {
            state.best.validation_loss
        } else {
            compute_validation_loss(&adapter)?
        };
        on_event(LoraEvent::Averaged(loss));
        if state.best.step == 0 {
            on_event(LoraEvent::Unimproved);
        }
        if state.best.step == 0 || loss > MAX_AVERAGED_LOSS_RATIO * state.best.validation_loss {
            adapter.matrices = state.best.matrices;
        }
        adapter.round_to_f16();
        Ok(adapter)
    }

    fn compute_mean_state(&self, transformer: &Transformer) -> Result<Vec<f32>> {
        let mut mean = vec![0.0; self.pretrained.config.hidden_size];
        let sample_count = self.train_example_count.min(CENTER_EXAMPLE_COUNT);
        for sample_index in 0..sample_count {
            let example = &self.examples[sample_index * self.train_example_count / sample_count];
            let states = transformer.compute_hidden_states(
                self.pretrained,
                &example.chunk.ids,
                transformer.layers.len(),
            )?;
            for state in states.iter() {
                add_scaled(&mut mean, 1.0 / (sample_count * states.row_count()) as f32, state);
            }
        }
        Ok(mean)
    }

    /// Loads the checkpoint if it exists, and otherwise creates the initial state.
    fn load_or_create_state(&self, adapter: &Adapter) -> Result<TrainerState> {
        let Self { examples, train_example_count, schedule, .. } = self;
        let examples = Vec::from_iter(
            examples
                .iter()
                .map(|example| (&example.chunk.ids, &example.labels, &example.word_labels)),
        );
        let key_fields = (
            self.pretrained.compute_fingerprint()?,
            examples,
            train_example_count,
            schedule.format_checkpoint_key(),
            adapter,
        );
        let key = xxh3_64(&borsh::to_vec(&key_fields).expect("labels and weights are not NaN"));
        let create_state = || TrainerState {
            key,
            step: 0,
            matrices: adapter.matrices.clone(),
            optimizers: adapter
                .matrices
                .iter()
                .map(|matrix| Adam::new(matrix.values().len()))
                .collect(),
            best: BestWeights {
                validation_loss: f32::MAX,
                step: 0,
                matrices: adapter.matrices.clone(),
            },
        };
        let saved_state = match self.checkpoint_path {
            Some(path) => TrainerState::load(path, key)?,
            None => None,
        };
        Ok(saved_state.unwrap_or_else(create_state))
    }
}
