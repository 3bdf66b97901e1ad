//! A job's metadata, and how it is stored.

use std::{fmt, str::FromStr};

use editcast_engine::{
    StoreError,
    formats::InputSchema,
    record::{Context, Language},
};
use editcast_store::{JobRow, SegmentQuery, Transaction};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use utoipa::ToSchema;

use crate::{JobError, JobSettings, error::Result, segment::JobSegment};

/// The random id of a job, which is written as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JobId(pub(crate) u64);

impl JobId {
    /// A page keeps unsent edits by job id, so the id of a deleted job must never return.
    pub(crate) fn generate() -> Self {
        Self(getrandom::u64().expect("the operating system has a random source") >> 1)
    }

    /// Deserializes a stored value of this job.
    pub(crate) fn decode_json<T: DeserializeOwned>(self, json: &str) -> Result<T> {
        Ok(serde_json::from_str(json).map_err(|_| StoreError::DamagedJob(self.0))?)
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

impl FromStr for JobId {
    type Err = JobError;

    fn from_str(text: &str) -> Result<Self> {
        u64::from_str_radix(text, 16).map(Self).map_err(|_| JobError::UnknownJob)
    }
}

pub(crate) fn encode_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("all map keys are strings")
}

/// The kind of a job's file.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum JobFormat {
    Cat,
    Workbook,
    Table,
}

/// The options that the file was read with. Writing it needs the same ones, to get the same segments.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ReadOptions {
    pub defaults: Context,
    pub mt_origins: Vec<String>,
}

impl ReadOptions {
    pub fn create_schema(&self) -> InputSchema {
        let mut schema = InputSchema::with_defaults(self.defaults.clone(), None);
        schema.cat_options.mt_origins.clone_from(&self.mt_origins);
        schema
    }
}

/// A workspace stores this as JSON, so its serialized names are part of the workspace format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct JobRecord {
    pub name: String,
    pub format: JobFormat,
    pub read_options: ReadOptions,
    pub source_lang: Option<Language>,
    pub target_lang: Option<Language>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub segment_count: u64,
    pub scorable_count: u64,
    pub unscored_count: u64,
    /// Every scorable segment before this index has an estimate.
    pub next_unscored_index: u64,
    pub settings: JobSettings,
}

pub(crate) struct Job {
    pub id: JobId,
    pub revision: u64,
    pub record: JobRecord,
}

impl Job {
    fn from_row(row: JobRow) -> Result<Self> {
        let id = JobId(row.id);
        Ok(Self { id, revision: row.revision, record: id.decode_json(&row.record)? })
    }

    pub fn to_row(&self) -> JobRow {
        JobRow { id: self.id.0, revision: self.revision, record: encode_json(&self.record) }
    }

    pub fn load(transaction: &Transaction, job_id: JobId) -> Result<Self> {
        Self::from_row(transaction.get_job(job_id.0)?.ok_or(JobError::UnknownJob)?)
    }

    pub fn load_all(transaction: &Transaction) -> Result<Vec<Self>> {
        transaction.list_jobs()?.into_iter().map(Self::from_row).collect()
    }

    /// Stores the record and `changed_segments` as the job's next revision.
    pub fn save<'a>(
        &mut self,
        transaction: &Transaction,
        changed_segments: impl IntoIterator<Item = &'a JobSegment>,
    ) -> Result<()> {
        self.revision += 1;
        let row = self.to_row();
        for segment in changed_segments {
            transaction.update_job_segment(&row, &segment.to_row())?;
        }
        Ok(transaction.update_job(&row)?)
    }

    pub fn load_segments(
        &self,
        transaction: &Transaction,
        query: SegmentQuery,
    ) -> Result<Vec<JobSegment>> {
        let rows = transaction.get_job_segments(self.id.0, query)?;
        rows.into_iter().map(|row| JobSegment::from_row(row, self.id)).collect()
    }

    pub fn load_segment(&self, transaction: &Transaction, index: u64) -> Result<JobSegment> {
        let query = SegmentQuery { start_index: index, limit: 1, ..SegmentQuery::ALL };
        let segment = self.load_segments(transaction, query)?.pop();
        segment.ok_or(JobError::UnknownSegment { index, segment_count: self.record.segment_count })
    }
}
