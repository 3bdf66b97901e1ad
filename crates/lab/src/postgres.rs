//! A private PostgreSQL server on loopback, with its data in a temporary directory.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

/// A running PostgreSQL cluster, which is stopped when dropped.
pub struct PostgresCluster {
    directory: TempDir,
    program_directory: PathBuf,
    port: u16,
}

/// A `psql` process with an open transaction, which ends when this is dropped.
pub struct PsqlTransaction {
    process: Child,
}

fn is_root() -> bool {
    Command::new("id").arg("-u").output().is_ok_and(|output| output.stdout == b"0\n")
}

impl PostgresCluster {
    /// Creates and starts a cluster, with the programs in Debian's directory or else on `PATH`.
    pub fn new() -> Result<Self> {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let program_directory = versions
            .map(|version| version.path().join("bin"))
            .filter(|directory| directory.join("initdb").exists())
            .max()
            .unwrap_or_default();
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let cluster = Self { directory: tempfile::tempdir()?, program_directory, port };
        if is_root() {
            Command::new("chown").arg("postgres").arg(cluster.directory.path()).status()?;
        }
        cluster.run_program(
            &cluster.program_directory.join("initdb"),
            &["--auth=trust", "--username=editcast", "--encoding=UTF8", "--no-sync"],
        )?;
        cluster.start()?;
        Ok(cluster)
    }

    /// Runs as the server's user, since PostgreSQL refuses to run as root.
    fn run_program(&self, program: &Path, arguments: &[&str]) -> Result<()> {
        let mut command = Command::new(if is_root() { "runuser" } else { "env" });
        if is_root() {
            command.args(["-u", "postgres", "--"]);
        }
        command
            .arg(program)
            .args(arguments)
            .env("PGDATA", self.get_data_directory())
            .current_dir(self.directory.path())
            .stdout(Stdio::null());
        let program = program.display();
        let status = command.status().with_context(|| format!("cannot run {program}"))?;
        ensure!(status.success(), "{program} failed; is PostgreSQL installed?");
        Ok(())
    }

    fn run_pg_ctl(&self, arguments: &[&str]) -> Result<()> {
        self.run_program(&self.program_directory.join("pg_ctl"), arguments)
    }

    /// Starts the server, and waits until it accepts connections.
    pub fn start(&self) -> Result<()> {
        let options =
            format!("-p {} -c listen_addresses=127.0.0.1 -c unix_socket_directories=", self.port);
        self.run_pg_ctl(&["start", "--wait", "--log=log", "-o", &options])
    }

    /// Stops the server without a checkpoint, like a crash.
    pub fn stop_immediately(&self) -> Result<()> {
        self.run_pg_ctl(&["stop", "--wait", "--mode=immediate"])
    }

    /// Returns the URL of the default workspace.
    pub fn get_url(&self) -> String {
        format!("postgres://editcast@127.0.0.1:{}/postgres", self.port)
    }

    /// Returns the cluster's `PGDATA`.
    pub fn get_data_directory(&self) -> PathBuf {
        self.directory.path().join("data")
    }

    /// Writes a file in the data directory that only the server's user may read.
    pub fn write_file(&self, name: &str, contents: &[u8]) -> Result<()> {
        fs::write(self.directory.path().join("staged"), contents)?;
        self.run_program(Path::new("install"), &["-m", "600", "staged", &format!("data/{name}")])
    }

    fn create_psql_command(&self) -> Command {
        let mut command = Command::new(self.program_directory.join("psql"));
        command.args(["--no-psqlrc", "--quiet", "--tuples-only", "--no-align"]);
        command.args(["--set=ON_ERROR_STOP=1", &self.get_url()]);
        command
    }

    /// Runs `statements` as the superuser, and returns the rows that they select.
    pub fn execute_sql(&self, statements: &str) -> Result<String> {
        let output = self.create_psql_command().args(["--command", statements]).output()?;
        ensure!(output.status.success(), "psql: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?.trim_end().into())
    }

    /// Begins a REPEATABLE READ transaction with `query`, which must select one row.
    pub fn begin_transaction(&self, query: &str) -> Result<PsqlTransaction> {
        let mut command = self.create_psql_command();
        let process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut transaction = PsqlTransaction { process };
        transaction.query_row(&format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {query}"))?;
        Ok(transaction)
    }
}

impl Drop for PostgresCluster {
    fn drop(&mut self) {
        _ = self.stop_immediately();
    }
}

impl PsqlTransaction {
    /// Runs `query`, which must select one row.
    pub fn query_row(&mut self, query: &str) -> Result<String> {
        writeln!(self.process.stdin.as_mut().context("psql has no standard input")?, "{query};")?;
        let output = self.process.stdout.as_mut().context("psql has no standard output")?;
        Ok(BufReader::new(output).lines().next().context("psql has exited")??)
    }
}

impl Drop for PsqlTransaction {
    fn drop(&mut self) {
        // Closes the standard input, at whose end psql exits.
        _ = self.process.wait();
    }
}
