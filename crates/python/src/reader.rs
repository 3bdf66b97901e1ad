//! The native part of `editcast.read` and `editcast.strip`.

use std::path::PathBuf;

use editcast_engine::{
    Error as EngineError, InputOptions,
    formats::{FieldValue, Row},
    write_stripped_copy,
};
use pyo3::{prelude::*, types::PyDict};

use crate::{
    arguments::PathOrRows, rows::create_blank_value, task::run_task, values::convert_rows,
};

/// Gives the blank cells of a table row the values that they would have in a data frame row.
fn replace_blank_cells(mut row: Row) -> Row {
    let blank_cells = row
        .iter()
        .filter(|(_, value)| matches!(value, FieldValue::Cell { text, .. } if text.is_empty()));
    let blank_columns = Vec::from_iter(blank_cells.map(|(name, _)| name.to_owned()));
    for name in blank_columns {
        row.set(&name, create_blank_value(&name));
    }
    row
}

/// Returns the rows of the file or directory at `path`, with the fields of `context` as defaults.
#[pyfunction]
pub fn read_rows<'py>(
    path: PathBuf,
    source_file: Option<PathBuf>,
    context: &Bound<'py, PyDict>,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let py = context.py();
    let options = InputOptions { source_file, ..PathOrRows::Path(path).into_options(context)? };
    let rows = run_task(py, |reporter| {
        let mut rows = Vec::new();
        options.open(&[], reporter)?.stream(
            "reading",
            |_, row| Ok(replace_blank_cells(row)),
            |_, row| {
                rows.push(row);
                Ok::<_, EngineError>(())
            },
        )?;
        Ok(rows)
    })?;
    convert_rows(py, rows)
}

/// Writes the CAT file or package at `path` to `output_path` without editcast's annotations.
#[pyfunction]
pub fn strip_file(py: Python, path: PathBuf, output_path: PathBuf) -> PyResult<()> {
    let options = InputOptions { paths: vec![path], ..InputOptions::default() };
    run_task(py, |reporter| write_stripped_copy(&mut options.open(&[], reporter)?, &output_path))
}
