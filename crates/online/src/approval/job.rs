//! Approval of a complete job: a random sample of its segments is audited, and certifies the rest.
//!
//! The candidates and the sample depend only on the job's text and the frozen model, never on the
//! online state. They therefore stay the same while audits are learned.

use std::collections::{HashMap, HashSet};

use editcast_learn::risk::{AuditSample, Draw};
use editcast_model::ScoredSegment;
use editcast_record::{HTER, PredictionToken, Segment, SegmentStatus, collect_flags};
use editcast_text::Key;

use super::{
    ALPHAS, ApprovalCriteria, AuditEvidence, DecisionPolicy, check_text,
    decision::ApprovalDecision,
    evidence::AuditRecord,
    keys::{SegmentKeys, compute_draw_position},
};

/// The nested sets that are tested, as fractions of the approvable segments in order of ascending
/// predicted HTER.
const SET_FRACTIONS: [f64; ALPHAS.len()] = [1.0, 0.75, 0.5, 0.25, 0.1];

/// The properties of one scored segment that a [`JobPlan`] depends on.
#[derive(Clone, Copy, Debug)]
pub struct ApprovalCandidate {
    keys: SegmentKeys,
    frozen_hter: f32,
    is_open: bool,
    has_approvable_text: bool,
    /// The MT hash from the segment's receipt, if a previous run drew it for an audit.
    audited_mt_hash: Option<u32>,
}

/// The decision for each approvable segment of one or more jobs, by version key.
#[derive(Clone, Debug, Default)]
pub struct JobPlan(HashMap<Key, ApprovalDecision>);

/// A segment of the population that the audit samples.
#[derive(Clone, Copy)]
struct PopulationMember {
    version_key: Key,
    /// The version key before any edit.
    original_version_key: Key,
    draw_key: Key,
    draw_position: f64,
    frozen_hter: f32,
    /// Whether the post-edit exceeds the tolerance; `None` without a post-edit.
    outcome: Option<bool>,
}

/// One of the nested sets, with the audits that it still needs.
struct SetPlan {
    /// Sorted by `draw_position`.
    members: Vec<PopulationMember>,
    audit_count: usize,
    /// The number of members that are approved if the audits pass.
    approvable_count: usize,
}

impl ApprovalCandidate {
    /// Creates the input of [`crate::Estimator::plan_approval`] for `segment`. `scored_segment` is
    /// the model's prediction, and `receipt` is from a previous run, if any.
    pub fn new(
        segment: &Segment,
        scored_segment: Option<ScoredSegment>,
        status: SegmentStatus,
        receipt: Option<PredictionToken>,
        policy: &DecisionPolicy,
    ) -> Self {
        let frozen_hter = scored_segment
            .as_ref()
            .and_then(|scored_segment| Some(scored_segment.prediction.find_label(HTER)?.value));
        let mut findings =
            scored_segment.map_or(Vec::new(), |scored_segment| scored_segment.findings);
        findings.extend(policy.check_terminology(segment));
        let is_flagged = !collect_flags(&findings).is_empty();
        Self {
            audited_mt_hash: receipt.and_then(|receipt| receipt.audited_mt_hash),
            ..Self::from_prediction(segment, status, frozen_hter, is_flagged)
        }
    }

    /// Creates a candidate from the stored results of an earlier estimate, without running the model.
    pub fn from_prediction(
        segment: &Segment,
        status: SegmentStatus,
        frozen_hter: Option<f64>,
        is_flagged: bool,
    ) -> Self {
        Self {
            keys: SegmentKeys::new(segment),
            frozen_hter: frozen_hter.unwrap_or(1.0) as f32,
            is_open: status == SegmentStatus::Open,
            has_approvable_text: !is_flagged && check_text(segment, &[], frozen_hter).is_ok(),
            audited_mt_hash: None,
        }
    }
}

impl PopulationMember {
    fn from_record(record: &AuditRecord, criteria: ApprovalCriteria) -> Self {
        Self {
            version_key: record.mt_version_key,
            original_version_key: record.mt_version_key,
            draw_key: record.draw_key,
            draw_position: 0.0,
            frozen_hter: record.frozen_hter,
            outcome: Some(record.exceeds_tolerance(criteria)),
        }
    }

    /// Returns `None` if `candidate` is not approvable. A post-edited candidate remains a member,
    /// with its properties from before the edit.
    fn from_candidate(
        candidate: &ApprovalCandidate,
        record: Option<&AuditRecord>,
        criteria: ApprovalCriteria,
    ) -> Option<Self> {
        let version_key = candidate.keys.version_key;
        if let Some(record) = record.filter(|record| record.mt_version_key != version_key) {
            return record
                .is_approvable()
                .then(|| Self { version_key, ..Self::from_record(record, criteria) });
        }
        (candidate.has_approvable_text && (candidate.is_open || record.is_some())).then(|| Self {
            version_key,
            original_version_key: version_key,
            draw_key: candidate.keys.draw_key,
            draw_position: 0.0,
            frozen_hter: candidate.frozen_hter,
            outcome: record.map(|record| record.exceeds_tolerance(criteria)),
        })
    }
}

/// The audit records that apply to the candidates of one stratum.
struct MatchedRecords<'a> {
    /// By the candidate's version key. Among several records, a failure takes precedence.
    records_by_version: HashMap<Key, &'a AuditRecord>,
    /// Failures whose segments are not among the candidates, but which were delivered with the
    /// candidates' successes, or after them in a delivery without successes. Without these,
    /// removing the failed audits from a job would certify it.
    removed_failures: Vec<&'a AuditRecord>,
}

impl<'a> MatchedRecords<'a> {
    fn new(
        records: &'a [AuditRecord],
        candidates: &[&ApprovalCandidate],
        criteria: ApprovalCriteria,
    ) -> Self {
        let version_keys = HashSet::<Key>::from_iter(
            candidates.iter().map(|candidate| candidate.keys.version_key),
        );
        let mut records_by_version = HashMap::<Key, &AuditRecord>::new();
        let mut removed_failures = Vec::new();
        // Per delivery: successes among the candidates minus successes outside them.
        let mut success_margins = HashMap::<i64, i64>::new();
        for record in records {
            let mut is_matched = false;
            // The job may be scored again with the audits' post-edits as its targets.
            for key in [record.mt_version_key, record.post_edit_version_key]
                .into_iter()
                .filter(|key| version_keys.contains(key))
            {
                let compute_rank = |record: &AuditRecord| {
                    (
                        record.exceeds_tolerance(criteria),
                        record.mt_version_key == key,
                        record.mt_version_key,
                    )
                };
                let best_record = records_by_version.entry(key).or_insert(record);
                if compute_rank(record) > compute_rank(best_record) {
                    *best_record = record;
                }
                is_matched = true;
            }
            if !record.exceeds_tolerance(criteria) {
                *success_margins.entry(record.delivery_number).or_default() +=
                    if is_matched { 1 } else { -1 };
            } else if !is_matched && record.is_approvable() {
                removed_failures.push(record);
            }
        }
        let matching_deliveries = success_margins.iter().filter(|(_, margin)| **margin > 0);
        let first_delivery_number = matching_deliveries.map(|(&number, _)| number).min();
        removed_failures.retain(|record| match success_margins.get(&record.delivery_number) {
            Some(&margin) => margin > 0,
            None => first_delivery_number.is_some_and(|number| number < record.delivery_number),
        });
        Self { records_by_version, removed_failures }
    }
}

/// Returns the population in order of ascending predicted HTER.
fn list_members(
    candidates: &[&ApprovalCandidate],
    records: &MatchedRecords,
    criteria: ApprovalCriteria,
) -> Vec<PopulationMember> {
    let create_member = |candidate: &&ApprovalCandidate| {
        PopulationMember::from_candidate(
            candidate,
            records.records_by_version.get(&candidate.keys.version_key).copied(),
            criteria,
        )
    };
    let mut members = Vec::from_iter(candidates.iter().filter_map(create_member));
    members.extend(
        records
            .removed_failures
            .iter()
            .map(|record| PopulationMember::from_record(record, criteria)),
    );
    // Repeats are drawn independently, since the risk is a fraction of segments and not of distinct
    // texts.
    members.sort_unstable_by_key(|member| (member.draw_key, member.original_version_key));
    for repeats in members.chunk_by_mut(|a, b| a.draw_key == b.draw_key) {
        for (repeat_index, member) in (0..).zip(repeats) {
            member.draw_position = compute_draw_position(member.draw_key, repeat_index);
        }
    }
    members.sort_by(|a, b| {
        a.frozen_hter
            .total_cmp(&b.frozen_hter)
            .then(a.original_version_key.cmp(&b.original_version_key))
    });
    members
}

/// Plans the audit of the `fraction` of `population` with the lowest predicted HTER, at
/// significance level `alpha`. Returns `None` if that set cannot be certified.
fn plan_set(
    population: &[PopulationMember],
    fraction: f64,
    alpha: f64,
    criteria: ApprovalCriteria,
) -> Option<SetPlan> {
    let last_index = ((fraction * population.len() as f64) as usize).checked_sub(1)?;
    let repeat_count = population[last_index..]
        .iter()
        .take_while(|member| {
            member.original_version_key == population[last_index].original_version_key
        })
        .count();
    let mut members = population[..last_index + repeat_count].to_vec();
    members.sort_by(|a, b| a.draw_position.total_cmp(&b.draw_position));
    let draws = Vec::from_iter(
        members
            .iter()
            .map(|member| Draw { position: member.draw_position, outcome: member.outcome }),
    );
    let sample = AuditSample::new(&draws, criteria.max_risk, alpha);
    let min_audit_count = sample.estimate_min_audits()?;
    let round_size =
        if min_audit_count == 0 { 0 } else { sample.choose_round_size(min_audit_count) };
    let required_draw_count =
        (criteria.min_audit_fraction.unwrap_or(0.0) * draws.len() as f64).ceil() as usize;
    let required_audit_count =
        draws[..required_draw_count].iter().filter(|draw| draw.outcome.is_none()).count();
    Some(SetPlan {
        audit_count: round_size.max(required_audit_count),
        approvable_count: sample.unknown_count() - min_audit_count.max(required_audit_count),
        members,
    })
}

/// Returns the decision for a `population` of which no set can be certified.
fn explain_uncertified(population: &[PopulationMember]) -> ApprovalDecision {
    let open_members = population.iter().filter(|member| member.outcome.is_none());
    let sample_end_position =
        open_members.clone().map(|member| member.draw_position).fold(1.0, f64::min);
    let count_failures = |max_position: f64| {
        let outcomes = population
            .iter()
            .filter(|member| member.draw_position < max_position)
            .filter_map(|member| member.outcome);
        let failure_count = outcomes.clone().filter(|&is_failure| is_failure).count();
        (failure_count > 0)
            .then(|| ApprovalDecision::AuditFailed { audit_count: outcomes.count(), failure_count })
    };
    // The random sample gives the unbiased failure rate. If it has no failure, the post-edits
    // outside it are the cause.
    count_failures(sample_end_position)
        .or_else(|| count_failures(1.0))
        .unwrap_or(ApprovalDecision::TooFewSegments(open_members.count()))
}

impl JobPlan {
    pub(crate) fn new(
        evidence: &AuditEvidence,
        candidates: &[ApprovalCandidate],
        criteria: ApprovalCriteria,
    ) -> Self {
        let mut candidates = Vec::from_iter(candidates);
        candidates.sort_by_key(|candidate| (candidate.keys.job_key, candidate.keys.stratum_key));
        let mut plan = Self::default();
        for job_candidates in candidates.chunk_by(|a, b| a.keys.job_key == b.keys.job_key) {
            let strata = Vec::from_iter(
                job_candidates.chunk_by(|a, b| a.keys.stratum_key == b.keys.stratum_key),
            );
            for stratum in &strata {
                let records = evidence
                    .get_stratum(stratum[0].keys.stratum_key)
                    .map_or(&[][..], |evidence| &evidence.records);
                // Bonferroni correction over the language pairs, so that the guarantee also holds
                // for the whole job.
                plan.add_stratum(stratum, records, criteria, (strata.len() as f64).recip());
            }
        }
        plan
    }

    fn add_stratum(
        &mut self,
        candidates: &[&ApprovalCandidate],
        records: &[AuditRecord],
        criteria: ApprovalCriteria,
        alpha_fraction: f64,
    ) {
        let records = MatchedRecords::new(records, candidates, criteria);
        let population = list_members(candidates, &records, criteria);
        let set_plans = SET_FRACTIONS.into_iter().zip(ALPHAS).filter_map(|(fraction, alpha)| {
            plan_set(&population, fraction, alpha_fraction * alpha, criteria)
        });
        let best_plan = set_plans.rev().max_by_key(|plan| plan.approvable_count);

        let mut audit_keys = HashSet::new();
        let decision = if let Some(best_plan) = &best_plan {
            let open_members = best_plan.members.iter().filter(|member| member.outcome.is_none());
            audit_keys
                .extend(open_members.take(best_plan.audit_count).map(|member| member.version_key));
            // An audited segment that was edited but not yet learned may have left the population
            // because its MT is bad, so its audit stays required.
            let drawn_keys = candidates
                .iter()
                .filter(|candidate| candidate.audited_mt_hash.is_some())
                .map(|candidate| candidate.keys.version_key);
            audit_keys
                .extend(drawn_keys.filter(|key| !records.records_by_version.contains_key(key)));
            match candidates
                .iter()
                .filter(|candidate| audit_keys.contains(&candidate.keys.version_key))
                .count()
            {
                0 => ApprovalDecision::OutsideCertifiedSet,
                audit_count => ApprovalDecision::AwaitingAudits(audit_count),
            }
        } else {
            explain_uncertified(&population)
        };
        self.0.extend(population.iter().map(|member| (member.version_key, decision)));
        if let Some(best_plan) = best_plan
            && audit_keys.is_empty()
        {
            self.0.extend(
                best_plan
                    .members
                    .iter()
                    .map(|member| (member.version_key, ApprovalDecision::Approve)),
            );
        }
        self.0.extend(
            records
                .records_by_version
                .into_keys()
                .map(|key| (key, ApprovalDecision::AlreadyPostEdited)),
        );
        for candidate in
            candidates.iter().filter(|candidate| audit_keys.contains(&candidate.keys.version_key))
        {
            self.0.insert(
                candidate.keys.version_key,
                ApprovalDecision::Audit { original_mt_hash: candidate.audited_mt_hash },
            );
        }
    }

    /// Returns the decision for `segment`, or `None` if it is not approvable.
    pub fn get_decision(&self, segment: &Segment) -> Option<ApprovalDecision> {
        self.0.get(&SegmentKeys::new(segment).version_key).copied()
    }

    /// Whether the plan requires an audit of `segment`.
    pub fn requires_audit(&self, segment: &Segment) -> bool {
        matches!(self.get_decision(segment), Some(ApprovalDecision::Audit { .. }))
    }

    /// Whether the plan approves `segment`, provided that it is open.
    pub fn is_approved(&self, segment: &Segment) -> bool {
        self.get_decision(segment) == Some(ApprovalDecision::Approve)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::approval::fixtures::{CRITERIA, create_keys};

    fn create_candidates(segment_count: usize) -> Vec<ApprovalCandidate> {
        let create_candidate = |id| ApprovalCandidate {
            keys: create_keys(id),
            frozen_hter: 0.1,
            is_open: true,
            has_approvable_text: true,
            audited_mt_hash: None,
        };
        (0..segment_count).map(create_candidate).collect()
    }

    fn create_plan(candidates: &[ApprovalCandidate], records: &[AuditRecord]) -> JobPlan {
        let mut plan = JobPlan::default();
        plan.add_stratum(&Vec::from_iter(candidates), records, CRITERIA, 1.0);
        plan
    }

    fn count_decisions(plan: &JobPlan, expected: ApprovalDecision) -> usize {
        plan.0.values().filter(|&&decision| decision == expected).count()
    }

    /// Post-edits each required audit with `strict_hter`, until the plan requires no more.
    fn complete_audits(candidates: &[ApprovalCandidate], strict_hter: f32) -> JobPlan {
        let mut records = Vec::new();
        loop {
            let plan = create_plan(candidates, &records);
            let previous_record_count = records.len();
            for candidate in candidates {
                if let ApprovalDecision::Audit { .. } = plan.0[&candidate.keys.version_key] {
                    records.push(AuditRecord::from_outcome(candidate.keys, strict_hter));
                }
            }
            if records.len() == previous_record_count {
                return plan;
            }
        }
    }

    #[test]
    fn job_without_evidence_requires_audits_and_approves_nothing() {
        let plan = create_plan(&create_candidates(1_000), &[]);
        assert!(count_decisions(&plan, ApprovalDecision::Audit { original_mt_hash: None }) > 0);
        assert_eq!(count_decisions(&plan, ApprovalDecision::Approve), 0);
    }

    #[test]
    fn passed_audits_approve_all_unaudited_segments() {
        let plan = complete_audits(&create_candidates(1_000), 0.0);
        let audit_count = count_decisions(&plan, ApprovalDecision::AlreadyPostEdited);
        assert!(audit_count < 500, "{audit_count}");
        assert_eq!(count_decisions(&plan, ApprovalDecision::Approve), 1_000 - audit_count);
    }

    #[test]
    fn failed_audits_approve_nothing() {
        let plan = complete_audits(&create_candidates(1_000), 0.5);
        assert_eq!(count_decisions(&plan, ApprovalDecision::Approve), 0);
    }

    #[test]
    fn small_job_cannot_be_certified() {
        let plan = create_plan(&create_candidates(3), &[]);
        assert_eq!(count_decisions(&plan, ApprovalDecision::TooFewSegments(3)), 3);
    }

    #[test]
    fn failed_audit_counts_after_removal_from_job() {
        let candidates = create_candidates(1);
        let records = [
            AuditRecord::from_outcome(create_keys(0), 0.0),
            AuditRecord::from_outcome(create_keys(1), 0.5),
        ];
        let matched_records = MatchedRecords::new(&records, &Vec::from_iter(&candidates), CRITERIA);
        assert_eq!(matched_records.removed_failures.len(), 1);
    }
}
