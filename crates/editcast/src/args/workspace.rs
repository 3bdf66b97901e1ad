//! Arguments that select the workspace and the model.

use std::{env, path::PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use editcast_engine::{
    Progress, Workspace, WorkspaceAddress, WorkspaceOverrides, WorkspaceView,
    messages::format_count,
};

use super::LearnerArgs;
use crate::status::Status;

const DEFAULT_WORKSPACE_PATH: &str = "editcast.db";

#[derive(Args)]
#[command(next_help_heading = "Workspace")]
pub struct WorkspaceArgs {
    /// The workspace: a file or postgres://… [default: $EDITCAST_WORKSPACE, or editcast.db]
    #[arg(long = "workspace", value_name = "PATH")]
    workspace_path: Option<PathBuf>,
    /// `neural`, `light` or a model file [default: the workspace's, $EDITCAST_MODEL, or neural]
    #[arg(long = "model", value_name = "MODEL")]
    model_name: Option<String>,
    /// The client that owns the text; a workspace accepts only one client
    #[arg(long, value_name = "NAME")]
    client: Option<String>,
    #[command(flatten)]
    learner: LearnerArgs,
}

impl WorkspaceArgs {
    /// Whether `--workspace` was given.
    pub fn has_path(&self) -> bool {
        self.workspace_path.is_some()
    }

    pub fn get_client(&self) -> Option<&str> {
        self.client.as_deref().map(str::trim).filter(|client| !client.is_empty())
    }

    pub fn to_overrides(&self) -> WorkspaceOverrides {
        WorkspaceOverrides {
            model: self.model_name.clone(),
            learner: self.learner.to_overrides(),
            client: self.get_client().map(Into::into),
        }
    }

    /// The value of `--workspace`, or else of `EDITCAST_WORKSPACE`.
    fn get_configured_path(&self) -> Option<PathBuf> {
        let environment_path = env::var_os("EDITCAST_WORKSPACE").filter(|path| !path.is_empty());
        self.workspace_path.clone().or(environment_path.map(Into::into))
    }

    pub fn resolve_address(&self) -> Result<WorkspaceAddress> {
        let path = self.get_configured_path().unwrap_or(DEFAULT_WORKSPACE_PATH.into());
        Ok(WorkspaceAddress::parse(path)?)
    }

    /// Returns `None` if the workspace does not exist.
    pub fn open(&self) -> Result<Option<Workspace>> {
        let address = self.resolve_address()?;
        Workspace::open(&address).with_context(|| format!("cannot open {address}"))
    }

    pub fn open_existing(&self) -> Result<Workspace> {
        let address = self.resolve_address()?;
        self.open()?.with_context(|| {
            format!("there is no workspace at {address}; `editcast learn` creates one")
        })
    }

    pub fn open_or_create(&self) -> Result<Workspace> {
        let address = self.resolve_address()?;
        Workspace::open_or_create(&address).with_context(|| format!("cannot open {address}"))
    }

    /// Loads the workspace's estimator, or only the model if the workspace does not exist.
    pub fn load_view(&self, status: &Status) -> Result<WorkspaceView> {
        let address = self.resolve_address()?;
        let overrides = self.to_overrides();
        let Some(workspace) = self.open()? else {
            if self.get_configured_path().is_some() {
                status.report_message(&format!(
                    "there is no workspace at {address}, so only the model is used"
                ));
            }
            return Ok(WorkspaceView::without_workspace(&overrides)?);
        };
        let view = workspace.load_view(&overrides, status)?;
        let post_edit_count = view.estimator.counts().post_edit_count();
        status.report_message(&format!(
            "using the workspace {address} ({})",
            format_count(post_edit_count, "post-edit")
        ));
        Ok(view)
    }
}
