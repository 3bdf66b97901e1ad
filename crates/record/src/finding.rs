//! The result of a failed check: what was found, and where.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Flag;

/// Whether a finding is a defect or a matter of style.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum Severity {
    /// A matter of style. It raises no flag and fails nothing.
    Warning,
    /// A defect. It raises its check's flag.
    Error,
}

impl Severity {
    /// Returns the name that records use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One problem that a check found in a segment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The check that failed.
    pub check: Flag,
    /// Whether it is a defect or a matter of style.
    pub severity: Severity,
    /// What was found, naming the placeholder, number or term.
    pub message: String,
    /// The byte range in the source that the finding refers to.
    pub source_span: Option<Range<usize>>,
    /// The byte range in the MT that the finding refers to.
    pub mt_span: Option<Range<usize>>,
}

impl Finding {
    /// Creates an error without spans.
    pub fn error(check: Flag, message: impl Into<String>) -> Self {
        Self {
            check,
            severity: Severity::Error,
            message: message.into(),
            source_span: None,
            mt_span: None,
        }
    }

    /// Creates a warning without spans.
    pub fn warning(check: Flag, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(check, message) }
    }

    /// Sets the byte range in the source.
    pub fn with_source_span(self, span: Range<usize>) -> Self {
        Self { source_span: Some(span), ..self }
    }

    /// Sets the byte range in the MT.
    pub fn with_mt_span(self, span: Range<usize>) -> Self {
        Self { mt_span: Some(span), ..self }
    }
}

/// Returns the sorted, distinct checks of the errors among `findings`.
pub fn collect_flags(findings: &[Finding]) -> Vec<Flag> {
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
    let mut flags = Vec::from_iter(errors.map(|finding| finding.check));
    flags.sort_unstable();
    flags.dedup();
    flags
}
