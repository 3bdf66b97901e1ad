//! Trains a model with an encoder.
//!
//! Cross-validating a LoRA adapter is too expensive. A validation set is therefore held out from
//! both the encoder and the feature model, and is used for early stopping and for fitting the
//! blend.

mod augmentation;
mod blending;
mod fine_tuning;
mod settings;

use std::path::Path;

use editcast_model::{
    FeatureModel, Model, Progress,
    neural::{AdaptedEncoder, NeuralModel},
};

use crate::{
    MIN_TRAINING_ROWS, TrainingError, TrainingReport, TrainingRow, TrainingSettings,
    folds::assign_folds, rows::count_labeled_rows, splits::Splits,
};

pub use self::settings::EncoderSettings;

/// The validation set is one fold. The fold count is the highest that leaves this many rows with
/// each label in it, within [`MIN_FOLD_COUNT`] and [`MAX_FOLD_COUNT`].
const TARGET_VALIDATION_ROWS: usize = 400;
const MIN_FOLD_COUNT: usize = 4;
const MAX_FOLD_COUNT: usize = 25;
/// The minimum number of rows with each label for fine-tuning an encoder.
pub const MIN_ENCODER_ROWS: usize = MIN_FOLD_COUNT * (MIN_TRAINING_ROWS + 10);

/// A fine-tuned encoder with its validation rows.
pub(super) struct TunedEncoder {
    encoder: AdaptedEncoder,
    validation_rows: Vec<TrainingRow>,
    /// A TOML comment that summarizes the fine-tuning for the model file.
    pub summary: String,
}

/// Removes a validation set from `rows`, and fine-tunes the encoder on the remaining rows.
pub(super) fn tune_encoder(
    rows: &mut Vec<TrainingRow>,
    settings: &TrainingSettings,
    encoder_settings: &EncoderSettings,
    base_model: Option<&Model>,
    checkpoint_path: Option<&Path>,
    progress: &dyn Progress,
) -> Result<TunedEncoder, TrainingError> {
    rows.iter().try_for_each(TrainingRow::check_critical_label)?;
    rows.sort_by_cached_key(|row| row.compute_shuffle_key(settings.seed));
    // A base model has memorized its training rows, so they cannot be used for validation.
    let known_rows = Vec::from_iter(rows.extract_if(.., |row| row.is_known_to(base_model)));
    let labels = &settings.labels;
    let new_rows = Vec::from_iter(&*rows);
    let min_labeled_count =
        labels.iter().map(|label| count_labeled_rows(&new_rows, label)).min().unwrap_or(0);
    if min_labeled_count < MIN_ENCODER_ROWS {
        return Err(TrainingError::TooFewNewRows {
            model_name: encoder_settings.name.clone(),
            known_row_count: known_rows.len(),
        });
    }
    let fold_count =
        (min_labeled_count / TARGET_VALIDATION_ROWS).clamp(MIN_FOLD_COUNT, MAX_FOLD_COUNT);
    assign_folds(rows, fold_count as u8);
    // The last fold is held out, because the first has the largest document and the least variety.
    let last_fold = rows.iter().map(|row| row.fold).max().filter(|&last_fold| last_fold > 0);
    let mut validation_rows =
        Vec::from_iter(rows.extract_if(.., |row| Some(row.fold) == last_fold));
    rows.extend(known_rows);
    assign_folds(&mut validation_rows, settings.fold_count);
    let validation_refs = Vec::from_iter(&validation_rows);
    if let Some(label) =
        labels.iter().find(|label| count_labeled_rows(&validation_refs, label) < MIN_TRAINING_ROWS)
    {
        return Err(TrainingError::TooFewValidationRows { label: label.clone() });
    }
    let (encoder, summary) = fine_tuning::train_adapter(
        &Vec::from_iter(&*rows),
        &validation_refs,
        settings,
        encoder_settings,
        base_model,
        checkpoint_path,
        progress,
    )?;
    Ok(TunedEncoder { encoder, validation_rows, summary })
}

impl TunedEncoder {
    /// Blends the encoder with `feature_model`, which must not have been trained on the validation
    /// rows.
    pub fn fit_blends(
        self,
        feature_model: &FeatureModel,
        test_rows: &[&TrainingRow],
        settings: &TrainingSettings,
        progress: &dyn Progress,
    ) -> Result<(NeuralModel, Vec<TrainingReport>), TrainingError> {
        let validation_rows = Vec::from_iter(&self.validation_rows);
        let rows = Splits { train: &validation_rows[..], test: test_rows };
        blending::fit_blends(self.encoder, feature_model, rows, settings, progress)
    }
}
