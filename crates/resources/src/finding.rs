//! Findings about a file's keys and structure.

use std::sync::Arc;

use editcast_record::{Flag, Severity};

/// A problem that no check of one row can see, such as a missing key or plural form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileFinding {
    /// The check that failed.
    pub check: Flag,
    /// Whether it is a defect or a matter of style.
    pub severity: Severity,
    /// What was found.
    pub message: String,
    /// The key of the message. Empty if the finding is about the whole file.
    pub key: String,
    /// The line in the checked file, or `None` if the key is absent from it.
    pub line: Option<usize>,
    /// The line in the source file.
    pub source_line: Option<usize>,
    /// The developer's comment in the source file.
    pub comment: Option<Arc<str>>,
    /// The comment in the checked file.
    pub target_comment: Option<Arc<str>>,
}

impl FileFinding {
    pub(crate) fn error(check: Flag, key: &str, line: usize, message: impl Into<String>) -> Self {
        Self {
            check,
            severity: Severity::Error,
            message: message.into(),
            key: key.into(),
            line: Some(line),
            source_line: None,
            comment: None,
            target_comment: None,
        }
    }

    pub(crate) fn warning(check: Flag, key: &str, line: usize, message: impl Into<String>) -> Self {
        Self::error(check, key, line, message).with_error_if(false)
    }

    /// Makes the finding an error if `is_defect`, and a warning otherwise.
    pub(crate) fn with_error_if(self, is_defect: bool) -> Self {
        Self { severity: if is_defect { Severity::Error } else { Severity::Warning }, ..self }
    }
}
