//! Computes the cost of the beam search's alignment after a candidate shift.

use super::{
    EditOperation,
    beam::{BEAM_WIDTH, align_within_beam},
    distance_table::{DistanceTable, advance_column, sum_deltas},
    reference::{EncodedReference, TerWordId},
    shifts::Shift,
};

/// Holds the MT after the shifts so far. All implementations return the same costs.
pub(super) trait ShiftScorer {
    /// Returns the MT after the shifts so far.
    fn get_words(&self) -> &[TerWordId];

    /// Writes the current alignment to `steps`, and returns its cost. Must be called before the
    /// first `score_shift`, and again after each `apply_shift`.
    fn trace_alignment(&mut self, steps: &mut Vec<EditOperation>) -> i32;

    /// Returns the cost after `shift` if it is less than `cost_limit`.
    fn score_shift(&mut self, shift: Shift, cost_limit: i32) -> Option<i32>;

    /// Applies `shift` to the MT.
    fn apply_shift(&mut self, shift: Shift);

    /// Returns the approximate number of cells and blocks that `score_shift` has evaluated.
    fn get_operation_count(&self) -> usize;
}

/// The scorer for a short post-edit, whose columns of `BLOCK_COUNT` blocks fit in registers. It
/// evaluates each candidate up to the last column.
pub(super) struct ShortTextScorer<'a, const BLOCK_COUNT: usize> {
    reference: &'a EncodedReference,
    words: Vec<TerWordId>,
    table: DistanceTable,
    /// The edit distance of `words` without beam pruning.
    exact_cost: i32,
    operation_count: usize,
}

impl<'a, const BLOCK_COUNT: usize> ShortTextScorer<'a, BLOCK_COUNT> {
    pub fn new(reference: &'a EncodedReference, words: Vec<TerWordId>) -> Self {
        debug_assert_eq!(reference.block_count, BLOCK_COUNT);
        let table = DistanceTable::default();
        Self { reference, words, table, exact_cost: 0, operation_count: 0 }
    }
}

impl<const BLOCK_COUNT: usize> ShiftScorer for ShortTextScorer<'_, BLOCK_COUNT> {
    fn get_words(&self) -> &[TerWordId] {
        &self.words
    }

    fn trace_alignment(&mut self, steps: &mut Vec<EditOperation>) -> i32 {
        let cost = align_within_beam(self.reference, &self.words, &mut self.table, steps);
        self.exact_cost = self.table.get_cell(self.reference.words.len(), self.words.len());
        cost
    }

    fn score_shift(&mut self, shift: Shift, cost_limit: i32) -> Option<i32> {
        if self.exact_cost - shift.compute_max_gain() >= cost_limit {
            return None;
        }
        let (start, middle, end) = shift.get_bounds();
        let row_count = self.reference.words.len();
        let length = self.words.len();
        let start_column = self.table.get_column(start);
        let mut column: [_; BLOCK_COUNT] = std::array::from_fn(|index| start_column[index]);
        for range in [middle..end, start..middle, end..length] {
            for &word in &self.words[range] {
                advance_column(&mut column, &self.reference.get_mask(word)[..BLOCK_COUNT]);
            }
        }
        self.operation_count += (length - start) * BLOCK_COUNT;
        // The exact distance is a lower bound of the beam's cost, and equal up to `BEAM_WIDTH`.
        let mut cost = length as i32 + sum_deltas(&column, 0..row_count);
        if cost < cost_limit && cost > BEAM_WIDTH {
            let mut shifted_words = self.words.clone();
            shift.apply_to(&mut shifted_words);
            let mut table = DistanceTable::default();
            cost = align_within_beam(self.reference, &shifted_words, &mut table, &mut Vec::new());
            self.operation_count += length * row_count.min(2 * BEAM_WIDTH as usize);
        }
        (cost < cost_limit).then_some(cost)
    }

    fn apply_shift(&mut self, shift: Shift) {
        shift.apply_to(&mut self.words);
    }

    fn get_operation_count(&self) -> usize {
        self.operation_count
    }
}
