//! A frozen linear map with an optional LoRA update.

use std::ops::Range;

use editcast_tensor::Matrix;
use faer::MatRef;

use super::calibration::OutlierSplit;
use crate::{
    config::LinearShape,
    error::Result,
    int8::{BLOCK_SIZE, Int8Kernel, QuantizedLinear, QuantizedLinearBuilder},
    parallelism::count_available_threads,
};

/// The numeric precision of the encoder's matrix multiplications.
#[derive(Clone, Copy, Debug)]
pub enum Precision {
    /// f32, as in PyTorch.
    Float32,
    /// int8, with this kernel.
    Int8(Int8Kernel),
}

/// The LoRA update `up`ᵀ × `down` of a weight matrix (Hu et al., 2022). Both have `rank` rows.
#[derive(Clone, Copy)]
pub(crate) struct LoraPair<'a> {
    pub down: &'a Matrix,
    pub up: &'a Matrix,
}

enum LinearKernel {
    Float32 { weights: Matrix, bias: Vec<f32> },
    Int8 { linear: QuantizedLinear, outlier_split: Option<Box<OutlierSplit>> },
}

/// The weights and bias of a linear map.
pub(super) struct LinearParameters<Blocks> {
    pub shape: LinearShape,
    /// Yields up to [`BLOCK_SIZE`] rows at a time, one per output. A block stays in the CPU cache
    /// until it is quantized, which a whole matrix would not.
    pub weight_blocks: Blocks,
    pub bias: Vec<f32>,
}

impl LinearKernel {
    fn load(
        parameters: LinearParameters<impl Iterator<Item = Result<Matrix>>>,
        precision: Precision,
        outlier_split: Option<&OutlierSplit>,
    ) -> Result<Self> {
        let LinearParameters { shape, weight_blocks, mut bias } = parameters;
        let (Precision::Int8(kernel), true) = (precision, can_quantize(shape)) else {
            let mut weights = Matrix::default();
            for block in weight_blocks {
                weights.append(block?);
            }
            return Ok(Self::Float32 { weights, bias });
        };
        let mut outlier_split = outlier_split.cloned().map(Box::new);
        let mut builder = QuantizedLinearBuilder::new(kernel, shape.input_size * shape.output_size);
        for (block, block_bias) in weight_blocks.zip(bias.chunks_mut(BLOCK_SIZE)) {
            let mut block = block?;
            if let Some(outlier_split) = &mut outlier_split {
                outlier_split.split_weights(&mut block, block_bias);
            }
            builder.append_rows(&block);
        }
        Ok(Self::Int8 { linear: builder.build(bias), outlier_split })
    }

    fn forward(&self, states: &Matrix) -> Matrix {
        match self {
            Self::Int8 { linear, outlier_split: None } => {
                linear.forward(states, count_available_threads())
            }
            Self::Int8 { linear, outlier_split: Some(outlier_split) } => {
                let mut outputs =
                    linear.forward(&outlier_split.scale_inputs(states), count_available_threads());
                outlier_split.add_outlier_product(states, &mut outputs);
                outputs
            }
            Self::Float32 { weights, bias } => {
                let mut outputs = Matrix::from_iter(states.iter().map(|_| bias.iter().copied()));
                outputs.add_product(states.view(), weights.view().transpose());
                outputs
            }
        }
    }
}

pub(super) struct Dense {
    forward_kernel: LinearKernel,
    /// The transposed weights, if the layer needs a backward pass. Gradients are quantized to int8
    /// too (Wortsman et al., 2023).
    backward_kernel: Option<LinearKernel>,
}

/// The values of [`Dense::forward`] that [`Dense::backward`] needs.
pub(super) struct DenseActivations {
    pub input: Matrix,
    /// The input projected by the LoRA `down` matrix; empty without LoRA.
    lora_hidden: Matrix,
}

fn can_quantize(shape: LinearShape) -> bool {
    shape.input_size.is_multiple_of(BLOCK_SIZE) && shape.output_size.is_multiple_of(BLOCK_SIZE)
}

/// Loads the transpose of `weights`, without a bias.
fn load_transposed_kernel(weights: &Matrix, precision: Precision) -> Result<LinearKernel> {
    let shape =
        LinearShape { input_size: weights.row_count(), output_size: weights.column_count() };
    let weight_blocks = iter_block_ranges(shape.output_size).map(|columns| {
        let mut block = Matrix::zeros(columns.len(), shape.input_size);
        block.view_mut().copy_from(weights.view().get(.., columns).transpose());
        Ok(block)
    });
    let bias = vec![0.0; shape.output_size];
    LinearKernel::load(LinearParameters { shape, weight_blocks, bias }, precision, None)
}

/// Splits `0..row_count` into the ranges of [`LinearParameters::weight_blocks`].
pub(super) fn iter_block_ranges(row_count: usize) -> impl Iterator<Item = Range<usize>> {
    (0..row_count).step_by(BLOCK_SIZE).map(move |start| start..row_count.min(start + BLOCK_SIZE))
}

fn compute_product(left: MatRef<f32>, right: MatRef<f32>) -> Matrix {
    let mut product = Matrix::zeros(left.nrows(), right.ncols());
    product.set_product(left, right);
    product
}

impl Dense {
    pub fn load(
        parameters: LinearParameters<impl Iterator<Item = Result<Matrix>>>,
        precision: Precision,
        outlier_split: Option<&OutlierSplit>,
        needs_backward: bool,
    ) -> Result<Self> {
        let LinearParameters { shape, weight_blocks, bias } = parameters;
        let mut weights = Matrix::default();
        let weight_blocks = weight_blocks.inspect(|block| {
            if needs_backward && let Ok(block) = block {
                weights.append(block.clone());
            }
        });
        let parameters = LinearParameters { shape, weight_blocks, bias };
        let forward_kernel = LinearKernel::load(parameters, precision, outlier_split)?;
        let backward_kernel =
            needs_backward.then(|| load_transposed_kernel(&weights, precision)).transpose()?;
        Ok(Self { forward_kernel, backward_kernel })
    }

    pub fn is_quantized(&self) -> bool {
        matches!(self.forward_kernel, LinearKernel::Int8 { .. })
    }

    /// Finds the outliers of sample inputs, if the weights are in f32 and could be quantized.
    pub fn find_outliers(&self, activations: &DenseActivations) -> Option<OutlierSplit> {
        let LinearKernel::Float32 { weights, .. } = &self.forward_kernel else { return None };
        let shape =
            LinearShape { input_size: weights.column_count(), output_size: weights.row_count() };
        can_quantize(shape).then(|| OutlierSplit::new(&activations.input, weights))
    }

    pub fn forward(&self, input: Matrix, lora: Option<LoraPair>) -> (Matrix, DenseActivations) {
        let mut outputs = self.forward_kernel.forward(&input);
        let mut lora_hidden = Matrix::default();
        if let Some(LoraPair { down, up }) = lora {
            lora_hidden = compute_product(input.view(), down.view().transpose());
            outputs.add_product(lora_hidden.view(), up.view());
        }
        (outputs, DenseActivations { input, lora_hidden })
    }

    /// Adds the gradients of `lora` to `grad_down` and `grad_up`. Returns that of the input if
    /// `needs_input_gradient`, and otherwise an empty matrix.
    pub fn backward(
        &self,
        activations: &DenseActivations,
        grad_output: &Matrix,
        lora: LoraPair,
        [grad_down, grad_up]: &mut [Matrix; 2],
        needs_input_gradient: bool,
    ) -> Matrix {
        let grad_lora_hidden = compute_product(grad_output.view(), lora.up.view().transpose());
        grad_up.add_product(activations.lora_hidden.view().transpose(), grad_output.view());
        grad_down.add_product(grad_lora_hidden.view().transpose(), activations.input.view());
        if !needs_input_gradient {
            return Matrix::default();
        }
        let mut grad_input = self
            .backward_kernel
            .as_ref()
            .expect("a LoRA layer is loaded with needs_backward")
            .forward(grad_output);
        grad_input.add_product(grad_lora_hidden.view(), lora.down.view());
        grad_input
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::*;
    use crate::random::create_random_matrix;

    const SHAPE: LinearShape = LinearShape { input_size: 128, output_size: BLOCK_SIZE };

    /// Creates inputs with one large constant dimension and one large varying dimension, both of
    /// which have small weights in the test.
    fn create_inputs(seed: u64) -> Matrix {
        let mut inputs = create_random_matrix(20, SHAPE.input_size, 1.0, seed);
        for row in inputs.values_mut().chunks_mut(SHAPE.input_size) {
            row[3] += 1e3;
            row[70] *= 1e3;
        }
        inputs
    }

    #[test]
    fn outlier_split_keeps_int8_product_accurate_and_independent_of_batch() {
        let mut weights = create_random_matrix(SHAPE.output_size, SHAPE.input_size, 1.0, 0);
        for row in weights.values_mut().chunks_mut(SHAPE.input_size) {
            row[3] *= 0.005;
            row[70] *= 0.005;
        }
        let load_kernel = |precision, outlier_split| {
            let weight_blocks = iter::once(Ok(weights.clone()));
            let bias = vec![0.5; SHAPE.output_size];
            let parameters = LinearParameters { shape: SHAPE, weight_blocks, bias };
            LinearKernel::load(parameters, precision, outlier_split).unwrap()
        };
        let outlier_split = OutlierSplit::new(&create_inputs(1), &weights);
        let inputs = create_inputs(2);
        let expected = load_kernel(Precision::Float32, None).forward(&inputs);
        let compute_error = |actual: &Matrix| {
            (actual.view() - expected.view()).norm_l2() / expected.view().norm_l2()
        };

        for precision in Int8Kernel::list_supported().into_iter().map(Precision::Int8) {
            let unsplit_error = compute_error(&load_kernel(precision, None).forward(&inputs));
            assert!(unsplit_error > 0.2, "{precision:?}: {unsplit_error}");
            let kernel = load_kernel(precision, Some(&outlier_split));
            let outputs = kernel.forward(&inputs);
            assert!(compute_error(&outputs) < 0.02, "{precision:?}: {}", compute_error(&outputs));
            assert_eq!(kernel.forward(&inputs.select_rows(&[7])).row(0), outputs.row(7));
        }
    }
}
