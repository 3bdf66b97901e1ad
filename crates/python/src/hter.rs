//! The native part of `editcast.hter`.

use editcast_engine::{formats::InputSchema, map_rows};
use editcast_text::Tokenizer;
use pyo3::prelude::*;

use crate::{record::Record, rows::RowIterable, task::run_row_task};

/// Returns each of `rows` with its HTER, edit counts and word tags.
#[pyfunction]
pub fn compute_hter(
    py: Python,
    rows: RowIterable,
    tokenized: bool,
    case_sensitive: bool,
) -> PyResult<Vec<Record>> {
    let rows = rows.collect_rows()?;
    let schema = InputSchema { tokenized, ..InputSchema::default() };
    let measure_row = |row| {
        let mut row = schema.normalize_row(row)?;
        let tokenizer = Tokenizer { tokenized: row.is_tokenized(&schema)?, case_sensitive };
        let measurement = row.measure_edits(tokenizer)?;
        row.set_edit_measurement(&measurement);
        Ok(Record(row))
    };
    run_row_task(py, rows.len(), |reporter| map_rows(rows, reporter, measure_row))
}
