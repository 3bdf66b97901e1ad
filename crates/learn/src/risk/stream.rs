//! The sequential test for a stream of trials. A CUSUM detector (Page, 1954) restarts it when the
//! failure rate rises.

use super::Capital;

/// Each bet's capital is capped at this multiple of the threshold, so that a slow decline is
/// detected in time.
const MAX_CAPITAL_RATIO: f64 = 200.0;
/// The CUSUM likelihood ratio that raises the alarm. While the rate is within `max_risk`, the mean
/// number of trials before a false alarm exceeds this value.
const ALARM_RATIO: f64 = 200.0;

/// The state of the sequential test.
#[derive(Clone, Copy, Debug)]
pub struct StreamTest {
    max_risk: f64,
    alpha: f64,
    restart_count: u32,
    capital: Capital,
    cusum_ratio: f64,
}

impl StreamTest {
    /// Creates a test that wrongly certifies `max_risk` with probability at most `alpha`.
    pub fn new(max_risk: f64, alpha: f64) -> Self {
        Self { max_risk, alpha, restart_count: 0, capital: Capital::default(), cusum_ratio: 1.0 }
    }

    /// Computes the capital needed to certify. The first attempt spends 0.8 α, and the k-th restart
    /// 0.2 α / (k (k + 1)).
    fn compute_threshold(&self) -> f64 {
        let restart_count = f64::from(self.restart_count);
        let alpha_fraction = if self.restart_count == 0 {
            0.8
        } else {
            0.2 / (restart_count * (restart_count + 1.0))
        };
        (alpha_fraction * self.alpha).recip()
    }

    /// Whether `max_risk` is currently certified.
    pub fn is_certified(&self) -> bool {
        self.capital.compute_total() >= self.compute_threshold()
    }

    /// Discards all trials and starts the next attempt.
    pub fn restart(&mut self) {
        *self =
            Self { restart_count: self.restart_count + 1, ..Self::new(self.max_risk, self.alpha) };
    }

    /// Adds one trial. Returns whether it raised the alarm, which restarts the test.
    pub fn observe_trial(&mut self, is_failure: bool) -> bool {
        self.capital.settle_bets(f64::from(is_failure), self.max_risk);
        let max_log_capital = (MAX_CAPITAL_RATIO * self.compute_threshold()).ln();
        self.capital.0 = self.capital.0.map(|log_capital| log_capital.min(max_log_capital));
        let raised_risk =
            (3.0 * self.max_risk).max(self.max_risk + 0.15).min(self.max_risk.midpoint(1.0));
        let ratio = if is_failure {
            raised_risk / self.max_risk
        } else {
            (1.0 - raised_risk) / (1.0 - self.max_risk)
        };
        self.cusum_ratio = (self.cusum_ratio * ratio).max(1.0);
        let is_alarm = self.cusum_ratio > ALARM_RATIO;
        if is_alarm {
            self.restart();
        }
        is_alarm
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

    use super::*;

    fn is_ever_certified(failure_rate: f64, seed: u64) -> bool {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut test = StreamTest::new(0.1, 0.1);
        (0..2_000).any(|_| {
            test.observe_trial(rng.random_bool(failure_rate));
            test.is_certified()
        })
    }

    #[test]
    fn rate_just_above_risk_is_rarely_certified_when_checked_after_every_trial() {
        assert!((0..300).filter(|&seed| is_ever_certified(0.101, seed)).count() < 30);
    }

    #[test]
    fn low_rate_is_always_certified() {
        assert!((0..100).all(|seed| is_ever_certified(0.04, seed)));
    }

    #[test]
    fn five_failures_end_long_certificate() {
        let mut test = StreamTest::new(0.1, 0.05);
        for _ in 0..5_000 {
            test.observe_trial(false);
        }
        assert!(test.is_certified());
        assert!((0..5).any(|_| test.observe_trial(true)));
        assert!(!test.is_certified());
    }
}
