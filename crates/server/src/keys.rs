//! API keys and the list of workspaces. Both are stored as settings of the default workspace.

use std::{collections::HashMap, fmt, fs, path::Path, str::FromStr, time::Duration};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use editcast_engine::{
    DEFAULT_WORKSPACE_NAME, Error, Store, StoreError, Workspace, WorkspaceAddress, WorkspaceError,
    WorkspaceOverrides,
};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

const KEY_PREFIX: &str = "key:";
const WORKSPACE_PREFIX: &str = "workspace:";
const ID_LENGTH: usize = 12;
const MAX_LABEL_CHARS: usize = 200;
const WRITE_LOCK_TIMEOUT: Duration = Duration::from_secs(30);

/// The permissions of a key. `feedback` includes `estimate`, and `admin` includes both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Request estimates.
    Estimate,
    /// Send and retract post-edits, and compare translators and engines.
    Feedback,
    /// Export and forget post-edits.
    Admin,
    /// Create workspaces and keys. Such a key belongs to no workspace, and can read none.
    Operator,
}

impl FromStr for Scope {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        serde_json::from_value(name.into())
            .map_err(|_| "expected estimate, feedback, admin or operator".into())
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The metadata of an API key, without its secret.
// Workspaces store this as JSON, so the serialized names are frozen.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Key {
    /// A prefix of the secret's SHA-256 hash.
    pub id: String,
    /// The workspace that it grants access to. An operator key has none.
    pub workspace: Option<String>,
    /// Its permissions.
    pub scope: Scope,
    /// A description of its purpose.
    pub label: String,
    /// A revoked key stays listed, so that revoking the last key does not disable authentication.
    pub revoked: bool,
}

/// An error of a [`Keyring`].
#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    /// A workspace cannot be read, created or changed.
    #[error(transparent)]
    Engine(#[from] Error),
    /// A stored key cannot be parsed, probably because a newer release wrote it.
    #[error("a stored key has a format that this release does not support; upgrade editcast")]
    UnsupportedFormat(#[source] serde_json::Error),
    /// An operator key was requested for a workspace.
    #[error("`workspace` must be omitted for a key with the scope operator")]
    OperatorWithWorkspace,
    /// A key was requested for a workspace that is not listed.
    #[error("there is no `workspace` named {name:?}")]
    UnknownWorkspace {
        /// The requested name.
        name: String,
    },
    /// A key's label exceeds the length limit.
    #[error("a key's `label` has at most {MAX_LABEL_CHARS} characters, but this has {char_count}")]
    LabelTooLong {
        /// The length of the label.
        char_count: usize,
    },
    /// The operating system's random number generator failed.
    #[error("cannot generate a random secret: {0}")]
    RandomGenerator(getrandom::Error),
}

impl From<StoreError> for KeyError {
    fn from(error: StoreError) -> Self {
        Self::Engine(error.into())
    }
}

impl From<WorkspaceError> for KeyError {
    fn from(error: WorkspaceError) -> Self {
        Self::Engine(error.into())
    }
}

/// A secret has 256 random bits, so a slow or salted hash would add no security.
pub(crate) fn hash_secret(secret: &str) -> String {
    Sha256::digest(secret).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn generate_secret() -> Result<String, KeyError> {
    let mut random_bytes = [0; 32];
    getrandom::fill(&mut random_bytes).map_err(KeyError::RandomGenerator)?;
    Ok(format!("eck_{}", BASE64_URL_SAFE_NO_PAD.encode(random_bytes)))
}

/// The keys and the workspaces of one server.
pub struct Keyring {
    store: Store,
    address: WorkspaceAddress,
}

impl Keyring {
    /// Opens the keyring in the default workspace at `address`, and creates that if it does not exist.
    pub fn open(address: &WorkspaceAddress) -> Result<Self, KeyError> {
        Ok(Self { store: Store::open_or_create(address)?, address: address.clone() })
    }

    fn write_setting(&self, name: &str, value: &impl Serialize) -> Result<(), KeyError> {
        let transaction = self.store.begin_write(Some(WRITE_LOCK_TIMEOUT), || ())?;
        transaction.set_setting(name, serde_json::to_string(value).ok().as_deref())?;
        Ok(transaction.commit()?)
    }

    /// Returns all keys, by the hash of their secret.
    pub fn load_keys(&self) -> Result<HashMap<String, Key>, KeyError> {
        let settings = self.store.begin_read()?.get_settings_with_prefix(KEY_PREFIX)?;
        let parse_key = |(hash, json): (String, String)| {
            Ok((hash, serde_json::from_str(&json).map_err(KeyError::UnsupportedFormat)?))
        };
        settings.into_iter().map(parse_key).collect()
    }

    /// Returns all keys, sorted by workspace, scope and id.
    pub fn list_keys(&self) -> Result<Vec<Key>, KeyError> {
        let mut keys = Vec::from_iter(self.load_keys()?.into_values());
        keys.sort_by_key(|key| (key.workspace.clone(), key.scope, key.id.clone()));
        Ok(keys)
    }

    /// Returns the names of the workspaces, starting with the default one.
    pub fn list_workspaces(&self) -> Result<Vec<String>, KeyError> {
        let settings = self.store.begin_read()?.get_settings_with_prefix(WORKSPACE_PREFIX)?;
        Ok([DEFAULT_WORKSPACE_NAME.into()].into_iter().chain(settings.into_keys()).collect())
    }

    fn has_workspace(&self, name: &str) -> Result<bool, KeyError> {
        Ok(self.list_workspaces()?.iter().any(|existing_name| existing_name == name))
    }

    /// Creates the workspace `name`. Returns false if it is already listed.
    pub fn add_workspace(
        &self,
        name: &str,
        overrides: &WorkspaceOverrides,
    ) -> Result<bool, KeyError> {
        let address = self.address.resolve_sibling(name)?;
        if self.has_workspace(name)? {
            return Ok(false);
        }
        if let Some(directory) = address.as_file_path().and_then(Path::parent) {
            fs::create_dir_all(directory).map_err(StoreError::from)?;
        }
        Workspace::open_or_create(&address)?.initialize_config(overrides)?;
        self.write_setting(&format!("{WORKSPACE_PREFIX}{name}"), &())?;
        Ok(true)
    }

    /// Creates a key. Returns its secret, which is not stored, and its metadata.
    pub fn create_key(
        &self,
        workspace: Option<&str>,
        scope: Scope,
        label: &str,
    ) -> Result<(String, Key), KeyError> {
        let workspace = match scope {
            Scope::Operator if workspace.is_some() => return Err(KeyError::OperatorWithWorkspace),
            Scope::Operator => None,
            _ => Some(workspace.unwrap_or(DEFAULT_WORKSPACE_NAME)),
        };
        if let Some(name) = workspace
            && !self.has_workspace(name)?
        {
            return Err(KeyError::UnknownWorkspace { name: name.into() });
        }
        let char_count = label.chars().count();
        if char_count > MAX_LABEL_CHARS {
            return Err(KeyError::LabelTooLong { char_count });
        }
        let secret = generate_secret()?;
        let hash = hash_secret(&secret);
        let key = Key {
            id: hash[..ID_LENGTH].into(),
            workspace: workspace.map(Into::into),
            scope,
            label: label.into(),
            revoked: false,
        };
        self.write_setting(&format!("{KEY_PREFIX}{hash}"), &key)?;
        Ok((secret, key))
    }

    /// Revokes the key with `id`. Returns `None` if there is no such key.
    pub fn revoke_key(&self, id: &str) -> Result<Option<Key>, KeyError> {
        let Some((hash, key)) = self.load_keys()?.into_iter().find(|(_, key)| key.id == id) else {
            return Ok(None);
        };
        let key = Key { revoked: true, ..key };
        self.write_setting(&format!("{KEY_PREFIX}{hash}"), &key)?;
        Ok(Some(key))
    }
}
