//! Decides whether a segment is approved, post-edited or retranslated. A segment is approved only
//! if an audit of its own job certifies the risk.

mod decision;
mod evidence;
#[cfg(test)]
mod fixtures;
mod job;
mod keys;
mod statistics;
mod stream;

use std::sync::Arc;

use editcast_checks::Glossary;
use editcast_record::{
    Decision, Estimate, Finding, Flag, PredictionToken, Segment, SegmentStatus, collect_flags,
};

pub(crate) use self::evidence::AuditEvidence;
pub use self::{
    decision::ApprovalDecision,
    job::{ApprovalCandidate, JobPlan},
    statistics::ApprovalStatistics,
    stream::PendingAudits,
};
use crate::OnlineError;

/// The significance level of each nested set of candidates, from the largest set. They sum to 0.1.
const ALPHAS: [f64; 5] = [0.05, 0.0125, 0.0125, 0.0125, 0.0125];
/// A segment with a higher predicted HTER is never approved, whatever the audit of its job shows.
const MAX_PREDICTED_HTER: f64 = 0.7;
const DEFAULT_STREAM_AUDIT_FRACTION: f64 = 0.1;

/// The quality that approved segments must have without review.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ApprovalCriteria {
    /// The maximum HTER of an acceptable segment, counting changes of letter case and tags.
    pub tolerance: f64,
    /// The maximum fraction of approved segments that may exceed `tolerance`.
    pub max_risk: f64,
    /// The minimum fraction of the approvable segments to audit.
    pub min_audit_fraction: Option<f64>,
}

/// How the segments are grouped into jobs for certification.
#[derive(Clone, Debug, Default)]
pub enum ApprovalScope {
    /// Their job is unknown, so none is approved.
    #[default]
    Unknown,
    /// They form complete jobs; see [`crate::Estimator::plan_approval`].
    Jobs(Arc<JobPlan>),
    /// They arrive one at a time. Those without a job name form one job.
    Streams(Arc<PendingAudits>),
    /// They arrive one at a time. Those without a job name are not approved, since they may belong
    /// to different jobs.
    NamedStreams(Arc<PendingAudits>),
}

/// The settings of the checks and the decision in an estimate.
#[derive(Clone, Debug)]
pub struct DecisionPolicy {
    /// The approval criteria. With `None`, no segment is approved.
    pub approval: Option<ApprovalCriteria>,
    /// How the segments are grouped into jobs for `approval`.
    pub scope: ApprovalScope,
    /// The predicted HTER at or above which the decision is to retranslate.
    pub retranslate_threshold: f64,
    /// The glossary for the `terminology` check.
    pub glossary: Option<Arc<Glossary>>,
    /// Checks whose flags and findings are omitted from the estimate. They still prevent approval.
    pub hidden_flags: Vec<Flag>,
}

impl Default for DecisionPolicy {
    fn default() -> Self {
        Self {
            approval: None,
            scope: ApprovalScope::Unknown,
            retranslate_threshold: Self::DEFAULT_RETRANSLATE_THRESHOLD,
            glossary: None,
            hidden_flags: Vec::new(),
        }
    }
}

impl ApprovalCriteria {
    /// Validates the criteria. Returns `None` if neither `tolerance` nor `max_risk` is specified,
    /// and an error if only one is, or if a value is out of range.
    pub fn new(
        tolerance: Option<f64>,
        max_risk: Option<f64>,
        min_audit_fraction: Option<f64>,
    ) -> Result<Option<Self>, OnlineError> {
        let (tolerance, max_risk) = match (tolerance, max_risk) {
            (None, None) => return Ok(None),
            (Some(tolerance), Some(max_risk)) => (tolerance, max_risk),
            _ => return Err(OnlineError::IncompleteApprovalCriteria),
        };
        for (name, value, range) in [
            ("the tolerance", tolerance, 0.0..=0.99),
            ("the maximum risk", max_risk, 0.001..=0.9),
            (
                "the audit fraction",
                min_audit_fraction.unwrap_or(DEFAULT_STREAM_AUDIT_FRACTION),
                0.01..=1.0,
            ),
        ] {
            if !range.contains(&value) {
                let range = format!("a fraction from {} to {}", range.start(), range.end());
                return Err(OnlineError::OutOfRange { name, value, range });
            }
        }
        Ok(Some(Self { tolerance, max_risk, min_audit_fraction }))
    }

    fn get_stream_audit_fraction(self) -> f64 {
        self.min_audit_fraction.unwrap_or(DEFAULT_STREAM_AUDIT_FRACTION)
    }
}

/// Checks whether a segment's text is eligible for approval and audit, in jobs and streams alike.
/// The error is the `why_not` message.
fn check_text(
    segment: &Segment,
    flags: &[Flag],
    frozen_hter: Option<f64>,
) -> Result<(), &'static str> {
    // A name that is correctly copied cannot be distinguished from a short untranslated text.
    let is_source_copy = segment.mt.as_deref().map(str::trim) == Some(segment.source.trim())
        && segment.source.contains(char::is_alphabetic);
    match frozen_hter {
        _ if is_source_copy => Err("it is the same as its source"),
        _ if !flags.is_empty() => Err("it fails a check"),
        None => Err("the model has no prediction of HTER for it"),
        Some(hter) if hter > MAX_PREDICTED_HTER => Err("the model predicts too much editing"),
        Some(_) => Ok(()),
    }
}

impl DecisionPolicy {
    /// The default `retranslate_threshold`.
    pub const DEFAULT_RETRANSLATE_THRESHOLD: f64 = 0.7;

    fn check_terminology(&self, segment: &Segment) -> Vec<Finding> {
        match (&self.glossary, &segment.mt) {
            (Some(glossary), Some(_)) => glossary.check_segment(segment),
            _ => Vec::new(),
        }
    }

    /// Returns the decision for `segment`, or the reason why it is not a candidate.
    fn decide_approval(
        &self,
        criteria: ApprovalCriteria,
        evidence: &AuditEvidence,
        segment: &Segment,
        status: SegmentStatus,
        estimate: &Estimate,
    ) -> Result<ApprovalDecision, String> {
        let planned_decision = match &self.scope {
            ApprovalScope::Jobs(plan) => plan.get_decision(segment),
            _ => None,
        };
        // An audit stays required after its segment is edited or confirmed, until it is learned.
        if let Some(decision @ ApprovalDecision::Audit { .. }) = planned_decision {
            return Ok(decision);
        }
        if status != SegmentStatus::Open {
            return Err(format!("it is {}", status.get_description()));
        }
        check_text(segment, &estimate.flags, estimate.frozen_hter)?;
        Ok(match &self.scope {
            ApprovalScope::Unknown | ApprovalScope::Jobs(_) => {
                planned_decision.unwrap_or(ApprovalDecision::NoJob)
            }
            ApprovalScope::NamedStreams(_) if segment.context.job.is_none() => {
                ApprovalDecision::NoJob
            }
            ApprovalScope::Streams(pending_audits)
            | ApprovalScope::NamedStreams(pending_audits) => pending_audits.decide_segment(
                evidence,
                segment,
                estimate.frozen_hter.unwrap_or(1.0) as f32,
                criteria,
            ),
        })
    }

    /// Sets the findings, flags, decision and rejection reason of `estimate`.
    pub(crate) fn apply_to_estimate(
        &self,
        evidence: &AuditEvidence,
        segment: &Segment,
        status: SegmentStatus,
        estimate: &mut Estimate,
    ) {
        let term_findings = self.check_terminology(segment);
        estimate.flags.extend(collect_flags(&term_findings));
        estimate.findings.extend(term_findings);
        let decision = self
            .approval
            .map(|criteria| self.decide_approval(criteria, evidence, segment, status, estimate));
        estimate.flags.retain(|flag| !self.hidden_flags.contains(flag));
        estimate.findings.retain(|finding| !self.hidden_flags.contains(&finding.check));
        let has_fatal_flag = estimate.has_fatal_flag();
        let Some(receipt) = &mut estimate.receipt else { return };
        match decision {
            Some(Ok(ApprovalDecision::Approve)) => receipt.decision = Decision::Approve,
            // An audit measures the editing of the MT, so its segment is never retranslated.
            Some(Ok(ApprovalDecision::Audit { original_mt_hash })) => {
                receipt.audited_mt_hash =
                    original_mt_hash.or(segment.mt.as_deref().map(PredictionToken::hash_mt));
            }
            _ if has_fatal_flag || receipt.predicted_hter >= self.retranslate_threshold => {
                receipt.decision = Decision::Retranslate
            }
            _ => {}
        }
        estimate.rejection_reason = decision.and_then(|decision| {
            decision.map_or_else(Some, |decision| decision.explain_rejection(&segment.context))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_segment(mt: &str) -> Segment {
        Segment { source: "Open the lid.".into(), mt: Some(mt.into()), ..Segment::default() }
    }

    #[test]
    fn only_unflagged_translation_with_low_hter_is_approvable() {
        let translation = create_segment("Öffnen Sie den Deckel.");
        assert!(check_text(&translation, &[], Some(0.1)).is_ok());
        assert!(check_text(&translation, &[Flag::Terminology], Some(0.1)).is_err());
        assert!(check_text(&translation, &[], Some(0.8)).is_err());
        assert!(check_text(&translation, &[], None).is_err());
        assert!(check_text(&create_segment("Open the lid."), &[], Some(0.1)).is_err());
    }

    #[test]
    fn criteria_require_tolerance_and_risk_in_range() {
        assert_eq!(ApprovalCriteria::new(None, None, None).unwrap(), None);
        assert_eq!(
            ApprovalCriteria::new(Some(0.1), Some(0.1), None).unwrap(),
            Some(fixtures::CRITERIA)
        );
        assert!(matches!(
            ApprovalCriteria::new(Some(0.1), None, None),
            Err(OnlineError::IncompleteApprovalCriteria)
        ));
        assert!(matches!(
            ApprovalCriteria::new(Some(0.1), Some(5.0), None),
            Err(OnlineError::OutOfRange { .. })
        ));
    }
}
