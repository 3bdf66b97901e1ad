//! Converts field values from and to Python objects.

use editcast_engine::formats::{FieldValue, Row};
use pyo3::{
    IntoPyObjectExt,
    prelude::*,
    types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString},
};
use serde_json::Value;

/// Returns JSON `null`, which marks a missing value.
pub fn create_null_value() -> FieldValue {
    FieldValue::from_serializable(&())
}

/// Converts `object` to a field value. Only the common scalar types are converted in Rust.
pub fn extract_field_value(object: &Bound<PyAny>) -> PyResult<FieldValue> {
    if let Ok(text) = object.cast::<PyString>() {
        return Ok(FieldValue::Text(text.to_str()?.into()));
    }
    Ok(if object.is_none() {
        create_null_value()
    } else if object.is_exact_instance_of::<PyBool>() {
        FieldValue::from_serializable(&object.is_truthy()?)
    } else if object.is_exact_instance_of::<PyInt>() {
        FieldValue::Json(object.str()?.to_str()?.into())
    } else if object.is_instance_of::<PyFloat>() {
        // NaN is a missing value, and serializes as `null`. So would infinity, which must be rejected.
        match object.extract::<f64>()? {
            number if number.is_infinite() => FieldValue::Text(number.to_string()),
            number => FieldValue::from_serializable(&number),
        }
    } else {
        let module = object.py().import("editcast._rows")?;
        let json: String = module.call_method1("to_json", (object,))?.extract()?;
        serde_json::from_str(&json).map_or(FieldValue::Json(json.into()), FieldValue::Text)
    })
}

/// Converts `json` to the object that Python's `json.loads` would return.
pub fn convert_json<'py>(py: Python<'py>, json: &Value) -> PyResult<Bound<'py, PyAny>> {
    match json {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(boolean) => boolean.into_bound_py_any(py),
        Value::Number(number) => match number.as_i128() {
            Some(integer) => integer.into_bound_py_any(py),
            None => number.as_f64().into_bound_py_any(py),
        },
        Value::String(text) => text.into_bound_py_any(py),
        Value::Array(items) => {
            let objects = items.iter().map(|item| convert_json(py, item));
            Ok(PyList::new(py, objects.collect::<PyResult<Vec<_>>>()?)?.into_any())
        }
        Value::Object(fields) => {
            let dict = PyDict::new(py);
            for (name, value) in fields {
                dict.set_item(name, convert_json(py, value)?)?;
            }
            Ok(dict.into_any())
        }
    }
}

/// Converts `value` to a Python object. A table cell becomes a string.
pub fn convert_field_value<'py>(
    py: Python<'py>,
    value: &FieldValue,
) -> PyResult<Bound<'py, PyAny>> {
    match value {
        FieldValue::Json(json) => convert_json(py, &serde_json::from_str(json).unwrap_or_default()),
        text => text.as_str().into_bound_py_any(py),
    }
}

/// Converts `row` to a dict.
pub fn convert_row<'py>(py: Python<'py>, row: &Row) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for (name, value) in row.iter() {
        dict.set_item(name, convert_field_value(py, value)?)?;
    }
    Ok(dict)
}

/// Converts each of `rows` to a dict.
pub fn convert_rows(py: Python<'_>, rows: Vec<Row>) -> PyResult<Vec<Bound<'_, PyDict>>> {
    rows.into_iter().map(|row| convert_row(py, &row)).collect()
}
