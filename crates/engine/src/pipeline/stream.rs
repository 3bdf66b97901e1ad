//! The double-buffered loop that reads, processes and consumes batches of rows.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use editcast_formats::{InputSource, Row, RowBatch, RowReader, SkippedCounts};
use editcast_model::Model;
use rayon::prelude::*;

use super::{RowHandle, RowSource};
use crate::{Error, Result};

/// Small enough to balance the load of a reader's batch over the threads.
const MAX_CHUNK_ROWS: usize = 16;

/// A reader's batch with the numbers of its rows.
struct NumberedBatch<'a> {
    batch: RowBatch<'a>,
    first_number: u64,
    is_file_start: bool,
}

impl NumberedBatch<'_> {
    fn list_rows(&self) -> Vec<RowHandle<'_>> {
        let create_handle = |index: usize| RowHandle {
            number: self.first_number + index as u64,
            is_file_start: self.is_file_start && index == 0,
            batch: &self.batch,
            index,
        };
        (0..self.batch.row_count()).map(create_handle).collect()
    }
}

/// The number of rows that one thread processes at a time, so that `row_count` rows occupy all threads.
pub(crate) fn compute_chunk_size(model: Option<&Model>, row_count: usize) -> usize {
    let max_size = model.map_or(MAX_CHUNK_ROWS, |model| model.batch_size().min(MAX_CHUNK_ROWS));
    row_count.div_ceil(rayon::current_num_threads()).clamp(1, max_size)
}

/// Applies `process_batch` to the `Ok` values of `items`, and keeps each error at its index.
pub(crate) fn map_valid_items<T, U>(
    items: impl IntoIterator<Item = Result<T>>,
    process_batch: impl FnOnce(Vec<T>) -> Vec<Result<U>>,
) -> Vec<Result<U>> {
    let mut valid_items = Vec::new();
    let validations =
        Vec::from_iter(items.into_iter().map(|item| item.map(|value| valid_items.push(value))));
    let mut results = process_batch(valid_items).into_iter();
    let mut take_result = |()| results.next().expect("a batch has one result per item");
    validations.into_iter().map(|validation| validation.and_then(&mut take_result)).collect()
}

impl RowSource<'_> {
    /// Calls `process` on each row and its number, on any thread, and `consume` on each result, in
    /// input order on this thread. An error of `process` gets the row's location. Returns the row count.
    pub fn stream<T: Send, E: From<Error>>(
        &self,
        stage: &str,
        process: impl Fn(u64, Row) -> Result<T> + Sync,
        consume: impl FnMut(RowHandle, T) -> Result<(), E>,
    ) -> Result<u64, E> {
        let process_chunk =
            |rows: &[RowHandle]| rows.iter().map(|row| process(row.number, row.parse()?)).collect();
        self.stream_chunks(stage, None, process_chunk, consume)
    }

    /// As [`RowSource::stream`], but `process_chunk` gets several unparsed rows and returns a result
    /// for each. Chunks are sized for `model`, whose encoder is loaded before the first row with text.
    pub(crate) fn stream_chunks<T: Send, E: From<Error>>(
        &self,
        stage: &str,
        model: Option<&Model>,
        process_chunk: impl Fn(&[RowHandle]) -> Vec<Result<T>> + Sync,
        mut consume: impl FnMut(RowHandle, T) -> Result<(), E>,
    ) -> Result<u64, E> {
        let reporter = self.reporter;
        let process_batch = |batch: &NumberedBatch| {
            let rows = batch.list_rows();
            let process_unless_cancelled = |chunk: &[RowHandle]| {
                if reporter.is_cancelled() {
                    chunk.iter().map(|_| Err(Error::Cancelled)).collect()
                } else {
                    process_chunk(chunk)
                }
            };
            let chunks = rows.par_chunks(compute_chunk_size(model, rows.len()));
            chunks.map(process_unless_cancelled).collect::<Vec<_>>()
        };
        let total_bytes = self.compute_total_bytes();
        reporter.start_stage(stage, total_bytes);
        let bytes_read = Arc::new(AtomicU64::new(0));
        let mut row_count = 0;
        let mut skipped_counts = SkippedCounts::default();
        for input in &self.inputs {
            let mut reader =
                RowReader::open(input, &self.schema, &bytes_read).map_err(Error::from)?;
            // A package has several files.
            let mut previous_file_name = None;
            let mut read_batch = || {
                Ok::<_, Error>(reader.read_batch()?.map(|batch| {
                    let first_number = row_count + 1;
                    row_count += batch.row_count() as u64;
                    let file_name = Some(batch.file_name().to_owned());
                    let is_file_start = file_name != previous_file_name;
                    previous_file_name = file_name;
                    NumberedBatch { batch, first_number, is_file_start }
                }))
            };
            let mut pending_batch = read_batch()?;
            if let Some((model, pending_batch)) = model.zip(pending_batch.as_ref())
                && self.has_text(&pending_batch.batch)
                && model.load_encoder(reporter).map_err(Error::from)?
            {
                reporter.start_stage(stage, total_bytes);
            }
            let mut processed_batch: Option<(NumberedBatch, Vec<Vec<Result<T>>>)> = None;
            while processed_batch.is_some() || pending_batch.is_some() {
                let mut results = Vec::new();
                // While the other threads process one batch, this one consumes the previous and reads the next.
                let next_batch = rayon::in_place_scope(|scope| {
                    if let Some(batch) = &pending_batch {
                        scope.spawn(|_| results = process_batch(batch));
                    }
                    if let Some((batch, chunk_results)) = processed_batch.take() {
                        let row_results = chunk_results.into_iter().flatten();
                        for (row, result) in batch.list_rows().into_iter().zip(row_results) {
                            consume(row, result.map_err(|error| row.locate_error(error))?)?;
                        }
                    }
                    Ok::<_, E>(if pending_batch.is_some() { read_batch()? } else { None })
                })?;
                processed_batch =
                    std::mem::replace(&mut pending_batch, next_batch).map(|batch| (batch, results));
                reporter.advance(bytes_read.swap(0, Ordering::Relaxed));
            }
            skipped_counts += reader.get_skipped_counts();
        }
        self.set_skipped_counts(skipped_counts);
        reporter.finish_stage();
        Ok(row_count)
    }

    /// Zero if the size of any input is unknown.
    fn compute_total_bytes(&self) -> u64 {
        let paths = self.inputs.iter().flat_map(InputSource::list_paths);
        let sizes = paths.map(|path| Some(fs::metadata(path).ok()?.len()));
        sizes.sum::<Option<u64>>().unwrap_or(0)
    }

    /// Rows that have only `features` must not trigger the encoder's download.
    fn has_text(&self, batch: &RowBatch) -> bool {
        let first_segment = batch.parse_row(0).and_then(|row| row.to_segment(&self.schema));
        first_segment.is_ok_and(|segment| segment.mt.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::InputOptions;

    #[test]
    fn map_valid_items_keeps_errors_at_their_indices() {
        let items = [Ok(1), Err(Error::RowTooLong), Ok(3)];
        let results =
            map_valid_items(items, |values| values.iter().map(|value| Ok(value * 10)).collect());
        let values = Vec::from_iter(results.into_iter().map(Result::ok));
        assert_eq!(values, [Some(10), None, Some(30)]);
    }

    #[test]
    fn stream_keeps_order_across_batches_and_locates_first_error() {
        let create_row = |index: u64| Row::from_json(&serde_json::json!({"id": index}));
        let options = InputOptions::from_rows(&Vec::from_iter((0..3000).map(create_row)));
        let source = options.open(&[], &()).unwrap();
        let mut consumed_numbers = Vec::new();
        let error = source
            .stream(
                "test",
                |number, _| if number >= 2500 { Err(Error::RowTooLong) } else { Ok(number) },
                |row, number| {
                    assert_eq!(row.is_file_start, number == 1);
                    consumed_numbers.push(number);
                    Ok::<_, Error>(())
                },
            )
            .unwrap_err();
        assert_eq!(consumed_numbers, Vec::from_iter(1..2500));
        assert!(error.to_string().starts_with("row 2499: "));
    }
}
