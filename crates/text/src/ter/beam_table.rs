//! The table of tercom's beam search, with incremental evaluation of a change to the MT.
//!
//! A column depends only on the previous column and on one MT word, and adding a constant to a
//! column adds it to all later ones. After a changed range of words, the evaluation therefore stops
//! at the first column that equals the stored one up to a constant.

use std::{mem, ops::Range};

use super::{
    EditOperation,
    beam::{BEAM_WIDTH, PRUNED_COST, trace_back},
    reference::TerWordId,
};

/// The cells of one column from the first to the last that was not pruned.
#[derive(Clone, Default)]
struct BeamColumn {
    first_row: usize,
    base_cost: i32,
    /// Each cell's cost minus `base_cost`, or `PRUNED_COST`.
    cells: Vec<i32>,
}

impl BeamColumn {
    fn get_cell(&self, row: usize) -> i32 {
        self.base_cost + self.cells.get(row.wrapping_sub(self.first_row)).unwrap_or(&PRUNED_COST)
    }

    /// Overwrites this column with the successor of `previous` for the MT word `word`. The last
    /// column of a table is not pruned.
    fn compute_from(
        &mut self,
        previous: &Self,
        word: TerWordId,
        post_edit: &[TerWordId],
        is_last: bool,
    ) {
        let post_edit = &post_edit[previous.first_row..];
        let left_cells = &previous.cells[..];
        let cells = &mut self.cells;
        cells.resize(left_cells.len(), 0);
        let mut cost = left_cells[0] + 1;
        let mut best_diagonal_cost = PRUNED_COST;
        cells[0] = cost;
        for ((cell, &[diagonal_cell, left_cell]), &post_edit_word) in
            cells[1..].iter_mut().zip(left_cells.array_windows()).zip(post_edit)
        {
            let diagonal_cost = diagonal_cell + i32::from(post_edit_word != word);
            best_diagonal_cost = best_diagonal_cost.min(diagonal_cost);
            cost = diagonal_cost.min(left_cell + 1).min(cost + 1);
            *cell = cost;
        }
        let last_index = left_cells.len() - 1;
        if let Some(&post_edit_word) = post_edit.get(last_index) {
            let diagonal_cost = left_cells[last_index] + i32::from(post_edit_word != word);
            best_diagonal_cost = best_diagonal_cost.min(diagonal_cost);
            cost = diagonal_cost.min(cost + 1);
            cells.push(cost);
        }
        let max_cost = if is_last { PRUNED_COST } else { best_diagonal_cost + BEAM_WIDTH };
        let max_cost = max_cost.min(PRUNED_COST - 1);
        cells.extend((cost + 1..=max_cost).take(post_edit.len() + 1 - cells.len()));
        // Without a diagonal step, the column has only the cell of the last row.
        let base_cost = if post_edit.is_empty() { cost } else { best_diagonal_cost };
        for cell in cells.iter_mut() {
            *cell = if *cell > max_cost { PRUNED_COST } else { *cell - base_cost };
        }
        while cells.pop_if(|cell| *cell == PRUNED_COST).is_some() {}
        let pruned_count = cells.iter().take_while(|&&cell| cell == PRUNED_COST).count();
        cells.drain(..pruned_count);
        self.first_row = previous.first_row + pruned_count;
        self.base_cost = previous.base_cost + base_cost;
    }
}

/// The effect of a change to the MT on a [`BeamTable`].
#[derive(Clone, Copy)]
pub(super) struct TableChange {
    /// The new total cost minus the old one.
    pub cost_delta: i32,
    /// The last column that was evaluated. Later columns change only by `cost_delta`.
    pub last_column: usize,
    /// The number of cells that were evaluated.
    pub cell_count: usize,
}

/// All columns of the beam search of one MT against `post_edit`.
pub(super) struct BeamTable<'a> {
    post_edit: &'a [TerWordId],
    columns: Vec<BeamColumn>,
    previous_buffer: BeamColumn,
    current_buffer: BeamColumn,
}

impl<'a> BeamTable<'a> {
    pub fn new(words: &[TerWordId], post_edit: &'a [TerWordId]) -> Self {
        let mut columns = Vec::with_capacity(words.len() + 1);
        let cells = (0..=post_edit.len() as i32).collect();
        columns.push(BeamColumn { first_row: 0, base_cost: 0, cells });
        let mut buffer = BeamColumn::default();
        for (index, &word) in words.iter().enumerate() {
            buffer.compute_from(&columns[index], word, post_edit, index + 1 == words.len());
            columns.push(buffer.clone());
        }
        Self { post_edit, columns, previous_buffer: BeamColumn::default(), current_buffer: buffer }
    }

    /// Writes the alignment of `words`, the MT of this table, to `steps`, and returns its cost.
    pub fn trace_alignment(&self, words: &[TerWordId], steps: &mut Vec<EditOperation>) -> i32 {
        trace_back(words, self.post_edit, |row, column| self.columns[column].get_cell(row), steps)
    }

    /// Evaluates `words`, which differ from the MT of this table only in `changed_range`.
    pub fn evaluate_change(
        &mut self,
        words: &[TerWordId],
        changed_range: Range<usize>,
    ) -> TableChange {
        self.recompute_columns(words, changed_range, |_, _| {})
    }

    /// Like [`Self::evaluate_change`], but makes `words` the MT of this table.
    pub fn apply_change(
        &mut self,
        words: &[TerWordId],
        changed_range: Range<usize>,
    ) -> TableChange {
        let change =
            self.recompute_columns(words, changed_range, |stored, new| *stored = new.clone());
        for column in &mut self.columns[change.last_column + 1..] {
            column.base_cost += change.cost_delta;
        }
        change
    }

    /// Calls `visit_column` with the stored and the new version of each recomputed column.
    fn recompute_columns(
        &mut self,
        words: &[TerWordId],
        changed_range: Range<usize>,
        visit_column: impl Fn(&mut BeamColumn, &BeamColumn),
    ) -> TableChange {
        let Self { post_edit, columns, previous_buffer, current_buffer } = self;
        let mut change =
            TableChange { cost_delta: 0, last_column: changed_range.start, cell_count: 0 };
        for (index, &word) in words.iter().enumerate().skip(changed_range.start) {
            let is_last = index + 1 == words.len();
            let previous =
                if index == changed_range.start { &columns[index] } else { &*previous_buffer };
            current_buffer.compute_from(previous, word, post_edit, is_last);
            change.cell_count += previous.cells.len();
            change.last_column = index + 1;
            let stored = &mut columns[index + 1];
            let has_converged = index + 1 >= changed_range.end
                && current_buffer.first_row == stored.first_row
                && current_buffer.cells == stored.cells;
            change.cost_delta = if is_last {
                current_buffer.get_cell(post_edit.len()) - stored.get_cell(post_edit.len())
            } else {
                current_buffer.base_cost - stored.base_cost
            };
            visit_column(stored, current_buffer);
            if has_converged {
                break;
            }
            mem::swap(previous_buffer, current_buffer);
        }
        change
    }
}
