//! The ARPA text format, which KenLM and SRILM read and write.

use std::{
    io::{self, Write},
    sync::Arc,
};

use editcast_text::compute_word_key;
use rayon::prelude::*;

use super::{LanguageModel, LanguageModelError};
use crate::{
    MAX_ORDER, Vocabulary, WordId,
    mapped_array::MappedArray,
    ngrams::compute_prefix_sums,
    trie::{Trie, TrieLevel},
};

/// ARPA has no fields for these flags, and other tools skip comments before `\data\`.
const BACKWARD_COMMENT: &str = "# editcast: backward";
const LOWERCASED_COMMENT: &str = "# editcast: lowercased";
const TOKENIZED_COMMENT: &str = "# editcast: tokenized";
/// The log-probability of a reserved word that the file lacks; KenLM uses the same for `<unk>`.
const UNLISTED_LOG_PROBABILITY: f32 = -100.0;

#[derive(Clone, Copy)]
struct ArpaEntry {
    /// The words in reverse order, padded with zeros. This is the sort key of the trie.
    words: [WordId; MAX_ORDER],
    probability: f32,
    backoff: f32,
}

/// A line-by-line parser of an ARPA file.
#[derive(Default)]
pub struct ArpaReader {
    vocabulary: Vocabulary,
    has_started: bool,
    has_ended: bool,
    declared_counts: Vec<usize>,
    /// Indexed by order - 1, up to the current section.
    entries: Vec<Vec<ArpaEntry>>,
    is_backward: bool,
    is_lowercased: bool,
    is_tokenized: bool,
}

impl ArpaReader {
    /// Parses the next line.
    pub fn push(&mut self, line: &str) -> Result<(), LanguageModelError> {
        match line.trim_ascii() {
            "" => {}
            "\\data\\" => self.has_started = true,
            comment if !self.has_started => {
                self.is_backward |= comment == BACKWARD_COMMENT;
                self.is_lowercased |= comment == LOWERCASED_COMMENT;
                self.is_tokenized |= comment == TOKENIZED_COMMENT;
            }
            "\\end\\" => self.has_ended = true,
            heading if heading.starts_with('\\') => {
                if heading != format!("\\{}-grams:", self.entries.len() + 1)
                    || self.entries.len() == self.declared_counts.len()
                {
                    return Err(LanguageModelError::UnexpectedSection { heading: heading.into() });
                }
                self.entries.push(Vec::new());
            }
            declaration if self.entries.is_empty() => {
                let Some(Ok(count)) =
                    declaration.split_once('=').map(|(_, count)| count.trim().parse())
                else {
                    return Err(LanguageModelError::InvalidDeclaration);
                };
                if self.declared_counts.len() == MAX_ORDER {
                    return Err(LanguageModelError::UnsupportedOrder);
                }
                self.declared_counts.push(count);
            }
            ngram => self.push_ngram(ngram)?,
        }
        Ok(())
    }

    fn push_ngram(&mut self, line: &str) -> Result<(), LanguageModelError> {
        let order = self.entries.len();
        let mut fields = line.split_ascii_whitespace();
        let create_syntax_error = || LanguageModelError::InvalidNgram { order };
        let parse_number = |field: &str| {
            field
                .parse::<f32>()
                .ok()
                .filter(|&value| value < f32::INFINITY)
                .map(|value| value.max(UNLISTED_LOG_PROBABILITY))
        };
        let probability = fields.next().and_then(parse_number).ok_or_else(create_syntax_error)?;
        let mut words = [0; MAX_ORDER];
        for word in words[..order].iter_mut().rev() {
            let spelling = fields.next().ok_or_else(create_syntax_error)?;
            let reserved_id = Vocabulary::RESERVED_WORDS
                .iter()
                .position(|&reserved_word| reserved_word == spelling);
            // `write_arpa` writes the spaces within a tag as no-break spaces.
            let original_spelling = if spelling.starts_with(['<', '{']) {
                &spelling.replace('\u{a0}', " ")
            } else {
                spelling
            };
            *word = match reserved_id {
                Some(id) => id as WordId,
                None if order == 1 => {
                    self.vocabulary.intern(compute_word_key(original_spelling, true), spelling)
                }
                None => match self.vocabulary.get_id(compute_word_key(original_spelling, true)) {
                    Vocabulary::UNKNOWN => {
                        return Err(LanguageModelError::MissingUnigram { word: spelling.into() });
                    }
                    id => id,
                },
            };
        }
        let backoff =
            fields.next().map_or(Some(0.0), parse_number).ok_or_else(create_syntax_error)?;
        if fields.next().is_some() {
            return Err(create_syntax_error());
        }
        self.entries[order - 1].push(ArpaEntry { words, probability, backoff });
        Ok(())
    }

    /// Builds the model after the last line has been pushed.
    pub fn finish(self) -> Result<LanguageModel, LanguageModelError> {
        let Self {
            vocabulary,
            declared_counts,
            mut entries,
            is_backward,
            is_lowercased,
            is_tokenized,
            ..
        } = self;
        if declared_counts.is_empty() {
            return Err(LanguageModelError::UnknownFormat);
        }
        if !self.has_ended {
            return Err(LanguageModelError::MissingEnd);
        }
        let actual_counts = Vec::from_iter(entries.iter().map(Vec::len));
        if actual_counts != declared_counts {
            return Err(LanguageModelError::CountMismatch { declared_counts, actual_counts });
        }
        let create_placeholder =
            |words, probability| ArpaEntry { words, probability, backoff: 0.0 };
        entries[0].extend((0..3).map(|id| {
            create_placeholder(
                std::array::from_fn(|position| if position == 0 { id } else { 0 }),
                UNLISTED_LOG_PROBABILITY,
            )
        }));
        for index in (0..entries.len()).rev() {
            // The sort is stable, so deduplication keeps a listed n-gram over its placeholder.
            entries[index].par_sort_by_key(|entry| entry.words);
            entries[index].dedup_by_key(|entry| entry.words);
            // A pruned model may lack the suffix of an n-gram, which the trie needs as its parent.
            if index > 1 {
                let mut suffixes =
                    Vec::from_iter(entries[index].iter().map(|entry| get_suffix(entry, index)));
                suffixes.dedup();
                entries[index - 1]
                    .extend(suffixes.into_iter().map(|words| create_placeholder(words, f32::NAN)));
            }
        }
        let build_level = |index: usize| {
            let mut longer_entries = entries[index].iter().peekable();
            let count_extensions = |shorter_entry: &ArpaEntry| {
                std::iter::from_fn(|| {
                    longer_entries.next_if(|entry| get_suffix(entry, index) == shorter_entry.words)
                })
                .count() as u32
            };
            let starts = compute_prefix_sums(&Vec::from_iter(
                entries[index - 1].iter().map(count_extensions),
            ));
            TrieLevel {
                starts: MappedArray::Owned(starts),
                words: MappedArray::Owned(
                    entries[index].iter().map(|entry| entry.words[index]).collect(),
                ),
            }
        };
        let collect_columns = |order_count: usize, get_value: fn(&ArpaEntry) -> f32| {
            entries[..order_count]
                .iter()
                .map(|order_entries| {
                    MappedArray::Owned(order_entries.iter().map(get_value).collect())
                })
                .collect()
        };
        Ok(LanguageModel {
            vocabulary: Arc::new(vocabulary),
            trie: Arc::new(Trie { levels: (1..entries.len()).map(build_level).collect() }),
            probabilities: collect_columns(entries.len(), |entry| entry.probability),
            backoffs: collect_columns(entries.len() - 1, |entry| entry.backoff),
            is_backward,
            is_lowercased,
            is_tokenized,
        })
    }
}

/// Returns the words of `entry` without the n-gram's first word, which is stored at `index`.
fn get_suffix(entry: &ArpaEntry, index: usize) -> [WordId; MAX_ORDER] {
    let mut words = entry.words;
    words[index] = 0;
    words
}

impl LanguageModel {
    /// Writes the model as an ARPA file.
    pub fn write_arpa(&self, output: &mut impl Write) -> io::Result<()> {
        for (comment, is_set) in [
            (BACKWARD_COMMENT, self.is_backward),
            (LOWERCASED_COMMENT, self.is_lowercased),
            (TOKENIZED_COMMENT, self.is_tokenized),
        ] {
            if is_set {
                writeln!(output, "{comment}")?;
            }
        }
        writeln!(output, "\\data\\")?;
        for (order, count) in (1..).zip(self.count_ngrams()) {
            writeln!(output, "ngram {order}={count}")?;
        }
        for (index, probabilities) in self.probabilities.iter().enumerate() {
            writeln!(output, "\n\\{}-grams:", index + 1)?;
            // The node of the current n-gram's suffix at each order. These indices only increase.
            let mut path = vec![0; index + 1];
            for (node, probability) in
                probabilities.iter().enumerate().filter(|(_, probability)| !probability.is_nan())
            {
                path[index] = node;
                write!(output, "{probability}\t")?;
                for (level_index, level) in self.trie.levels[..index].iter().enumerate().rev() {
                    while level.starts[path[level_index] + 1] as usize <= path[level_index + 1] {
                        path[level_index] += 1;
                    }
                    write!(
                        output,
                        "{} ",
                        self.vocabulary.get_spelling(level.words[path[level_index + 1]])
                    )?;
                }
                write!(output, "{}", self.vocabulary.get_spelling(path[0] as WordId))?;
                if let Some(backoffs) = self.backoffs.get(index) {
                    write!(output, "\t{}", backoffs[node])?;
                }
                writeln!(output)?;
            }
        }
        writeln!(output, "\n\\end\\")
    }
}
