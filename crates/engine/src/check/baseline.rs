//! The baseline: a sorted JSON Lines file with one accepted finding per line.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use editcast_formats::OutputStream;
use editcast_record::Flag;
use serde::{Deserialize, Serialize};

use super::{
    CheckError, CheckReport, Diagnostic,
    paths::{format_relative_path, get_directory},
};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct BaselineEntry {
    /// Relative to the baseline's directory.
    file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    check: String,
    fingerprint: String,
}

pub(super) struct Baseline {
    path: PathBuf,
    /// The number of occurrences of each entry. A further occurrence is a new finding.
    entry_counts: BTreeMap<BaselineEntry, usize>,
}

impl Baseline {
    /// Reads the baseline at `path`. If `may_be_absent`, a missing file is an empty baseline.
    pub fn read(path: &Path, may_be_absent: bool) -> Result<Self, CheckError> {
        let text = match fs::read_to_string(path) {
            Err(error) if may_be_absent && error.kind() == io::ErrorKind::NotFound => String::new(),
            result => result.map_err(|cause| CheckError::from_read_error(path, cause))?,
        };
        let mut entry_counts = BTreeMap::new();
        for entry in
            serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter()
        {
            let entry = entry.map_err(|error| CheckError::InvalidFile {
                path: path.into(),
                line: error.line(),
                cause: format!("invalid baseline entry: {error}"),
            })?;
            *entry_counts.entry(entry).or_default() += 1;
        }
        Ok(Self { path: path.into(), entry_counts })
    }

    fn format_file(&self, path: &Path) -> String {
        format_relative_path(path, get_directory(&self.path))
    }

    fn create_entries(&self, diagnostics: &[Diagnostic]) -> Vec<BaselineEntry> {
        let mut entries = Vec::with_capacity(diagnostics.len());
        for file_diagnostics in diagnostics.chunk_by(|left, right| left.path == right.path) {
            let file = self.format_file(&file_diagnostics[0].path);
            entries.extend(file_diagnostics.iter().map(|diagnostic| BaselineEntry {
                file: file.clone(),
                id: diagnostic.id.clone(),
                check: diagnostic.finding.check.as_str().into(),
                fingerprint: diagnostic.compute_fingerprint(),
            }));
        }
        entries
    }

    /// Removes the accepted diagnostics from `report`, and counts them.
    pub fn remove_accepted(mut self, report: &mut CheckReport) {
        let mut entries = self.create_entries(&report.diagnostics).into_iter();
        report.diagnostics.retain(|_| {
            let count = entries.next().and_then(|entry| self.entry_counts.get_mut(&entry));
            let Some(count @ 1..) = count else { return true };
            *count -= 1;
            report.accepted_count += 1;
            false
        });
    }

    /// Accepts the diagnostics of `report`, and writes the file. Entries that the run could not
    /// have reproduced stay: those of other existing files, and of `omitted_checks`.
    pub fn update(
        &mut self,
        report: &CheckReport,
        omitted_checks: &[Flag],
    ) -> Result<(), CheckError> {
        let checked_files: HashSet<_> =
            report.checked_files.iter().map(|file| self.format_file(&file.path)).collect();
        let directory = get_directory(&self.path);
        self.entry_counts.retain(|entry, _| {
            if checked_files.contains(&entry.file) {
                omitted_checks.iter().any(|check| check.as_str() == entry.check)
            } else {
                directory.join(&entry.file).exists()
            }
        });
        for entry in self.create_entries(&report.diagnostics) {
            *self.entry_counts.entry(entry).or_default() += 1;
        }
        self.write_file().map_err(|cause| CheckError::Write { path: self.path.clone(), cause })
    }

    fn write_file(&self) -> io::Result<()> {
        let mut output = OutputStream::create(&self.path)?;
        for (entry, &count) in &self.entry_counts {
            let line = serde_json::to_string(entry)? + "\n";
            output.write_all(line.repeat(count).as_bytes())?;
        }
        output.finish()
    }
}
