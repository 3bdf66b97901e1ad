//! The inputs of training, and the overrides of its settings.

use std::{
    fs,
    path::{Path, PathBuf},
};

use editcast_training::TrainingSettings;

use crate::{CorpusOptions, DeliveryOptions, Error, InputError, LabelSelection, Result};

/// What to train on, and how. A value that is set overrides the settings file.
#[derive(Clone, Debug, Default)]
pub struct TrainingOptions {
    /// The training rows.
    pub delivery: DeliveryOptions,
    /// The labels to predict.
    pub labels: LabelSelection,
    /// Rows to report accuracy on. They do not affect the model.
    pub test_path: Option<PathBuf>,
    /// Parallel or monolingual text, one file for each language pair.
    pub corpus_paths: Vec<PathBuf>,
    /// How to read those files.
    pub corpus: CorpusOptions,
    /// A TOML file of [`TrainingSettings`].
    pub settings_path: Option<PathBuf>,
    /// Store no sentences in the model file.
    pub should_omit_text: bool,
    /// The encoder to fine-tune: a Hugging Face name, a directory, or a model to continue from.
    pub encoder: Option<String>,
    /// Train only the heads of `encoder`, and no LoRA weights.
    pub is_encoder_frozen: bool,
    /// Where fine-tuning saves its state and resumes from. By default this is a file beside the
    /// model, which is deleted at the end.
    pub checkpoint_path: Option<PathBuf>,
    /// Whether to cross-validate the whole hyperparameter grid.
    pub is_search_exhaustive: Option<bool>,
    /// No further candidate is started after this time.
    pub time_limit_seconds: Option<f64>,
    /// The random seed.
    pub seed: Option<u64>,
}

fn read_settings_file(path: &Path) -> Result<TrainingSettings> {
    let text = fs::read_to_string(path).map_err(|cause| Error::from_io(path, cause))?;
    TrainingSettings::from_toml(&text)
        .map_err(|cause| InputError::SettingsFile { path: path.into(), cause: cause.into() }.into())
}

impl TrainingOptions {
    /// The settings file or the defaults, with the overrides applied and validated.
    pub fn resolve_settings(&self) -> Result<TrainingSettings> {
        let mut settings =
            self.settings_path.as_deref().map(read_settings_file).transpose()?.unwrap_or_default();
        settings.labels = match self.labels.as_slice() {
            [] => LabelSelection::new(&settings.labels)?.as_slice().into(),
            labels => labels.into(),
        };
        settings.seed = self.seed.unwrap_or(settings.seed);
        settings.time_limit_seconds = self.time_limit_seconds.or(settings.time_limit_seconds);
        settings.corpus.should_store_text &= !self.should_omit_text;
        settings.search.is_exhaustive =
            self.is_search_exhaustive.unwrap_or(settings.search.is_exhaustive);
        if let Some(name) = &self.encoder {
            let encoder = settings.encoder.get_or_insert_default();
            encoder.name.clone_from(name);
            if self.is_encoder_frozen {
                encoder.lora_layer_count = Some(0);
            }
        } else if self.is_encoder_frozen {
            return Err(InputError::EncoderRequired { option: "frozen" }.into());
        }
        if self.checkpoint_path.is_some() && settings.encoder.is_none() {
            return Err(InputError::EncoderRequired { option: "checkpoint" }.into());
        }
        self.corpus.check_used(!self.corpus_paths.is_empty())?;
        settings.validate()?;
        Ok(settings)
    }

    pub(super) fn list_input_paths(&self) -> impl Iterator<Item = &PathBuf> {
        let input = &self.delivery.input;
        (input.paths.iter())
            .chain(input.aligned_files.iter().map(|(_, path)| path))
            .chain(&self.delivery.pretranslation_path)
            .chain(&self.test_path)
            .chain(&self.corpus_paths)
            .chain(&self.settings_path)
    }
}
