//! Errors, with their position in the file.

use std::io;

/// A position in a file. It includes the column because some tools write a whole file on one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FilePosition {
    /// The 1-based line number.
    pub line: u64,
    /// The 1-based column, in UTF-8 bytes.
    pub column: u64,
}

impl FilePosition {
    pub(crate) const START: Self = Self { line: 1, column: 1 };

    /// Returns the position after `text`, which starts at `self`.
    pub(crate) fn advance_by(self, text: &[u8]) -> Self {
        match memchr::memrchr(b'\n', text) {
            Some(last_newline_offset) => Self {
                line: self.line + memchr::memchr_iter(b'\n', text).count() as u64,
                column: (text.len() - last_newline_offset) as u64,
            },
            None => Self { column: self.column + text.len() as u64, ..self },
        }
    }

    pub(crate) fn create_error(self, kind: CatErrorKind) -> Error {
        Error::Malformed { position: self, kind }
    }
}

/// A file that cannot be read or rewritten.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The content is invalid or exceeds a limit.
    #[error("line {}, column {}: {kind}", .position.line, .position.column)]
    Malformed {
        /// The position of the error.
        position: FilePosition,
        /// The cause.
        kind: CatErrorKind,
    },
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The cause of an [`Error::Malformed`].
#[derive(Debug, thiserror::Error)]
pub enum CatErrorKind {
    /// A PO message exceeds this number of plural forms.
    #[error("a message has more than {0} plural forms")]
    TooManyPluralForms(usize),
    /// The file contains only whitespace.
    #[error("the file is empty")]
    EmptyFile,
    /// The file starts like neither XML nor PO.
    #[error("the file is neither XML nor PO")]
    UnknownFormat,

    /// The XML parser failed with this message.
    #[error("{0}")]
    InvalidXml(String),
    /// The XML is not valid UTF-8.
    #[error("not UTF-8, and the file declares no other encoding; save it as UTF-8")]
    InvalidUtf8,
    /// The XML refers to this entity, which is not predefined.
    #[error("the entity &{0:.40}; is not a predefined XML entity")]
    UnknownEntity(String),
    /// The DOCTYPE declares an entity.
    #[error("the file declares entities, which editcast does not expand")]
    EntityDeclaration,
    /// The file ends before its root element is closed.
    #[error("unexpected end of file before the root element is closed; the file may be truncated")]
    UnexpectedEof,
    /// The root element is not accepted, or is not the only one.
    #[error("expected one <{}> element, not <{actual_name:.40}>", .expected_names.join("> or <"))]
    UnexpectedRoot {
        /// The names of the accepted root elements.
        expected_names: Vec<&'static str>,
        /// The name of the element in the file.
        actual_name: String,
    },
    /// An attribute cannot be parsed.
    #[error("invalid attribute in <{element_name:.40}>: {message}")]
    InvalidAttribute {
        /// The name of the attribute's element.
        element_name: String,
        /// The XML parser's message.
        message: String,
    },
    /// Elements are nested deeper than this limit.
    #[error("elements are nested more than {0} levels deep")]
    MaxDepthExceeded(usize),
    /// An element has more attributes than this limit.
    #[error("an element has more than {0} attributes")]
    TooManyAttributes(usize),
    /// A unit has more segments than this limit.
    #[error("a unit has more than {0} segments")]
    TooManySegments(usize),

    /// A line of a PO file cannot be read or decoded.
    #[error("{0}; check the charset in the PO header")]
    UnreadableLine(io::Error),
    /// A PO file has CR line endings.
    #[error("lines end in a lone CR; save the file with LF or CRLF")]
    CarriageReturnLineEndings,
    /// A PO string lacks its closing quote.
    #[error("unterminated string: the closing quote is missing")]
    UnterminatedString,
    /// A PO string contains an invalid escape sequence.
    #[error("invalid escape sequence in a string")]
    InvalidEscape,
    /// A PO keyword is not followed by quoted strings only.
    #[error("expected a quoted string")]
    ExpectedString,
    /// A PO message starts with a string.
    #[error("expected a keyword before the string")]
    ExpectedKeyword,
    /// A PO keyword is unknown or out of order.
    #[error("expected msgctxt, msgid, msgid_plural and msgstr, in that order")]
    UnexpectedKeyword,
    /// The last PO message has no `msgstr`.
    #[error("the last message has no msgstr; the file may be truncated")]
    MissingMsgstr,
    /// A PO message is larger than this limit, in bytes.
    #[error("a message has more than {} MiB", .0 >> 20)]
    MessageTooLarge(usize),

    /// An edit contains this character, which the PO file's charset cannot encode.
    #[error(
        "the file's charset cannot encode U+{:04X} in the edit; convert the file with `msgconv -t UTF-8`",
        u32::from(*.0)
    )]
    UnencodableCharacter(char),
    /// An edit has no text.
    #[error("the target has no text")]
    EmptyTarget,
    /// An edit has more UTF-16 code units than this limit of the file format.
    #[error("the file cannot hold a target of more than {0} characters")]
    TargetTooLong(usize),
    /// An edit contains U+0000, which ends a PO string and marks a table as binary.
    #[error("the text contains U+0000, which the file cannot hold")]
    NulCharacter,
    /// An edit of a PO message differs from its source in a leading or trailing line break.
    #[error("source and target must both start, and both end, with or without a line break")]
    DifferentLineBreaks,
    /// An edit contains this character, which XML forbids.
    #[error("the text contains U+{:04X}, which is not allowed in XML", u32::from(*.0))]
    ForbiddenCharacter(char),
    /// An edit contains this tag, which is in neither the source nor the target.
    #[error("the segment has no tag {0}")]
    UnknownTag(String),
    /// An edit contains this closing tag without a matching opening tag.
    #[error("{0} closes a tag that is not open")]
    UnmatchedClosingTag(String),
    /// An edit does not close an opening tag with this name.
    #[error("a <{0}> tag is opened and not closed")]
    UnclosedTag(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
