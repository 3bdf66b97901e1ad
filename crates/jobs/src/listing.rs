//! Jobs with their progress, and pages of their segments.

use std::cmp::Reverse;

use editcast_engine::record::Language;
use editcast_store::{SegmentQuery, Transaction};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    JobId, JobService, JobSettings,
    error::Result,
    job::{Job, JobFormat},
    segment::EditStatus,
    segment_view::SegmentView,
};

/// The numbers of a job's segments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub(crate) struct JobProgress {
    #[serde(rename = "segments")]
    segment_count: u64,
    #[serde(rename = "locked")]
    locked_count: u64,
    /// Including those that the file has as confirmed.
    #[serde(rename = "confirmed")]
    confirmed_count: u64,
    /// Those that are neither locked nor confirmed, including drafts and approved ones.
    #[serde(rename = "open")]
    open_count: u64,
    #[serde(rename = "drafts")]
    draft_count: u64,
    #[serde(rename = "approved")]
    approved_count: u64,
    /// Those that get an estimate.
    #[serde(rename = "scorable")]
    scorable_count: u64,
    /// Those that still await their estimate.
    #[serde(rename = "unscored")]
    unscored_count: u64,
}

/// A stored job.
#[derive(Serialize, ToSchema)]
#[schema(as = Job)]
pub struct JobView {
    id: String,
    /// The file name.
    name: String,
    #[schema(inline)]
    format: JobFormat,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    source_lang: Option<Language>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    target_lang: Option<Language>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    updated_at: Timestamp,
    /// Increases with every edit, estimate and change of the settings.
    revision: u64,
    progress: JobProgress,
    settings: JobSettings,
}

/// Segments of a job, in document order.
#[derive(Serialize, ToSchema)]
pub struct SegmentPage {
    /// The job, in the same state as `segments`.
    pub job: JobView,
    pub(crate) segments: Vec<SegmentView>,
    /// The `start` of the next page, if there is one.
    pub(crate) next_start: Option<u64>,
}

impl JobView {
    /// Whether a segment still awaits its estimate.
    pub fn has_unscored_segments(&self) -> bool {
        self.progress.unscored_count > 0
    }
}

impl JobService {
    pub(crate) fn create_view(&self, transaction: &Transaction, job: Job) -> Result<JobView> {
        let count_segments = |status| transaction.count_job_segments(job.id.0, status as u64);
        let locked_count = count_segments(EditStatus::Locked)?;
        let confirmed_count = count_segments(EditStatus::Confirmed)?;
        let mut progress = JobProgress {
            segment_count: job.record.segment_count,
            locked_count,
            confirmed_count,
            open_count: job.record.segment_count.saturating_sub(locked_count + confirmed_count),
            draft_count: count_segments(EditStatus::Draft)?,
            approved_count: 0,
            scorable_count: job.record.scorable_count,
            unscored_count: job.record.unscored_count,
        };
        progress.approved_count = self.count_approved_segments(transaction, &job, progress)?;
        let Job { id, revision, record } = job;
        Ok(JobView {
            id: id.to_string(),
            name: record.name,
            format: record.format,
            source_lang: record.source_lang,
            target_lang: record.target_lang,
            created_at: record.created_at,
            updated_at: record.updated_at,
            revision,
            progress,
            settings: record.settings,
        })
    }

    /// Returns all jobs, the most recently updated first.
    pub fn list_jobs(&self) -> Result<Vec<JobView>> {
        let store = self.open_store()?;
        let transaction = store.begin_read()?;
        let mut jobs = Job::load_all(&transaction)?;
        jobs.sort_by_key(|job| Reverse(job.record.updated_at));
        jobs.into_iter().map(|job| self.create_view(&transaction, job)).collect()
    }

    /// Returns the job `job_id`.
    pub fn get_job(&self, job_id: JobId) -> Result<JobView> {
        self.read_job(job_id, |transaction, job| self.create_view(transaction, job))
    }

    /// Returns up to `limit` segments from `start_index` on that changed after `since_revision`.
    pub fn list_segments(
        &self,
        job_id: JobId,
        since_revision: u64,
        start_index: u64,
        limit: usize,
    ) -> Result<SegmentPage> {
        self.read_job(job_id, |transaction, job| {
            let query = SegmentQuery {
                start_index,
                limit: limit as u64 + 1,
                since_revision,
                min_version: 0,
            };
            let mut segments = job.load_segments(transaction, query)?;
            let next_start = segments.get(limit).map(|segment| segment.index);
            segments.truncate(limit);
            let segments = segments.into_iter().map(Into::into).collect();
            Ok(SegmentPage { job: self.create_view(transaction, job)?, segments, next_start })
        })
    }
}
