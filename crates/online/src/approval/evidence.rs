//! The audit outcomes from which jobs are certified, by stratum (job and language pair).

use std::{cmp::Reverse, collections::BTreeMap};

use borsh::{BorshDeserialize, BorshSerialize};
use bytemuck::{Pod, Zeroable};
use editcast_corpus::PodVec;
use editcast_record::{Context, HTER, collect_flags};
use editcast_text::Key;

use super::{
    ApprovalCriteria, check_text,
    keys::{SegmentKeys, compute_stratum_key},
    stream::StreamCache,
};
use crate::PreparedExample;

/// The window size of [`AuditEvidence::compute_approvable_fraction`].
const RECENT_POST_EDIT_COUNT: usize = 1_000;

/// The outcome of a human post-edit of one MT.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct AuditRecord {
    event_number: u64,
    /// The [`SegmentKeys::version_key`] of the MT.
    pub mt_version_key: Key,
    /// The version key of the same segment with the post-edit as its target.
    pub post_edit_version_key: Key,
    pub draw_key: Key,
    pub engine_domain_key: Key,
    /// Equal for the post-edits of one file or request, and greater for later ones.
    pub delivery_number: i64,
    /// The confirmation time or, without one, the arrival time, since the Unix epoch.
    pub timestamp_microseconds: i64,
    /// The frozen model's prediction, which is independent of all post-edits.
    pub frozen_hter: f32,
    strict_hter: f32,
    word_count: u32,
    /// 1 if the text passes [`check_text`], otherwise 0. `Pod` does not allow `bool`.
    is_approvable: u32,
}

/// The audit records of one job and language pair, in learning order.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(super) struct StratumEvidence {
    pub records: PodVec<AuditRecord>,
    #[borsh(skip)]
    pub stream_cache: StreamCache,
}

/// The audit records of all strata, by stratum key.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct AuditEvidence(BTreeMap<Key, StratumEvidence>);

impl AuditRecord {
    /// Returns `None` for a label without a post-edit and for a reference translation, since
    /// neither shows that a person accepted the MT.
    fn new(event_number: u64, example: &PreparedExample) -> Option<Self> {
        let feedback = example.feedback();
        let scored_segment = example.scored_segment.as_ref()?;
        let frozen_hter = scored_segment.prediction.find_label(HTER)?.value;
        let keys = SegmentKeys::new(&feedback.segment);
        let arrival = feedback.arrival.unwrap_or_default();
        let flags = collect_flags(&scored_segment.findings);
        let confirmed_microseconds = feedback.confirmed_at.map(|time| time.as_microsecond());
        Some(Self {
            event_number,
            mt_version_key: keys.version_key,
            post_edit_version_key: keys.compute_version_key(feedback.post_edit.as_deref()?),
            draw_key: keys.draw_key,
            engine_domain_key: keys.engine_domain_key,
            delivery_number: arrival.microsecond + i64::from(arrival.file_index),
            timestamp_microseconds: confirmed_microseconds.unwrap_or(arrival.microsecond),
            frozen_hter: frozen_hter as f32,
            strict_hter: example.strict_hter? as f32,
            word_count: scored_segment.pair.source_tokens.count_words(&feedback.segment.source)
                as u32,
            is_approvable: check_text(&feedback.segment, &flags, Some(frozen_hter)).is_ok().into(),
        })
    }

    pub fn is_approvable(&self) -> bool {
        self.is_approvable == 1
    }

    pub fn exceeds_tolerance(&self, criteria: ApprovalCriteria) -> bool {
        self.strict_hter > criteria.tolerance as f32
    }
}

impl AuditEvidence {
    pub fn add_example(&mut self, event_number: u64, example: &PreparedExample) {
        if let Some(record) = AuditRecord::new(event_number, example) {
            self.0
                .entry(compute_stratum_key(&example.feedback().segment.context))
                .or_default()
                .records
                .push(record);
        }
    }

    /// Removes the record of the superseded or retracted event `event_number`, if it has one.
    pub fn remove_event(&mut self, context: &Context, event_number: u64) {
        if let Some(stratum) = self.0.get_mut(&compute_stratum_key(context))
            && let Some(index) =
                stratum.records.iter().rposition(|record| record.event_number == event_number)
        {
            stratum.records.remove(index);
            stratum.stream_cache = StreamCache::default();
        }
    }

    pub(super) fn get_stratum(&self, stratum_key: Key) -> Option<&StratumEvidence> {
        self.0.get(&stratum_key)
    }

    /// Returns the largest fraction of recent source words, in order of ascending predicted HTER,
    /// whose segments have a failure rate of at most `criteria.max_risk`.
    pub fn compute_approvable_fraction(&self, criteria: ApprovalCriteria) -> f64 {
        let mut records = Vec::from_iter(
            self.0
                .values()
                .flat_map(|stratum| stratum.records.iter().rev().take(RECENT_POST_EDIT_COUNT)),
        );
        records.sort_by_key(|record| Reverse(record.timestamp_microseconds));
        records.truncate(RECENT_POST_EDIT_COUNT);
        let total_word_count: f64 = records.iter().map(|record| f64::from(record.word_count)).sum();
        records.retain(|record| record.is_approvable());
        records.sort_by(|a, b| a.frozen_hter.total_cmp(&b.frozen_hter));
        let mut excess_failure_count = 0.0;
        let mut word_count = 0.0;
        let mut approvable_word_count = 0.0;
        for record in records {
            excess_failure_count +=
                f64::from(record.exceeds_tolerance(criteria)) - criteria.max_risk;
            word_count += f64::from(record.word_count);
            if excess_failure_count <= 0.0 {
                approvable_word_count = word_count;
            }
        }
        approvable_word_count / total_word_count.max(1.0)
    }
}

#[cfg(test)]
impl AuditRecord {
    /// An approvable record for `keys`, whose post-edit has `strict_hter`.
    pub fn from_outcome(keys: SegmentKeys, strict_hter: f32) -> Self {
        Self {
            mt_version_key: keys.version_key,
            post_edit_version_key: keys.version_key,
            draw_key: keys.draw_key,
            engine_domain_key: keys.engine_domain_key,
            strict_hter,
            is_approvable: 1,
            ..Self::zeroed()
        }
    }
}

#[cfg(test)]
mod tests {
    use editcast_model::Model;
    use editcast_record::{Feedback, Segment};

    use super::*;
    use crate::{OnlineLearnerConfig, OnlineState};

    fn create_feedback(post_edit: Option<&str>) -> Feedback {
        let segment = Segment {
            source: "Open the lid.".into(),
            mt: Some("Offen das Augenlid.".into()),
            ..Segment::default()
        };
        Feedback { segment, post_edit: post_edit.map(Into::into), ..Feedback::default() }
    }

    /// Learns `rows` as events 1, 2, ..., of which each supersedes the previous one, and returns the
    /// event numbers that have an audit record.
    fn list_recorded_events(rows: Vec<Feedback>) -> Vec<u64> {
        let model = Model::load_light().unwrap();
        let mut state = OnlineState::new(OnlineLearnerConfig::default(), &model);
        let mut superseded_number = None;
        for (event_number, feedback) in (1..).zip(rows) {
            let example = PreparedExample::new(&model, feedback).unwrap();
            state.learn_out_of_order(event_number, &example, superseded_number).unwrap();
            superseded_number = Some(event_number);
        }
        let records = state.audit_evidence.0.values().flat_map(|stratum| stratum.records.iter());
        records.map(|record| record.event_number).collect()
    }

    #[test]
    fn correction_replaces_superseded_audit_record() {
        let rows = vec![create_feedback(Some("Öffnen.")), create_feedback(Some("Deckel öffnen."))];
        assert_eq!(list_recorded_events(rows), [2]);
    }

    #[test]
    fn retraction_removes_audit_record() {
        let rows = vec![create_feedback(Some("Deckel öffnen.")), create_feedback(None)];
        assert!(list_recorded_events(rows).is_empty());
    }

    #[test]
    fn reference_translation_has_no_audit_record() {
        let reference = Feedback { is_reference: true, ..create_feedback(Some("Deckel öffnen.")) };
        assert!(list_recorded_events(vec![reference]).is_empty());
    }
}
