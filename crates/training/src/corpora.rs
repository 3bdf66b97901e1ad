//! Assigns each corpus to the language pairs whose vocabulary it covers.

use std::collections::BTreeMap;

use editcast_corpus::Corpus;
use editcast_features::ParallelCorpus;
use editcast_model::Progress;

use crate::{
    TrainingError, TrainingRow, VocabularySample,
    extraction::sample::{MAX_SAMPLE_ROWS, MIN_COVERAGE},
    interpretants::tokenize_row,
};

/// A corpus is assigned to each pair whose coverage is at least this fraction of the highest. An
/// English corpus, for example, matches every pair that includes English.
const MIN_RELATIVE_COVERAGE: f64 = 0.8;

/// A corpus whose language pair and column order are not yet known.
pub struct NamedCorpus {
    /// The name that identifies the corpus in messages.
    pub name: String,
    /// One column for monolingual text, two for parallel text.
    pub columns: Vec<Corpus>,
    /// Whether a single column is in the source language; `None` to detect it.
    pub is_source: Option<bool>,
}

/// Returns the corpus of each language pair that has one, with its source side first.
pub(crate) fn assign_corpora(
    corpora: Vec<NamedCorpus>,
    rows_by_pair: &BTreeMap<String, Vec<TrainingRow>>,
    progress: &dyn Progress,
) -> Result<BTreeMap<String, ParallelCorpus>, TrainingError> {
    let mut corpora_by_pair = BTreeMap::new();
    if corpora.is_empty() {
        return Ok(corpora_by_pair);
    }
    let mut samples = Vec::new();
    for (language_pair, rows) in rows_by_pair {
        let mut sample = VocabularySample::default();
        for row in rows.iter().take(MAX_SAMPLE_ROWS) {
            let sentences = tokenize_row(row)?;
            sample
                .add_pair(&sentences[TrainingRow::SOURCE_INDEX], &sentences[TrainingRow::MT_INDEX]);
        }
        samples.push((language_pair, sample));
    }
    for NamedCorpus { name, columns, is_source } in corpora {
        let max_coverage =
            samples.iter().map(|(_, sample)| sample.compute_coverage(&columns)).fold(0.0, f64::max);
        if samples.len() > 1 && max_coverage < MIN_COVERAGE {
            return Err(TrainingError::UnmatchedCorpus { corpus_name: name });
        }
        for (language_pair, sample) in samples.iter().filter(|(_, sample)| {
            sample.compute_coverage(&columns) >= MIN_RELATIVE_COVERAGE * max_coverage
        }) {
            if samples.len() > 1 {
                progress.report_message(&format!("{name} serves {language_pair}"));
            }
            let corpus = sample.orient_corpus(columns.clone(), is_source, progress)?;
            if corpora_by_pair.insert((*language_pair).clone(), corpus).is_some() {
                return Err(TrainingError::DuplicateCorpus { corpus_name: name });
            }
        }
    }
    Ok(corpora_by_pair)
}
