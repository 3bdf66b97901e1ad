//! Reads a glossary from a TBX file or a table.

use std::{path::Path, sync::Arc};

use editcast_cat::{TermbaseConcept, read_termbase};
use editcast_record::Language;

use super::{
    FileKind, LineReader,
    cells::{QuoteError, Quoting, split_cells},
    stream::InputStream,
    term_columns::TermColumns,
    workbook::Workbook,
};
use crate::ReadError;

pub(super) type LanguageTerm = (Option<Language>, String);

/// A quoted cell with more lines than this is taken for an unclosed quote.
const MAX_ROW_LINES: usize = 100;

/// For each concept: its source terms and its allowed target terms, in that order.
#[derive(Clone, Debug)]
pub struct GlossaryEntries(pub Vec<[Vec<LanguageTerm>; 2]>);

/// Splits the row that starts with `line`, reading more lines while a quoted cell is unclosed.
fn read_row(
    lines: &mut LineReader,
    line: &str,
    separator: u8,
) -> Result<Option<Vec<String>>, ReadError> {
    let mut text = line.to_owned();
    let mut cells = split_cells(&text, separator, Quoting::Csv);
    let mut lookahead_lines = Vec::new();
    while cells == Err(QuoteError::Unclosed)
        && lookahead_lines.len() < MAX_ROW_LINES
        && let Some((line_number, next_line)) = lines.read_line()?
    {
        text.extend(["\n", &next_line]);
        if next_line.contains('"') {
            cells = split_cells(&text, separator, Quoting::Csv);
        }
        lookahead_lines.push((line_number, next_line));
    }
    // In a tab-separated file, a quote may be part of a term.
    if cells.is_err() && separator == b'\t' {
        lines.push_back_lines(lookahead_lines);
        cells = split_cells(line, separator, Quoting::Minimal);
    }
    Ok(cells.ok())
}

/// Returns the cells of each row, using the separator that splits the most lines.
fn read_table(mut lines: LineReader) -> Result<Vec<Vec<String>>, ReadError> {
    let preview = lines.read_preview()?;
    let has_multiple_cells = |line: &str, separator| {
        split_cells(line, separator, Quoting::Csv).is_ok_and(|cells| cells.len() >= 2)
    };
    let iter_lines = || preview.split(['\r', '\n']);
    // A header decides, since the lines of a multi-line cell may have any punctuation.
    let rank_separator = |&separator: &u8| {
        let is_header = |line| {
            split_cells(line, separator, Quoting::Csv)
                .is_ok_and(|names| TermColumns::from_header(&names).is_some())
        };
        let split_line_count =
            iter_lines().filter(|line| has_multiple_cells(line, separator)).count();
        (iter_lines().take(MAX_ROW_LINES).any(is_header), split_line_count)
    };
    let separator = (*b"|,;\t").into_iter().max_by_key(rank_separator).unwrap_or(b'\t');
    let mut rows = Vec::new();
    while let Some((line_number, line)) = lines.read_non_blank_line()? {
        let cells = read_row(&mut lines, &line, separator)?;
        rows.push(
            cells.ok_or_else(|| {
                lines.create_error_at(line_number, "a cell has unbalanced quotes")
            })?,
        );
    }
    Ok(rows)
}

impl GlossaryEntries {
    /// Reads the glossary at `path`.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let stream = InputStream::open(path, &Arc::default())?;
        let name = stream.name.clone();
        let is_xml = stream.head.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'<');
        let tables = match stream.detect_kind(&Default::default()) {
            FileKind::Workbook => {
                let sheets = Workbook::read(stream)?.sheets.into_iter();
                sheets
                    .map(|sheet| sheet.lines.iter().map(|line| line.list_cell_texts()).collect())
                    .collect()
            }
            _ if is_xml => {
                let concepts = read_termbase(stream.reader)
                    .map_err(|error| ReadError::from_cat_error(&name, error))?;
                let list_terms = |concept: TermbaseConcept| {
                    Vec::from_iter(
                        concept.into_iter().map(|(language, term)| (Some(language), term)),
                    )
                };
                return Ok(Self(
                    concepts
                        .into_iter()
                        .map(list_terms)
                        .map(|terms| [terms.clone(), terms])
                        .collect(),
                ));
            }
            _ => vec![read_table(LineReader::new(stream))?],
        };
        Self::from_tables(&tables)
            .map_err(|columns| ReadError::GlossaryColumns { file: name, columns })
    }

    /// Fails with the first row of a table whose term columns cannot be identified.
    fn from_tables(tables: &[Vec<Vec<String>>]) -> Result<Self, Vec<String>> {
        let mut concepts = Vec::new();
        let mut previous_columns = None;
        for rows in tables {
            let (columns, term_rows) = match (TermColumns::find_header(rows), previous_columns) {
                (Some((columns, header_index)), _) => (columns, &rows[header_index + 1..]),
                // A sheet without a header continues the previous one.
                (None, Some(columns)) => (columns, &rows[..]),
                (None, None) => match TermColumns::infer_without_header(rows)? {
                    Some(columns) => (columns, &rows[..]),
                    None => {
                        previous_columns = None;
                        continue;
                    }
                },
            };
            concepts.extend(term_rows.iter().filter_map(|row| columns.parse_concept(row)));
            previous_columns = Some(columns);
        }
        Ok(Self(concepts))
    }
}
