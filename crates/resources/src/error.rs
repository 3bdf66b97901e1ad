//! The errors that make a whole file unreadable.

use crate::ResourceFormat;

/// The maximum nesting depth of containers, inline markup and variations.
pub(crate) const MAX_DEPTH: usize = 64;
/// The maximum size of a key that is repeated in the ids of its children.
const MAX_PARENT_KEY_BYTES: usize = 1024;

/// A file that cannot be parsed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {kind}")]
pub struct ResourceError {
    /// The line of the cause, from 1.
    pub line: usize,
    /// The cause.
    pub kind: ResourceErrorKind,
}

/// Why a file cannot be parsed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ResourceErrorKind {
    /// The bytes are not text in a supported encoding.
    #[error("invalid text encoding; save the file as UTF-8, or as UTF-16 with a byte order mark")]
    Encoding,
    /// The text has a NUL character.
    #[error("the text has a NUL character; if it is UTF-16, save it with a byte order mark")]
    NulCharacter,
    /// The text violates the format's grammar.
    #[error("invalid {} file: {message}", format.name())]
    Syntax {
        /// The format that the file was parsed as.
        format: ResourceFormat,
        /// What was found and what was expected.
        message: String,
    },
    /// The file exceeds a limit that bounds time and memory.
    #[error("{quantity} exceeds the limit of {limit}")]
    Limit {
        /// What is limited.
        quantity: &'static str,
        /// The maximum value.
        limit: usize,
    },
}

impl ResourceError {
    pub(crate) fn syntax(format: ResourceFormat, line: usize, message: impl ToString) -> Self {
        Self { line, kind: ResourceErrorKind::Syntax { format, message: message.to_string() } }
    }
}

/// Returns an error at `line` if `value` is greater than `limit`.
pub(crate) fn check_limit(
    quantity: &'static str,
    value: usize,
    limit: usize,
    line: usize,
) -> Result<(), ResourceError> {
    if value > limit {
        return Err(ResourceError { line, kind: ResourceErrorKind::Limit { quantity, limit } });
    }
    Ok(())
}

pub(crate) fn check_depth(depth: usize, line: usize) -> Result<(), ResourceError> {
    check_limit("the nesting depth", depth, MAX_DEPTH, line)
}

pub(crate) fn check_parent_key(key: &str, line: usize) -> Result<(), ResourceError> {
    check_limit("the size in bytes of a parent key", key.len(), MAX_PARENT_KEY_BYTES, line)
}
