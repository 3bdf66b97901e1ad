//! The frozen model: the read-only starting point of every prediction, and its file formats.
//!
//! [`Model::predict_batch`] takes each segment through these stages:
//!
//! 1. Unicode normalization, tokenization and surface features.
//! 2. The [`FeatureModel`]: the [`extractors`] and the [`head`] of the segment's language pair.
//! 3. For a model with an encoder, the [`neural`] blend of that prediction with the encoder's.
//! 4. The rule-based checks.
//!
//! The public modules hold the parts that `editcast-training` fits.

pub mod attribution;
mod branches;
mod error;
pub mod extractors;
mod feature_inputs;
mod feature_model;
mod feedback;
pub mod file;
pub mod hashing;
pub mod head;
mod inference;
mod labels;
mod model;
pub mod neural;
pub mod pair_model;
mod prediction;
mod preprocessing;
mod progress;
mod quality;
mod stored_encoding;
pub mod tagging;
pub mod training_rows;

pub use editcast_encoder::hub::get_user_cache_directory;
pub use editcast_features::FeatureFamily;

pub use self::{
    error::{ModelError, ModelFileError},
    extractors::NgramKind,
    feature_model::{FeatureModel, ModelLabel, UNSPECIFIED_LANGS},
    feedback::ValidatedFeedback,
    labels::{MAX_CUSTOM_FEATURES, compute_bad_threshold, get_label_scale},
    model::Model,
    prediction::{BasePrediction, LabelPrediction, ScoredSegment},
    preprocessing::{extract_surface_features, get_tokenizer},
    progress::Progress,
    quality::convert_z_score_to_quality,
};
