//! Scores shifts in long texts, where a shift affects only the columns near it.
//!
//! The cost delta of a candidate is cached until an applied shift changes one of the columns that
//! it was computed from, so a round evaluates only the candidates near the previous round's shift.

use super::{
    EditOperation,
    beam_table::{BeamTable, TableChange},
    lower_bound::LowerBoundTables,
    reference::{EncodedReference, TerWordId},
    scorer::ShiftScorer,
    shifts::Shift,
};

/// The typical number of beam cells that the evaluation of one candidate visits.
const CELLS_PER_CANDIDATE: usize = 3_000;

pub(super) struct IncrementalScorer<'a> {
    words: Vec<TerWordId>,
    cost: i32,
    table: BeamTable<'a>,
    /// The evaluated candidates, indexed by their first changed word.
    cache: Vec<Vec<(Shift, TableChange)>>,
    lower_bounds: LowerBoundTables<'a>,
    /// The number of beam cells evaluated since the last applied shift.
    round_cell_count: usize,
    beam_cell_count: usize,
}

impl<'a> IncrementalScorer<'a> {
    pub fn new(reference: &'a EncodedReference, words: Vec<TerWordId>) -> Self {
        Self {
            cost: 0,
            table: BeamTable::new(&words, &reference.words),
            cache: vec![Vec::new(); words.len()],
            lower_bounds: LowerBoundTables::new(reference, words.len()),
            round_cell_count: 0,
            beam_cell_count: 0,
            words,
        }
    }

    /// Runs the beam search for `shift`, and caches the result.
    fn evaluate_shift(&mut self, shift: Shift) -> TableChange {
        let (start, middle, end) = shift.get_bounds();
        shift.apply_to(&mut self.words);
        let change = self.table.evaluate_change(&self.words, start..end);
        self.words[start..end].rotate_right(middle - start);
        self.round_cell_count += change.cell_count;
        self.beam_cell_count += change.cell_count;
        self.cache[start].push((shift, change));
        change
    }
}

impl ShiftScorer for IncrementalScorer<'_> {
    fn get_words(&self) -> &[TerWordId] {
        &self.words
    }

    fn trace_alignment(&mut self, steps: &mut Vec<EditOperation>) -> i32 {
        self.cost = self.table.trace_alignment(&self.words, steps);
        self.cost
    }

    fn score_shift(&mut self, shift: Shift, cost_limit: i32) -> Option<i32> {
        let (start, ..) = shift.get_bounds();
        let cached_entry =
            self.cache[start].iter().find(|(cached_shift, _)| cached_shift.has_same_bounds(shift));
        let change = if let Some(&(_, change)) = cached_entry {
            change
        } else {
            // Updating the lower bounds takes quadratic time, so a round uses them only after it
            // has spent as much on the beam search.
            let uses_lower_bounds = self.round_cell_count + CELLS_PER_CANDIDATE
                >= self.lower_bounds.count_stale_blocks();
            if uses_lower_bounds && !self.lower_bounds.is_below(&self.words, shift, cost_limit) {
                return None;
            }
            self.evaluate_shift(shift)
        };
        let cost = self.cost + change.cost_delta;
        (cost < cost_limit).then_some(cost)
    }

    fn apply_shift(&mut self, shift: Shift) {
        let (start, _, end) = shift.get_bounds();
        shift.apply_to(&mut self.words);
        let applied_change = self.table.apply_change(&self.words, start..end);
        for entries in &mut self.cache[..applied_change.last_column] {
            entries.retain(|(_, change)| change.last_column <= start);
        }
        self.lower_bounds.invalidate_range(start..end);
        self.round_cell_count = 0;
    }

    fn get_operation_count(&self) -> usize {
        self.beam_cell_count + self.lower_bounds.get_operation_count()
    }
}
