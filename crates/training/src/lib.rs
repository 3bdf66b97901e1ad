//! Trains a model: selects interpretants (the corpus sentences closest to the training rows),
//! builds corpus resources, extracts features, searches for ensembles and optionally fine-tunes an
//! encoder with LoRA. [`TrainingJob::run`] is the entry point.
//!
//! The model is stacked: each stage is fitted on the out-of-fold outputs of the previous one.

mod context;
mod corpora;
mod dataset;
mod error;
mod extraction;
mod extractors;
mod feature_model;
mod folds;
mod heads;
mod interpretants;
mod job;
mod labels;
mod neural;
mod pair_model;
mod report;
mod row_digests;
mod rows;
mod settings;
mod splits;
mod tagging;

pub use self::{
    corpora::NamedCorpus,
    error::TrainingError,
    extraction::{
        ExtractionError, ExtractorBuilder, FeatureSet, FeatureSetExtractor, RowSummary,
        VocabularySample, describe_feature_sets,
    },
    job::{TrainedModel, TrainingJob},
    neural::{EncoderSettings, MIN_ENCODER_ROWS},
    report::{LeaderboardEntry, TrainingReport},
    rows::TrainingRow,
    settings::{CorpusSettings, FeatureSettings, TeacherSettings, TrainingSettings},
};

pub use editcast_model::neural::CRITICAL_LABEL;

/// The minimum number of rows with a label, both for a model and for a language pair to get its
/// own.
pub const MIN_TRAINING_ROWS: usize = 50;
