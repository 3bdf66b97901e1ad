//! The output formats of `editcast check`.

mod github;
mod grouping;
mod jsonl;
mod junit;
mod sarif;
mod summary;
mod text;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use clap::ValueEnum;
use editcast_engine::{
    check::{CheckReport, Diagnostic, find_repository_root, format_relative_path},
    record::{Finding, Flag, Severity},
};

pub use self::summary::format_summary;

#[derive(Clone, Copy, ValueEnum)]
pub enum ReportFormat {
    /// Compiler-style diagnostics
    Text,
    /// One JSON object per finding
    Jsonl,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0
    Sarif,
    /// JUnit XML
    Junit,
}

impl ReportFormat {
    /// Returns the format that the extension of the output file implies.
    pub fn from_path(path: Option<&Path>) -> Self {
        let name = path.map_or(String::new(), |path| path.to_string_lossy().to_lowercase());
        let name = name.trim_end_matches(".gz");
        [
            (".jsonl", Self::Jsonl),
            (".sarif", Self::Sarif),
            (".sarif.json", Self::Sarif),
            (".xml", Self::Junit),
        ]
        .into_iter()
        .find(|(extension, _)| name.ends_with(extension))
        .map_or(Self::Text, |(_, format)| format)
    }

    pub fn format_report(self, report: &CheckReport, has_colors: bool) -> String {
        let failures = list_failures(report);
        let diagnostics = Vec::from_iter(report.diagnostics.iter().chain(&failures));
        match self {
            Self::Text => text::format_diagnostics(&diagnostics, has_colors),
            Self::Jsonl => jsonl::format_diagnostics(&diagnostics),
            Self::Github => github::format_diagnostics(&diagnostics),
            Self::Sarif => sarif::format_diagnostics(&diagnostics, failures.is_empty()),
            Self::Junit => junit::format_report(report),
        }
    }
}

/// Converts the files that could not be checked, so that no format shows an incomplete run as clean.
fn list_failures(report: &CheckReport) -> Vec<Diagnostic> {
    Vec::from_iter(report.failed_files.iter().map(|file| Diagnostic {
        path: file.path.clone(),
        line: file.line,
        id: None,
        language: None,
        finding: Finding::error(Flag::FileSyntax, &file.cause),
        texts: None,
    }))
}

/// GitHub and SARIF use these names too.
fn get_severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Warning => "warning",
        Severity::Error => "error",
    }
}

/// Formats the message of `diagnostic` with its key and texts, for formats without a snippet.
fn format_details(diagnostic: &Diagnostic) -> String {
    let mut lines = vec![diagnostic.finding.message.clone()];
    lines.extend(diagnostic.id.iter().map(|id| format!("key: {id}")));
    if let Some(texts) = &diagnostic.texts {
        lines.push(format!("source: {}", texts.source));
        lines.push(format!("translation: {}", texts.translation));
    }
    Vec::from_iter(lines.iter().map(|line| text::escape_controls(line))).join("\n")
}

/// Maps each file to its path from the root of the repository, as code hosts expect it.
fn map_repository_paths<'a>(diagnostics: &[&'a Diagnostic]) -> HashMap<&'a Path, String> {
    let mut paths = HashMap::new();
    for diagnostic in diagnostics {
        paths.entry(diagnostic.path.as_path()).or_insert_with_key(|path| {
            let root = find_repository_root(Path::new("."));
            format_relative_path(path, &root.unwrap_or_else(|| PathBuf::from(".")))
        });
    }
    paths
}
