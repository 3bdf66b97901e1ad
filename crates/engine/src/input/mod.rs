//! Turns input options into rows, corpora and glossaries.

mod corpus;
mod delivery;
mod directories;
mod glossary;
mod job;
mod options;
mod validation;

pub(crate) use self::glossary::UnusedGlossaries;
pub use self::{
    corpus::{
        CorpusOptions, CorpusSide, CorpusTokenization, load_language_model, select_corpus_column,
    },
    delivery::DeliveryOptions,
    directories::expand_directories,
    glossary::load_glossaries,
    options::InputOptions,
    validation::SkippedFile,
};
