//! Trains a model from files or rows, and writes its file.

mod options;
mod result;

use std::{collections::BTreeMap, fs, path::Path, time::Instant};

use editcast_formats::{InputSchema, Row};
use editcast_training::{CRITICAL_LABEL, TrainingJob, TrainingRow, TrainingSettings};

pub use self::{
    options::TrainingOptions,
    result::{TrainingResult, format_accuracy_fields},
};
use crate::{
    Error, InputError, OutputError, Reporter, Result, RowSource, check_replaceable,
    create_output_file,
    messages::format_count,
    model_file::{check_model_path, finish_model_file},
};

/// All training rows are held in memory.
const MAX_TRAINING_ROWS: usize = 1_000_000;

fn read_training_rows(source: &RowSource, settings: &TrainingSettings) -> Result<Vec<TrainingRow>> {
    let parse_row = |_, row: Row| {
        let row = TrainingRow::new(row.to_feedback(&source.schema)?)?;
        if let Ok(row) = &row
            && settings.encoder.is_some()
        {
            row.check_critical_label()?;
        }
        Ok(row)
    };
    let mut rows = Vec::new();
    let mut skipped_counts = BTreeMap::new();
    source.stream("reading", parse_row, |_, row| {
        match row {
            Ok(row) => rows.push(row),
            Err(reason) => *skipped_counts.entry(reason).or_insert(0) += 1,
        }
        if rows.len() > MAX_TRAINING_ROWS {
            let max_row_count = MAX_TRAINING_ROWS;
            return Err(Error::from(InputError::TooManyTrainingRows { max_row_count }));
        }
        Ok(())
    })?;
    for (reason, count) in skipped_counts {
        source
            .reporter
            .report_message(&format!("left out {}: {reason}", format_count(count, "row")));
    }
    Ok(rows)
}

fn check_output_path(options: &TrainingOptions, path: &Path) -> Result<()> {
    check_model_path(path)?;
    for output_path in [path].into_iter().chain(options.checkpoint_path.as_deref()) {
        if let Ok(output_file) = output_path.canonicalize()
            && options.list_input_paths().any(|input_path| {
                input_path.canonicalize().is_ok_and(|input_file| input_file == output_file)
            })
        {
            return Err(OutputError::IsInput { path: output_path.into() }.into());
        }
    }
    check_replaceable(path, &InputSchema::default(), |_| Ok(()))
}

/// Trains a model and writes it to `output_path`, where it appears whole or not at all.
pub fn train_model(
    options: &TrainingOptions,
    output_path: &Path,
    reporter: &dyn Reporter,
) -> Result<TrainingResult> {
    let start_time = Instant::now();
    let settings = options.resolve_settings()?;
    check_output_path(options, output_path)?;
    // Opened first, so that a wrong path costs no training time.
    let output_file = create_output_file(output_path)?;

    let has_encoder = settings.encoder.is_some();
    let mut label_columns = settings.labels.clone();
    if has_encoder {
        label_columns.push(CRITICAL_LABEL.into());
    }
    let source = options.delivery.open(&label_columns, reporter)?;
    let rows = read_training_rows(&source, &settings)?;
    let test_rows = match &options.test_path {
        Some(path) => read_training_rows(&source.with_file(path), &settings)?,
        None => Vec::new(),
    };
    let corpora = options
        .corpus_paths
        .iter()
        .map(|path| options.corpus.load_corpus(path, reporter))
        .collect::<Result<_>>()?;
    let default_checkpoint_path = output_path.with_added_extension("checkpoint");
    let checkpoint_path =
        Some(options.checkpoint_path.as_ref().unwrap_or(&default_checkpoint_path).clone());
    let mut job = TrainingJob { settings, rows, test_rows, corpora, checkpoint_path, start_time };
    let dropped_count = job.drop_known_test_sources()?;
    if dropped_count > 0 {
        reporter.report_message(&format!(
            "the test figures leave out {} whose source is in the training data",
            format_count(dropped_count as u64, "row")
        ));
    }
    let model = job.run(reporter)?;
    reporter.finish_stage();
    if reporter.is_cancelled() {
        return Err(Error::Cancelled);
    }

    let file_size_bytes =
        finish_model_file(output_file, output_path, reporter, |output| model.write_to(output))?;
    if has_encoder && options.checkpoint_path.is_none() {
        // A run that was too short to save a checkpoint has none to delete.
        _ = fs::remove_file(default_checkpoint_path);
    }
    let result = TrainingResult {
        reports: model.reports,
        sentence_count: model.sentence_count,
        file_size_bytes: file_size_bytes as usize,
    };
    if options.test_path.is_some() && !result.has_test_rows() {
        reporter.report_message(
            "no test row has a label and language pair that the model has an expert for; evaluate the model to measure any pair",
        );
    }
    Ok(result)
}
