//! The trainable parameters on top of a frozen encoder: LoRA weights for its upper layers, and
//! linear heads on its final hidden states.

use std::io::{self, Read, Write};

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::{Matrix, add_scaled, simd::dot};
use half::f16;
use serde::{Deserialize, Serialize};

use crate::{
    config::{LinearKind, LinearShape},
    pretrained::PretrainedEncoder,
    random::create_random_matrix,
    subwords::InputChunk,
    transformer::LoraWeights,
};

/// Scales the inputs of the heads, so that the heads train no faster than the LoRA weights.
pub(crate) const HEAD_GAIN: f32 = 0.25;
/// The segment heads and the word head, which end [`Adapter::matrices`].
const HEAD_MATRIX_COUNT: usize = 2;

/// Which layers of the encoder run, and which of them have LoRA weights.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
pub struct LoraConfig {
    /// The number of layers that run, from the bottom.
    #[serde(rename = "layers")]
    pub layer_count: usize,
    /// The number of those layers that have LoRA weights, from the top.
    #[serde(rename = "adapted")]
    pub lora_layer_count: usize,
    /// The LoRA rank.
    pub rank: usize,
}

/// A head that predicts one segment-level label.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct HeadSpec {
    /// The name of the label.
    pub name: String,
    /// The label's mean and standard deviation for a regression head, or `None` for a binary head,
    /// whose output is a logit.
    pub label_scaling: Option<[f32; 2]>,
}

/// LoRA weights and prediction heads.
#[derive(Clone, Debug, PartialEq)]
pub struct Adapter {
    /// The layer counts and the LoRA rank.
    pub lora_config: LoraConfig,
    /// The segment-level heads. The word-level head is always present.
    pub heads: Vec<HeadSpec>,
    /// The mean hidden state, which is subtracted from the inputs of the heads.
    pub(crate) center: Vec<f32>,
    /// The [`LoraWeights`] of each layer, then the segment heads (a row each), then the word head.
    pub(crate) matrices: Vec<Matrix>,
}

/// The outputs of the heads for one chunk.
pub(crate) struct HeadOutput {
    /// The mean centered state of the source, that of the MT, and a constant 1 for the bias.
    pub pooled: Vec<f32>,
    /// One per segment head: a standardized value or a logit.
    pub segment_outputs: Vec<f32>,
    /// For each MT subword, the logit that it is edited.
    pub subword_logits: Vec<f32>,
}

impl Adapter {
    /// Creates an adapter without segment heads. Its `up` matrices are zero, so the encoder's
    /// output is unchanged.
    pub fn new(pretrained: &PretrainedEncoder, lora_config: LoraConfig, seed: u64) -> Self {
        let mut matrices = Vec::new();
        for kind in LinearKind::ALL.repeat(lora_config.lora_layer_count) {
            let LinearShape { input_size, output_size } = kind.get_shape(&pretrained.config);
            let max_magnitude = 2.0 / (input_size as f32).sqrt();
            matrices.push(create_random_matrix(
                lora_config.rank,
                input_size,
                max_magnitude,
                seed.wrapping_add(matrices.len() as u64),
            ));
            matrices.push(Matrix::zeros(lora_config.rank, output_size));
        }
        let hidden_size = pretrained.config.hidden_size;
        matrices.extend([
            Matrix::zeros(0, 2 * hidden_size + 1),
            create_random_matrix(1, hidden_size + 1, 0.02, seed),
        ]);
        Self { lora_config, heads: Vec::new(), center: Vec::new(), matrices }
    }

    /// Replaces the segment heads with `heads`. A head whose name already exists keeps its weights.
    pub fn set_heads(&mut self, heads: Vec<HeadSpec>) {
        let matrix_index = self.matrices.len() - HEAD_MATRIX_COUNT;
        let previous_weights = &self.matrices[matrix_index];
        let mut weights = Matrix::default();
        for (seed, head) in (0..).zip(&heads) {
            match self.heads.iter().position(|previous_head| previous_head.name == head.name) {
                Some(row_index) => weights.push(previous_weights.row(row_index).iter().copied()),
                None => {
                    let initial_weights =
                        create_random_matrix(1, previous_weights.column_count(), 0.02, seed);
                    weights.push(initial_weights.row(0).iter().copied());
                }
            }
        }
        self.matrices[matrix_index] = weights;
        self.heads = heads;
    }

    pub(crate) fn count_frozen_layers(&self) -> usize {
        self.lora_config.layer_count - self.lora_config.lora_layer_count
    }

    pub(crate) fn get_lora_weights(&self) -> &[LoraWeights] {
        self.matrices.as_chunks().0
    }

    /// Frees the LoRA weights, once they are merged into the encoder's.
    pub(crate) fn remove_lora_weights(&mut self) {
        self.matrices.drain(..self.matrices.len() - HEAD_MATRIX_COUNT);
    }

    /// Returns the weights of the segment heads and of the word head.
    pub(crate) fn get_head_matrices(&self) -> &[Matrix; HEAD_MATRIX_COUNT] {
        self.matrices.last_chunk().expect("an adapter ends with its two head matrices")
    }

    /// Centers and scales `state`, and appends a constant 1 for the bias.
    pub(crate) fn center_state(&self, state: &[f32]) -> Vec<f32> {
        state
            .iter()
            .zip(&self.center)
            .map(|(value, center)| HEAD_GAIN * (value - center))
            .chain([1.0])
            .collect()
    }

    pub(crate) fn apply_heads(&self, states: &Matrix, chunk: &InputChunk) -> HeadOutput {
        let [segment_head, word_head] = self.get_head_matrices();
        let mut pooled = vec![0.0; 2 * states.column_count()];
        let mut subword_logits = Vec::new();
        for (token_index, state) in states.iter().enumerate() {
            let centered_state = self.center_state(state);
            let (side_index, pooling_weight) = chunk.get_side_and_pooling_weight(token_index);
            add_scaled(
                &mut pooled[side_index * states.column_count()..][..states.column_count()],
                pooling_weight,
                &centered_state,
            );
            if side_index == 1 && subword_logits.len() < chunk.word_ranges.len() {
                subword_logits.push(dot(word_head.row(0), &centered_state));
            }
        }
        pooled.push(1.0);
        HeadOutput {
            segment_outputs: segment_head.iter().map(|weights| dot(weights, &pooled)).collect(),
            pooled,
            subword_logits,
        }
    }

    /// Rounds the weights to f16, the precision of the model file.
    pub(crate) fn round_to_f16(&mut self) {
        for weight in self.matrices.iter_mut().flat_map(Matrix::values_mut) {
            *weight = f16::from_f32(*weight).into();
        }
    }
}

/// Stores the matrices in f16.
impl BorshSerialize for Adapter {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        let to_f16_bits = |matrix: &Matrix| {
            Vec::from_iter(matrix.values().iter().map(|&weight| f16::from_f32(weight).to_bits()))
        };
        let matrices = Vec::from_iter(
            self.matrices.iter().map(|matrix| (matrix.column_count(), to_f16_bits(matrix))),
        );
        BorshSerialize::serialize(&(self.lora_config, &self.heads, &self.center, matrices), writer)
    }
}

impl BorshDeserialize for Adapter {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let (lora_config, heads, center, matrices): (_, _, _, Vec<(usize, Vec<u16>)>) =
            <_>::deserialize_reader(reader)?;
        let decode_matrix = |(width, f16_bits): &(usize, Vec<u16>)| {
            f16_bits
                .chunks(*width.max(&1))
                .map(|row| row.iter().map(|&bits| f16::from_bits(bits).to_f32()))
                .collect()
        };
        Ok(Self {
            lora_config,
            heads,
            center,
            matrices: matrices.iter().map(decode_matrix).collect(),
        })
    }
}
