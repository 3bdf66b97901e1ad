//! Histogram-based gradient-boosted trees with squared loss.

use editcast_tensor::{add_scaled, dispatch_simd};
use rand::seq::SliceRandom;

use super::{
    SeededRng,
    bins::{BIN_COUNT, BinnedMatrix},
    forest::Forest,
};

const ROW_FRACTION: f64 = 0.5;
const COLUMN_FRACTION: f64 = 0.3;
/// Column subsampling keeps at least this many columns.
const MIN_COLUMNS: usize = 8;
/// More rows per tree increase the training time without improving accuracy.
const MAX_ROWS: usize = 30_000;
const MIN_LEAF_ROWS: f32 = 20.0;
/// The pseudo-count with which leaf values are shrunk toward 0.
const L2_PENALTY: f32 = 10.0;

/// `[residual sum, row count]`, indexed by bin, then by column.
///
/// Columns are contiguous, so one SIMD loop evaluates a split in all of them.
type Histogram = Vec<[f32; 2]>;

struct BoostedTreeBuilder<'a> {
    bins: &'a BinnedMatrix,
    residuals: Vec<f32>,
    columns: Vec<usize>,
    learning_rate: f32,
    forest: Forest,
}

impl BoostedTreeBuilder<'_> {
    /// An odd stride between bins avoids cache set conflicts.
    fn compute_stride(&self) -> usize {
        self.columns.len() | 1
    }

    fn build_histogram(&self, rows: &[u32]) -> Histogram {
        let stride = self.compute_stride();
        let mut histogram = vec![[0.0; 2]; BIN_COUNT * stride];
        for &row in rows {
            let bins = self.bins.row(row);
            let residual = self.residuals[row as usize];
            for (index, &column) in self.columns.iter().enumerate() {
                let cell = &mut histogram[usize::from(bins[column]) * stride + index];
                *cell = [cell[0] + residual, cell[1] + 1.0];
            }
        }
        histogram
    }

    /// Finds the column and bin of the best split, if any has a positive gain. `sum` and `count`
    /// are the node's residual sum and row count.
    fn find_best_split(&self, histogram: &Histogram, sum: f32, count: f32) -> Option<(usize, u8)> {
        let column_count = self.columns.len();
        let mut sums = vec![0.0; column_count];
        let mut counts = vec![0.0; column_count];
        let parent_gain = sum * sum / (count + L2_PENALTY);
        let mut gains = vec![parent_gain; column_count];
        let mut best_bins = vec![u32::MAX; column_count];
        dispatch_simd(
            #[inline(always)]
            || {
                for (cells, bin) in histogram.chunks_exact(self.compute_stride()).zip(0..) {
                    let left_totals = sums.iter_mut().zip(&mut counts);
                    let best_splits = gains.iter_mut().zip(&mut best_bins);
                    for ((cell, (left_sum, left_count)), (best_gain, best_bin)) in
                        cells.iter().zip(left_totals).zip(best_splits)
                    {
                        *left_sum += cell[0];
                        *left_count += cell[1];
                        let right_sum = sum - *left_sum;
                        let right_count = count - *left_count;
                        let gain = *left_sum * *left_sum / (*left_count + L2_PENALTY)
                            + right_sum * right_sum / (right_count + L2_PENALTY);
                        let is_better = (gain > *best_gain)
                            & (*left_count >= MIN_LEAF_ROWS)
                            & (right_count >= MIN_LEAF_ROWS);
                        (*best_gain, *best_bin) =
                            if is_better { (gain, bin) } else { (*best_gain, *best_bin) };
                    }
                }
            },
        );
        let index = (0..column_count).max_by(|&a, &b| gains[a].total_cmp(&gains[b]))?;
        Some((self.columns[index], u8::try_from(best_bins[index]).ok()?))
    }

    /// Grows a subtree on `rows`, and updates the residuals of `rows` and `out_of_bag_rows`.
    fn grow_subtree(
        &mut self,
        rows: &mut [u32],
        out_of_bag_rows: &mut [u32],
        remaining_depth: usize,
        mut histogram: Histogram,
    ) {
        let sum: f32 = rows.iter().map(|&row| self.residuals[row as usize]).sum();
        let split =
            (remaining_depth > 0).then(|| self.find_best_split(&histogram, sum, rows.len() as f32));
        let Some((column, bin)) = split.flatten() else {
            let value = self.learning_rate * sum / (rows.len() as f32 + L2_PENALTY);
            for &row in rows.iter().chain(&*out_of_bag_rows) {
                self.residuals[row as usize] -= value;
            }
            return self.forest.push_leaf(value);
        };
        let [left_rows, right_rows] = self.bins.partition_rows(rows, column, bin);
        let [left_out_of_bag, right_out_of_bag] =
            self.bins.partition_rows(out_of_bag_rows, column, bin);
        // Histogram subtraction: the larger child's histogram is the parent's minus the smaller
        // child's.
        let mut left_histogram = Vec::new();
        if remaining_depth > 1 {
            left_histogram = self.build_histogram(if left_rows.len() < right_rows.len() {
                left_rows
            } else {
                right_rows
            });
            add_scaled(histogram.as_flattened_mut(), -1.0, left_histogram.as_flattened());
            if left_rows.len() >= right_rows.len() {
                std::mem::swap(&mut left_histogram, &mut histogram);
            }
        }
        let split_index = self.forest.push_split(self.bins, column, bin);
        self.grow_subtree(left_rows, left_out_of_bag, remaining_depth - 1, left_histogram);
        self.forest.start_right_subtree(split_index);
        self.grow_subtree(right_rows, right_out_of_bag, remaining_depth - 1, histogram);
    }
}

pub(super) fn fit(
    bins: &BinnedMatrix,
    labels: &[f32],
    tree_count: usize,
    max_depth: usize,
    learning_rate: f32,
    rng: &mut SeededRng,
) -> Forest {
    let mean = labels.iter().sum::<f32>() / labels.len() as f32;
    let residuals = labels.iter().map(|label| label - mean).collect();
    let mut builder = BoostedTreeBuilder {
        bins,
        residuals,
        columns: Vec::new(),
        learning_rate,
        forest: Forest::new(mean),
    };
    let mut rows = Vec::from_iter(0..labels.len() as u32);
    let mut columns = Vec::from_iter(0..bins.column_count);
    let row_count = ((ROW_FRACTION * rows.len() as f64).ceil() as usize).min(MAX_ROWS);
    let column_count = ((COLUMN_FRACTION * bins.column_count as f64) as usize).max(MIN_COLUMNS);
    for _ in 0..tree_count {
        builder.columns = columns.partial_shuffle(rng, column_count).0.into();
        let (sampled_rows, out_of_bag_rows) = rows.partial_shuffle(rng, row_count);
        builder.forest.start_tree();
        builder.grow_subtree(
            sampled_rows,
            out_of_bag_rows,
            max_depth,
            builder.build_histogram(sampled_rows),
        );
    }
    builder.forest
}
