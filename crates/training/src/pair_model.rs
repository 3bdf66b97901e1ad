//! Fits the model of one language pair, or the fallback model for all other pairs.

use editcast_features::ParallelCorpus;
use editcast_model::{
    Progress,
    extractors::{ExtractedFeatures, FeatureExtractors},
    head::PredictionHead,
    pair_model::LanguagePairModel,
};
use rayon::prelude::*;

use crate::{
    MIN_TRAINING_ROWS, TrainingError, TrainingRow, TrainingSettings,
    context::TrainingContext,
    extractors::ExtractorConfig,
    heads::{DistillationTargets, HeadExample, HeadTrainingData, OutOfFoldPredictions},
    splits::Splits,
};

/// Whether to fit a second head on `rows`, for segments with `mt_logprobs`.
pub(crate) fn has_logprob_head(rows: &[&TrainingRow], settings: &TrainingSettings) -> bool {
    let logprob_row_count = rows.iter().filter(|row| row.has_logprobs()).count();
    // With far fewer rows than the first head, the second would be less accurate.
    logprob_row_count >= MIN_TRAINING_ROWS.max(rows.len() / 2)
        && settings.features.families.iter().any(|family| family.needs_logprobs())
}

/// Fitted extractors with the features of each row. Those of the training rows are out of fold.
struct ExtractedDataset<'a> {
    extractors: FeatureExtractors,
    rows: Splits<&'a [&'a TrainingRow]>,
    features: Splits<Vec<ExtractedFeatures>>,
}

impl<'a> ExtractedDataset<'a> {
    fn new(
        config: &ExtractorConfig,
        rows: &'a [&'a TrainingRow],
        test_rows: &'a [&'a TrainingRow],
        progress: &dyn Progress,
    ) -> Result<Self, TrainingError> {
        let out_of_fold_features = config.extract_out_of_fold(rows, progress)?;
        let extractors = config.fit(rows, 0);
        let test_features = test_rows
            .par_iter()
            .map(|row| extractors.extract_features(row.to_model_input()))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            extractors,
            rows: Splits { train: rows, test: test_rows },
            features: Splits { train: out_of_fold_features, test: test_features },
        })
    }

    /// Returns the head and its out-of-fold predictions.
    fn fit_head(
        &self,
        uses_logprobs: bool,
        distillation_targets: Option<&DistillationTargets>,
        settings: &TrainingSettings,
        context: &mut TrainingContext,
    ) -> Result<(PredictionHead, OutOfFoldPredictions), TrainingError> {
        let examples = self.rows.zip(self.features.as_ref()).map(|(rows, features)| {
            let examples = rows
                .iter()
                .zip(features)
                .enumerate()
                .map(|(row_index, (row, features))| HeadExample { row_index, row, features });
            Vec::from_iter(examples.filter(|example| !uses_logprobs || example.row.has_logprobs()))
        });
        let training_data = HeadTrainingData {
            extractors: &self.extractors,
            examples: examples.as_ref().map(Vec::as_slice),
            uses_logprobs,
            distillation_targets,
        };
        training_data.fit(settings, context)
    }

    fn into_pair_model(
        self,
        distillation_targets: Option<&DistillationTargets>,
        settings: &TrainingSettings,
        context: &mut TrainingContext,
    ) -> Result<LanguagePairModel, TrainingError> {
        let (head, _) = self.fit_head(false, distillation_targets, settings, context)?;
        let mut head_with_logprobs = None;
        if has_logprob_head(self.rows.train, settings) {
            let (logprob_head, _) = self.fit_head(true, distillation_targets, settings, context)?;
            // It replaces the first head, so it must predict the same labels.
            if logprob_head.regressors.len() == head.regressors.len() {
                head_with_logprobs = Some(logprob_head);
            }
        }
        Ok(LanguagePairModel { extractors: self.extractors, head, head_with_logprobs })
    }
}

/// Trains the teacher, if `settings` has one, and returns its out-of-fold predictions.
fn fit_teacher(
    rows: &[&TrainingRow],
    corpus: Option<&ParallelCorpus>,
    settings: &TrainingSettings,
    context: &mut TrainingContext,
) -> Result<Option<DistillationTargets>, TrainingError> {
    let Some(teacher) = &settings.teacher else { return Ok(None) };
    context.start_stage("training the teacher")?;
    let teacher_settings = settings.derive_teacher_settings(teacher);
    let config = ExtractorConfig::for_pair_model(rows, corpus, &teacher_settings)?;
    let dataset = ExtractedDataset::new(&config, rows, &[], context.progress)?;
    // Frees the sentence pools before the search.
    drop(config);
    let report_count = context.reports.len();
    let uses_logprobs = has_logprob_head(rows, &teacher_settings);
    let (_, teacher_predictions) =
        dataset.fit_head(uses_logprobs, None, &teacher_settings, context)?;
    context.reports.truncate(report_count);
    Ok(Some(DistillationTargets { teacher_predictions, teacher_weight: teacher.weight }))
}

pub(crate) fn fit_pair_model(
    rows: &[&TrainingRow],
    test_rows: &[&TrainingRow],
    corpus: Option<&ParallelCorpus>,
    settings: &TrainingSettings,
    context: &mut TrainingContext,
) -> Result<LanguagePairModel, TrainingError> {
    let distillation_targets = fit_teacher(rows, corpus, settings, context)?;
    context.start_stage("building resources and features")?;
    let config = ExtractorConfig::for_pair_model(rows, corpus, settings)?;
    let dataset = ExtractedDataset::new(&config, rows, test_rows, context.progress)?;
    // Frees the sentence pools before the search.
    drop(config);
    context.start_stage("searching")?;
    dataset.into_pair_model(distillation_targets.as_ref(), settings, context)
}

pub(crate) fn fit_fallback_model(
    rows: &[&TrainingRow],
    settings: &TrainingSettings,
    context: &mut TrainingContext,
) -> Result<LanguagePairModel, TrainingError> {
    context.start_stage("training the fallback model")?;
    let config = ExtractorConfig::for_fallback_model(rows, settings);
    let dataset = ExtractedDataset::new(&config, rows, &[], context.progress)?;
    dataset.into_pair_model(None, settings, context)
}
