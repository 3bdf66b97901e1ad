//! Scores rows that are in memory, on all threads.

use editcast_formats::{InputSchema, Row};
use editcast_record::Estimate;
use rayon::prelude::*;

use super::{Scorer, ScoringInput};
use crate::{
    Error, Reporter, Result, map_rows,
    pipeline::{collect_with_indices, compute_chunk_size},
};

impl Scorer {
    /// Normalizes and scores `rows`, which are whole jobs unless they are few enough to be a stream.
    /// `add_estimate` is called on each row with its estimate and the primary label.
    pub fn score_rows(
        mut self,
        rows: Vec<Row>,
        schema: &InputSchema,
        reporter: &dyn Reporter,
        add_estimate: impl Fn(&mut Row, Estimate, &str) + Sync,
    ) -> Result<Vec<Row>> {
        let parse_row = |row| {
            let row = schema.normalize_row(row)?;
            let input = ScoringInput::from_row(&row, schema)?;
            Ok((row, input))
        };
        let (mut rows, inputs): (Vec<_>, Vec<_>) =
            map_rows(rows, reporter, parse_row)?.into_iter().unzip();

        self.allow_streaming(inputs.len());
        if self.needs_audit_plan() {
            let candidates = self.map_chunks(&mut rows, &inputs, reporter, |_, inputs| {
                self.create_candidates(inputs)
            })?;
            self.plan_audit(&candidates);
        }
        self.map_chunks(&mut rows, &inputs, reporter, |rows, inputs| {
            self.score_batch(inputs, |index, estimate| {
                add_estimate(&mut rows[index], estimate?, self.primary_label());
                Ok(())
            })
        })?;
        Ok(rows)
    }

    fn map_chunks<T: Send>(
        &self,
        rows: &mut [Row],
        inputs: &[ScoringInput],
        reporter: &dyn Reporter,
        process_chunk: impl Fn(&mut [Row], &[ScoringInput]) -> Vec<Result<T>> + Sync,
    ) -> Result<Vec<T>> {
        if inputs.len() == 1 {
            return collect_with_indices(process_chunk(rows, inputs));
        }
        let chunk_size = compute_chunk_size(Some(self.model()), inputs.len());
        let chunk_results: Option<Vec<_>> = rows
            .par_chunks_mut(chunk_size)
            .zip(inputs.par_chunks(chunk_size))
            .map(|(rows, inputs)| (!reporter.is_cancelled()).then(|| process_chunk(rows, inputs)))
            .collect();
        collect_with_indices(chunk_results.ok_or(Error::Cancelled)?.into_iter().flatten())
    }
}
