//! `editcast report`

use std::{
    collections::HashMap,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgGroup, Args, value_parser};
use editcast_engine::{
    DeliveryOptions, Progress, Scorer, ScoringOptions, SharedEstimator, SkippedFile,
    job::{
        AnalysisOptions, JobHeader, JobReport, JobReportBuilder, JobReportOptions, Rates,
        ScoringFailure, analyze_job, load_rates,
    },
    messages::format_count,
    record::EffortBands,
};

use crate::{
    advice::{format_library_error, format_unseen_pair_advice},
    args::{DeliveryArgs, OutputArgs, PolicyArgs, WorkspaceArgs},
    failures::PartialFailure,
    output::{OutputFile, ResultWriter},
    render::write_report_rows,
    status::{Status, print_to_stderr},
};

#[derive(Args)]
#[command(
    after_help = "With --mt-from or --invoice, the report is an invoice; otherwise it is a quote. -o FILE.html writes a page and -o FILE.xlsx a workbook; .json, .jsonl, .csv and .tsv write the same data. Without -o, the totals are printed.",
    group = ArgGroup::new("delivery").args(["pretranslation_path", "is_invoice"]).multiple(true).conflicts_with_all(["tolerance", "glossary_paths"])
)]
pub struct ReportCommand {
    /// A TOML file with the currency, and the rates and pay by language and band
    #[arg(long = "rates", value_name = "FILE", conflicts_with_all = ["bands", "rate"])]
    rates_path: Option<PathBuf>,
    /// The maximum HTER and the pay rate of each effort band, both in percent
    #[arg(long, value_name = "UP_TO:PAY,…", default_value = EffortBands::DEFAULT_SPEC)]
    bands: EffortBands,
    /// The full price of a word, or of a character of Chinese or Japanese
    #[arg(long, value_name = "PRICE", value_parser = parse_price)]
    rate: Option<f64>,
    /// Find matches in this translation memory, or directory of them; can be repeated
    #[arg(long = "tm", value_name = "FILE")]
    memory_paths: Vec<PathBuf>,
    /// Write the invoice of a delivery that has its own MT, and so needs no --mt-from
    #[arg(long = "invoice")]
    is_invoice: bool,
    /// The number of worst segments to list in a quote; with 0, its page has only the prices
    #[arg(long = "worst", value_name = "N", default_value_t = 20, value_parser = value_parser!(u16).range(..=10_000), conflicts_with = "delivery")]
    max_worst_segments: u16,
    /// Omit the client's text and file names
    #[arg(long = "no-text")]
    should_hide_text: bool,
    /// Count confirmed, locked, TM match and human-translated segments as MT
    #[arg(long = "all")]
    should_include_all: bool,
    #[command(flatten)]
    input: DeliveryArgs,
    #[command(flatten)]
    workspace: WorkspaceArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    output: OutputArgs,
}

enum ReportOutput {
    Html(OutputFile),
    Json(OutputFile),
    Workbook(OutputFile),
    Rows(ResultWriter),
}

fn parse_price(text: &str) -> Result<f64> {
    let price = text.parse().ok().filter(|price| (0.0..Rates::MAX_RATE).contains(price));
    price.context("expected a non-negative price, such as 0.12")
}

/// The last component of `path`: the directories are of no interest to the reader of a quote.
fn format_file_name(path: &PathBuf) -> String {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.clone());
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

impl ReportCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        let delivery = self.input.to_options(self.workspace.get_client());
        let is_invoice = self.is_invoice || delivery.pretranslation_path.is_some();
        ensure!(
            is_invoice || !delivery.assume_confirmed && !delivery.assume_audited,
            "--assume-confirmed and --assume-audited apply to an invoice; add --mt-from or --invoice"
        );
        ensure!(
            !delivery
                .pretranslation_path
                .as_ref()
                .is_some_and(|path| delivery.input.paths.contains(path)),
            "--mt-from names the delivery itself; name the job as it was before editing"
        );
        let policy = self.policy.load_policy()?;
        let mut builder = JobReportBuilder::new(JobReportOptions {
            rates: match &self.rates_path {
                Some(path) => load_rates(path)?,
                None => Rates::from_bands(self.bands.clone(), self.rate),
            },
            is_invoice,
            max_worst_segments: self.max_worst_segments.into(),
            should_hide_text: self.should_hide_text,
            approval_limits: policy
                .approval
                .map(|criteria| [criteria.tolerance, criteria.max_risk]),
        });
        let estimator = SharedEstimator::new(self.workspace.load_view(status)?);
        let mut scorer =
            Scorer::new(estimator, ScoringOptions { policy, ..ScoringOptions::default() })?;
        let mut source = if is_invoice {
            delivery.open(&[], status)?
        } else {
            delivery.input.open(&[], status)?
        };
        let output = self.open_output()?;

        let mut failure = PartialFailure::default();
        failure.skip_invalid_files(&mut source, |row, schema| row.to_segment(schema).map(drop))?;
        source.check_glossary_languages(scorer.policy())?;
        for SkippedFile { path, error } in &failure.skipped_files {
            let file = source.schema.get_relative_path(path).to_string_lossy().into_owned();
            builder.add_failure(ScoringFailure {
                file,
                id: None,
                error: format_library_error(error),
            });
        }
        let options = AnalysisOptions {
            memory_paths: self.memory_paths.clone(),
            should_include_all: self.should_include_all,
        };
        let summary = analyze_job(&source, &mut scorer, &options, &mut builder)?;
        summary.report_notes(status);
        failure.unscored_count = summary.unscored_count;
        if let Some(warning) = format_unseen_pair_advice(&summary.unseen_language_pairs) {
            print_to_stderr(&warning);
        }
        let report = builder.finish(JobHeader {
            unseen_language_pairs: summary.unseen_language_pairs.into_iter().collect(),
            ..self.create_header(&delivery, &scorer)
        });
        report_unpriced_segments(&report, status);

        match output {
            ReportOutput::Html(file) => file.finish_with_text(&report.render())?,
            ReportOutput::Json(file) => {
                file.finish_with_text(&(serde_json::to_string_pretty(&report)? + "\n"))?;
            }
            ReportOutput::Workbook(mut file) => {
                let bytes = report.render_workbook().context("cannot write the workbook")?;
                file.write_with(|stream| stream.write_all(&bytes))?;
                file.finish()?;
            }
            ReportOutput::Rows(writer) => write_report_rows(&report, writer)?,
        }
        failure.into_result()
    }

    fn open_output(&self) -> Result<ReportOutput> {
        let extension = self.output.get_file_path().and_then(Path::extension).unwrap_or_default();
        Ok(match extension.to_ascii_lowercase().to_str() {
            _ if self.output.is_workbook() => ReportOutput::Workbook(self.output.create_file()?),
            _ if self.output.has_format() => ReportOutput::Rows(self.output.open_summary_writer()?),
            Some("html" | "htm") => ReportOutput::Html(self.output.create_file()?),
            Some("pdf") => bail!("cannot write PDF; write -o FILE.html, and print that page"),
            Some("json") => ReportOutput::Json(self.output.create_file()?),
            _ => ReportOutput::Rows(self.output.open_summary_writer()?),
        })
    }

    fn create_header(&self, delivery: &DeliveryOptions, scorer: &Scorer) -> JobHeader {
        let list_names = |paths: &[PathBuf]| {
            Vec::from_iter(paths.iter().filter(|_| !self.should_hide_text).map(format_file_name))
        };
        let input = &delivery.input;
        let job = match (&input.context.job, &input.paths[..]) {
            (Some(name), _) => name.clone(),
            (None, paths @ ([] | [_] | [_, _] | [_, _, _])) => list_names(paths).join(", "),
            (None, paths) => format_count(paths.len() as u64, "input"),
        };
        let model = scorer.model();
        JobHeader {
            job,
            date: jiff::Timestamp::now().strftime("%F").to_string(),
            rates: list_names(self.rates_path.as_slice()).concat(),
            memories: list_names(&self.memory_paths),
            model: if model.is_built_in() { model.name().into() } else { "custom".into() },
            post_edit_count: scorer
                .estimator()
                .with_view(|view| view.estimator.counts().post_edit_count()),
            unseen_language_pairs: Vec::new(),
        }
    }
}

/// Explains the rows that are probably not what the user expects.
fn report_unpriced_segments(report: &JobReport, status: &Status) {
    let total = &report.totals.total;
    let counts: HashMap<_, _> =
        total.bands.iter().map(|row| (row.category, row.segment_count)).collect();
    for (category, note) in [
        (
            "undelivered",
            "not delivered, and not paid: without a target, or neither edited nor confirmed; --assume-confirmed pays for the unconfirmed",
        ),
        ("unmatched", "not in the pre-translated job, and paid as untranslated"),
    ] {
        if let Some(&count @ 1..) = counts.get(&Some(category)) {
            status.report_message(&format!("{} {note}", format_count(count, "segment")));
        }
    }
    if total.open.segment_count == 0 && total.all.invoice.is_none() && report.errors.is_empty() {
        status.report_message("no segment is open MT; --all counts every target as MT");
    }
}
