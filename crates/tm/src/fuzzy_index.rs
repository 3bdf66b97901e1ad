//! The search for the unit with the highest fuzzy match rate.
//!
//! Candidates come from the posting lists of the query's rarest n-grams. Filters on length and on
//! a bit signature discard most of them before the edit distance is computed, and each match
//! tightens the filters.

use std::{mem, ops::Range};

use foldhash::{HashSet, HashSetExt};
use rayon::prelude::*;

use crate::{
    MAX_FUZZY_PERCENT, ScopeSet,
    distance::{compute_bounded_distance, compute_max_distance, compute_percent},
    gram_selection::{Gram, select_grams},
    normalization::WordHash,
    postings::{Postings, iter_bigrams, iter_unigrams},
};

/// The time to test a candidate's signature, relative to that of a bit.
const SIGNATURE_TEST_COST: usize = 5;

/// The source of a translation unit.
pub(crate) struct Unit {
    pub words: Box<[WordHash]>,
    pub scopes: ScopeSet,
}

/// A one-hash Bloom filter of a text's words.
#[derive(Clone, Copy)]
struct Signature(u128);

impl Signature {
    fn from_words(words: &[WordHash]) -> Self {
        Self(words.iter().fold(0, |bits, word| bits | 1 << (word % u128::BITS)))
    }

    /// Returns a lower bound on the number of words of this text that `other` lacks.
    fn count_missing_in(self, other: Self) -> usize {
        (self.0 & !other.0).count_ones() as usize
    }
}

pub(crate) struct FuzzyIndex {
    /// The distinct units by ascending length, so that a range of lengths is a range of indices.
    units: Vec<Unit>,
    /// Separate from `units`, so that more of them fit in the cache.
    signatures: Vec<Signature>,
    unigram_postings: Postings,
    bigram_postings: Postings,
    /// For each length up to the maximum plus one, the number of shorter units.
    length_starts: Vec<u32>,
}

/// Numbers of grams: those read so far, or those that a unit lacks.
#[derive(Clone, Copy, Default)]
struct GramCounts {
    gram_count: usize,
    unigram_count: usize,
}

/// The posting lists to read for a query.
struct SearchPlan<'a> {
    grams: Vec<Gram<'a>>,
    /// Whether a candidate must be in two of the lists. That takes one more list, but far fewer
    /// candidates pass, and a bit set is faster to test than a signature.
    requires_two_hits: bool,
}

impl SearchPlan<'_> {
    fn count_postings(&self) -> usize {
        self.grams.iter().map(|gram| gram.unit_indices.len()).sum()
    }

    /// Returns the grams that a unit lacks at least, if it is no candidate after `read_grams`.
    fn count_missed_grams(&self, read_grams: GramCounts) -> GramCounts {
        let hit_count = usize::from(self.requires_two_hits);
        GramCounts {
            gram_count: read_grams.gram_count.saturating_sub(hit_count),
            unigram_count: read_grams.unigram_count.saturating_sub(hit_count),
        }
    }
}

impl FuzzyIndex {
    pub fn build(mut units: Vec<Unit>) -> Self {
        units.par_sort_unstable_by(|a, b| {
            a.words.len().cmp(&b.words.len()).then_with(|| a.words.cmp(&b.words))
        });
        units.dedup_by(|duplicate, unit| {
            let is_duplicate = duplicate.words == unit.words;
            if is_duplicate {
                unit.scopes |= duplicate.scopes;
            }
            is_duplicate
        });
        let (unigram_postings, bigram_postings) = rayon::join(
            || Postings::build(units.len(), |index| iter_unigrams(&units[index].words)),
            || Postings::build(units.len(), |index| iter_bigrams(&units[index].words)),
        );
        let signatures = units.par_iter().map(|unit| Signature::from_words(&unit.words)).collect();
        let max_length = units.last().map_or(0, |unit| unit.words.len());
        let count_shorter = |length| units.partition_point(|unit| unit.words.len() < length) as u32;
        let length_starts = (0..=max_length + 1).map(count_shorter).collect();
        Self { units, signatures, unigram_postings, bigram_postings, length_starts }
    }

    /// Returns the highest rate of `words`, which must not be empty, against a unit in `scopes`, if
    /// it is at least `min_percent`.
    pub fn find_best_percent(
        &self,
        words: &[WordHash],
        scopes: ScopeSet,
        mut min_percent: u8,
    ) -> Option<u8> {
        let signature = Signature::from_words(words);
        let mut best_percent = None;
        let plan = self.plan_search(words, min_percent);
        let bit_count = if plan.requires_two_hits { self.units.len() } else { 0 };
        let mut hit_bits = vec![0_u64; bit_count.div_ceil(64)];
        let mut read_grams = GramCounts::default();
        let mut compared_units = HashSet::new();
        let mut row = Vec::new();
        for gram in &plan.grams {
            let missed_grams = plan.count_missed_grams(read_grams);
            let Some(lengths) = find_feasible_lengths(words.len(), min_percent, missed_grams)
            else {
                break;
            };
            let distance_limit =
                compute_max_distance(words.len().max(lengths.end - 1), min_percent);
            for &unit_index in self.filter_by_length(gram.unit_indices, lengths) {
                if let Some(bits) = hit_bits.get_mut(unit_index as usize / 64) {
                    let bit = 1 << (unit_index % 64);
                    if mem::replace(bits, *bits | bit) & bit == 0 {
                        continue;
                    }
                }
                let unit_signature = self.signatures[unit_index as usize];
                let removed_count = signature.count_missing_in(unit_signature);
                if removed_count > distance_limit {
                    continue;
                }
                let added_count = unit_signature.count_missing_in(signature);
                if added_count > distance_limit {
                    continue;
                }
                let unit = &self.units[unit_index as usize];
                let max_length = words.len().max(unit.words.len());
                let max_distance = compute_max_distance(max_length, min_percent);
                if removed_count + (max_length - words.len()) > max_distance
                    || added_count + (max_length - unit.words.len()) > max_distance
                    || unit.scopes & scopes == 0
                    || !compared_units.insert(unit_index)
                {
                    continue;
                }
                if let Some(distance) =
                    compute_bounded_distance(words, &unit.words, max_distance, &mut row)
                {
                    let percent = compute_percent(distance, max_length);
                    if percent >= MAX_FUZZY_PERCENT {
                        return Some(MAX_FUZZY_PERCENT);
                    }
                    best_percent = Some(percent);
                    min_percent = percent + 1;
                }
            }
            read_grams.gram_count += 1;
            read_grams.unigram_count += usize::from(gram.is_unigram);
        }
        best_percent
    }

    /// Returns the cheapest plan that finds every unit at `min_percent` or above.
    fn plan_search(&self, words: &[WordHash], min_percent: u8) -> SearchPlan<'_> {
        let unigrams = Vec::from_iter(iter_unigrams(words).map(|key| Gram {
            unit_indices: self.unigram_postings.get_units(key),
            is_unigram: true,
        }));
        let bigrams = Vec::from_iter(iter_bigrams(words).map(|key| Gram {
            unit_indices: self.bigram_postings.get_units(key),
            is_unigram: false,
        }));
        let max_length = compute_max_length(words.len(), min_percent);
        let max_distance = compute_max_distance(max_length, min_percent);
        let create_plan = |hit_count: usize| SearchPlan {
            grams: select_grams(&unigrams, &bigrams, max_distance + hit_count),
            requires_two_hits: hit_count == 2,
        };
        let plan = create_plan(1);
        let two_hit_budget = plan.count_postings() * SIGNATURE_TEST_COST;
        let bit_set_cost = self.units.len() / u64::BITS as usize;
        // A match shares at least `min_percent` of the query's words, which may be only one.
        if two_hit_budget <= bit_set_cost || words.len() * usize::from(min_percent) <= 100 {
            return plan;
        }
        let two_hit_plan = create_plan(2);
        if two_hit_plan.count_postings() + bit_set_cost < two_hit_budget {
            two_hit_plan
        } else {
            plan
        }
    }

    /// Returns the part of the ascending `unit_indices` whose units have one of `lengths`.
    fn filter_by_length<'a>(&self, unit_indices: &'a [u32], lengths: Range<usize>) -> &'a [u32] {
        let [start, end] = [lengths.start, lengths.end].map(|length| {
            let first_index = self.length_starts[length.min(self.length_starts.len() - 1)];
            unit_indices.partition_point(|&index| index < first_index)
        });
        &unit_indices[start..end]
    }
}

/// Returns the length of the longest unit that can reach `min_percent`.
fn compute_max_length(query_length: usize, min_percent: u8) -> usize {
    100 * query_length / usize::from(min_percent)
}

/// Returns the lengths at which a unit without the `missed_grams` can reach `min_percent`.
fn find_feasible_lengths(
    query_length: usize,
    min_percent: u8,
    missed_grams: GramCounts,
) -> Option<Range<usize>> {
    let is_feasible = |&length: &usize| {
        let insertion_count = length.saturating_sub(query_length);
        let min_distance = (missed_grams.unigram_count + insertion_count)
            .max(missed_grams.gram_count)
            .max(length.abs_diff(query_length));
        min_distance <= compute_max_distance(length.max(query_length), min_percent)
    };
    let mut lengths = (1..=compute_max_length(query_length, min_percent)).filter(is_feasible);
    let min_length = lengths.next()?;
    Some(min_length..lengths.next_back().unwrap_or(min_length) + 1)
}
