//! The Python class `Record`.

use editcast_engine::formats::Row;
use pyo3::{
    exceptions::{PyAttributeError, PyKeyError, PyTypeError},
    prelude::*,
    types::{PyDict, PyIterator, PyList},
};

use crate::values::{convert_field_value, convert_row, extract_field_value};

/// A row's input fields and those that editcast has added, as attributes and as a mapping.
///
/// A field is converted to a Python object only when it is accessed.
#[pyclass(frozen, mapping, eq, module = "editcast")]
#[derive(PartialEq)]
pub struct Record(pub Row);

/// Converts a dict or a [`Record`] to a row.
pub fn extract_row(object: &Bound<PyAny>) -> PyResult<Row> {
    if let Ok(record) = object.cast::<Record>() {
        return Ok(record.get().0.clone());
    }
    let Ok(fields) = object.cast::<PyDict>() else {
        let type_name = object.get_type().name()?;
        return Err(PyTypeError::new_err(format!("each row must be a dict, not {type_name}")));
    };
    let mut row = Row::with_default_capacity();
    for (name, value) in fields {
        row.push(name.str()?.to_str()?, extract_field_value(&value)?);
    }
    Ok(row)
}

#[pymethods]
impl Record {
    #[new]
    fn new(fields: &Bound<PyAny>) -> PyResult<Self> {
        extract_row(fields).map(Self)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyDict>,)> {
        Ok((self.to_dict(py)?,))
    }

    fn __getitem__<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let value = self.0.get(name).ok_or_else(|| PyKeyError::new_err(name.to_owned()))?;
        convert_field_value(py, value)
    }

    fn __getattr__<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let create_error = || PyAttributeError::new_err(format!("this row has no field '{name}'"));
        convert_field_value(py, self.0.get(name).ok_or_else(create_error)?)
    }

    fn __contains__(&self, name: &str) -> bool {
        self.0.get(name).is_some()
    }

    fn __len__(&self) -> usize {
        self.0.iter().count()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, self.keys())?.try_iter()
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("Record({})", self.to_dict(py)?.repr()?))
    }

    /// Returns the value of the field `name`, or `default` if there is no such field.
    #[pyo3(signature = (name, default = None, /))]
    fn get<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        default: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        Ok(self.0.get(name).map(|value| convert_field_value(py, value)).transpose()?.or(default))
    }

    /// Returns the field names.
    fn keys(&self) -> Vec<&str> {
        self.0.iter().map(|(name, _)| name).collect()
    }

    /// Returns the field values.
    fn values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        Ok(self.to_dict(py)?.values())
    }

    /// Returns the fields as `(name, value)` pairs.
    fn items<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        Ok(self.to_dict(py)?.items())
    }

    /// Returns the fields as a dict.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        convert_row(py, &self.0)
    }
}
