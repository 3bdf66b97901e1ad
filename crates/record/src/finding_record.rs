//! Findings as records show them, with offsets in code points or UTF-16 code units.

use std::{iter, ops::Range};

use serde::Serialize;

use crate::{Finding, Flag, Severity};

/// The unit of the offsets into a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OffsetUnit {
    /// Unicode code points.
    #[default]
    CodePoint,
    /// UTF-16 code units.
    Utf16,
}

/// A part of a text. Its offsets have the same unit as those of the words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Span))]
pub struct TextSpan {
    /// The start offset.
    pub start: u32,
    /// The exclusive end offset.
    pub end: u32,
}

/// One problem that a check found in a segment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Finding))]
pub struct FindingRecord {
    /// The name of the check, as in `flags`.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub check: Flag,
    /// `error`, which raises its check's flag, or `warning`, which does not.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub severity: Severity,
    /// What was found, naming the placeholder, number or term.
    pub message: String,
    /// The part of the source that the finding refers to.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(inline, nullable = false))]
    pub source_span: Option<TextSpan>,
    /// The part of the MT that the finding refers to.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(inline, nullable = false))]
    pub mt_span: Option<TextSpan>,
}

/// The offset of each byte of a text, and of its end, in an [`OffsetUnit`].
struct OffsetTable(Vec<u32>);

impl OffsetTable {
    fn new(text: &str, unit: OffsetUnit) -> Self {
        let mut offsets = Vec::with_capacity(text.len() + 1);
        let mut offset = 0;
        for character in text.chars() {
            offsets.extend(iter::repeat_n(offset, character.len_utf8()));
            offset += match unit {
                OffsetUnit::CodePoint => 1,
                OffsetUnit::Utf16 => character.len_utf16() as u32,
            };
        }
        offsets.push(offset);
        Self(offsets)
    }

    fn convert_range(&self, byte_range: Option<&Range<usize>>) -> Option<TextSpan> {
        let Range { start, end } = *byte_range?;
        Some(TextSpan { start: *self.0.get(start)?, end: *self.0.get(end)? })
    }
}

impl FindingRecord {
    /// Converts `findings`, whose byte ranges index `source` and `mt`.
    pub fn convert_findings(
        findings: &[Finding],
        source: &str,
        mt: &str,
        unit: OffsetUnit,
    ) -> Vec<Self> {
        if findings.is_empty() {
            return Vec::new();
        }
        let source_offsets = OffsetTable::new(source, unit);
        let mt_offsets = OffsetTable::new(mt, unit);
        let convert_finding = |finding: &Finding| Self {
            check: finding.check,
            severity: finding.severity,
            message: finding.message.clone(),
            source_span: source_offsets.convert_range(finding.source_span.as_ref()),
            mt_span: mt_offsets.convert_range(finding.mt_span.as_ref()),
        };
        findings.iter().map(convert_finding).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_count_the_requested_unit() {
        let source = "😀 %d";
        let mt = "Größe 😀 %s";
        let findings = [Finding::error(Flag::Placeholders, "%s replaces %d")
            .with_source_span(source.len() - 2..source.len())
            .with_mt_span(mt.len() - 2..mt.len())];
        for (unit, source_start, mt_start) in
            [(OffsetUnit::CodePoint, 2, 8), (OffsetUnit::Utf16, 3, 9)]
        {
            let records = FindingRecord::convert_findings(&findings, source, mt, unit);
            let create_span = |start| Some(TextSpan { start, end: start + 2 });
            assert_eq!(records[0].source_span, create_span(source_start));
            assert_eq!(records[0].mt_span, create_span(mt_start));
        }
    }
}
