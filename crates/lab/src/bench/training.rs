//! Benchmarks training, and scoring with the trained model. The peer for `search` receives a CSV
//! file without a header: each row's fold, label and features.

use std::{fs, path::Path, time::Instant};

use anyhow::{Context, Result};
use editcast_formats::OutputStream;
use editcast_lab::{mlqe, read_records, synthetic, write_records};
use editcast_learn::{
    batch::{EnsembleChoice, SearchConfig, SearchData, search_models},
    metrics::compute_pearson,
};
use editcast_record::Feedback;
use editcast_tensor::Matrix;

use super::BenchmarkRunner;

/// Writes the training split of `pair` and its corpus, and returns the rows.
fn write_training_inputs(
    runner: &BenchmarkRunner,
    data_directory: &Path,
    pair: &str,
) -> Result<Vec<Feedback>> {
    let rows = Vec::from_iter(
        mlqe::read_split(&data_directory.join("mlqe-pe"), pair, "train")?
            .into_iter()
            .map(|entry| entry.tokenized_feedback),
    );
    write_records(OutputStream::create(&runner.resolve_path("rows.jsonl"))?, rows.clone())?;
    fs::write(
        runner.resolve_path("corpus.gz"),
        fs::read(data_directory.join(format!("corpora/{pair}.tsv.gz")))?,
    )?;
    Ok(rows)
}

pub(super) fn run_suite(runner: &BenchmarkRunner, data_directory: &Path) -> Result<()> {
    let rows = write_training_inputs(runner, data_directory, "en-de")?;
    runner.time_editcast(
        "train",
        rows.len(),
        1,
        "train rows.jsonl --label da --corpus corpus.gz -o da.model",
    )?;
    for row_count in [1, 20_000] {
        write_records(
            OutputStream::create(&runner.resolve_path("job.jsonl"))?,
            synthetic::generate_rows(&rows, 1, 0).take(row_count),
        )?;
        runner.time_editcast(
            &format!("score {row_count}"),
            row_count,
            3,
            "score job.jsonl --model da.model",
        )?;
    }
    let real_rows = read_records(&data_directory.join("streams/wmt-ape-it-en-de.jsonl.gz"))?;
    let synthetic_rows = synthetic::generate_rows(&real_rows, 1000, 0);
    write_records(
        OutputStream::create(&runner.resolve_path("many.jsonl"))?,
        synthetic_rows.take(200_000),
    )?;
    runner.time_editcast("train on 200,000", 200_000, 1, "train many.jsonl -o many.model")
}

pub(super) fn run_search_suite(runner: &BenchmarkRunner, data_directory: &Path) -> Result<()> {
    let row_count = write_training_inputs(runner, data_directory, "ro-en")?.len();
    runner.time_editcast(
        "features",
        row_count,
        1,
        "features rows.jsonl --set surface,mtpps --corpus corpus.gz -o features.jsonl",
    )?;
    let rows = read_records(&runner.resolve_path("features.jsonl"))?;
    let features = Matrix::from_iter(
        rows.iter().map(|row| row.segment.features.iter().map(|(_, value)| *value as f32)),
    );
    let labels = Vec::from_iter(rows.iter().map(|row| row.labels["da"]));
    let folds = Vec::from_iter((0..row_count).map(|row_index| (row_index % 5) as u8));

    let queries = Matrix::default();
    let search_data =
        SearchData { features: &features, labels: &labels, folds: &folds, queries: &queries };
    let start_time = Instant::now();
    let search_result = search_models(
        &search_data,
        &SearchConfig { is_exhaustive: true, ..SearchConfig::default() },
        0,
        None,
    )
    .context("the search fitted no candidate")?;
    let elapsed_seconds = start_time.elapsed().as_secs_f64();
    println!(
        "| search, {} features | {elapsed_seconds:.3} | {:.0} | |",
        features.column_count(),
        row_count as f64 / elapsed_seconds
    );

    let format_line = |row_index: usize| {
        let values =
            String::from_iter(features.row(row_index).iter().map(|value| format!(",{value}")));
        format!("{},{}{values}\n", folds[row_index], labels[row_index])
    };
    fs::write(
        runner.resolve_path("search.csv"),
        String::from_iter((0..row_count).map(format_line)),
    )?;
    runner.time_peer("search", row_count, 1, &["search.csv"])?;
    println!("\n| Candidate | r out of fold |\n|---|--:|");
    for entry in search_result.entries.iter().filter(|entry| entry.kind == EnsembleChoice::Single) {
        println!("| {} | {:.4} |", entry.name, compute_pearson(&entry.out_of_fold, &labels));
    }
    Ok(())
}
