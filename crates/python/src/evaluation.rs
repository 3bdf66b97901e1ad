//! The native part of `editcast.evaluate`.

use editcast_engine::{
    EvaluationOptions, LabelSelection, Progress, Workspace, WorkspaceAddress,
    messages::format_unseen_pair_warning,
};
use pyo3::{prelude::*, types::PyDict};

use crate::{
    arguments::{PathOrRows, extract_delivery_options, extract_workspace_options, parse_values},
    error::{Error, convert_error},
    task::{run_long_task, run_task},
    values::convert_rows,
};

#[derive(FromPyObject)]
struct EvaluationArguments {
    #[pyo3(item("label"))]
    labels: Vec<String>,
    #[pyo3(item("by"))]
    group_fields: Option<Vec<String>>,
    #[pyo3(item)]
    seed: Option<u64>,
}

fn open_existing_workspace(py: Python, address: &WorkspaceAddress) -> PyResult<Workspace> {
    run_task(py, |_| Ok(Workspace::open(address)?))?
        .ok_or_else(|| Error::new_err(format!("there is no workspace at {address}")))
}

/// Evaluates a model on `input`, and returns a dict for each metric and group.
#[pyfunction]
pub fn evaluate_model<'py>(
    input: PathOrRows<'py>,
    arguments: &Bound<'py, PyDict>,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let py = arguments.py();
    let EvaluationArguments { labels, group_fields, seed } = arguments.extract()?;
    let (address, overrides) = extract_workspace_options(arguments)?;
    let mut options = EvaluationOptions {
        labels: LabelSelection::new(&labels).map_err(convert_error)?,
        overrides,
        group_fields: match group_fields {
            Some(names) => parse_values("by", &names)?,
            None => EvaluationOptions::DEFAULT_GROUP_FIELDS.into(),
        },
        seed: seed.unwrap_or_default(),
        delivery: extract_delivery_options(input, arguments)?,
    };
    options.delivery.input.client.clone_from(&options.overrides.client);
    let workspace = address.map(|address| open_existing_workspace(py, &address)).transpose()?;
    let metric_rows = run_long_task(py, &arguments.extract()?, move |reporter| {
        let result = editcast_engine::evaluate_model(&options, workspace.as_ref(), reporter)?;
        if let Some(warning) = format_unseen_pair_warning(&result.unseen_language_pairs) {
            reporter.report_message(&warning);
        }
        Ok(result.to_rows())
    })?;
    convert_rows(py, metric_rows)
}
