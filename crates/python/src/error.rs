//! Converts the library's errors to Python exceptions.

use std::io;

use editcast_engine::{Error as EngineError, formats::ReadError};
use pyo3::{create_exception, exceptions::PyValueError, prelude::*};

create_exception!(editcast, Error, PyValueError, "An invalid input, option, model or workspace.");

/// Returns an [`Error`] with the message of `error`.
pub fn create_editcast_error(error: EngineError) -> PyErr {
    Error::new_err(error.to_string())
}

/// Returns an `OSError` for an input file that cannot be read, and an [`Error`] otherwise.
pub fn convert_error(error: impl Into<EngineError>) -> PyErr {
    let error = error.into();
    match &error {
        EngineError::Read(ReadError::Io { cause, .. }) => {
            io::Error::new(cause.kind(), error.to_string()).into()
        }
        _ => create_editcast_error(error),
    }
}
