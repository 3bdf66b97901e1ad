//! `editcast corpus nearest`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};
use editcast_corpus::{SentenceIndex, to_word_ids};
use editcast_engine::{
    Error, RowSource,
    formats::{FieldValue, Row},
};
use editcast_text::Tokenizer;

use crate::{
    args::OutputArgs,
    render::{OutputStyle, RenderedResult, sanitize_text},
    status::Status,
};

#[derive(Args)]
#[command(
    after_help = "Similarity is 1 minus the word-level edit distance divided by the longer sentence's length. Letter case is ignored."
)]
pub struct NearestCommand {
    /// A parallel or monolingual corpus, whose first column is searched
    #[arg(value_name = "CORPUS")]
    corpus_path: PathBuf,
    /// The query sentences, one per line; - is standard input
    #[arg(long = "query", value_name = "FILE")]
    query_path: PathBuf,
    /// The maximum number of results per query
    #[arg(long = "count", value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(1..=20))]
    max_result_count: u8,
    /// The text is already tokenized, with spaces between tokens
    #[arg(long = "tokenized")]
    is_tokenized: bool,
    #[command(flatten)]
    output: OutputArgs,
}

/// The text of a corpus row.
struct IndexedSentence {
    source: String,
    target: Option<String>,
}

impl IndexedSentence {
    fn format_text(&self) -> String {
        let source = sanitize_text(&self.source);
        match &self.target {
            Some(target) => format!("{source}  →  {}", sanitize_text(target)),
            None => source.into(),
        }
    }
}

impl NearestCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        let mut writer = self.output.open_row_writer()?;
        let tokenizer = Tokenizer { tokenized: self.is_tokenized, case_sensitive: false };
        let compute_word_ids =
            |text: &str| Ok::<_, Error>(to_word_ids(tokenizer.tokenize(text)?.keys()));

        let mut index = SentenceIndex::default();
        let mut sentences = Vec::new();
        let parse_row = |_, row: Row| {
            let (source, target) = row.get_sentence_pair()?;
            let sentence =
                IndexedSentence { source: source.into(), target: target.map(Into::into) };
            Ok((compute_word_ids(source)?, sentence))
        };
        RowSource::from_corpus(&self.corpus_path, status).stream(
            "indexing",
            parse_row,
            |_, (word_ids, sentence)| {
                index.add_sentence(0, &word_ids);
                sentences.push(sentence);
                Ok::<_, Error>(())
            },
        )?;

        let style = writer.style;
        let search_corpus = |query_number: u64, query_row: Row| {
            let (query, _) = query_row.get_sentence_pair()?;
            let mut results = Vec::new();
            if style.is_table() {
                results.push(RenderedResult::Text(format!(
                    "{query_number:>6}  {}\n",
                    sanitize_text(query)
                )));
            }
            for hit in index.find_closest(&compute_word_ids(query)?, self.max_result_count.into()) {
                let sentence = &sentences[hit.sentence_index as usize];
                let OutputStyle::Records(format) = style else {
                    let line = format!("{:>14.2}  {}\n", hit.similarity, sentence.format_text());
                    results.push(RenderedResult::Text(line));
                    continue;
                };
                let mut row = Row::default();
                row.set("query_number", query_number.into());
                row.set("query", FieldValue::Text(query.into()));
                row.set("number", (u64::from(hit.sentence_index) + 1).into());
                row.set("similarity", FieldValue::from_serializable(&hit.similarity));
                row.set("source", FieldValue::Text(sentence.source.clone()));
                if let Some(target) = &sentence.target {
                    row.set("target", FieldValue::Text(target.clone()));
                }
                results.push(RenderedResult::from_row(&row, format));
            }
            Ok(results)
        };
        let queries = RowSource::from_corpus(&self.query_path, status);
        queries.stream("searching", search_corpus, |_, results| writer.write_all(results))?;
        writer.finish()
    }
}
