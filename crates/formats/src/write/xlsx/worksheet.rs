//! Changes single cells in the XML of a worksheet.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    element::{XmlElement, find_element, parse_part, replace_elements},
    error::{Result, XlsxError},
    reference::CellReference,
};
use crate::write::workbook::CellValue;

pub(super) enum CellChange {
    /// Removes the cell, unless it holds a formula, which only the user can have written.
    Remove,
    /// Without a `style_index`, the cell keeps its format.
    Set { value: CellValue, style_index: Option<usize> },
}

pub(super) type CellChanges = BTreeMap<CellReference, CellChange>;

struct SheetRow<'a> {
    element: XmlElement<'a>,
    number: u64,
    /// By column index.
    cells: BTreeMap<usize, XmlElement<'a>>,
    /// The markup of other children, which follow the cells.
    extensions: String,
}

pub(super) struct Worksheet<'a> {
    xml: &'a str,
    elements: Vec<XmlElement<'a>>,
    rows: Vec<SheetRow<'a>>,
}

/// Escapes `text` as ST_Xstring, in which `_xHHHH_` stands for a character that XML cannot hold.
fn escape_text(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (offset, character) in text.char_indices() {
        let starts_escape = character == '_' && text[offset + 1..].starts_with(['x', 'X']);
        let is_forbidden = matches!(u32::from(character), 0..=8 | 11..=31 | 0xfffe | 0xffff);
        if starts_escape || is_forbidden {
            escaped += &format!("_x{:04X}_", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    quick_xml::escape::partial_escape(escaped).into_owned()
}

/// Inline strings leave the workbook's shared strings untouched.
fn format_cell(
    prefix: &str,
    reference: CellReference,
    value: &CellValue,
    style: Option<String>,
) -> String {
    let style =
        style.map_or(String::new(), |index| format!(" s=\"{}\"", quick_xml::escape::escape(index)));
    let start = format!("<{prefix}c r=\"{reference}\"{style}");
    match value {
        CellValue::Number(number) => format!("{start}><{prefix}v>{number}</{prefix}v></{prefix}c>"),
        CellValue::Text(text) if text.is_empty() => format!("{start}/>"),
        CellValue::Text(text) => format!(
            "{start} t=\"inlineStr\"><{prefix}is><{prefix}t xml:space=\"preserve\">{}</{prefix}t></{prefix}is></{prefix}c>",
            escape_text(text)
        ),
    }
}

fn find_formula<'a>(cell: &XmlElement<'a>) -> Result<Option<XmlElement<'a>>> {
    Ok(cell.parse_children()?.into_iter().find(|child| child.get_name() == "f"))
}

impl<'a> SheetRow<'a> {
    /// A row or cell without `r` follows the previous one.
    fn parse(element: XmlElement<'a>, previous_number: u64) -> Result<Self> {
        let number = element.get_attribute("r").and_then(|number| number.parse::<u32>().ok());
        let children = element.parse_children()?;
        let number = number.map_or(previous_number + 1, u64::from);
        let mut row = Self { element, number, cells: BTreeMap::new(), extensions: String::new() };
        let mut next_column = 0;
        for child in children {
            if child.get_name() != "c" {
                row.extensions += child.markup;
                continue;
            }
            let reference =
                child.get_attribute("r").map(|text| text.parse::<CellReference>()).transpose()?;
            let column = reference.map_or(next_column, |reference| reference.column);
            row.cells.insert(column, child);
            next_column = column + 1;
        }
        Ok(row)
    }

    fn select_changes<'b>(
        &self,
        changes: &'b CellChanges,
    ) -> impl Iterator<Item = (&'b CellReference, &'b CellChange)> + use<'b> {
        let create_reference = |column| CellReference { row_number: self.number, column };
        changes.range(create_reference(0)..=create_reference(usize::MAX))
    }

    /// The markup of each cell after `changes`, by column index.
    fn apply_changes(&self, changes: &CellChanges) -> Result<BTreeMap<usize, String>> {
        let mut cells = BTreeMap::new();
        for (&column, cell) in &self.cells {
            // An implicit position would shift if an earlier cell is removed.
            let reference = CellReference { row_number: self.number, column };
            let markup = match cell.get_attribute("r") {
                Some(_) => cell.markup.into(),
                None => cell.rebuild(&[("r", Some(&reference.to_string()))], cell.content),
            };
            cells.insert(column, markup);
        }
        for (&reference, change) in self.select_changes(changes) {
            let old_cell = self.cells.get(&reference.column);
            let formula = old_cell.map(find_formula).transpose()?.flatten();
            let shared_range = formula.as_ref().and_then(|formula| formula.get_attribute("ref"));
            match change {
                CellChange::Remove if formula.is_some() => {}
                CellChange::Remove => _ = cells.remove(&reference.column),
                CellChange::Set { .. } if shared_range.is_some_and(|range| range.contains(':')) => {
                    return Err(XlsxError::SharedFormula(reference.to_string()));
                }
                CellChange::Set { value, style_index } => {
                    let style = style_index
                        .map(|index| index.to_string())
                        .or_else(|| old_cell?.get_attribute("s"));
                    cells.insert(
                        reference.column,
                        format_cell(self.element.get_prefix(), reference, value, style),
                    );
                }
            }
        }
        Ok(cells)
    }
}

impl<'a> Worksheet<'a> {
    pub fn parse(xml: &'a str) -> Result<Self> {
        let elements = parse_part(xml, "worksheet")?;
        let mut rows: Vec<SheetRow> = Vec::new();
        for element in find_element(&elements, "sheetData")?.parse_children()? {
            rows.push(SheetRow::parse(element, rows.last().map_or(0, |row| row.number))?);
        }
        Ok(Self { xml, elements, rows })
    }

    /// The columns with a value, a formula or a merged cell in row `first_row_number` or below.
    pub fn list_used_columns(&self, first_row_number: u64) -> Result<BTreeSet<usize>> {
        let rows = self.rows.iter().filter(|row| row.number >= first_row_number);
        let cells = rows.flat_map(|row| &row.cells).filter(|(_, cell)| !cell.content.is_empty());
        let mut columns = BTreeSet::from_iter(cells.map(|(&column, _)| column));
        if let Ok(merged_cells) = find_element(&self.elements, "mergeCells") {
            for [first_cell, last_cell] in
                merged_cells.parse_children()?.iter().filter_map(parse_range)
            {
                if last_cell.row_number >= first_row_number {
                    columns.extend([first_cell.column, last_cell.column]);
                }
            }
        }
        Ok(columns)
    }

    /// Whether `changes` overwrite a formula.
    pub fn replaces_formula(&self, changes: &CellChanges) -> Result<bool> {
        for row in &self.rows {
            for (reference, change) in row.select_changes(changes) {
                if let CellChange::Set { .. } = change
                    && let Some(cell) = row.cells.get(&reference.column)
                    && find_formula(cell)?.is_some()
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The XML after `changes`, each of which must be in an existing row.
    pub fn apply_changes(&self, changes: &CellChanges) -> Result<String> {
        let mut replacements = Vec::new();
        let mut old_last_column = 0;
        let mut new_last_column = 0;
        for row in &self.rows {
            let mut last_column = row.cells.keys().last().copied().unwrap_or(0);
            old_last_column = old_last_column.max(last_column);
            if row.select_changes(changes).next().is_some() {
                let cells = row.apply_changes(changes)?;
                last_column = cells.keys().last().copied().unwrap_or(0);
                let content = String::from_iter(cells.into_values()) + &row.extensions;
                // `spans` is an optional hint of the row's columns.
                replacements
                    .push((&row.element, row.element.rebuild(&[("spans", None)], &content)));
            }
            new_last_column = new_last_column.max(last_column);
        }
        // Readers skip cells outside `dimension`, and sorting ignores cells outside `autoFilter`.
        for element in self
            .elements
            .iter()
            .filter(|element| ["dimension", "autoFilter"].contains(&element.get_name()))
        {
            if let Some([first_cell, last_cell]) = parse_range(element)
                && new_last_column != old_last_column
                && (last_cell.column == old_last_column
                    || last_cell.column < new_last_column && new_last_column > old_last_column)
            {
                let last_cell =
                    CellReference { column: new_last_column.max(first_cell.column), ..last_cell };
                let range = format!("{first_cell}:{last_cell}");
                replacements
                    .push((element, element.rebuild(&[("ref", Some(&range))], element.content)));
            }
        }
        Ok(replace_elements(self.xml, replacements))
    }
}

fn parse_range(element: &XmlElement) -> Option<[CellReference; 2]> {
    CellReference::parse_range(&element.get_attribute("ref")?)
}
