//! The error type of model training.

use editcast_encoder::{EncoderError, LoraConfig};
use editcast_learn::batch::MAX_KERNEL_ROWS;
use editcast_model::{MAX_CUSTOM_FEATURES, ModelError, neural::CRITICAL_LABEL};
use editcast_record::HTER;
use editcast_text::TextError;

use crate::{ExtractionError, MIN_ENCODER_ROWS, MIN_TRAINING_ROWS};

/// The reason why a model could not be trained.
#[derive(Debug, thiserror::Error)]
pub enum TrainingError {
    /// A text exceeds a size limit.
    #[error(transparent)]
    Text(#[from] TextError),
    /// A row is invalid, or a model cannot be loaded.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The encoder cannot be read or trained.
    #[error(transparent)]
    Encoder(EncoderError),
    /// Feature extraction is misconfigured.
    #[error(transparent)]
    Extraction(#[from] ExtractionError),

    /// The settings are not valid TOML, or have an unknown key or a value of the wrong type.
    #[error("line {line_number}: {message}")]
    ParseSettings {
        /// The 1-based line of the error.
        line_number: usize,
        /// The parser's message.
        message: String,
    },
    /// The settings cannot be represented in TOML.
    #[error("cannot serialize the settings: {0}")]
    SerializeSettings(#[from] toml::ser::Error),
    /// A numeric setting is outside its range.
    #[error("{name} is {value}, but must be from {min} to {max}")]
    SettingOutOfRange {
        /// The TOML key, or a description of the quantity.
        name: &'static str,
        /// The actual value.
        value: f64,
        /// The inclusive lower bound.
        min: f64,
        /// The inclusive upper bound.
        max: f64,
    },
    /// A setting in the `search` table is invalid; holds the message of its validation.
    #[error("{0}")]
    InvalidSearchConfig(String),
    /// All configured regressors are kernel methods, and there are too many rows for them.
    #[error(
        "the settings list only kernel methods, which support at most {MAX_KERNEL_ROWS} rows, but there are {row_count}"
    )]
    TooManyRowsForKernels {
        /// The number of labeled rows.
        row_count: usize,
    },

    /// A row has only numeric `features`, which only the online learner accepts.
    #[error("a model is trained on `source` and `mt`, but this row has only `features`")]
    MissingText,
    /// A row's `critical` label is outside [0, 1].
    #[error("`{CRITICAL_LABEL}` must be 1 for a critical error and 0 for none, but is {value}")]
    InvalidCriticalLabel {
        /// The label's value.
        value: f64,
    },
    /// The rows have too many distinct custom feature names.
    #[error(
        "more than {MAX_CUSTOM_FEATURES} different names of `features`: the rows have {feature_count}"
    )]
    TooManyCustomFeatures {
        /// The number of distinct names.
        feature_count: usize,
    },
    /// No row has a post-edit or an `hter` value, so the default label cannot be trained.
    #[error(
        "training needs at least {min_row_count} rows of machine translation with `{HTER}`, and there are 0; `{HTER}` is computed from `post_edit`"
    )]
    MissingHter {
        /// The required number of rows.
        min_row_count: usize,
    },
    /// Too few rows have a label that the model is to predict.
    #[error(
        "training needs at least {min_row_count} rows of machine translation with `{label}`, and there are {row_count}{}",
        if *row_count == 0 { "; check that the input has a column of that name" } else { "" }
    )]
    TooFewLabels {
        /// The label's name.
        label: String,
        /// The number of rows that have the label.
        row_count: usize,
        /// The required number of rows.
        min_row_count: usize,
    },
    /// A label has zero variance.
    #[error("`{label}` has the same value in every row, so it cannot be predicted from the text")]
    ConstantLabel {
        /// The label's name.
        label: String,
    },
    /// All rows with a label fall into one fold, so cross-validation is impossible.
    #[error("all rows with `{label}` have the same source or document, so none can be held out")]
    SingleFold {
        /// The label's name.
        label: String,
    },

    /// A corpus covers too little of the vocabulary of every language pair.
    #[error("{corpus_name} covers too little of the vocabulary of any language pair in the rows")]
    UnmatchedCorpus {
        /// See [`crate::NamedCorpus::name`].
        corpus_name: String,
    },
    /// Two corpora match the same language pair.
    #[error("{corpus_name} is the second corpus for one language pair; concatenate the two files")]
    DuplicateCorpus {
        /// The name of the second corpus.
        corpus_name: String,
    },

    /// The requested layer counts do not fit the encoder.
    #[error(
        "`layers` is {layer_count} and `adapted` is {lora_layer_count}, but `layers` can be at most the encoder's {max_layer_count}, and `adapted` at most `layers`"
    )]
    InvalidLayerCount {
        /// The requested number of layers to run.
        layer_count: usize,
        /// The requested number of layers with LoRA weights.
        lora_layer_count: usize,
        /// The number of layers of the pretrained encoder.
        max_layer_count: usize,
    },
    /// The base model has no encoder.
    #[error("the model {model_name} has no adapter to continue from")]
    MissingAdapter {
        /// The base model's name or path.
        model_name: String,
    },
    /// The settings request another LoRA configuration than the base model's adapter has.
    #[error(
        "the adapter of {model_name} has {} layers, {} of them adapted at rank {}, and continued training cannot change that; for other values, name a pretrained encoder",
        lora_config.layer_count,
        lora_config.lora_layer_count,
        lora_config.rank
    )]
    AdapterMismatch {
        /// The base model's name or path.
        model_name: String,
        /// The configuration of its adapter.
        lora_config: LoraConfig,
    },
    /// Too few rows are new to the base model to provide a validation set.
    #[error(
        "{model_name} has already learned the sources of {known_row_count} of these rows, and continued training needs {MIN_ENCODER_ROWS} new rows with each label; add rows, or start again from `neural`"
    )]
    TooFewNewRows {
        /// The base model's name or path.
        model_name: String,
        /// The number of rows whose source the base model was trained on.
        known_row_count: usize,
    },
    /// The encoder's validation set has too few rows with a label.
    #[error(
        "the rows with `{label}` come from too few sources or documents to hold out {MIN_TRAINING_ROWS} for validation"
    )]
    TooFewValidationRows {
        /// The label's name.
        label: String,
    },

    /// [`editcast_model::Progress::is_cancelled`] returned true.
    #[error("interrupted")]
    Cancelled,
}

impl From<EncoderError> for TrainingError {
    fn from(error: EncoderError) -> Self {
        match error {
            EncoderError::Cancelled => Self::Cancelled,
            error => Self::Encoder(error),
        }
    }
}
