//! `editcast key`

use anyhow::{Context, Result};
use clap::Subcommand;
use editcast_engine::{Progress, formats::Row};
use editcast_server::{Keyring, Scope};
use serde_json::json;

use crate::{
    args::{OutputArgs, WorkspaceArgs},
    output::print_to_stdout,
    status::Status,
};

#[derive(Subcommand)]
pub enum KeyCommand {
    /// Create an API key and print it; the server then requires keys
    Create {
        /// estimate, feedback, admin or operator
        #[arg(long)]
        scope: Scope,
        /// The server workspace that the key belongs to; it is created if missing [default: default]
        #[arg(long = "for", value_name = "NAME")]
        workspace_name: Option<String>,
        /// A description of the key
        #[arg(long, value_name = "TEXT", default_value = "")]
        label: String,
        #[command(flatten)]
        workspace: WorkspaceArgs,
    },
    /// List the keys, without their secrets
    List {
        #[command(flatten)]
        workspace: WorkspaceArgs,
        #[command(flatten)]
        output: OutputArgs,
    },
    /// Revoke a key
    Revoke {
        /// The key's id, from `key list`
        id: String,
        #[command(flatten)]
        workspace: WorkspaceArgs,
    },
}

/// Fails if the workspace does not exist, whereas [`Keyring::open`] would create it.
fn open_existing_keyring(workspace: &WorkspaceArgs) -> Result<Keyring> {
    workspace.open_existing()?;
    Ok(Keyring::open(&workspace.resolve_address()?)?)
}

impl KeyCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        match self {
            Self::Create { scope, workspace_name, label, workspace } => {
                let address = workspace.resolve_address()?;
                let keyring = Keyring::open(&address)?;
                if scope != Scope::Operator
                    && let Some(name) = &workspace_name
                    && keyring.add_workspace(name, &workspace.to_overrides())?
                {
                    let created_address = address.resolve_sibling(name)?;
                    status.report_message(&format!("created the workspace {created_address}"));
                }
                let (secret, key) = keyring.create_key(workspace_name.as_deref(), scope, &label)?;
                status.report_message(&format!(
                    "the key's id is {}; its secret is shown only once",
                    key.id
                ));
                print_to_stdout(&(secret + "\n"))
            }
            Self::List { workspace, output } => {
                let mut writer = output.open_summary_writer()?;
                let keys = open_existing_keyring(&workspace)?.list_keys()?;
                let rows = Vec::from_iter(keys.iter().map(|key| Row::from_json(&json!(key))));
                writer.write_summary(&rows)?;
                writer.finish()
            }
            Self::Revoke { id, workspace } => {
                // The message omits `id`, in case the user has passed a secret by mistake.
                let key = open_existing_keyring(&workspace)?
                    .revoke_key(&id)?
                    .context("no key has that id; `editcast key list` shows the ids")?;
                print_to_stdout(&format!("revoked {}\n", key.id))
            }
        }
    }
}
