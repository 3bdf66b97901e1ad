//! Benchmarks scoring and learning with no workspace, a small one and a large one.

use std::path::Path;

use anyhow::Result;
use editcast_formats::OutputStream;
use editcast_lab::{read_records, synthetic, write_records};

use super::BenchmarkRunner;

const LARGE_ROW_COUNT: usize = 1_000_000;
const CORRECTED_JOB_SIZE: usize = 2_000;
const JOB_SIZE: usize = 100_000;

pub(super) fn run_suite(runner: &BenchmarkRunner, data_directory: &Path) -> Result<()> {
    let mut real_rows = read_records(&data_directory.join("streams/wmt-ape-it-en-de.jsonl.gz"))?;
    real_rows.extend(read_records(&data_directory.join("streams/iwslt-ted.jsonl.gz"))?);
    let files = [
        ("small", 5_000, 100),
        ("million", LARGE_ROW_COUNT, 10_000),
        ("job", JOB_SIZE, 10_000),
        ("one", 1, 100),
        ("other", 1, 100),
    ];
    for (seed, (name, row_count, context_count)) in (0..).zip(files) {
        let rows = synthetic::generate_rows(&real_rows, context_count, seed).take(row_count);
        write_records(OutputStream::create(&runner.resolve_path(&format!("{name}.jsonl")))?, rows)?;
    }
    let mut new_job = Vec::from_iter(
        synthetic::generate_rows(&real_rows, 100, files.len() as u64).take(CORRECTED_JOB_SIZE),
    );
    for (index, row) in new_job.iter_mut().enumerate() {
        row.segment.id = Some(index.to_string());
        row.segment.context.job = Some("new".into());
    }
    write_records(OutputStream::create(&runner.resolve_path("new.jsonl"))?, new_job.clone())?;
    for row in &mut new_job {
        row.post_edit.clone_from(&row.segment.mt);
    }
    write_records(OutputStream::create(&runner.resolve_path("corrected.jsonl"))?, new_job)?;
    drop(real_rows);

    runner.time_editcast("`score` one segment, no workspace", 1, 21, "score one.jsonl")?;
    runner.time_editcast(
        "`score` a million, no workspace",
        LARGE_ROW_COUNT,
        1,
        "score million.jsonl",
    )?;
    runner.time_editcast(
        "`learn` 5,000 into a new workspace",
        5_000,
        1,
        "learn small.jsonl --workspace small.db",
    )?;
    runner.time_editcast(
        "`score` a million, small workspace",
        LARGE_ROW_COUNT,
        1,
        "score million.jsonl --workspace small.db",
    )?;
    runner.time_editcast(
        "`learn` a million into a new workspace",
        LARGE_ROW_COUNT,
        1,
        "learn million.jsonl --workspace large.db",
    )?;
    for size in ["small", "large"] {
        let time_command = |task_name: &str, item_count, run_count, command: &str| {
            runner.time_editcast(
                &format!("{task_name}, {size} workspace"),
                item_count,
                run_count,
                &format!("{command} --workspace {size}.db"),
            )
        };
        time_command("`score` one segment", 1, 11, "score one.jsonl")?;
        time_command("`score` 100,000", JOB_SIZE, 3, "score job.jsonl")?;
        time_command("`learn` one segment", 1, 1, "learn other.jsonl")?;
        time_command("`learn` a job of 2,000", CORRECTED_JOB_SIZE, 1, "learn new.jsonl")?;
        time_command("correct that job", CORRECTED_JOB_SIZE, 1, "learn corrected.jsonl")?;
        time_command("`learn` 100,000", JOB_SIZE, 1, "learn job.jsonl")?;
    }
    Ok(())
}
