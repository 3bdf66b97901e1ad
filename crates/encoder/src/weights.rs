//! Reads rows of tensors from a safetensors file.
//!
//! Most of the file is the embedding table, of which a job needs few rows. Reading them explicitly
//! keeps the resident memory low; a memory map would page in megabytes around each row.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use editcast_tensor::Matrix;
use half::{bf16, f16, slice::HalfFloatSliceExt};
use safetensors::{
    Dtype,
    tensor::{Metadata, TensorInfo},
};
use xxhash_rust::xxh3::Xxh3;

use crate::{
    checked_file::CheckedFile,
    error::{EncoderError, FileError, Result},
    quantized_embeddings::{
        EmbeddingQuantization, OUTLIER_INDICES, OUTLIER_ROWS, ROW_SCALES, WORD_EMBEDDINGS,
    },
};

/// The limit of the safetensors format.
const MAX_HEADER_BYTES: u64 = 100_000_000;
/// The prefixes of the encoder's tensor names in checkpoints that have a task head.
const TENSOR_NAME_PREFIXES: [&str; 3] = ["", "bert.", "roberta."];
const READ_BATCH_ROWS: usize = 64;

pub(crate) struct WeightsFile {
    file: Arc<CheckedFile>,
    data_start: u64,
    tensors: Metadata,
    /// Present if the word embeddings are in int8, as in an [`crate::EncoderBundle`].
    quantization: Option<EmbeddingQuantization>,
}

/// Returns the tensor name without prefix or legacy spelling, or `None` for a tensor that is never
/// read.
fn get_canonical_name(stored_name: &str) -> Option<String> {
    let name = TENSOR_NAME_PREFIXES
        .iter()
        .filter_map(|prefix| stored_name.strip_prefix(prefix))
        .find(|name| name.starts_with("embeddings.") || name.starts_with("encoder.layer."))?
        .replace("Norm.gamma", "Norm.weight")
        .replace("Norm.beta", "Norm.bias");
    (name.ends_with(".weight") || name.ends_with(".bias")).then_some(name)
}

impl WeightsFile {
    pub fn open(file: Arc<CheckedFile>) -> Result<Self> {
        let mut length_bytes = [0; 8];
        file.read_at(0, &mut length_bytes)?;
        let header_length = u64::from_le_bytes(length_bytes).min(MAX_HEADER_BYTES);
        let mut header = vec![0; header_length as usize];
        file.read_at(8, &mut header)?;
        let tensors: Metadata = serde_json::from_slice(&header)
            .map_err(|_| file.create_damage_error(FileError::InvalidHeader))?;
        let data_start = 8 + header_length;
        let actual_bytes = file.get_size_bytes();
        let expected_bytes = data_start.saturating_add(tensors.data_len() as u64);
        if actual_bytes != expected_bytes {
            return Err(
                file.create_damage_error(FileError::Incomplete { actual_bytes, expected_bytes })
            );
        }
        let mut weights = Self { file, data_start, tensors, quantization: None };
        if weights.tensors.info(ROW_SCALES).is_some() {
            weights.quantization = Some(weights.read_quantization()?);
        }
        Ok(weights)
    }

    fn read_quantization(&self) -> Result<EmbeddingQuantization> {
        let shape = self.get_shape(WORD_EMBEDDINGS)?;
        let quantization = EmbeddingQuantization {
            width: shape.last().copied().unwrap_or(0),
            row_scales: self.read_raw_values(ROW_SCALES, Dtype::F16)?,
            outlier_indices: self.read_raw_values(OUTLIER_INDICES, Dtype::U32)?,
            outlier_rows: self.read_raw_values(OUTLIER_ROWS, Dtype::F16)?,
        };
        if !quantization.matches_shape(shape) {
            return Err(self.create_shape_error(WORD_EMBEDDINGS, shape));
        }
        Ok(quantization)
    }

    /// Reads the whole tensor `name` without conversion. `T` is the Rust type of `dtype`.
    fn read_raw_values<T: bytemuck::Pod>(&self, name: &str, dtype: Dtype) -> Result<Vec<T>> {
        let info = self.get_info(name)?;
        if info.dtype != dtype {
            return Err(self.file.create_damage_error(FileError::InvalidHeader));
        }
        let (tensor_offset, _) = info.data_offsets;
        let mut values = vec![T::zeroed(); info.shape.iter().product()];
        let offset = self.data_start + tensor_offset as u64;
        self.file.read_at(offset, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    fn create_shape_error(&self, name: &str, shape: &[usize]) -> EncoderError {
        let cause = FileError::ShapeMismatch { name: name.into(), shape: shape.into() };
        self.file.create_unsupported_error(cause)
    }

    fn get_info(&self, name: &str) -> Result<&TensorInfo> {
        // Early BERT checkpoints name the layer norm parameters `gamma` and `beta`.
        let legacy_name =
            name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
        let mut names = TENSOR_NAME_PREFIXES
            .iter()
            .flat_map(|prefix| [name, &legacy_name].map(|name| [prefix, name].concat()));
        names.find_map(|name| self.tensors.info(&name)).ok_or_else(|| {
            self.file.create_unsupported_error(FileError::MissingTensor { name: name.into() })
        })
    }

    pub fn get_shape(&self, name: &str) -> Result<&[usize]> {
        Ok(&self.get_info(name)?.shape)
    }

    /// The canonical names of the tensors of the embeddings and the layers.
    pub fn list_tensor_names(&self) -> BTreeSet<String> {
        self.tensors.tensors().into_keys().filter_map(|name| get_canonical_name(&name)).collect()
    }

    /// Calls `visit` with the index and the values of each row of tensor `name`, in constant memory.
    pub fn visit_rows(
        &self,
        name: &str,
        mut visit: impl FnMut(usize, &[f32]) -> Result<()>,
    ) -> Result<()> {
        let Some((&width, outer_sizes)) = self.get_shape(name)?.split_last() else { return Ok(()) };
        if width == 0 {
            return Ok(());
        }
        let row_count: usize = outer_sizes.iter().product();
        for start in (0..row_count).step_by(READ_BATCH_ROWS) {
            let batch = start..row_count.min(start + READ_BATCH_ROWS);
            let matrix = self.read_rows(name, std::iter::once(batch.clone()), width)?;
            for (row_index, row) in batch.zip(matrix.values().chunks(width)) {
                visit(row_index, row)?;
            }
        }
        Ok(())
    }

    /// Fails if one of `values`, which are from tensor `name`, is not finite in f16.
    pub fn check_f16_range(&self, name: &str, values: &[f32]) -> Result<()> {
        let range = f16::MIN.to_f32()..=f16::MAX.to_f32();
        let Some(&value) = values.iter().find(|&value| !range.contains(value)) else {
            return Ok(());
        };
        let cause = FileError::ValueOutOfRange { name: name.into(), value };
        Err(self.file.create_unsupported_error(cause))
    }

    /// Hashes the name, shape and `f32` values of each tensor of the embeddings and the layers.
    pub fn compute_digest(&self) -> Result<u64> {
        let mut hasher = Xxh3::new();
        for name in self.list_tensor_names() {
            hasher.update(name.as_bytes());
            for &size in self.get_shape(&name)? {
                hasher.update(&(size as u64).to_le_bytes());
            }
            self.visit_rows(&name, |_, row| {
                hasher.update(bytemuck::cast_slice(row));
                Ok(())
            })?;
        }
        Ok(hasher.digest())
    }

    /// Reads the row `ranges` of tensor `name`, whose last dimension must be `width`. A vector is
    /// one row.
    pub fn read_rows(
        &self,
        name: &str,
        ranges: impl Iterator<Item = Range<usize>> + Clone,
        width: usize,
    ) -> Result<Matrix> {
        let info = self.get_info(name)?;
        let is_in_bounds = |rows: Range<usize>| rows.end * width <= info.shape.iter().product();
        if info.shape.last() != Some(&width) || !ranges.clone().all(is_in_bounds) {
            return Err(self.create_shape_error(name, &info.shape));
        }
        let mut matrix = Matrix::zeros(ranges.clone().map(|rows| rows.len()).sum(), width);
        let row_bytes = width * info.dtype.bitsize() / 8;
        let read_into = |mut bytes: &mut [u8]| -> Result<()> {
            let (tensor_offset, _) = info.data_offsets;
            for rows in ranges.clone() {
                let offset = self.data_start + (tensor_offset + rows.start * row_bytes) as u64;
                let output = bytes.split_off_mut(..rows.len() * row_bytes).unwrap_or_default();
                self.file.read_at(offset, output)?;
            }
            Ok(())
        };
        let values = matrix.values_mut();
        match info.dtype {
            Dtype::F32 => read_into(bytemuck::cast_slice_mut(values))?,
            Dtype::F16 => {
                let mut half_values = vec![f16::ZERO; values.len()];
                read_into(bytemuck::cast_slice_mut(&mut half_values))?;
                half_values.convert_to_f32_slice(values);
            }
            Dtype::BF16 => {
                let mut half_values = vec![bf16::ZERO; values.len()];
                read_into(bytemuck::cast_slice_mut(&mut half_values))?;
                half_values.convert_to_f32_slice(values);
            }
            Dtype::I8
                if name == WORD_EMBEDDINGS
                    && let Some(quantization) = &self.quantization =>
            {
                let mut levels = vec![0_i8; values.len()];
                read_into(bytemuck::cast_slice_mut(&mut levels))?;
                let rows = levels.chunks(width).zip(values.chunks_mut(width));
                for (row_index, (row_levels, row)) in ranges.clone().flatten().zip(rows) {
                    quantization.dequantize_row(row_index, row_levels, row);
                }
            }
            dtype => {
                let cause = FileError::UnsupportedDtype { name: name.into(), dtype };
                return Err(self.file.create_damage_error(cause));
            }
        }
        Ok(matrix)
    }

    /// Reads the first `row_count` rows of tensor `name`.
    pub fn read_matrix(&self, name: &str, row_count: usize, width: usize) -> Result<Matrix> {
        self.read_rows(name, std::iter::once(0..row_count), width)
    }

    pub fn read_vector(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        Ok(self.read_matrix(name, 1, length)?.row(0).into())
    }
}
