//! `editcast train`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use editcast_engine::{TrainingOptions, TrainingResult, messages::format_count, train_model};

use crate::{
    args::{CorpusArgs, DeliveryArgs, FormatName, LabelArgs, OutputArgs},
    output::print_to_stdout,
    render::{OutputStyle, RenderedResult, training::format_reports},
    status::{Status, print_to_stderr},
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum SearchMode {
    /// Cross-validate each method's best candidate on a subsample
    Default,
    /// Cross-validate the whole hyperparameter grid
    Full,
}

#[derive(Args)]
#[command(after_help = "The leaderboard goes to standard output.")]
pub struct TrainCommand {
    /// The model file to write
    #[arg(short, long, value_name = "MODEL", required_unless_present = "should_print_settings")]
    output: Option<PathBuf>,
    /// A parallel corpus in two columns, or a monolingual one; repeat for each language pair
    #[arg(long, value_name = "FILE")]
    corpus: Vec<PathBuf>,
    #[command(flatten)]
    corpus_args: CorpusArgs,
    /// Store no sentences in the model file, at some cost in accuracy
    #[arg(long = "no-text")]
    should_omit_text: bool,
    /// Also fine-tune an encoder with LoRA: a Hugging Face name, a directory, or a model such as `neural` to continue from
    #[arg(long, value_name = "NAME")]
    encoder: Option<String>,
    /// Freeze the encoder and train only its heads, which is faster and less accurate
    #[arg(long = "frozen", requires = "encoder")]
    is_encoder_frozen: bool,
    /// The checkpoint that fine-tuning saves and resumes from [default: MODEL.checkpoint, deleted at the end]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// The extent of the hyperparameter search
    #[arg(long, value_enum)]
    search: Option<SearchMode>,
    /// Start no further candidate after this time
    #[arg(long = "time-budget", value_name = "SECONDS")]
    time_limit_seconds: Option<f64>,
    /// Also report accuracy on this test set, which does not affect the model
    #[arg(long = "test", value_name = "FILE")]
    test_path: Option<PathBuf>,
    /// A TOML file of settings; options take precedence
    #[arg(long = "settings", value_name = "FILE")]
    settings_path: Option<PathBuf>,
    /// Print the settings as TOML, without training
    #[arg(long = "print-settings")]
    should_print_settings: bool,
    /// The format of the leaderboard [default: table]
    #[arg(long, value_enum)]
    format: Option<FormatName>,
    #[command(flatten)]
    delivery: DeliveryArgs,
    #[command(flatten)]
    labels: LabelArgs,
}

impl TrainCommand {
    pub fn run(self, seed: Option<u64>, status: &Status) -> Result<()> {
        let options = self.to_options(seed)?;
        let model_path = match &self.output {
            Some(path) if !self.should_print_settings => path,
            _ => return print_to_stdout(&options.resolve_settings()?.to_toml()?),
        };
        let mut writer = OutputArgs::from_format(self.format).open_summary_writer()?;
        let result = train_model(&options, model_path, status)?;

        for warning in result.list_warnings() {
            print_to_stderr(&format!("warning: {warning}"));
        }
        print_to_stderr(&describe_model_file(model_path, &result));
        match writer.style {
            OutputStyle::Table(styler) => {
                writer.write(RenderedResult::Text(format_reports(&result.reports, styler)))?;
            }
            OutputStyle::Records(_) => writer.write_summary(&result.to_rows())?,
        }
        writer.finish()
    }

    fn to_options(&self, seed: Option<u64>) -> Result<TrainingOptions> {
        Ok(TrainingOptions {
            delivery: self.delivery.to_options(None),
            labels: self.labels.to_selection()?,
            test_path: self.test_path.clone(),
            corpus_paths: self.corpus.clone(),
            corpus: self.corpus_args.to_options(),
            settings_path: self.settings_path.clone(),
            should_omit_text: self.should_omit_text,
            encoder: self.encoder.clone(),
            is_encoder_frozen: self.is_encoder_frozen,
            checkpoint_path: self.checkpoint.clone(),
            is_search_exhaustive: self.search.map(|mode| mode == SearchMode::Full),
            time_limit_seconds: self.time_limit_seconds,
            seed,
        })
    }
}

fn describe_model_file(path: &Path, result: &TrainingResult) -> String {
    let privacy_note = match result.sentence_count {
        0 => "It holds no sentences.".into(),
        sentence_count => format!(
            "It holds {} of yours, so keep it as private as your data; --no-text trains a model without them.",
            format_count(sentence_count as u64, "sentence")
        ),
    };
    let size_megabytes = result.file_size_bytes as f64 / 1e6;
    format!("Wrote {} ({size_megabytes:.1} MB). {privacy_note}", path.display())
}
