//! The address of a workspace, and of the other workspaces of the same server.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{StoreError, postgres::ConnectionPool};

/// The workspace name of an address that specifies none.
pub const DEFAULT_WORKSPACE_NAME: &str = "default";

const MAX_NAME_LENGTH: usize = 50;

/// A SQLite file, or a workspace in a PostgreSQL database. `Display` omits the password.
#[derive(Clone)]
pub struct WorkspaceAddress(pub(crate) StorageLocation);

#[derive(Clone)]
pub(crate) enum StorageLocation {
    File(PathBuf),
    Postgres(Arc<ConnectionPool>, String),
}

/// A name must be a valid file name and schema name on every platform.
fn validate_name(name: &str) -> Result<&str, StoreError> {
    let has_valid_characters = name
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte));
    let is_valid = has_valid_characters
        && name.len() <= MAX_NAME_LENGTH
        && name.starts_with(|character: char| character.is_ascii_alphanumeric());
    is_valid.then_some(name).ok_or(StoreError::InvalidName)
}

impl WorkspaceAddress {
    /// Parses a path, or a URL such as `postgres://user@host/database#name`.
    pub fn parse(text: impl AsRef<Path>) -> Result<Self, StoreError> {
        let Some(url) = text.as_ref().to_str().filter(|text| text.contains("://")) else {
            return Ok(Self(StorageLocation::File(text.as_ref().into())));
        };
        let (url, name) = url
            .rsplit_once('#')
            .filter(|(_, name)| !name.contains('@'))
            .unwrap_or((url, DEFAULT_WORKSPACE_NAME));
        Ok(Self(StorageLocation::Postgres(
            Arc::new(ConnectionPool::new(url)?),
            validate_name(name)?.into(),
        )))
    }

    /// Returns the address of the workspace `name` on a server whose default workspace is `self`.
    pub fn resolve_sibling(&self, name: &str) -> Result<Self, StoreError> {
        Ok(Self(match &self.0 {
            _ if validate_name(name)? == DEFAULT_WORKSPACE_NAME => self.0.clone(),
            StorageLocation::File(path) => StorageLocation::File(
                path.with_added_extension("workspaces").join(format!("{name}.db")),
            ),
            StorageLocation::Postgres(pool, current_name)
                if current_name == DEFAULT_WORKSPACE_NAME =>
            {
                StorageLocation::Postgres(pool.clone(), name.into())
            }
            StorageLocation::Postgres(..) => {
                return Err(StoreError::InvalidAddress(
                    "named workspaces require a PostgreSQL URL without a #name".into(),
                ));
            }
        }))
    }

    /// Returns the path of a SQLite workspace; `None` for PostgreSQL.
    pub fn as_file_path(&self) -> Option<&Path> {
        if let StorageLocation::File(path) = &self.0 { Some(path) } else { None }
    }
}

impl fmt::Display for WorkspaceAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            StorageLocation::File(path) => path.display().fmt(formatter),
            StorageLocation::Postgres(pool, name) => write!(formatter, "{pool}#{name}"),
        }
    }
}
