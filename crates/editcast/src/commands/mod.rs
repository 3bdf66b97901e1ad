//! The subcommands, one per file.

pub mod check;
mod compare;
mod corpus;
mod evaluate;
mod experiment;
mod features;
mod hter;
mod key;
mod learn;
mod manual;
mod model;
mod replay;
mod report;
mod score;
mod serve;
mod sources;
mod strip;
mod train;
mod workspace;
mod workspace_info;

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use clap_complete::Shell;

use crate::status::Status;

#[derive(Subcommand)]
pub enum Command {
    /// Predict how much editing each segment needs
    Score(score::ScoreCommand),
    /// Check a software project's translation files, for CI
    Check(check::CheckCommand),
    /// Add post-edits or labels to the workspace
    Learn(learn::LearnCommand),
    /// Quote a job by matches and predicted editing, or invoice a delivery by its measured editing
    Report(report::ReportCommand),
    /// Compare MT systems by their mean quality, with paired bootstrap intervals
    Compare(compare::CompareCommand),
    /// Remove editcast's annotations from scored files
    Strip(strip::StripCommand),
    /// List the source texts of a translation memory, for your MT engine to translate
    Sources(sources::SourcesCommand),
    /// Evaluate online learning: predict each row, then learn it; stores nothing
    Replay(replay::ReplayCommand),
    /// Measure the editing that was done: HTER, edit counts and word tags
    Hter(hter::HterCommand),
    /// Train a model on labeled rows
    Train(train::TrainCommand),
    /// Show the settings and data that a model was trained with, or write it with its encoder
    Model(model::ModelCommand),
    /// Measure a model's accuracy on labeled rows
    Evaluate(evaluate::EvaluateCommand),
    /// Compare online learners on repeated train/test splits, as in the PAMTL paper
    Experiment(experiment::ExperimentCommand),
    /// Extract named features from each row
    Features(features::FeaturesCommand),
    /// Corpus tools: data selection, language models, word alignment, truecasing and retrieval
    #[command(subcommand)]
    Corpus(corpus::CorpusCommand),
    /// Run the HTTP service and its web page
    Serve(serve::ServeCommand),
    /// Create, list and revoke the service's API keys
    #[command(subcommand)]
    Key(key::KeyCommand),
    /// Inspect and manage a workspace
    #[command(subcommand)]
    Workspace(workspace::WorkspaceCommand),
    /// Print the completion script for a shell
    Completions { shell: Shell },
    /// Print the man page, or write one for each command into a directory
    Man { directory: Option<PathBuf> },
}

impl Command {
    /// `seed_override` is the value of `--seed`.
    pub fn run(self, seed_override: Option<u64>, status: &Status) -> Result<()> {
        let seed = seed_override.unwrap_or(0);
        match self {
            Self::Score(command) => command.run(status),
            Self::Check(command) => command.run(status),
            Self::Learn(command) => command.run(status),
            Self::Report(command) => command.run(status),
            Self::Compare(command) => command.run(seed, status),
            Self::Strip(command) => command.run(status),
            Self::Sources(command) => command.run(status),
            Self::Replay(command) => command.run(status),
            Self::Hter(command) => command.run(status),
            Self::Train(command) => command.run(seed_override, status),
            Self::Model(command) => command.run(status),
            Self::Evaluate(command) => command.run(seed, status),
            Self::Experiment(command) => command.run(seed, status),
            Self::Features(command) => command.run(status),
            Self::Corpus(command) => command.run(seed, status),
            Self::Serve(command) => command.run(status),
            Self::Key(command) => command.run(status),
            Self::Workspace(command) => command.run(status),
            Self::Completions { shell } => manual::print_completions(shell),
            Self::Man { directory: None } => manual::print_man_page(),
            Self::Man { directory: Some(directory) } => manual::write_man_pages(&directory),
        }
    }
}
