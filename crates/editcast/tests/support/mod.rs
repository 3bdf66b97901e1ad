//! Runs the `editcast` binary in a temporary directory.

pub mod jobs;
pub mod storage;

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use editcast_lab::service::ServerProcess;
use serde_json::Value;
use tempfile::TempDir;

/// The working directory of a test's commands, which is deleted on drop.
pub struct TestDirectory(TempDir);

pub fn copy_directory(source: &Path, destination: &Path) {
    fs::create_dir_all(destination).unwrap();
    for entry in fs::read_dir(source).unwrap().map(Result::unwrap) {
        let destination_path = destination.join(entry.file_name());
        if entry.path().is_dir() {
            copy_directory(&entry.path(), &destination_path);
        } else {
            fs::write(destination_path, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

impl TestDirectory {
    /// Creates a directory with a copy of `examples/`.
    pub fn new() -> Self {
        let directory = Self(tempfile::tempdir().unwrap());
        copy_directory(
            concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples").as_ref(),
            directory.0.path(),
        );
        directory
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Creates an `editcast` command with the space-separated `arguments`.
    pub fn create_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_editcast"));
        command
            .args(arguments.split(' '))
            .current_dir(self.0.path())
            .env_remove("EDITCAST_WORKSPACE")
            .env_remove("EDITCAST_ENCODER")
            // The default model would download its encoder.
            .env("EDITCAST_MODEL", "light");
        command
    }

    /// Asserts that the command succeeds, and returns its standard output.
    pub fn run_command(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.create_command(arguments).output().unwrap();
        assert!(status.success(), "editcast {arguments}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// Runs the command with `--format jsonl`, and returns its records.
    pub fn run_jsonl(&self, arguments: &str) -> Vec<Value> {
        parse_jsonl(&self.run_command(&format!("{arguments} --format jsonl")))
    }

    /// Returns the standard error of a command that must exit with `expected_exit_code`.
    fn run_with_exit_code(&self, arguments: &str, expected_exit_code: i32) -> String {
        let output = self.create_command(arguments).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(
            output.status.code(),
            Some(expected_exit_code),
            "editcast {arguments}: {stderr}"
        );
        stderr
    }

    /// Asserts that the command succeeds, and returns its standard error.
    pub fn capture_stderr(&self, arguments: &str) -> String {
        self.run_with_exit_code(arguments, 0)
    }

    /// Asserts that the command fails, and returns its standard error.
    pub fn capture_error(&self, arguments: &str) -> String {
        self.run_with_exit_code(arguments, 1)
    }

    /// Starts `editcast serve` with the space-separated `options` on a free loopback port.
    pub fn start_server_with_options(&self, options: &str) -> ServerProcess {
        ServerProcess::start(self.create_command(format!("serve {options}").trim_end())).unwrap()
    }

    pub fn start_server(&self) -> ServerProcess {
        self.start_server_with_options("")
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap()
    }

    pub fn read_bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.get_path(name)).unwrap()
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.get_path(name), contents).unwrap();
    }

    pub fn write_jsonl(&self, name: &str, rows: impl IntoIterator<Item = Value>) {
        self.write_file(name, String::from_iter(rows.into_iter().map(|row| format!("{row}\n"))));
    }
}

pub fn parse_jsonl(json_lines: &str) -> Vec<Value> {
    json_lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn get_number(record: &Value, field: &str) -> f64 {
    record[field].as_f64().unwrap_or_else(|| panic!("no number `{field}` in {record}"))
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in {text:?}");
}

#[track_caller]
pub fn assert_starts_with(text: &str, prefix: &str) {
    assert!(text.starts_with(prefix), "expected the prefix {prefix:?} in {text:?}");
}
