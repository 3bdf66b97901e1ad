//! `editcast corpus lm`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, value_parser};
use editcast_corpus::{
    MAX_ORDER, NgramCounts,
    lm::{LanguageModel, LanguageModelScore},
};
use editcast_engine::{
    CorpusSide, Progress, Reporter, RowSource,
    formats::{FieldValue, Row},
    load_language_model,
    messages::format_count,
    select_corpus_column,
};

use crate::{
    args::{OutputArgs, SideName, TokenizationArgs},
    output::OutputFile,
    render::{OutputStyle, RenderedResult},
    status::Status,
};

const TABLE_HEADER: &str = "  line  log10_probability  perplexity  unknown\n";
/// A binary model is not written under these extensions, which suggest that scores were intended.
const NON_MODEL_EXTENSIONS: [&str; 5] = [".gz", ".txt", ".tsv", ".csv", ".jsonl"];

#[derive(Args)]
#[command(
    after_help = "Build:    editcast corpus lm TEXT --order 5 -o text.lm    (or text.arpa)\n\
                  Score:    editcast corpus lm TEXT --model text.lm\n\
                  Convert:  editcast corpus lm --model text.arpa -o text.lm"
)]
pub struct LanguageModelCommand {
    /// One sentence per line; - is standard input
    #[arg(value_name = "TEXT")]
    text_path: Option<PathBuf>,
    /// The maximum n-gram order
    #[arg(long = "order", value_name = "N", default_value_t = 5, value_parser = value_parser!(u8).range(1..=MAX_ORDER as i64), conflicts_with = "model_path")]
    max_order: u8,
    /// Build a backward model, which reads each sentence in reverse
    #[arg(long = "backward", conflicts_with = "model_path")]
    is_backward: bool,
    /// Score TEXT with this model, in ARPA or editcast's format, instead of building one
    #[arg(long = "model", value_name = "FILE")]
    model_path: Option<PathBuf>,
    /// Output only the totals of the whole text
    #[arg(long = "totals", requires = "model_path")]
    is_totals_only: bool,
    /// The column to use, if the text has two
    #[arg(long)]
    side: Option<SideName>,
    #[command(flatten)]
    tokenization: TokenizationArgs,
    #[command(flatten)]
    output: OutputArgs,
}

fn create_score_row(score: &LanguageModelScore) -> Row {
    let mut row = Row::default();
    row.set("log10_probability", FieldValue::from_serializable(&score.log10_probability));
    row.set("perplexity", FieldValue::from_serializable(&score.compute_perplexity()));
    row.set("tokens", score.token_count.into());
    row.set("unknown", score.unknown_count.into());
    row
}

fn render_score(style: OutputStyle, row_number: u64, score: &LanguageModelScore) -> RenderedResult {
    match style {
        OutputStyle::Records(format) => RenderedResult::from_row(&create_score_row(score), format),
        OutputStyle::Table(_) => RenderedResult::Text(format!(
            "{}{row_number:>6}  {:>17.4}  {:>10.1}  {:>7}\n",
            if row_number == 1 { TABLE_HEADER } else { "" },
            score.log10_probability,
            score.compute_perplexity(),
            score.unknown_count
        )),
    }
}

impl LanguageModelCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        if let Some(text_path) = &self.text_path
            && let Some(model_path) = &self.model_path
        {
            return self.score_text(text_path, &load_language_model(model_path)?, status);
        }
        let output_path = self
            .output
            .get_file_path()
            .context("name the model file to write with -o, or a model to score with --model")?;
        let output_name = output_path.to_string_lossy().to_lowercase();
        let is_arpa = output_name.trim_end_matches(".gz").ends_with(".arpa");
        ensure!(
            is_arpa
                || !NON_MODEL_EXTENSIONS.iter().any(|extension| output_name.ends_with(extension)),
            "a model needs an extension such as .lm, .arpa or .arpa.gz; to score the text, add --model"
        );
        let mut file = OutputFile::create(Some(output_path))?;
        let model = if let Some(text_path) = &self.text_path {
            self.build_model(text_path, status)?
        } else if let Some(model_path) = &self.model_path {
            load_language_model(model_path)?
        } else {
            bail!("name a TEXT to build a model from, or a --model to convert")
        };
        file.write_with(
            |stream| if is_arpa { model.write_arpa(stream) } else { model.write(stream) },
        )?;
        status.finish_stage();
        status.report_message(&format!("n-grams by order: {:?}", model.count_ngrams()));
        file.finish()
    }

    fn build_model(&self, text_path: &Path, status: &Status) -> Result<LanguageModel> {
        let tokenization = self.tokenization.to_tokenization();
        let corpus =
            tokenization.load_column(text_path, self.side.map(CorpusSide::from), status)?;
        status.start_indeterminate_stage("estimating");
        let counts = NgramCounts::from_corpus(&corpus, self.max_order.into(), self.is_backward);
        let mut model = LanguageModel::estimate(&counts);
        model.is_lowercased = tokenization.should_lowercase;
        model.is_tokenized = tokenization.is_tokenized;
        Ok(model)
    }

    fn score_text(&self, text_path: &Path, model: &LanguageModel, status: &Status) -> Result<()> {
        let mut writer = if self.is_totals_only {
            self.output.open_summary_writer()?
        } else {
            self.output.open_row_writer()?
        };
        let style = writer.style;
        let mut tokenization = self.tokenization.to_tokenization();
        tokenization.should_lowercase |= model.is_lowercased;
        tokenization.is_tokenized |= model.is_tokenized;
        let score_row = |row_number, row: Row| {
            let text = select_corpus_column(&row, self.side.map(CorpusSide::from))?;
            let score = model.score_sentence(tokenization.tokenize_text(text)?.get_keys());
            let result = (!self.is_totals_only).then(|| render_score(style, row_number, &score));
            Ok((score, result))
        };
        let mut total_score = LanguageModelScore::default();
        RowSource::from_corpus(text_path, status).stream(
            "scoring",
            score_row,
            |_, (score, result)| {
                total_score += score;
                writer.write_all(result)
            },
        )?;
        if self.is_totals_only {
            writer.write_summary(&[create_score_row(&total_score)])?;
        } else {
            writer.write_footnote(&format!(
                "Perplexity {:.4} over {}, {} unknown",
                total_score.compute_perplexity(),
                format_count(total_score.token_count, "token"),
                total_score.unknown_count
            ))?;
        }
        writer.finish()
    }
}
