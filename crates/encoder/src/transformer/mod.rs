//! The forward and backward passes of BERT's layers, which XLM-R shares.

mod attention;
mod batch;
mod calibration;
mod dense;
mod gelu;
mod layer;
mod norm;

use editcast_tensor::{Matrix, add_scaled};
use editcast_text::Tokens;
use rayon::prelude::*;

use self::{calibration::CALIBRATION_PAIRS, layer::LayerOutliers, norm::LayerNorm};
use crate::{error::Result, pretrained::PretrainedEncoder};

pub use self::dense::Precision;
pub(crate) use self::{
    batch::{split_batches, split_rows, stack_rows},
    layer::{LayerMode, LoraWeights, TransformerLayer},
};

/// The embeddings and the lower layers of an encoder, loaded into memory.
pub(crate) struct Transformer {
    /// Includes the embedding of token type 0. Multilingual encoders were not trained with a second
    /// type.
    position_embeddings: Matrix,
    norm: LayerNorm,
    pub layers: Vec<TransformerLayer>,
}

impl Transformer {
    /// Loads the bottom layers in parallel, one for each of `layer_modes`.
    pub fn new(
        pretrained: &PretrainedEncoder,
        layer_modes: &[LayerMode],
        precision: Precision,
    ) -> Result<Self> {
        let PretrainedEncoder { config, weights, .. } = pretrained;
        let rows = std::iter::once(
            config.get_first_position()
                ..config.get_first_position() + config.get_max_sequence_length(),
        );
        let mut position_embeddings =
            weights.read_rows("embeddings.position_embeddings.weight", rows, config.hidden_size)?;
        let token_type =
            weights.read_vector("embeddings.token_type_embeddings.weight", config.hidden_size)?;
        for position in 0..position_embeddings.row_count() {
            add_scaled(position_embeddings.row_mut(position), 1.0, &token_type);
        }
        let norm = LayerNorm::load(pretrained, "embeddings")?;
        let mut transformer = Self { position_embeddings, norm, layers: Vec::new() };
        let mut outliers = Vec::new();
        if config.has_outlier_dimensions() && matches!(precision, Precision::Int8(_)) {
            outliers = transformer.find_outliers(pretrained, layer_modes.len())?;
        }
        let load_layer = |(index, &mode)| {
            TransformerLayer::load(pretrained, index, precision, mode, outliers.get(index))
        };
        transformer.layers =
            layer_modes.par_iter().enumerate().map(load_layer).collect::<Result<_>>()?;
        Ok(transformer)
    }

    /// Runs [`CALIBRATION_PAIRS`] in f32 through the layers, holding one in memory at a time.
    /// LoRA weights are left out, so that training and inference quantize alike.
    fn find_outliers(
        &self,
        pretrained: &PretrainedEncoder,
        layer_count: usize,
    ) -> Result<Vec<LayerOutliers>> {
        let mut states = Matrix::default();
        let mut lengths = Vec::new();
        for (source, mt) in CALIBRATION_PAIRS {
            for chunk in pretrained.tokenize_pair(source, mt, &Tokens::default())? {
                states.append(self.embed_tokens(pretrained, &chunk.ids)?);
                lengths.push(chunk.ids.len());
            }
        }
        let mut outliers = Vec::new();
        for index in 0..layer_count {
            let mode = LayerMode::Frozen;
            let layer = TransformerLayer::load(pretrained, index, Precision::Float32, mode, None)?;
            let (output_states, activations) = layer.forward(states, &lengths, None, false);
            outliers.push(layer.find_outliers(&activations));
            states = output_states;
        }
        Ok(outliers)
    }

    /// Computes the hidden state of each token in `ids` after `layer_count` layers.
    pub fn compute_hidden_states(
        &self,
        pretrained: &PretrainedEncoder,
        ids: &[u32],
        layer_count: usize,
    ) -> Result<Matrix> {
        Ok(self.forward_layers(self.embed_tokens(pretrained, ids)?, &[ids.len()], layer_count))
    }

    /// Computes the hidden states of each of `chunks` after `layer_count` layers. With int8 weights,
    /// the chunks share one pass over the weights.
    pub fn forward_batch(
        &self,
        pretrained: &PretrainedEncoder,
        chunks: &[&[u32]],
        layer_count: usize,
    ) -> Result<Vec<Matrix>> {
        if chunks.len() <= 1 || !self.layers.iter().all(TransformerLayer::is_quantized) {
            return chunks
                .iter()
                .map(|ids| self.compute_hidden_states(pretrained, ids, layer_count))
                .collect();
        }
        let lengths = Vec::from_iter(chunks.iter().map(|ids| ids.len()));
        let embeddings = chunks
            .iter()
            .map(|ids| self.embed_tokens(pretrained, ids))
            .collect::<Result<Vec<_>>>()?;
        let states = self.forward_layers(stack_rows(embeddings.into_iter()), &lengths, layer_count);
        Ok(split_rows(&states, &lengths).collect())
    }

    fn forward_layers(&self, mut states: Matrix, lengths: &[usize], layer_count: usize) -> Matrix {
        for layer in &self.layers[..layer_count] {
            (states, _) = layer.forward(states, lengths, None, false);
        }
        states
    }

    fn embed_tokens(&self, pretrained: &PretrainedEncoder, ids: &[u32]) -> Result<Matrix> {
        let rows = ids.iter().map(|&id| id as usize..id as usize + 1);
        let mut states = pretrained.weights.read_rows(
            "embeddings.word_embeddings.weight",
            rows,
            self.position_embeddings.column_count(),
        )?;
        add_scaled(states.values_mut(), 1.0, self.position_embeddings.values());
        self.norm.forward(&mut states, false);
        Ok(states)
    }
}
