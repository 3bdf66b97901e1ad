//! The training hyperparameters and their TOML format. The TOML keys are stored in model files, so
//! they must not change.

use std::ops::RangeInclusive;

use editcast_learn::batch::SearchConfig;
use editcast_model::{FeatureFamily, NgramKind};
use serde::{Deserialize, Serialize};

use crate::{EncoderSettings, TrainingError};

/// The training hyperparameters. The defaults need no tuning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainingSettings {
    /// The labels to predict. Empty means `hter`, and with an encoder also `da` if enough rows have
    /// it.
    pub labels: Vec<String>,
    /// The labels whose scale may differ in users' data, such as z-scores.
    pub relative_labels: Vec<String>,
    /// The number of cross-validation folds.
    #[serde(rename = "folds")]
    pub fold_count: u8,
    /// The seed of all random number generators.
    pub seed: u64,
    /// The time after which the search starts no more candidates.
    #[serde(rename = "seconds")]
    pub time_limit_seconds: Option<f64>,
    /// Whether each language pair gets its own model. Otherwise all pairs use the fallback model.
    #[serde(rename = "experts")]
    pub should_fit_pair_models: bool,
    /// Whether to store a hash of each row, so that it is not later evaluated or learned as new.
    #[serde(rename = "recognise_rows")]
    pub should_store_row_hashes: bool,
    /// The selection of interpretants.
    pub corpus: CorpusSettings,
    /// The input features of the regressors.
    pub features: FeatureSettings,
    /// The candidate regressors and ensembles.
    pub search: SearchConfig,
    /// A larger model for knowledge distillation. Its out-of-fold predictions are mixed into the
    /// labels.
    pub teacher: Option<TeacherSettings>,
    /// A pretrained encoder to fine-tune with LoRA and to blend with the feature model.
    pub encoder: Option<EncoderSettings>,
}

/// The selection of interpretants: the sentences from which the corpus resources are built.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CorpusSettings {
    /// The maximum number of words, summed over both sides.
    #[serde(rename = "words")]
    pub max_word_count: u64,
    /// Whether to select sentences by feature decay instead of at random.
    #[serde(rename = "select")]
    pub should_use_feature_decay: bool,
    /// Whether the rows' own post-edits are candidates.
    #[serde(rename = "post_edits")]
    pub should_include_post_edits: bool,
    /// Whether to store the sentences in the model. Otherwise they only train the lexical table,
    /// and the MTPPS features are omitted.
    #[serde(rename = "keep_text")]
    pub should_store_text: bool,
}

/// The feature families and the sizes of their extractors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FeatureSettings {
    /// The families to use. Those that the rows cannot provide are omitted.
    pub families: Vec<FeatureFamily>,
    /// One hashed n-gram ridge regressor is fitted per kind and label.
    #[serde(rename = "bags")]
    pub ngram_kinds: Vec<NgramKind>,
    /// Each n-gram regressor has `2^ngram_hash_bits` one-byte weights.
    #[serde(rename = "bag_bits")]
    pub ngram_hash_bits: u32,
    /// The hashed word tagger has `2^tagger_bits` one-byte weights.
    pub tagger_bits: u32,
    /// The lexical table has `2^lexical_table_bits` two-byte entries.
    #[serde(rename = "glossary_bits")]
    pub lexical_table_bits: u32,
    /// The number of hidden units of the word-tagging network; 0 disables the network.
    #[serde(rename = "word_units")]
    pub word_unit_count: usize,
}

/// The teacher model for knowledge distillation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TeacherSettings {
    /// The interpolation weight of the teacher's prediction in each label.
    #[serde(rename = "share")]
    pub weight: f64,
    /// The teacher's selection of interpretants.
    #[serde(default)]
    pub corpus: CorpusSettings,
    /// The teacher's features.
    #[serde(default)]
    pub features: FeatureSettings,
    /// The teacher's candidate regressors and ensembles.
    #[serde(default)]
    pub search: SearchConfig,
}

impl Default for TrainingSettings {
    fn default() -> Self {
        Self {
            labels: Vec::new(),
            relative_labels: Vec::new(),
            fold_count: 5,
            seed: 0,
            time_limit_seconds: None,
            should_fit_pair_models: true,
            should_store_row_hashes: true,
            corpus: CorpusSettings::default(),
            features: FeatureSettings::default(),
            search: SearchConfig::default(),
            teacher: None,
            encoder: None,
        }
    }
}

impl Default for CorpusSettings {
    fn default() -> Self {
        Self {
            max_word_count: 1_500_000,
            should_use_feature_decay: true,
            should_include_post_edits: true,
            should_store_text: true,
        }
    }
}

impl Default for FeatureSettings {
    fn default() -> Self {
        Self {
            families: FeatureFamily::ALL.into(),
            ngram_kinds: vec![
                NgramKind::Words,
                NgramKind::SourceCharacters,
                NgramKind::MtCharacters,
                NgramKind::Context,
            ],
            ngram_hash_bits: 18,
            tagger_bits: 20,
            lexical_table_bits: 20,
            word_unit_count: 32,
        }
    }
}

impl TrainingSettings {
    /// Parses TOML `text`. Missing keys have their default value.
    pub fn from_toml(text: &str) -> Result<Self, TrainingError> {
        toml::from_str(text).map_err(|error| {
            let line_number =
                text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
            TrainingError::ParseSettings { line_number, message: error.message().into() }
        })
    }

    /// Serializes all settings as TOML.
    pub fn to_toml(&self) -> Result<String, TrainingError> {
        Ok(toml::to_string(self)?)
    }

    /// Returns these settings with the corpus, features and search of `teacher`, and no teacher.
    pub(crate) fn derive_teacher_settings(&self, teacher: &TeacherSettings) -> Self {
        let TeacherSettings { corpus, features, search, .. } = teacher.clone();
        Self { corpus, features, search, teacher: None, ..self.clone() }
    }

    /// Returns an error for the first setting that is out of range.
    pub fn validate(&self) -> Result<(), TrainingError> {
        let features = &self.features;
        let max_family_count = FeatureFamily::ALL.len() as f64;
        check_range("the number of labels", self.labels.len() as f64, 0.0..=10.0)?;
        check_range("folds", self.fold_count.into(), 2.0..=8.0)?;
        check_range("seconds", self.time_limit_seconds.unwrap_or(0.0), 0.0..=1e7)?;
        check_range("words", self.corpus.max_word_count as f64, 0.0..=1e9)?;
        check_range(
            "the number of families",
            features.families.len() as f64,
            1.0..=max_family_count,
        )?;
        for (name, hash_bits) in [
            ("bag_bits", features.ngram_hash_bits),
            ("tagger_bits", features.tagger_bits),
            ("glossary_bits", features.lexical_table_bits),
        ] {
            check_range(name, hash_bits.into(), 4.0..=26.0)?;
        }
        check_range("word_units", features.word_unit_count as f64, 0.0..=1024.0)?;
        if let Some(encoder) = &self.encoder {
            encoder.validate()?;
        }
        self.search.validate_ranges().map_err(TrainingError::InvalidSearchConfig)?;
        if let Some(teacher) = &self.teacher {
            check_range("share", teacher.weight, 0.0..=1.0)?;
            self.derive_teacher_settings(teacher).validate()?;
        }
        Ok(())
    }
}

/// Returns an error if `value`, the setting `name`, is outside `range` or is NaN.
pub(crate) fn check_range(
    name: &'static str,
    value: f64,
    range: RangeInclusive<f64>,
) -> Result<(), TrainingError> {
    if range.contains(&value) {
        return Ok(());
    }
    let (min, max) = range.into_inner();
    Err(TrainingError::SettingOutOfRange { name, value, min, max })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_settings_round_trip_through_toml() {
        let expected = TrainingSettings::default();
        let actual = TrainingSettings::from_toml(&expected.to_toml().unwrap()).unwrap();
        assert_eq!(actual, expected);
    }

    #[test]
    fn validation_error_names_toml_key_and_range() {
        let error = TrainingSettings::from_toml("folds = 1").unwrap().validate().unwrap_err();
        assert_eq!(error.to_string(), "folds is 1, but must be from 2 to 8");
    }
}
