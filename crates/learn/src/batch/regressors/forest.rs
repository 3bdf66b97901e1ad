//! An additive ensemble of regression trees.

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::Matrix;

use super::bins::BinnedMatrix;

/// The number of trees traversed together, so that their cache misses overlap.
const INTERLEAVED_TREE_COUNT: usize = 8;

/// A leaf, or a split whose left child is the next node.
#[derive(Clone, Copy, Debug, BorshSerialize, BorshDeserialize)]
struct TreeNode {
    column: u32,
    /// The threshold of a split, or the prediction of a leaf.
    value: f32,
    /// The index of the right child; 0 in a leaf.
    right_index: u32,
}

#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Forest {
    intercept: f32,
    roots: Vec<u32>,
    nodes: Vec<TreeNode>,
}

impl Forest {
    pub(super) fn new(intercept: f32) -> Self {
        Self { intercept, ..Self::default() }
    }

    pub(super) fn start_tree(&mut self) {
        self.roots.push(self.nodes.len() as u32);
    }

    pub(super) fn push_leaf(&mut self, value: f32) {
        self.nodes.push(TreeNode { column: 0, value, right_index: 0 });
    }

    /// Appends a split and returns its index, to pass to [`Self::start_right_subtree`] once the
    /// left subtree is complete.
    pub(super) fn push_split(&mut self, bins: &BinnedMatrix, column: usize, bin: u8) -> usize {
        let value = bins.edges[column][usize::from(bin)];
        self.nodes.push(TreeNode { column: column as u32, value, right_index: 0 });
        self.nodes.len() - 1
    }

    pub(super) fn start_right_subtree(&mut self, split_index: usize) {
        self.nodes[split_index].right_index = self.nodes.len() as u32;
    }

    #[inline(always)]
    fn sum_trees(&self, roots: &[u32], row: &[f32]) -> f32 {
        let mut node_indices = [0; INTERLEAVED_TREE_COUNT];
        let node_indices = &mut node_indices[..roots.len()];
        node_indices.copy_from_slice(roots);
        let mut has_unfinished_tree = !row.is_empty();
        while has_unfinished_tree {
            has_unfinished_tree = false;
            for node_index in &mut *node_indices {
                let TreeNode { column, value, right_index } = self.nodes[*node_index as usize];
                let next_index = std::hint::select_unpredictable(
                    row[column as usize] > value,
                    right_index,
                    *node_index + 1,
                );
                *node_index =
                    std::hint::select_unpredictable(right_index == 0, *node_index, next_index);
                has_unfinished_tree |= right_index != 0;
            }
        }
        node_indices.iter().map(|&node_index| self.nodes[node_index as usize].value).sum()
    }

    pub fn predict(&self, row: &[f32]) -> f32 {
        self.roots
            .chunks(INTERLEAVED_TREE_COUNT)
            .fold(self.intercept, |sum, roots| sum + self.sum_trees(roots, row))
    }

    /// Predicts every row of `matrix`, a few trees at a time so that their nodes stay in the cache.
    pub(super) fn predict_batch(&self, matrix: &Matrix) -> Vec<f32> {
        let mut sums = vec![self.intercept; matrix.row_count()];
        for roots in self.roots.chunks(INTERLEAVED_TREE_COUNT) {
            for (sum, row) in sums.iter_mut().zip(matrix.iter()) {
                *sum += self.sum_trees(roots, row);
            }
        }
        sums
    }
}
