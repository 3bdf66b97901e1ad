//! `editcast corpus select`

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{ArgGroup, Args, value_parser};
use editcast_corpus::select::{FeatureDecayParams, SelectionBudget, SelectionPool, SelectionTask};
use editcast_engine::{Error, Progress, Reporter, RowSource, formats::Row, messages::format_count};
use editcast_text::{Key, Tokenizer, Tokens};

use crate::{output::OutputFile, render::sanitize_text, status::Status};

#[derive(Args)]
#[command(
    group(ArgGroup::new("budget").required(true)),
    after_help = "The selected sentences are written in rank order. Letter case is ignored."
)]
pub struct SelectCommand {
    /// A parallel corpus in two columns, or a monolingual one; - is standard input
    #[arg(value_name = "POOL")]
    pool_path: PathBuf,
    /// The sentences to cover; a second column is matched against the pool's second column
    #[arg(long = "task", value_name = "FILE")]
    task_path: PathBuf,
    /// Select this many sentences
    #[arg(long = "count", value_name = "N", group = "budget")]
    sentence_count: Option<u32>,
    /// Select sentences until their matched columns have this many words
    #[arg(long = "words", value_name = "N", group = "budget")]
    word_count: Option<u32>,
    /// The maximum n-gram order; use 2 to select language model data
    #[arg(long = "order", value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(1..=8))]
    max_order: u8,
    /// Shuffle the pool, split it into N shards, and select from them in parallel (parfwd)
    #[arg(long = "parts", value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1000))]
    shard_count: u16,
    /// The parameters of FDA5 [default: 1,1,0.5,0,1]
    #[arg(long = "fda5", value_name = "I,L,D,C,S", value_parser = parse_decay_params)]
    decay_params: Option<FeatureDecayParams>,
    /// The text is already tokenized, with spaces between tokens
    #[arg(long = "tokenized")]
    is_tokenized: bool,
    /// Write to FILE
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn parse_decay_params(text: &str) -> Result<FeatureDecayParams> {
    let values: Vec<f64> =
        text.split(',').map(|value| value.trim().parse()).collect::<Result<_, _>>()?;
    let [
        idf_exponent @ 0.0..=10.0,
        order_exponent @ -10.0..=10.0,
        exponential_decay @ 0.0..=1.0,
        polynomial_decay @ 0.0..=10.0,
        length_exponent @ -10.0..=10.0,
    ] = values[..]
    else {
        bail!("expected five numbers: I and C from 0 to 10, L and S from -10 to 10, D from 0 to 1")
    };
    Ok(FeatureDecayParams {
        idf_exponent,
        order_exponent,
        exponential_decay,
        polynomial_decay,
        length_exponent,
    })
}

fn list_keys(columns: &[Tokens]) -> Vec<&[Key]> {
    columns.iter().map(Tokens::keys).collect()
}

impl SelectCommand {
    pub fn run(self, seed: u64, status: &Status) -> Result<()> {
        let mut file = OutputFile::create_plain_text(self.output.as_deref())?;
        let task = self.load_task(status)?;

        let mut pool = SelectionPool::new(&task);
        // One buffer for all lines saves an allocation per sentence of a large pool.
        let mut pool_text = String::new();
        let mut line_offsets = vec![0];
        let mut relevant_count = 0;
        let extract_candidate = |_, row: Row| {
            let columns = self.tokenize_columns(&row, task.side_count())?;
            Ok((task.extract_candidate(&list_keys(&columns)), row))
        };
        let pool_source = RowSource::from_corpus(&self.pool_path, status);
        pool_source.stream("reading the pool", extract_candidate, |_, (candidate, row)| {
            let (source, target) = row.get_sentence_pair()?;
            if !source.trim().is_empty() {
                pool.push(&candidate);
                relevant_count += usize::from(candidate.is_relevant());
                let cells = Vec::from_iter([source].into_iter().chain(target).map(sanitize_text));
                pool_text += &(cells.join("\t") + "\n");
                line_offsets.push(pool_text.len());
            }
            Ok::<_, Error>(())
        })?;

        status.start_indeterminate_stage("selecting");
        let budget = match self.sentence_count {
            Some(sentence_count) => SelectionBudget::Sentences(sentence_count.into()),
            None => SelectionBudget::Words(self.word_count.unwrap_or(0).into()),
        };
        let decay_params = self.decay_params.unwrap_or_default();
        let selected_indices =
            pool.select_sentences(decay_params, budget, self.shard_count.into(), seed);
        status.finish_stage();
        status.report_message(&format!(
            "selected {} of {}",
            selected_indices.len(),
            format_count(line_offsets.len() as u64 - 1, "sentence")
        ));
        if selected_indices.len() > relevant_count {
            status.report_message(&format!(
                "only {relevant_count} of them share a word with the task"
            ));
        }
        for index in selected_indices {
            let index = index as usize;
            file.write_text(&pool_text[line_offsets[index]..line_offsets[index + 1]])?;
        }
        file.finish()
    }

    fn load_task(&self, status: &Status) -> Result<SelectionTask> {
        let mut task = SelectionTask::new(self.max_order.into());
        RowSource::from_corpus(&self.task_path, status).stream(
            "reading the task",
            |_, row| self.tokenize_columns(&row, 2),
            |_, columns| {
                task.push(&list_keys(&columns));
                Ok::<_, Error>(())
            },
        )?;
        ensure!(task.side_count() > 0, "{} has no text", self.task_path.display());
        Ok(task)
    }

    /// Tokenizes the first `max_column_count` columns of `row`.
    fn tokenize_columns(&self, row: &Row, max_column_count: usize) -> Result<Vec<Tokens>, Error> {
        let tokenizer = Tokenizer { tokenized: self.is_tokenized, case_sensitive: false };
        let (source, target) = row.get_sentence_pair()?;
        let texts = [source].into_iter().chain(target).take(max_column_count);
        texts.map(|text| Ok(tokenizer.tokenize(text)?)).collect()
    }
}
