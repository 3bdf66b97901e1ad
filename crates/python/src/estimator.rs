//! The native part of `editcast.Estimator`: a [`Session`] that Python threads can share.

use std::{
    collections::HashSet,
    path::PathBuf,
    sync::{Mutex, MutexGuard},
};

use editcast_engine::{
    ApprovalCriteria, DecisionPolicy, LabelSelection, Scorer, ScoringOptions, Session,
    SharedEstimator, WorkspaceAddress,
    formats::{AnnotationOptions, Row},
    load_glossaries,
    record::Estimate,
};
use pyo3::{prelude::*, sync::MutexExt, types::PyDict};
use serde_json::json;

use crate::{
    arguments::{
        PathOrRows, create_schema, extract_delivery_options, extract_input_options,
        extract_workspace_options,
    },
    error::{Error, convert_error},
    record::Record,
    rows::RowIterable,
    task::{TaskReporter, run_row_task, run_task},
    values::{convert_field_value, convert_json},
};

#[derive(FromPyObject)]
struct PolicyArguments {
    #[pyo3(item)]
    tolerance: Option<f64>,
    #[pyo3(item)]
    max_risk: Option<f64>,
    #[pyo3(item("audit"))]
    min_audit_fraction: Option<f64>,
    #[pyo3(item("glossary"))]
    glossary_paths: Vec<PathBuf>,
}

#[derive(FromPyObject)]
struct AnnotationArguments {
    #[pyo3(item("match_values"))]
    should_write_match_values: bool,
    #[pyo3(item("confirm_approved"))]
    should_confirm: bool,
    #[pyo3(item("lock_approved"))]
    should_lock: bool,
}

/// A session with the policy of its decisions.
#[pyclass(frozen, module = "editcast._native")]
pub struct NativeEstimator {
    policy: DecisionPolicy,
    /// `None` after `close`.
    session: Mutex<Option<Session>>,
}

/// Returns the session's estimator. Only a replay or a load needs the thread pool.
fn load_estimator(py: Python, session: &mut Session) -> PyResult<SharedEstimator> {
    match py.detach(|| session.poll_estimator()).map_err(convert_error)? {
        Some(estimator) => Ok(estimator),
        None => run_task(py, |reporter| session.load_estimator(reporter)),
    }
}

/// Returns a list of values for each field of `rows` whose name passes the callable `column_filter`.
fn collect_columns<'py>(
    rows: &[Row],
    column_filter: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    let py = column_filter.py();
    let columns = PyDict::new(py);
    let mut seen_names = HashSet::new();
    for (name, _) in rows.iter().flat_map(Row::iter) {
        if seen_names.insert(name) && column_filter.call1((name,))?.is_truthy()? {
            let convert_cell =
                |row: &Row| row.get(name).map(|value| convert_field_value(py, value)).transpose();
            columns.set_item(name, rows.iter().map(convert_cell).collect::<PyResult<Vec<_>>>()?)?;
        }
    }
    Ok(columns)
}

impl NativeEstimator {
    /// Locks on the calling thread, since a blocked pool thread could deadlock the lock's holder.
    fn lock_session(&self, py: Python) -> MutexGuard<'_, Option<Session>> {
        self.session.lock_py_attached(py).expect("the session lock is not poisoned")
    }

    fn with_session<T>(
        &self,
        py: Python,
        operation: impl FnOnce(&mut Session) -> PyResult<T>,
    ) -> PyResult<T> {
        match &mut *self.lock_session(py) {
            Some(session) => operation(session),
            None => Err(Error::new_err("the estimator is closed")),
        }
    }

    fn load_scoring_estimator(&self, py: Python) -> PyResult<SharedEstimator> {
        self.with_session(py, |session| {
            let estimator = load_estimator(py, session)?;
            session.report_missing_workspace(&TaskReporter::default());
            Ok(estimator)
        })
    }

    /// Scores `rows` outside the session lock, so that several threads can score concurrently.
    fn collect_scored_rows(
        &self,
        rows: &RowIterable,
        context: &Bound<PyDict>,
        should_explain: bool,
        add_estimate: impl Fn(&mut Row, Estimate, &str) + Send + Sync,
    ) -> PyResult<Vec<Row>> {
        let py = context.py();
        let schema = create_schema(context)?;
        let estimator = self.load_scoring_estimator(py)?;
        let rows = rows.collect_rows()?;
        let options =
            ScoringOptions { policy: self.policy.clone(), should_explain, ..Default::default() };
        run_row_task(py, rows.len(), |reporter| {
            Scorer::new(estimator, options)?.score_rows(rows, &schema, reporter, add_estimate)
        })
    }
}

#[pymethods]
impl NativeEstimator {
    #[new]
    fn new(py: Python, arguments: &Bound<PyDict>) -> PyResult<Self> {
        let (address, overrides) = extract_workspace_options(arguments)?;
        let PolicyArguments { tolerance, max_risk, min_audit_fraction, glossary_paths } =
            arguments.extract()?;
        run_task(py, |reporter| {
            let policy = DecisionPolicy {
                approval: ApprovalCriteria::new(tolerance, max_risk, min_audit_fraction)?,
                glossary: load_glossaries(&glossary_paths)?,
                ..DecisionPolicy::default()
            };
            let session = Session::open(address, overrides, reporter)?;
            Ok(Self { policy, session: Mutex::new(Some(session)) })
        })
    }

    /// Returns each of `rows` with its estimate.
    fn score_rows(
        &self,
        rows: RowIterable,
        context: &Bound<PyDict>,
        should_explain: bool,
    ) -> PyResult<Vec<Record>> {
        let scored_rows =
            self.collect_scored_rows(&rows, context, should_explain, |row, estimate, label| {
                row.set_estimate(&estimate, label);
            })?;
        Ok(scored_rows.into_iter().map(Record).collect())
    }

    /// Returns the estimates as a list for each field whose name passes `column_filter`. `words` is
    /// left empty, since it is the most expensive field to serialize.
    fn score_columns<'py>(
        &self,
        rows: RowIterable,
        context: &Bound<PyDict>,
        should_explain: bool,
        column_filter: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let scored_rows = self.collect_scored_rows(
            &rows,
            context,
            should_explain,
            |row, mut estimate, label| {
                estimate.words.clear();
                row.set_estimate(&estimate, label);
            },
        )?;
        collect_columns(&scored_rows, column_filter)
    }

    /// Learns all of `rows` or none, and returns the row counts.
    fn learn_rows<'py>(
        &self,
        rows: RowIterable,
        labels: Vec<String>,
        context: &Bound<'py, PyDict>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = context.py();
        let schema = create_schema(context)?;
        let labels = LabelSelection::new(&labels).map_err(convert_error)?;
        let rows = rows.collect_rows()?;
        let summary = self.with_session(py, |session| {
            run_task(py, |reporter| session.learn_rows(rows, schema, &labels, reporter))
        })?;
        convert_json(py, &summary.to_json())
    }

    /// Writes the CAT file or package at `path` to `output_path` with its estimates, and returns the
    /// segment counts.
    fn score_file<'py>(
        &self,
        path: PathBuf,
        output_path: PathBuf,
        arguments: &Bound<'py, PyDict>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = arguments.py();
        let input = extract_input_options(PathOrRows::Path(path), arguments)?;
        let AnnotationArguments { should_write_match_values, should_confirm, should_lock } =
            arguments.extract()?;
        if (should_confirm || should_lock) && self.policy.approval.is_none() {
            return Err(Error::new_err(
                "`confirm_approved` and `lock_approved` need an estimator with `tolerance` and `max_risk`",
            ));
        }
        let annotation_options =
            AnnotationOptions { should_write_match_values, should_confirm, should_lock };
        let estimator = self.load_scoring_estimator(py)?;
        let options = ScoringOptions { policy: self.policy.clone(), ..Default::default() };
        let summary = run_task(py, |reporter| {
            let mut source = input.open(&[], reporter)?;
            Scorer::new(estimator, options)?.write_scored_copy(
                &mut source,
                &output_path,
                annotation_options,
            )
        })?;
        let scored_count = summary.row_count - summary.unscored_count;
        convert_json(py, &json!({"scored": scored_count, "not_scored": summary.unscored_count}))
    }

    /// Learns all post-edits in the file or directory at `path` or none, and returns the row counts.
    fn learn_file<'py>(
        &self,
        path: PathBuf,
        labels: Vec<String>,
        arguments: &Bound<'py, PyDict>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = arguments.py();
        let delivery = extract_delivery_options(PathOrRows::Path(path), arguments)?;
        let labels = LabelSelection::new(&labels).map_err(convert_error)?;
        let summary = self.with_session(py, |session| {
            run_task(py, |reporter| {
                session.learn_source(&delivery.open(labels.as_slice(), reporter)?, &labels)
            })
        })?;
        convert_json(py, &summary.to_json())
    }

    /// Returns the workspace's configuration and counts.
    fn get_summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let estimator = self.with_session(py, |session| load_estimator(py, session))?;
        convert_json(py, &py.detach(|| estimator.with_view(|view| view.summarize_as_json())))
    }

    /// Copies the workspace to `destination`, which is a path or a URL.
    fn copy_workspace(&self, py: Python, destination: PathBuf) -> PyResult<()> {
        let address = WorkspaceAddress::parse(destination).map_err(convert_error)?;
        self.with_session(py, |session| {
            run_task(py, |reporter| session.copy_to(&address, reporter).map(drop))
        })
    }

    /// Raises `Error` if the estimator is closed.
    fn check_open(&self, py: Python) -> PyResult<()> {
        self.with_session(py, |_| Ok(()))
    }

    /// Closes the session, unless it is closed already.
    fn close(&self, py: Python) -> PyResult<()> {
        // The lock is held throughout, so that a concurrent `close` also waits for the release.
        let mut session_guard = self.lock_session(py);
        match session_guard.take() {
            Some(session) => run_task(py, |_| session.close()),
            None => Ok(()),
        }
    }
}
