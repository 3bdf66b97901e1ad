//! The format-independent contents of a translation file.

use std::{collections::HashSet, path::PathBuf};

use editcast_record::{Finding, Language, Segment};

use super::{Diagnostic, DiagnosticTexts};

/// One translated string, or one form of a plural message.
pub(super) struct TranslatedString {
    pub segment: Segment,
    pub line: u64,
    /// The comments on the string, in the source file and in the translation file.
    pub comment: String,
    /// False if the base revision has the same string.
    pub is_changed: bool,
    pub findings: Vec<Finding>,
}

/// A finding about a key or a whole file.
pub(super) struct StructuralFinding {
    pub key: Option<String>,
    pub line: Option<u64>,
    pub language: Option<Language>,
    /// See [`TranslatedString::comment`].
    pub comment: String,
    pub finding: Finding,
}

/// A translation file, paired with its source.
pub(super) struct Document {
    pub path: PathBuf,
    /// Whether the strings are consecutive cues.
    pub is_subtitles: bool,
    pub strings: Vec<TranslatedString>,
    pub structural_findings: Vec<StructuralFinding>,
}

/// Returns the source language of the files for which nothing specifies one.
pub(super) fn get_default_language() -> Option<Language> {
    "en".parse().ok()
}

impl TranslatedString {
    pub fn new(segment: Segment, line: u64, comment: String) -> Self {
        Self { segment, line, comment, is_changed: true, findings: Vec::new() }
    }

    pub fn get_translation(&self) -> &str {
        self.segment.mt.as_deref().unwrap_or_default()
    }
}

impl StructuralFinding {
    fn compute_identity(&self) -> (u128, Option<u64>) {
        (self.compute_hash(), self.line)
    }
}

impl Document {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            is_subtitles: false,
            strings: Vec::new(),
            structural_findings: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.strings.is_empty() && self.structural_findings.is_empty()
    }

    /// Moves in another pairing of the same file: another language of a multilingual file, or
    /// another source file. Each pairing repeats the findings about the file itself.
    pub fn append(&mut self, other: &mut Self) {
        self.strings.append(&mut other.strings);
        let known_findings: HashSet<_> =
            self.structural_findings.iter().map(StructuralFinding::compute_identity).collect();
        other
            .structural_findings
            .retain(|finding| !known_findings.contains(&finding.compute_identity()));
        self.structural_findings.append(&mut other.structural_findings);
    }

    /// Returns each finding as a diagnostic, with the comment on its string or key.
    pub fn iter_diagnostics(&self) -> impl Iterator<Item = (Diagnostic, &str)> {
        let structural_diagnostics = self.structural_findings.iter().map(|structural| {
            let diagnostic = Diagnostic {
                path: self.path.clone(),
                line: structural.line,
                id: structural.key.clone(),
                language: structural.language.clone(),
                finding: structural.finding.clone(),
                texts: None,
            };
            (diagnostic, structural.comment.as_str())
        });
        let string_diagnostics = self.strings.iter().flat_map(|string| {
            string.findings.iter().map(|finding| {
                let diagnostic = Diagnostic {
                    path: self.path.clone(),
                    line: Some(string.line),
                    id: string.segment.id.clone(),
                    language: string.segment.context.target_lang.clone(),
                    finding: finding.clone(),
                    texts: Some(DiagnosticTexts {
                        source: string.segment.source.clone(),
                        translation: string.get_translation().into(),
                    }),
                };
                (diagnostic, string.comment.as_str())
            })
        });
        structural_diagnostics.chain(string_diagnostics)
    }
}
