//! `editcast evaluate`

use anyhow::Result;
use clap::Args;
use editcast_engine::{EvaluationOptions, evaluate_model, record::ContextField};

use crate::{
    advice::format_unseen_pair_advice,
    args::{DeliveryArgs, LabelArgs, OutputArgs, WorkspaceArgs},
    status::Status,
};

#[derive(Args)]
#[command(
    after_help = "Without --workspace, only the model is evaluated. With it, the rows that the workspace has learned are excluded."
)]
pub struct EvaluateCommand {
    /// Also compute the metrics for each value of these context fields
    #[arg(long = "by", value_name = "FIELD,…", value_delimiter = ',', default_values_t = EvaluationOptions::DEFAULT_GROUP_FIELDS)]
    group_fields: Vec<ContextField>,
    #[command(flatten)]
    delivery: DeliveryArgs,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    workspace: WorkspaceArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl EvaluateCommand {
    pub fn run(self, seed: u64, status: &Status) -> Result<()> {
        let options = EvaluationOptions {
            delivery: self.delivery.to_options(self.workspace.get_client()),
            labels: self.labels.to_selection()?,
            overrides: self.workspace.to_overrides(),
            group_fields: self.group_fields,
            seed,
        };
        let workspace =
            if self.workspace.has_path() { Some(self.workspace.open_existing()?) } else { None };
        let mut writer = self.output.open_summary_writer()?;
        let result = evaluate_model(&options, workspace.as_ref(), status)?;

        writer.write_summary(&result.to_rows())?;
        if writer.style.is_table() {
            writer.write_footnote(
                "low and high are the bounds of a 95% bootstrap interval. The baseline predicts each group's mean label.",
            )?;
        }
        if let Some(warning) = format_unseen_pair_advice(&result.unseen_language_pairs) {
            writer.write_footnote(&warning)?;
        }
        writer.finish()
    }
}
