//! Reads rows from Python dicts and data frames.

use editcast_engine::formats::{FieldValue, InputSchema, Row};
use pyo3::{exceptions::PyUnicodeError, prelude::*, types::PyTuple};

use crate::{
    error::Error,
    record::extract_row,
    values::{create_null_value, extract_field_value},
};

/// The Rust side of `editcast._rows.RowIterable`.
#[derive(FromPyObject)]
pub struct RowIterable<'py> {
    /// Yields dicts or records, or tuples if there are `column_names`.
    items: Bound<'py, PyAny>,
    column_names: Option<Vec<String>>,
}

/// The value of a blank table cell: empty text for the source and the MT, and otherwise missing.
pub fn create_blank_value(column_name: &str) -> FieldValue {
    match InputSchema::default().resolve_field(column_name) {
        Some("source" | "mt") => FieldValue::Text(String::new()),
        _ => create_null_value(),
    }
}

fn extract_frame_row(column_names: &[String], cells: &Bound<PyAny>) -> PyResult<Row> {
    let mut row = Row::with_default_capacity();
    for (name, cell) in column_names.iter().zip(cells.cast::<PyTuple>()?) {
        let value = extract_field_value(&cell)?;
        row.push(name, if value.as_str().is_empty() { create_blank_value(name) } else { value });
    }
    Ok(row)
}

impl RowIterable<'_> {
    /// Consumes the iterable, and converts each item.
    pub fn collect_rows(&self) -> PyResult<Vec<Row>> {
        let py = self.items.py();
        let mut rows = Vec::new();
        for (index, item) in self.items.try_iter()?.enumerate() {
            py.check_signals()?;
            let row = match &self.column_names {
                Some(column_names) => extract_frame_row(column_names, &item?),
                None => extract_row(&item?),
            };
            rows.push(row.map_err(|error| {
                if error.is_instance_of::<PyUnicodeError>(py) {
                    Error::new_err(format!("row {index}: {}", error.value(py)))
                } else {
                    error
                }
            })?);
        }
        Ok(rows)
    }
}
