//! Merges a row with the stored version of the same segment.

use std::mem;

use editcast_record::{Feedback, HTER};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MergeResult {
    Merged,
    /// The stored version was confirmed later, and the row adds nothing to it.
    Outdated,
}

/// Converts `row` to the segment's next version. The version with the later confirmation takes
/// precedence, and its missing fields are filled from the other.
pub(super) fn merge_feedback(row: &mut Feedback, stored_row: &Feedback) -> MergeResult {
    if row.confirmed_at.is_some()
        && stored_row.is_retraction()
        && row.confirmed_at <= stored_row.confirmed_at
    {
        return MergeResult::Outdated;
    }
    if row.confirmed_at.is_some() && row.confirmed_at < stored_row.confirmed_at {
        let outdated_row = mem::replace(row, stored_row.clone());
        fill_missing_fields(row, &outdated_row);
        return if row == stored_row { MergeResult::Outdated } else { MergeResult::Merged };
    }
    fill_missing_fields(row, stored_row);
    MergeResult::Merged
}

/// Whether the merged `row` adds nothing to `stored_row`: no different content, no later
/// confirmation and no first receipt.
pub(super) fn is_duplicate(row: &Feedback, stored_row: &Feedback) -> bool {
    row.segment == stored_row.segment
        && row.post_edit == stored_row.post_edit
        && row.labels == stored_row.labels
        && (row.is_reference || !stored_row.is_reference)
        && (row.edited_only || !stored_row.edited_only)
        && row.confirmed_at <= stored_row.confirmed_at
        && (row.receipt.is_none() || stored_row.receipt.is_some())
}

/// Fills the missing fields of `newer_row` from `older_row` if both have the same MT, so that a
/// file with only editing times erases no post-edit.
fn fill_missing_fields(newer_row: &mut Feedback, older_row: &Feedback) {
    // A correction without a confirmation time inherits that of the version that it supersedes.
    newer_row.confirmed_at = newer_row.confirmed_at.or(older_row.confirmed_at);
    if newer_row.segment.mt != older_row.segment.mt {
        return;
    }
    let segment = &mut newer_row.segment;
    segment.context.domain =
        segment.context.domain.take().or_else(|| older_row.segment.context.domain.clone());
    if segment.mt_logprobs.is_empty() {
        segment.mt_logprobs.clone_from(&older_row.segment.mt_logprobs);
    }
    if segment.features.is_empty() {
        segment.features.clone_from(&older_row.segment.features);
    }
    if newer_row.post_edit.is_none() && older_row.post_edit.is_some() {
        newer_row.post_edit.clone_from(&older_row.post_edit);
        newer_row.is_reference = older_row.is_reference;
        newer_row.edited_only = older_row.edited_only;
        segment.tokenized = older_row.segment.tokenized;
        // The post-edit determines the HTER.
        newer_row.labels.remove(HTER);
    } else if !older_row.is_retraction() {
        // A segment that was once reported regardless of its label remains part of an unbiased
        // sample.
        newer_row.edited_only &= older_row.edited_only;
    }
    newer_row.receipt = newer_row.receipt.or(older_row.receipt);
    for (name, &label) in &older_row.labels {
        newer_row.labels.entry(name.clone()).or_insert(label);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_row(post_edit: Option<&str>, hter: f64, day: u8) -> Feedback {
        Feedback {
            post_edit: post_edit.map(Into::into),
            labels: [(HTER.to_owned(), hter)].into(),
            confirmed_at: Some(format!("2026-03-{day:02}T00:00Z").parse().unwrap()),
            ..Feedback::default()
        }
    }

    #[test]
    fn earlier_confirmation_is_outdated() {
        let stored_row = create_row(Some("later"), 0.5, 2);
        let mut row = create_row(Some("earlier"), 0.1, 1);
        assert_eq!(merge_feedback(&mut row, &stored_row), MergeResult::Outdated);
    }

    #[test]
    fn only_later_confirmation_restores_retracted_segment() {
        let retraction = Feedback { labels: [].into(), ..create_row(None, 0.0, 2) };
        for (day, expected) in [(2, MergeResult::Outdated), (3, MergeResult::Merged)] {
            assert_eq!(
                merge_feedback(&mut create_row(Some("text"), 0.1, day), &retraction),
                expected
            );
        }
    }

    #[test]
    fn bare_hter_does_not_override_stored_post_edit() {
        let stored_row = create_row(Some("text"), 0.5, 1);
        let mut row = create_row(None, 0.9, 1);
        merge_feedback(&mut row, &stored_row);
        assert!(is_duplicate(&row, &stored_row));
    }

    #[test]
    fn confirmation_of_whole_file_clears_edited_only_permanently() {
        let confirmed_row = create_row(Some("text"), 0.5, 1);
        let edited_only_row = Feedback { edited_only: true, ..confirmed_row.clone() };
        for (mut row, stored_row, is_expected_duplicate) in [
            (confirmed_row.clone(), &edited_only_row, false),
            (edited_only_row.clone(), &confirmed_row, true),
        ] {
            merge_feedback(&mut row, stored_row);
            assert!(!row.edited_only);
            assert_eq!(is_duplicate(&row, stored_row), is_expected_duplicate);
        }
    }
}
