//! The errors of feature extraction.

use editcast_text::TextError;

/// An error of building a feature extractor or of running it.
#[derive(Debug, thiserror::Error)]
pub enum ExtractionError {
    /// A text exceeds the length limits.
    #[error(transparent)]
    Text(#[from] TextError),
    /// A row has no MT.
    #[error("feature sets need rows with `source` and `mt`")]
    MissingMt,
    /// An external corpus or language model was given for rows of several language pairs.
    #[error(
        "a corpus or language model serves one language pair, but the rows have {}; process each pair separately",
        language_pairs.join(", ")
    )]
    MultipleLanguagePairs {
        /// The rows' language pairs.
        language_pairs: Vec<String>,
    },
    /// The external corpus is empty or, without one, a language pair has no post-edits.
    #[error(
        "these features need a non-empty corpus, or rows with post-edits{}",
        langs.as_ref().map_or(String::new(), |langs| format!(" for {langs}"))
    )]
    EmptyCorpus {
        /// The language pair without post-edits, if the rows name one.
        langs: Option<String>,
    },
    /// A corpus side was specified for a corpus with two columns.
    #[error("a corpus side applies only to monolingual text, but the corpus has two columns")]
    SideForParallelCorpus,
    /// The language of a monolingual corpus was neither specified nor detected.
    #[error("cannot detect whether the monolingual corpus is in the source or the target language")]
    UnknownCorpusSide,
}
