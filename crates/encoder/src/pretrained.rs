//! A pretrained encoder: its configuration, tokenizer and weights file.

use std::path::Path;

use editcast_text::Tokens;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    config::{LinearKind, TransformerConfig},
    error::Result,
    files::{DIRECTORY_REMEDY, EncoderFiles},
    subwords::{InputChunk, SubwordTokenizer},
    weights::WeightsFile,
};

/// An opened pretrained encoder. Its weights are read on demand.
pub struct PretrainedEncoder {
    pub(crate) config: TransformerConfig,
    pub(crate) weights: WeightsFile,
    pub(crate) tokenizer: SubwordTokenizer,
    pub(crate) files: EncoderFiles,
}

impl PretrainedEncoder {
    /// Opens the [`crate::ENCODER_FILE_NAMES`] in `directory` without verifying them; see
    /// [`crate::integrity`] for that.
    pub fn open(directory: &Path) -> Result<Self> {
        Self::from_files(EncoderFiles::open(directory, None, DIRECTORY_REMEDY)?)
    }

    pub(crate) fn from_files(files: EncoderFiles) -> Result<Self> {
        let config: TransformerConfig = serde_json::from_slice(&files.config.read_all()?)
            .map_err(|error| files.config.create_damage_error(error))?;
        config.validate().map_err(|cause| files.config.create_unsupported_error(cause))?;
        Ok(Self {
            weights: WeightsFile::open(files.weights.clone())?,
            tokenizer: SubwordTokenizer::open(&files.tokenizer, config.get_max_sequence_length())?,
            config,
            files,
        })
    }

    /// The number of layers.
    pub fn get_layer_count(&self) -> usize {
        self.config.num_hidden_layers
    }

    /// Hashes one row of one weight matrix, to distinguish encoders cheaply.
    pub(crate) fn compute_fingerprint(&self) -> Result<u64> {
        let first_row = self.weights.read_matrix(
            "encoder.layer.0.output.dense.weight",
            1,
            self.config.intermediate_size,
        )?;
        Ok(xxh3_64(bytemuck::cast_slice(first_row.row(0))))
    }

    /// Hashes the first row of each weight matrix, the token ids of a sample text and the number of
    /// attention heads.
    pub(crate) fn compute_sample_hash(&self) -> Result<u64> {
        let mut weights = Vec::new();
        for layer_index in 0..self.get_layer_count() {
            for kind in LinearKind::ALL {
                let input_size = kind.get_shape(&self.config).input_size;
                for name in kind.get_tensor_names() {
                    let name = format!("encoder.layer.{layer_index}.{name}.weight");
                    weights.extend(self.weights.read_vector(&name, input_size)?);
                }
            }
        }
        let ids = self.tokenizer.tokenize_sample()?;
        let head_count = self.config.num_attention_heads as u32;
        let parts: [&[u32]; 3] = [bytemuck::cast_slice(&weights), &ids, &[head_count]];
        Ok(xxh3_64(bytemuck::cast_slice(&parts.concat())))
    }

    /// Tokenizes `source` and `mt` into as many chunks as the maximum sequence length requires.
    /// `words` are the word tokens of `mt`.
    pub fn tokenize_pair(&self, source: &str, mt: &str, words: &Tokens) -> Result<Vec<InputChunk>> {
        self.tokenizer.tokenize_pair(source, mt, words)
    }
}
