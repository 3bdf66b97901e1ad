//! Word embeddings in int8 with a scale per row, and in f16 for the rows with the largest outliers.
//!
//! In LaBSE, a few frequent tokens, such as `[CLS]` and the comma, have values of many times their
//! row's root mean square, so that one scale leaves few levels for the rest of the row. Keeping those
//! rows in f16 halves the error on running text. Scales per column and clipping do not lower it, and
//! scales per group of columns need more space for a smaller gain.

use half::{f16, slice::HalfFloatSliceExt};

use crate::{error::Result, weights::WeightsFile};

pub(crate) const WORD_EMBEDDINGS: &str = "embeddings.word_embeddings.weight";
pub(crate) const ROW_SCALES: &str = "embeddings.word_embeddings.row_scales";
pub(crate) const OUTLIER_INDICES: &str = "embeddings.word_embeddings.outlier_indices";
pub(crate) const OUTLIER_ROWS: &str = "embeddings.word_embeddings.outlier_rows";

/// One in this many rows is kept in f16.
const ROWS_PER_OUTLIER: usize = 512;
const MAX_LEVEL: f32 = i8::MAX as f32;

/// The parameters that map between the f32 and the int8 word embeddings.
pub(crate) struct EmbeddingQuantization {
    pub width: usize,
    pub row_scales: Vec<f16>,
    /// In ascending order.
    pub outlier_indices: Vec<u32>,
    /// `width` values for each of `outlier_indices`.
    pub outlier_rows: Vec<f16>,
}

impl EmbeddingQuantization {
    /// Reads all word embeddings of `weights` once.
    pub fn fit(weights: &WeightsFile) -> Result<Self> {
        let width = weights.get_shape(WORD_EMBEDDINGS)?.last().copied().unwrap_or(0);
        let mut row_scales = Vec::new();
        // Proportional to each row's relative quantization error.
        let mut peak_ratios = Vec::new();
        weights.visit_rows(WORD_EMBEDDINGS, |_, row| {
            weights.check_f16_range(WORD_EMBEDDINGS, row)?;
            let max_magnitude = row.iter().map(|value| value.abs()).fold(0.0, f32::max);
            // A SIMD sum could select other rows, and so write another file, on another processor.
            let norm = row.iter().map(|value| value * value).sum::<f32>().sqrt();
            row_scales.push(f16::from_f32(max_magnitude / MAX_LEVEL));
            peak_ratios.push(max_magnitude / norm.max(f32::MIN_POSITIVE));
            Ok(())
        })?;

        let mut outlier_indices = Vec::from_iter(0..row_scales.len() as u32);
        outlier_indices.sort_by(|&left, &right| {
            peak_ratios[right as usize].total_cmp(&peak_ratios[left as usize])
        });
        outlier_indices.truncate(row_scales.len().div_ceil(ROWS_PER_OUTLIER));
        outlier_indices.sort_unstable();
        let ranges = outlier_indices.iter().map(|&index| index as usize..index as usize + 1);
        let outliers = weights.read_rows(WORD_EMBEDDINGS, ranges, width)?;
        let outlier_rows = outliers.values().iter().copied().map(f16::from_f32).collect();
        Ok(Self { width, row_scales, outlier_indices, outlier_rows })
    }

    /// Whether the parameters are those of a table with `shape`.
    pub fn matches_shape(&self, shape: &[usize]) -> bool {
        shape == [self.row_scales.len(), self.width]
            && self.outlier_rows.len() == self.outlier_indices.len() * self.width
    }

    pub fn quantize_row(&self, row_index: usize, row: &[f32]) -> Vec<i8> {
        let scale = self.row_scales[row_index].to_f32();
        // The cast saturates, and maps the NaN of a row of zeros to 0.
        row.iter().map(|value| (value / scale).round() as i8).collect()
    }

    /// Fills `output` with the row `row_index`, whose int8 values are `levels`.
    pub fn dequantize_row(&self, row_index: usize, levels: &[i8], output: &mut [f32]) {
        if let Ok(outlier_index) = self.outlier_indices.binary_search(&(row_index as u32)) {
            let row = &self.outlier_rows[outlier_index * self.width..][..self.width];
            row.convert_to_f32_slice(output);
            return;
        }
        let scale = self.row_scales[row_index].to_f32();
        for (value, &level) in output.iter_mut().zip(levels) {
            *value = scale * f32::from(level);
        }
    }
}
