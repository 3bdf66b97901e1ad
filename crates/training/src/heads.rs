//! Fits a prediction head, the second stage of a model: label regressors and calibrated classifiers.

use std::collections::{BTreeMap, BTreeSet};

use editcast_learn::batch::{
    MAX_KERNEL_ROWS, SearchConfig, SearchData, compute_group_ablation, search_cancellable,
};
use editcast_model::{
    FeatureFamily, MAX_CUSTOM_FEATURES,
    extractors::{ExtractedFeatures, FeatureExtractors},
    head::{PredictionHead, build_clean_inputs, resolve_segment_hter},
    tagging::WordCalibration,
};
use editcast_record::HTER;
use editcast_tensor::Matrix;
use rayon::prelude::*;

use crate::{
    TrainingError, TrainingReport, TrainingRow, TrainingSettings,
    context::{TrainingContext, check_cancelled},
    dataset::{LabelDataset, compute_label_bounds, create_label_regressor},
    report::{FamilyColumns, TOP_FEATURE_COUNT},
    splits::Splits,
    tagging::{WordPredictions, compute_word_mcc, fit_logistic, fit_word_network},
};

/// The L2 penalty of the fallback model, which is always a ridge regression: nonlinear models do
/// not generalize to unseen language pairs.
const FALLBACK_RIDGE_PENALTY: f64 = 300.0;

/// Out-of-fold predictions by label, then by [`HeadExample::row_index`].
pub(crate) type OutOfFoldPredictions = BTreeMap<String, BTreeMap<usize, f64>>;

/// A row with its first-stage features.
#[derive(Clone, Copy)]
pub(crate) struct HeadExample<'a> {
    /// The index of `row` among the rows of its language pair.
    pub row_index: usize,
    pub row: &'a TrainingRow,
    pub features: &'a ExtractedFeatures,
}

/// The soft targets for knowledge distillation.
pub(crate) struct DistillationTargets {
    pub teacher_predictions: OutOfFoldPredictions,
    /// The teacher's interpolation weight in each label.
    pub teacher_weight: f64,
}

/// The inputs for fitting one head.
pub(crate) struct HeadTrainingData<'a> {
    pub extractors: &'a FeatureExtractors,
    pub examples: Splits<&'a [HeadExample<'a>]>,
    pub uses_logprobs: bool,
    pub distillation_targets: Option<&'a DistillationTargets>,
}

impl HeadTrainingData<'_> {
    /// Returns the head and its out-of-fold predictions. The searches of a language-pair model are
    /// appended to `context.reports`.
    pub fn fit(
        &self,
        settings: &TrainingSettings,
        context: &mut TrainingContext,
    ) -> Result<(PredictionHead, OutOfFoldPredictions), TrainingError> {
        let examples = self.examples;
        let (mut head, train_log_odds) = self.initialize_head(settings)?;
        let predict_log_odds = |example: &HeadExample| {
            head.predict_word_log_odds(example.row.to_model_input(), example.features)
        };
        let test_log_odds = examples.test.par_iter().map(predict_log_odds).collect();
        let log_odds = Splits { train: train_log_odds, test: test_log_odds };
        let build_inputs = |(example, log_odds): (&HeadExample, &Vec<f64>)| {
            head.build_inputs(example.row.to_model_input(), example.features, log_odds)
        };
        let inputs = examples.zip(log_odds.as_ref()).map(|(examples, log_odds)| {
            Matrix::from_iter(
                examples.par_iter().zip(log_odds).map(build_inputs).collect::<Vec<_>>(),
            )
        });

        let mut out_of_fold_predictions = OutOfFoldPredictions::new();
        let first_report_index = context.reports.len();
        for label in &settings.labels {
            check_cancelled(context.progress)?;
            let datasets = examples.zip(inputs.as_ref()).map(|(examples, inputs)| {
                LabelDataset::new(examples.iter().map(|example| example.row), inputs, label)
            });
            if datasets.train.has_enough_rows() {
                let predictions =
                    self.fit_label_regressor(&mut head, label, datasets, settings, context)?;
                out_of_fold_predictions.insert(label.clone(), predictions);
            }
        }
        let hter_predictions = out_of_fold_predictions.get(HTER);
        self.fit_calibrators(&mut head, &log_odds.train, hter_predictions);

        let get_train_hter =
            |index: usize| hter_predictions?.get(&examples.train[index].row_index).copied();
        let hter_regressor = head.regressors.iter().find(|regressor| regressor.label == HTER);
        let predict_test_hter =
            |index: usize| Some(hter_regressor?.predict_value(inputs.test.row(index)));
        let word_mcc = [
            compute_head_word_mcc(&head, examples.train, log_odds.train, get_train_hter),
            compute_head_word_mcc(&head, examples.test, log_odds.test, predict_test_hter),
        ];
        for report in &mut context.reports[first_report_index..] {
            report.word_mcc = word_mcc;
        }
        Ok((head, out_of_fold_predictions))
    }

    /// Returns a head with its feature families and word network but no regressors, and the
    /// out-of-fold word log-odds of each training example.
    fn initialize_head(
        &self,
        settings: &TrainingSettings,
    ) -> Result<(PredictionHead, Vec<Vec<f64>>), TrainingError> {
        let Self { extractors, uses_logprobs, .. } = *self;
        let examples = self.examples.train;
        let features = examples.iter().flat_map(|example| &example.row.feedback.segment.features);
        let custom_feature_names = BTreeSet::from_iter(features.map(|(name, _)| name));
        let feature_count = custom_feature_names.len();
        if feature_count > MAX_CUSTOM_FEATURES {
            return Err(TrainingError::TooManyCustomFeatures { feature_count });
        }
        let is_available = |family: &FeatureFamily| match family {
            FeatureFamily::Surface => true,
            FeatureFamily::Ngrams => !extractors.ngram_regressors.is_empty(),
            FeatureFamily::LexicalTable => extractors.lexical_table.is_some(),
            FeatureFamily::WordRisk | FeatureFamily::WordRiskSpread => extractors.tagger.is_some(),
            FeatureFamily::Logprobs | FeatureFamily::Confidence => uses_logprobs,
            FeatureFamily::Custom => !custom_feature_names.is_empty(),
            _ => extractors.corpus_resources.is_some(),
        };
        let families = FeatureFamily::ALL
            .into_iter()
            .filter(|family| settings.features.families.contains(family))
            .filter(is_available)
            .collect();
        let has_network = extractors.tagger.is_some()
            && extractors.is_lexicalized
            && settings.features.word_unit_count > 0;
        let (word_network, network_log_odds) = has_network
            .then(|| fit_word_network(examples, uses_logprobs, settings))
            .flatten()
            .unzip();
        let log_odds = network_log_odds.unwrap_or_else(|| {
            examples.iter().map(|example| example.features.word_log_odds.clone()).collect()
        });
        let head = PredictionHead {
            families,
            custom_feature_names: custom_feature_names.into_iter().cloned().collect(),
            word_network,
            regressors: Vec::new(),
            clean_classifier: None,
            word_calibration: None,
        };
        Ok((head, log_odds))
    }

    /// Runs the model search for `label` and adds the selected ensemble to `head`. Returns the
    /// out-of-fold predictions by row index.
    fn fit_label_regressor(
        &self,
        head: &mut PredictionHead,
        label: &str,
        mut datasets: Splits<LabelDataset>,
        settings: &TrainingSettings,
        context: &mut TrainingContext,
    ) -> Result<BTreeMap<usize, f64>, TrainingError> {
        let examples = self.examples.train;
        let is_pair_model = self.extractors.is_lexicalized;
        let bounds = compute_label_bounds(label, &datasets.train.labels);
        let row_count = datasets.train.labels.len();
        let mut search_config = settings.search.clone();
        if !is_pair_model {
            datasets.train.center_by_language_pair(examples);
            search_config = SearchConfig::from_ridge_penalty(FALLBACK_RIDGE_PENALTY);
        } else if row_count > MAX_KERNEL_ROWS {
            context.report_note_once(&format!(
                "kernel ridge and SVR are skipped for language pairs with more than {MAX_KERNEL_ROWS} rows"
            ));
        }
        let dataset = &datasets.train;
        let row_indices = Vec::from_iter(
            dataset.example_indices.iter().map(|&index| examples[index as usize].row_index),
        );
        let search_data = SearchData {
            features: &dataset.features,
            labels: &self.distill_labels(label, &dataset.labels, &row_indices),
            folds: &dataset.folds,
            queries: &datasets.test.features,
        };
        let deadline = if is_pair_model { context.allocate_search_deadline() } else { None };
        let is_cancelled = || context.progress.is_cancelled();
        let search_result = search_cancellable(
            &search_data,
            &search_config,
            settings.seed,
            deadline,
            &is_cancelled,
        );
        check_cancelled(context.progress)?;
        let search_result =
            search_result.ok_or(TrainingError::TooManyRowsForKernels { row_count })?;
        if search_result.is_timed_out {
            context.report_note_once("time ran out, so some candidate models were skipped");
        }

        if is_pair_model {
            let family_columns = self.describe_columns(head);
            let column_groups =
                Vec::from_iter(family_columns.iter().enumerate().flat_map(
                    |(group_index, columns)| vec![group_index; columns.descriptors.len()],
                ));
            let importance =
                compute_group_ablation(&search_data, &column_groups, TOP_FEATURE_COUNT);
            let report = TrainingReport::new(
                examples[0].row.get_language_pair(),
                label,
                self.uses_logprobs,
                &search_result.entries,
                search_result.selected_index,
                datasets.as_ref(),
                bounds,
            );
            context.reports.push(report.with_details(
                &search_result,
                &importance,
                &family_columns,
                datasets.as_ref(),
            ));
        }
        let selected_entry = &search_result.entries[search_result.selected_index];
        let predictions = bounds.clamp_predictions(&selected_entry.out_of_fold);
        head.regressors.push(create_label_regressor(
            label,
            search_result.ensemble,
            bounds,
            dataset,
            &predictions,
        ));
        Ok(row_indices.into_iter().zip(predictions).collect())
    }

    /// Interpolates each of `values` with the teacher's prediction of `label`, where one exists.
    fn distill_labels(&self, label: &str, values: &[f64], row_indices: &[usize]) -> Vec<f64> {
        let mut distilled_values = values.to_vec();
        if let Some(targets) = self.distillation_targets
            && let Some(predictions) = targets.teacher_predictions.get(label)
        {
            for (value, row_index) in distilled_values.iter_mut().zip(row_indices) {
                *value += predictions
                    .get(row_index)
                    .map_or(0.0, |prediction| targets.teacher_weight * (prediction - *value));
            }
        }
        distilled_values
    }

    fn describe_columns(&self, head: &PredictionHead) -> Vec<FamilyColumns> {
        let ngram_feature_names = self.extractors.list_ngram_feature_names();
        let describe_family = |&family: &FeatureFamily| FamilyColumns {
            family,
            descriptors: family.describe_features(&ngram_feature_names, &head.custom_feature_names),
        };
        head.families.iter().map(describe_family).collect()
    }

    /// Fits the classifier of unedited segments and the calibration of word edit probabilities.
    fn fit_calibrators(
        &self,
        head: &mut PredictionHead,
        log_odds: &[Vec<f64>],
        hter_predictions: Option<&BTreeMap<usize, f64>>,
    ) {
        let iter_examples = || self.examples.train.iter().zip(log_odds);
        let get_hter = |example: &HeadExample| hter_predictions?.get(&example.row_index).copied();
        if hter_predictions.is_some() {
            let create_segment_example = |(example, log_odds): (&HeadExample, &Vec<f64>)| {
                let inputs = build_clean_inputs(get_hter(example)?, log_odds.len());
                Some((inputs, example.row.is_unedited?))
            };
            head.clean_classifier =
                Some(fit_logistic(|| iter_examples().filter_map(create_segment_example)));
        }
        if self.extractors.tagger.is_some() {
            let create_word_examples = |(example, log_odds): (&HeadExample, &Vec<f64>)| {
                let hter = resolve_segment_hter(get_hter(example), log_odds);
                let inputs = WordCalibration::build_inputs(log_odds, example.features, hter);
                Vec::from_iter(inputs.zip(example.row.iter_word_tags()))
            };
            let classifier = fit_logistic(|| iter_examples().flat_map(create_word_examples));
            head.word_calibration = Some(WordCalibration(classifier));
        }
    }
}

/// Computes the word-level MCC of `head`. `predict_hter` takes an index into `examples`.
fn compute_head_word_mcc(
    head: &PredictionHead,
    examples: &[HeadExample],
    log_odds: Vec<Vec<f64>>,
    predict_hter: impl Fn(usize) -> Option<f64>,
) -> f64 {
    // A head without word calibration tags no words.
    let examples = if head.word_calibration.is_some() { examples } else { &[] };
    let indexed_examples = examples.iter().zip(log_odds).enumerate();
    compute_word_mcc(indexed_examples.map(|(index, (example, log_odds))| WordPredictions {
        row: example.row,
        prior: head.compute_prior(predict_hter(index), &log_odds, example.features),
        mean_hter: head.get_mean_hter(),
    }))
}
