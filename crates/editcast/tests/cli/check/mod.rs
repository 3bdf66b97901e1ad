//! `editcast check`, on a small project with JSON resources.

mod base;
mod gettext;
mod inputs;
mod meaning;
mod output;
mod settings;

use std::{fs, process::Command};

use serde_json::Value;

use crate::support::{TestDirectory, parse_jsonl};

const SOURCE_PATH: &str = "app/locales/en.json";
const GERMAN_PATH: &str = "app/locales/de.json";
const SOURCE: [(&str, &str); 3] = [
    ("greeting", "Hello, {{name}}"),
    ("limit", "Select up to 5 files"),
    ("save", "Save the document"),
];
const GERMAN: [(&str, &str); 3] = [
    ("greeting", "Hallo, {{name}}"),
    ("limit", "Bis zu 5 Dateien auswählen"),
    ("save", "Dokument speichern"),
];
const BROKEN_GREETING: (&str, &str) = ("greeting", "Hallo, {{nome}}");
const BROKEN_LIMIT: (&str, &str) = ("limit", "Bis zu 7 Dateien auswählen");

struct CheckRun {
    exit_code: i32,
    stdout: String,
    stderr: String,
}

impl CheckRun {
    fn from_command(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            exit_code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    fn assert_exit_code(self, expected: i32) -> Self {
        assert_eq!(self.exit_code, expected, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Returns the distinct `FILE_NAME ID CHECK` of the findings in JSON Lines output.
    fn list_findings(&self) -> Vec<String> {
        let format_finding = |record: &Value| {
            let [file, id, check] =
                ["file", "id", "check"].map(|field| record[field].as_str().unwrap_or("-"));
            format!("{} {id} {check}", file.rsplit('/').next().unwrap())
        };
        let mut findings = Vec::from_iter(parse_jsonl(&self.stdout).iter().map(format_finding));
        findings.dedup();
        findings
    }
}

/// Creates a project without findings.
fn create_project() -> TestDirectory {
    let directory = TestDirectory::new();
    // The examples have translation files too.
    fs::remove_dir_all(directory.get_path("")).unwrap();
    directory.write_messages(SOURCE_PATH, &SOURCE);
    directory.write_messages(GERMAN_PATH, &GERMAN);
    directory
}

impl TestDirectory {
    fn write_nested_file(&self, name: &str, contents: &str) {
        fs::create_dir_all(self.get_path(name).parent().unwrap()).unwrap();
        self.write_file(name, contents);
    }

    /// Writes a JSON object with one message per line, starting on line 2.
    fn write_messages(&self, name: &str, messages: &[(&str, &str)]) {
        let object = Value::from_iter(messages.iter().copied());
        self.write_nested_file(name, &format!("{object:#}\n"));
    }

    /// Runs `editcast check ARGUMENTS` in the subdirectory `name`.
    fn run_check_in(&self, name: &str, arguments: &str) -> CheckRun {
        let mut command = self.create_command(format!("check {arguments}").trim_end());
        command.current_dir(self.get_path(name)).env("EDITCAST_CACHE_DIR", self.get_path(".cache"));
        CheckRun::from_command(&mut command)
    }

    #[track_caller]
    fn run_check(&self, arguments: &str, expected_exit_code: i32) -> CheckRun {
        self.run_check_in("", arguments).assert_exit_code(expected_exit_code)
    }

    /// See [`CheckRun::list_findings`].
    #[track_caller]
    fn list_findings(&self, arguments: &str, expected_exit_code: i32) -> Vec<String> {
        let arguments = format!("--format jsonl {arguments}");
        self.run_check(&arguments, expected_exit_code).list_findings()
    }

    fn run_git(&self, arguments: &str) {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        command.args(["-c", "commit.gpgsign=false"]).args(arguments.split(' '));
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(name);
        }
        CheckRun::from_command(command.current_dir(self.get_path(""))).assert_exit_code(0);
    }

    fn commit_all(&self) {
        for arguments in ["init", "add --all", "commit --allow-empty --message update"] {
            self.run_git(arguments);
        }
    }
}
