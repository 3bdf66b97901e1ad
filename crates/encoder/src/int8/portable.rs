//! The int8 kernel from rten-gemm, for Arm and for x86 processors without AVX2.

use editcast_tensor::{Matrix, dispatch_simd};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;

use super::{
    DequantizeParams, PackedWeights,
    quantization::{QuantizationRange, QuantizedRows},
};

type Int8Executor = GemmExecutor<u8, i8, i32>;

pub(super) struct PortablePanels {
    weights: PackedBMatrix<i8>,
    /// The contribution of the activations' zero point to each dot product.
    offsets: Vec<i32>,
}

impl PortablePanels {
    /// Without VNNI, x86 adds pairs of products in 16 bits, so weights are limited to 7 bits to avoid
    /// saturation.
    pub fn get_range() -> QuantizationRange {
        let max_weight = if Int8Executor::new().may_saturate() { 63.0 } else { 127.0 };
        QuantizationRange { max_weight, ..QuantizationRange::FULL }
    }

    pub fn new(rows: &QuantizedRows) -> Self {
        let weights: &[i8] = bytemuck::cast_slice(&rows.bytes);
        let compute_offset = |row: &[i8]| {
            i32::from(QuantizationRange::FULL.zero_point)
                * row.iter().map(|&weight| i32::from(weight)).sum::<i32>()
        };
        let matrix = NdTensorView::from_data([rows.scales.len(), rows.width], weights);
        Self {
            weights: Int8Executor::new().prepack_b(matrix.transposed()),
            offsets: weights.chunks(rows.width).map(compute_offset).collect(),
        }
    }
}

impl PackedWeights for PortablePanels {
    fn multiply(
        &self,
        states: &QuantizedRows,
        params: &DequantizeParams,
        outputs: &mut Matrix,
        _thread_count: usize,
    ) {
        let mut sums = vec![0; outputs.row_count() * outputs.column_count()];
        let gemm_input = GemmInputA::Unpacked(NdTensorView::from_data(
            [states.scales.len(), states.width],
            &states.bytes[..],
        ));
        Int8Executor::new()
            .gemm(&mut sums, gemm_input, GemmInputB::Packed(&self.weights), GemmOptions::default())
            .expect("the input width equals the weight width");
        dispatch_simd(
            #[inline(always)]
            || {
                for (token_index, sums) in sums.chunks_exact_mut(self.offsets.len()).enumerate() {
                    for (sum, offset) in sums.iter_mut().zip(&self.offsets) {
                        *sum -= offset;
                    }
                    let scale = states.scales[token_index];
                    params.dequantize_row(0, sums, scale, outputs.row_mut(token_index));
                }
            },
        );
    }
}
