//! `editcast corpus align`

use std::{fmt::Write, path::PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum, value_parser};
use editcast_corpus::{
    Corpus,
    align::{Aligner, AlignmentLink, IbmModel, symmetrize_links},
};
use editcast_engine::{Error, Progress, Reporter, RowSource, formats::Row};
use rayon::prelude::*;

use crate::{args::TokenizationArgs, output::OutputFile, status::Status};

const NOT_PARALLEL_MESSAGE: &str = "alignment needs two columns, separated by a tab or ` ||| `";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum AlignmentDirection {
    /// Each target word links to at most one source word
    Forward,
    /// Each source word links to at most one target word
    Reverse,
    /// Both directions, symmetrized with grow-diag-final-and
    Symmetric,
}

#[derive(Args)]
#[command(
    after_help = "In every direction, a link i-j aligns source word i with target word j. Indices start at 0."
)]
pub struct AlignCommand {
    /// A parallel corpus in two columns; - is standard input
    #[arg(value_name = "PAIRS")]
    corpus_path: PathBuf,
    /// The alignment direction
    #[arg(long, value_enum, default_value_t = AlignmentDirection::Forward)]
    direction: AlignmentDirection,
    /// 1 for IBM Model 1, 2 for Model 2 with a diagonal prior
    #[arg(long = "ibm", value_name = "N", default_value_t = 2, value_parser = value_parser!(u8).range(1..=2))]
    ibm_model_number: u8,
    /// The number of passes over the corpus; the last one outputs the links
    #[arg(long = "iterations", value_name = "N", default_value_t = 5, value_parser = value_parser!(u8).range(2..=100))]
    iteration_count: u8,
    /// Train on PAIRS, and align the sentence pairs of FILE instead
    #[arg(long = "apply", value_name = "FILE")]
    input_path: Option<PathBuf>,
    /// Write three columns: the source words, the target words and the links
    #[arg(long = "with-words")]
    should_write_words: bool,
    #[command(flatten)]
    tokenization: TokenizationArgs,
    /// Write to FILE
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// The training corpus, with an aligner for each requested direction.
struct BidirectionalAligner<'a> {
    source_corpus: &'a Corpus,
    target_corpus: &'a Corpus,
    forward_aligner: Option<Aligner>,
    reverse_aligner: Option<Aligner>,
}

/// Appends `words` to `line` as one tab-terminated column.
fn append_words<'a>(line: &mut String, words: impl Iterator<Item = &'a str>) {
    // A tag can contain spaces, which would shift the word indices.
    let escape_spaces =
        |word: &str| word.replace(|character: char| character.is_ascii_whitespace(), "\u{a0}");
    *line += &Vec::from_iter(words.map(escape_spaces)).join(" ");
    line.push('\t');
}

/// Appends the links in Pharaoh format to `line`, symmetrized if there are both directions, and
/// ends the line. `reverse_links` have the target index first.
fn append_links(
    line: &mut String,
    forward_links: Option<&[AlignmentLink]>,
    reverse_links: Option<&[AlignmentLink]>,
) {
    let transposed_links = Vec::from_iter(
        reverse_links
            .into_iter()
            .flatten()
            .map(|&(target_index, source_index)| (source_index, target_index)),
    );
    let links = match forward_links {
        Some(links) if reverse_links.is_some() => &symmetrize_links(links, &transposed_links),
        _ => forward_links.unwrap_or(&transposed_links),
    };
    for (link_index, (source_index, target_index)) in links.iter().enumerate() {
        let separator = if link_index > 0 { " " } else { "" };
        _ = write!(line, "{separator}{source_index}-{target_index}");
    }
    line.push('\n');
}

impl AlignCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        let mut file = OutputFile::create_plain_text(self.output.as_deref())?;
        let columns =
            self.tokenization.to_tokenization().load_columns(&self.corpus_path, status)?;
        let [source_corpus, target_corpus] = &columns[..] else { bail!(NOT_PARALLEL_MESSAGE) };
        status.start_indeterminate_stage("aligning");
        let aligner = self.train_aligner(source_corpus, target_corpus);

        if let Some(path) = &self.input_path {
            RowSource::from_corpus(path, status).stream(
                "aligning",
                |_, row| self.align_row(&aligner, &row),
                |handle, line| {
                    let format_error =
                        || format!("{}: {NOT_PARALLEL_MESSAGE}", handle.get_location());
                    file.write_text(&line.with_context(format_error)?)
                },
            )?;
        } else {
            let lines = self.align_training_corpus(&aligner);
            status.finish_stage();
            for line in lines {
                file.write_text(&line)?;
            }
        }
        file.finish()
    }

    fn train_aligner<'a>(
        &self,
        source_corpus: &'a Corpus,
        target_corpus: &'a Corpus,
    ) -> BidirectionalAligner<'a> {
        let model = if self.ibm_model_number == 1 { IbmModel::Model1 } else { IbmModel::Model2 };
        let iteration_count = usize::from(self.iteration_count) - 1;
        BidirectionalAligner {
            source_corpus,
            target_corpus,
            forward_aligner: (self.direction != AlignmentDirection::Reverse)
                .then(|| Aligner::train(source_corpus, target_corpus, model, iteration_count)),
            reverse_aligner: (self.direction != AlignmentDirection::Forward)
                .then(|| Aligner::train(target_corpus, source_corpus, model, iteration_count)),
        }
    }

    /// Returns the output line for `row`, or `None` if it has only one column.
    fn align_row(
        &self,
        aligner: &BidirectionalAligner,
        row: &Row,
    ) -> Result<Option<String>, Error> {
        let sentences = self.tokenization.to_tokenization().tokenize_row(row)?;
        let [source, target] = &sentences[..] else { return Ok(None) };
        let source_ids = aligner.source_corpus.vocabulary.get_ids(source.get_keys());
        let target_ids = aligner.target_corpus.vocabulary.get_ids(target.get_keys());
        let forward_links = aligner
            .forward_aligner
            .as_ref()
            .map(|aligner| aligner.align_pair(&source_ids, &target_ids));
        let reverse_links = aligner
            .reverse_aligner
            .as_ref()
            .map(|aligner| aligner.align_pair(&target_ids, &source_ids));
        let mut line = String::new();
        if self.should_write_words {
            for sentence in &sentences {
                append_words(&mut line, sentence.tokens.iter_words(&sentence.text));
            }
        }
        append_links(&mut line, forward_links.as_deref(), reverse_links.as_deref());
        Ok(Some(line))
    }

    /// Returns the output line for each sentence pair of the training corpus.
    fn align_training_corpus(&self, aligner: &BidirectionalAligner) -> Vec<String> {
        let BidirectionalAligner { source_corpus, target_corpus, forward_aligner, reverse_aligner } =
            aligner;
        let forward_links = forward_aligner
            .as_ref()
            .map(|aligner| aligner.align_corpus(source_corpus, target_corpus));
        let reverse_links = reverse_aligner
            .as_ref()
            .map(|aligner| aligner.align_corpus(target_corpus, source_corpus));
        let format_line = |sentence_index: usize| {
            let mut line = String::new();
            if self.should_write_words {
                for corpus in [source_corpus, target_corpus] {
                    let word_ids = corpus.sentences.get(sentence_index as u32);
                    append_words(
                        &mut line,
                        word_ids.iter().map(|&id| corpus.vocabulary.get_spelling(id)),
                    );
                }
            }
            append_links(
                &mut line,
                forward_links.as_ref().map(|links| &links[sentence_index][..]),
                reverse_links.as_ref().map(|links| &links[sentence_index][..]),
            );
            line
        };
        (0..source_corpus.sentences.get_sentence_count()).into_par_iter().map(format_line).collect()
    }
}
