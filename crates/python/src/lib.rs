//! `editcast._native`: converts between Python objects and the types of `editcast-engine`. The
//! Python package around it is in `python/`, at the repository's root.

mod arguments;
mod error;
mod estimator;
mod evaluation;
mod features;
mod hter;
mod reader;
mod record;
mod regressor;
mod rows;
mod task;
mod training;
mod values;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        error::Error,
        estimator::NativeEstimator,
        evaluation::evaluate_model,
        features::{extract_features, extract_surface_features},
        hter::compute_hter,
        reader::{read_rows, strip_file},
        record::Record,
        regressor::NativeRegressor,
        training::train_model,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const ESTIMATE_FIELDS: &[&str] = &editcast_engine::formats::ESTIMATE_FIELDS;

    /// Runs the command line with `arguments`, and returns its exit code.
    #[pyfunction]
    fn run_cli(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| editcast::run(arguments))
    }
}
