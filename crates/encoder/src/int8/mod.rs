//! int8 matrix multiplication with dynamic per-token quantization.

mod kernel;
#[cfg(target_arch = "x86_64")]
mod panels;
mod portable;
mod quantization;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

use editcast_tensor::Matrix;

pub use self::kernel::Int8Kernel;
use self::quantization::{QuantizationRange, QuantizedRows, compute_hadamard_size};

/// Both dimensions of a quantized matrix must be multiples of this.
pub(crate) const BLOCK_SIZE: usize = 64;

/// Quantized weights in the layout of one kernel.
trait PackedWeights: Send + Sync {
    /// Writes a row of `outputs` for each row of `states`, on up to `thread_count` threads.
    fn multiply(
        &self,
        states: &QuantizedRows,
        params: &DequantizeParams,
        outputs: &mut Matrix,
        thread_count: usize,
    );
}

/// The per-output parameters that convert integer dot products to f32.
struct DequantizeParams {
    scales: Vec<f32>,
    bias: Vec<f32>,
}

/// A linear map with int8 weights and an f32 bias.
pub(crate) struct QuantizedLinear {
    packed_weights: Box<dyn PackedWeights>,
    range: QuantizationRange,
    dequantize_params: DequantizeParams,
}

/// Builds a [`QuantizedLinear`] from a few rows at a time, so that its f32 weights need never be in
/// memory at once.
pub(crate) struct QuantizedLinearBuilder {
    rows: QuantizedRows,
    kernel: Int8Kernel,
}

impl QuantizedLinearBuilder {
    /// Reserves memory for `weight_count` weights.
    pub fn new(kernel: Int8Kernel, weight_count: usize) -> Self {
        let bytes = Vec::with_capacity(weight_count);
        Self { rows: QuantizedRows { bytes, ..QuantizedRows::default() }, kernel }
    }

    /// Appends `weights`, which has a row per output.
    pub fn append_rows(&mut self, weights: &Matrix) {
        self.rows.append(&QuantizedRows::from_weights(weights, self.kernel.range));
    }

    pub fn build(self, bias: Vec<f32>) -> QuantizedLinear {
        let Self { rows, kernel } = self;
        // The two unnormalized rotations multiply the product by the Hadamard size.
        let hadamard_size = compute_hadamard_size(rows.width) as f32;
        let scales = rows.scales.iter().map(|scale| scale / hadamard_size).collect();
        QuantizedLinear {
            packed_weights: (kernel.pack_weights)(&rows),
            range: kernel.range,
            dequantize_params: DequantizeParams { scales, bias },
        }
    }
}

impl QuantizedLinear {
    /// Computes a row of outputs for each row of `states`, independently of the other rows.
    pub fn forward(&self, states: &Matrix, thread_count: usize) -> Matrix {
        let quantized_states = QuantizedRows::from_activations(states, self.range);
        let mut outputs = Matrix::zeros(states.row_count(), self.dequantize_params.bias.len());
        self.packed_weights.multiply(
            &quantized_states,
            &self.dequantize_params,
            &mut outputs,
            thread_count,
        );
        outputs
    }
}

impl DequantizeParams {
    /// Converts the integer `sums` of one token with activation `scale` to `outputs`, starting at
    /// `first_output_index`.
    #[inline(always)]
    fn dequantize_row(
        &self,
        first_output_index: usize,
        sums: &[i32],
        scale: f32,
        outputs: &mut [f32],
    ) {
        let weight_scales = &self.scales[first_output_index..][..sums.len()];
        let bias = &self.bias[first_output_index..][..sums.len()];
        for (index, output) in outputs[..sums.len()].iter_mut().enumerate() {
            *output = sums[index] as f32 * (scale * weight_scales[index]) + bias[index];
        }
    }
}
