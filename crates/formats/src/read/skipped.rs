//! Counts of the input that a reader skipped, so that callers can report it.

use std::{collections::BTreeMap, ops::AddAssign};

use editcast_record::SkipReason;

/// Counts of the segments and sheets that produced no row.
#[derive(Clone, Debug, Default)]
pub struct SkippedCounts {
    /// CAT segments and resource messages without a target.
    pub no_target_count: u64,
    /// CAT segments marked `translate="no"`.
    pub untranslatable_count: u64,
    /// Resource messages whose key is not in the source-language file.
    pub no_source_count: u64,
    /// Resource messages that are malformed, or repeat a key.
    pub malformed_count: u64,
    /// Non-empty workbook sheets without a header.
    pub sheet_count: u64,
    /// Delivered segments that must not be learned, by reason.
    pub counts_by_reason: BTreeMap<SkipReason, u64>,
}

impl AddAssign for SkippedCounts {
    fn add_assign(&mut self, other: Self) {
        self.no_target_count += other.no_target_count;
        self.no_source_count += other.no_source_count;
        self.malformed_count += other.malformed_count;
        self.sheet_count += other.sheet_count;
        self.untranslatable_count += other.untranslatable_count;
        for (reason, count) in other.counts_by_reason {
            *self.counts_by_reason.entry(reason).or_default() += count;
        }
    }
}
