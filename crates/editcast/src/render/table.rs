//! Formats records as a table with aligned columns.

use console::{Alignment, measure_text_width, pad_str};
use editcast_engine::formats::{FieldValue, Row};

use super::{TextStyler, sanitize_text};

struct ColumnLayout {
    width: usize,
    alignment: Alignment,
}

/// Rounds a floating-point number to three decimals, and leaves other values unchanged.
fn format_cell(value: &FieldValue) -> String {
    match (value, value.as_str().parse::<f64>()) {
        (FieldValue::Json(json), Ok(number)) if json.contains(['.', 'e']) && number.abs() < 1e9 => {
            format!("{number:.3}")
        }
        _ => sanitize_text(value.as_str()).into(),
    }
}

/// Formats `rows`, which all have the same fields. Leading cells that repeat those of the previous
/// row are blank.
pub fn format_table(rows: &[Row], styler: TextStyler) -> String {
    let Some(first_row) = rows.first() else { return String::new() };
    let header_cells = Vec::from_iter(first_row.iter().map(|(name, _)| styler.format_bold(name)));
    let mut cells_by_line = vec![header_cells];
    for (row_index, row) in rows.iter().enumerate() {
        let previous_fields = rows[..row_index].last().into_iter().flat_map(Row::iter);
        let repeated_count = row.iter().zip(previous_fields).take_while(|(a, b)| a == b).count();
        let mut cells = vec![String::new(); repeated_count];
        cells.extend(row.iter().skip(repeated_count).map(|(_, value)| format_cell(value)));
        cells_by_line.push(cells);
    }

    let mut layouts = Vec::new();
    for (column_index, (name, _)) in first_row.iter().enumerate() {
        let widths = cells_by_line.iter().map(|cells| measure_text_width(&cells[column_index]));
        let is_text = rows.iter().any(|row| matches!(row.get(name), Some(FieldValue::Text(_))));
        layouts.push(ColumnLayout {
            width: widths.max().unwrap_or(0),
            alignment: if is_text { Alignment::Left } else { Alignment::Right },
        });
    }
    let format_line = |cells: &Vec<String>| {
        let padded_cells: Vec<_> = cells
            .iter()
            .zip(&layouts)
            .map(|(cell, layout)| pad_str(cell, layout.width, layout.alignment, None))
            .collect();
        format!("{}\n", padded_cells.join("  ").trim_end())
    };
    cells_by_line.iter().map(format_line).collect()
}
