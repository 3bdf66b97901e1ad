//! Edit distance with tercom's beam pruning and tie-breaking order.

use super::{
    EditOperation,
    beam_table::BeamTable,
    distance_table::DistanceTable,
    reference::{EncodedReference, TerWordId},
};

/// A cell is pruned if its cost exceeds that of the best diagonal step into its column by more than
/// this.
pub(super) const BEAM_WIDTH: i32 = 20;
/// The cost of a pruned cell, which leaves room for additions without overflow.
pub(super) const PRUNED_COST: i32 = i32::MAX / 2;

/// Fills `table` with the exact distances and `steps` with the beam search's alignment, and returns
/// the cost of that alignment.
///
/// The beam search runs only if the exact alignment leaves the beam, which is rare.
pub(super) fn align_within_beam(
    reference: &EncodedReference,
    words: &[TerWordId],
    table: &mut DistanceTable,
    steps: &mut Vec<EditOperation>,
) -> i32 {
    table.fill(reference, words.iter().copied());
    let cost =
        trace_back(words, &reference.words, |row, column| table.get_cell(row, column), steps);
    if cost <= BEAM_WIDTH || is_within_beam(steps, table, reference.words.len()) {
        return cost;
    }
    BeamTable::new(words, &reference.words).trace_alignment(words, steps)
}

/// Backtraces from the last cell into `steps`, and returns the total cost. Ties prefer a diagonal
/// step, then a deletion.
#[inline]
pub(super) fn trace_back<T: PartialEq>(
    mt: &[T],
    post_edit: &[T],
    get_cell: impl Fn(usize, usize) -> i32,
    steps: &mut Vec<EditOperation>,
) -> i32 {
    let mut row = post_edit.len();
    let mut column = mt.len();
    let total_cost = get_cell(row, column);
    let mut cost = total_cost;
    steps.clear();
    steps.reserve(row + column);
    while row > 0 || column > 0 {
        let has_diagonal = row > 0 && column > 0;
        let is_match = has_diagonal && mt[column - 1] == post_edit[row - 1];
        let step = if has_diagonal && get_cell(row - 1, column - 1) + i32::from(!is_match) == cost {
            if is_match { EditOperation::Keep } else { EditOperation::Substitute }
        } else if column > 0 && get_cell(row, column - 1) + 1 == cost {
            EditOperation::Delete
        } else {
            EditOperation::Insert
        };
        row -= usize::from(step != EditOperation::Delete);
        column -= usize::from(step != EditOperation::Insert);
        cost -= i32::from(step != EditOperation::Keep);
        steps.push(step);
    }
    steps.reverse();
    total_cost
}

/// Whether the alignment `steps` avoids all pruned cells.
///
/// The minimum of a column is a lower bound of the pruning threshold and never decreases from one
/// column to the next, so it is recomputed only when the cost exceeds the last known bound.
fn is_within_beam(steps: &[EditOperation], table: &DistanceTable, row_count: usize) -> bool {
    let mut column = 0;
    let mut cost = 0;
    let mut min_cost = 0;
    steps.iter().all(|&step| {
        column += usize::from(step != EditOperation::Insert);
        cost += i32::from(step != EditOperation::Keep);
        if cost > min_cost + BEAM_WIDTH {
            min_cost = table.find_column_min(row_count, column);
        }
        cost <= min_cost + BEAM_WIDTH
    })
}
