//! The architecture of a pretrained encoder, as given by its `config.json`.

use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::FileError;

const MAX_DIMENSION: usize = 1 << 16;
const MIN_SEQUENCE_LENGTH: usize = 16;

/// One of the four linear maps of a transformer layer. Stored LoRA weights are in this order.
#[derive(Clone, Copy)]
pub(crate) enum LinearKind {
    /// The query, key and value projections, concatenated.
    QueryKeyValue,
    AttentionOutput,
    Intermediate,
    Output,
}

#[derive(Clone, Copy)]
pub(crate) struct LinearShape {
    pub input_size: usize,
    pub output_size: usize,
}

impl LinearKind {
    pub const ALL: [Self; 4] =
        [Self::QueryKeyValue, Self::AttentionOutput, Self::Intermediate, Self::Output];

    /// Returns the names, within a layer, of the tensors that are concatenated into this map.
    pub fn get_tensor_names(self) -> &'static [&'static str] {
        match self {
            Self::QueryKeyValue => {
                &["attention.self.query", "attention.self.key", "attention.self.value"]
            }
            Self::AttentionOutput => &["attention.output.dense"],
            Self::Intermediate => &["intermediate.dense"],
            Self::Output => &["output.dense"],
        }
    }

    pub fn get_shape(self, config: &TransformerConfig) -> LinearShape {
        let (input_size, output_size) = match self {
            Self::QueryKeyValue => (config.hidden_size, 3 * config.hidden_size),
            Self::AttentionOutput => (config.hidden_size, config.hidden_size),
            Self::Intermediate => (config.hidden_size, config.intermediate_size),
            Self::Output => (config.intermediate_size, config.hidden_size),
        };
        LinearShape { input_size, output_size }
    }
}

/// The field names are those of Hugging Face's `config.json`.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct TransformerConfig {
    model_type: String,
    hidden_act: String,
    position_embedding_type: Option<String>,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_attention_heads: usize,
    pub num_hidden_layers: usize,
    max_position_embeddings: usize,
    layer_norm_eps: Option<f32>,
    pad_token_id: Option<usize>,
}

impl TransformerConfig {
    /// Returns the position id of the first token. XLM-R starts after its padding token's id.
    pub fn get_first_position(&self) -> usize {
        if self.model_type == "bert" { 0 } else { self.pad_token_id.unwrap_or(1) + 1 }
    }

    /// Whether the activations need calibration before they can be quantized to int8.
    pub fn has_outlier_dimensions(&self) -> bool {
        self.model_type != "bert"
    }

    /// Returns the maximum number of tokens in one chunk.
    pub fn get_max_sequence_length(&self) -> usize {
        self.max_position_embeddings.saturating_sub(self.get_first_position())
    }

    /// Hashes every setting that affects a score.
    pub fn compute_digest(&self) -> u64 {
        let settings = [
            usize::from(self.model_type == "bert"),
            self.hidden_size,
            self.intermediate_size,
            self.num_attention_heads,
            self.num_hidden_layers,
            self.get_first_position(),
            self.get_max_sequence_length(),
            self.get_layer_norm_epsilon().to_bits() as usize,
        ];
        xxh3_64(settings.map(|value| (value as u64).to_le_bytes()).as_flattened())
    }

    pub fn get_layer_norm_epsilon(&self) -> f32 {
        self.layer_norm_eps.unwrap_or(1e-12)
    }

    pub fn validate(&self) -> Result<(), FileError> {
        let create_error =
            |field, value: &dyn ToString, expected: &str| FileError::UnsupportedConfig {
                field,
                value: value.to_string().into(),
                expected: expected.into(),
            };
        if !["bert", "xlm-roberta"].contains(&self.model_type.as_str()) {
            return Err(create_error("model_type", &self.model_type, "bert or xlm-roberta"));
        }
        if self.hidden_act != "gelu" {
            return Err(create_error("hidden_act", &self.hidden_act, "gelu"));
        }
        if let Some(embedding_type) = &self.position_embedding_type
            && embedding_type != "absolute"
        {
            return Err(create_error("position_embedding_type", embedding_type, "absolute"));
        }
        for (field, size) in [
            ("hidden_size", self.hidden_size),
            ("intermediate_size", self.intermediate_size),
            ("num_attention_heads", self.num_attention_heads),
            ("num_hidden_layers", self.num_hidden_layers),
        ] {
            if !(1..=MAX_DIMENSION).contains(&size) {
                return Err(create_error(field, &size, &format!("1 to {MAX_DIMENSION}")));
            }
        }
        if !self.hidden_size.is_multiple_of(self.num_attention_heads) {
            let expected =
                format!("a multiple of num_attention_heads ({})", self.num_attention_heads);
            return Err(create_error("hidden_size", &self.hidden_size, &expected));
        }
        if self.get_max_sequence_length() < MIN_SEQUENCE_LENGTH {
            let expected = format!(
                "at least {}",
                MIN_SEQUENCE_LENGTH.saturating_add(self.get_first_position())
            );
            return Err(create_error(
                "max_position_embeddings",
                &self.max_position_embeddings,
                &expected,
            ));
        }
        Ok(())
    }
}
