//! Tests of the online learners: common checks, and comparisons with reference implementations.

mod common_checks;
mod multitask;
mod reference_kalman;
mod reference_pamtl;

use editcast_learn::online::{ContextMembership, OnlineExample};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

#[derive(Clone)]
struct SyntheticRow {
    features: Vec<f64>,
    contexts: [ContextMembership; 1],
    task: usize,
    label: f64,
}

impl SyntheticRow {
    fn as_example(&self) -> OnlineExample<'_> {
        OnlineExample {
            features: &self.features,
            contexts: &self.contexts,
            task: self.task as u64,
            ..OnlineExample::default()
        }
    }
}

/// Generates rows of related tasks, with three standardized features. Row `i` has task `i` until
/// all tasks have appeared.
fn generate_rows(task_count: usize) -> impl Iterator<Item = SyntheticRow> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(7);
    (0..).map(move |index| {
        let task = if index < task_count { index } else { rng.random_range(0..task_count) };
        let features = Vec::from_iter((0..3).map(|_| rng.random_range(-1.7..1.7)));
        let label = 0.4
            + 0.15 * features[0]
            + 0.1 * (task % 2) as f64 * features[1]
            + rng.random_range(-0.1..0.1);
        SyntheticRow {
            features,
            contexts: [ContextMembership {
                context: 1 + task as u64,
                has_random_slopes: true,
                strength: 1.0,
            }],
            task,
            label,
        }
    })
}
