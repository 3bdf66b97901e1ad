//! The approval decision for one segment, and its `why_not` message.

use editcast_record::Context;

use super::keys::describe_stratum;

/// Whether a segment is approved, or why it is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApprovalDecision {
    /// The audit certifies the segment.
    Approve,
    /// A person must post-edit the segment.
    Audit {
        /// The MT hash from the receipt of a previous draw. The target may have been edited since.
        original_mt_hash: Option<u32>,
    },
    /// The job needs this many more audits.
    AwaitingAudits(usize),
    /// The predicted HTER is above that of the certified set.
    OutsideCertifiedSet,
    /// The log has a post-edit of this MT.
    AlreadyPostEdited,
    /// Too many audits exceed the tolerance to certify any set.
    AuditFailed {
        /// The number of audits.
        audit_count: usize,
        /// The number of audits that exceed the tolerance.
        failure_count: usize,
    },
    /// The job has only this many approvable segments, too few for a sample to certify.
    TooFewSegments(usize),
    /// The audits of the stream do not certify it yet.
    StreamUncertified {
        /// The number of audits.
        audit_count: usize,
        /// The number of audits that exceed the tolerance.
        failure_count: usize,
    },
    /// Approval is paused, because the stream has this many open audits.
    StreamPaused(usize),
    /// The segment is not part of a job plan, and has no job name.
    NoJob,
}

impl ApprovalDecision {
    /// Returns the reason why a segment with `context` is not approved, or `None` if it is.
    pub fn explain_rejection(self, context: &Context) -> Option<String> {
        let stratum = describe_stratum(context);
        Some(match self {
            Self::Approve => return None,
            Self::Audit { .. } => "it is drawn for an audit".into(),
            Self::AwaitingAudits(count) => format!(
                "{stratum} needs {count} more {}: post-edit the segments marked `audit`, learn them with the same job and languages, and score the whole job again",
                if count == 1 { "audit" } else { "audits" }
            ),
            Self::OutsideCertifiedSet => {
                "its predicted HTER is too high for the set that the audit certifies".into()
            }
            Self::AlreadyPostEdited => "the workspace has a post-edit of it".into(),
            Self::AuditFailed { audit_count, failure_count } => format!(
                "{stratum} cannot be certified at this risk: {failure_count} of {audit_count} audits exceed the tolerance"
            ),
            Self::TooFewSegments(count) => format!(
                "{stratum} has too few approvable segments ({count}) for a sample to certify this risk"
            ),
            Self::StreamUncertified { audit_count, failure_count } => format!(
                "{stratum} is not certified at this risk: it has {audit_count} audits so far, and {failure_count} exceed the tolerance"
            ),
            Self::StreamPaused(count) => format!(
                "approval for {stratum} is paused until its {count} open audits are post-edited"
            ),
            Self::NoJob => {
                "approval needs the whole job in one request, or a `job` name on each segment"
                    .into()
            }
        })
    }
}
