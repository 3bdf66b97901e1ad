//! The native part of `editcast.train`.

use std::path::PathBuf;

use editcast_engine::{LabelSelection, Progress, TrainingOptions, messages::format_count};
use pyo3::{prelude::*, types::PyDict};

use crate::{
    arguments::{
        PathOrRows, create_argument_error, extract_corpus_options, extract_delivery_options,
    },
    error::convert_error,
    task::run_long_task,
    values::convert_rows,
};

#[derive(FromPyObject)]
struct TrainingArguments {
    #[pyo3(item("label"))]
    labels: Vec<String>,
    #[pyo3(item("test"))]
    test_path: Option<PathBuf>,
    #[pyo3(item("corpus"))]
    corpus_paths: Vec<PathBuf>,
    #[pyo3(item("settings"))]
    settings_path: Option<PathBuf>,
    #[pyo3(item("no_text"))]
    should_omit_text: bool,
    #[pyo3(item)]
    encoder: Option<PathBuf>,
    #[pyo3(item("frozen"))]
    is_encoder_frozen: bool,
    #[pyo3(item("checkpoint"))]
    checkpoint_path: Option<PathBuf>,
    #[pyo3(item("search"))]
    search_mode: Option<String>,
    #[pyo3(item("time_budget"))]
    time_limit_seconds: Option<f64>,
    #[pyo3(item)]
    seed: Option<u64>,
}

fn extract_training_options(
    input: PathOrRows,
    arguments: &Bound<PyDict>,
) -> PyResult<TrainingOptions> {
    let training: TrainingArguments = arguments.extract()?;
    let is_search_exhaustive = match training.search_mode.as_deref() {
        None => None,
        Some("default") => Some(false),
        Some("full") => Some(true),
        Some(value) => {
            return Err(create_argument_error("search", value, "expected default or full"));
        }
    };
    Ok(TrainingOptions {
        labels: LabelSelection::new(&training.labels).map_err(convert_error)?,
        test_path: training.test_path,
        corpus_paths: training.corpus_paths,
        corpus: extract_corpus_options(arguments)?,
        settings_path: training.settings_path,
        should_omit_text: training.should_omit_text,
        encoder: training.encoder.map(|path| path.to_string_lossy().into()),
        is_encoder_frozen: training.is_encoder_frozen,
        checkpoint_path: training.checkpoint_path,
        is_search_exhaustive,
        time_limit_seconds: training.time_limit_seconds,
        seed: training.seed,
        delivery: extract_delivery_options(input, arguments)?,
    })
}

/// Trains a model on `input`, writes it to `output_path`, and returns the leaderboard.
#[pyfunction]
pub fn train_model<'py>(
    input: PathOrRows<'py>,
    output_path: PathBuf,
    arguments: &Bound<'py, PyDict>,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let py = arguments.py();
    let options = extract_training_options(input, arguments)?;
    let leaderboard = run_long_task(py, &arguments.extract()?, |reporter| {
        let result = editcast_engine::train_model(&options, &output_path, reporter)?;
        for warning in result.list_warnings() {
            reporter.report_message(&warning);
        }
        if result.sentence_count > 0 {
            reporter.report_message(&format!(
                "{} contains {} of your data, so keep it as private as that data; no_text=True omits them",
                output_path.display(),
                format_count(result.sentence_count as u64, "sentence")
            ));
        }
        Ok(result.to_rows())
    })?;
    convert_rows(py, leaderboard)
}
