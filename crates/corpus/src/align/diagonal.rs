//! The prior over the source position of a target word, which favors the diagonal.

use std::{collections::BTreeMap, sync::OnceLock};

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_text::MAX_WORDS;
use rayon::prelude::*;

/// The prior probability of the null alignment in Model 2, as in fast_align.
const NULL_ALIGNMENT_PROBABILITY: f32 = 0.08;
/// As in fast_align.
pub(super) const INITIAL_TENSION: f64 = 4.0;

/// `exp(±tension × relative position)` for each position of one sentence length.
#[derive(Clone)]
struct PositionPowers {
    rising: Vec<f32>,
    falling: Vec<f32>,
}

/// The weight of a position is `exp(-tension × distance from the diagonal)`.
#[derive(BorshSerialize, BorshDeserialize)]
#[borsh(init = allocate_powers)]
pub(super) struct DiagonalPrior {
    /// `None` for Model 1.
    pub tension: Option<f64>,
    /// Indexed by sentence length. Multiplying these avoids an `exp` per link.
    #[borsh(skip)]
    powers: Vec<OnceLock<PositionPowers>>,
}

/// Maps the 0-based `position` in a sentence of `length` words to (0, 1].
#[inline]
pub(super) fn compute_relative_position(position: usize, length: usize) -> f32 {
    (position + 1) as f32 / length as f32
}

impl DiagonalPrior {
    pub fn new(tension: Option<f64>) -> Self {
        Self { tension, powers: vec![OnceLock::new(); MAX_WORDS + 1] }
    }

    fn allocate_powers(&mut self) {
        *self = Self::new(self.tension);
    }

    fn get_powers(&self, tension: f64, length: usize) -> &PositionPowers {
        let compute_powers = |sign: f64| {
            (0..length)
                .map(|position| {
                    (sign * tension * f64::from(compute_relative_position(position, length))).exp()
                        as f32
                })
                .collect()
        };
        self.powers[length].get_or_init(|| PositionPowers {
            rising: compute_powers(1.0),
            falling: compute_powers(-1.0),
        })
    }

    /// Sets `weights` to the prior times the translation probability of each source position, for
    /// `position` in a target of `length` words. Returns the prior of the null alignment.
    #[inline]
    pub fn compute_link_weights(
        &self,
        position: usize,
        length: usize,
        translation_probabilities: impl ExactSizeIterator<Item = f32>,
        weights: &mut Vec<f32>,
    ) -> f32 {
        weights.clear();
        let Some(tension) = self.tension else {
            let uniform_prior = 1.0 / (translation_probabilities.len() + 1) as f32;
            weights
                .extend(translation_probabilities.map(|probability| uniform_prior * probability));
            return uniform_prior;
        };
        let PositionPowers { rising, falling } =
            self.get_powers(tension, translation_probabilities.len());
        let target_powers = self.get_powers(tension, length);
        let target_rising = target_powers.rising[position];
        let target_falling = target_powers.falling[position];
        let mut total = 0.0;
        weights.extend(translation_probabilities.zip(rising.iter().zip(falling)).map(
            |(probability, (rising, falling))| {
                let weight_before = rising * target_falling;
                let weight_after = falling * target_rising;
                let prior_weight =
                    if weight_before < weight_after { weight_before } else { weight_after };
                total += prior_weight;
                prior_weight * probability
            },
        ));
        let scale = (1.0 - NULL_ALIGNMENT_PROBABILITY) / total;
        for weight in weights.iter_mut() {
            *weight *= scale;
        }
        NULL_ALIGNMENT_PROBABILITY
    }
}

/// Fits the tension at which the prior's expected distance from the diagonal equals
/// `observed_distance`.
///
/// `length_pair_counts` counts the sentence pairs by (source length, target length).
pub(super) fn fit_tension(
    mut tension: f64,
    observed_distance: f64,
    length_pair_counts: &BTreeMap<(usize, usize), u32>,
) -> f64 {
    let word_count: f64 = length_pair_counts
        .iter()
        .map(|(&(_, length), &count)| length as f64 * f64::from(count))
        .sum();
    for _ in 0..8 {
        let prior = DiagonalPrior::new(Some(tension));
        let sum_expected_distances =
            |(&(source_length, length), &count): (&(usize, usize), &u32)| {
                let mut weights = Vec::new();
                let compute_expected_distance = |position: usize| {
                    let distances = (0..source_length).map(|source_position| {
                        (compute_relative_position(source_position, source_length)
                            - compute_relative_position(position, length))
                        .abs()
                    });
                    prior.compute_link_weights(position, length, distances, &mut weights);
                    f64::from(weights.iter().sum::<f32>() / (1.0 - NULL_ALIGNMENT_PROBABILITY))
                };
                f64::from(count) * (0..length).map(compute_expected_distance).sum::<f64>()
            };
        let expected_distance = length_pair_counts
            .par_iter()
            .map(sum_expected_distances)
            .collect::<Vec<f64>>()
            .iter()
            .sum::<f64>()
            / word_count.max(1.0);
        tension = (tension + 20.0 * (expected_distance - observed_distance)).clamp(0.1, 14.0);
    }
    tension
}
