//! `editcast score`

use anyhow::{Result, ensure};
use clap::Args;
use editcast_engine::{
    PredictionFilter, Progress, RowOutcome, RowSource, Scorer, ScoringOptions, ScoringSummary,
    SharedEstimator, check_predicts_hter,
    formats::{AnnotationOptions, FileKind, Row, WorkbookChange},
    messages::format_count,
    record::{EffortBands, HTER},
};

use crate::{
    advice::format_unseen_pair_advice,
    args::{CopyTask, DestinationArgs, InputArgs, LabelArgs, PolicyArgs, WorkspaceArgs},
    failures::PartialFailure,
    output::ResultWriter,
    render::estimate::{TABLE_LEGEND, render_header, render_outcome, set_outcome_fields},
    status::{Status, print_to_stderr},
};

#[derive(Args)]
#[command(
    after_help = "With -o job.scored.xliff, or a directory, the estimates are written to a copy of each CAT file, package or workbook."
)]
pub struct ScoreCommand {
    /// Name the main factors of each prediction
    #[arg(long = "explain")]
    should_explain: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    workspace: WorkspaceArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    destination: DestinationArgs,
    /// In CAT files, set the match value of open MT segments to 100 minus the predicted HTER in percent; this can affect billing
    #[arg(long = "match-values", help_heading = "Output")]
    should_write_match_values: bool,
    /// In CAT files, confirm the approved segments
    #[arg(long = "confirm-approved", requires = "tolerance", help_heading = "Output")]
    should_confirm: bool,
    /// In CAT files, lock the approved segments
    #[arg(long = "lock-approved", requires = "tolerance", help_heading = "Output")]
    should_lock: bool,
    /// Write only the rows whose prediction of the first label is at most NUMBER
    #[arg(
        long = "keep-below",
        value_name = "NUMBER",
        allow_negative_numbers = true,
        help_heading = "Output"
    )]
    upper_threshold: Option<f64>,
    /// Write only the rows whose prediction of the first label is above NUMBER
    #[arg(
        long = "keep-above",
        value_name = "NUMBER",
        allow_negative_numbers = true,
        help_heading = "Output"
    )]
    lower_threshold: Option<f64>,
    /// In a workbook, color the predictions by bands with these maximum HTER percentages
    #[arg(long, value_name = "UP_TO,…", default_value = "10,25,45,70", help_heading = "Output")]
    bands: EffortBands,
}

/// Scores rows and writes them in each kind of output.
struct EstimateWriter<'a> {
    command: &'a ScoreCommand,
    scorer: Scorer,
    filter: PredictionFilter,
    summary: ScoringSummary,
    status: &'a Status,
}

impl ScoreCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        let policy = self.policy.load_policy()?;
        let estimator = SharedEstimator::new(self.workspace.load_view(status)?);
        let labels = self.labels.to_selection()?;
        let input = self.input.to_options(self.workspace.get_client());
        let mut source = input.open(&labels.list_columns(&estimator.get_model()), status)?;
        let options =
            ScoringOptions { policy: policy.clone(), labels, should_explain: self.should_explain };
        let mut scorer = Scorer::new(estimator, options)?;
        let filter = PredictionFilter::new(
            scorer.primary_label(),
            self.lower_threshold,
            self.upper_threshold,
        )?;

        let mut failure = PartialFailure::default();
        failure.skip_invalid_files(&mut source, |row, schema| row.to_segment(schema).map(drop))?;
        let copy_tasks = self.destination.plan_copies(&mut source)?;
        source.check_glossary_languages(&policy)?;
        scorer.plan_source_audit(&mut source)?;
        let summary = ScoringSummary::default();
        let mut writer = EstimateWriter { command: &self, scorer, filter, summary, status };
        match copy_tasks {
            Some(tasks) => writer.write_copies(&tasks, &mut failure)?,
            None => writer.write_single_output(&mut source)?,
        }
        failure.unscored_count = writer.summary.unscored_count;
        failure.into_result()
    }
}

impl EstimateWriter<'_> {
    fn write_single_output(&mut self, source: &mut RowSource) -> Result<()> {
        let command = self.command;
        ensure!(
            !(command.should_write_match_values || command.should_confirm || command.should_lock),
            "--match-values, --confirm-approved and --lock-approved apply only to a CAT file; name it with -o"
        );
        let mut writer =
            command.destination.output.allow_replacing_copy(source)?.open_row_writer()?;
        self.write_rows(source, &mut writer)?;
        self.summary.report_notes(self.status);
        if self.summary.row_count > 0
            && writer.style.is_table()
            && self.scorer.primary_label() == HTER
        {
            writer.write_footnote(TABLE_LEGEND)?;
        }
        if let Some(warning) = format_unseen_pair_advice(&self.summary.unseen_language_pairs) {
            writer.write_footnote(&warning)?;
        }
        writer.finish()
    }

    fn write_copies(&mut self, tasks: &[CopyTask], failure: &mut PartialFailure) -> Result<()> {
        ensure!(
            !(self.command.destination.is_in_place && self.filter.is_active()),
            "--keep-below and --keep-above drop rows, so they need -o instead of --in-place"
        );
        if tasks.iter().any(|task| task.file_kind.is_cat()) {
            ensure!(
                !self.filter.is_active(),
                "a CAT file keeps all of its segments; write the filtered rows to a table"
            );
            check_predicts_hter(self.scorer.estimator(), "a CAT file")?;
        }
        let file_count = failure.write_copies(tasks, |task| {
            // A file that fails does not count in the summary.
            let previous_summary = self.summary.clone();
            self.write_copy(task).inspect_err(|_| self.summary = previous_summary)
        })?;
        self.status.report_message(&format!(
            "scored {} in {}",
            format_count(self.summary.row_count - self.summary.unscored_count, "segment"),
            format_count(file_count, "file")
        ));
        self.summary.report_notes(self.status);
        if let Some(warning) = format_unseen_pair_advice(&self.summary.unseen_language_pairs) {
            print_to_stderr(&warning);
        }
        Ok(())
    }

    fn write_copy(&mut self, task: &CopyTask) -> Result<()> {
        match task.file_kind {
            FileKind::Cat | FileKind::Package => self.write_cat_file(task),
            FileKind::Workbook if !self.filter.is_active() => self.write_workbook(task),
            // A filtered workbook is written as a new table.
            FileKind::Workbook | FileKind::Resource(_) | FileKind::Text => {
                let mut writer = task.output.open_record_writer()?;
                self.write_rows(&task.source, &mut writer)?;
                writer.finish()
            }
        }
    }

    fn write_cat_file(&mut self, task: &CopyTask) -> Result<()> {
        let options = AnnotationOptions {
            should_write_match_values: self.command.should_write_match_values,
            should_confirm: self.command.should_confirm,
            should_lock: self.command.should_lock,
        };
        let file = task.output.create_file()?;
        let annotations =
            self.scorer.create_annotations(&task.source, &mut self.summary, options)?;
        file.finish_with_cat_file(&task.input_path, &task.source.schema, Some(annotations))
    }

    fn write_workbook(&mut self, task: &CopyTask) -> Result<()> {
        let file = task.output.create_file()?;
        let label = self.scorer.primary_label().to_owned();
        let estimates =
            self.scorer.collect_outcomes(&task.source, &mut self.summary, |outcome| {
                let mut row = Row::default();
                set_outcome_fields(&mut row, outcome, &label);
                row
            })?;
        let change = WorkbookChange::Annotate { estimates: &estimates, bands: &self.command.bands };
        file.finish_with_workbook(&task.input_path, &task.source.schema, change)
    }

    /// Writes each row of `source` that passes the filter, with its estimate.
    fn write_rows(&mut self, source: &RowSource, writer: &mut ResultWriter) -> Result<()> {
        writer.set_bands(&self.command.bands);
        let style = writer.style;
        let label = self.scorer.primary_label();
        let render_row = |row_number, row, outcome: RowOutcome| {
            let header = render_header(style, row_number, outcome, label);
            let should_keep = self.filter.should_keep(outcome);
            Ok((
                header,
                should_keep.then(|| render_outcome(style, row_number, row, outcome, label)),
            ))
        };
        let previous_row_count = self.summary.row_count;
        let mut kept_count = 0;
        self.scorer.score_source(source, &mut self.summary, render_row, |(header, result)| {
            kept_count += u64::from(result.is_some());
            writer.write_all(header.into_iter().chain(result))
        })?;
        if self.filter.is_active() {
            let row_count = self.summary.row_count - previous_row_count;
            self.status.report_message(&format!(
                "kept {kept_count} of {}",
                format_count(row_count, "row")
            ));
        }
        Ok(())
    }
}
