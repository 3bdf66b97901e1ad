//! Scores the rows of files as a stream.

use editcast_formats::Row;
use editcast_online::ApprovalCandidate;
use editcast_record::{Estimate, Segment};

use super::{Scorer, ScoringInput, ScoringSummary, summary::RowStatistics};
use crate::{Error, Result, RowHandle, RowSource, pipeline::map_valid_items};

/// The result of scoring one row.
#[derive(Clone, Copy)]
pub enum RowOutcome<'a> {
    /// The row has an estimate.
    Scored {
        /// The row's segment.
        segment: &'a Segment,
        /// Its estimate.
        estimate: &'a Estimate<'a>,
    },
    /// The row exceeds a size limit.
    Unscored {
        /// The error message.
        cause: &'a str,
    },
}

impl Scorer {
    /// If approval is requested, reads `source` once to plan its audit. Returns the candidates.
    pub fn plan_source_audit(&mut self, source: &mut RowSource) -> Result<Vec<ApprovalCandidate>> {
        let mut candidates = Vec::new();
        if !self.needs_audit_plan() {
            return Ok(candidates);
        }
        source.make_rereadable()?;
        let parse_row = |row: &RowHandle| ScoringInput::from_row(&row.parse()?, &source.schema);
        // A row over a size limit is no candidate. The scoring pass reports it.
        let ignore_size_limit = |result: Result<_>| match result {
            Err(error) if error.is_size_limit() => Ok(None),
            result => result.map(Some),
        };
        let process_chunk = |rows: &[RowHandle]| {
            map_valid_items(rows.iter().map(parse_row), |inputs| self.create_candidates(&inputs))
                .into_iter()
                .map(ignore_size_limit)
                .collect()
        };
        source.stream_chunks("ranking", Some(self.model()), process_chunk, |_, candidate| {
            candidates.extend(candidate);
            Ok::<_, Error>(())
        })?;
        source.take_skipped_counts();
        self.plan_audit(&candidates);
        Ok(candidates)
    }

    /// Scores `source`, and returns the result of `convert_outcome` for each row, in input order.
    pub fn collect_outcomes<T: Send>(
        &self,
        source: &RowSource,
        summary: &mut ScoringSummary,
        convert_outcome: impl Fn(RowOutcome) -> T + Sync,
    ) -> Result<Vec<T>> {
        let mut values = Vec::new();
        let push_value = |value| {
            values.push(value);
            Ok::<_, Error>(())
        };
        self.score_source(
            source,
            summary,
            |_, _, outcome| Ok(convert_outcome(outcome)),
            push_value,
        )?;
        Ok(values)
    }

    /// Calls `render` on each row with its number and outcome, on any thread, and `consume` on each
    /// result in input order. The rows are counted in `summary`.
    pub fn score_source<T: Send, E: From<Error>>(
        &self,
        source: &RowSource,
        summary: &mut ScoringSummary,
        render: impl Fn(u64, Row, RowOutcome) -> Result<T> + Sync,
        mut consume: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let render_error = |handle: RowHandle, row: Row, error: Error| {
            if !error.is_size_limit() {
                return Err(error);
            }
            let outcome = RowOutcome::Unscored { cause: &error.to_string() };
            let rendered = render(handle.number, row, outcome)?;
            Ok((rendered, RowStatistics::from_error(handle.locate_error(error))))
        };
        let parse_row = |&handle: &RowHandle<'_>| {
            let row = handle.parse()?;
            let input = ScoringInput::from_row(&row, &source.schema)?;
            Ok((row, input))
        };
        let process_chunk = |handles: &[RowHandle]| {
            let mut inputs = Vec::with_capacity(handles.len());
            let mut rows = Vec::with_capacity(handles.len());
            // `None` marks a row that parsed, and whose result comes from the batch.
            let parse_failures =
                Vec::from_iter(handles.iter().map(|handle| match parse_row(handle) {
                    Ok((row, input)) => {
                        rows.push((*handle, row));
                        inputs.push(input);
                        None
                    }
                    Err(error) => Some(render_error(*handle, Row::default(), error)),
                }));
            let feature_matches = self.estimator.with_view(|view| {
                Vec::from_iter(
                    inputs.iter().map(|input| view.estimator.has_matching_features(&input.segment)),
                )
            });
            let mut results = self
                .score_batch(&inputs, |index, estimate| {
                    let (handle, row) = &mut rows[index];
                    let row = std::mem::take(row);
                    let estimate = match estimate {
                        Ok(estimate) => estimate,
                        Err(error) => return render_error(*handle, row, error),
                    };
                    let segment = &inputs[index].segment;
                    let outcome = RowOutcome::Scored { segment, estimate: &estimate };
                    let rendered = render(handle.number, row, outcome)?;
                    let statistics =
                        RowStatistics::new(segment, estimate, &self.policy, feature_matches[index]);
                    Ok((rendered, statistics))
                })
                .into_iter();
            parse_failures
                .into_iter()
                .filter_map(|failure| failure.or_else(|| results.next()))
                .collect()
        };
        let model = Some(self.model());
        source.stream_chunks("scoring", model, process_chunk, |_, (rendered, statistics)| {
            summary.add_row(statistics, source.reporter);
            consume(rendered)
        })?;
        summary.skipped_counts += source.take_skipped_counts();
        Ok(())
    }
}
