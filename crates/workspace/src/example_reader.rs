//! Converts stored events to prepared examples, and reads and fills the cache of encoder outputs.

use editcast_model::{Model, Progress, ValidatedFeedback};
use editcast_online::{OnlineError, PreparedExample};
use editcast_record::Feedback;
use editcast_store::{LogEvent, Transaction};
use rayon::prelude::*;

use crate::WorkspaceError;

/// For fewer rows, as in a typical server request, waking other threads costs more than it saves.
const MIN_PARALLEL_ROWS: usize = 8;

pub(super) struct ExampleReader<'a> {
    pub transaction: &'a Transaction<'a>,
    pub model: &'a Model,
    pub should_save_encodings: bool,
    pub progress: &'a dyn Progress,
}

/// Prepares `rows` in batches, which are small enough to use all threads, and keeps their order.
fn prepare_in_batches(
    model: &Model,
    rows: Vec<Feedback>,
) -> Result<Vec<PreparedExample>, OnlineError> {
    let rows = Vec::from_iter(rows.into_iter().map(ValidatedFeedback));
    if rows.len() < MIN_PARALLEL_ROWS {
        return PreparedExample::prepare_batch(model, rows).into_iter().collect();
    }
    let batch_size = model.batch_size().min(rows.len().div_ceil(rayon::current_num_threads()));
    let batches = rows.into_par_iter().chunks(batch_size);
    let results: Vec<_> =
        batches.map(|batch| PreparedExample::prepare_batch(model, batch)).collect();
    results.into_iter().flatten().collect()
}

impl ExampleReader<'_> {
    /// Returns each of `event_numbers` with its example. `remaining_count` is the total of the
    /// progress stage that restarts after an encoder download.
    pub fn read_examples(
        &self,
        event_numbers: &[u64],
        remaining_count: usize,
    ) -> Result<Vec<(u64, PreparedExample)>, WorkspaceError> {
        let events = self.transaction.get_events(event_numbers)?;
        let rows = events.iter().map(LogEvent::decode_feedback).collect::<Result<_, _>>()?;
        let examples = self.prepare_examples(event_numbers, rows, remaining_count)?;
        Ok(event_numbers.iter().copied().zip(examples).collect())
    }

    /// Prepares an example for each of `rows`, which are the decoded events `event_numbers`.
    pub fn prepare_examples(
        &self,
        event_numbers: &[u64],
        rows: Vec<Feedback>,
        remaining_count: usize,
    ) -> Result<Vec<PreparedExample>, WorkspaceError> {
        let mut uncached_indices = Vec::new();
        if self.model.has_encoder() {
            let encodings = self.transaction.get_encodings(event_numbers)?;
            let is_uncached = |&index: &usize| {
                self.model.needs_encoding(&rows[index].segment, encodings[index].as_deref())
            };
            uncached_indices.extend((0..rows.len()).filter(is_uncached));
        }
        // A correction usually keeps the source and the MT, and so their encoding.
        let uncached_numbers =
            Vec::from_iter(uncached_indices.iter().map(|&index| event_numbers[index]));
        let superseded_encodings = self.transaction.get_superseded_encodings(&uncached_numbers)?;
        let mut needs_encoder = false;
        for (&index, encoding) in uncached_indices.iter().zip(superseded_encodings) {
            needs_encoder |= self.model.needs_encoding(&rows[index].segment, encoding.as_deref());
        }
        if needs_encoder && self.model.load_encoder(self.progress)? {
            self.progress.start_stage("learning", remaining_count as u64);
        }
        let examples = prepare_in_batches(self.model, rows)?;
        if self.should_save_encodings {
            for index in uncached_indices {
                if let Some(encoding) =
                    self.model.export_cached_encoding(&examples[index].feedback().segment)
                {
                    self.transaction.save_encoding(event_numbers[index], &encoding)?;
                }
            }
        }
        Ok(examples)
    }
}
