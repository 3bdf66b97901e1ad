//! The stored configuration of a workspace: its model, learner and client.

use std::collections::BTreeMap;

use editcast_model::Model;
use editcast_online::{LearnerOverrides, OnlineLearnerConfig, STATE_VERSION};
use editcast_store::Transaction;

use crate::WorkspaceError;

pub(super) const CLIENT_SETTING: &str = "client";
const MODEL_SETTING: &str = "model";
const MODEL_CHECKSUM_SETTING: &str = "model_checksum";
const LEARNER_SETTING: &str = "learner";
const GENERATION_SETTING: &str = "generation";
const CONFIG_SETTINGS: [&str; 5] =
    [MODEL_SETTING, MODEL_CHECKSUM_SETTING, LEARNER_SETTING, GENERATION_SETTING, CLIENT_SETTING];
/// The setting in which the PostgreSQL store keeps its format version.
const FORMAT_SETTING: &str = "format";

/// The configuration that the user has specified. For `None`, the stored value or else the default
/// is used.
#[derive(Clone, Debug, Default)]
pub struct WorkspaceOverrides {
    /// The name or path of the model.
    pub model: Option<String>,
    /// The learning method and its settings.
    pub learner: LearnerOverrides,
    /// The name of the client.
    pub client: Option<String>,
}

#[derive(Clone)]
pub(super) struct WorkspaceConfig {
    pub model: Model,
    pub learner: OnlineLearnerConfig,
    pub client: Option<String>,
    /// The number of times that the log has been rewritten. State from another generation is
    /// invalid.
    pub generation: u64,
    /// The version of the storage format when the configuration was loaded.
    pub format_version: u32,
}

pub(super) fn check_client(
    workspace_client: Option<&str>,
    requested_client: Option<&str>,
) -> Result<(), WorkspaceError> {
    match workspace_client.zip(requested_client) {
        Some((workspace_client, requested_client)) if workspace_client != requested_client => {
            Err(WorkspaceError::OtherClient {
                owner: workspace_client.into(),
                requested: requested_client.into(),
            })
        }
        _ => Ok(()),
    }
}

pub(super) fn format_checksum(model: &Model) -> String {
    format!("{:016x}", model.checksum())
}

fn read_stored_learner(
    transaction: &Transaction,
) -> Result<Option<OnlineLearnerConfig>, WorkspaceError> {
    transaction
        .get_setting(LEARNER_SETTING)?
        .map(|json| serde_json::from_str(&json).map_err(WorkspaceError::UnsupportedLearner))
        .transpose()
}

impl WorkspaceConfig {
    /// Reads the stored settings that the online state depends on, to detect changes by comparison.
    /// The result is empty until a configuration has been saved.
    pub fn read_config_version(transaction: &Transaction) -> Result<Vec<String>, WorkspaceError> {
        let mut settings = transaction.get_settings_with_prefix("")?;
        Ok(CONFIG_SETTINGS.into_iter().filter_map(|name| settings.remove(name)).collect())
    }

    /// Creates the configuration of a new workspace.
    pub fn new(overrides: &WorkspaceOverrides) -> Result<Self, WorkspaceError> {
        Ok(Self {
            model: Model::open_or_default(overrides.model.as_deref())?,
            learner: overrides.learner.apply_to(OnlineLearnerConfig::default())?,
            client: overrides.client.clone(),
            generation: 0,
            format_version: editcast_store::FORMAT_VERSION,
        })
    }

    /// Loads the stored configuration. Returns an error if `overrides` conflicts with it.
    pub fn load_matching(
        transaction: &Transaction,
        overrides: &WorkspaceOverrides,
    ) -> Result<Self, WorkspaceError> {
        let config = Self::load_with_overrides(transaction, overrides)?;
        if let Some((name, stored_checksum)) = transaction
            .get_setting(MODEL_SETTING)?
            .zip(transaction.get_setting(MODEL_CHECKSUM_SETTING)?)
        {
            // A built-in model is identified by name, so that a release may update it. A model file
            // is identified by checksum, so that it may be moved.
            let requested_checksum = format_checksum(&config.model);
            if requested_checksum != stored_checksum
                && !(config.model.is_built_in() && config.model.name() == name)
            {
                return Err(WorkspaceError::Pinned {
                    setting: MODEL_SETTING,
                    pinned: format!("{name} ({stored_checksum})"),
                    requested: format!("{} ({requested_checksum})", config.model.name()),
                });
            }
        }
        match read_stored_learner(transaction)?
            .filter(|stored_learner| *stored_learner != config.learner)
        {
            Some(stored_learner) => Err(WorkspaceError::Pinned {
                setting: LEARNER_SETTING,
                pinned: format!("`{stored_learner}`"),
                requested: format!("`{}`", config.learner),
            }),
            None => Ok(config),
        }
    }

    /// Loads the stored configuration, and applies `overrides`. Returns an error if they change the
    /// client.
    pub fn load_with_overrides(
        transaction: &Transaction,
        overrides: &WorkspaceOverrides,
    ) -> Result<Self, WorkspaceError> {
        let workspace_client = transaction.get_setting(CLIENT_SETTING)?;
        check_client(workspace_client.as_deref(), overrides.client.as_deref())?;
        let model = overrides.model.clone().or(transaction.get_setting(MODEL_SETTING)?);
        Ok(Self {
            model: Model::open_or_default(model.as_deref())?,
            learner: overrides
                .learner
                .apply_to(read_stored_learner(transaction)?.unwrap_or_default())?,
            client: workspace_client.or(overrides.client.clone()),
            generation: Self::read_generation(transaction)?,
            format_version: transaction.read_format_version()?,
        })
    }

    pub fn read_generation(transaction: &Transaction) -> Result<u64, WorkspaceError> {
        Ok(transaction
            .get_setting(GENERATION_SETTING)?
            .and_then(|text| text.parse().ok())
            .unwrap_or(0))
    }

    /// Reads the settings outside the configuration: a server's API keys and its list of
    /// workspaces.
    pub fn read_other_settings(
        transaction: &Transaction,
    ) -> Result<BTreeMap<String, String>, WorkspaceError> {
        let mut settings = transaction.get_settings_with_prefix("")?;
        settings
            .retain(|name, _| !CONFIG_SETTINGS.contains(&name.as_str()) && name != FORMAT_SETTING);
        Ok(settings)
    }

    pub fn save(&self, transaction: &Transaction) -> Result<(), WorkspaceError> {
        transaction.set_setting(MODEL_SETTING, Some(self.model.name()))?;
        transaction.set_setting(MODEL_CHECKSUM_SETTING, Some(&format_checksum(&self.model)))?;
        transaction.set_setting(LEARNER_SETTING, Some(&self.serialize_learner()))?;
        transaction.set_setting(GENERATION_SETTING, Some(&self.generation.to_string()))?;
        Ok(transaction.set_setting(CLIENT_SETTING, self.client.as_deref())?)
    }

    fn serialize_learner(&self) -> String {
        serde_json::to_string(&self.learner)
            .expect("the learner configuration has only string keys")
    }

    /// Formats a key from everything that the online state depends on, apart from the log.
    pub fn format_snapshot_key(&self) -> String {
        let release_version = env!("CARGO_PKG_VERSION");
        // Snapshots store numbers in native byte order.
        let byte_order = u16::from_ne_bytes([1, 0]);
        format!(
            "{release_version}/{STATE_VERSION}/{byte_order}/{}/{}/{}",
            format_checksum(&self.model),
            self.generation,
            self.serialize_learner()
        )
    }
}
