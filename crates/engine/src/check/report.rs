//! The result of a check.

use std::{fmt, path::PathBuf};

use editcast_record::{Finding, Language, Severity};

/// A finding with its position in the project.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// The translation file.
    pub path: PathBuf,
    /// The 1-based line in that file. It is absent for a missing key.
    pub line: Option<u64>,
    /// The string's key, followed by its plural form or variant in brackets.
    pub id: Option<String>,
    /// The language of the translation.
    pub language: Option<Language>,
    /// What was found. Its spans refer to `texts`.
    pub finding: Finding,
    /// The string, unless the finding is about a key or a file.
    pub texts: Option<DiagnosticTexts>,
}

/// The string that a [`Diagnostic`] is about, with the file's escape sequences decoded.
#[derive(Clone, Debug)]
pub struct DiagnosticTexts {
    /// The source text.
    pub source: String,
    /// The translated text.
    pub translation: String,
}

/// A file, or a part of one, that could not be checked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UncheckedFile {
    /// The file.
    pub path: PathBuf,
    /// The 1-based line of the cause, if it has one.
    pub line: Option<u64>,
    /// Why it could not be checked.
    pub cause: String,
}

/// A file whose strings were checked.
#[derive(Clone, Debug)]
pub struct CheckedFile {
    /// The file.
    pub path: PathBuf,
    /// The number of its strings that were checked.
    pub string_count: u64,
}

/// The work that the meaning check did.
#[derive(Clone, Copy, Debug, Default)]
pub struct MeaningCounts {
    /// The strings that the model scored.
    pub scored_count: u64,
    /// The strings whose result was in the cache.
    pub cached_count: u64,
}

/// The findings of a run, and what it covered.
#[derive(Clone, Debug, Default)]
pub struct CheckReport {
    /// The findings, by file and line.
    pub diagnostics: Vec<Diagnostic>,
    /// The files that were checked, by path.
    pub checked_files: Vec<CheckedFile>,
    /// The files that are malformed or unreadable, and the named files that are unsupported or
    /// have no source file. Each makes the run incomplete.
    pub failed_files: Vec<UncheckedFile>,
    /// The files in a searched directory that look like translations, but are unsupported or have
    /// no source file.
    pub skipped_files: Vec<UncheckedFile>,
    /// The translation files that only the base revision has.
    pub deleted_files: Vec<PathBuf>,
    /// The strings that have not changed since the base revision.
    pub unchanged_count: u64,
    /// The findings that an exemption suppressed.
    pub exempted_count: u64,
    /// The findings that the baseline accepts.
    pub accepted_count: u64,
    /// `None` if the meaning check was not run.
    pub meaning_counts: Option<MeaningCounts>,
}

impl CheckReport {
    /// Counts the diagnostics with `severity`.
    pub fn count_diagnostics(&self, severity: Severity) -> u64 {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.finding.severity == severity).count()
            as u64
    }

    /// Counts the strings that were checked.
    pub fn count_strings(&self) -> u64 {
        self.checked_files.iter().map(|file| file.string_count).sum()
    }
}

impl UncheckedFile {
    pub(super) fn new(path: impl Into<PathBuf>, line: Option<u64>, cause: impl ToString) -> Self {
        Self { path: path.into(), line, cause: cause.to_string() }
    }
}

impl fmt::Display for UncheckedFile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(formatter, "{}{line}: {}", self.path.display(), self.cause)
    }
}
