//! Analyzes a job against translation memories.

mod languages;
mod loading;

use std::{collections::HashMap, path::PathBuf};

use editcast_record::Language;
pub use editcast_tm::{CONTEXT_MATCH_PERCENT, EXACT_MATCH_PERCENT};
use editcast_tm::{MemoryTooLarge, ScopeSet};
use rayon::prelude::*;

use self::{languages::LanguagePair, loading::load_memories};
use crate::{Error, InputError, Reporter, Result};

/// The lowest fuzzy match that is usually edited instead of the MT.
pub const DEFAULT_MIN_PERCENT: u8 = 75;
/// The lowest match rate that CAT tools report.
pub const LOWEST_MIN_PERCENT: u8 = 50;

const MAX_LANGUAGE_PAIRS: usize = ScopeSet::BITS as usize;
/// The number of queries between progress reports.
const CHUNK_QUERIES: usize = 256;

/// A segment to look up.
#[derive(Clone, Copy, Debug, Default)]
pub struct MatchQuery<'a> {
    /// The source text.
    pub source: &'a str,
    /// The source of the preceding segment; `None` at the start of a file.
    pub previous_source: Option<&'a str>,
    /// `None` matches the source of every unit.
    pub source_lang: Option<&'a Language>,
    /// `None` matches every target language.
    pub target_lang: Option<&'a Language>,
}

/// The memories cannot be used for the job.
#[derive(Debug, thiserror::Error)]
pub enum MemoryError {
    /// A memory has no units.
    #[error("the translation memory {} has no source with a translation", path.display())]
    Empty {
        /// The file or directory.
        path: PathBuf,
    },
    /// A memory has no unit in any language pair of the job.
    #[error("the translation memory {} has no unit for {}; its languages are {}", path.display(), job_pairs.join(", "), memory_languages.join(", "))]
    OtherLanguages {
        /// The file or directory.
        path: PathBuf,
        /// The job's language pairs.
        job_pairs: Vec<String>,
        /// The languages of the memory's units.
        memory_languages: Vec<String>,
    },
    /// A memory names no languages, and the job has several target languages.
    #[error("the job has several target languages, and the translation memory {} does not name its own; name its columns by language, or add `source_lang` and `target_lang`", path.display())]
    UnnamedLanguages {
        /// The file or directory.
        path: PathBuf,
    },
    /// The job has too many language pairs.
    #[error(
        "the job has {0} language pairs; a translation memory analysis takes at most {MAX_LANGUAGE_PAIRS}"
    )]
    TooManyLanguagePairs(usize),
    /// The minimum match rate is out of range.
    #[error(
        "the minimum match rate is {0}%; it must be from {LOWEST_MIN_PERCENT}% to {EXACT_MATCH_PERCENT}%"
    )]
    InvalidMinPercent(u8),
    /// The memories are too large.
    #[error(transparent)]
    TooLarge(#[from] MemoryTooLarge),
}

impl From<MemoryError> for Error {
    fn from(error: MemoryError) -> Self {
        InputError::Memory(error).into()
    }
}

impl<'a> MatchQuery<'a> {
    fn get_language_pair(&self) -> LanguagePair<'a> {
        LanguagePair { source: self.source_lang, target: self.target_lang }
    }
}

/// Returns the best match rate of each query in the files or directories `memory_paths`:
/// [`CONTEXT_MATCH_PERCENT`], [`EXACT_MATCH_PERCENT`], a fuzzy rate of at least `min_percent`, or
/// `None`. It reads the memories once, so pass the whole job.
pub fn find_tm_matches(
    memory_paths: &[PathBuf],
    queries: &[MatchQuery],
    min_percent: u8,
    reporter: &dyn Reporter,
) -> Result<Vec<Option<u8>>> {
    if !(LOWEST_MIN_PERCENT..=EXACT_MATCH_PERCENT).contains(&min_percent) {
        return Err(MemoryError::InvalidMinPercent(min_percent).into());
    }
    let mut percents = vec![None; queries.len()];
    if memory_paths.is_empty() || queries.is_empty() {
        return Ok(percents);
    }
    let mut pairs = Vec::new();
    let mut pair_indices = HashMap::new();
    for pair in queries.iter().map(MatchQuery::get_language_pair) {
        pair_indices.entry(pair).or_insert_with(|| {
            pairs.push(pair);
            pairs.len() - 1
        });
    }
    if pairs.len() > MAX_LANGUAGE_PAIRS {
        return Err(MemoryError::TooManyLanguagePairs(pairs.len()).into());
    }
    let memory = load_memories(memory_paths, &pairs, reporter)?;

    reporter.start_stage("searching the memory", queries.len() as u64);
    let chunks = queries.par_chunks(CHUNK_QUERIES).zip(percents.par_chunks_mut(CHUNK_QUERIES));
    chunks.try_for_each(|(chunk, chunk_percents)| {
        if reporter.is_cancelled() {
            return Err(Error::Cancelled);
        }
        for (query, percent) in chunk.iter().zip(chunk_percents) {
            let scopes = 1 << pair_indices[&query.get_language_pair()];
            *percent =
                memory.find_best_match(query.source, query.previous_source, scopes, min_percent);
        }
        reporter.advance(chunk.len() as u64);
        Ok(())
    })?;
    reporter.finish_stage();
    Ok(percents)
}
