//! The server's configuration, and the errors of its startup.

use std::{io, net::SocketAddr};

use editcast_engine::{DecisionPolicy, Error, WorkspaceAddress, WorkspaceOverrides};

use crate::keys::KeyError;

/// The workspace to serve, and the address to listen on.
pub struct ServerConfig {
    /// The default workspace, which also stores the API keys.
    pub address: WorkspaceAddress,
    /// The default workspace's model, learner and client. New workspaces inherit the model and the learner.
    pub workspace_overrides: WorkspaceOverrides,
    /// The default workspace's checks and decisions. A request can override the approval criteria.
    pub policy: DecisionPolicy,
    /// The socket address to bind.
    pub listen_address: SocketAddr,
    /// The number of threads in each worker pool and in the async runtime.
    pub thread_count: usize,
}

/// An error that prevents the server from starting.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    /// The workspace or its model cannot be loaded.
    #[error(transparent)]
    Engine(#[from] Error),
    /// A stored API key cannot be read.
    #[error(transparent)]
    Key(KeyError),
    /// The address cannot be bound.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// The address is not a loopback address, and there is no API key to authenticate clients with.
    #[error(
        "without keys the server listens only on loopback, not on {0}; create one with `editcast key create`"
    )]
    NoKeys(SocketAddr),
}

impl From<KeyError> for ServeError {
    fn from(error: KeyError) -> Self {
        match error {
            KeyError::Engine(cause) => Self::Engine(cause),
            error => Self::Key(error),
        }
    }
}
