//! `editcast replay`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use editcast_engine::{
    ApprovalStatistics, Estimator, FeatureSetExtractor, Model, OnlineLearnerConfig,
    PreparedExample, PrequentialReplay, Progress, ReplayMetrics, RowHandle, RowOutcome, RowSource,
    formats::{FieldValue, Row},
    messages::format_count,
    record::{Estimate, HTER, Segment},
};
use serde_json::json;

use crate::{
    args::{DeliveryArgs, FeatureArgs, LabelArgs, LearnerArgs, OutputArgs, PolicyArgs},
    output::{OutputFile, ResultWriter},
    render::{
        TextStyler,
        estimate::{render_header, render_outcome},
        format_table,
        plots::create_replay_page,
    },
    status::{Status, print_to_stderr},
};

#[derive(Args)]
#[command(
    after_help = "The metrics go to standard output. With -o, each row's prediction is written to that file."
)]
pub struct ReplayCommand {
    /// `neural`, `light` or a model file [default: $EDITCAST_MODEL, or neural]
    #[arg(long = "model", value_name = "MODEL")]
    model_name: Option<String>,
    /// Learn each row's labels N rows after its prediction
    #[arg(long = "delay", value_name = "N", default_value_t = 0)]
    delay_row_count: usize,
    /// After the replay, score FILE without learning from it; -o then holds the rows of FILE
    #[arg(long = "test", value_name = "FILE")]
    test_path: Option<PathBuf>,
    /// Write the learning curve to this HTML file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    learner: LearnerArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    features: FeatureArgs,
    #[command(flatten)]
    delivery: DeliveryArgs,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone, Copy)]
enum ReplayPhase {
    /// Each row is predicted and then learned.
    Stream,
    /// Each row is only predicted.
    Test,
}

/// Passes rows to a [`PrequentialReplay`], and writes their predictions.
struct ReplayRunner<'a> {
    replay: PrequentialReplay,
    model: &'a Model,
    extractor: &'a FeatureSetExtractor,
    label: &'a str,
    /// The rows that the model was trained on, which the metrics exclude.
    training_row_count: u64,
}

impl ReplayRunner<'_> {
    fn process_source(
        &mut self,
        source: &RowSource,
        phase: ReplayPhase,
        mut writer: Option<&mut ResultWriter>,
    ) -> Result<()> {
        let style = writer.as_ref().map(|writer| writer.style);
        let add_hter_field = |mut row: Row, example: PreparedExample| {
            if let Some(hter) = example.feedback().labels.get(HTER) {
                row.set(HTER, FieldValue::from_serializable(hter));
            }
            Ok((row, example))
        };
        let replay_row = |handle: RowHandle, (row, example): (Row, PreparedExample)| {
            self.training_row_count += u64::from(example.was_trained_on);
            let render_estimate = |segment: &Segment, estimate: &Estimate| {
                let Some(style) = style else { return Vec::new() };
                let outcome = RowOutcome::Scored { segment, estimate };
                let mut results =
                    Vec::from_iter(render_header(style, handle.number, outcome, self.label));
                results.push(render_outcome(style, handle.number, row, outcome, self.label));
                results
            };
            let results = match phase {
                ReplayPhase::Stream => self.replay.process_stream_example(example, render_estimate),
                ReplayPhase::Test => self.replay.process_test_example(&example, render_estimate),
            }
            .map_err(|error| handle.locate_error(error))?;
            writer.as_mut().map_or(Ok(()), |writer| writer.write_all(results))
        };
        source.stream_examples(
            "replaying",
            self.model,
            Some(self.extractor),
            add_hter_field,
            replay_row,
        )?;
        Ok(())
    }
}

impl ReplayCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        let model = Model::open_or_default(self.model_name.as_deref())?;
        let labels = self.labels.to_selection()?;
        let label = labels.get_primary_label(&model);
        let mut stream_source =
            self.delivery.to_options(None).open(&labels.list_columns(&model), status)?;
        let mut test_source = self.test_path.as_ref().map(|path| stream_source.with_file(path));
        let output =
            self.output.allow_replacing_copy(test_source.as_mut().unwrap_or(&mut stream_source))?;
        let mut prediction_writer =
            output.has_path().then(|| output.open_row_writer()).transpose()?;
        let plot_file =
            self.plot.as_deref().map(|path| OutputFile::create(Some(path))).transpose()?;

        let feature_options = self.features.to_options();
        let mut overrides = self.learner.to_overrides();
        if !feature_options.sets.is_empty() {
            overrides.only_features.get_or_insert(true);
            overrides.standardize.get_or_insert(true);
        }
        let estimator =
            Estimator::new(model.clone(), overrides.apply_to(OnlineLearnerConfig::default())?);
        let policy = self.policy.load_policy()?;
        stream_source.check_glossary_languages(&policy)?;
        let has_approval = policy.approval.is_some();
        let mut sources = vec![&mut stream_source];
        sources.extend(&mut test_source);
        let extractor = feature_options.build_extractor(&mut sources, status)?;

        let mut runner = ReplayRunner {
            replay: PrequentialReplay::new(estimator, label, self.delay_row_count)
                .with_policy(policy),
            model: &model,
            extractor: &extractor,
            label,
            training_row_count: 0,
        };
        if let Some(test_source) = test_source {
            runner.process_source(&stream_source, ReplayPhase::Stream, None)?;
            runner.process_source(&test_source, ReplayPhase::Test, prediction_writer.as_mut())?;
        } else {
            runner.process_source(
                &stream_source,
                ReplayPhase::Stream,
                prediction_writer.as_mut(),
            )?;
        }
        let ReplayRunner { replay, training_row_count, .. } = runner;

        if training_row_count > 0 {
            status.report_message(&format!(
                "the metrics leave out {} that the model was trained on",
                format_count(training_row_count, "row")
            ));
        }
        let metric_rows = Vec::from_iter(replay.compute_metrics().iter().map(create_metric_row));
        ensure!(
            !metric_rows.is_empty(),
            "no new row of machine translation has a post-edit or the label `{label}`"
        );
        if has_approval {
            status.report_message(&format_approval_statistics(&replay.approval_summary()));
        }
        if let Some(plot_file) = plot_file {
            let page = create_replay_page(&replay.compute_learning_curves(), label);
            plot_file.finish_with_text(&page.render())?;
        }
        if let Some(prediction_writer) = prediction_writer {
            prediction_writer.finish()?;
        }
        self.print_metrics(&metric_rows)
    }

    /// Prints `rows` to standard output, or to standard error if the predictions went to the former.
    fn print_metrics(&self, rows: &[Row]) -> Result<()> {
        let mut writer = if !self.output.has_path() {
            self.output.open_summary_writer()?
        } else if self.output.get_file_path().is_some() {
            // `--format` applies to the predictions.
            OutputArgs::default().open_summary_writer()?
        } else {
            for line in format_table(rows, TextStyler { has_colors: false }).lines() {
                print_to_stderr(line);
            }
            return Ok(());
        };
        writer.write_summary(rows)?;
        writer.finish()
    }
}

fn format_approval_statistics(statistics: &ApprovalStatistics) -> String {
    let format_percent = |count: u64, total_count: u64| {
        format!("{:.1}%", 100.0 * count as f64 / total_count.max(1) as f64)
    };
    format!(
        "approved {} of {} segments ({} of the words) with {} audits; {} of the approved segments exceeded the tolerance, against {} of all segments",
        statistics.approved_row_count,
        statistics.total_row_count,
        format_percent(statistics.approved_word_count, statistics.total_word_count),
        statistics.audit_count,
        format_percent(statistics.approved_failure_count, statistics.approved_row_count),
        format_percent(statistics.total_failure_count, statistics.total_row_count)
    )
}

fn create_metric_row(metrics: &ReplayMetrics) -> Row {
    Row::from_json(&json!({
        "subset": metrics.subset,
        "rows": metrics.row_count,
        "forecaster": metrics.predictor,
        "pearson": metrics.pearson,
        "mae": metrics.mae,
        "rmse": metrics.rmse,
        "coverage": metrics.coverage,
        "word_mcc": metrics.word_mcc,
    }))
}
