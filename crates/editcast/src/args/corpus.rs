//! Arguments that control how a corpus is read.

use clap::{Args, ValueEnum};
use editcast_engine::{CorpusOptions, CorpusSide, CorpusTokenization};

/// The command-line name of a [`CorpusSide`].
#[derive(Clone, Copy, ValueEnum)]
pub enum SideName {
    Source,
    Target,
}

// For the commands that take `--corpus`.
#[derive(Args)]
pub struct CorpusArgs {
    /// The language of a monolingual corpus [default: detected from its vocabulary]
    #[arg(long, value_name = "SIDE", requires = "corpus")]
    corpus_side: Option<SideName>,
    /// The corpus is already tokenized, with spaces between tokens
    #[arg(long = "corpus-tokenized", requires = "corpus")]
    is_corpus_tokenized: bool,
}

// For the `corpus` subcommands.
#[derive(Args)]
pub struct TokenizationArgs {
    /// The text is already tokenized, with spaces between tokens
    #[arg(long = "tokenized")]
    is_tokenized: bool,
    /// Convert the text to lower case
    #[arg(long = "lowercase")]
    should_lowercase: bool,
}

impl From<SideName> for CorpusSide {
    fn from(name: SideName) -> Self {
        match name {
            SideName::Source => Self::Source,
            SideName::Target => Self::Target,
        }
    }
}

impl CorpusArgs {
    pub fn to_options(&self) -> CorpusOptions {
        CorpusOptions {
            side: self.corpus_side.map(CorpusSide::from),
            is_tokenized: self.is_corpus_tokenized,
        }
    }
}

impl TokenizationArgs {
    pub fn to_tokenization(&self) -> CorpusTokenization {
        CorpusTokenization {
            is_tokenized: self.is_tokenized,
            should_lowercase: self.should_lowercase,
        }
    }
}
