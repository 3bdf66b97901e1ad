//! Counts over scored rows, and the notes that report them.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use editcast_formats::SkippedCounts;
use editcast_online::DecisionPolicy;
use editcast_record::{Decision, Estimate, Segment};

use crate::{
    Error, Reporter,
    messages::{format_count, format_language_pair},
};

/// More would hide the most frequent ones.
const MAX_REPORTED_REASONS: usize = 8;
/// The output has every error, so the notes name only the first.
const MAX_REPORTED_ERRORS: u64 = 20;

/// Counts over the rows of one or more calls of [`crate::Scorer::score_source`].
#[derive(Clone, Debug, Default)]
pub struct ScoringSummary {
    /// All rows, including the unscored ones.
    pub row_count: u64,
    /// The rows that exceed a size limit.
    pub unscored_count: u64,
    /// The language pairs that neither the model nor the workspace has seen.
    pub unseen_language_pairs: BTreeSet<String>,
    pub(crate) skipped_counts: SkippedCounts,
    unknown_feature_count: u64,
    no_glossary_count: u64,
    has_approval: bool,
    approved_count: u64,
    audit_count: u64,
    rejection_counts: BTreeMap<String, u64>,
}

/// What one row adds to a [`ScoringSummary`].
#[derive(Default)]
pub(crate) struct RowStatistics {
    error: Option<Box<Error>>,
    unseen_language_pair: Option<String>,
    has_unknown_features: bool,
    lacks_glossary_terms: bool,
    is_approved: bool,
    is_audit: bool,
    rejection_reason: Option<String>,
}

impl RowStatistics {
    pub fn new(
        segment: &Segment,
        estimate: Estimate,
        policy: &DecisionPolicy,
        has_matching_features: bool,
    ) -> Self {
        let context = &segment.context;
        let glossary = policy.glossary.as_ref();
        Self {
            error: None,
            unseen_language_pair: estimate
                .is_unseen_language_pair
                .then(|| format_language_pair(context)),
            has_unknown_features: !has_matching_features,
            lacks_glossary_terms: glossary
                .is_some_and(|glossary| !glossary.supports_languages(context)),
            is_approved: estimate.get_decision() == Some(Decision::Approve),
            is_audit: estimate.is_audit(),
            rejection_reason: estimate.rejection_reason,
        }
    }

    pub fn from_error(error: Error) -> Self {
        Self { error: Some(error.into()), ..Self::default() }
    }
}

impl ScoringSummary {
    pub(crate) fn add_row(&mut self, row: RowStatistics, reporter: &dyn Reporter) {
        self.row_count += 1;
        if let Some(error) = row.error {
            self.unscored_count += 1;
            if self.unscored_count <= MAX_REPORTED_ERRORS {
                reporter.report_message(&format!("not scored: {error}"));
            }
        }
        self.unknown_feature_count += u64::from(row.has_unknown_features);
        self.no_glossary_count += u64::from(row.lacks_glossary_terms);
        self.unseen_language_pairs.extend(row.unseen_language_pair);
        self.has_approval |= row.is_approved || row.rejection_reason.is_some();
        self.approved_count += u64::from(row.is_approved);
        self.audit_count += u64::from(row.is_audit);
        if let Some(reason) = row.rejection_reason {
            *self.rejection_counts.entry(reason).or_default() += 1;
        }
    }

    /// Reports everything but the unseen language pairs.
    pub fn report_notes(&self, reporter: &dyn Reporter) {
        reporter.report_skipped(&self.skipped_counts);
        if self.unknown_feature_count > 0 {
            reporter.report_message(&format!(
                "the `features` of {} are missing or have not been learned from, and do not count",
                format_count(self.unknown_feature_count, "row")
            ));
        }
        if self.no_glossary_count > 0 {
            reporter.report_message(&format!(
                "the glossary has no terms in the languages of {}",
                format_count(self.no_glossary_count, "segment")
            ));
        }
        if self.row_count == 0 {
            reporter.report_message("the input has no rows");
        }
        if self.has_approval {
            reporter.report_message(&format!(
                "approved {} of {}, and marked {} for an audit",
                self.approved_count,
                format_count(self.row_count, "segment"),
                self.audit_count
            ));
        }
        let mut rejection_counts = Vec::from_iter(&self.rejection_counts);
        rejection_counts.sort_by_key(|&(_, &count)| Reverse(count));
        for (reason, count) in rejection_counts.into_iter().take(MAX_REPORTED_REASONS) {
            reporter.report_message(&format!("{count} not approved: {reason}"));
        }
    }
}
