//! Benchmarks TER on MLQE-PE. The peer receives the MT file and the post-edit file.

use std::{fs, path::Path};

use anyhow::Result;
use editcast_lab::mlqe;

use super::BenchmarkRunner;

pub(super) fn run_suite(runner: &BenchmarkRunner, data_directory: &Path) -> Result<()> {
    let mut mt = String::new();
    let mut post_edits = String::new();
    let mut pair_count = 0;
    for split in ["train", "dev", "test"] {
        for entry in mlqe::read_all_pairs(&data_directory.join("mlqe-pe"), split)? {
            mt += &(entry.tokenized_feedback.segment.mt.unwrap_or_default() + "\n");
            post_edits += &(entry.tokenized_feedback.post_edit.unwrap_or_default() + "\n");
            pair_count += 1;
        }
    }
    fs::write(runner.resolve_path("mt.txt"), mt)?;
    fs::write(runner.resolve_path("pe.txt"), post_edits)?;
    let command = "hter --mt mt.txt --post-edit pe.txt --threads 1";
    runner.time_editcast("`hter --tokenized`", pair_count, 7, &format!("{command} --tokenized"))?;
    runner.time_editcast(
        "`hter --tokenized --totals`",
        pair_count,
        7,
        &format!("{command} --tokenized --totals"),
    )?;
    runner.time_editcast("`hter`, finding the words itself", pair_count, 7, command)?;
    runner.time_peer("hter", pair_count, 7, &["mt.txt", "pe.txt"])
}
