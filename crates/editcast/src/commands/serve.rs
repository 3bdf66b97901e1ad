//! `editcast serve`

use std::{
    io,
    net::{SocketAddr, ToSocketAddrs},
};

use anyhow::{Context, Result};
use clap::Args;
use editcast_engine::{Progress, Reporter};
use editcast_server::{ServerConfig, serve};

use crate::{
    args::{PolicyArgs, WorkspaceArgs},
    status::{Status, print_to_stderr},
};

#[derive(Args)]
pub struct ServeCommand {
    /// The address to listen on; one other than loopback requires API keys
    #[arg(long = "listen", value_name = "ADDR", default_value = "127.0.0.1:8471", value_parser = resolve_socket_address, env = "EDITCAST_LISTEN")]
    listen_address: SocketAddr,
    #[command(flatten)]
    workspace: WorkspaceArgs,
    #[command(flatten)]
    policy: PolicyArgs,
}

fn resolve_socket_address(text: &str) -> Result<SocketAddr> {
    text.to_socket_addrs()
        .ok()
        .and_then(|mut addresses| addresses.next())
        .context("expected a host and a port, such as 127.0.0.1:8471")
}

/// Clears the progress bar before each message, since no later stage would replace it.
struct StartupProgress<'a> {
    status: &'a Status,
}

impl Progress for StartupProgress<'_> {
    fn start_stage(&self, name: &str, step_count: u64) {
        self.status.start_stage(name, step_count);
    }

    fn advance(&self, step_count: u64) {
        self.status.advance(step_count);
    }

    fn report_message(&self, message: &str) {
        self.status.finish_stage();
        print_to_stderr(message);
    }
}

impl ServeCommand {
    pub fn run(self, status: &Status) -> Result<()> {
        // This fails only if the host process, such as Python, already has a subscriber.
        _ = tracing_subscriber::fmt()
            .with_writer(io::stderr)
            .with_target(false)
            // Reporting a failed write would panic once standard error is closed.
            .log_internal_errors(false)
            .try_init();
        let config = ServerConfig {
            address: self.workspace.resolve_address()?,
            workspace_overrides: self.workspace.to_overrides(),
            policy: self.policy.load_policy()?,
            listen_address: self.listen_address,
            thread_count: rayon::current_num_threads(),
        };
        Ok(serve(config, &StartupProgress { status })?)
    }
}
