//! Quantile binning of a feature matrix, for tree learners.

use editcast_tensor::Matrix;

pub(super) const BIN_COUNT: usize = 64;
/// Rows are padded to a multiple of this size, so that SIMD loops have no remainder.
pub(super) const BLOCK_SIZE: usize = 32;
const MAX_SAMPLE_ROWS: usize = 2000;

pub(super) struct BinnedMatrix {
    pub column_count: usize,
    pub stride: usize,
    values: Vec<u8>,
    /// For each column, the upper edge of each bin except the last.
    pub edges: Vec<Vec<f32>>,
}

impl BinnedMatrix {
    pub fn new(matrix: &Matrix) -> Self {
        let compute_edges = |column: usize| {
            let rows = matrix.iter().step_by(matrix.row_count().div_ceil(MAX_SAMPLE_ROWS));
            let mut sample = Vec::from_iter(rows.map(|row| row[column]));
            sample.sort_unstable_by(f32::total_cmp);
            let mut edges = Vec::from_iter((1..BIN_COUNT).map(|bin| {
                let value = sample[bin * sample.len() / BIN_COUNT];
                let next_value =
                    sample.get(sample.partition_point(|&sample_value| sample_value <= value));
                // The edge is midway to the next value, or just below the maximum, which may be
                // rare.
                next_value.map_or(value.next_down(), |&next_value| value.midpoint(next_value))
            }));
            edges.sort_unstable_by(f32::total_cmp);
            edges.dedup();
            edges
        };
        let column_count = matrix.column_count();
        let edges = Vec::from_iter((0..matrix.column_count()).map(compute_edges));
        let stride = column_count.max(1).next_multiple_of(BLOCK_SIZE);
        let mut values = vec![0; matrix.row_count() * stride];
        for (bins, row) in values.chunks_exact_mut(stride).zip(matrix.iter()) {
            for ((bin, value), edges) in bins.iter_mut().zip(row).zip(&edges) {
                *bin = edges.iter().map(|edge| u32::from(edge < value)).sum::<u32>() as u8;
            }
        }
        Self { column_count, stride, values, edges }
    }

    #[inline(always)]
    pub fn row(&self, row: u32) -> &[u8] {
        &self.values[row as usize * self.stride..][..self.stride]
    }

    /// Partitions `rows` in place into `[left, right]`, where the left rows are at most `bin` in
    /// `column`.
    pub fn partition_rows<'a>(
        &self,
        rows: &'a mut [u32],
        column: usize,
        bin: u8,
    ) -> [&'a mut [u32]; 2] {
        let mut left_count = 0;
        // An unconditional swap is faster than an unpredictable branch.
        for index in 0..rows.len() {
            let is_left = self.row(rows[index])[column] <= bin;
            rows.swap(left_count, index);
            left_count += usize::from(is_left);
        }
        rows.split_at_mut(left_count).into()
    }
}
