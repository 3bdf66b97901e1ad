//! Arguments that select feature sets and their resources.

use std::path::PathBuf;

use clap::Args;
use editcast_engine::{FeatureOptions, FeatureSet};

use super::CorpusArgs;

#[derive(Args)]
#[command(next_help_heading = "Features")]
pub struct FeatureArgs {
    /// Feature sets: surface, quest17, mtpps
    #[arg(long = "set", value_name = "SET,…", value_delimiter = ',')]
    feature_sets: Vec<FeatureSet>,
    /// A parallel corpus in two columns, or a monolingual one [default: the input's post-edits]
    #[arg(long, value_name = "FILE")]
    corpus: Option<PathBuf>,
    #[command(flatten)]
    corpus_args: CorpusArgs,
    /// A forward language model of the source language, in ARPA or editcast's format
    #[arg(long = "source-lm", value_name = "FILE")]
    source_lm_path: Option<PathBuf>,
    /// A forward language model of the target language, in ARPA or editcast's format
    #[arg(long = "target-lm", value_name = "FILE")]
    target_lm_path: Option<PathBuf>,
}

impl FeatureArgs {
    pub fn to_options(&self) -> FeatureOptions {
        FeatureOptions {
            sets: self.feature_sets.clone(),
            corpus_path: self.corpus.clone(),
            corpus: self.corpus_args.to_options(),
            source_lm_path: self.source_lm_path.clone(),
            target_lm_path: self.target_lm_path.clone(),
        }
    }
}
