//! The bit-parallel edit distance table, with 64 rows per machine word (Myers, 1999).
//!
//! Cell (row, column) is the distance between the first `row` words of the post-edit and the first
//! `column` words of the MT.

use std::ops::Range;

use super::reference::{EncodedReference, TerWordId};

/// Bit masks of the cells, among 64, that differ from the cell above by +1 and by -1.
#[derive(Clone, Copy)]
pub(super) struct DeltaBlock {
    positive_deltas: u64,
    negative_deltas: u64,
}

/// Advances `column` by one MT word. `mask` has a bit for each post-edit position with that word.
#[inline(always)]
pub(super) fn advance_column(column: &mut [DeltaBlock], mask: &[u64]) {
    let mut positive_carry = 1;
    let mut negative_carry = 0;
    for (DeltaBlock { positive_deltas, negative_deltas }, &matches) in column.iter_mut().zip(mask) {
        let vertical_mask = matches | *negative_deltas;
        let matches = matches | negative_carry;
        let horizontal_mask = ((matches & *positive_deltas).wrapping_add(*positive_deltas)
            ^ *positive_deltas)
            | matches;
        let horizontal_positive = *negative_deltas | !(horizontal_mask | *positive_deltas);
        let horizontal_negative = *positive_deltas & horizontal_mask;
        let shifted_positive = horizontal_positive << 1 | positive_carry;
        let shifted_negative = horizontal_negative << 1 | negative_carry;
        positive_carry = horizontal_positive >> 63;
        negative_carry = horizontal_negative >> 63;
        *positive_deltas = shifted_negative | !(vertical_mask | shifted_positive);
        *negative_deltas = shifted_positive & vertical_mask;
    }
}

/// Returns the cell at `rows.end` minus the cell at `rows.start`.
#[inline(always)]
pub(super) fn sum_deltas(column: &[DeltaBlock], rows: Range<usize>) -> i32 {
    let mut sum = 0;
    let mut start_mask = u64::MAX << (rows.start % 64);
    for (index, block) in
        column.iter().enumerate().take(rows.end.div_ceil(64)).skip(rows.start / 64)
    {
        let bit_count = (rows.end - index * 64).min(64);
        let row_mask = start_mask & u64::MAX >> (64 - bit_count);
        sum += (block.positive_deltas & row_mask).count_ones() as i32
            - (block.negative_deltas & row_mask).count_ones() as i32;
        start_mask = u64::MAX;
    }
    sum
}

/// Returns the cell at `row + 1` minus the cell at `row`.
#[inline(always)]
fn get_delta(column: &[DeltaBlock], row: usize) -> i32 {
    let block = column[row / 64];
    (block.positive_deltas >> (row % 64) & 1) as i32
        - (block.negative_deltas >> (row % 64) & 1) as i32
}

/// All columns of one edit distance table.
#[derive(Default)]
pub(super) struct DistanceTable {
    blocks: Vec<DeltaBlock>,
    blocks_per_column: usize,
}

impl DistanceTable {
    pub fn fill(
        &mut self,
        reference: &EncodedReference,
        words: impl ExactSizeIterator<Item = TerWordId>,
    ) {
        let blocks_per_column = reference.block_count;
        self.blocks_per_column = blocks_per_column;
        self.blocks.clear();
        self.blocks.reserve((words.len() + 1) * blocks_per_column);
        let initial_block = DeltaBlock { positive_deltas: u64::MAX, negative_deltas: 0 };
        if blocks_per_column == 1 {
            // A single block stays in registers.
            let mut column = [initial_block];
            self.blocks.push(initial_block);
            self.blocks.extend(words.map(|word| {
                advance_column(&mut column, reference.get_mask(word));
                column[0]
            }));
            return;
        }
        self.blocks.resize(blocks_per_column, initial_block);
        self.append_columns(reference, words);
    }

    /// Keeps the columns of the first `prefix_length` words, and recomputes the others from `words`,
    /// the rest of the text.
    pub fn fill_from(
        &mut self,
        reference: &EncodedReference,
        prefix_length: usize,
        words: impl ExactSizeIterator<Item = TerWordId>,
    ) {
        if prefix_length == 0 {
            self.fill(reference, words);
        } else {
            self.blocks.truncate((prefix_length + 1) * self.blocks_per_column);
            self.append_columns(reference, words);
        }
    }

    fn append_columns(
        &mut self,
        reference: &EncodedReference,
        words: impl Iterator<Item = TerWordId>,
    ) {
        let blocks_per_column = self.blocks_per_column;
        for word in words {
            let end = self.blocks.len();
            self.blocks.extend_from_within(end - blocks_per_column..);
            advance_column(&mut self.blocks[end..], reference.get_mask(word));
        }
    }

    #[inline]
    pub fn get_column(&self, index: usize) -> &[DeltaBlock] {
        &self.blocks[index * self.blocks_per_column..][..self.blocks_per_column]
    }

    #[inline]
    pub fn get_cell(&self, row: usize, column: usize) -> i32 {
        column as i32 + sum_deltas(self.get_column(column), 0..row)
    }

    /// Returns the minimum of `column` over rows 0 to `row_count`.
    pub fn find_column_min(&self, row_count: usize, column: usize) -> i32 {
        let blocks = self.get_column(column);
        let mut cell = column as i32;
        let mut min_cell = column as i32;
        for row in 0..row_count {
            cell += get_delta(blocks, row);
            min_cell = min_cell.min(cell);
        }
        min_cell
    }
}
