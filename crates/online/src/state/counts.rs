//! Counts of the current post-edits, by context value and label.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_record::{ContextField, Feedback};

/// Counts of the feedback that has been learned and not superseded.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct FeedbackCounts {
    event_count: u64,
    post_edit_count: u64,
    damaged_events: Vec<u64>,
    label_counts: BTreeMap<String, u64>,
    context_counts: [BTreeMap<String, u64>; ContextField::ALL.len()],
}

fn increment_count(counts: &mut BTreeMap<String, u64>, name: &str) {
    match counts.get_mut(name) {
        Some(count) => *count += 1,
        None => _ = counts.insert(name.into(), 1),
    }
}

impl FeedbackCounts {
    pub(super) fn count_feedback(&mut self, feedback: &Feedback, should_count_labels: bool) {
        self.event_count += 1;
        self.post_edit_count += 1;
        if should_count_labels {
            for label in feedback.labels.keys() {
                increment_count(&mut self.label_counts, label);
            }
        }
        for (field, value) in feedback.segment.context.iter_values() {
            increment_count(&mut self.context_counts[field as usize], &value);
        }
    }

    /// Sets the totals from a workspace's log, which also contains events that are not learned.
    pub fn set_log_totals(
        &mut self,
        event_count: u64,
        post_edit_count: u64,
        damaged_events: &[u64],
    ) {
        self.event_count = event_count;
        self.post_edit_count = post_edit_count;
        self.damaged_events = damaged_events.into();
    }

    /// The numbers of the events that cannot be decoded, and are not superseded.
    pub fn damaged_events(&self) -> &[u64] {
        &self.damaged_events
    }

    /// The number of events, including superseded ones.
    pub fn event_count(&self) -> u64 {
        self.event_count
    }

    /// The number of current post-edits.
    pub fn post_edit_count(&self) -> u64 {
        self.post_edit_count
    }

    /// The number of segments with each label.
    pub fn label_counts(&self) -> &BTreeMap<String, u64> {
        &self.label_counts
    }

    /// The number of segments with each value of `field`.
    pub fn get_context_counts(&self, field: ContextField) -> &BTreeMap<String, u64> {
        &self.context_counts[field as usize]
    }

    /// Whether a learned segment has the language pair `langs` or, for `None`, has no language
    /// pair.
    pub(crate) fn has_language_pair(&self, langs: Option<&str>) -> bool {
        let pair_counts = self.get_context_counts(ContextField::Langs);
        langs.map_or_else(
            || pair_counts.values().sum::<u64>() < self.post_edit_count,
            |langs| pair_counts.contains_key(langs),
        )
    }
}
