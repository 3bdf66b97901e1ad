//! Predicts how much editing a machine translation needs, and learns from every post-edit.
//!
//! This crate is editcast's public Rust API. The command line, the HTTP service and the Python
//! package are front ends over it.
//!
//! | Task | Entry point |
//! |---|---|
//! | Score segments | [`Scorer`] |
//! | Annotate a CAT file or package | [`Scorer::write_scored_copy`], [`write_stripped_copy`] |
//! | Check a project's translation files | [`check::check_project`] |
//! | Learn post-edits | [`FeedbackParser`], [`learn_from_source`], [`Workspace`] |
//! | Alternate between the two | [`Session`] |
//! | Match a job against translation memories | [`tm::find_tm_matches`] |
//! | Quote a job, or invoice a delivery | [`job::analyze_job`] |
//! | Train a model | [`train_model`] |
//! | Write a self-contained model file | [`write_model_with_encoder`] |
//! | Evaluate a model | [`evaluate_model`] |
//! | Compare MT systems | [`compare_systems`] |
//! | Extract features | [`FeatureOptions`] |
//! | Read files | [`InputOptions`], [`RowSource`] |
//!
//! An [`Estimator`] learns in memory. A [`Workspace`] stores post-edits in SQLite or PostgreSQL, and
//! loads an estimator that has learned them all.
//!
//! ```
//! use editcast_engine::{
//!     Estimator, Model, OnlineLearnerConfig, PreparedExample,
//!     record::{Feedback, Segment},
//! };
//!
//! let segment = Segment {
//!     source: "Open the lid.".into(),
//!     mt: Some("Offen das Augenlid.".into()),
//!     ..Segment::default()
//! };
//! let mut estimator = Estimator::new(Model::load_light()?, OnlineLearnerConfig::default());
//! let initial_p_edit = estimator.estimate(&segment)?.words[0].p_edit;
//!
//! let post_edit = Some("Öffnen Sie den Deckel.".into());
//! let feedback = Feedback { segment: segment.clone(), post_edit, ..Feedback::default() };
//! let example = PreparedExample::new(estimator.model(), feedback)?;
//! estimator.learn(&example)?;
//! assert!(estimator.estimate(&segment)?.words[0].p_edit > initial_p_edit);
//! # Ok::<(), editcast_engine::Error>(())
//! ```

mod cat_copy;
pub mod check;
mod comparison;
mod error;
mod evaluation;
mod features;
mod feedback;
mod input;
pub mod job;
mod labels;
pub mod messages;
mod model_file;
mod output;
mod pipeline;
mod reporter;
mod scoring;
mod session;
pub mod tm;
mod training;

pub use editcast_checks::Glossary;
pub use editcast_features::{FeatureDescriptor, ParallelCorpus};
pub use editcast_formats as formats;
pub use editcast_model::{
    FeatureFamily, Model, ModelError, NgramKind, Progress, ValidatedFeedback,
    convert_z_score_to_quality, get_label_scale,
};
pub use editcast_online::*;
pub use editcast_record::{self as record, SkipReason};
pub use editcast_store::{DEFAULT_WORKSPACE_NAME, Store, StoreError, WorkspaceAddress};
pub use editcast_training::*;
pub use editcast_workspace::*;

pub use self::{
    cat_copy::write_stripped_copy,
    comparison::{
        ComparisonError, SystemComparison, SystemDifference, SystemScore, compare_systems,
    },
    error::{Error, InputError, OutputError, Result, RowLocation},
    evaluation::{EvaluationOptions, EvaluationResult, evaluate_model},
    features::FeatureOptions,
    feedback::{FeedbackParser, LearnSummary, learn_from_source, validate_feedback_batch},
    input::{
        CorpusOptions, CorpusSide, CorpusTokenization, DeliveryOptions, InputOptions, SkippedFile,
        expand_directories, load_glossaries, load_language_model, select_corpus_column,
    },
    labels::LabelSelection,
    model_file::write_model_with_encoder,
    output::{check_replaceable, check_replaceable_by_rows, create_output_file},
    pipeline::{RowHandle, RowSource, map_rows},
    reporter::Reporter,
    scoring::{
        PredictionFilter, RowOutcome, Scorer, ScoringInput, ScoringOptions, ScoringSummary,
        check_predicts_hter,
    },
    session::Session,
    training::{TrainingOptions, TrainingResult, format_accuracy_fields, train_model},
};
