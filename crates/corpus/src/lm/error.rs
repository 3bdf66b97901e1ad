//! Errors from reading a language model.

use std::io;

use crate::MAX_ORDER;

/// A file that is not a valid language model.
#[derive(Debug, thiserror::Error)]
pub enum LanguageModelError {
    /// The binary file cannot be opened or memory-mapped.
    #[error(transparent)]
    Io(io::Error),
    /// The binary file is truncated, or its checksum does not match.
    #[error("the file is damaged or incomplete")]
    Damaged,
    /// The header of the binary file has an unknown version or layout.
    #[error("the file has a format version that needs a newer editcast")]
    UnsupportedVersion,
    /// The file has no ARPA header.
    #[error("the file is neither an ARPA file nor a language model in editcast's binary format")]
    UnknownFormat,
    /// A line of the ARPA header does not declare a count.
    #[error("expected `ngram N=COUNT`")]
    InvalidDeclaration,
    /// The ARPA header declares more than [`MAX_ORDER`] orders.
    #[error("orders above {MAX_ORDER} are not supported")]
    UnsupportedOrder,
    /// An ARPA section is not the next declared one.
    #[error("the section {heading} is out of order, or is not declared in the header")]
    UnexpectedSection {
        /// The first line of the section.
        heading: String,
    },
    /// An n-gram line has missing, extra or non-numeric fields.
    #[error("expected a log-probability, {order} words and an optional back-off weight")]
    InvalidNgram {
        /// The order of the current section.
        order: usize,
    },
    /// An n-gram has a word that is not in the vocabulary.
    #[error("the word {word:?} is not among the 1-grams")]
    MissingUnigram {
        /// The word as the file spells it.
        word: String,
    },
    /// The sections do not have the declared sizes.
    #[error("the header declares the n-gram counts {declared_counts:?}, found {actual_counts:?}")]
    CountMismatch {
        /// The count of each order in the header.
        declared_counts: Vec<usize>,
        /// The number of n-grams in each section.
        actual_counts: Vec<usize>,
    },
    /// The ARPA file is truncated.
    #[error("the ARPA file has no \\end\\ line")]
    MissingEnd,
}
