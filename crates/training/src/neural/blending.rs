//! Fits the blends of the encoder and the feature model (stacking), on the validation rows that
//! neither was trained on.

use editcast_encoder::EncoderOutput;
use editcast_learn::batch::{
    EnsembleChoice, SearchConfig, SearchData, SearchEntry, compute_principal_components,
    search_models,
};
use editcast_model::{
    BasePrediction, FeatureModel, Progress,
    head::LabelRegressor,
    neural::{
        AdaptedEncoder, CachedEncoding, EMBEDDING_SIZE, NeuralModel,
        blend::{BlendHead, BlendInputs, FeatureModelKind},
    },
};
use editcast_record::HTER;
use editcast_tensor::Matrix;
use rayon::prelude::*;

use crate::{
    TrainingError, TrainingReport, TrainingRow, TrainingSettings,
    context::check_cancelled,
    dataset::{LabelDataset, compute_label_bounds, create_label_regressor},
    splits::Splits,
    tagging::{WordPredictions, compute_word_mcc, fit_logistic},
};

const BLEND_RIDGE_PENALTY: f64 = 10.0;
/// The column of the encoder's prediction in [`BlendInputs::build_label_inputs`].
const ENCODER_COLUMN_INDEX: usize = 0;
/// The column of the feature model's prediction in [`BlendInputs::build_label_inputs`].
const FEATURE_MODEL_COLUMN_INDEX: usize = 1;
/// The number of rows that are encoded between two checks for cancellation.
const CANCELLATION_INTERVAL_ROWS: usize = 256;

/// A row with the outputs of the encoder and of the feature model.
struct BlendExample<'a> {
    row: &'a TrainingRow,
    encoding: &'a CachedEncoding,
    feature_prediction: BasePrediction,
}

impl BlendExample<'_> {
    fn to_blend_inputs<'a>(&'a self, encoder: &'a AdaptedEncoder) -> BlendInputs<'a> {
        BlendInputs {
            encoder,
            encoding: self.encoding,
            feature_prediction: &self.feature_prediction,
        }
    }
}

/// Creates an example for each row that `feature_model` can predict with a model of `model_kind`.
fn create_blend_examples<'a>(
    rows: &[&'a TrainingRow],
    encodings: &'a [CachedEncoding],
    feature_model: &FeatureModel,
    model_kind: FeatureModelKind,
) -> Result<Vec<BlendExample<'a>>, TrainingError> {
    rows.par_iter()
        .zip(encodings)
        .filter(|(row, _)| {
            model_kind as usize <= feature_model.select_kind(&row.feedback.segment) as usize
        })
        .map(|(row, encoding)| {
            let feature_prediction = feature_model.predict(row.to_model_input(), model_kind)?;
            Ok(BlendExample { row, encoding, feature_prediction })
        })
        .collect()
}

/// Fits the ridge regression that blends the predictions of `label`. Returns `None` if too few
/// examples have the label.
fn fit_label_regressor(
    encoder: &AdaptedEncoder,
    examples: Splits<&[BlendExample]>,
    model_kind: FeatureModelKind,
    label: &str,
) -> Option<(LabelRegressor, TrainingReport)> {
    let datasets = examples.map(|examples| {
        let inputs = Matrix::from_iter(
            examples
                .iter()
                .map(|example| example.to_blend_inputs(encoder).build_label_inputs(label)),
        );
        LabelDataset::new(examples.iter().map(|example| example.row), &inputs, label)
    });
    let dataset = &datasets.train;
    if !dataset.has_enough_rows() {
        return None;
    }
    let search_data = SearchData {
        features: &dataset.features,
        labels: &dataset.labels,
        folds: &dataset.folds,
        queries: &datasets.test.features,
    };
    let search_config = SearchConfig {
        choice: EnsembleChoice::Single,
        ..SearchConfig::from_ridge_penalty(BLEND_RIDGE_PENALTY)
    };
    let mut search_result = search_models(&search_data, &search_config, 0, None)?;

    let create_column_entry = |name: &str, column_index: usize| {
        let columns = datasets
            .as_ref()
            .map(|dataset| dataset.features.iter().map(|row| row[column_index].into()).collect());
        SearchEntry {
            name: name.into(),
            kind: EnsembleChoice::Single,
            out_of_fold: columns.train,
            query_predictions: columns.test,
        }
    };
    let blend_entry = SearchEntry {
        name: "both".into(),
        kind: EnsembleChoice::Stack,
        ..search_result.entries.swap_remove(search_result.selected_index)
    };
    let bounds = compute_label_bounds(label, &dataset.labels);
    let regressor = create_label_regressor(
        label,
        search_result.ensemble,
        bounds,
        dataset,
        &blend_entry.out_of_fold,
    );
    let entries = [
        blend_entry,
        create_column_entry("the encoder alone", ENCODER_COLUMN_INDEX),
        create_column_entry("the light features alone", FEATURE_MODEL_COLUMN_INDEX),
    ];
    let report = TrainingReport::new(
        "the encoder's held-out rows".into(),
        label,
        model_kind == FeatureModelKind::LanguagePairWithLogprobs,
        &entries,
        0,
        datasets.as_ref(),
        bounds,
    );
    Some((regressor, report))
}

/// Fits the classifiers of unedited segments and of edited words, given the regressors of `blend`.
fn fit_classifiers(blend: &mut BlendHead, encoder: &AdaptedEncoder, examples: &[BlendExample]) {
    let mut segment_examples = Vec::new();
    let mut word_examples = Vec::new();
    for example in examples {
        let inputs = example.to_blend_inputs(encoder);
        let hter = blend.predict(&inputs).find_label(HTER).map(|prediction| prediction.value);
        segment_examples.extend(inputs.build_clean_inputs(hter).zip(example.row.is_unedited));
        word_examples.extend(inputs.build_word_inputs(hter).zip(example.row.iter_word_tags()));
    }
    if !segment_examples.is_empty() {
        blend.clean_classifier = Some(fit_logistic(|| segment_examples.iter().copied()));
    }
    if !word_examples.is_empty() {
        blend.word_classifier = Some(fit_logistic(|| word_examples.iter().copied()));
    }
}

fn fit_blend(
    encoder: &AdaptedEncoder,
    examples: Splits<&[BlendExample]>,
    model_kind: FeatureModelKind,
    labels: &[String],
) -> (BlendHead, Vec<TrainingReport>) {
    let (regressors, mut reports): (Vec<_>, Vec<_>) = labels
        .iter()
        .filter_map(|label| fit_label_regressor(encoder, examples, model_kind, label))
        .unzip();
    let mut blend = BlendHead { regressors, clean_classifier: None, word_classifier: None };
    fit_classifiers(&mut blend, encoder, examples.train);
    let word_mcc = examples.map(|examples| {
        compute_word_mcc(examples.iter().map(|example| WordPredictions {
            row: example.row,
            prior: blend.predict(&example.to_blend_inputs(encoder)).prior,
            mean_hter: example.feature_prediction.mean_hter,
        }))
    });
    for report in &mut reports {
        report.word_mcc = word_mcc.into_array();
    }
    (blend, reports)
}

fn encode_rows(
    encoder: &AdaptedEncoder,
    rows: &[&TrainingRow],
    progress: &dyn Progress,
) -> Result<Vec<EncoderOutput>, TrainingError> {
    let mut outputs = Vec::with_capacity(rows.len());
    for chunk in rows.chunks(CANCELLATION_INTERVAL_ROWS) {
        check_cancelled(progress)?;
        let chunk_outputs = chunk.par_iter().map(|row| encoder.run_inference(row.to_model_input()));
        outputs.extend(chunk_outputs.collect::<Result<Vec<_>, _>>()?);
    }
    Ok(outputs)
}

/// Fits the encoder's PCA and one blend per [`FeatureModelKind`]. `rows.train` holds the encoder's
/// validation rows.
pub(super) fn fit_blends(
    mut encoder: AdaptedEncoder,
    feature_model: &FeatureModel,
    rows: Splits<&[&TrainingRow]>,
    settings: &TrainingSettings,
    progress: &dyn Progress,
) -> Result<(NeuralModel, Vec<TrainingReport>), TrainingError> {
    encoder.load_model(&())?;
    let outputs = rows.try_map(|rows| encode_rows(&encoder, rows, progress))?;
    encoder.pca_components = compute_principal_components(
        &outputs.train.iter().map(|output| output.pooled.iter().copied()).collect(),
        EMBEDDING_SIZE,
    );
    let encodings = outputs.map(|outputs| {
        Vec::from_iter(outputs.into_iter().map(|output| encoder.project_embedding(output)))
    });
    let mut blends = Vec::<BlendHead>::new();
    let mut reports = Vec::new();
    for model_kind in [
        FeatureModelKind::Fallback,
        FeatureModelKind::LanguagePair,
        FeatureModelKind::LanguagePairWithLogprobs,
    ] {
        check_cancelled(progress)?;
        let examples = rows.zip(encodings.as_ref()).try_map(|(rows, encodings)| {
            create_blend_examples(rows, encodings, feature_model, model_kind)
        })?;
        let (mut blend, blend_reports) =
            fit_blend(&encoder, examples.as_ref().map(Vec::as_slice), model_kind, &settings.labels);
        // A kind with too few rows for some label reuses the blend of the previous kind.
        if let Some(previous_blend) = blends.last()
            && previous_blend.regressors.len() > blend.regressors.len()
        {
            blend = previous_blend.clone();
        }
        blends.push(blend);
        if model_kind == FeatureModelKind::LanguagePair && !blend_reports.is_empty() {
            reports.clear();
        }
        reports.extend(blend_reports);
    }
    Ok((NeuralModel { encoder, blends }, reports))
}
