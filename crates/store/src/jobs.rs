//! The jobs of the post-editing page, with their uploaded files.
//!
//! A job's record is opaque JSON. Only the contexts, by which a job is erased, are decoded here.

use editcast_record::Context;

use crate::{
    FORMAT_VERSION, SegmentQuery, StoreError, Transaction,
    sql::{
        Result, SqlRow,
        SqlValue::{Bytes, Text},
    },
};

/// The first format that has the job tables.
const JOBS_FORMAT_VERSION: u32 = 2;
const SELECT_JOBS: &str = "SELECT id, revision, record FROM jobs";

/// One job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JobRow {
    /// The job's id, below 2^63.
    pub id: u64,
    /// The number of the latest change to the job or to one of its segments.
    pub revision: u64,
    /// The name, settings and other metadata, as JSON.
    pub record: String,
}

/// The result of [`Transaction::erase_jobs`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JobErasure {
    /// The number of jobs that were deleted with their files.
    pub job_count: u64,
    /// The number of segments in the remaining jobs that were reset to their uploaded state.
    pub segment_count: u64,
}

impl JobRow {
    fn from_row(row: &dyn SqlRow) -> Result<Self> {
        let record = row.get_text(2)?.into();
        Ok(Self { id: row.get_number(0)?, revision: row.get_number(1)?, record })
    }
}

pub(crate) fn encode_contexts(contexts: &[Context]) -> String {
    serde_json::to_string(contexts).expect("a context has only string keys")
}

pub(crate) fn decode_contexts(json: &str, job_id: u64) -> Result<Vec<Context>> {
    serde_json::from_str(json).map_err(|_| StoreError::DamagedJob(job_id))
}

impl Transaction<'_> {
    fn has_job_tables(&self) -> Result<bool> {
        Ok(self.read_format_version()? >= JOBS_FORMAT_VERSION)
    }

    /// Returns all jobs, ordered by id.
    pub fn list_jobs(&self) -> Result<Vec<JobRow>> {
        if !self.has_job_tables()? {
            return Ok(Vec::new());
        }
        self.query_rows(&format!("{SELECT_JOBS} ORDER BY id"), &[], JobRow::from_row)
    }

    /// Returns the job `job_id`. The methods for its file and segments require that it exists.
    pub fn get_job(&self, job_id: u64) -> Result<Option<JobRow>> {
        if !self.has_job_tables()? {
            return Ok(None);
        }
        let query = format!("{SELECT_JOBS} WHERE id = $1");
        Ok(self.query_rows(&query, &[job_id.into()], JobRow::from_row)?.pop())
    }

    /// Adds `job` with its `file`, whose segments have `contexts`. Migrates an older workspace first.
    pub fn insert_job(&self, job: &JobRow, contexts: &[Context], file: &[u8]) -> Result<()> {
        let version = self.read_format_version()?;
        if version < FORMAT_VERSION {
            self.0.apply_migrations(version)?;
        }
        self.execute(
            "INSERT INTO jobs VALUES ($1, $2, $3)",
            &[job.id.into(), job.revision.into(), Text(&job.record)],
        )?;
        self.execute(
            "INSERT INTO job_files VALUES ($1, $2, $3)",
            &[job.id.into(), Text(&encode_contexts(contexts)), Bytes(file)],
        )
    }

    /// Replaces the revision and the record of `job`.
    pub fn update_job(&self, job: &JobRow) -> Result<()> {
        self.execute(
            "UPDATE jobs SET revision = $1, record = $2 WHERE id = $3",
            &[job.revision.into(), Text(&job.record), job.id.into()],
        )
    }

    /// Deletes the job `job_id` with its file and segments.
    pub fn delete_job(&self, job_id: u64) -> Result<()> {
        self.execute("DELETE FROM job_segments WHERE job = $1", &[job_id.into()])?;
        self.execute("DELETE FROM job_files WHERE job = $1", &[job_id.into()])?;
        self.execute("DELETE FROM jobs WHERE id = $1", &[job_id.into()])
    }

    /// Returns the uploaded file of the job `job_id`.
    pub fn get_job_file(&self, job_id: u64) -> Result<Vec<u8>> {
        let query = "SELECT data FROM job_files WHERE job = $1";
        let mut files =
            self.query_rows(query, &[job_id.into()], |row| Ok(row.get_bytes(0)?.into()))?;
        files.pop().ok_or(StoreError::DamagedJob(job_id))
    }

    fn get_job_contexts(&self, job_id: u64) -> Result<Vec<Context>> {
        let query = "SELECT contexts FROM job_files WHERE job = $1";
        let read_contexts = |row: &dyn SqlRow| decode_contexts(row.get_text(0)?, job_id);
        let mut contexts = self.query_rows(query, &[job_id.into()], read_contexts)?;
        contexts.pop().ok_or(StoreError::DamagedJob(job_id))
    }

    /// Deletes each job whose file has a segment that matches `filter`, since the file contains its
    /// text. In the other jobs, resets each segment that has a matching edit.
    pub fn erase_jobs(&self, filter: &Context) -> Result<JobErasure> {
        let has_match =
            |contexts: &[Context]| contexts.iter().any(|context| filter.matches_context(context));
        let mut erasure = JobErasure::default();
        for mut job in self.list_jobs()? {
            if has_match(&self.get_job_contexts(job.id)?) {
                self.delete_job(job.id)?;
                erasure.job_count += 1;
                continue;
            }
            let mut segments = self.get_job_segments(job.id, SegmentQuery::EDITED)?;
            segments.retain(|segment| has_match(&segment.edit_contexts));
            if segments.is_empty() {
                continue;
            }
            job.revision += 1;
            self.update_job(&job)?;
            erasure.segment_count += segments.len() as u64;
            for segment in segments {
                self.update_job_segment(&job, &segment.erase_edit())?;
            }
        }
        Ok(erasure)
    }

    /// Copies all jobs to `destination`, which must have none.
    pub fn copy_jobs(&self, destination: &Transaction) -> Result<()> {
        for job in self.list_jobs()? {
            let contexts = self.get_job_contexts(job.id)?;
            destination.insert_job(&job, &contexts, &self.get_job_file(job.id)?)?;
            let segments = self.get_job_segments(job.id, SegmentQuery::ALL)?;
            destination.insert_job_segments(&job, &segments)?;
        }
        Ok(())
    }
}
