//! The loaded state of a workspace.

use editcast_online::Estimator;
use editcast_record::Segment;
use serde::Serialize;

use crate::{
    WorkspaceError, WorkspaceOverrides,
    config::{WorkspaceConfig, check_client, format_checksum},
};

/// The estimator and metadata of a workspace at one point in time.
pub struct WorkspaceView {
    /// The estimator, which has learned all current post-edits.
    pub estimator: Estimator,
    /// The workspace's metadata.
    pub info: WorkspaceInfo,
}

/// The metadata of a workspace.
#[derive(Clone, Debug)]
pub struct WorkspaceInfo {
    /// The version of the storage format.
    pub format_version: u32,
    /// The client that the workspace belongs to, once one has been specified.
    pub client: Option<String>,
    /// Whether the state equals a replay of the log. It is false while the latest events of a
    /// [`crate::WorkspaceWriter`] are learned out of order.
    pub is_exact: bool,
}

/// The counts and configuration of a workspace, as an output record.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WorkspaceSummary {
    /// The number of current post-edits.
    #[serde(rename = "post_edits")]
    pub post_edit_count: u64,
    /// The number of events, including superseded ones.
    #[serde(rename = "events")]
    pub event_count: u64,
    /// The client that the workspace belongs to.
    pub client: Option<String>,
    /// The name or path of the model.
    pub model: String,
    /// The checksum of the model, in hexadecimal.
    pub model_checksum: String,
    /// The learning method and its settings.
    pub learner: String,
    /// The version of the storage format.
    #[serde(rename = "format")]
    pub format_version: u32,
    /// Whether the state equals a replay of the log.
    #[serde(rename = "caught_up")]
    pub is_exact: bool,
}

impl WorkspaceView {
    /// Creates a view with an empty online state, without opening a workspace.
    pub fn without_workspace(overrides: &WorkspaceOverrides) -> Result<Self, WorkspaceError> {
        let config = WorkspaceConfig::new(overrides)?;
        Ok(Self::new(Estimator::new(config.model.clone(), config.learner.clone()), &config))
    }

    pub(crate) fn new(estimator: Estimator, config: &WorkspaceConfig) -> Self {
        Self {
            estimator,
            info: WorkspaceInfo {
                format_version: config.format_version,
                client: config.client.clone(),
                is_exact: true,
            },
        }
    }

    /// Converts [`Self::create_summary`] to JSON.
    pub fn summarize_as_json(&self) -> serde_json::Value {
        serde_json::to_value(self.create_summary()).expect("the summary has only string keys")
    }

    /// Returns the counts and configuration of the workspace as an output record.
    pub fn create_summary(&self) -> WorkspaceSummary {
        let counts = self.estimator.counts();
        let model = self.estimator.model();
        WorkspaceSummary {
            post_edit_count: counts.post_edit_count(),
            event_count: counts.event_count(),
            client: self.info.client.clone(),
            model: model.name().into(),
            model_checksum: format_checksum(model),
            learner: self.estimator.learner().to_string(),
            format_version: self.info.format_version,
            is_exact: self.info.is_exact,
        }
    }

    /// Returns an error if `segment` names another client than the workspace.
    pub fn check_client(&self, segment: &Segment) -> Result<(), WorkspaceError> {
        check_client(self.info.client.as_deref(), segment.client.as_deref())
    }
}
