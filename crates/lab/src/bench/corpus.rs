//! Benchmarks the corpus tools. Peers receive the same tokens: the target text for `lm` and
//! `query`, and the pairs joined by ` ||| ` for `align`.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::Result;
use editcast_formats::OutputStream;
use editcast_lab::{mlqe, read_pairs, read_records, synthetic, write_records};
use editcast_text::Tokenizer;

use super::BenchmarkRunner;

const POOL_SIZE: usize = 5_000_000;

fn write_lines(path: &Path, lines: impl Iterator<Item = String>) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    for line in lines {
        writeln!(file, "{line}")?;
    }
    Ok(file.flush()?)
}

pub(super) fn run_suite(runner: &BenchmarkRunner, data_directory: &Path) -> Result<()> {
    for langs in ["en-de", "ru-en"] {
        let mut pairs = read_pairs(&data_directory.join(format!("corpora/{langs}.tsv.gz")))?;
        for text in pairs.as_flattened_mut() {
            *text = Vec::from_iter(
                Tokenizer::default()
                    .tokenize(text)?
                    .iter_words(text)
                    .flat_map(str::split_whitespace),
            )
            .join(" ");
        }
        write_lines(
            &runner.resolve_path("pairs.txt"),
            pairs.iter().map(|pair| pair.join(" ||| ")),
        )?;
        write_lines(
            &runner.resolve_path("text.txt"),
            pairs.iter().map(|[_, target]| target.clone()),
        )?;
        for (task_name, run_count, file_name, options) in [
            ("lm", 3, "text.txt", "lm text.txt --order 5 -o text.lm"),
            ("query", 5, "text.txt", "lm text.txt --model text.lm --totals"),
            ("align", 3, "pairs.txt", "align pairs.txt"),
        ] {
            runner.time_editcast(
                &format!("{task_name}, {langs}"),
                pairs.len(),
                run_count,
                &format!("corpus {options} --tokenized"),
            )?;
            runner.time_peer(task_name, pairs.len(), run_count, &[file_name])?;
        }
    }

    fs::copy(data_directory.join("corpora/en-de.tsv.gz"), runner.resolve_path("corpus.gz"))?;
    let real_rows = read_records(&data_directory.join("streams/wmt-ape-it-en-de.jsonl.gz"))?;
    for (feature_set, row_count) in
        [("quest17", 1), ("quest17", 500_000), ("mtpps", 1), ("mtpps", 50_000)]
    {
        write_records(
            OutputStream::create(&runner.resolve_path("rows.jsonl"))?,
            synthetic::generate_rows(&real_rows, 1, 0).take(row_count),
        )?;
        let command = format!("features rows.jsonl --set {feature_set} --corpus corpus.gz");
        runner.time_editcast(
            &format!("`features --set {feature_set}` on {row_count}"),
            row_count,
            1,
            &command,
        )?;
    }
    Ok(())
}

pub(super) fn run_scale_suite(runner: &BenchmarkRunner, data_directory: &Path) -> Result<()> {
    let real_pairs = read_pairs(&data_directory.join("corpora/en-de.tsv.gz"))?;
    write_lines(
        &runner.resolve_path("pool.tsv"),
        synthetic::generate_pairs(&real_pairs, 0).take(POOL_SIZE).map(|pair| pair.join("\t")),
    )?;
    drop(real_pairs);
    let task_entries = mlqe::read_split(&data_directory.join("mlqe-pe"), "en-de", "train")?;
    write_lines(
        &runner.resolve_path("task.txt"),
        task_entries.into_iter().map(|entry| entry.raw_source),
    )?;
    let select_command = "corpus select pool.tsv --task task.txt --count 300000";
    runner.time_editcast("select 300,000 of 5 million", POOL_SIZE, 1, select_command)?;
    runner.time_editcast(
        "the same with `--parts 2`",
        POOL_SIZE,
        1,
        &format!("{select_command} --parts 2"),
    )?;
    runner.time_editcast(
        "5-gram model of 5 million",
        POOL_SIZE,
        1,
        "corpus lm pool.tsv --side target -o pool.lm",
    )
}
