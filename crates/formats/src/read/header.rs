//! Detects a table's header, separator and quoting from a preview of its text.

use compact_str::{CompactString, format_compact};
use editcast_record::Language;

use super::cells::{Quoting, split_cells};
use crate::{FieldError, FieldValue, InputSchema, Row, formula};

/// The header must be within this many lines of the start. Titles and notes may precede it.
pub(super) const MAX_HEADER_SEARCH_LINES: usize = 50;

pub(super) struct TableHeader {
    /// 1-based.
    pub line_number: u64,
    pub names: Vec<String>,
    pub separator: u8,
    pub quoting: Quoting,
}

/// Returns the first line with two known column names, or else the first line with multiple
/// columns.
pub(super) fn detect_header(
    preview: &str,
    terminator: u8,
    schema: &InputSchema,
) -> Option<TableHeader> {
    let lines: Vec<&str> =
        preview.split(terminator as char).map(|line| line.trim_end_matches('\r')).collect();
    let iter_candidates = || {
        lines.iter().take(MAX_HEADER_SEARCH_LINES).enumerate().filter_map(|(index, line)| {
            let parse_candidate = |separator| {
                Some((index, separator, split_cells(line, separator, Quoting::Csv).ok()?))
            };
            let candidates = (*b"|,;\t").into_iter().filter_map(parse_candidate);
            candidates.max_by_key(|(.., names)| (schema.count_known_fields(names), names.len()))
        })
    };
    let (index, separator, names) = iter_candidates()
        .find(|(.., names)| schema.count_known_fields(names) >= 2)
        .or_else(|| iter_candidates().find(|(.., names)| names.len() >= 2))?;
    let is_quoted = separator != b'\t'
        || lines[index].starts_with('"')
        || has_excel_quoting(&lines[index + 1..]);
    let quoting = if is_quoted { Quoting::Csv } else { Quoting::Minimal };
    Some(TableHeader { line_number: index as u64 + 1, names, separator, quoting })
}

/// Returns the field name of each of the columns `names`; empty for an unnamed column.
pub(super) fn resolve_fields(
    names: &[String],
    schema: &InputSchema,
) -> Result<Vec<CompactString>, FieldError> {
    let create_null_field = |name: &String| {
        (formula::unescape_cell(name.trim().into()).into(), FieldValue::from_serializable(&()))
    };
    let mut row = Row(names.iter().map(create_null_field).collect());
    let language_columns = schema.find_language_columns(names);
    for &(field, index) in &language_columns {
        row.set_name(index, field.into());
    }
    schema.rename_fields(&mut row)?;
    // In a table with a column per language, the key identifies the row.
    if !language_columns.is_empty()
        && row.get("id").is_none()
        && let Some(index) = names.iter().position(|name| name.trim().eq_ignore_ascii_case("key"))
    {
        row.set_name(index, "id".into());
    }
    let mut fields: Vec<CompactString> = Vec::new();
    for (index, (name, _)) in row.0.into_iter().enumerate() {
        let is_duplicate = !name.is_empty() && fields.contains(&name);
        fields.push(if is_duplicate { format_compact!("{name}_{}", index + 1) } else { name });
    }
    match schema.columns.iter().find(|(field, _)| !fields.contains(&field.into())) {
        Some((_, column)) => Err(FieldError::MissingColumn { column: column.clone() }),
        None => Ok(fields),
    }
}

/// Parses two column `names` as distinct language tags, such as `en` and `DE-CH`.
pub(super) fn parse_language_headers(
    [source_name, target_name]: [&str; 2],
) -> Option<[Language; 2]> {
    let parse_language = |name: &str| {
        let subtag = name.trim().split(['-', '_']).next()?;
        let is_language_code = subtag.len() == 2
            && (subtag == subtag.to_lowercase() || subtag == subtag.to_uppercase());
        if is_language_code { name.parse::<Language>().ok() } else { None }
    };
    let source = parse_language(source_name)?;
    let target = parse_language(target_name)?;
    (source != target).then_some([source, target])
}

/// Whether the first non-blank line of a corpus is a tab-separated header. On a later line, the
/// same words are a sentence pair.
pub(super) fn has_corpus_header(preview: &str, schema: &InputSchema) -> bool {
    let first_line = preview.split(['\r', '\n']).find(|line| !line.trim().is_empty()).unwrap_or("");
    let names = split_cells(first_line, b'\t', Quoting::Csv).unwrap_or_default();
    let has_field = |field| names.iter().any(|name| schema.resolve_field(name) == Some(field));
    has_field("source") && (has_field("mt") || has_field("post_edit"))
}

/// Whether `lines` are quoted as Excel quotes TSV: exactly the cells that contain a comma or a
/// quote.
pub(super) fn has_excel_quoting(lines: &[&str]) -> bool {
    // The preview may end in the middle of a line.
    let complete_lines = &lines[..lines.len().saturating_sub(1)];
    let mut special_cells = complete_lines
        .iter()
        .flat_map(|line| line.split('\t'))
        .filter(|cell| cell.contains([',', '"']));
    let is_validly_quoted = |cell: &str| {
        cell.starts_with('"')
            && split_cells(cell, b'\t', Quoting::Csv)
                .is_ok_and(|cells| cells[0].contains([',', '"']))
    };
    special_cells.clone().count() >= 3 && special_cells.all(is_validly_quoted)
}
