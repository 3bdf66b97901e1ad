//! The audit and the approvals of a job, which are derived from the log and never stored.

use editcast_engine::{
    ApprovalCandidate, ApprovalCriteria, ApprovalDecision, messages::format_count,
    record::SegmentStatus,
};
use editcast_store::{SegmentQuery, Transaction};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    JobId, JobService,
    error::Result,
    job::Job,
    listing::JobProgress,
    segment::{EditStatus, JobSegment},
};

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum ApprovalState {
    Off,
    Scoring,
    Auditing,
    Released,
    Failed,
    TooFew,
}

/// The state of a job's approval.
#[derive(Debug, Serialize, ToSchema)]
pub struct Approval {
    #[schema(inline)]
    state: ApprovalState,
    /// The state as a sentence.
    message: String,
    /// The indices of the sampled segments that are still to be confirmed. Another round can follow.
    #[serde(rename = "audit")]
    audit_indices: Vec<u64>,
    /// The number of the job's segments that have a post-edit.
    #[serde(rename = "audited")]
    audited_count: u64,
    /// The indices of the approved segments.
    #[serde(rename = "approved")]
    pub(crate) approved_indices: Vec<u64>,
}

/// The inputs of an approval, as far as they can be compared without reading the segments.
#[derive(PartialEq, Eq)]
struct ApprovalKey {
    progress: JobProgress,
    settings_version: u64,
    event_count: u64,
}

/// Spares each poll and each saved draft a scan of the whole job.
pub(crate) struct CachedApproval {
    key: ApprovalKey,
    approved_count: u64,
}

/// A draft does not change the candidate. Otherwise, starting to fix a bad MT would remove it from
/// the audit sample.
fn create_candidate(JobSegment { content, estimate, .. }: &JobSegment) -> ApprovalCandidate {
    let is_open =
        content.is_scorable() && content.hold.is_none() && content.edited_target.is_none();
    let status = if is_open { SegmentStatus::Open } else { SegmentStatus::Held };
    let frozen_hter = estimate.as_ref().and_then(|estimate| estimate.frozen_hter);
    let is_flagged = estimate.as_ref().is_some_and(|estimate| estimate.is_flagged);
    ApprovalCandidate::from_prediction(&content.segment, status, frozen_hter, is_flagged)
}

impl Approval {
    fn new(state: ApprovalState, message: &str) -> Self {
        Self {
            state,
            message: message.into(),
            audit_indices: Vec::new(),
            audited_count: 0,
            approved_indices: Vec::new(),
        }
    }
}

impl JobService {
    fn plan_approval(&self, segments: &[JobSegment], criteria: ApprovalCriteria) -> Approval {
        let candidates = Vec::from_iter(segments.iter().map(create_candidate));
        let plan =
            self.estimator.with_view(|view| view.estimator.plan_approval(&candidates, criteria));
        let mut approval = Approval::new(
            ApprovalState::TooFew,
            "Too few segments are open, unflagged MT for a sample to certify this risk.",
        );
        let mut is_certified = false;
        for segment in segments.iter().filter(|segment| segment.content.is_scorable()) {
            match plan.get_decision(&segment.content.segment) {
                Some(ApprovalDecision::Audit { .. }) => approval.audit_indices.push(segment.index),
                Some(ApprovalDecision::AlreadyPostEdited) => approval.audited_count += 1,
                Some(ApprovalDecision::Approve) => {
                    is_certified = true;
                    if segment.get_status() == EditStatus::Open && segment.content.hold.is_none() {
                        approval.approved_indices.push(segment.index);
                    }
                }
                Some(ApprovalDecision::AuditFailed { audit_count, failure_count }) => {
                    approval.state = ApprovalState::Failed;
                    approval.message = format!(
                        "Nothing can be approved at this risk: {failure_count} of {audit_count} audited segments exceed the tolerance."
                    );
                }
                _ => {}
            }
        }
        if !approval.audit_indices.is_empty() {
            let segments = format_count(approval.audit_indices.len() as u64, "more segment");
            approval.state = ApprovalState::Auditing;
            approval.message = format!("Post-edit and confirm {segments} of the audit sample.");
        } else if is_certified {
            let segments = format_count(approval.approved_indices.len() as u64, "segment");
            approval.state = ApprovalState::Released;
            approval.message = format!("The audit has passed, with {segments} approved.");
        }
        approval
    }

    pub(crate) fn compute_approval(
        &self,
        transaction: &Transaction,
        job: &Job,
    ) -> Result<Approval> {
        Ok(match self.create_criteria(job.record.settings)? {
            None => {
                Approval::new(ApprovalState::Off, "Set a tolerance and a risk to start an audit.")
            }
            Some(_) if job.record.unscored_count > 0 => Approval::new(
                ApprovalState::Scoring,
                "The audit sample is drawn once all segments are scored.",
            ),
            Some(criteria) => {
                self.plan_approval(&job.load_segments(transaction, SegmentQuery::ALL)?, criteria)
            }
        })
    }

    pub(crate) fn count_approved_segments(
        &self,
        transaction: &Transaction,
        job: &Job,
        progress: JobProgress,
    ) -> Result<u64> {
        let lock_cache = || self.approval_cache.lock().expect("the cache lock is not poisoned");
        let event_count = self.estimator.with_view(|view| view.estimator.counts().event_count());
        let key =
            ApprovalKey { progress, settings_version: job.record.settings.version, event_count };
        if let Some(entry) = lock_cache().get(&job.id).filter(|entry| entry.key == key) {
            return Ok(entry.approved_count);
        }
        let approved_count = self.compute_approval(transaction, job)?.approved_indices.len() as u64;
        lock_cache().insert(job.id, CachedApproval { key, approved_count });
        Ok(approved_count)
    }

    /// Returns the open audits and the approved segments of the job `job_id`.
    pub fn get_approval(&self, job_id: JobId) -> Result<Approval> {
        self.read_job(job_id, |transaction, job| self.compute_approval(transaction, &job))
    }
}
