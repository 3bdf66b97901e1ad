//! The hyperparameters of LoRA fine-tuning.

use std::path::Path;

use editcast_encoder::LoraConfig;
use editcast_model::Model;
use serde::{Deserialize, Serialize};

use crate::{TrainingError, settings::check_range};

/// The hyperparameters for fine-tuning a pretrained encoder with LoRA.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EncoderSettings {
    /// A Hugging Face Hub id, a directory, or an editcast model whose adapter is trained further.
    pub name: String,
    /// A branch or commit on the Hub.
    pub revision: String,
    /// The number of layers to run; by default 5/6 of them, since the last layers are specific to
    /// the pretraining task.
    #[serde(rename = "layers")]
    pub layer_count: Option<usize>,
    /// The number of top layers with LoRA weights; by default 7/10 of `layer_count`. With 0, the
    /// encoder is frozen and only the heads are trained.
    #[serde(rename = "adapted")]
    pub lora_layer_count: Option<usize>,
    /// The rank of the LoRA matrices; by default 16.
    pub rank: Option<usize>,
    /// The maximum number of epochs.
    #[serde(rename = "epochs")]
    pub max_epoch_count: Option<usize>,
    /// The number of rows per optimizer step.
    #[serde(rename = "batch")]
    pub batch_size: usize,
    /// Adam's peak learning rate.
    #[serde(rename = "rate")]
    pub learning_rate: Option<f32>,
    /// The number of synthetic rows to add, as a fraction of the rows with a post-edit.
    #[serde(rename = "damaged")]
    pub augmentation_fraction: f64,
}

impl Default for EncoderSettings {
    fn default() -> Self {
        Self {
            name: String::new(),
            revision: "main".into(),
            layer_count: None,
            lora_layer_count: None,
            rank: None,
            max_epoch_count: None,
            batch_size: 32,
            learning_rate: None,
            augmentation_fraction: 0.08,
        }
    }
}

impl EncoderSettings {
    /// Loads the model whose adapter is trained further, if `name` refers to an editcast model.
    pub(crate) fn load_base_model(&self) -> Result<Option<Model>, TrainingError> {
        let is_model = Model::is_built_in_name(&self.name) || Path::new(&self.name).is_file();
        Ok(is_model.then(|| Model::open(&self.name)).transpose()?)
    }

    /// Returns the configuration of a new adapter for an encoder with `max_layer_count` layers.
    pub(super) fn create_lora_config(
        &self,
        max_layer_count: usize,
    ) -> Result<LoraConfig, TrainingError> {
        let layer_count = self.layer_count.unwrap_or((5 * max_layer_count).div_ceil(6));
        let lora_layer_count = self.lora_layer_count.unwrap_or((7 * layer_count).div_ceil(10));
        if layer_count > max_layer_count || lora_layer_count > layer_count {
            return Err(TrainingError::InvalidLayerCount {
                layer_count,
                lora_layer_count,
                max_layer_count,
            });
        }
        Ok(LoraConfig { layer_count, lora_layer_count, rank: self.rank.unwrap_or(16) })
    }

    /// Returns an error if these settings conflict with `lora_config`, that of the base model's
    /// adapter.
    pub(super) fn check_matches_adapter(
        &self,
        lora_config: LoraConfig,
    ) -> Result<(), TrainingError> {
        let is_compatible = self.layer_count.is_none_or(|count| count == lora_config.layer_count)
            && self.lora_layer_count.is_none_or(|count| count == lora_config.lora_layer_count)
            && self.rank.is_none_or(|rank| rank == lora_config.rank);
        if !is_compatible {
            return Err(TrainingError::AdapterMismatch {
                model_name: self.name.clone(),
                lora_config,
            });
        }
        Ok(())
    }

    /// Returns an error for the first setting that is out of range.
    pub(crate) fn validate(&self) -> Result<(), TrainingError> {
        check_range("the length of the encoder's name", self.name.len() as f64, 1.0..=4096.0)?;
        check_range("layers", self.layer_count.unwrap_or(1) as f64, 1.0..=1000.0)?;
        check_range("rank", self.rank.unwrap_or(1) as f64, 1.0..=256.0)?;
        check_range("epochs", self.max_epoch_count.unwrap_or(1) as f64, 1.0..=1000.0)?;
        check_range("batch", self.batch_size as f64, 1.0..=4096.0)?;
        check_range("rate", self.learning_rate.unwrap_or(0.01).into(), 1e-7..=1.0)?;
        check_range("damaged", self.augmentation_fraction, 0.0..=1.0)
    }
}
