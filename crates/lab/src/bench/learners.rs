//! Benchmarks the online learners in memory, on the PAMTL paper's 17 features: one prediction and
//! one update per row.

use std::{hint::black_box, path::Path, time::Instant};

use anyhow::Result;
use editcast_lab::read_records;
use editcast_learn::online::{
    AnyLearner, ContextMembership, LearnerParams, LearningMethod, OnlineExample, OnlineLearner,
};
use editcast_record::HTER;
use editcast_text::compute_key;

const ROW_COUNT: usize = 3_000_000;

pub(super) fn run_suite(data_directory: &Path) -> Result<()> {
    let rows = Vec::from_iter(
        read_records(&data_directory.join("pamtl/train.jsonl"))?.into_iter().map(|row| {
            let context = compute_key(&row.segment.context.domain.unwrap_or_default());
            let features = Vec::from_iter(row.segment.features.iter().map(|(_, value)| *value));
            (
                features,
                [ContextMembership { context, has_random_slopes: true, strength: 1.0 }],
                row.labels[HTER],
            )
        }),
    );
    for method in [
        LearningMethod::PaPooled,
        LearningMethod::PaPerTask,
        LearningMethod::PamtlLd,
        LearningMethod::PamtlVn,
        LearningMethod::Default,
    ] {
        let mut learner =
            AnyLearner::new(LearnerParams { rounds: 0, ..LearnerParams::from_method(method) });
        let start_time = Instant::now();
        for (features, contexts, label) in rows.iter().cycle().take(ROW_COUNT) {
            let example = OnlineExample {
                features,
                contexts,
                task: contexts[0].context,
                ..OnlineExample::default()
            };
            black_box(learner.predict(example));
            learner.learn(example, *label);
        }
        let elapsed_seconds = start_time.elapsed().as_secs_f64();
        println!(
            "| `{method}` | {elapsed_seconds:.3} | {:.0} | |",
            ROW_COUNT as f64 / elapsed_seconds
        );
    }
    Ok(())
}
