//! Benchmarks the neural model on raw text of all seven pairs. The peer for `score` receives the
//! rows as JSON Lines.

use std::{fs, path::Path};

use anyhow::Result;
use editcast_formats::OutputStream;
use editcast_lab::{mlqe, write_records};

use super::BenchmarkRunner;

const ROW_COUNT: usize = 2000;

pub(super) fn run_suite(runner: &BenchmarkRunner, data_directory: &Path) -> Result<()> {
    let entries = mlqe::read_all_pairs(&data_directory.join("mlqe-pe"), "dev")?;
    let iter_sample = || (0..ROW_COUNT).map(|index| &entries[index * entries.len() / ROW_COUNT]);
    for (task_name, distinct_count, row_count) in [
        ("score one segment", 1, 1),
        ("score", ROW_COUNT, ROW_COUNT),
        ("score, each ten times", ROW_COUNT / 10, ROW_COUNT),
    ] {
        let rows = iter_sample()
            .step_by(ROW_COUNT / distinct_count)
            .cycle()
            .take(row_count)
            .map(mlqe::MlqeEntry::to_raw_feedback);
        write_records(OutputStream::create(&runner.resolve_path("job.jsonl"))?, rows)?;
        runner.time_editcast(
            task_name,
            row_count,
            if row_count == 1 { 5 } else { 1 },
            "score job.jsonl --model neural",
        )?;
        if distinct_count == ROW_COUNT {
            runner.time_peer("score", row_count, 1, &["job.jsonl"])?;
        }
    }
    write_records(
        OutputStream::create(&runner.resolve_path("rows.jsonl"))?,
        iter_sample().map(|entry| entry.tokenized_feedback.clone()),
    )?;
    fs::write(
        runner.resolve_path("one-epoch.toml"),
        "labels = ['hter', 'da']\nexperts = false\n[encoder]\nname = 'neural'\nepochs = 1\ndamaged = 0",
    )?;
    runner.time_editcast(
        "adapt for one epoch",
        ROW_COUNT,
        1,
        "train rows.jsonl --settings one-epoch.toml -o own.model",
    )
}
