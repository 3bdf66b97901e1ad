//! Approximate nearest-sentence search, at a cost independent of the number of indexed sentences.

use std::cmp::Reverse;

use borsh::{BorshDeserialize, BorshSerialize};
use bytemuck::{Pod, Zeroable};
use editcast_text::{Key, combine_keys, ter};

use crate::{FlatMap, PackedSentences, PodVec, WordId};

/// A term in more sentences than this is uninformative, and gets no further postings.
const MAX_POSTINGS_PER_TERM: u32 = 500;
/// The number of bigram terms per sentence. They retrieve sentences that have only frequent words.
const MAX_BIGRAM_TERMS: usize = 4;
/// The number of most recent postings that a search reads per term.
const MAX_POSTINGS_READ: usize = 8;
/// The number of rarest terms that a search reads.
const MAX_TERMS_READ: usize = 8;
/// The number of candidates that [`SentenceIndex::find_closest`] compares per result.
const CANDIDATES_PER_RESULT: usize = 4;

/// An occurrence of a term. The postings of a term form a linked list, most recent first.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Posting {
    sentence_index: u32,
    /// The 1-based index of the term's previous posting; 0 ends the list.
    previous_number: u32,
    /// The length of the list from this posting on.
    count: u32,
}

/// The weight that one shared term contributes to a candidate sentence.
struct TermVote {
    sentence_index: u32,
    weight: u32,
}

/// A search result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchHit {
    /// The index that [`SentenceIndex::add_sentence`] returned.
    pub sentence_index: u32,
    /// 1 - word edit distance / length of the longer sentence; 1 for an exact match.
    pub similarity: f64,
}

/// An incremental inverted index. A search matches only sentences added with the same `scope`.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct SentenceIndex {
    sentences: PackedSentences,
    latest_postings: FlatMap,
    postings: PodVec<Posting>,
}

fn compute_sentence_term(scope: Key, words: &[WordId]) -> Key {
    words.iter().fold(!scope, |key, &word| combine_keys(key, word.into()))
}

/// Returns the distinct unigrams and a min-hash sample of bigrams, which similar sentences tend to
/// share.
fn extract_terms(scope: Key, words: &[WordId]) -> Vec<Key> {
    let mut terms: Vec<Key> = words.iter().map(|&word| combine_keys(scope, word.into())).collect();
    let mut bigrams: Vec<Key> =
        terms.windows(2).map(|pair| combine_keys(pair[0], pair[1])).collect();
    if bigrams.len() > MAX_BIGRAM_TERMS {
        // Rank by the low 32 bits: keys with small high bits would cluster in the `FlatMap`.
        bigrams.select_nth_unstable_by_key(MAX_BIGRAM_TERMS, |&key| key as u32);
    }
    terms.extend(bigrams.iter().take(MAX_BIGRAM_TERMS));
    terms.sort_unstable();
    terms.dedup();
    terms
}

impl SentenceIndex {
    /// Indexes `sentences` in scope 0, keeping their indices.
    pub fn from_sentences(sentences: &PackedSentences) -> Self {
        let mut index = Self::default();
        for words in sentences.iter() {
            index.add_sentence(0, words);
        }
        index
    }

    /// Returns the `limit` best hits in scope 0 from an enlarged candidate set, starting with one
    /// exact match if there is any.
    pub fn find_closest(&self, words: &[WordId], limit: usize) -> Vec<SearchHit> {
        let exact_hits = self
            .find_exact_matches(0, words)
            .take(1)
            .map(|sentence_index| SearchHit { sentence_index, similarity: 1.0 });
        let fuzzy_hits = self
            .find_similar(0, words, CANDIDATES_PER_RESULT * limit)
            .into_iter()
            .filter(|hit| hit.similarity < 1.0);
        exact_hits.chain(fuzzy_hits).take(limit).collect()
    }

    /// Adds a sentence, and returns its 0-based index.
    pub fn add_sentence(&mut self, scope: Key, words: &[WordId]) -> u32 {
        let sentence_index = self.sentences.push(words);
        let is_repeat = self.find_exact_matches(scope, words).next().is_some();
        self.add_posting(compute_sentence_term(scope, words), sentence_index, u32::MAX);
        if !is_repeat {
            for term in extract_terms(scope, words) {
                self.add_posting(term, sentence_index, MAX_POSTINGS_PER_TERM);
            }
        }
        sentence_index
    }

    /// Returns the `max_exact_count` most recent exact matches. If there are none, returns up to
    /// `max_fuzzy_count` sentences that share the rarest terms of `words`, most similar first.
    pub fn find_nearest(
        &self,
        scope: Key,
        words: &[WordId],
        max_exact_count: usize,
        max_fuzzy_count: usize,
    ) -> Vec<SearchHit> {
        let create_exact_hit = |sentence_index| SearchHit { sentence_index, similarity: 1.0 };
        let hits: Vec<SearchHit> = self
            .find_exact_matches(scope, words)
            .take(max_exact_count)
            .map(create_exact_hit)
            .collect();
        if hits.is_empty() { self.find_similar(scope, words, max_fuzzy_count) } else { hits }
    }

    /// Returns up to `limit` distinct sentences that share the rarest terms of `words`, most
    /// similar first.
    fn find_similar(&self, scope: Key, words: &[WordId], limit: usize) -> Vec<SearchHit> {
        let mut hits = Vec::with_capacity(limit);
        for candidate in self.find_candidates(scope, words, limit) {
            let candidate_words = self.sentences.get(candidate);
            let distance = ter::align_words(words, candidate_words).compute_distance() as f64;
            let similarity = 1.0 - distance / words.len().max(candidate_words.len()).max(1) as f64;
            hits.push(SearchHit { sentence_index: candidate, similarity });
        }
        hits.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
        hits
    }

    fn add_posting(&mut self, term: Key, sentence_index: u32, max_count: u32) {
        let latest_posting = self.latest_postings.entry(term);
        let count = latest_posting
            .checked_sub(1)
            .map_or(0, |posting_number| self.postings[posting_number as usize].count);
        if count < max_count {
            self.postings.push(Posting {
                sentence_index,
                previous_number: *latest_posting,
                count: count + 1,
            });
            *latest_posting = self.postings.len() as u32;
        }
    }

    fn get_posting(&self, posting_number: u32) -> Option<Posting> {
        posting_number.checked_sub(1).map(|index| self.postings[index as usize])
    }

    fn find_exact_matches(&self, scope: Key, words: &[WordId]) -> impl Iterator<Item = u32> {
        let latest_posting =
            self.get_posting(self.latest_postings.get(compute_sentence_term(scope, words)));
        std::iter::successors(latest_posting, |posting| self.get_posting(posting.previous_number))
            .map(|posting| posting.sentence_index)
            .take(MAX_POSTINGS_PER_TERM as usize)
            .filter(move |&sentence_index| self.sentences.get(sentence_index) == words)
    }

    /// Returns the `limit` sentences with the highest total weight of shared terms; rarer terms
    /// weigh more.
    fn find_candidates(&self, scope: Key, words: &[WordId], limit: usize) -> Vec<u32> {
        let terms = extract_terms(scope, words);
        let posting_numbers: Vec<u32> = self.latest_postings.get_all(&terms).collect();
        let mut cursors: Vec<Posting> = posting_numbers
            .iter()
            .filter_map(|&posting_number| self.get_posting(posting_number))
            .collect();
        cursors.sort_by_key(|posting| posting.count);
        let compute_weight =
            |posting: &Posting| (4 * MAX_POSTINGS_PER_TERM / posting.count).max(1).ilog2();
        let mut cursors: Vec<_> = cursors
            .iter()
            .take(MAX_TERMS_READ)
            .map(|posting| (Some(*posting), compute_weight(posting)))
            .collect();
        let mut votes = Vec::with_capacity(MAX_TERMS_READ * MAX_POSTINGS_READ);
        // The posting lists advance in lockstep, so that their cache misses overlap.
        for _ in 0..MAX_POSTINGS_READ {
            for (cursor, weight) in &mut cursors {
                votes.extend(cursor.map(|posting| TermVote {
                    sentence_index: posting.sentence_index,
                    weight: *weight,
                }));
                *cursor = cursor.and_then(|posting| self.get_posting(posting.previous_number));
            }
        }
        votes.sort_unstable_by_key(|vote| vote.sentence_index);
        let sum_votes = |sentence_votes: &[TermVote]| {
            let total_weight: u32 = sentence_votes.iter().map(|vote| vote.weight).sum();
            Reverse((total_weight, sentence_votes[0].sentence_index))
        };
        let mut totals: Vec<_> =
            votes.chunk_by(|a, b| a.sentence_index == b.sentence_index).map(sum_votes).collect();
        if totals.len() > limit {
            totals.select_nth_unstable(limit);
            totals.truncate(limit);
        }
        totals.sort_unstable();
        totals.into_iter().map(|Reverse((_, sentence_index))| sentence_index).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Generates twelve word ids from a distribution that strongly favors low ids.
    fn generate_sentence(seed: u64) -> Vec<WordId> {
        (0..12)
            .map(|position| combine_keys(seed, position))
            .map(|hash| ((hash >> 8) % (2 << (hash % 14))) as WordId)
            .collect()
    }

    #[test]
    fn finds_near_duplicates_in_large_index() {
        let mut index = SentenceIndex::default();
        for seed in 0..20_000 {
            index.add_sentence(0, &generate_sentence(seed));
        }
        let found_seeds = (0..20_000).step_by(100).filter(|&seed| {
            let mut query = generate_sentence(seed.into());
            query[5] = 1 << 20;
            index
                .find_nearest(0, &query, 1, 3)
                .first()
                .is_some_and(|hit| hit.sentence_index == seed)
        });
        assert!(found_seeds.count() >= 185);
    }

    #[test]
    fn exact_matches_are_latest_first_and_within_scope() {
        let mut index = SentenceIndex::default();
        for scope in [0, 0, 1, 0] {
            index.add_sentence(scope, &[1, 2, 3]);
        }
        let hits = index.find_nearest(0, &[1, 2, 3], 5, 5);
        assert_eq!(Vec::from_iter(hits.iter().map(|hit| hit.sentence_index)), [3, 1, 0]);
        assert_eq!(index.find_nearest(2, &[1, 2, 3], 5, 5), []);
    }
}
