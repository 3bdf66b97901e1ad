//! Extremely randomized trees (Geurts, Ernst and Wehenkel, 2006), with thresholds drawn from
//! quantile bins.

use editcast_tensor::{dispatch_simd, simd::argmax};
use rand::{Rng, seq::SliceRandom};

use super::{
    SeededRng,
    bins::{BLOCK_SIZE, BinnedMatrix},
    forest::Forest,
};

/// The maximum row count per tree, which bounds the size of the model.
const MAX_ROWS: usize = 20_000;
/// Deeper branches are rare, and arise only from nearly identical rows.
const MAX_DEPTH: usize = 48;

struct ExtraTreeBuilder<'a> {
    bins: &'a BinnedMatrix,
    labels: &'a [f32],
    min_leaf_rows: f32,
    rng: &'a mut SeededRng,
    /// The random threshold of each column at the current node.
    thresholds: Vec<u8>,
    gains: Vec<f32>,
}

impl ExtraTreeBuilder<'_> {
    /// Draws a threshold for every column, which SIMD makes as fast as for a few, and returns the
    /// best split among a random third of the columns.
    #[inline(always)]
    fn find_best_split(&mut self, rows: &[u32], sum: f32) -> Option<(usize, u8)> {
        let count = rows.len() as f32;
        let blocks = self.thresholds.as_chunks_mut::<BLOCK_SIZE>().0;
        for (block_index, (thresholds, gains)) in
            blocks.iter_mut().zip(self.gains.as_chunks_mut::<BLOCK_SIZE>().0).enumerate()
        {
            let get_block = |row: u32| &self.bins.row(row).as_chunks::<BLOCK_SIZE>().0[block_index];
            let mut min_bins = [u8::MAX; BLOCK_SIZE];
            let mut max_bins = [0; BLOCK_SIZE];
            for &row in rows {
                let bins = get_block(row);
                for lane in 0..BLOCK_SIZE {
                    min_bins[lane] = min_bins[lane].min(bins[lane]);
                    max_bins[lane] = max_bins[lane].max(bins[lane]);
                }
            }
            let mut random_bytes = [[0; BLOCK_SIZE]; 2];
            self.rng.fill_bytes(random_bytes.as_flattened_mut());
            for lane in 0..BLOCK_SIZE {
                let offset = (u16::from(max_bins[lane] - min_bins[lane])
                    * u16::from(random_bytes[0][lane]))
                    >> 8;
                thresholds[lane] = min_bins[lane] + offset as u8;
            }
            let wide_thresholds = thresholds.map(i32::from);
            let mut sums = [0.0; BLOCK_SIZE];
            let mut counts = [0.0; BLOCK_SIZE];
            for &row in rows {
                let bins = get_block(row);
                let label = self.labels[row as usize];
                for lane in 0..BLOCK_SIZE {
                    let is_left =
                        if i32::from(bins[lane]) <= wide_thresholds[lane] { 1.0 } else { 0.0 };
                    sums[lane] += is_left * label;
                    counts[lane] += is_left;
                }
            }
            for lane in 0..BLOCK_SIZE {
                let right_sum = sum - sums[lane];
                let right_count = count - counts[lane];
                let gain =
                    sums[lane] * sums[lane] / counts[lane] + right_sum * right_sum / right_count;
                // An unsampled column gets a gain of 0, so it is the fallback if no sampled column
                // can split.
                let gain = if random_bytes[1][lane] <= u8::MAX / 3 { gain } else { 0.0 };
                let is_allowed =
                    (counts[lane] >= self.min_leaf_rows) & (right_count >= self.min_leaf_rows);
                gains[lane] = if is_allowed { gain } else { -1.0 };
            }
        }
        let column = argmax(&self.gains);
        (self.gains[column] >= 0.0).then(|| (column, self.thresholds[column]))
    }

    fn grow_subtree(&mut self, forest: &mut Forest, rows: &mut [u32], depth: usize, weight: f32) {
        let sum: f32 = rows.iter().map(|&row| self.labels[row as usize]).sum();
        let can_split = depth < MAX_DEPTH && rows.len() as f32 >= 2.0 * self.min_leaf_rows;
        let split = can_split.then(|| {
            dispatch_simd(
                #[inline(always)]
                || self.find_best_split(rows, sum),
            )
        });
        let Some((column, bin)) = split.flatten() else {
            return forest.push_leaf(weight * sum / rows.len() as f32);
        };
        let [left_rows, right_rows] = self.bins.partition_rows(rows, column, bin);
        let split_index = forest.push_split(self.bins, column, bin);
        self.grow_subtree(forest, left_rows, depth + 1, weight);
        forest.start_right_subtree(split_index);
        self.grow_subtree(forest, right_rows, depth + 1, weight);
    }
}

pub(super) fn fit(
    bins: &BinnedMatrix,
    labels: &[f32],
    tree_count: usize,
    min_leaf_rows: usize,
    rng: &mut SeededRng,
) -> Forest {
    let thresholds = vec![0; bins.stride];
    let gains = vec![0.0; bins.stride];
    let mut builder = ExtraTreeBuilder {
        bins,
        labels,
        min_leaf_rows: min_leaf_rows as f32,
        rng,
        thresholds,
        gains,
    };
    let mut forest = Forest::default();
    let mut rows = Vec::from_iter(0..labels.len() as u32);
    for _ in 0..tree_count {
        let (sampled_rows, _) = rows.partial_shuffle(builder.rng, MAX_ROWS);
        forest.start_tree();
        builder.grow_subtree(&mut forest, sampled_rows, 0, 1.0 / tree_count as f32);
    }
    forest
}
