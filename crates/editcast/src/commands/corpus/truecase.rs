//! `editcast corpus truecase`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use editcast_corpus::Truecaser;
use editcast_engine::{CorpusSide, CorpusTokenization, RowSource, select_corpus_column};

use crate::{args::SideName, output::OutputFile, status::Status};

#[derive(Args)]
pub struct TruecaseCommand {
    /// The training text, one sentence per line
    #[arg(value_name = "TEXT")]
    text_path: PathBuf,
    /// Train on TEXT, and truecase FILE instead
    #[arg(long = "apply", value_name = "FILE")]
    input_path: Option<PathBuf>,
    /// The column to use, if the text has two
    #[arg(long)]
    side: Option<SideName>,
    /// The text is already tokenized, with spaces between tokens
    #[arg(long = "tokenized")]
    is_tokenized: bool,
    /// Write to FILE
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl TruecaseCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        ensure!(
            self.input_path.is_some() || self.text_path.is_file(),
            "TEXT is read twice, so it must be a regular file unless --apply names another"
        );
        let mut file = OutputFile::create_plain_text(self.output.as_deref())?;
        let side = self.side.map(CorpusSide::from);
        let tokenization =
            CorpusTokenization { is_tokenized: self.is_tokenized, should_lowercase: false };
        let truecaser = Truecaser::fit(&tokenization.load_column(&self.text_path, side, status)?);
        let truecase_row = |_, row| {
            let sentence = tokenization.tokenize_text(select_corpus_column(&row, side)?)?;
            let mut line = sentence.text.clone();
            if let Some((word_index, _, spelling)) =
                truecaser.truecase_first_word(sentence.tokens.iter_words(&sentence.text))
            {
                let span = sentence.tokens.spans()[word_index];
                line.replace_range(span.start as usize..span.end as usize, spelling);
            }
            Ok(line + "\n")
        };
        let source =
            RowSource::from_corpus(self.input_path.as_ref().unwrap_or(&self.text_path), status);
        source.stream("truecasing", truecase_row, |_, line| file.write_text(&line))?;
        file.finish()
    }
}
