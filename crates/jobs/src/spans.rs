//! Parts of a segment's texts, with offsets in UTF-16 code units.

use std::ops::Range;

use editcast_checks::{CodeKind, CodeSpan};
use editcast_engine::record::{Finding, Severity};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A part of a text, in UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub(crate) struct JobSpan {
    pub start: u32,
    /// Exclusive.
    pub end: u32,
}

/// Converts byte ranges of one text. It takes linear time if they are sorted.
pub(crate) struct SpanConverter<'a> {
    text: &'a str,
    byte_offset: usize,
    utf16_offset: u32,
}

impl<'a> SpanConverter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, byte_offset: 0, utf16_offset: 0 }
    }

    fn convert_offset(&mut self, byte_offset: usize) -> u32 {
        let byte_offset = self.text.floor_char_boundary(byte_offset);
        if byte_offset < self.byte_offset {
            *self = Self::new(self.text);
        }
        self.utf16_offset += self.text[self.byte_offset..byte_offset].encode_utf16().count() as u32;
        self.byte_offset = byte_offset;
        self.utf16_offset
    }

    pub fn convert_range(&mut self, range: Range<usize>) -> JobSpan {
        JobSpan { start: self.convert_offset(range.start), end: self.convert_offset(range.end) }
    }
}

/// One problem that a check found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub(crate) struct JobFinding {
    /// The name of the check, as in `flags`.
    pub check: String,
    #[schema(inline)]
    pub severity: Severity,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_span: Option<JobSpan>,
    /// The part of the checked translation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mt_span: Option<JobSpan>,
}

impl JobFinding {
    pub fn convert_findings(findings: Vec<Finding>, source: &str, target: &str) -> Vec<Self> {
        let mut source_converter = SpanConverter::new(source);
        let mut target_converter = SpanConverter::new(target);
        let convert_finding = |finding: Finding| Self {
            check: finding.check.as_str().into(),
            severity: finding.severity,
            message: finding.message,
            source_span: finding.source_span.map(|range| source_converter.convert_range(range)),
            mt_span: finding.mt_span.map(|range| target_converter.convert_range(range)),
        };
        findings.into_iter().map(convert_finding).collect()
    }
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum InlineCodeKind {
    Open,
    Close,
    Standalone,
    Placeholder,
}

/// A tag or placeholder, which an editor must not split.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub(crate) struct InlineCode {
    #[serde(flatten)]
    span: JobSpan,
    #[schema(inline)]
    kind: InlineCodeKind,
    /// A placeholder's text; a tag's id, or else its name.
    label: String,
}

impl InlineCode {
    pub fn convert_codes(codes: Vec<CodeSpan>, text: &str) -> Vec<Self> {
        let mut converter = SpanConverter::new(text);
        let convert_code = |CodeSpan { span, kind, label }| {
            let kind = match kind {
                CodeKind::Opening => InlineCodeKind::Open,
                CodeKind::Closing => InlineCodeKind::Close,
                CodeKind::Standalone => InlineCodeKind::Standalone,
                CodeKind::Placeholder => InlineCodeKind::Placeholder,
            };
            Self { span: converter.convert_range(span), kind, label }
        };
        codes.into_iter().map(convert_code).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unsorted_ranges_are_converted_to_utf16() {
        let mut converter = SpanConverter::new("ä😀 %s");
        assert_eq!(converter.convert_range(7..9), JobSpan { start: 4, end: 6 });
        assert_eq!(converter.convert_range(2..6), JobSpan { start: 1, end: 3 });
    }
}
