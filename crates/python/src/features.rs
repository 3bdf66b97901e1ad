//! The native part of `editcast.features`.

use std::{collections::HashMap, path::PathBuf, sync::OnceLock};

use editcast_engine::{
    Error as EngineError, FeatureOptions, FeatureSetExtractor, Result,
    formats::{FieldValue, InputSchema, Row},
    map_rows,
};
use pyo3::{
    prelude::*,
    types::{PyDict, PyString},
};

use crate::{
    arguments::{PathOrRows, extract_corpus_options, extract_input_options, parse_values},
    rows::RowIterable,
    task::{run_long_task, run_row_task},
};

#[derive(FromPyObject)]
struct FeatureArguments {
    #[pyo3(item("set"))]
    set_names: Vec<String>,
    #[pyo3(item("corpus"))]
    corpus_path: Option<PathBuf>,
    #[pyo3(item("source_lm"))]
    source_lm_path: Option<PathBuf>,
    #[pyo3(item("target_lm"))]
    target_lm_path: Option<PathBuf>,
}

/// The features of one row, as `(name, value)`.
struct RowFeatures<'a> {
    /// The row's `features` field, except those that were recomputed.
    custom_features: Vec<(String, f64)>,
    /// A value that is not finite is `None`, as it is `null` in the command's output.
    computed_features: Vec<(&'a str, Option<f64>)>,
}

/// Converts through the decimal text that the command prints, so 0.1 does not become 0.10000000149.
fn convert_to_f64(value: f32) -> Option<f64> {
    FieldValue::from_serializable(&value).as_str().parse().ok()
}

impl<'a> RowFeatures<'a> {
    fn from_row(
        row: &Row,
        schema: &InputSchema,
        extractor: &'a FeatureSetExtractor,
    ) -> Result<Self> {
        let segment = row.to_segment(schema)?;
        let f32_features = extractor.extract_f32_features(&segment)?;
        let computed_features = Vec::from_iter(
            f32_features.into_iter().map(|(name, value)| (name, convert_to_f64(value))),
        );
        let mut custom_features = segment.features;
        custom_features.retain(|(name, _)| {
            computed_features.iter().all(|(computed_name, _)| computed_name != name)
        });
        Ok(Self { custom_features, computed_features })
    }
}

/// The dicts share their key strings, which saves an allocation per value.
fn convert_features<'py>(
    py: Python<'py>,
    feature_rows: Vec<RowFeatures>,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let mut key_cache = HashMap::new();
    let mut dicts = Vec::with_capacity(feature_rows.len());
    for RowFeatures { custom_features, computed_features } in feature_rows {
        py.check_signals()?;
        let dict = PyDict::new(py);
        for (name, value) in custom_features {
            dict.set_item(name, value)?;
        }
        for (name, value) in computed_features {
            let key = key_cache.entry(name).or_insert_with(|| PyString::new(py, name));
            dict.set_item(&*key, value)?;
        }
        dicts.push(dict);
    }
    Ok(dicts)
}

/// Returns the selected features of each row of `input`.
#[pyfunction]
pub fn extract_features<'py>(
    input: PathOrRows<'py>,
    arguments: &Bound<'py, PyDict>,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let py = arguments.py();
    let FeatureArguments { set_names, corpus_path, source_lm_path, target_lm_path } =
        arguments.extract()?;
    let options = FeatureOptions {
        sets: parse_values("set", &set_names)?,
        corpus_path,
        corpus: extract_corpus_options(arguments)?,
        source_lm_path,
        target_lm_path,
    }
    .with_default_set();
    let input_options = extract_input_options(input, arguments)?;
    // The results borrow their names from the extractor, so it must outlive the task that builds it.
    let extractor_cell = OnceLock::new();
    let feature_rows = run_long_task(py, &arguments.extract()?, |reporter| {
        let mut source = input_options.open(&[], reporter)?;
        let extractor = options.build_extractor(&mut [&mut source], reporter)?;
        let extractor = extractor_cell.get_or_init(|| extractor);
        let mut feature_rows = Vec::new();
        source.stream(
            "extracting",
            |_, row| RowFeatures::from_row(&row, &source.schema, extractor),
            |_, features| {
                feature_rows.push(features);
                Ok::<_, EngineError>(())
            },
        )?;
        Ok(feature_rows)
    })?;
    convert_features(py, feature_rows)
}

/// The fast path of [`extract_features`] for `rows` without options. It skips their serialization to
/// JSON Lines and the creation of a thread pool.
#[pyfunction]
pub fn extract_surface_features<'py>(
    py: Python<'py>,
    rows: RowIterable<'py>,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let rows = rows.collect_rows()?;
    let schema = InputSchema::default();
    let extractor = FeatureSetExtractor::for_surface_features();
    let feature_rows = run_row_task(py, rows.len(), |reporter| {
        map_rows(rows, reporter, |row| {
            RowFeatures::from_row(&schema.normalize_row(row)?, &schema, &extractor)
        })
    })?;
    convert_features(py, feature_rows)
}
