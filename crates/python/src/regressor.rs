//! The native part of `editcast.sklearn.OnlineRegressor`: an online learner on segments that have
//! only `features`.

use editcast_engine::{
    Error as EngineError, Estimator, LearnerOverrides, Model, OnlineError, OnlineLearnerConfig,
    PreparedExample, Progress, Result,
    formats::MAX_FEATURES,
    map_rows,
    record::{Feedback, Segment},
};
use pyo3::{buffer::PyBuffer, prelude::*, types::PyDict};

use crate::{
    arguments::extract_learner_overrides,
    error::{Error, convert_error},
    task::{run_row_task, run_task},
};

const LABEL_NAME: &str = "y";
const MAX_FEATURE_MAGNITUDE: f64 = 1e100;

/// An in-memory estimator of one label.
#[pyclass(module = "editcast._native")]
pub struct NativeRegressor {
    estimator: Estimator,
}

/// The predictions for a matrix, with the bounds of their intervals.
#[derive(Default, IntoPyObject)]
struct PredictionColumns {
    values: Vec<f64>,
    lower_bounds: Vec<f64>,
    upper_bounds: Vec<f64>,
}

/// Returns a segment for each row of `matrix`, whose domain is the row's task.
fn create_segments(
    py: Python,
    matrix: &PyBuffer<f64>,
    tasks: Vec<Option<String>>,
) -> PyResult<impl Iterator<Item = Segment> + use<>> {
    let values = matrix.to_vec(py)?;
    let column_count = matrix.shape().get(1).copied().unwrap_or(0);
    if values.len() != column_count * tasks.len() {
        let message =
            format!("X has shape {:?}, but there are {} tasks", matrix.shape(), tasks.len());
        return Err(Error::new_err(message));
    }
    if column_count > MAX_FEATURES {
        let message = format!("X has {column_count} columns; the limit is {MAX_FEATURES}");
        return Err(Error::new_err(message));
    }
    if let Some(value) = values.iter().find(|value| value.abs() > MAX_FEATURE_MAGNITUDE) {
        let message =
            format!("X contains {value:e}; the maximum magnitude is {MAX_FEATURE_MAGNITUDE:e}");
        return Err(Error::new_err(message));
    }
    let feature_names = Vec::from_iter((1..=column_count).map(|number| number.to_string()));
    Ok(tasks.into_iter().enumerate().map(move |(row_index, task)| {
        let row_values = values[row_index * column_count..].iter().copied();
        let features = feature_names.iter().cloned().zip(row_values).collect();
        let mut segment = Segment { features, ..Segment::default() };
        segment.context.domain = task;
        segment
    }))
}

fn create_estimator(overrides: &LearnerOverrides, state: Option<&[u8]>) -> Result<Estimator> {
    let config = overrides.apply_to(OnlineLearnerConfig::default())?;
    let estimator = Estimator::new(Model::load_light()?, config);
    match state {
        Some(state) => Ok(estimator.with_state(state)?),
        None => Ok(estimator),
    }
}

#[pymethods]
impl NativeRegressor {
    /// `state` is the result of `serialize_state` with the same `arguments`.
    #[new]
    fn new(arguments: &Bound<PyDict>, state: Option<&[u8]>) -> PyResult<Self> {
        let overrides =
            LearnerOverrides { standardize: Some(true), ..extract_learner_overrides(arguments)? };
        Ok(Self { estimator: create_estimator(&overrides, state).map_err(convert_error)? })
    }

    /// Learns the rows of `matrix` in order.
    fn learn_rows(
        &mut self,
        py: Python,
        matrix: PyBuffer<f64>,
        labels: Vec<f64>,
        tasks: Vec<Option<String>>,
    ) -> PyResult<()> {
        let segments = create_segments(py, &matrix, tasks)?;
        run_task(py, |reporter| {
            for (segment, label) in segments.zip(labels) {
                if reporter.is_cancelled() {
                    return Err(EngineError::Cancelled);
                }
                let labels = [(LABEL_NAME.into(), label)].into();
                let feedback = Feedback { segment, labels, ..Feedback::default() };
                let example = PreparedExample::new(self.estimator.model(), feedback)?;
                self.estimator.learn(&example)?;
            }
            Ok(())
        })
    }

    /// Predicts the label of each row of `matrix`.
    fn predict_rows(
        &self,
        py: Python,
        matrix: PyBuffer<f64>,
        tasks: Vec<Option<String>>,
    ) -> PyResult<PredictionColumns> {
        let segments = Vec::from_iter(create_segments(py, &matrix, tasks)?);
        let predict_label = |segment: Segment| {
            let prediction = self.estimator.estimate(&segment)?.get_prediction(LABEL_NAME);
            Ok(prediction.ok_or_else(|| OnlineError::NotLearned(LABEL_NAME.into()))?)
        };
        let predictions = run_row_task(py, segments.len(), |reporter| {
            map_rows(segments, reporter, predict_label)
        })?;
        let mut columns = PredictionColumns::default();
        for prediction in predictions {
            columns.values.push(prediction.value);
            columns.lower_bounds.push(prediction.low);
            columns.upper_bounds.push(prediction.high);
        }
        Ok(columns)
    }

    /// Returns the online state as bytes.
    fn serialize_state(&self) -> Vec<u8> {
        self.estimator.serialize_state()
    }
}
