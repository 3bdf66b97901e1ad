//! `editcast workspace`

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Subcommand;
use editcast_engine::{
    Error, ForgetSummary, Progress, Reporter, Workspace, WorkspaceAddress, WorkspaceError,
    check_replaceable,
    formats::{ExistingContent, InputSchema, Row},
    messages::format_count,
    record::Context,
};

use super::workspace_info::InfoCommand;
use crate::{
    args::{ContextArgs, OutputArgs, WorkspaceArgs},
    output::print_to_stdout,
    render::{OutputStyle, RenderedResult},
    status::Status,
};

#[derive(Subcommand)]
pub enum WorkspaceCommand {
    /// Show what has been learned, and compare translators, engines and domains
    Info(InfoCommand),
    /// Write one record per current post-edit, in a form that `learn` accepts
    Export {
        #[command(flatten)]
        workspace: WorkspaceArgs,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Delete the post-edits that match all the context options, from the log and the learned state
    Forget {
        /// Report how many post-edits would be deleted, without changing the workspace
        #[arg(long = "dry-run")]
        is_dry_run: bool,
        #[command(flatten)]
        context: ContextArgs,
        #[command(flatten)]
        workspace: WorkspaceArgs,
    },
    /// Copy the whole workspace, with its API keys, into an empty one, such as from SQLite to PostgreSQL
    Copy {
        /// The new workspace: a file or postgres://…
        #[arg(long = "to", value_name = "PATH")]
        destination_path: PathBuf,
        #[command(flatten)]
        workspace: WorkspaceArgs,
    },
    /// Rebuild the learned state from the log, optionally with another model or learner
    Rebuild {
        /// Delete the unreadable events, and the previous versions of their segments
        #[arg(long = "drop-damaged")]
        should_drop_damaged: bool,
        #[command(flatten)]
        workspace: WorkspaceArgs,
    },
}

impl WorkspaceCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        let message = match self {
            Self::Info(command) => return command.run(status),
            Self::Export { workspace, output } => {
                return export_post_edits(&workspace, &output, status);
            }
            Self::Forget { is_dry_run, context, workspace } => {
                forget_post_edits(&workspace, &context.to_context(), is_dry_run, status)?
            }
            Self::Copy { destination_path, workspace } => {
                copy_workspace(&workspace, destination_path, status)?
            }
            Self::Rebuild { should_drop_damaged, workspace } => {
                rebuild_workspace(&workspace, should_drop_damaged, status)?
            }
        };
        status.finish_stage();
        print_to_stdout(&(message + "\n"))
    }
}

/// Returns the message to print.
fn forget_post_edits(
    args: &WorkspaceArgs,
    filter: &Context,
    is_dry_run: bool,
    status: &Status,
) -> Result<String> {
    ensure!(
        *filter != Context::default(),
        "select the post-edits to forget with --job, --translator, --engine, --domain, --document or --langs; \
         to forget everything, delete the workspace file"
    );
    let summary =
        args.open_existing()?.forget_segments(filter, &args.to_overrides(), is_dry_run, status)?;
    let verb = if is_dry_run { "would forget" } else { "forgot" };
    let mut message = format!("{verb} {}", format_count(summary.post_edit_count, "post-edit"));
    if summary.job_count > 0 {
        message += &format!(", {} with all edits", format_count(summary.job_count, "stored job"));
    }
    if summary.job_segment_count > 0 {
        let segments = format_count(summary.job_segment_count, "segment");
        message += &format!(", the edits of {segments} in stored jobs");
    }
    if summary == ForgetSummary::default() {
        message += "; `editcast workspace info` lists the names";
    }
    Ok(message)
}

/// Returns the message to print.
fn copy_workspace(
    args: &WorkspaceArgs,
    destination_path: PathBuf,
    status: &Status,
) -> Result<String> {
    let workspace = args.open_existing()?;
    let destination_address = WorkspaceAddress::parse(destination_path)?;
    let destination = Workspace::open_or_create(&destination_address)?;
    let post_edit_count = workspace.copy_to(&destination, &args.to_overrides(), status)?;
    Ok(format!("copied {} to {destination_address}", format_count(post_edit_count, "post-edit")))
}

/// Returns the message to print.
fn rebuild_workspace(
    args: &WorkspaceArgs,
    should_drop_damaged: bool,
    status: &Status,
) -> Result<String> {
    let workspace = args.open_existing()?;
    let overrides = args.to_overrides();
    let post_edit_count = if should_drop_damaged {
        workspace.drop_damaged_events(&overrides, status)?
    } else {
        workspace.rebuild(&overrides, status)?
    };
    Ok(format!("rebuilt from {}", format_count(post_edit_count, "post-edit")))
}

fn export_post_edits(args: &WorkspaceArgs, output: &OutputArgs, status: &Status) -> Result<()> {
    let workspace = args.open_existing()?;
    let subtract_post_edits = |existing_content: &mut ExistingContent| {
        workspace.export_feedback(args.get_client(), |feedback| {
            existing_content.subtract_exported_row(Row::from_feedback(&feedback));
            Ok::<_, Error>(())
        })?;
        Ok(())
    };
    let output = output.allow_replacing_file(|path| {
        check_replaceable(path, &InputSchema::default(), subtract_post_edits)
    })?;
    let mut writer = output.open_record_writer()?;
    let OutputStyle::Records(format) = writer.style else {
        bail!("export writes jsonl, tsv or csv")
    };
    if output.get_file_path().is_some() {
        status.start_indeterminate_stage("exporting");
    }
    let damaged_events = workspace.export_feedback(args.get_client(), |feedback| {
        writer.write(RenderedResult::from_row(&Row::from_feedback(&feedback), format))
    })?;
    writer.finish()?;
    Ok(WorkspaceError::check_undamaged(
        damaged_events,
        "so only the other post-edits were exported",
    )?)
}
