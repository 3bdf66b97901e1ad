//! `editcast corpus`

mod align;
mod lm;
mod nearest;
mod select;
mod truecase;

use anyhow::Result;
use clap::Subcommand;

use crate::status::Status;

#[derive(Subcommand)]
pub enum CorpusCommand {
    /// Select the sentences of a pool that best cover a task's n-grams, by feature decay (FDA5)
    Select(select::SelectCommand),
    /// Build a Kneser-Ney language model, score text with one, or convert one
    Lm(lm::LanguageModelCommand),
    /// Align the words of a parallel corpus, and write the links in Pharaoh format
    Align(align::AlignCommand),
    /// Convert the first word of each sentence to its most frequent case
    Truecase(truecase::TruecaseCommand),
    /// Find the most similar corpus sentences for each query sentence
    Nearest(nearest::NearestCommand),
}

impl CorpusCommand {
    pub fn run(self, seed: u64, status: &Status) -> Result<()> {
        match self {
            Self::Select(command) => command.run(seed, status),
            Self::Lm(command) => command.run(status),
            Self::Align(command) => command.run(status),
            Self::Truecase(command) => command.run(status),
            Self::Nearest(command) => command.run(status),
        }
    }
}
