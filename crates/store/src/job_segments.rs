//! The segments of a job. Their content, estimate and edit are opaque JSON.

use editcast_record::Context;

use crate::{
    JobRow, Transaction,
    jobs::{decode_contexts, encode_contexts},
    sql::{
        Result, SqlRow,
        SqlValue::{self, Text},
    },
};

/// With one statement per row, PostgreSQL's round trips would hold the write lock for seconds.
const ROWS_PER_INSERT: usize = 100;
const COLUMN_COUNT: usize = 10;

/// One segment of a job.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SegmentRow {
    /// The 0-based position in the job.
    pub index: u64,
    /// The number of edits so far.
    pub version: u64,
    /// The code of the current status.
    pub status: u64,
    /// The code of the status without an edit.
    pub initial_status: u64,
    /// The immutable data from the file.
    pub content: String,
    /// Empty until the segment is scored.
    pub estimate: String,
    /// Empty until the segment is edited.
    pub edit: String,
    /// The segment's context with each translator who contributed to `edit`.
    pub edit_contexts: Vec<Context>,
}

/// Selects segments of a job, in order.
#[derive(Clone, Copy, Debug)]
pub struct SegmentQuery {
    /// The lowest index.
    pub start_index: u64,
    /// The maximum number of segments.
    pub limit: u64,
    /// Only segments that changed after this revision of the job. With 0, all.
    pub since_revision: u64,
    /// Only segments with at least this version.
    pub min_version: u64,
}

impl SegmentQuery {
    /// Every segment.
    pub const ALL: Self =
        Self { start_index: 0, limit: i64::MAX as u64, since_revision: 0, min_version: 0 };
    /// The segments that have been edited.
    pub const EDITED: Self = Self { min_version: 1, ..Self::ALL };
}

impl SegmentRow {
    fn from_row(row: &dyn SqlRow, job_id: u64) -> Result<Self> {
        Ok(Self {
            index: row.get_number(0)?,
            version: row.get_number(1)?,
            status: row.get_number(2)?,
            initial_status: row.get_number(3)?,
            content: row.get_text(4)?.into(),
            estimate: row.get_text(5)?.into(),
            edit: row.get_text(6)?.into(),
            edit_contexts: decode_contexts(row.get_text(7)?, job_id)?,
        })
    }

    /// The version increases, so that an open page takes over the reset.
    pub(crate) fn erase_edit(self) -> Self {
        Self {
            version: self.version + 1,
            status: self.initial_status,
            edit: String::new(),
            edit_contexts: Vec::new(),
            ..self
        }
    }
}

fn format_insert_statement(row_count: usize) -> String {
    let format_tuple = |row_index| {
        let numbers = (1..=COLUMN_COUNT).map(|number| row_index * COLUMN_COUNT + number);
        format!("({})", Vec::from_iter(numbers.map(|number| format!("${number}"))).join(","))
    };
    let tuples = Vec::from_iter((0..row_count).map(format_tuple));
    format!("INSERT INTO job_segments VALUES {}", tuples.join(","))
}

impl Transaction<'_> {
    /// Adds `segments` to `job`, at its revision.
    pub fn insert_job_segments(&self, job: &JobRow, segments: &[SegmentRow]) -> Result<()> {
        let (chunks, remainder) = segments.as_chunks::<ROWS_PER_INSERT>();
        // The remainder is inserted row by row, so that only two statements are prepared.
        for (row_count, segments) in [(ROWS_PER_INSERT, chunks.as_flattened()), (1, remainder)] {
            let statement = format_insert_statement(row_count);
            for chunk in segments.chunks(row_count) {
                let contexts =
                    Vec::from_iter(chunk.iter().map(|row| encode_contexts(&row.edit_contexts)));
                let mut values = Vec::new();
                for (segment, contexts) in chunk.iter().zip(&contexts) {
                    let SegmentRow { index, version, status, initial_status, .. } = *segment;
                    let numbers = [job.id, index, job.revision, version, status, initial_status];
                    values.extend(numbers.map(SqlValue::from));
                    let texts = [&segment.content, &segment.estimate, &segment.edit, contexts];
                    values.extend(texts.map(|text| Text(text)));
                }
                self.execute(&statement, &values)?;
            }
        }
        Ok(())
    }

    /// Replaces the mutable columns of `segment`, and sets its revision to that of `job`.
    pub fn update_job_segment(&self, job: &JobRow, segment: &SegmentRow) -> Result<()> {
        self.execute(
            "UPDATE job_segments
             SET revision = $1, version = $2, status = $3, estimate = $4, edit = $5, edit_contexts = $6
             WHERE job = $7 AND position = $8",
            &[
                job.revision.into(),
                segment.version.into(),
                segment.status.into(),
                Text(&segment.estimate),
                Text(&segment.edit),
                Text(&encode_contexts(&segment.edit_contexts)),
                job.id.into(),
                segment.index.into(),
            ],
        )
    }

    /// Returns the segments of the job `job_id` that `query` selects.
    pub fn get_job_segments(&self, job_id: u64, query: SegmentQuery) -> Result<Vec<SegmentRow>> {
        let SegmentQuery { start_index, limit, since_revision, min_version } = query;
        // `+ 0` hides a column from the planner. A poll then uses the revision index, and a scan
        // the primary key.
        let (revision, position) = match since_revision {
            0 => ("revision + 0", "position"),
            _ => ("revision", "position + 0"),
        };
        let statement = format!(
            "SELECT position, version, status, initial_status, content, estimate, edit, edit_contexts
             FROM job_segments
             WHERE job = $1 AND {position} >= $2 AND {revision} > $3 AND version >= $4
             ORDER BY {position} LIMIT $5"
        );
        let values = [job_id, start_index, since_revision, min_version, limit];
        let values = values.map(|number| number.min(i64::MAX as u64).into());
        self.query_rows(&statement, &values, |row| SegmentRow::from_row(row, job_id))
    }

    /// Counts the segments of the job `job_id` that have the status code `status`.
    pub fn count_job_segments(&self, job_id: u64, status: u64) -> Result<u64> {
        let query = "SELECT count(*) FROM job_segments WHERE job = $1 AND status = $2";
        let counts =
            self.query_rows(query, &[job_id.into(), status.into()], |row| row.get_number(0))?;
        Ok(counts.iter().sum())
    }
}
