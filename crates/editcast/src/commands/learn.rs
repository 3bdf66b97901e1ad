//! `editcast learn`

use anyhow::Result;
use clap::Args;
use editcast_engine::{
    FeedbackParser, IngestSummary, LearnSummary, Workspace, formats::Row, learn_from_source,
    messages::format_skip_counts,
};

use crate::{
    args::{DeliveryArgs, LabelArgs, OutputArgs, WorkspaceArgs},
    failures::PartialFailure,
    render::RenderedResult,
    status::Status,
};

#[derive(Args)]
pub struct LearnCommand {
    /// Report what would be learned, without changing the workspace
    #[arg(long = "dry-run")]
    is_dry_run: bool,
    #[command(flatten)]
    delivery: DeliveryArgs,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    workspace: WorkspaceArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl LearnCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        let labels = self.labels.to_selection()?;
        let delivery = self.delivery.to_options(self.workspace.get_client());
        let mut failure = PartialFailure::default();
        let mut source =
            delivery.open_with_error_handler(labels.as_slice(), status, |path, error| {
                failure.skip_file(path, error);
                Ok(())
            })?;
        let mut writer = self.output.open_summary_writer()?;
        let workspace = if self.is_dry_run {
            self.workspace.open()?.map_or_else(Workspace::create_temporary, Ok)?
        } else {
            self.workspace.open_or_create()?
        };
        let transaction = workspace.begin_ingest(&self.workspace.to_overrides(), status)?;
        let parser = FeedbackParser::new(source.schema.clone(), &labels, transaction.model());
        source.schema.clone_from(parser.schema());
        failure.skip_invalid_files(&mut source, |row, schema| row.to_feedback(schema).map(drop))?;
        let LearnSummary { ingest, ignored_counts } =
            learn_from_source(transaction, &source, &parser, self.is_dry_run)?;

        if writer.style.is_table() {
            writer.write(RenderedResult::Text(self.format_summary(&ingest)))?;
        } else {
            let mut fields = ingest.to_json();
            fields["no_target"] = ignored_counts.no_target_count.into();
            fields["untranslatable"] = ignored_counts.untranslatable_count.into();
            fields["skipped_files"] = failure.skipped_files.len().into();
            fields["dry_run"] = self.is_dry_run.into();
            writer.write_summary(&[Row::from_json(&fields)])?;
        }
        writer.finish()?;
        failure.into_result()
    }

    fn format_summary(&self, summary: &IngestSummary) -> String {
        format!(
            "{} added, {} replaced, {} unchanged, {}{}\n",
            summary.added_count,
            summary.replaced_count,
            summary.unchanged_count,
            format_skip_counts(&summary.skipped_counts),
            if self.is_dry_run { " (dry run: nothing was stored)" } else { "" }
        )
    }
}
