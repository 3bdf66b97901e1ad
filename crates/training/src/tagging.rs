//! Fits the word-tagging network and the logistic calibration of its probabilities.

use editcast_features::HterPrior;
use editcast_learn::{
    OnlineLogistic,
    batch::{Mlp, MlpLoss, StandardScaler},
    metrics::ConfusionMatrix,
    sigmoid,
};
use editcast_model::{
    compute_bad_threshold,
    tagging::{WordNetwork, build_word_matrix},
};
use editcast_tensor::Matrix;
use rayon::prelude::*;

use crate::{TrainingRow, TrainingSettings, heads::HeadExample};

/// Training data is collected until it exceeds this many words, by which the network has converged.
const MAX_TRAINING_WORDS: usize = 300_000;
const L2_PENALTY: f64 = 0.003;

/// Returns the network fitted on all folds, and each example's out-of-fold word log-odds. Returns
/// `None` if the words with tags are all in one fold.
pub(crate) fn fit_word_network(
    examples: &[HeadExample],
    uses_logprobs: bool,
    settings: &TrainingSettings,
) -> Option<(WordNetwork, Vec<Vec<f64>>)> {
    let mut features = Matrix::default();
    let mut tags = Vec::new();
    let mut folds = Vec::new();
    for HeadExample { row, features: extracted_features, .. } in
        examples.iter().filter(|example| example.row.edit.is_some())
    {
        for (word_features, tag) in
            build_word_matrix(row.to_model_input(), extracted_features, uses_logprobs)
                .iter()
                .zip(row.iter_word_tags())
        {
            features.push(word_features.iter().copied());
            tags.push(f32::from(tag));
            folds.push(row.fold);
        }
        if tags.len() > MAX_TRAINING_WORDS {
            break;
        }
    }
    let scaler = StandardScaler::fit(&features);
    let features = scaler.transform_matrix(&features);
    let fit_excluding_fold = |fold: u8| {
        let word_indices = Vec::from_iter(
            (0..tags.len() as u32).filter(|&word_index| folds[word_index as usize] != fold),
        );
        let tags = Vec::from_iter(word_indices.iter().map(|&word_index| tags[word_index as usize]));
        if word_indices.is_empty() {
            return None;
        }
        let network = Mlp::fit(
            &features.select_rows(&word_indices),
            &tags,
            MlpLoss::Logistic,
            settings.features.word_unit_count,
            L2_PENALTY,
            settings.seed,
        );
        Some(WordNetwork { uses_logprobs, scaler: scaler.clone(), network })
    };
    // No word is in fold `fold_count`, so the last network is fitted on all words.
    let mut networks: Vec<WordNetwork> =
        (0..=settings.fold_count).into_par_iter().map(fit_excluding_fold).collect::<Option<_>>()?;
    let predict_out_of_fold =
        |HeadExample { row, features: extracted_features, .. }: &HeadExample| {
            networks[usize::from(row.fold)]
                .predict_log_odds(row.to_model_input(), extracted_features)
        };
    let log_odds = examples.par_iter().map(predict_out_of_fold).collect();
    Some((networks.pop()?, log_odds))
}

/// Fits a logistic regression with two online passes over `iter_examples`.
pub(crate) fn fit_logistic<const N: usize, I: Iterator<Item = ([f64; N], bool)>>(
    iter_examples: impl Fn() -> I,
) -> OnlineLogistic<N> {
    let mut model = OnlineLogistic::new(1.0, 0.0);
    for (inputs, label) in iter_examples().chain(iter_examples()) {
        model.update_weights(&inputs, sigmoid(model.compute_log_odds(&inputs)), label);
    }
    model
}

/// The predicted word log-odds of one row.
pub(crate) struct WordPredictions<'a> {
    pub row: &'a TrainingRow,
    pub prior: HterPrior,
    /// The mean HTER of the row's language pair, which determines the threshold for BAD tags.
    pub mean_hter: f64,
}

/// Computes the Matthews correlation between the predicted BAD tags and the edited words.
pub(crate) fn compute_word_mcc<'a>(predictions: impl Iterator<Item = WordPredictions<'a>>) -> f64 {
    let mut confusion = ConfusionMatrix::default();
    for WordPredictions { row, prior, mean_hter } in predictions {
        for (log_odds, is_edited) in prior.word_log_odds.into_iter().zip(row.iter_word_tags()) {
            confusion
                .add_prediction(sigmoid(log_odds) >= compute_bad_threshold(mean_hter), is_edited);
        }
    }
    confusion.compute_mcc()
}
