//! The output file of `check`, which must not replace a project's files.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use anyhow::{Result, ensure};
use editcast_engine::{
    OutputError,
    check::{CheckOptions, CheckReport},
    formats::{MAX_ROW_BYTES, Row},
};

use super::OutputFile;

/// Whether `path` holds findings as JSON Lines, whose `source` and `mt` would count as user content.
fn has_finding_records(path: &Path) -> bool {
    let read_first_row = || {
        let mut lines = BufReader::new(File::open(path).ok()?).take(MAX_ROW_BYTES as u64).lines();
        serde_json::from_str::<Row>(&lines.next()?.ok()?).ok()
    };
    let is_finding =
        |row: Row| ["file", "check", "severity"].iter().all(|field| row.get(field).is_some());
    path.is_file() && read_first_row().is_some_and(is_finding)
}

/// As [`OutputFile::create`], but it also replaces the findings of an earlier run.
pub fn create_report_file(path: Option<&Path>) -> Result<OutputFile> {
    if path.is_some_and(has_finding_records) {
        OutputFile::create_unchecked(path)
    } else {
        OutputFile::create(path)
    }
}

/// Fails if `output_path` is a file that the check has read.
pub fn check_report_path(
    output_path: &Path,
    report: &CheckReport,
    options: &CheckOptions,
) -> Result<()> {
    let Ok(canonical_path) = output_path.canonicalize() else { return Ok(()) };
    let checked_paths = report.checked_files.iter().map(|file| &file.path);
    let failed_paths = report.failed_files.iter().map(|file| &file.path);
    let is_input = checked_paths
        .chain(failed_paths)
        .chain(&options.settings.baseline)
        .chain(&options.settings.glossaries)
        .any(|path| path.canonicalize().is_ok_and(|path| path == canonical_path));
    ensure!(!is_input, OutputError::IsInput { path: output_path.into() });
    Ok(())
}
