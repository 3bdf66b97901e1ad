//! Approval statistics of a prequential replay.

use editcast_record::Estimate;

use super::ApprovalCriteria;
use crate::PreparedExample;

/// Counts of approved and audited rows, among the rows that have a post-edit.
#[derive(Clone, Copy, Debug, Default)]
pub struct ApprovalStatistics {
    /// The number of rows with a post-edit.
    pub total_row_count: u64,
    /// The number of rows whose strict HTER exceeds the tolerance.
    pub total_failure_count: u64,
    /// The number of source words in all rows.
    pub total_word_count: u64,
    /// The number of approved rows.
    pub approved_row_count: u64,
    /// The number of approved rows whose strict HTER exceeds the tolerance.
    pub approved_failure_count: u64,
    /// The number of source words in the approved rows.
    pub approved_word_count: u64,
    /// The number of rows that were drawn for an audit.
    pub audit_count: u64,
}

impl ApprovalStatistics {
    pub(crate) fn add_estimate(
        &mut self,
        criteria: ApprovalCriteria,
        example: &PreparedExample,
        estimate: &Estimate,
    ) {
        let Some((hter, scored_segment)) = example.strict_hter.zip(example.scored_segment.as_ref())
        else {
            return;
        };
        let word_count =
            scored_segment.pair.source_tokens.count_words(&example.feedback().segment.source)
                as u64;
        let failure_count = u64::from(hter > criteria.tolerance);
        self.total_row_count += 1;
        self.total_failure_count += failure_count;
        self.total_word_count += word_count;
        self.audit_count += u64::from(estimate.is_audit());
        if estimate.receipt.is_some_and(|receipt| receipt.is_approval()) {
            self.approved_row_count += 1;
            self.approved_failure_count += failure_count;
            self.approved_word_count += word_count;
        }
    }
}
