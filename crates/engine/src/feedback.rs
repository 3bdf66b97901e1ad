//! The one path by which rows become feedback, for every front end.

use std::collections::{BTreeMap, BTreeSet};

use editcast_formats::{InputSchema, Row, SkippedCounts};
use editcast_model::{Model, ValidatedFeedback};
use editcast_online::PreparedExample;
use editcast_record::{Feedback, SkipReason};
use editcast_training::FeatureSetExtractor;
use editcast_workspace::{IngestSummary, IngestTransaction, SharedEstimator};

use crate::{
    Error, InputError, LabelSelection, Result, RowHandle, RowSource, pipeline::map_valid_items,
};

/// Parses rows as feedback for one model: with the standard labels, the requested ones and the model's own.
#[derive(Clone, Debug)]
pub struct FeedbackParser {
    schema: InputSchema,
    requested_labels: LabelSelection,
}

/// What [`learn_from_source`] did.
#[derive(Debug)]
pub struct LearnSummary {
    /// The row counts, including the rows that the reader skipped for a [`SkipReason`].
    pub ingest: IngestSummary,
    /// The segments and sheets that the reader ignored for any other reason.
    pub ignored_counts: SkippedCounts,
}

/// Tracks whether a set of rows has anything to learn, and each requested label.
struct LabelCoverage<'a> {
    absent_labels: BTreeSet<&'a String>,
    has_learnable_row: bool,
}

impl<'a> LabelCoverage<'a> {
    fn new(labels: &'a LabelSelection) -> Self {
        Self { absent_labels: labels.as_slice().iter().collect(), has_learnable_row: false }
    }

    fn add_row(&mut self, row: &ValidatedFeedback) {
        self.absent_labels.retain(|label| !row.feedback().labels.contains_key(*label));
        self.has_learnable_row |= row.find_skip_reason().is_none();
    }

    fn check_requested_labels(&self) -> Result<()> {
        match self.absent_labels.first() {
            Some(&label) => Err(InputError::AbsentLabel { label: label.clone() }.into()),
            None => Ok(()),
        }
    }
}

impl FeedbackParser {
    /// A parser for rows of `schema`, whose label columns it replaces.
    pub fn new(schema: InputSchema, labels: &LabelSelection, model: &Model) -> Self {
        let schema = InputSchema { labels: labels.list_columns(model), ..schema };
        Self { schema, requested_labels: labels.clone() }
    }

    /// The schema, for [`InputSchema::normalize_row`].
    pub fn schema(&self) -> &InputSchema {
        &self.schema
    }

    /// The feedback in a normalized `row`, unvalidated.
    pub fn parse_row(&self, row: &Row) -> Result<Feedback> {
        Ok(row.to_feedback(&self.schema)?)
    }

    /// The feedback in a normalized `row`, with its size checked and its HTER computed.
    pub fn validate_row(&self, row: &Row) -> Result<ValidatedFeedback> {
        Ok(ValidatedFeedback::new(self.parse_row(row)?)?)
    }

    /// Fails if there are `rows`, and a requested label is in none or none has any label.
    pub fn check_labels(&self, rows: &[ValidatedFeedback]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let mut coverage = LabelCoverage::new(&self.requested_labels);
        for row in rows {
            coverage.add_row(row);
        }
        coverage.check_requested_labels()?;
        if rows.iter().all(|row| row.find_skip_reason() == Some(SkipReason::NoLabel)) {
            let skipped_counts = BTreeMap::from([(SkipReason::NoLabel, rows.len() as u64)]);
            return Err(InputError::NothingToLearn { skipped_counts }.into());
        }
        Ok(())
    }
}

/// Validates each of `batch` against the workspace, and runs the model on it. So a shared writer
/// gets only rows that it can learn, and finds their encodings cached.
pub fn validate_feedback_batch(
    estimator: &SharedEstimator,
    batch: &[Feedback],
) -> Vec<Result<ValidatedFeedback>> {
    let validate_feedback = |feedback: &Feedback| {
        estimator.with_view(|view| view.check_client(&feedback.segment))?;
        Ok(ValidatedFeedback::new(feedback.clone())?)
    };
    map_valid_items(batch.iter().map(validate_feedback), |rows| {
        let examples = PreparedExample::prepare_batch(&estimator.get_model(), rows.clone());
        examples.into_iter().zip(rows).map(|(example, row)| Ok(example.map(|_| row)?)).collect()
    })
}

/// Adds all rows of `source` to the workspace of `transaction`, or none. With `is_dry_run` nothing is stored.
///
/// A row over a size limit is counted as skipped. It is an error if no row can be learned.
pub fn learn_from_source(
    mut transaction: IngestTransaction,
    source: &RowSource,
    parser: &FeedbackParser,
    is_dry_run: bool,
) -> Result<LearnSummary> {
    let validate_row = |row: &RowHandle| match row.parse().and_then(|row| parser.validate_row(&row))
    {
        Err(error) if error.is_size_limit() => Ok(None),
        result => result.map(Some),
    };
    let mut coverage = LabelCoverage::new(&parser.requested_labels);
    let mut over_limit_count = 0;
    source.stream_chunks(
        "reading",
        None,
        |rows| rows.iter().map(validate_row).collect(),
        |row, feedback| {
            if row.is_file_start {
                transaction.start_file();
            }
            let Some(feedback) = feedback else {
                over_limit_count += 1;
                return Ok(());
            };
            coverage.add_row(&feedback);
            transaction.add_row(feedback).map_err(|error| row.locate_error(error))
        },
    )?;
    coverage.check_requested_labels()?;
    let should_commit = coverage.has_learnable_row && !is_dry_run;
    let mut ingest = if should_commit { transaction.commit()? } else { transaction.dry_run()? };
    source.reporter.finish_stage();

    let mut ignored_counts = source.take_skipped_counts();
    let mut reader_counts = std::mem::take(&mut ignored_counts.counts_by_reason);
    if over_limit_count > 0 {
        *reader_counts.entry(SkipReason::OverLimit).or_default() += over_limit_count;
    }
    for (reason, count) in reader_counts {
        *ingest.skipped_counts.entry(reason).or_default() += count;
    }
    source.reporter.report_skipped(&ignored_counts);
    if !coverage.has_learnable_row {
        return Err(InputError::NothingToLearn { skipped_counts: ingest.skipped_counts }.into());
    }
    Ok(LearnSummary { ingest, ignored_counts })
}

impl RowSource<'_> {
    /// As [`RowSource::stream`], but `process` also gets each row as an example for `model`, with
    /// the features of `extractor` appended.
    pub fn stream_examples<T: Send, E: From<Error>>(
        &self,
        stage: &str,
        model: &Model,
        extractor: Option<&FeatureSetExtractor>,
        process: impl Fn(Row, PreparedExample) -> Result<T> + Sync,
        consume: impl FnMut(RowHandle, T) -> Result<(), E>,
    ) -> Result<u64, E> {
        let parse_row = |row: &RowHandle| {
            let row = row.parse()?;
            let mut feedback = row.to_feedback(&self.schema)?;
            if let Some(extractor) = extractor {
                feedback = extractor.append_features(feedback)?;
            }
            Ok((row, ValidatedFeedback::new(feedback)?))
        };
        let process_chunk = |rows: &[RowHandle]| {
            map_valid_items(rows.iter().map(parse_row), |parsed_rows| {
                let (rows, batch): (Vec<_>, Vec<_>) = parsed_rows.into_iter().unzip();
                let examples = PreparedExample::prepare_batch(model, batch);
                rows.into_iter()
                    .zip(examples)
                    .map(|(row, example)| process(row, example?))
                    .collect()
            })
        };
        self.stream_chunks(stage, Some(model), process_chunk, consume)
    }
}
