//! The test for a finite population that is audited in random order, without replacement.
//!
//! It bounds the failure count of the whole population and subtracts the known failures. The result
//! therefore holds for the unaudited members, however the outcomes known out of order were
//! selected.
//!
//! Members may have been removed since the draw, so two forms of the test must both pass. The rank
//! form counts audits, and is valid if audited members were removed. The position form uses
//! [`Draw::position`], and is valid if unaudited members were removed.

use super::Capital;

/// The planned audit count is at most this value divided by `max_risk`.
const MAX_NULL_FAILURES: f64 = 100.0;
/// The planned audit count is at most this fraction of the unknown outcomes.
const MAX_AUDITED_FRACTION: f64 = 0.75;
/// The optimistic failure rate is this many standard errors below the observed one.
const OPTIMISM_Z_SCORE: f64 = 1.3;
/// The prior mean of the failure rate, as a fraction of `max_risk`.
const PRIOR_RISK_FRACTION: f64 = 0.2;
/// The pseudo-count of that prior.
const PRIOR_AUDIT_COUNT: f64 = 20.0;
/// Each round costs the user a round trip to a post-editor, so rounds have a minimum size.
const MIN_ROUND_SIZE: usize = 10;

/// One member of a population.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    /// Uniform in [0, 1), and independent of everything else.
    pub position: f64,
    /// Whether the member failed; `None` if unknown.
    pub outcome: Option<bool>,
}

/// A population in the order of its random draw.
pub struct AuditSample<'a> {
    draws: &'a [Draw],
    max_risk: f64,
    alpha: f64,
    failure_count: usize,
    unknown_count: usize,
}

impl<'a> AuditSample<'a> {
    /// Creates a test that wrongly certifies `max_risk` with probability at most `alpha`. `draws`
    /// must be sorted by position.
    pub fn new(draws: &'a [Draw], max_risk: f64, alpha: f64) -> Self {
        let count_outcomes =
            |expected| draws.iter().filter(|draw| draw.outcome == expected).count();
        Self {
            draws,
            max_risk,
            alpha,
            failure_count: count_outcomes(Some(true)),
            unknown_count: count_outcomes(None),
        }
    }

    /// The number of members with an unknown outcome.
    pub fn unknown_count(&self) -> usize {
        self.unknown_count
    }

    /// Returns the audit count and the failure count among the audits. Only draws before the first
    /// unknown outcome count, since a post-editor may have skipped a segment because it is bad.
    fn count_audits(&self) -> (usize, usize) {
        let audits = self.draws.iter().map_while(|draw| draw.outcome);
        audits.fold((0, 0), |(audit_count, failure_count), is_failure| {
            (audit_count + 1, failure_count + usize::from(is_failure))
        })
    }

    /// Whether the test would conclude that the population has fewer than `null_failure_count`
    /// failures, if the next `audit_count` unknown members failed at `failure_rate`.
    fn rejects_null(
        &self,
        null_failure_count: f64,
        mut audit_count: usize,
        failure_rate: f64,
    ) -> bool {
        let mut rank_capital = Capital::default();
        let mut position_capital = Capital::default();
        let mut remaining_failures = null_failure_count;
        let mut previous_position = 0.0;
        for (index, draw) in self.draws.iter().enumerate() {
            let hazard = ((1.0 - previous_position) / (1.0 - draw.position)).ln();
            let failure = match draw.outcome {
                Some(is_failure) => f64::from(is_failure),
                None if audit_count == 0 => {
                    position_capital.settle_interval(0.0, remaining_failures * hazard);
                    break;
                }
                None => {
                    audit_count -= 1;
                    failure_rate
                }
            };
            rank_capital.settle_bets(
                failure,
                (remaining_failures / (self.draws.len() - index) as f64).clamp(0.0, 1.0),
            );
            position_capital.settle_interval(failure, remaining_failures * hazard);
            remaining_failures -= failure;
            previous_position = draw.position;
        }
        rank_capital.compute_total().min(position_capital.compute_total()) >= self.alpha.recip()
    }

    /// Finds, to within 6%, the minimum number of further audits that certifies the unaudited
    /// members if the audits fail at `failure_rate`.
    fn find_audit_count(&self, failure_rate: f64) -> Option<usize> {
        let max_count = (MAX_AUDITED_FRACTION * self.unknown_count as f64)
            .min(MAX_NULL_FAILURES / self.max_risk) as usize;
        let counts = std::iter::successors(Some(0), |count| Some(count + 1 + count / 16));
        counts.take_while(|&count| count <= max_count).find(|&count| {
            let tolerated_count = (self.max_risk * (self.unknown_count - count) as f64).floor();
            let known_count = self.failure_count as f64 + failure_rate * count as f64;
            self.rejects_null(known_count + tolerated_count + 1.0, count, failure_rate)
        })
    }

    /// Estimates the further audits needed at an optimistic failure rate. Returns 0 if the
    /// unaudited members are certified, and `None` if certification is infeasible.
    pub fn estimate_min_audits(&self) -> Option<usize> {
        // If the test rejects even the known failure count, the sample is unrepresentative.
        if self.unknown_count == 0 || self.rejects_null(self.failure_count as f64, 0, 0.0) {
            return None;
        }
        let (audit_count, failure_count) = self.count_audits();
        // The lower bound of the Wilson score interval.
        let trial_count = audit_count as f64;
        let failures = failure_count as f64;
        let z_squared = OPTIMISM_Z_SCORE.powi(2);
        let margin = OPTIMISM_Z_SCORE
            * (failures * (trial_count - failures) / trial_count.max(1.0) + z_squared / 4.0).sqrt();
        self.find_audit_count(
            ((failures + z_squared / 2.0 - margin) / (trial_count + z_squared)).max(0.0),
        )
    }

    /// Chooses the number of audits to request next, given a positive result of
    /// [`Self::estimate_min_audits`].
    pub fn choose_round_size(&self, min_audit_count: usize) -> usize {
        let (audit_count, failure_count) = self.count_audits();
        let expected_rate = (failure_count as f64
            + PRIOR_AUDIT_COUNT * PRIOR_RISK_FRACTION * self.max_risk)
            / (audit_count as f64 + PRIOR_AUDIT_COUNT);
        // The rate is uncertain, so a round is capped at the larger of the audits so far and 1.5
        // times the audits needed without failures.
        let max_count =
            audit_count.max(self.find_audit_count(0.0).unwrap_or(min_audit_count) * 3 / 2);
        let round_size =
            self.find_audit_count(expected_rate).map_or(max_count, |count| count.min(max_count));
        round_size.max(MIN_ROUND_SIZE).min(min_audit_count.max(self.unknown_count / 2))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    #[derive(Clone, Copy)]
    struct SimulatedMember {
        position: f64,
        is_failure: bool,
        is_known: bool,
    }

    /// Creates an unaudited population, sorted by position.
    fn create_population(size: usize, failure_count: usize, seed: u64) -> Vec<SimulatedMember> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut members = Vec::from_iter((0..size).map(|index| SimulatedMember {
            position: rng.random(),
            is_failure: index < failure_count,
            is_known: false,
        }));
        members.sort_by(|a, b| a.position.total_cmp(&b.position));
        members
    }

    /// Audits in rounds with `max_risk` and `alpha` of 0.1. Returns the failure rate of the
    /// certified members, if any.
    fn run_audit(mut members: Vec<SimulatedMember>) -> Option<f64> {
        loop {
            let draws = Vec::from_iter(members.iter().map(|member| Draw {
                position: member.position,
                outcome: member.is_known.then_some(member.is_failure),
            }));
            let sample = AuditSample::new(&draws, 0.1, 0.1);
            let unknown_members = members.iter_mut().filter(|member| !member.is_known);
            match sample.estimate_min_audits()? {
                0 => {
                    return Some(
                        unknown_members.filter(|member| member.is_failure).count() as f64
                            / sample.unknown_count() as f64,
                    );
                }
                count => {
                    for member in unknown_members.take(sample.choose_round_size(count)) {
                        member.is_known = true;
                    }
                }
            }
        }
    }

    fn assert_risk_holds(create_members: impl Fn(u64) -> Vec<SimulatedMember>) {
        let violation_count =
            (0..200).filter(|&seed| run_audit(create_members(seed)) > Some(0.1)).count();
        assert!(violation_count <= 20, "{violation_count}");
    }

    fn estimate_for_outcomes(outcomes: &[Option<bool>]) -> Option<usize> {
        let create_draw = |(index, &outcome)| Draw {
            position: (index as f64 + 0.5) / outcomes.len() as f64,
            outcome,
        };
        AuditSample::new(&Vec::from_iter(outcomes.iter().enumerate().map(create_draw)), 0.1, 0.1)
            .estimate_min_audits()
    }

    #[test]
    fn risk_holds_for_rate_just_above_it() {
        assert_risk_holds(|seed| create_population(600, 61, seed));
    }

    #[test]
    fn risk_holds_when_most_successes_are_known_out_of_order() {
        assert_risk_holds(|seed| {
            let mut members = create_population(2_000, 40, seed);
            for (index, member) in
                members.iter_mut().filter(|member| !member.is_failure).enumerate()
            {
                member.is_known = index % 8 > 0;
            }
            members
        });
    }

    #[test]
    fn risk_holds_when_audited_members_were_removed() {
        assert_risk_holds(|seed| create_population(700, 85, seed).split_off(100));
    }

    #[test]
    fn risk_holds_beside_audits_of_removed_members() {
        assert_risk_holds(|seed| {
            let old_audits = create_population(1_500, 0, !seed).into_iter().take(60);
            let mut members = create_population(300, 36, seed);
            members.extend(old_audits.map(|member| SimulatedMember { is_known: true, ..member }));
            members.sort_by(|a, b| a.position.total_cmp(&b.position));
            members
        });
    }

    #[test]
    fn low_rate_is_always_certified() {
        assert!((0..200).all(|seed| run_audit(create_population(1_500, 30, seed)).is_some()));
    }

    #[test]
    fn skipped_audit_voids_later_ones() {
        let mut outcomes = [[Some(false); 100], [None; 100], [None; 100]].concat();
        assert_eq!(estimate_for_outcomes(&outcomes), Some(0));
        outcomes[3] = None;
        assert_eq!(estimate_for_outcomes(&outcomes), Some(1));
    }

    #[test]
    fn many_failures_outside_sample_revoke_certificate() {
        let outcomes = [[Some(false); 100], [None; 100], [None; 100], [Some(true); 100]].concat();
        assert_eq!(estimate_for_outcomes(&outcomes), None);
    }
}
