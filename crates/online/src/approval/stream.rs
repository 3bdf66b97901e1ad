//! Approval of a job whose segments arrive one at a time.
//!
//! A fixed fraction of the segments is audited throughout the job. The sequential test covers the
//! job so far, so a later drop in quality is detected only through audits, and approval pauses
//! while too many audits are open.

use std::{
    collections::{HashMap, HashSet},
    sync::Mutex,
    time::Instant,
};

use editcast_learn::risk::StreamTest;
use editcast_record::Segment;
use editcast_text::Key;

use super::{
    ALPHAS, ApprovalCriteria, AuditEvidence, MAX_PREDICTED_HTER,
    decision::ApprovalDecision,
    evidence::AuditRecord,
    keys::{SegmentKeys, compute_draw_position},
};

/// The nested sets that are tested, as upper bounds on the frozen model's predicted HTER.
const HTER_THRESHOLDS: [f32; ALPHAS.len()] = [MAX_PREDICTED_HTER as f32, 0.3, 0.2, 0.14, 0.08];
/// Approval pauses when the open audits exceed a quarter of the completed ones, clamped to this
/// range.
const MIN_OPEN_AUDIT_LIMIT: usize = 10;
const MAX_OPEN_AUDIT_LIMIT: usize = 50;
/// These limits bound memory use.
const MAX_TRACKED_AUDITS: usize = 200;
const MAX_TRACKED_STRATA: usize = 10_000;
const MAX_CACHED_STATES: usize = 32;

/// The audits that this process has requested and that have no post-edit yet, by stratum key.
#[derive(Debug, Default)]
pub struct PendingAudits(Mutex<HashMap<Key, OpenAudits>>);

#[derive(Debug)]
struct OpenAudits {
    version_keys: Vec<Key>,
    last_request_time: Instant,
}

/// The sequential tests of one stratum for one combination of criteria, engine and domain, after
/// the first `record_count` records.
#[derive(Debug)]
struct StreamState {
    criteria: ApprovalCriteria,
    engine_domain_key: Key,
    record_count: usize,
    last_audit_microseconds: i64,
    tests: [StreamTest; HTER_THRESHOLDS.len()],
    post_edited_versions: HashSet<Key>,
    /// Each audited version key, with whether a post-edit of it exceeded the tolerance.
    audits: HashSet<(Key, bool)>,
    failure_count: usize,
}

/// Caches the test states, so that appended records are processed incrementally. Any other change
/// to the records must reset the cache.
#[derive(Debug, Default)]
pub(super) struct StreamCache(Mutex<Vec<StreamState>>);

impl Clone for StreamCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

fn is_drawn(draw_key: Key, criteria: ApprovalCriteria) -> bool {
    compute_draw_position(draw_key, 0) < criteria.get_stream_audit_fraction()
}

impl StreamState {
    fn new(criteria: ApprovalCriteria, engine_domain_key: Key) -> Self {
        Self {
            criteria,
            engine_domain_key,
            record_count: 0,
            last_audit_microseconds: i64::MIN,
            tests: ALPHAS.map(|alpha| StreamTest::new(criteria.max_risk, alpha)),
            post_edited_versions: HashSet::new(),
            audits: HashSet::new(),
            failure_count: 0,
        }
    }

    /// Adds the new audits among `records` to the tests, in timestamp order. Restarts from the
    /// first record if a new audit precedes a processed one.
    fn read_records(&mut self, records: &[AuditRecord]) {
        let new_records = &records[self.record_count..];
        let mut audits = Vec::from_iter(new_records.iter().filter(|record| {
            record.engine_domain_key == self.engine_domain_key
                && record.is_approvable()
                && is_drawn(record.draw_key, self.criteria)
        }));
        audits.sort_by_key(|record| record.timestamp_microseconds);
        if audits
            .first()
            .is_some_and(|record| record.timestamp_microseconds < self.last_audit_microseconds)
        {
            *self = Self::new(self.criteria, self.engine_domain_key);
            return self.read_records(records);
        }
        self.post_edited_versions.extend(new_records.iter().map(|record| record.mt_version_key));
        self.record_count = records.len();
        for record in audits {
            self.observe_audit(record);
        }
    }

    fn observe_audit(&mut self, record: &AuditRecord) {
        let is_failure = record.exceeds_tolerance(self.criteria);
        self.last_audit_microseconds = record.timestamp_microseconds;
        if !self.audits.insert((record.mt_version_key, is_failure)) {
            return;
        }
        self.failure_count += usize::from(is_failure);
        let mut has_lost_certification = false;
        for (test, _) in self
            .tests
            .iter_mut()
            .zip(HTER_THRESHOLDS)
            .filter(|(_, threshold)| record.frozen_hter <= *threshold)
        {
            let was_certified = test.is_certified();
            has_lost_certification |= test.observe_trial(is_failure) && was_certified;
        }
        // A smaller set has observed fewer of the failures, which does not make it safer.
        if has_lost_certification {
            for test in self.tests.iter_mut().filter(|test| test.is_certified()) {
                test.restart();
            }
        }
    }

    fn decide_segment(
        &self,
        keys: SegmentKeys,
        frozen_hter: f32,
        pending_audits: &PendingAudits,
    ) -> ApprovalDecision {
        if self.post_edited_versions.contains(&keys.version_key) {
            return ApprovalDecision::AlreadyPostEdited;
        }
        let is_audit = is_drawn(keys.draw_key, self.criteria);
        let open_audit_count =
            pending_audits.update_stratum(keys, is_audit, &self.post_edited_versions);
        let certified_threshold = self
            .tests
            .iter()
            .zip(HTER_THRESHOLDS)
            .find(|(test, _)| test.is_certified())
            .map(|(_, threshold)| threshold);
        match certified_threshold {
            _ if is_audit => ApprovalDecision::Audit { original_mt_hash: None },
            None => ApprovalDecision::StreamUncertified {
                audit_count: self.audits.len(),
                failure_count: self.failure_count,
            },
            Some(threshold) if frozen_hter > threshold => ApprovalDecision::OutsideCertifiedSet,
            Some(_)
                if open_audit_count
                    > (self.audits.len() / 4).clamp(MIN_OPEN_AUDIT_LIMIT, MAX_OPEN_AUDIT_LIMIT) =>
            {
                ApprovalDecision::StreamPaused(open_audit_count)
            }
            Some(_) => ApprovalDecision::Approve,
        }
    }
}

impl PendingAudits {
    /// Removes the stratum's completed audits, adds the segment if `is_audit`, and returns the
    /// number of open audits.
    fn update_stratum(
        &self,
        keys: SegmentKeys,
        is_audit: bool,
        post_edited_versions: &HashSet<Key>,
    ) -> usize {
        let mut strata = self.0.lock().expect("the pending audits mutex is not poisoned");
        if strata.len() >= MAX_TRACKED_STRATA && !strata.contains_key(&keys.stratum_key) {
            let oldest_key = strata
                .iter()
                .min_by_key(|(_, audits)| audits.last_request_time)
                .map(|(&key, _)| key);
            strata.retain(|&key, _| Some(key) != oldest_key);
        }
        let now = Instant::now();
        let audits = strata
            .entry(keys.stratum_key)
            .or_insert(OpenAudits { version_keys: Vec::new(), last_request_time: now });
        audits.last_request_time = now;
        audits.version_keys.retain(|key| !post_edited_versions.contains(key));
        if is_audit
            && audits.version_keys.len() < MAX_TRACKED_AUDITS
            && !audits.version_keys.contains(&keys.version_key)
        {
            audits.version_keys.push(keys.version_key);
        }
        audits.version_keys.len()
    }

    /// Returns the decision for an approvable `segment`.
    pub(super) fn decide_segment(
        &self,
        evidence: &AuditEvidence,
        segment: &Segment,
        frozen_hter: f32,
        criteria: ApprovalCriteria,
    ) -> ApprovalDecision {
        let keys = SegmentKeys::new(segment);
        let Some(stratum) = evidence.get_stratum(keys.stratum_key) else {
            return StreamState::new(criteria, keys.engine_domain_key).decide_segment(
                keys,
                frozen_hter,
                self,
            );
        };
        let mut states =
            stratum.stream_cache.0.lock().expect("the stream cache mutex is not poisoned");
        let index = states
            .iter()
            .position(|state| {
                state.criteria == criteria && state.engine_domain_key == keys.engine_domain_key
            })
            .unwrap_or_else(|| {
                states.truncate(MAX_CACHED_STATES - 1);
                states.insert(0, StreamState::new(criteria, keys.engine_domain_key));
                0
            });
        states[index].read_records(&stratum.records);
        states[index].decide_segment(keys, frozen_hter, self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::approval::fixtures::{CRITERIA, create_keys};

    /// Iterates over segments that are all drawn for an audit, or all not drawn.
    fn iter_segments(is_audit: bool) -> impl Iterator<Item = SegmentKeys> {
        (0..).map(create_keys).filter(move |keys| is_drawn(keys.draw_key, CRITERIA) == is_audit)
    }

    /// Returns the state after `success_count` passed audits, followed by `failure_count` failed ones.
    fn create_state(success_count: usize, failure_count: usize) -> StreamState {
        let mut records = Vec::new();
        for (index, keys) in iter_segments(true).take(success_count + failure_count).enumerate() {
            let strict_hter = if index < success_count { 0.0 } else { 0.5 };
            records.push(AuditRecord::from_outcome(keys, strict_hter));
        }
        let mut state = StreamState::new(CRITERIA, create_keys(0).engine_domain_key);
        state.read_records(&records);
        state
    }

    fn decide_undrawn_segment(
        state: &StreamState,
        pending_audits: &PendingAudits,
    ) -> ApprovalDecision {
        state.decide_segment(iter_segments(false).next().unwrap(), 0.05, pending_audits)
    }

    #[test]
    fn passed_audits_certify_stream() {
        let pending_audits = PendingAudits::default();
        assert_eq!(
            decide_undrawn_segment(&create_state(5, 0), &pending_audits),
            ApprovalDecision::StreamUncertified { audit_count: 5, failure_count: 0 }
        );
        assert_eq!(
            decide_undrawn_segment(&create_state(100, 0), &pending_audits),
            ApprovalDecision::Approve
        );
    }

    #[test]
    fn consecutive_failures_revoke_certification() {
        assert_eq!(
            decide_undrawn_segment(&create_state(100, 10), &PendingAudits::default()),
            ApprovalDecision::StreamUncertified { audit_count: 110, failure_count: 10 }
        );
    }

    #[test]
    fn too_many_open_audits_pause_approval() {
        let state = create_state(100, 0);
        let pending_audits = PendingAudits::default();
        for keys in iter_segments(true).skip(100).take(26) {
            assert_eq!(
                state.decide_segment(keys, 0.05, &pending_audits),
                ApprovalDecision::Audit { original_mt_hash: None }
            );
        }
        assert_eq!(
            decide_undrawn_segment(&state, &pending_audits),
            ApprovalDecision::StreamPaused(26)
        );
    }
}
