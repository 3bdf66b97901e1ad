//! Maintainers' commands: convert public data, and measure accuracy and speed on it.

mod approval;
mod bench;
mod engines;
mod experiment;
mod markdown;
mod neural;
mod quality;
mod quote;
mod rtm;
mod scored_rows;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use editcast_formats::OutputStream;
use editcast_lab::{check_cases, flag_rates, mlqe, write_records};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};

#[derive(Parser)]
enum LabCommand {
    /// Time editcast
    Bench(bench::BenchArgs),
    /// Train and test on MLQE-PE, and compare with the RTM paper
    Rtm(rtm::RtmArgs),
    /// Measure the neural model on MLQE-PE
    Neural(neural::NeuralArgs),
    /// Count the flags on human translations
    Checks {
        /// The directory that contains corpora and streams
        data_directory: PathBuf,
    },
    /// Write correct and defective translations with their findings, for python/bench/peer_checks.py
    CheckCases {
        /// The directory that contains eval and software
        data_directory: PathBuf,
        #[arg(long, default_value = "test", value_parser = ["dev", "test"])]
        split: String,
    },
    /// Measure how often the engine that the report names is the better one
    Engines {
        /// Output of `editcast score` on rows with `engine`, and `post_edit`, `mqm` or `da`
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        #[arg(long, default_value = "test", value_parser = ["dev", "test"])]
        split: String,
    },
    /// Fit the curve of `quality`, and tabulate human ratings by its ranges
    Quality {
        /// Output of `editcast score` on rows whose `da` is from 0 to 100
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Simulate audits of real and synthetic jobs
    Approval(approval::ApprovalArgs),
    /// Compare quotes with the invoices of real post-edits
    Quote(quote::QuoteArgs),
    /// Write a split of MLQE-PE to standard output as editcast's records
    Mlqe {
        /// A clone of sheffieldnlp/mlqe-pe
        root: PathBuf,
        #[arg(value_parser = ["train", "dev", "test"])]
        split: String,
        /// Write the source and MT before tokenization, and no post-edit
        #[arg(long = "raw")]
        should_use_raw_text: bool,
        /// Include the MT system's log-probabilities
        #[arg(long = "logprobs")]
        should_include_logprobs: bool,
        /// Mix the language pairs into one stream
        #[arg(long = "shuffle")]
        should_shuffle: bool,
        /// Add N segments from each of the four pairs that have critical-error labels
        #[arg(long = "critical", value_name = "N")]
        critical_row_count: Option<usize>,
    },
}

fn main() -> Result<()> {
    match LabCommand::parse() {
        LabCommand::Bench(args) => args.run(),
        LabCommand::Neural(args) => args.run(),
        LabCommand::Engines { paths, split } => engines::run(&paths, &split),
        LabCommand::Quality { paths } => quality::run(&paths),
        LabCommand::Approval(args) => args.run(),
        LabCommand::Checks { data_directory } => {
            let dataset_rates = flag_rates::measure_flag_rates(&data_directory)?;
            println!("{}", flag_rates::format_table(&dataset_rates));
            Ok(())
        }
        LabCommand::CheckCases { data_directory, split } => {
            let cases = check_cases::read_check_cases(&data_directory, &split)?;
            check_cases::write_check_cases(&cases, std::io::stdout().lock())
        }
        LabCommand::Quote(args) => args.run(),
        LabCommand::Rtm(args) => args.run(),
        LabCommand::Mlqe {
            root,
            split,
            should_use_raw_text,
            should_include_logprobs,
            should_shuffle,
            critical_row_count,
        } => {
            let create_record = |entry: mlqe::MlqeEntry| {
                let mut feedback = if should_use_raw_text {
                    entry.to_raw_feedback()
                } else {
                    entry.tokenized_feedback
                };
                if !should_include_logprobs {
                    feedback.segment.mt_logprobs.clear();
                }
                feedback
            };
            let mut entries = mlqe::read_all_pairs(&root, &split)?;
            if should_shuffle {
                entries.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
            }
            let critical_rows = critical_row_count
                .map(|row_count| mlqe::read_critical_errors(&root, &split, row_count))
                .transpose()?;
            write_records(
                OutputStream::stdout(),
                entries.into_iter().map(create_record).chain(critical_rows.into_iter().flatten()),
            )
        }
    }
}
