//! Converts keyword arguments that several functions share to the library's options.
//!
//! Python passes one dict whose keys are the public keyword names, and each struct extracts its
//! own. Python has already rejected unknown keywords and split comma-separated strings.

use std::{fmt::Display, path::PathBuf, str::FromStr};

use editcast_engine::{
    CorpusOptions, CorpusSide, DeliveryOptions, InputOptions, LearnerOverrides, WorkspaceAddress,
    WorkspaceOverrides,
    formats::{FieldValue, InputSchema},
    record::Segment,
};
use pyo3::{exceptions::PyTypeError, prelude::*, types::PyDict};

use crate::{
    error::{Error, convert_error},
    record::extract_row,
    rows::RowIterable,
};

/// The first argument of `train`, `evaluate` and `features`.
#[derive(FromPyObject)]
pub enum PathOrRows<'py> {
    Path(PathBuf),
    Rows(RowIterable<'py>),
}

#[derive(FromPyObject)]
struct InputArguments<'py> {
    #[pyo3(item)]
    context: Bound<'py, PyDict>,
    #[pyo3(item)]
    source_file: Option<PathBuf>,
    #[pyo3(item("column"))]
    columns: Vec<(String, String)>,
    #[pyo3(item("mt_origin"))]
    mt_origins: Vec<String>,
}

#[derive(FromPyObject)]
struct DeliveryArguments {
    #[pyo3(item("mt_from"))]
    pretranslation_path: Option<PathBuf>,
    #[pyo3(item)]
    assume_confirmed: bool,
    #[pyo3(item)]
    assume_audited: bool,
}

#[derive(FromPyObject)]
struct CorpusArguments {
    #[pyo3(item("corpus_side"))]
    side: Option<String>,
    #[pyo3(item("corpus_tokenized"))]
    is_tokenized: bool,
}

#[derive(FromPyObject)]
struct LearnerArguments {
    #[pyo3(item("learner"))]
    method: Option<String>,
    #[pyo3(item("task_by"), default)]
    task_fields: Option<Vec<String>>,
    #[pyo3(item, default)]
    c: Option<f64>,
    #[pyo3(item, default)]
    epsilon: Option<f64>,
    #[pyo3(item, default)]
    eta: Option<f64>,
    #[pyo3(item, default)]
    rounds: Option<u64>,
    #[pyo3(item, default)]
    form: Option<String>,
    #[pyo3(item, default)]
    only_features: Option<bool>,
    #[pyo3(item, default)]
    standardize: Option<bool>,
}

#[derive(FromPyObject)]
struct WorkspaceArguments {
    #[pyo3(item("workspace"))]
    address: Option<PathBuf>,
    #[pyo3(item)]
    model: Option<PathBuf>,
    #[pyo3(item)]
    client: Option<String>,
}

/// Returns the exception for an invalid `value` of the argument `keyword`.
pub fn create_argument_error(keyword: &str, value: &str, cause: impl Display) -> PyErr {
    Error::new_err(format!("invalid value {value:?} for `{keyword}`: {cause}"))
}

fn parse_value<T: FromStr<Err: Display>>(keyword: &str, value: &str) -> PyResult<T> {
    value.parse().map_err(|cause| create_argument_error(keyword, value, cause))
}

/// Parses each of the `values` of the argument `keyword`.
pub fn parse_values<T: FromStr<Err: Display>>(
    keyword: &str,
    values: &[String],
) -> PyResult<Vec<T>> {
    values.iter().map(|value| parse_value(keyword, value)).collect()
}

/// Parses keywords such as `langs` and `engine` like the fields of a row, into a segment without text.
fn parse_context(context: &Bound<PyDict>) -> PyResult<Segment> {
    let mut row = extract_row(context)?;
    if let Some((name, _)) = row.iter().find(|(name, _)| !InputSchema::is_field(name)) {
        return Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'")));
    }
    for field in ["source", "mt"] {
        row.set(field, FieldValue::Text(String::new()));
    }
    let schema = InputSchema::default();
    schema.normalize_row(row).and_then(|row| row.to_segment(&schema)).map_err(convert_error)
}

/// Returns a schema whose defaults are the fields of `context`.
pub fn create_schema(context: &Bound<PyDict>) -> PyResult<InputSchema> {
    let Segment { context, client, tokenized, .. } = parse_context(context)?;
    Ok(InputSchema { tokenized, ..InputSchema::with_defaults(context, client) })
}

impl PathOrRows<'_> {
    /// Returns options that read this input, with the fields of `context` as defaults.
    pub fn into_options(self, context: &Bound<PyDict>) -> PyResult<InputOptions> {
        let Segment { context, client, tokenized, .. } = parse_context(context)?;
        let options = match self {
            Self::Path(path) => InputOptions { paths: vec![path], ..InputOptions::default() },
            Self::Rows(rows) => InputOptions::from_rows(&rows.collect_rows()?),
        };
        Ok(InputOptions { context, client, is_tokenized: tokenized, ..options })
    }
}

/// Extracts the options that read `input`.
pub fn extract_input_options(
    input: PathOrRows,
    arguments: &Bound<PyDict>,
) -> PyResult<InputOptions> {
    let InputArguments { context, source_file, columns, mt_origins } = arguments.extract()?;
    Ok(InputOptions { source_file, columns, mt_origins, ..input.into_options(&context)? })
}

/// Extracts the options that read `input` as post-edits.
pub fn extract_delivery_options(
    input: PathOrRows,
    arguments: &Bound<PyDict>,
) -> PyResult<DeliveryOptions> {
    let DeliveryArguments { pretranslation_path, assume_confirmed, assume_audited } =
        arguments.extract()?;
    let input = extract_input_options(input, arguments)?;
    Ok(DeliveryOptions { input, pretranslation_path, assume_confirmed, assume_audited })
}

/// Extracts `corpus_side` and `corpus_tokenized`.
pub fn extract_corpus_options(arguments: &Bound<PyDict>) -> PyResult<CorpusOptions> {
    let CorpusArguments { side, is_tokenized } = arguments.extract()?;
    let side = match side.as_deref() {
        None => None,
        Some("source") => Some(CorpusSide::Source),
        Some("target") => Some(CorpusSide::Target),
        Some(value) => {
            return Err(create_argument_error("corpus_side", value, "expected source or target"));
        }
    };
    Ok(CorpusOptions { side, is_tokenized })
}

/// Extracts `learner` and its hyperparameters.
pub fn extract_learner_overrides(arguments: &Bound<PyDict>) -> PyResult<LearnerOverrides> {
    let learner: LearnerArguments = arguments.extract()?;
    Ok(LearnerOverrides {
        method: learner.method.map(|name| parse_value("learner", &name)).transpose()?,
        task_by: learner.task_fields.map(|names| parse_values("task_by", &names)).transpose()?,
        form: learner.form.map(|name| parse_value("form", &name)).transpose()?,
        c: learner.c,
        epsilon: learner.epsilon,
        eta: learner.eta,
        rounds: learner.rounds,
        only_features: learner.only_features,
        standardize: learner.standardize,
    })
}

/// Extracts the address in `workspace`, if there is one, and the model, client and learner.
pub fn extract_workspace_options(
    arguments: &Bound<PyDict>,
) -> PyResult<(Option<WorkspaceAddress>, WorkspaceOverrides)> {
    let WorkspaceArguments { address, model, client } = arguments.extract()?;
    let overrides = WorkspaceOverrides {
        model: model.map(|path| path.to_string_lossy().into()),
        client: client.as_deref().map(str::trim).filter(|name| !name.is_empty()).map(Into::into),
        learner: extract_learner_overrides(arguments)?,
    };
    Ok((address.map(WorkspaceAddress::parse).transpose().map_err(convert_error)?, overrides))
}
