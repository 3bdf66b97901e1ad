//! Detects whether a corpus column is in the rows' source or target language, by vocabulary
//! coverage.

use editcast_corpus::{Corpus, TokenizedSentence, Vocabulary};
use editcast_features::ParallelCorpus;
use editcast_model::Progress;
use editcast_text::Key;

use super::ExtractionError;

/// The number of rows whose words are compared with a corpus.
pub(crate) const MAX_SAMPLE_ROWS: usize = 200;
/// A column is assigned to a side if it covers that side's words this many times better than the
/// other's.
const MIN_COVERAGE_RATIO: f64 = 1.5;
/// A corpus that covers a smaller fraction of the rows' words is probably in another language.
pub(crate) const MIN_COVERAGE: f64 = 0.3;

/// The alphabetic words of the first [`MAX_SAMPLE_ROWS`] sources and MTs.
#[derive(Default)]
pub struct VocabularySample {
    row_count: usize,
    source_words: Vec<Key>,
    mt_words: Vec<Key>,
}

/// The fractions of the sampled words that occur in one corpus column.
struct SideCoverage {
    source: f64,
    mt: f64,
}

fn iter_alphabetic_keys(sentence: &TokenizedSentence) -> impl Iterator<Item = Key> {
    sentence
        .iter_words()
        .filter(|(_, word)| word.starts_with(char::is_alphabetic))
        .map(|(key, _)| key)
}

impl VocabularySample {
    pub(crate) fn add_pair(&mut self, source: &TokenizedSentence, mt: &TokenizedSentence) {
        self.row_count += 1;
        if self.row_count <= MAX_SAMPLE_ROWS {
            self.source_words.extend(iter_alphabetic_keys(source));
            self.mt_words.extend(iter_alphabetic_keys(mt));
        }
    }

    fn compute_side_coverage(&self, column: &Corpus) -> SideCoverage {
        let compute_known_fraction = |words: &[Key]| {
            let known_words =
                words.iter().filter(|&&key| column.vocabulary.get_id(key) != Vocabulary::UNKNOWN);
            known_words.count() as f64 / words.len().max(1) as f64
        };
        SideCoverage {
            source: compute_known_fraction(&self.source_words),
            mt: compute_known_fraction(&self.mt_words),
        }
    }

    /// `None` if `column` covers both sides about equally.
    fn is_source_language(&self, column: &Corpus) -> Option<bool> {
        let SideCoverage { source, mt } = self.compute_side_coverage(column);
        (source.max(mt) > MIN_COVERAGE_RATIO * source.min(mt)).then_some(source > mt)
    }

    /// The coverage of the sample by one or two `columns`, under the best assignment of columns to
    /// sides. For two columns, it is that of the side with the lower coverage.
    pub(crate) fn compute_coverage(&self, columns: &[Corpus]) -> f64 {
        let first_coverage = self.compute_side_coverage(&columns[0]);
        let Some(second_column) = columns.get(1) else {
            return first_coverage.source.max(first_coverage.mt);
        };
        let second_coverage = self.compute_side_coverage(second_column);
        let coverage = first_coverage.source.min(second_coverage.mt);
        let swapped_coverage = first_coverage.mt.min(second_coverage.source);
        coverage.max(swapped_coverage)
    }

    /// Assigns one or two `columns` to the sides of a corpus. `is_source` overrides the detected
    /// side of a single column.
    pub fn orient_corpus(
        &self,
        mut columns: Vec<Corpus>,
        is_source: Option<bool>,
        progress: &dyn Progress,
    ) -> Result<ParallelCorpus, ExtractionError> {
        let coverage = self.compute_coverage(&columns);
        let first_column = columns.remove(0);
        let second_column = columns.pop();
        let is_detected_as_source = self.is_source_language(&first_column);
        if let Some(second_column) = second_column {
            if is_source.is_some() {
                return Err(ExtractionError::SideForParallelCorpus);
            }
            if is_detected_as_source == Some(false)
                && self.is_source_language(&second_column) == Some(true)
            {
                progress.report_message(
                    "the corpus has the target language first, so its columns are swapped",
                );
                return Ok(ParallelCorpus { source: second_column, target: first_column });
            }
            if coverage < MIN_COVERAGE {
                let percentage = 100.0 * coverage;
                progress.report_message(&format!(
    "the corpus has only {percentage:.0}% of the words on one side of the rows; is it the right language pair?"
));
            }
            return Ok(ParallelCorpus { source: first_column, target: second_column });
        }
        let is_source =
            is_source.or(is_detected_as_source).ok_or(ExtractionError::UnknownCorpusSide)?;
        let side_name = if is_source { "source" } else { "target" };
        progress.report_message(&format!(
    "the corpus is {side_name} text only, so it adds nothing to features that need the other language"
));
        Ok(if is_source {
            ParallelCorpus { source: first_column, target: Corpus::default() }
        } else {
            ParallelCorpus { source: Corpus::default(), target: first_column }
        })
    }
}
