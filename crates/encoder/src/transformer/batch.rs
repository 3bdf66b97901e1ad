//! Packs the states of several chunks into one matrix, without padding.

use std::ops::Range;

use editcast_tensor::Matrix;

/// A batch is closed once it has this many tokens; larger activations would not fit in the CPU
/// cache.
const TARGET_BATCH_TOKENS: usize = 160;

/// Splits `items` into runs that share one pass over the weights.
pub(crate) fn split_batches<T>(
    items: &[T],
    count_tokens: impl Fn(&T) -> usize,
) -> impl Iterator<Item = &[T]> {
    let mut token_count = 0;
    items.split_inclusive(move |item| {
        token_count += count_tokens(item);
        let is_full = token_count >= TARGET_BATCH_TOKENS;
        if is_full {
            token_count = 0;
        }
        is_full
    })
}

/// Yields the rows of each of the stacked chunks with these `lengths`.
pub(super) fn iter_row_ranges(
    lengths: impl Iterator<Item = usize>,
) -> impl Iterator<Item = Range<usize>> {
    lengths.scan(0, |end, length| {
        *end += length;
        Some(*end - length..*end)
    })
}

/// Splits `states` into one matrix per chunk, with the row counts in `lengths`.
pub(crate) fn split_rows(states: &Matrix, lengths: &[usize]) -> impl Iterator<Item = Matrix> {
    iter_row_ranges(lengths.iter().copied())
        .map(|rows| states.select_rows(&Vec::from_iter(rows.start as u32..rows.end as u32)))
}

/// Concatenates the rows of `chunks`.
pub(crate) fn stack_rows(chunks: impl Iterator<Item = Matrix>) -> Matrix {
    let mut stacked_rows = Matrix::default();
    for chunk in chunks {
        stacked_rows.append(chunk);
    }
    stacked_rows
}
