//! Compares MT systems by their mean `quality` on the same sources.

mod bootstrap;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    mem,
};

use editcast_formats::InputSource;
use editcast_record::{ContextField, DA};
use editcast_text::{Key, compute_key};

use self::bootstrap::{SourceScores, compare_scores};
pub use self::bootstrap::{SystemDifference, SystemScore};
use crate::{Error, InputError, Result, RowOutcome, RowSource, Scorer, ScoringSummary};

/// The output has a row for each pair of systems.
const MAX_SYSTEMS: usize = 100;

/// The comparison of the systems of one language pair.
#[derive(Clone, Debug)]
pub struct SystemComparison {
    /// The language pair; empty if the input names none.
    pub langs: String,
    /// The number of segments that at least one system translated.
    pub source_count: usize,
    /// The systems, by descending mean `quality`.
    pub systems: Vec<SystemScore>,
    /// Each pair of systems that share a source.
    pub differences: Vec<SystemDifference>,
}

/// The input does not have systems that can be compared.
#[derive(Debug, thiserror::Error)]
pub enum ComparisonError {
    /// The model does not predict DA, or a row has no text.
    #[error("the comparison needs `quality`, which requires text and a model that predicts `{DA}`")]
    QualityRequired,
    /// No two systems translated the same source.
    #[error(
        "no source has translations by two systems; a system is a value of `engine`, or else a file"
    )]
    NoSharedSource,
    /// A language pair has too many systems.
    #[error(
        "the input has {0} systems for one language pair; at most {MAX_SYSTEMS} can be compared"
    )]
    TooManySystems(usize),
}

impl From<ComparisonError> for Error {
    fn from(error: ComparisonError) -> Self {
        InputError::Comparison(error).into()
    }
}

struct ScoredRow {
    language_pair: String,
    engine: Option<String>,
    input_index: usize,
    source_key: Key,
    quality: f64,
}

/// The scores of one language pair.
#[derive(Default)]
struct ScoreTable {
    /// A repeated source has an index for each of its occurrences within a system.
    source_indices: HashMap<(Key, usize), usize>,
    occurrence_counts: HashMap<(String, Key), usize>,
    scores_by_system: BTreeMap<String, SourceScores>,
}

impl ScoreTable {
    fn add_score(&mut self, system: &str, source_key: Key, quality: f64) {
        let occurrence = self.occurrence_counts.entry((system.into(), source_key)).or_default();
        *occurrence += 1;
        let next_index = self.source_indices.len();
        let index = *self.source_indices.entry((source_key, *occurrence)).or_insert(next_index);
        self.scores_by_system.entry(system.into()).or_default().insert(index, quality);
    }

    fn into_comparison(self, langs: String, seed: u64) -> Result<SystemComparison> {
        if self.scores_by_system.len() > MAX_SYSTEMS {
            return Err(ComparisonError::TooManySystems(self.scores_by_system.len()).into());
        }
        let source_count = self.source_indices.len();
        let (systems, differences) = compare_scores(self.scores_by_system, source_count, seed);
        Ok(SystemComparison { langs, source_count, systems, differences })
    }
}

/// Returns the path of the file of `input` that has the translations.
fn format_input_name(input: &InputSource) -> String {
    match input {
        InputSource::File(path) | InputSource::Corpus(path) => path.display().to_string(),
        InputSource::Bytes(name, _) => name.clone(),
        InputSource::Aligned(files) => {
            let mt_file = files.iter().find(|(field, _)| field == "mt");
            mt_file.map_or(String::new(), |(_, path)| path.display().to_string())
        }
    }
}

/// Returns `None` for a row that was not scored.
fn convert_outcome(outcome: RowOutcome, input_index: usize) -> Result<Option<ScoredRow>> {
    let RowOutcome::Scored { segment, estimate } = outcome else { return Ok(None) };
    let context = &segment.context;
    let language_pair = context.get(ContextField::Locales).or(context.get(ContextField::Langs));
    Ok(Some(ScoredRow {
        language_pair: language_pair.unwrap_or_default().into(),
        engine: context.engine.clone(),
        input_index,
        source_key: compute_key(segment.source.trim()),
        quality: estimate.quality.ok_or(ComparisonError::QualityRequired)?,
    }))
}

/// Scores `source`, counting its rows in `summary`, and compares its systems per language pair. A
/// system is an `engine` if the rows name several, and otherwise an input.
pub fn compare_systems(
    scorer: &Scorer,
    source: &mut RowSource,
    summary: &mut ScoringSummary,
    seed: u64,
) -> Result<Vec<SystemComparison>> {
    let input_names = Vec::from_iter(source.inputs.iter().map(format_input_name));
    let mut rows = Vec::new();
    for (input_index, input) in mem::take(&mut source.inputs).into_iter().enumerate() {
        source.inputs = vec![input];
        scorer.score_source(
            source,
            summary,
            |_, _, outcome| convert_outcome(outcome, input_index),
            |row| {
                rows.extend(row);
                Ok::<_, Error>(())
            },
        )?;
    }
    let engine_count = BTreeSet::from_iter(rows.iter().flat_map(|row| &row.engine)).len();
    let engine_rows = rows.iter().filter(|row| row.engine.is_some());
    let inputs_with_engines = BTreeSet::from_iter(engine_rows.map(|row| row.input_index));
    let mut tables = BTreeMap::<_, ScoreTable>::new();
    for row in rows {
        let system = match &row.engine {
            Some(engine) if engine_count > 1 => engine,
            // Beside several engines, these are memory matches and human translations.
            None if engine_count > 1 && inputs_with_engines.contains(&row.input_index) => continue,
            _ => &input_names[row.input_index],
        };
        tables.entry(row.language_pair).or_default().add_score(system, row.source_key, row.quality);
    }
    let comparisons = tables.into_iter().map(|(langs, table)| table.into_comparison(langs, seed));
    let comparisons = comparisons.collect::<Result<Vec<_>>>()?;
    if comparisons.iter().all(|comparison| comparison.differences.is_empty()) {
        return Err(ComparisonError::NoSharedSource.into());
    }
    Ok(comparisons)
}
