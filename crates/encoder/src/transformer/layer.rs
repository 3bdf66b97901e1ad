//! A post-norm transformer layer: self-attention and a feed-forward block, each followed by a
//! residual connection and layer normalization.

use std::{iter, ops::Range};

use editcast_tensor::{Matrix, add_scaled, dispatch_simd};

use super::{
    attention,
    calibration::OutlierSplit,
    dense::{Dense, DenseActivations, LinearParameters, LoraPair, Precision, iter_block_ranges},
    gelu,
    norm::{LayerNorm, NormActivations},
};
use crate::{config::LinearKind, error::Result, pretrained::PretrainedEncoder};

/// The LoRA `down` and `up` matrices of each [`LinearKind`] of one layer. This is a slice of the
/// flat parameter list that the optimizer and the file format use; read it with [`get_lora_pair`].
pub(crate) type LoraWeights = [Matrix; 2 * LinearKind::ALL.len()];

fn get_lora_pair(lora_weights: &LoraWeights, kind: LinearKind) -> LoraPair<'_> {
    let [down, up] = &lora_weights.as_chunks().0[kind as usize];
    LoraPair { down, up }
}

/// The outliers of each [`LinearKind`] of one layer.
pub(super) type LayerOutliers = [Option<OutlierSplit>; LinearKind::ALL.len()];

/// How a layer relates to the LoRA weights.
#[derive(Clone, Copy)]
pub(crate) enum LayerMode<'a> {
    /// It has none.
    Frozen,
    /// These are added to its weight matrices, for inference.
    Merged(&'a LoraWeights),
    /// They are passed to each call, and it has a backward pass.
    Trainable,
}

pub(crate) struct TransformerLayer {
    /// Indexed by [`LinearKind`].
    linears: Vec<Dense>,
    attention_norm: LayerNorm,
    output_norm: LayerNorm,
    head_count: usize,
}

/// The values of the forward pass that the backward pass needs.
pub(crate) struct LayerActivations {
    query_key_value: DenseActivations,
    projections: Matrix,
    /// For each chunk, those of each head.
    attention_weights: Vec<Vec<Matrix>>,
    attention_output: DenseActivations,
    attention_norm: NormActivations,
    intermediate: DenseActivations,
    gelu_derivatives: Vec<f32>,
    output: DenseActivations,
    output_norm: NormActivations,
}

fn add_residual(sum: &mut Matrix, addend: &Matrix) {
    dispatch_simd(
        #[inline(always)]
        || add_scaled(sum.values_mut(), 1.0, addend.values()),
    );
}

impl TransformerLayer {
    /// Loads the layer at `index`.
    pub(super) fn load(
        pretrained: &PretrainedEncoder,
        index: usize,
        precision: Precision,
        mode: LayerMode,
        outliers: Option<&LayerOutliers>,
    ) -> Result<Self> {
        let PretrainedEncoder { config, weights, .. } = pretrained;
        let load_linear = |kind: LinearKind| {
            let names = kind.get_tensor_names();
            let shape = kind.get_shape(config);
            let row_count = shape.output_size / names.len();
            let mut bias = Vec::new();
            for name in names {
                let bias_name = format!("encoder.layer.{index}.{name}.bias");
                bias.extend(weights.read_vector(&bias_name, row_count)?);
            }
            let read_block = |name_index: usize, rows: Range<usize>| {
                let first_output_index = name_index * row_count + rows.start;
                let name = format!("encoder.layer.{index}.{}.weight", names[name_index]);
                let mut block = weights.read_rows(&name, iter::once(rows), shape.input_size)?;
                if let LayerMode::Merged(lora_weights) = mode {
                    let LoraPair { down, up } = get_lora_pair(lora_weights, kind);
                    let block_up = up.view().subcols(first_output_index, block.row_count());
                    block.add_product(block_up.transpose(), down.view());
                }
                Ok(block)
            };
            let weight_blocks = (0..names.len()).flat_map(|name_index| {
                iter_block_ranges(row_count).map(move |rows| read_block(name_index, rows))
            });
            Dense::load(
                LinearParameters { shape, weight_blocks, bias },
                precision,
                outliers.and_then(|outliers| outliers[kind as usize].as_ref()),
                matches!(mode, LayerMode::Trainable),
            )
        };
        let load_norm =
            |name| LayerNorm::load(pretrained, &format!("encoder.layer.{index}.{name}"));
        Ok(Self {
            linears: LinearKind::ALL.into_iter().map(load_linear).collect::<Result<_>>()?,
            attention_norm: load_norm("attention.output")?,
            output_norm: load_norm("output")?,
            head_count: config.num_attention_heads,
        })
    }

    /// Whether all linear maps use int8. Integer sums do not depend on their order, so only then is
    /// a row's result independent of the batch.
    pub fn is_quantized(&self) -> bool {
        self.linears.iter().all(Dense::is_quantized)
    }

    /// Finds the outliers of this f32 layer in the `activations` of sample text.
    pub(super) fn find_outliers(&self, activations: &LayerActivations) -> LayerOutliers {
        let LayerActivations { query_key_value, attention_output, intermediate, output, .. } =
            activations;
        let inputs = [query_key_value, attention_output, intermediate, output];
        std::array::from_fn(|index| self.linears[index].find_outliers(inputs[index]))
    }

    /// Computes the output for the stacked `states` of chunks with these `lengths`. The activations
    /// are complete only if `needs_backward`.
    pub fn forward(
        &self,
        states: Matrix,
        lengths: &[usize],
        lora_weights: Option<&LoraWeights>,
        needs_backward: bool,
    ) -> (Matrix, LayerActivations) {
        let forward_linear = |kind: LinearKind, input: Matrix| {
            let lora = lora_weights.map(|lora_weights| get_lora_pair(lora_weights, kind));
            self.linears[kind as usize].forward(input, lora)
        };

        let (projections, query_key_value) = forward_linear(LinearKind::QueryKeyValue, states);
        let (context, attention_weights) =
            attention::forward(&projections, lengths, self.head_count, needs_backward);
        let (mut attention_states, attention_output) =
            forward_linear(LinearKind::AttentionOutput, context);
        add_residual(&mut attention_states, &query_key_value.input);
        let attention_norm = self.attention_norm.forward(&mut attention_states, needs_backward);

        let (mut intermediate_states, intermediate) =
            forward_linear(LinearKind::Intermediate, attention_states);
        let gelu_derivatives = gelu::apply_gelu(intermediate_states.values_mut(), needs_backward);
        let (mut output_states, output) = forward_linear(LinearKind::Output, intermediate_states);
        add_residual(&mut output_states, &intermediate.input);
        let output_norm = self.output_norm.forward(&mut output_states, needs_backward);

        let activations = LayerActivations {
            query_key_value,
            projections,
            attention_weights,
            attention_output,
            attention_norm,
            intermediate,
            gelu_derivatives,
            output,
            output_norm,
        };
        (output_states, activations)
    }

    /// Backpropagates `grad_states`, the gradient of the layer's output. Adds to the LoRA
    /// `gradients`. Returns the gradient of the layer's input if `needs_input_gradient`, and
    /// otherwise an empty matrix.
    pub fn backward(
        &self,
        activations: &LayerActivations,
        mut grad_states: Matrix,
        lora_weights: &LoraWeights,
        gradients: &mut LoraWeights,
        needs_input_gradient: bool,
    ) -> Matrix {
        let mut backward_linear = |kind: LinearKind, activations, grad_output: &Matrix| {
            self.linears[kind as usize].backward(
                activations,
                grad_output,
                get_lora_pair(lora_weights, kind),
                &mut gradients.as_chunks_mut().0[kind as usize],
                needs_input_gradient || !matches!(kind, LinearKind::QueryKeyValue),
            )
        };

        self.output_norm.backward(&mut grad_states, &activations.output_norm);
        let mut grad_intermediate =
            backward_linear(LinearKind::Output, &activations.output, &grad_states);
        gelu::backpropagate_gelu(grad_intermediate.values_mut(), &activations.gelu_derivatives);
        let mut grad_attention_states = backward_linear(
            LinearKind::Intermediate,
            &activations.intermediate,
            &grad_intermediate,
        );
        add_residual(&mut grad_attention_states, &grad_states);

        self.attention_norm.backward(&mut grad_attention_states, &activations.attention_norm);
        let grad_context = backward_linear(
            LinearKind::AttentionOutput,
            &activations.attention_output,
            &grad_attention_states,
        );
        let grad_projections = attention::backward(
            &activations.projections,
            &activations.attention_weights,
            &grad_context,
        );
        let mut grad_input = backward_linear(
            LinearKind::QueryKeyValue,
            &activations.query_key_value,
            &grad_projections,
        );
        if needs_input_gradient {
            add_residual(&mut grad_input, &grad_attention_states);
        }
        grad_input
    }
}
