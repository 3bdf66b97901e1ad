//! The exact edit distance after a shift, which is a lower bound of the beam search's cost.

use std::ops::Range;

use super::{
    distance_table::{DeltaBlock, DistanceTable, advance_column, sum_deltas},
    reference::{EncodedReference, TerWordId},
    shifts::Shift,
};

/// The distance tables of the MT's prefixes and suffixes, with which the evaluation of a shift
/// reads only the words that it moves. They are updated lazily.
pub(super) struct LowerBoundTables<'a> {
    reference: &'a EncodedReference,
    reversed_reference: EncodedReference,
    word_count: usize,
    forward_table: DistanceTable,
    backward_table: DistanceTable,
    /// A range that contains all words that changed since the last update, if there are any.
    stale_range: Option<Range<usize>>,
    /// The edit distance of the MT at the last update.
    exact_cost: i32,
    column_buffer: Vec<DeltaBlock>,
    operation_count: usize,
}

impl<'a> LowerBoundTables<'a> {
    pub fn new(reference: &'a EncodedReference, word_count: usize) -> Self {
        Self {
            reference,
            reversed_reference: reference.to_reversed(),
            word_count,
            forward_table: DistanceTable::default(),
            backward_table: DistanceTable::default(),
            stale_range: Some(0..word_count),
            exact_cost: 0,
            column_buffer: Vec::new(),
            operation_count: 0,
        }
    }

    /// Records that the MT words in `range` changed.
    pub fn invalidate_range(&mut self, range: Range<usize>) {
        let stale_range = self.stale_range.get_or_insert(range.clone());
        *stale_range = stale_range.start.min(range.start)..stale_range.end.max(range.end);
    }

    /// Returns the number of blocks that the next update computes.
    pub fn count_stale_blocks(&self) -> usize {
        self.stale_range
            .as_ref()
            .map_or(0, |range| (self.word_count + range.len()) * self.reference.block_count)
    }

    /// Returns the approximate number of blocks computed so far.
    pub fn get_operation_count(&self) -> usize {
        self.operation_count
    }

    fn update_tables(&mut self, words: &[TerWordId]) {
        self.operation_count += self.count_stale_blocks();
        let Some(range) = self.stale_range.take() else { return };
        self.forward_table.fill_from(
            self.reference,
            range.start,
            words[range.start..].iter().copied(),
        );
        self.backward_table.fill_from(
            &self.reversed_reference,
            words.len() - range.end,
            words[..range.end].iter().rev().copied(),
        );
        self.exact_cost = self.forward_table.get_cell(self.reference.words.len(), words.len());
    }

    /// Whether the edit distance of `words` after `shift` is less than `cost_limit`.
    pub fn is_below(&mut self, words: &[TerWordId], shift: Shift, cost_limit: i32) -> bool {
        self.update_tables(words);
        if self.exact_cost - shift.compute_max_gain() >= cost_limit {
            return false;
        }
        let (start, middle, end) = shift.get_bounds();
        let prefix_column = &mut self.column_buffer;
        prefix_column.clear();
        prefix_column.extend_from_slice(self.forward_table.get_column(start));
        for &word in words[middle..end].iter().chain(&words[start..middle]) {
            advance_column(prefix_column, self.reference.get_mask(word));
        }
        self.operation_count += (end - start) * self.reference.block_count;
        let suffix_column = self.backward_table.get_column(words.len() - end);
        let row_count = self.reference.words.len();
        let mut row = 0;
        let mut cost = words.len() as i32 + sum_deltas(suffix_column, 0..row_count);
        while cost >= cost_limit {
            // The cost of the best path through a row differs from the previous row's by at most 2.
            let next_row = row + (cost - cost_limit) as usize / 2 + 1;
            if next_row > row_count {
                return false;
            }
            cost += sum_deltas(prefix_column, row..next_row)
                - sum_deltas(suffix_column, row_count - next_row..row_count - row);
            row = next_row;
            self.operation_count += 4;
        }
        true
    }
}
