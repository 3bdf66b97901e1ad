//! Trains a model on one split of MLQE-PE, and predicts another with the resulting model file.

use std::{path::Path, time::Instant};

use anyhow::{Context, Result};
use editcast_corpus::{Corpus, TokenizedSentence};
use editcast_engine::{
    Estimator, Model, NamedCorpus, OnlineLearnerConfig, TrainingJob, TrainingReport, TrainingRow,
    TrainingSettings,
};
use editcast_lab::read_pairs;
use editcast_learn::metrics::{PredictionSample, RegressionMetrics};
use editcast_record::Feedback;
use rayon::prelude::*;

/// A model's training reports, and an estimator with that model and no online state.
pub struct ExperimentModel {
    pub reports: Vec<TrainingReport>,
    pub estimator: Estimator,
}

pub fn remove_logprobs(mut rows: Vec<Feedback>) -> Vec<Feedback> {
    for row in &mut rows {
        row.segment.mt_logprobs.clear();
    }
    rows
}

/// Reads the columns `column_indices` of the corpus for `pair`.
pub fn read_corpus(
    data_directory: &Path,
    pair: &str,
    column_indices: &[usize],
) -> Result<NamedCorpus> {
    let pairs = read_pairs(&data_directory.join(format!("corpora/{pair}.tsv.gz")))?;
    let read_column = |&column_index: &usize| {
        let mut text = Corpus::default();
        for pair in &pairs {
            TokenizedSentence::new(pair[column_index].clone(), false)?.push_to(&mut text);
        }
        Ok(text)
    };
    Ok(NamedCorpus {
        name: pair.into(),
        columns: column_indices.iter().map(read_column).collect::<Result<_>>()?,
        is_source: None,
    })
}

pub fn train_model(
    settings: TrainingSettings,
    rows: &[Feedback],
    test_rows: &[Feedback],
    corpus: Option<NamedCorpus>,
) -> Result<ExperimentModel> {
    let prepare_rows = |rows: &[Feedback]| -> Result<Vec<TrainingRow>> {
        rows.iter()
            .filter_map(|row| TrainingRow::new(row.clone()).map(Result::ok).transpose())
            .map(|row| Ok(row?))
            .collect()
    };
    let trained_model = TrainingJob {
        settings,
        rows: prepare_rows(rows)?,
        test_rows: prepare_rows(test_rows)?,
        corpora: Vec::from_iter(corpus),
        checkpoint_path: None,
        start_time: Instant::now(),
    }
    .run(&())?;
    let file = tempfile::NamedTempFile::new()?;
    trained_model.write_to(&mut file.as_file())?;
    let model = Model::open(&file.path().to_string_lossy())?;
    Ok(ExperimentModel {
        reports: trained_model.reports,
        estimator: Estimator::new(model, OnlineLearnerConfig::default()),
    })
}

impl ExperimentModel {
    /// Returns the predicted and the true value of `label` for each row.
    pub fn predict_rows(&self, rows: &[Feedback], label: &str) -> Result<Vec<(f64, f64)>> {
        let predict_row = |row: &Feedback| {
            let prediction = self
                .estimator
                .estimate(&row.segment)?
                .get_prediction(label)
                .with_context(|| format!("the model does not predict `{label}`"))?;
            Ok((prediction.value, row.labels[label]))
        };
        rows.par_iter().map(predict_row).collect()
    }
}

pub fn compute_accuracy(predictions_and_labels: &[(f64, f64)]) -> RegressionMetrics {
    let (predictions, labels): (Vec<f64>, Vec<f64>) =
        predictions_and_labels.iter().copied().unzip();
    PredictionSample::new(&predictions, &labels).compute_metrics()
}
