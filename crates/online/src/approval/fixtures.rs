//! Inputs that the unit tests of approval share.

use editcast_record::Segment;

use super::{ApprovalCriteria, keys::SegmentKeys};

pub const CRITERIA: ApprovalCriteria =
    ApprovalCriteria { tolerance: 0.1, max_risk: 0.1, min_audit_fraction: None };

/// Returns the keys of the segment `id`. All such segments are in the same stratum.
pub fn create_keys(id: usize) -> SegmentKeys {
    SegmentKeys::new(&Segment { id: Some(id.to_string()), ..Segment::default() })
}
