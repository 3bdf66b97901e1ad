//! The uploaded file with a job's confirmations and approvals.

use editcast_engine::formats::{InputSource, TargetChange, write_edited_file};
use editcast_store::SegmentQuery;

use crate::{
    JobId, JobService,
    error::Result,
    segment::{EditStatus, JobSegment},
};

/// A draft is not written, since it has passed no check.
fn create_change(segment: JobSegment) -> Option<TargetChange> {
    let edit = segment.edit?;
    match edit.confirmed_target {
        Some(text) => edit.confirmed_at.map(|_| TargetChange::Confirm(text)),
        None => {
            (segment.content.status == EditStatus::Confirmed).then_some(TargetChange::Unconfirm)
        }
    }
}

impl JobService {
    /// Returns the file of the job `job_id`, in which only the confirmed, unconfirmed and approved
    /// segments are changed.
    pub fn export_file(&self, job_id: JobId) -> Result<Vec<u8>> {
        self.read_job(job_id, |transaction, job| {
            let schema = job.record.read_options.create_schema();
            let bytes = transaction.get_job_file(job_id.0)?;
            let input = InputSource::Bytes(job.record.name.clone(), bytes.into());
            let mut changes = vec![None; job.record.segment_count as usize];
            for segment in job.load_segments(transaction, SegmentQuery::EDITED)? {
                let index = segment.index as usize;
                changes[index] = create_change(segment);
            }
            for index in self.compute_approval(transaction, &job)?.approved_indices {
                changes[index as usize] = Some(TargetChange::Approve);
            }
            Ok(write_edited_file(&input, &schema, changes)?)
        })
    }
}
