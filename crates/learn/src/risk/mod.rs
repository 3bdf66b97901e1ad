//! Anytime-valid tests that a failure rate is at most `max_risk`.
//!
//! Each is a test by betting (Waudby-Smith and Ramdas, 2020 and 2024). If the true rate exceeds
//! `max_risk`, the capital is a supermartingale, so by Ville's inequality it ever reaches 1/α with
//! probability at most α.

mod sample;
mod stream;

pub use sample::{AuditSample, Draw};
pub use stream::StreamTest;

struct Bet {
    /// The fraction of the capital lost on a failure. The optimum is `1 - true rate / max_risk`.
    stake: f64,
    initial_capital: f64,
}

/// A mixture of bets, from the best for a rate just below `max_risk` to the best for no failures.
const BETS: [Bet; 4] = [
    Bet { stake: 0.2, initial_capital: 0.1 },
    Bet { stake: 0.45, initial_capital: 0.2 },
    Bet { stake: 0.7, initial_capital: 0.3 },
    Bet { stake: 0.95, initial_capital: 0.4 },
];

/// The logarithm of each bet's capital, relative to its initial capital.
#[derive(Clone, Copy, Debug, Default)]
struct Capital([f64; BETS.len()]);

impl Capital {
    /// Settles the bets on one trial, which fails with `null_probability` under the null
    /// hypothesis. `failure` is 1 or 0, or a rate in between for the expected growth.
    fn settle_bets(&mut self, failure: f64, null_probability: f64) {
        let odds = null_probability / (1.0 - null_probability).max(f64::EPSILON);
        for (log_capital, Bet { stake, .. }) in self.0.iter_mut().zip(BETS) {
            *log_capital += failure * (-stake).ln_1p() + (1.0 - failure) * (stake * odds).ln_1p();
        }
    }

    /// The continuous-time form of [`Self::settle_bets`], for an interval that has
    /// `null_failure_count` expected failures under the null hypothesis and ends in a trial with
    /// the outcome `failure`.
    fn settle_interval(&mut self, failure: f64, null_failure_count: f64) {
        for (log_capital, Bet { stake, .. }) in self.0.iter_mut().zip(BETS) {
            *log_capital += failure * (-stake).ln_1p() + stake * null_failure_count;
        }
    }

    fn compute_total(self) -> f64 {
        self.0
            .iter()
            .zip(BETS)
            .map(|(log_capital, bet)| bet.initial_capital * log_capital.exp())
            .sum()
    }
}
