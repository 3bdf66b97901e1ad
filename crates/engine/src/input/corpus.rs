//! Reads corpora and language models.

use std::{path::Path, sync::Arc};

use editcast_corpus::{
    Corpus, MAX_CORPUS_WORDS, TokenizedSentence,
    lm::{ArpaReader, LanguageModel, is_model_file},
};
use editcast_formats::{LineReader, Row};
use editcast_training::NamedCorpus;

use crate::{Error, InputError, Reporter, Result, RowSource};

type BoxedError = Box<dyn std::error::Error + Send + Sync>;

/// One column of a parallel corpus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CorpusSide {
    /// The first column.
    Source,
    /// The second column.
    Target,
}

/// How corpus text is split into words.
#[derive(Clone, Copy, Debug, Default)]
pub struct CorpusTokenization {
    /// The text is already split into words by spaces.
    pub is_tokenized: bool,
    /// Convert the text to lower case first.
    pub should_lowercase: bool,
}

/// How to read a corpus for features or training.
#[derive(Clone, Copy, Debug, Default)]
pub struct CorpusOptions {
    /// The language of a monolingual corpus. By default it is detected from the vocabulary.
    pub side: Option<CorpusSide>,
    /// The text is already split into words by spaces.
    pub is_tokenized: bool,
}

fn append_sentence(sentence: &TokenizedSentence, corpus: &mut Corpus) -> Result<()> {
    sentence.push_to(corpus);
    // Each sentence has a start and an end token.
    let token_count = corpus.sentences.get_word_count() + 2 * corpus.sentences.get_sentence_count();
    if token_count > MAX_CORPUS_WORDS {
        return Err(InputError::CorpusTooLarge.into());
    }
    Ok(())
}

fn check_not_empty(columns: &[Corpus], path: &Path) -> Result<()> {
    if columns.iter().all(|column| column.sentences.get_word_count() == 0) {
        return Err(InputError::EmptyCorpus { path: path.into() }.into());
    }
    Ok(())
}

/// The text of `row` on `side`. A monolingual row needs no side.
pub fn select_corpus_column(row: &Row, side: Option<CorpusSide>) -> Result<&str> {
    match (row.get_sentence_pair()?, side) {
        ((text, None), _)
        | ((text, _), Some(CorpusSide::Source))
        | ((_, Some(text)), Some(CorpusSide::Target)) => Ok(text),
        (_, None) => Err(InputError::CorpusSideRequired.into()),
    }
}

impl CorpusTokenization {
    /// Splits `text` into words.
    pub fn tokenize_text(self, text: &str) -> Result<TokenizedSentence> {
        let text = if self.should_lowercase { text.to_lowercase() } else { text.to_owned() };
        Ok(TokenizedSentence::new(text, self.is_tokenized)?)
    }

    /// Splits each column of `row` into words.
    pub fn tokenize_row(self, row: &Row) -> Result<Vec<TokenizedSentence>> {
        let (source, target) = row.get_sentence_pair()?;
        [source].into_iter().chain(target).map(|text| self.tokenize_text(text)).collect()
    }

    /// Loads one column of the corpus at `path`.
    pub fn load_column(
        self,
        path: &Path,
        side: Option<CorpusSide>,
        reporter: &dyn Reporter,
    ) -> Result<Corpus> {
        let mut corpus = Corpus::default();
        RowSource::from_corpus(path, reporter).stream(
            "reading",
            |_, row| self.tokenize_text(select_corpus_column(&row, side)?),
            |_, sentence| append_sentence(&sentence, &mut corpus),
        )?;
        check_not_empty(std::slice::from_ref(&corpus), path)?;
        Ok(corpus)
    }

    /// Loads the one or two columns of the corpus at `path`.
    pub fn load_columns(self, path: &Path, reporter: &dyn Reporter) -> Result<Vec<Corpus>> {
        let mut columns = Vec::new();
        RowSource::from_corpus(path, reporter).stream(
            "reading",
            |_, row| self.tokenize_row(&row),
            |row, sentences| {
                if row.is_file_start {
                    columns.resize(sentences.len(), Corpus::default());
                }
                if sentences.len() != columns.len() {
                    let row_number = row.number;
                    let error =
                        InputError::InconsistentColumnCount { path: path.into(), row_number };
                    return Err(Error::from(error));
                }
                for (sentence, column) in sentences.iter().zip(&mut columns) {
                    append_sentence(sentence, column)?;
                }
                Ok(())
            },
        )?;
        check_not_empty(&columns, path)?;
        Ok(columns)
    }
}

impl CorpusOptions {
    /// Fails if an option is set although there is no corpus for it to apply to.
    pub(crate) fn check_used(self, has_corpus: bool) -> Result<()> {
        if !has_corpus && (self.side.is_some() || self.is_tokenized) {
            return Err(InputError::CorpusRequired.into());
        }
        Ok(())
    }

    pub(crate) fn load_corpus(self, path: &Path, reporter: &dyn Reporter) -> Result<NamedCorpus> {
        let tokenization =
            CorpusTokenization { is_tokenized: self.is_tokenized, should_lowercase: false };
        Ok(NamedCorpus {
            name: path.display().to_string(),
            columns: tokenization.load_columns(path, reporter)?,
            is_source: self.side.map(|side| side == CorpusSide::Source),
        })
    }
}

fn read_arpa_file(path: &Path) -> Result<LanguageModel, BoxedError> {
    let mut lines = LineReader::open(path, &Arc::default())?;
    let mut reader = ArpaReader::default();
    while let Some((line_number, line)) = lines.read_line()? {
        if line.starts_with("mmap lm http") {
            return Err("it is a KenLM binary; give the ARPA file that it was built from".into());
        }
        reader.push(&line).map_err(|cause| lines.create_error_at(line_number, cause))?;
    }
    Ok(reader.finish()?)
}

/// Loads the language model at `path`, in editcast's format or in ARPA format.
pub fn load_language_model(path: &Path) -> Result<LanguageModel> {
    let model = if is_model_file(path) {
        LanguageModel::open(path).map_err(Into::into)
    } else {
        read_arpa_file(path)
    };
    model.map_err(|cause| InputError::LanguageModel { path: path.into(), cause }.into())
}
