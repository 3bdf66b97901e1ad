//! The entry point of training, which runs the stages in order.

use std::{collections::HashSet, fmt::Write, io, path::PathBuf, time::Instant};

use editcast_encoder::EncoderBundle;
use editcast_model::{
    Model, ModelError, Progress,
    file::{serialize_model, write_bundled_model},
};

use crate::{
    EncoderSettings, LeaderboardEntry, MIN_ENCODER_ROWS, MIN_TRAINING_ROWS, NamedCorpus,
    TrainingError, TrainingReport, TrainingRow, TrainingSettings,
    context::check_cancelled,
    feature_model::fit_feature_model,
    labels::{select_default_labels, winsorize_labels},
    neural::tune_encoder,
};

/// The inputs of a training run.
pub struct TrainingJob {
    /// The hyperparameters.
    pub settings: TrainingSettings,
    /// The training set.
    pub rows: Vec<TrainingRow>,
    /// The test set, which is only evaluated and does not affect the model.
    pub test_rows: Vec<TrainingRow>,
    /// The corpora from which interpretants are selected.
    pub corpora: Vec<NamedCorpus>,
    /// The file in which LoRA fine-tuning saves its state, and from which it resumes.
    pub checkpoint_path: Option<PathBuf>,
    /// The time from which [`TrainingSettings::time_limit_seconds`] is measured.
    pub start_time: Instant,
}

/// A trained model with its evaluation.
pub struct TrainedModel {
    /// The contents of the model file, without a bundled encoder.
    bytes: Vec<u8>,
    /// The encoder of a self-contained base model. The adapter was trained on its rounded weights.
    encoder_bundle: Option<EncoderBundle>,
    /// One report per language pair and label, without and with `mt_logprobs`.
    pub reports: Vec<TrainingReport>,
    /// The number of sentences or sentence pairs from the rows and corpora that the file contains.
    pub sentence_count: usize,
}

impl TrainedModel {
    /// Writes the model file, and returns its size in bytes. The file is self-contained if the base
    /// model's was.
    pub fn write_to(&self, output: &mut dyn io::Write) -> Result<u64, ModelError> {
        if let Some(bundle) = &self.encoder_bundle {
            return write_bundled_model(&self.bytes, output, |output| bundle.write_copy(output));
        }
        output.write_all(&self.bytes).map_err(ModelError::Write)?;
        Ok(self.bytes.len() as u64)
    }
}

impl TrainingJob {
    /// Removes the test rows whose source occurs in the training data, and returns their number.
    /// The leaderboard treats every source as unseen, whereas the model recognizes known sources.
    pub fn drop_known_test_sources(&mut self) -> Result<usize, TrainingError> {
        if self.test_rows.is_empty() {
            return Ok(0);
        }
        let base_model = self.load_base_model()?;
        let get_source_key = |row: &TrainingRow| (row.get_language_pair(), row.get_source_hash());
        let initial_row_count = self.test_rows.len();
        let training_sources = HashSet::<_>::from_iter(self.rows.iter().map(get_source_key));
        self.test_rows.retain(|row| {
            !training_sources.contains(&get_source_key(row))
                && !row.is_known_to(base_model.as_ref())
        });
        Ok(initial_row_count - self.test_rows.len())
    }

    fn load_base_model(&self) -> Result<Option<Model>, TrainingError> {
        self.settings.encoder.as_ref().map_or(Ok(None), EncoderSettings::load_base_model)
    }

    /// Trains the model. Returns [`TrainingError::Cancelled`] once `progress` requests cancellation.
    pub fn run(self, progress: &dyn Progress) -> Result<TrainedModel, TrainingError> {
        let base_model = self.load_base_model()?;
        let Self { mut settings, mut rows, test_rows, corpora, checkpoint_path, mut start_time } =
            self;
        settings.validate()?;
        if settings.labels.is_empty() {
            settings.labels = select_default_labels(&rows, settings.encoder.is_some());
        }
        let settings_toml = settings.to_toml()?;
        let test_rows = Vec::from_iter(&test_rows);
        let row_count = rows.len();
        let min_row_count =
            if settings.encoder.is_some() { MIN_ENCODER_ROWS } else { MIN_TRAINING_ROWS };
        winsorize_labels(&mut rows, &settings.labels, min_row_count, progress)?;
        check_cancelled(progress)?;

        let mut tuned_encoder = None;
        if let Some(encoder_settings) = &settings.encoder {
            tuned_encoder = Some(tune_encoder(
                &mut rows,
                &settings,
                encoder_settings,
                base_model.as_ref(),
                checkpoint_path.as_deref(),
                progress,
            )?);
            rows.retain(|row| {
                row.edit.is_some()
                    || settings.labels.iter().any(|label| row.get_label(label).is_some())
            });
            start_time = Instant::now();
        }

        let (mut feature_model, mut reports) =
            fit_feature_model(rows, &test_rows, corpora, &settings, start_time, progress)?;
        if let Some(base_model) = base_model
            && settings.should_store_row_hashes
        {
            feature_model.inherit_training_rows(&base_model.feature_model);
        }
        let corpus_resources = feature_model
            .pair_models
            .values()
            .filter_map(|pair_model| pair_model.extractors.corpus_resources.as_ref());
        let sentence_count = corpus_resources.map(|resources| resources.count_sentences()).sum();
        let model_summary = format_model_summary(row_count, sentence_count, &reports);
        let encoder_summary = tuned_encoder.as_ref().map_or("", |encoder| &encoder.summary);
        feature_model.training_config =
            format!("{model_summary}{encoder_summary}\n{settings_toml}");

        let mut neural_model = None;
        if let Some(tuned_encoder) = tuned_encoder {
            progress.start_indeterminate_stage("blending the encoder with the feature model");
            let (blended_model, blend_reports) =
                tuned_encoder.fit_blends(&feature_model, &test_rows, &settings, progress)?;
            neural_model = Some(blended_model);
            reports = blend_reports;
        }
        check_cancelled(progress)?;
        let bytes = serialize_model(&feature_model, neural_model.as_ref());
        let encoder_bundle = neural_model.and_then(|model| model.encoder.source.bundle);
        Ok(TrainedModel { bytes, encoder_bundle, reports, sentence_count })
    }
}

/// Formats the TOML comments that precede the settings in a model file.
fn format_model_summary(
    row_count: usize,
    sentence_count: usize,
    reports: &[TrainingReport],
) -> String {
    let mut summary = format!(
        "# Trained by editcast {} on {row_count} rows. It holds {sentence_count} sentences.\n",
        env!("CARGO_PKG_VERSION")
    );
    for report in reports {
        let LeaderboardEntry { name, accuracy, .. } = &report.leaderboard[report.selected_index];
        _ = writeln!(
            summary,
            "# {}: {name}; r {:.3} out of fold on {} rows",
            report.format_title().escape_debug(),
            accuracy[TrainingReport::OUT_OF_FOLD_INDEX].pearson,
            report.row_counts[TrainingReport::OUT_OF_FOLD_INDEX]
        );
        for (name, weight) in &report.members {
            _ = writeln!(summary, "#   {weight:+.3} {name}");
        }
    }
    summary
}

#[cfg(test)]
mod tests {
    use editcast_record::{Feedback, Segment};

    use super::*;

    struct CancelledProgress;

    impl Progress for CancelledProgress {
        fn is_cancelled(&self) -> bool {
            true
        }
    }

    /// Creates a job in which every second row is edited.
    fn create_job(row_count: usize) -> TrainingJob {
        let create_row = |index: usize| {
            let segment = Segment {
                source: format!("Open lid {index}."),
                mt: Some(format!("Deckel {index} öffnen.")),
                ..Segment::default()
            };
            let noun = if index.is_multiple_of(2) { "Deckel" } else { "Klappe" };
            let post_edit = Some(format!("{noun} {index} öffnen."));
            let feedback = Feedback { segment, post_edit, ..Feedback::default() };
            TrainingRow::new(feedback).unwrap().unwrap()
        };
        TrainingJob {
            settings: TrainingSettings::default(),
            rows: (0..row_count).map(create_row).collect(),
            test_rows: Vec::new(),
            corpora: Vec::new(),
            checkpoint_path: None,
            start_time: Instant::now(),
        }
    }

    #[test]
    fn run_fails_when_cancelled() {
        let result = create_job(MIN_TRAINING_ROWS).run(&CancelledProgress);
        assert!(matches!(result, Err(TrainingError::Cancelled)));
    }

    #[test]
    fn run_rejects_too_few_labeled_rows() {
        let result = create_job(10).run(&());
        assert!(matches!(result, Err(TrainingError::TooFewLabels { row_count: 10, .. })));
    }
}
