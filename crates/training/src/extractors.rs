//! Fits the feature extractors, the first stage of a model, and extracts out-of-fold features.

use editcast_features::{
    CorpusResources, ParallelCorpus, ResourceSet, lexical_table::LexicalTable,
};
use editcast_learn::{HashedWeights, QuantizedWeights, fit_sparse_ridge, sigmoid};
use editcast_model::{
    FeatureFamily, NgramKind, Progress,
    extractors::{ExtractedFeatures, FeatureExtractors, NgramRegressor, append_tagger_keys},
};
use editcast_record::HTER;
use rayon::prelude::*;

use crate::{
    MIN_TRAINING_ROWS, TrainingError, TrainingRow, TrainingSettings,
    context::check_cancelled,
    interpretants::Interpretants,
    rows::{count_labeled_rows, has_post_edits},
};

const FALLBACK_TAGGER_BITS: u32 = 14;
const TAGGER_LEARNING_RATE: f32 = 0.1;
const TAGGER_EPOCH_COUNT: usize = 5;
/// The fallback tagger has few weights, which converge within this many rows.
const MAX_FALLBACK_TAGGER_STEPS: usize = 30_000;

fn get_ridge_penalty(kind: NgramKind) -> f64 {
    match kind {
        NgramKind::Words => 60.0,
        NgramKind::SourceCharacters | NgramKind::MtCharacters => 150.0,
        NgramKind::Context => 10.0,
    }
}

/// The configuration that the extractors of all folds have in common.
pub(crate) struct ExtractorConfig<'a> {
    settings: &'a TrainingSettings,
    has_tagger: bool,
    ngram_labels: Vec<&'a str>,
    /// `None` for the fallback model, which is not lexicalized.
    interpretants: Option<Interpretants<'a>>,
    has_sentences: bool,
}

/// Fits the hashed logistic word tagger. `hash_bits` is `None` for the unlexicalized fallback tagger.
fn fit_tagger(rows: &[&TrainingRow], hash_bits: Option<u32>) -> QuantizedWeights {
    let mut tagger =
        HashedWeights::new(hash_bits.unwrap_or(FALLBACK_TAGGER_BITS), TAGGER_LEARNING_RATE);
    let mut keys = Vec::new();
    let step_count = (TAGGER_EPOCH_COUNT * rows.len())
        .min(hash_bits.map_or(MAX_FALLBACK_TAGGER_STEPS, |_| usize::MAX));
    for row in rows.iter().cycle().take(step_count) {
        for (word_index, is_edited) in row.iter_word_tags().enumerate() {
            keys.clear();
            append_tagger_keys(&row.pair, word_index, hash_bits.is_some(), &mut keys);
            tagger.update_weights(&keys, f64::from(is_edited) - sigmoid(tagger.sum_weights(&keys)));
        }
    }
    tagger.quantize_weights()
}

impl<'a> ExtractorConfig<'a> {
    /// Configures the extractors of the fallback model.
    pub fn for_fallback_model(rows: &[&TrainingRow], settings: &'a TrainingSettings) -> Self {
        let has_tagger = has_post_edits(rows);
        Self {
            settings,
            has_tagger,
            ngram_labels: Vec::new(),
            interpretants: None,
            has_sentences: false,
        }
    }

    /// Configures the extractors of one language pair's model.
    pub fn for_pair_model(
        rows: &[&TrainingRow],
        corpus: Option<&'a ParallelCorpus>,
        settings: &'a TrainingSettings,
    ) -> Result<Self, TrainingError> {
        let fallback_config = Self::for_fallback_model(rows, settings);
        // An n-gram regressor of HTER is a useful feature for any label.
        let auxiliary_label = (!settings.labels.iter().any(|label| label == HTER)).then_some(HTER);
        let is_common = |label: &&str| count_labeled_rows(rows, label) >= MIN_TRAINING_ROWS;
        Ok(Self {
            ngram_labels: settings
                .labels
                .iter()
                .map(String::as_str)
                .chain(auxiliary_label)
                .filter(is_common)
                .collect(),
            interpretants: Some(Interpretants::new(rows, corpus, &settings.corpus)?),
            has_sentences: corpus.is_some() || settings.corpus.should_include_post_edits,
            ..fallback_config
        })
    }

    fn fit_ngram_regressors(&self, rows: &[&TrainingRow]) -> Vec<NgramRegressor> {
        if !self.settings.features.families.contains(&FeatureFamily::Ngrams)
            || self.ngram_labels.is_empty()
        {
            return Vec::new();
        }
        let fit_kind = |&kind: &NgramKind| {
            let keys =
                Vec::from_iter(rows.iter().map(|row| kind.compute_keys(row.to_model_input())));
            let fit_label = |label: &&str| {
                let labeled_keys = keys
                    .iter()
                    .zip(rows)
                    .filter_map(|(keys, row)| Some((&keys[..], row.get_label(label)?)));
                let (row_keys, labels): (Vec<_>, Vec<_>) = labeled_keys.unzip();
                let weights = fit_sparse_ridge(
                    &row_keys,
                    &labels,
                    self.settings.features.ngram_hash_bits,
                    get_ridge_penalty(kind),
                );
                NgramRegressor { kind, name: format!("{label}_by_{kind}"), weights }
            };
            self.ngram_labels.par_iter().map(fit_label).collect::<Vec<_>>()
        };
        self.settings.features.ngram_kinds.iter().flat_map(fit_kind).collect()
    }

    fn fit_resources(
        &self,
        excluded_fold_mask: u8,
    ) -> (Option<LexicalTable>, Option<CorpusResources>) {
        let TrainingSettings { corpus: corpus_settings, features, seed, .. } = self.settings;
        let Some(interpretants) = &self.interpretants else {
            return (None, None);
        };
        if !self.has_sentences {
            return (None, None);
        }
        let corpus = interpretants.select_corpus(excluded_fold_mask, corpus_settings, *seed);
        let needs_corpus_resources = corpus_settings.should_store_text
            && features.families.iter().any(|family| family.get_mtpps_index().is_some());
        rayon::join(
            || {
                features
                    .families
                    .contains(&FeatureFamily::LexicalTable)
                    .then(|| LexicalTable::fit(&corpus, features.lexical_table_bits))
            },
            || {
                needs_corpus_resources.then(|| {
                    CorpusResources::new(&corpus, ResourceSet::Mtpps, &[None, None]).into_pruned()
                })
            },
        )
    }

    /// Fits the extractors on the `rows` whose fold is not in `excluded_fold_mask`.
    pub fn fit(&self, rows: &[&TrainingRow], excluded_fold_mask: u8) -> FeatureExtractors {
        let rows = Vec::from_iter(
            rows.iter().copied().filter(|row| excluded_fold_mask & 1 << row.fold == 0),
        );
        let hash_bits = self.interpretants.as_ref().map(|_| self.settings.features.tagger_bits);
        let ((lexical_table, corpus_resources), (tagger, ngram_regressors)) = rayon::join(
            || self.fit_resources(excluded_fold_mask),
            || {
                rayon::join(
                    || self.has_tagger.then(|| fit_tagger(&rows, hash_bits)),
                    || self.fit_ngram_regressors(&rows),
                )
            },
        );
        FeatureExtractors {
            tagger,
            is_lexicalized: hash_bits.is_some(),
            ngram_regressors,
            lexical_table,
            corpus_resources,
        }
    }

    /// Extracts each row's features with extractors that were fitted without its fold. The folds
    /// run sequentially, because each one's corpus resources use much memory.
    pub fn extract_out_of_fold(
        &self,
        rows: &[&TrainingRow],
        progress: &dyn Progress,
    ) -> Result<Vec<ExtractedFeatures>, TrainingError> {
        let mut row_features = vec![ExtractedFeatures::default(); rows.len()];
        for fold in 0..self.settings.fold_count {
            check_cancelled(progress)?;
            let extractors = self.fit(rows, 1 << fold);
            let fold_rows =
                row_features.par_iter_mut().zip(rows).filter(|(_, row)| row.fold == fold);
            fold_rows.try_for_each(|(features, row)| {
                extractors
                    .extract_features(row.to_model_input())
                    .map(|extracted_features| *features = extracted_features)
            })?;
        }
        Ok(row_features)
    }
}
