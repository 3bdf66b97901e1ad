//! Processes rows that are in memory, on all threads.

use editcast_model::Progress;
use rayon::prelude::*;

use crate::{Error, Result, RowLocation};

/// The values of `results`, or the first error with its index.
pub(crate) fn collect_with_indices<T>(
    results: impl IntoIterator<Item = Result<T>>,
) -> Result<Vec<T>> {
    let locate_error = |(index, result): (usize, Result<T>)| {
        result.map_err(|error| error.with_location(RowLocation::Index(index)))
    };
    results.into_iter().enumerate().map(locate_error).collect()
}

/// Applies `process_row` to each of `rows` in parallel, and returns the results in order. An error
/// has the index of the first row that failed.
pub fn map_rows<R: Send, T: Send>(
    rows: Vec<R>,
    progress: &dyn Progress,
    process_row: impl Fn(R) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    // A single row is processed on this thread, which saves waking another.
    if rows.len() == 1 {
        return collect_with_indices(rows.into_iter().map(process_row));
    }
    let results: Option<Vec<_>> = rows
        .into_par_iter()
        .map(|row| (!progress.is_cancelled()).then(|| process_row(row)))
        .collect();
    collect_with_indices(results.ok_or(Error::Cancelled)?)
}
