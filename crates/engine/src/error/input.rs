//! Errors in the choice of inputs and options.

use std::{collections::BTreeMap, path::PathBuf};

use editcast_corpus::MAX_CORPUS_WORDS;
use editcast_record::SkipReason;
use editcast_report::job::{MissingRateError, RatesError};

use crate::messages::format_skip_counts;

/// The input and the options do not fit each other.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    /// Neither a file nor rows were given.
    #[error("no input; name a file, or - for standard input")]
    NoInput,
    /// Two inputs are `-`.
    #[error("standard input can be read only once")]
    RepeatedStdin,
    /// The search for resource files failed.
    #[error("{0}")]
    Discovery(Box<editcast_resources::DiscoveryError>),
    /// A directory has no file of a supported format.
    #[error("{} has no XLIFF, package, TMX, PO, XLSX, JSON Lines, TSV or CSV file, and no resource file with a source-language file", path.display())]
    EmptyDirectory {
        /// The directory.
        path: PathBuf,
    },
    /// The input of a report has no segment.
    #[error("there is no segment to report on")]
    EmptyJob,
    /// The target before editing is unknown for most segments of a delivery.
    #[error("the MT of most delivered segments is unknown, so their editing cannot be measured")]
    NoPretranslation,
    /// A rates file is invalid.
    #[error("{}: {cause}", path.display())]
    InvalidRates {
        /// The file.
        path: PathBuf,
        /// The error.
        cause: Box<RatesError>,
    },
    /// A language pair of the job has no price.
    #[error(transparent)]
    MissingRate(MissingRateError),
    /// Every input file is malformed.
    #[error("none of the {file_count} input files can be read")]
    NoReadableFile {
        /// The number of files.
        file_count: usize,
    },
    /// A column is mapped to a name that is neither a field nor a label.
    #[error("cannot map a column: there is no field `{field}`")]
    UnknownField {
        /// The name.
        field: String,
    },
    /// A label name is empty, or is the name of another field.
    #[error("`{name}` cannot be a label, since it is empty or names another field")]
    InvalidLabelName {
        /// The name.
        name: String,
    },
    /// A requested label is known to neither the model nor the workspace.
    #[error("nothing has been learned about `{label}`; the labels known are `{}`", known_labels.join("`, `"))]
    UnknownLabel {
        /// The requested label.
        label: String,
        /// The labels that can be predicted.
        known_labels: Vec<String>,
    },
    /// The operation needs HTER, which neither the model nor the workspace predicts.
    #[error("{operation} needs predictions of `hter`, which this model does not make")]
    HterRequired {
        /// The operation, as the subject of the message.
        operation: &'static str,
    },
    /// A requested label is in no row.
    #[error("no row has the label `{label}`, so nothing was learned")]
    AbsentLabel {
        /// The requested label.
        label: String,
    },
    /// Every row was skipped.
    #[error("nothing to learn: {}", format_skip_counts(skipped_counts))]
    NothingToLearn {
        /// The number of rows for each reason.
        skipped_counts: BTreeMap<SkipReason, u64>,
    },
    /// No row can be evaluated.
    #[error("no row is left to measure `{label}` on")]
    NothingToEvaluate {
        /// The evaluated label.
        label: String,
    },
    /// One list of sources was requested for several target languages.
    #[error("the input has several target languages")]
    SeveralTargetLanguages,
    /// A file of machine translations does not match the distinct sources.
    #[error("{} has {line_count} lines, and the input has {source_count} different sources; it must have one line for each", path.display())]
    TranslationCountMismatch {
        /// The file.
        path: PathBuf,
        /// Its number of lines.
        line_count: usize,
        /// The number of distinct sources.
        source_count: usize,
    },
    /// A glossary has no usable entry.
    #[error("{} has no term with a translation; a glossary is TBX, or a table with a column for each language", path.display())]
    EmptyGlossary {
        /// The file.
        path: PathBuf,
    },
    /// A glossary would check nothing.
    #[error("the glossary {name} has no terms in the languages of the input; its languages are {}", languages.join(", "))]
    UnusedGlossary {
        /// The file.
        name: String,
        /// The languages of its terms.
        languages: Vec<String>,
    },
    /// The systems cannot be compared.
    #[error(transparent)]
    Comparison(crate::ComparisonError),
    /// A translation memory does not fit the job.
    #[error(transparent)]
    Memory(crate::tm::MemoryError),
    /// A corpus has no words.
    #[error("{} has no text", path.display())]
    EmptyCorpus {
        /// The file.
        path: PathBuf,
    },
    /// A corpus exceeds [`MAX_CORPUS_WORDS`].
    #[error("the corpus is over the limit of {MAX_CORPUS_WORDS} words")]
    CorpusTooLarge,
    /// One column of a parallel corpus is needed, and none was selected.
    #[error("the text has two columns")]
    CorpusSideRequired,
    /// A corpus mixes rows of one and of two columns.
    #[error("{}: some rows have a translation and row {row_number} differs", path.display())]
    InconsistentColumnCount {
        /// The file.
        path: PathBuf,
        /// The first row that differs, from 1.
        row_number: u64,
    },
    /// A corpus or language model was given, and no selected feature set uses one.
    #[error("a corpus or language model is used only with the feature sets quest17 and mtpps")]
    UnusedCorpus,
    /// A corpus option was given without a corpus.
    #[error("a corpus side or tokenization was given without a corpus")]
    CorpusRequired,
    /// A language model is malformed.
    #[error("cannot load the language model {}: {cause}", path.display())]
    LanguageModel {
        /// The file.
        path: PathBuf,
        /// The error.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// A training settings file is malformed.
    #[error("{}: {cause}", path.display())]
    SettingsFile {
        /// The file.
        path: PathBuf,
        /// The error.
        cause: Box<editcast_training::TrainingError>,
    },
    /// An encoder option was given without an encoder.
    #[error("`{option}` is used only with an encoder")]
    EncoderRequired {
        /// The option.
        option: &'static str,
    },
    /// The training set exceeds the row limit.
    #[error("a model is trained on at most {max_row_count} rows")]
    TooManyTrainingRows {
        /// The limit.
        max_row_count: usize,
    },
    /// A filter threshold is outside the range of its label.
    #[error("the threshold {threshold} is outside the range of `{label}`{}", if *label == editcast_record::HTER { "; HTER runs from 0 to 1, so write 30% as 0.3" } else { "" })]
    InvalidThreshold {
        /// The label.
        label: String,
        /// The threshold.
        threshold: f64,
    },
    /// A filter's lower threshold is not below its upper one.
    #[error(
        "no row can be kept, since none is above {lower_threshold} and at most {upper_threshold}"
    )]
    EmptyFilterRange {
        /// The exclusive lower bound.
        lower_threshold: f64,
        /// The inclusive upper bound.
        upper_threshold: f64,
    },
}
