//! Expectation maximization, grouped by target word.
//!
//! All occurrences of a target word are processed together, with its row of the translation table
//! scattered into a dense array. The inner loop therefore needs no hashing, threads share no
//! counts, and the summation order is fixed.

use std::{cell::RefCell, collections::BTreeMap};

use rayon::prelude::*;

use super::{
    Aligner, AlignmentLink, IbmModel, TranslationRow,
    diagonal::{DiagonalPrior, INITIAL_TENSION, compute_relative_position, fit_tension},
    find_best_position,
};
use crate::{Corpus, WordId};

/// The concentration of Model 2's Dirichlet prior, as in fast_align.
const DIRICHLET_ALPHA: f64 = 0.01;

/// The entry of one source word in a dense row of the translation table.
#[derive(Clone, Copy, Default)]
struct DenseEntry {
    probability: f32,
    /// The expected count; 0 between uses.
    count: f32,
}

thread_local! {
    /// Indexed by source word id.
    static DENSE_ROW: RefCell<Vec<DenseEntry>> = const { RefCell::new(Vec::new()) };
}

/// An occurrence of a target word in a sentence pair.
#[derive(Clone, Copy)]
struct Occurrence {
    /// The offset of the pair's source sentence among all source words.
    source_start: u32,
    source_length: u16,
    position: u16,
    target_length: u16,
}

struct AlignerTrainer<'a> {
    sources: &'a [WordId],
    /// Indexed by target word id, each in corpus order.
    occurrences: Vec<Vec<Occurrence>>,
    source_vocabulary_size: usize,
}

/// Computes `exp(digamma(x))` with the recurrence up to 6 and then an asymptotic series.
fn compute_exp_digamma(mut x: f64) -> f64 {
    let mut shift = 0.0;
    while x < 6.0 {
        shift += x.recip();
        x += 1.0;
    }
    let y = x - 0.5;
    (y + 1.0 / (24.0 * y) - 37.0 / (5760.0 * y * y * y)) * (-shift).exp()
}

impl<'a> AlignerTrainer<'a> {
    fn new(source: &'a Corpus, target: &Corpus) -> Self {
        let mut occurrences = vec![Vec::new(); target.vocabulary.get_size()];
        let mut source_start = 0;
        for (sources, targets) in source.sentences.iter().zip(target.sentences.iter()) {
            let source_length = sources.len() as u16;
            let target_length = targets.len() as u16;
            for (&word, position) in targets.iter().zip(0..) {
                occurrences[word as usize].push(Occurrence {
                    source_start,
                    source_length,
                    position,
                    target_length,
                });
            }
            source_start += u32::from(source_length);
        }
        Self {
            sources: source.sentences.words(),
            occurrences,
            source_vocabulary_size: source.vocabulary.get_size(),
        }
    }

    fn get_source_sentence(&self, occurrence: &Occurrence) -> &[WordId] {
        &self.sources[occurrence.source_start as usize..][..occurrence.source_length.into()]
    }

    fn with_dense_row<T>(&self, callback: impl FnOnce(&mut [DenseEntry]) -> T) -> T {
        DENSE_ROW.with_borrow_mut(|dense_row| {
            dense_row
                .resize(dense_row.len().max(self.source_vocabulary_size), DenseEntry::default());
            callback(dense_row)
        })
    }

    /// Creates a row with equal probabilities for all source words that co-occur with the target
    /// word.
    fn create_initial_row(&self, occurrences: &[Occurrence]) -> TranslationRow {
        let mut sources = Vec::new();
        self.with_dense_row(|dense_row| {
            for &word in
                occurrences.iter().flat_map(|occurrence| self.get_source_sentence(occurrence))
            {
                if std::mem::replace(&mut dense_row[word as usize].count, 1.0) == 0.0 {
                    sources.push(word);
                }
            }
            for &word in sources.iter() {
                dense_row[word as usize].count = 0.0;
            }
        });
        sources.sort_unstable();
        TranslationRow { probabilities: vec![1.0; sources.len()], sources, null_probability: 1.0 }
    }

    /// Calls `visit` for each of `occurrences` with the null weight and the weight of each source
    /// position.
    #[inline]
    fn visit_link_weights(
        &self,
        row: &TranslationRow,
        occurrences: &[Occurrence],
        prior: &DiagonalPrior,
        dense_row: &mut [DenseEntry],
        mut visit: impl FnMut(&Occurrence, f32, &[f32], &mut [DenseEntry]),
    ) {
        for (&word, &probability) in row.sources.iter().zip(&row.probabilities) {
            dense_row[word as usize].probability = probability;
        }
        let mut weights = Vec::new();
        for batch in occurrences.chunks(32) {
            // Prefetch the source sentences, so that their cache misses overlap.
            std::hint::black_box(batch.iter().fold(0, |checksum, occurrence| {
                checksum | self.sources.get(occurrence.source_start as usize).unwrap_or(&0)
            }));
            for occurrence in batch {
                let translations = self
                    .get_source_sentence(occurrence)
                    .iter()
                    .map(|&word| dense_row[word as usize].probability);
                let null_weight = row.null_probability
                    * prior.compute_link_weights(
                        occurrence.position.into(),
                        occurrence.target_length.into(),
                        translations,
                        &mut weights,
                    );
                visit(occurrence, null_weight, &weights, dense_row);
            }
        }
    }

    /// Replaces the probabilities of `row` with expected counts. Returns the summed expected
    /// distance of its links from the diagonal.
    fn run_expectation_step(
        &self,
        row: &mut TranslationRow,
        occurrences: &[Occurrence],
        prior: &DiagonalPrior,
    ) -> f64 {
        let mut null_count = 0.0;
        let mut distance = 0.0;
        self.with_dense_row(|dense_row| {
            self.visit_link_weights(
                row,
                occurrences,
                prior,
                dense_row,
                |occurrence, null_weight, weights, dense_row| {
                    let scale = (null_weight + weights.iter().sum::<f32>()).recip();
                    let step = compute_relative_position(0, weights.len());
                    let mut weighted_distance = 0.0;
                    // As in fast_align, the target position is 0-based here, unlike in the prior.
                    // This reproduces its tension and links.
                    let mut offset =
                        -f32::from(occurrence.position) / f32::from(occurrence.target_length);
                    for (&word, weight) in self.get_source_sentence(occurrence).iter().zip(weights)
                    {
                        offset += step;
                        dense_row[word as usize].count += weight * scale;
                        weighted_distance += weight * offset.abs();
                    }
                    null_count += f64::from(null_weight * scale);
                    distance += f64::from(weighted_distance * scale);
                },
            );
            for (&word, count) in row.sources.iter().zip(&mut row.probabilities) {
                *count = std::mem::take(&mut dense_row[word as usize].count);
            }
        });
        row.null_probability = null_count as f32;
        distance
    }

    /// Normalizes the expected counts in `rows` to probabilities.
    fn run_maximization_step(&self, rows: &mut [TranslationRow], model: IbmModel) {
        let alpha = if model == IbmModel::Model2 { DIRICHLET_ALPHA } else { 0.0 };
        let transform_count =
            |count: f64| if model == IbmModel::Model2 { compute_exp_digamma(count) } else { count };
        let mut totals = vec![0.0; self.source_vocabulary_size];
        let mut null_total = 0.0;
        for row in rows.iter() {
            for (&word, &count) in row.sources.iter().zip(&row.probabilities) {
                totals[word as usize] += f64::from(count) + alpha;
            }
            null_total += f64::from(row.null_probability) + alpha;
        }
        for total in totals.iter_mut() {
            *total = transform_count(total.max(1e-2)).recip();
        }
        let null_scale = transform_count(null_total.max(1e-2)).recip();
        // The lower bound avoids subnormal products, which are slow.
        let compute_probability = |count: f32, scale: f64| {
            ((transform_count(f64::from(count) + alpha) * scale) as f32).max(1e-25)
        };
        rows.par_iter_mut().with_max_len(64).for_each(|row| {
            for (&word, count) in row.sources.iter().zip(&mut row.probabilities) {
                *count = compute_probability(*count, totals[word as usize]);
            }
            row.null_probability = compute_probability(row.null_probability, null_scale);
        });
    }
}

impl Aligner {
    /// Trains on the sentence-aligned corpora `source` and `target` for `iteration_count` EM
    /// iterations.
    pub fn train(
        source: &Corpus,
        target: &Corpus,
        model: IbmModel,
        iteration_count: usize,
    ) -> Self {
        let trainer = AlignerTrainer::new(source, target);
        let mut length_pair_counts = BTreeMap::new();
        for (sources, targets) in source
            .sentences
            .iter()
            .zip(target.sentences.iter())
            .filter(|(sources, _)| !sources.is_empty())
        {
            *length_pair_counts.entry((sources.len(), targets.len())).or_insert(0) += 1;
        }
        let mut rows: Vec<TranslationRow> = trainer
            .occurrences
            .par_iter()
            .with_max_len(16)
            .map(|occurrences| trainer.create_initial_row(occurrences))
            .collect();
        let mut prior = DiagonalPrior::new((model == IbmModel::Model2).then_some(INITIAL_TENSION));
        for iteration in 0..iteration_count {
            let words = rows.par_iter_mut().zip(&trainer.occurrences).with_max_len(16);
            let distances: Vec<f64> = words
                .map(|(row, occurrences)| trainer.run_expectation_step(row, occurrences, &prior))
                .collect();
            trainer.run_maximization_step(&mut rows, model);
            // The posterior of the first iteration equals the prior, so it cannot update the
            // tension.
            if iteration > 0
                && let Some(tension) = prior.tension
            {
                let observed_distance =
                    distances.iter().sum::<f64>() / target.sentences.get_word_count().max(1) as f64;
                prior = DiagonalPrior::new(Some(fit_tension(
                    tension,
                    observed_distance,
                    &length_pair_counts,
                )));
            }
        }
        Self { rows, prior, source_vocabulary_size: trainer.source_vocabulary_size }
    }

    /// Returns the links of each training pair, equal to those of [`Aligner::align_pair`].
    pub fn align_corpus(&self, source: &Corpus, target: &Corpus) -> Vec<Vec<AlignmentLink>> {
        let trainer = AlignerTrainer::new(source, target);
        let find_best_positions = |(row, occurrences): (&TranslationRow, &Vec<Occurrence>)| {
            let mut best_positions = Vec::with_capacity(occurrences.len());
            trainer.with_dense_row(|dense_row| {
                trainer.visit_link_weights(
                    row,
                    occurrences,
                    &self.prior,
                    dense_row,
                    |_, null_weight, weights, _| {
                        best_positions.push(find_best_position(null_weight, weights))
                    },
                )
            });
            best_positions.into_iter()
        };
        let mut best_positions: Vec<_> = self
            .rows
            .par_iter()
            .zip(&trainer.occurrences)
            .with_max_len(16)
            .map(find_best_positions)
            .collect();
        let collect_links = |words: &[WordId]| {
            words
                .iter()
                .zip(0..)
                .filter_map(|(&word, position)| {
                    Some((best_positions[word as usize].next()??, position))
                })
                .collect()
        };
        target.sentences.iter().map(collect_links).collect()
    }
}
