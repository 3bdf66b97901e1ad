//! Streams an encoder's weights into a smaller safetensors file.
//!
//! The layers' matrices become f16, and the word embeddings int8 (see `quantized_embeddings`). The
//! other tensors are small, and stay f32.

use half::f16;
use safetensors::{
    Dtype,
    tensor::{Metadata, TensorInfo},
};

use crate::{
    checked_file::SectionWriter,
    error::Result,
    quantized_embeddings::{
        EmbeddingQuantization, OUTLIER_INDICES, OUTLIER_ROWS, ROW_SCALES, WORD_EMBEDDINGS,
    },
    weights::WeightsFile,
};

/// The tensors of the output, in the order of their data.
#[derive(Default)]
struct SafetensorsHeader {
    tensors: Vec<(String, TensorInfo)>,
    data_size_bytes: usize,
}

impl SafetensorsHeader {
    fn add_tensor(&mut self, name: &str, dtype: Dtype, shape: &[usize]) {
        let start = self.data_size_bytes;
        self.data_size_bytes += shape.iter().product::<usize>() * dtype.bitsize() / 8;
        let data_offsets = (start, self.data_size_bytes);
        self.tensors.push((name.into(), TensorInfo { dtype, shape: shape.into(), data_offsets }));
    }

    fn write_to(self, writer: &mut SectionWriter) -> Result<()> {
        let metadata = Metadata::new(None, self.tensors).expect("the tensors are contiguous");
        let json = serde_json::to_vec(&metadata).expect("names and integers always serialize");
        writer.write_bytes(&(json.len() as u64).to_le_bytes())?;
        writer.write_bytes(&json)
    }
}

/// Returns `None` for a tensor of the embeddings.
fn parse_layer_index(tensor_name: &str) -> Option<usize> {
    let (layer_index, _) = tensor_name.strip_prefix("encoder.layer.")?.split_once('.')?;
    layer_index.parse().ok()
}

/// Writes the embeddings and the first `layer_count` layers of `weights`.
pub(super) fn write_weights(
    weights: &WeightsFile,
    layer_count: usize,
    writer: &mut SectionWriter,
) -> Result<()> {
    let mut header = SafetensorsHeader::default();
    let mut float_tensors = Vec::new();
    for name in weights.list_tensor_names() {
        let layer_index = parse_layer_index(&name);
        if name == WORD_EMBEDDINGS || layer_index.is_some_and(|index| index >= layer_count) {
            continue;
        }
        let shape = weights.get_shape(&name)?;
        let dtype = match (layer_index, shape) {
            (_, []) => continue,
            (Some(_), [_, _]) => Dtype::F16,
            _ => Dtype::F32,
        };
        header.add_tensor(&name, dtype, shape);
        float_tensors.push((name, dtype));
    }
    let quantization = EmbeddingQuantization::fit(weights)?;
    let row_count = quantization.row_scales.len();
    let outlier_count = quantization.outlier_indices.len();
    header.add_tensor(WORD_EMBEDDINGS, Dtype::I8, &[row_count, quantization.width]);
    header.add_tensor(ROW_SCALES, Dtype::F16, &[row_count]);
    header.add_tensor(OUTLIER_INDICES, Dtype::U32, &[outlier_count]);
    header.add_tensor(OUTLIER_ROWS, Dtype::F16, &[outlier_count, quantization.width]);
    header.write_to(writer)?;

    for (name, dtype) in float_tensors {
        weights.visit_rows(&name, |_, row| {
            if dtype == Dtype::F32 {
                return writer.write_bytes(bytemuck::cast_slice(row));
            }
            weights.check_f16_range(&name, row)?;
            let half_row = Vec::from_iter(row.iter().copied().map(f16::from_f32));
            writer.write_bytes(bytemuck::cast_slice(&half_row))
        })?;
    }
    weights.visit_rows(WORD_EMBEDDINGS, |row_index, row| {
        writer.write_bytes(bytemuck::cast_slice(&quantization.quantize_row(row_index, row)))
    })?;
    writer.write_bytes(bytemuck::cast_slice(&quantization.row_scales))?;
    writer.write_bytes(bytemuck::cast_slice(&quantization.outlier_indices))?;
    writer.write_bytes(bytemuck::cast_slice(&quantization.outlier_rows))
}
