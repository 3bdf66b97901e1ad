//! Reference implementation of the shift search for tests, without bounds, caches or bit
//! parallelism.

use super::{
    EditOperation,
    beam::{BEAM_WIDTH, PRUNED_COST, trace_back},
    shifts::{MAX_SHIFT_DISTANCE, MAX_SHIFT_LENGTH},
};
use crate::Key;

/// Returns the total number of edits, and the number of shifts among them.
pub(super) fn count_edits_and_shifts(mt: &[Key], post_edit: &[Key]) -> (u64, u64) {
    let compute_cost = |words: &[Key]| {
        align_by_table(words, post_edit).iter().filter(|&&step| step != EditOperation::Keep).count()
    };
    let mut words = mt.to_vec();
    let mut shift_count = 0;
    loop {
        let current_cost = compute_cost(&words);
        let mut best_words = None;
        let mut best_cost = current_cost;
        for phrase_length in (1..=MAX_SHIFT_LENGTH).rev() {
            for shifted_words in generate_shifted_texts(&words, post_edit, phrase_length) {
                if current_cost - best_cost <= 2 * phrase_length
                    && compute_cost(&shifted_words) < best_cost
                {
                    best_cost = compute_cost(&shifted_words);
                    best_words = Some(shifted_words);
                }
            }
        }
        let Some(shifted_words) = best_words else {
            return (current_cost as u64 + shift_count, shift_count);
        };
        words = shifted_words;
        shift_count += 1;
    }
}

fn generate_shifted_texts(words: &[Key], post_edit: &[Key], phrase_length: usize) -> Vec<Vec<Key>> {
    let mut mt_errors = Vec::new();
    let mut post_edit_errors = Vec::new();
    let mut anchors = Vec::new();
    for step in align_by_table(words, post_edit) {
        if step != EditOperation::Insert {
            mt_errors.push(step != EditOperation::Keep);
        }
        if step != EditOperation::Delete {
            post_edit_errors.push(step != EditOperation::Keep);
            anchors.push(mt_errors.len() as i32 - 1);
        }
    }
    let mut texts = Vec::new();
    for (start, mt_phrase) in words.windows(phrase_length).enumerate() {
        for (post_edit_start, post_edit_phrase) in post_edit.windows(phrase_length).enumerate() {
            let mt_start = start as i32;
            let anchor = anchors[post_edit_start];
            if mt_phrase != post_edit_phrase
                || !mt_errors[start..start + phrase_length].contains(&true)
                || !post_edit_errors[post_edit_start..post_edit_start + phrase_length]
                    .contains(&true)
                || (mt_start..mt_start + phrase_length as i32).contains(&anchor)
                || (anchor - mt_start).abs() > MAX_SHIFT_DISTANCE
            {
                continue;
            }
            for position in post_edit_start as i32 - 1..(post_edit_start + phrase_length) as i32 {
                let destination = if position < 0 { -1 } else { anchors[position as usize] };
                if position < 0
                    || destination != mt_start
                        && (position == post_edit_start as i32 || destination != anchor)
                {
                    let mut text = [&words[..start], &words[start + phrase_length..]].concat();
                    let insertion_index = match destination - mt_start {
                        ..0 => destination + 1,
                        distance if distance < phrase_length as i32 => {
                            destination.min(text.len() as i32)
                        }
                        _ => destination + 1 - phrase_length as i32,
                    } as usize;
                    text.splice(insertion_index..insertion_index, mt_phrase.iter().copied());
                    texts.push(text);
                }
            }
        }
    }
    texts
}

/// The cells of one column from the first to the last that was not pruned.
struct BeamColumn {
    first_row: usize,
    cells: Vec<i32>,
}

/// Runs the beam search cell by cell.
pub(super) fn align_by_table<T: PartialEq>(mt: &[T], post_edit: &[T]) -> Vec<EditOperation> {
    let row_count = post_edit.len();
    let mut table = vec![BeamColumn { first_row: 0, cells: (0..=row_count as i32).collect() }];
    for (index, word) in mt.iter().enumerate() {
        let BeamColumn { first_row, cells: previous_cells } = &table[index];
        let get_left_cost = |row: usize| {
            previous_cells.get(row.wrapping_sub(*first_row)).copied().unwrap_or(PRUNED_COST)
        };
        let compute_diagonal_cost = |row: usize| match row {
            0 => PRUNED_COST,
            _ => get_left_cost(row - 1) + i32::from(post_edit[row - 1] != *word),
        };
        let last_reachable_row = (first_row + previous_cells.len()).min(row_count);
        let best_cost = (*first_row..=last_reachable_row)
            .map(compute_diagonal_cost)
            .min()
            .unwrap_or(PRUNED_COST);
        let max_cost = if index + 1 < mt.len() {
            (best_cost + BEAM_WIDTH).min(PRUNED_COST - 1)
        } else {
            PRUNED_COST - 1
        };
        let mut cells = Vec::with_capacity(previous_cells.len() + 2);
        let mut cost_above = PRUNED_COST;
        for row in *first_row..=row_count {
            let cost = compute_diagonal_cost(row).min(get_left_cost(row) + 1).min(cost_above + 1);
            cost_above = if cost > max_cost { PRUNED_COST } else { cost };
            if cost_above == PRUNED_COST && row > last_reachable_row {
                break;
            }
            cells.push(cost_above);
        }
        let pruned_count = cells.iter().take_while(|&&cost| cost == PRUNED_COST).count();
        cells.drain(..pruned_count);
        while cells.pop_if(|cost| *cost == PRUNED_COST).is_some() {}
        table.push(BeamColumn { first_row: first_row + pruned_count, cells });
    }
    let get_cell = |row: usize, column: usize| {
        let BeamColumn { first_row, cells } = &table[column];
        cells.get(row.wrapping_sub(*first_row)).copied().unwrap_or(PRUNED_COST)
    };
    let mut steps = Vec::new();
    trace_back(mt, post_edit, get_cell, &mut steps);
    steps
}
