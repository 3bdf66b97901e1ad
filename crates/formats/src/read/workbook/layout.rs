//! Detects the header, columns and data rows of a sheet.

use std::collections::BTreeSet;

use compact_str::{CompactString, format_compact};

use super::{EstimateCells, SheetLine, Workbook};
use crate::{FieldError, FieldValue, InputSchema, ReadError, Row, read::header};

pub(crate) struct InputSheet {
    pub name: String,
    /// The user's cells.
    pub lines: Vec<SheetLine>,
    /// The cells that editcast added.
    pub estimates: EstimateCells,
}

pub(crate) struct SheetLayout {
    /// The number of the header's row, or else of the first row of data.
    pub first_row_number: u64,
    /// Empty if the sheet has no header.
    header: Vec<String>,
    /// The field of each column; empty for a column without a name.
    fields: Vec<CompactString>,
    /// Fields that all rows have.
    common_fields: Row,
}

impl SheetLayout {
    /// Detects the layout of `lines`. Unless `needs_header`, a sheet with two columns and no known
    /// column names is read as source and MT.
    fn detect(
        lines: &[SheetLine],
        schema: &InputSchema,
        needs_header: bool,
    ) -> Result<Option<Self>, FieldError> {
        let iter_top_lines = || lines.iter().take(header::MAX_HEADER_SEARCH_LINES);
        let first_multi_cell_index = if needs_header {
            None
        } else {
            iter_top_lines().position(|line| line.cells.len() >= 2)
        };
        let cells =
            lines.iter().skip(first_multi_cell_index.unwrap_or(0)).flat_map(|line| &line.cells);
        let columns = BTreeSet::from_iter(cells.map(|(column, _)| column));
        let has_two_columns = columns.len() == 2 && schema.columns.is_empty();
        let known_header_index = iter_top_lines()
            .position(|line| schema.count_known_fields(&line.list_cell_texts()) >= 2);
        let header_index = if has_two_columns {
            known_header_index
        } else {
            known_header_index.or(first_multi_cell_index)
        };
        let Some(header_line) = header_index.map(|index| &lines[index]) else {
            return Ok(
                first_multi_cell_index.and_then(|index| Self::from_two_columns(&lines[index]))
            );
        };
        let header = header_line.list_cell_texts();
        let fields = header::resolve_fields(&header, schema)?;
        Ok(Some(Self {
            first_row_number: header_line.row_number,
            header,
            fields,
            common_fields: Row::default(),
        }))
    }

    /// The layout of two columns, whose first `line` holds either a segment or two language tags.
    fn from_two_columns(line: &SheetLine) -> Option<Self> {
        let [(source_column, source), (mt_column, mt)] = line.cells.as_array()?;
        let mut fields = vec![CompactString::default(); source_column.max(mt_column) + 1];
        fields[*source_column] = "source".into();
        fields[*mt_column] = "mt".into();
        let mut layout = Self {
            first_row_number: line.row_number,
            header: Vec::new(),
            fields,
            common_fields: Row::default(),
        };
        if let Some([source_lang, target_lang]) =
            header::parse_language_headers([source.as_str(), mt.as_str()])
        {
            layout.header = line.list_cell_texts();
            layout.common_fields.set("source_lang", FieldValue::Text(source_lang.to_string()));
            layout.common_fields.set("target_lang", FieldValue::Text(target_lang.to_string()));
        }
        Some(layout)
    }

    pub fn has_header(&self) -> bool {
        !self.header.is_empty()
    }

    /// The index of the column that holds `field`.
    pub fn find_column(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|name| name == field)
    }

    /// Whether `line` is a row of data, as opposed to a title or a header, which may be repeated.
    pub fn is_data(&self, line: &SheetLine) -> bool {
        line.row_number >= self.first_row_number
            && (line.cells.len() > self.header.len() || line.list_cell_texts() != self.header)
    }

    pub fn create_row(&self, line: SheetLine) -> Row {
        let mut row = Row::with_default_capacity();
        for field in self.fields.iter().filter(|field| !field.is_empty()) {
            row.push(field, FieldValue::Cell { text: String::new(), has_decimal_comma: false });
        }
        for (column, value) in line.cells {
            let field = self.fields.get(column).filter(|field| !field.is_empty()).cloned();
            row.set(&field.unwrap_or_else(|| format_compact!("column_{}", column + 1)), value);
        }
        row.0.extend_from_slice(&self.common_fields.0);
        row
    }
}

impl Workbook {
    /// The layout of each sheet with a header. If none has one, that of each sheet with two columns.
    pub fn find_layouts(
        &self,
        schema: &InputSchema,
    ) -> Result<Vec<Option<SheetLayout>>, ReadError> {
        let detect_layouts = |needs_header| {
            let detect_layout = |sheet: &InputSheet| {
                SheetLayout::detect(&sheet.lines, schema, needs_header).map_err(|cause| {
                    ReadError::SheetHeader {
                        file: self.file_name.clone(),
                        sheet: sheet.name.clone(),
                        cause: Box::new(cause),
                    }
                })
            };
            self.sheets.iter().map(detect_layout).collect::<Result<Vec<_>, _>>()
        };
        let layouts = detect_layouts(true)?;
        if layouts.iter().any(Option::is_some) { Ok(layouts) } else { detect_layouts(false) }
    }
}
