//! The word edit distance, and its conversion to and from a match rate.

use crate::normalization::WordHash;

/// Returns the match rate of two texts at `distance`, of which the longer has `max_length` words.
pub(crate) fn compute_percent(distance: usize, max_length: usize) -> u8 {
    (100 * (max_length - distance) / max_length) as u8
}

/// Returns the largest distance for which [`compute_percent`] is at least `min_percent`.
pub(crate) fn compute_max_distance(max_length: usize, min_percent: u8) -> usize {
    max_length * usize::from(100 - min_percent) / 100
}

/// Returns the Levenshtein distance, or `None` if it exceeds `max_distance`. Only the cells within
/// `max_distance` of the diagonal are computed (Ukkonen's cutoff). `row` is a reusable buffer.
pub(crate) fn compute_bounded_distance(
    left: &[WordHash],
    right: &[WordHash],
    max_distance: usize,
    row: &mut Vec<usize>,
) -> Option<usize> {
    if left.len().abs_diff(right.len()) > max_distance {
        return None;
    }
    row.clear();
    row.extend(0..=right.len());
    for (left_index, left_word) in left.iter().enumerate() {
        let start = left_index.saturating_sub(max_distance);
        let end = right.len().min(left_index + max_distance + 1);
        let mut diagonal = row[start];
        // Exact in column 0. Elsewhere the cell is outside the band, and this exceeds the bound.
        let mut previous_cell = left_index + 1;
        row[start] = previous_cell;
        let mut row_minimum = previous_cell;
        for (cell, right_word) in row[start + 1..=end].iter_mut().zip(&right[start..end]) {
            let substitution_cost = diagonal + usize::from(left_word != right_word);
            diagonal = *cell;
            *cell = substitution_cost.min(diagonal.min(previous_cell) + 1);
            previous_cell = *cell;
            row_minimum = row_minimum.min(*cell);
        }
        if row_minimum > max_distance {
            return None;
        }
    }
    Some(row[right.len()]).filter(|&distance| distance <= max_distance)
}
