//! LoRA fine-tuning of a new adapter, or of a base model's adapter.

use std::path::Path;

use editcast_encoder::{
    Adapter, HeadSpec, PretrainedEncoder,
    tuning::{LoraEvent, LoraExample, LoraSchedule, LoraTrainer},
};
use editcast_learn::Moments;
use editcast_model::{
    Model, Progress,
    neural::{AdaptedEncoder, CLEAN_HEAD, CRITICAL_LABEL, source::EncoderSource},
};
use rayon::prelude::*;

use super::{EncoderSettings, augmentation};
use crate::{
    MIN_TRAINING_ROWS, TrainingError, TrainingRow, TrainingSettings, context::check_cancelled,
};

/// By default, training runs as many epochs as give this many optimizer steps, within
/// [`MIN_DEFAULT_EPOCHS`] and [`MAX_DEFAULT_EPOCHS`].
const DEFAULT_STEP_COUNT: usize = 600;
const MIN_DEFAULT_EPOCHS: usize = 2;
const MAX_DEFAULT_EPOCHS: usize = 6;
/// The default for a frozen encoder: with cached hidden states an epoch is cheap, and the heads
/// converge slowly.
const FROZEN_EPOCH_COUNT: usize = 20;
/// The default peak learning rate for a new adapter.
const NEW_ADAPTER_LEARNING_RATE: f32 = 8e-4;
/// The default peak learning rate for the heads of a frozen encoder.
const FROZEN_LEARNING_RATE: f32 = 1e-2;
/// The default peak learning rate for a base model's adapter.
const CONTINUED_LEARNING_RATE: f32 = 3e-4;

/// The starting point of fine-tuning.
struct InitialEncoder {
    source: EncoderSource,
    pretrained: PretrainedEncoder,
    adapter: Adapter,
    default_learning_rate: f32,
}

fn get_target_value(row: &TrainingRow, head_name: &str) -> Option<f64> {
    if head_name == CLEAN_HEAD { row.is_unedited.map(f64::from) } else { row.get_label(head_name) }
}

/// Returns a head for each target that enough `rows` have, or that is in `previous_heads`.
fn create_head_specs(
    rows: &[&TrainingRow],
    labels: &[String],
    previous_heads: &[HeadSpec],
) -> Vec<HeadSpec> {
    let create_head_spec = |name: &str| {
        let moments = Moments::from_iter(rows.iter().filter_map(|row| get_target_value(row, name)));
        let mean = moments.mean as f32;
        let std_dev = moments.std_dev().max(1e-30) as f32;
        let previous_head = previous_heads.iter().find(|head| head.name == name);
        // An existing head keeps its scaling if the new labels have a similar mean and deviation.
        let has_same_scale = |previous_head: &&HeadSpec| {
            previous_head.label_scaling.is_none_or(|[previous_mean, previous_std_dev]| {
                (mean - previous_mean).abs() < 2.0 * previous_std_dev
                    && std_dev < 2.0 * previous_std_dev
            })
        };
        let is_binary = [CLEAN_HEAD, CRITICAL_LABEL].contains(&name);
        let new_head = (moments.count >= MIN_TRAINING_ROWS as f64).then(|| HeadSpec {
            name: name.into(),
            label_scaling: (!is_binary).then_some([mean, std_dev]),
        });
        previous_head.filter(has_same_scale).cloned().or(new_head)
    };
    labels
        .iter()
        .map(String::as_str)
        .chain([CLEAN_HEAD, CRITICAL_LABEL])
        .filter_map(create_head_spec)
        .collect()
}

fn create_examples(
    rows: &[&TrainingRow],
    heads: &[HeadSpec],
    pretrained: &PretrainedEncoder,
) -> Result<Vec<LoraExample>, TrainingError> {
    let create_row_examples = |row: &&TrainingRow| {
        let segment = &row.feedback.segment;
        let chunks = pretrained.tokenize_pair(
            &segment.source,
            segment.mt.as_deref().unwrap_or(""),
            &row.pair.mt_tokens,
        )?;
        let labels = Vec::from_iter(
            heads.iter().map(|head| get_target_value(row, &head.name).map(|label| label as f32)),
        );
        Ok(Vec::from_iter(chunks.into_iter().map(|chunk| LoraExample {
            chunk,
            labels: labels.clone(),
            word_labels: row.iter_word_tags().collect(),
        })))
    };
    Ok(rows
        .par_iter()
        .map(create_row_examples)
        .collect::<Result<Vec<_>, TrainingError>>()?
        .concat())
}

/// Loads the encoder and adapter of `base_model`, or else a pretrained encoder with a new adapter.
fn initialize_encoder(
    encoder_settings: &EncoderSettings,
    base_model: Option<&Model>,
    seed: u64,
    progress: &dyn Progress,
) -> Result<InitialEncoder, TrainingError> {
    if let Some(model) = base_model {
        let encoder = model.get_encoder().ok_or_else(|| TrainingError::MissingAdapter {
            model_name: encoder_settings.name.clone(),
        })?;
        encoder_settings.check_matches_adapter(encoder.adapter.lora_config)?;
        let (source, pretrained) = encoder.source.open_for_training(progress)?;
        return Ok(InitialEncoder {
            source,
            pretrained,
            adapter: encoder.adapter.clone(),
            default_learning_rate: CONTINUED_LEARNING_RATE,
        });
    }
    let (source, pretrained) = EncoderSource::resolve_encoder(
        &encoder_settings.name,
        &encoder_settings.revision,
        progress,
    )?;
    let adapter = Adapter::new(
        &pretrained,
        encoder_settings.create_lora_config(pretrained.get_layer_count())?,
        seed,
    );
    let is_frozen = adapter.lora_config.lora_layer_count == 0;
    let default_learning_rate =
        if is_frozen { FROZEN_LEARNING_RATE } else { NEW_ADAPTER_LEARNING_RATE };
    Ok(InitialEncoder { source, pretrained, adapter, default_learning_rate })
}

fn report_event(event: LoraEvent, epoch_count: usize, progress: &dyn Progress) {
    match event {
LoraEvent::Started(step, step_count) => {
if step > 0 { progress.report_message(&format!("resuming from the checkpoint at step {step} of {step_count}")); }
progress.start_stage("fine-tuning the encoder", (step_count - step) as u64);
}
LoraEvent::Averaged(loss) => progress.report_message(&format!("the validation loss of the averaged best and last weights is {loss:.4}")),
LoraEvent::Unimproved => progress.report_message("no step lowered the validation loss, so the adapter keeps its initial weights; try a lower `rate`"),
LoraEvent::StepCompleted => progress.advance(1),
LoraEvent::Validated(epoch, loss) => progress.report_message(&format!("epoch {epoch:.1} of {epoch_count}: the validation loss is {loss:.4}")),
}
}

/// Fine-tunes on `rows`, with early stopping on `validation_rows`. Also returns a TOML comment that
/// summarizes the run for the model file.
pub(super) fn train_adapter(
    rows: &[&TrainingRow],
    validation_rows: &[&TrainingRow],
    settings: &TrainingSettings,
    encoder_settings: &EncoderSettings,
    base_model: Option<&Model>,
    checkpoint_path: Option<&Path>,
    progress: &dyn Progress,
) -> Result<(AdaptedEncoder, String), TrainingError> {
    let InitialEncoder { source, pretrained, mut adapter, default_learning_rate } =
        initialize_encoder(encoder_settings, base_model, settings.seed, progress)?;
    check_cancelled(progress)?;
    progress.start_indeterminate_stage("preparing the encoder");
    let augmented_rows = augmentation::create_augmented_rows(
        rows,
        &settings.labels,
        encoder_settings.augmentation_fraction,
    )?;
    let rows = Vec::from_iter(rows.iter().copied().chain(&augmented_rows));
    adapter.set_heads(create_head_specs(&rows, &settings.labels, &adapter.heads));
    let mut examples = create_examples(&rows, &adapter.heads, &pretrained)?;
    let train_example_count = examples.len();
    examples.extend(create_examples(validation_rows, &adapter.heads, &pretrained)?);

    let default_epoch_count = if adapter.lora_config.lora_layer_count == 0 {
        FROZEN_EPOCH_COUNT
    } else {
        (DEFAULT_STEP_COUNT * encoder_settings.batch_size / train_example_count.max(1))
            .clamp(MIN_DEFAULT_EPOCHS, MAX_DEFAULT_EPOCHS)
    };
    let epoch_count = encoder_settings.max_epoch_count.unwrap_or(default_epoch_count);
    let schedule = LoraSchedule {
        max_epochs: epoch_count,
        batch_size: encoder_settings.batch_size,
        learning_rate: encoder_settings.learning_rate.unwrap_or(default_learning_rate),
        seed: settings.seed,
    };
    check_cancelled(progress)?;
    let on_event = |event| report_event(event, epoch_count, progress);
    let adapter = LoraTrainer {
        pretrained: &pretrained,
        examples: &examples,
        train_example_count,
        schedule,
        checkpoint_path,
    }
    .train_cancellable(adapter, on_event, &|| progress.is_cancelled())?;
    check_cancelled(progress)?;
    let lora_config = adapter.lora_config;
    let commit = source.commit.as_deref().unwrap_or("in that folder");
    let summary = format!(
        "# The encoder is {} ({commit}): {} layers, {} of them adapted, for at most {epoch_count} epochs at a rate of {} on {} rows, {} of them made up.\n",
        source.name.escape_debug(),
        lora_config.layer_count,
        lora_config.lora_layer_count,
        schedule.learning_rate,
        rows.len(),
        augmented_rows.len()
    );
    Ok((AdaptedEncoder::new(source, adapter), summary))
}
