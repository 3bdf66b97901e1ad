//! The additive figures of a row, and the rounding that keeps their sums exact.

use std::{collections::BTreeMap, ops::AddAssign};

use editcast_text::ter::EditCounts;

use super::{category::Category, volume::Volume};

/// Weighted words are rounded to this many decimals.
pub(super) const WEIGHTED_DECIMAL_COUNT: usize = 2;

/// Sums over segments. A prediction gives fractional counts, until [`BandRounder`] rounds them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Figures {
    pub segment_count: f64,
    pub word_count: f64,
    pub character_count: f64,
    /// Whole hundredths of a weighted word or character.
    pub weighted_hundredths: f64,
    /// Whole minor units of the currency.
    pub cost: f64,
    pub seconds: f64,
    /// Predicted HTER multiplied by word count.
    pub weighted_predicted_hter: f64,
    pub word_edits: EditCounts,
    pub character_edit_count: usize,
    pub compared_character_count: usize,
}

/// The figures of each category.
pub(super) type FiguresByCategory = BTreeMap<Category, Figures>;

impl Figures {
    /// The counts of a segment of `volume` that is in a row with `probability`.
    pub fn from_volume(volume: Volume, probability: f64) -> Self {
        Self {
            segment_count: probability,
            word_count: probability * volume.word_count as f64,
            character_count: probability * volume.character_count as f64,
            ..Self::default()
        }
    }

    /// The count that is priced.
    pub fn get_unit_count(&self, is_per_character: bool) -> f64 {
        if is_per_character { self.character_count } else { self.word_count }
    }
}

impl AddAssign for Figures {
    fn add_assign(&mut self, other: Self) {
        self.segment_count += other.segment_count;
        self.word_count += other.word_count;
        self.character_count += other.character_count;
        self.weighted_hundredths += other.weighted_hundredths;
        self.cost += other.cost;
        self.seconds += other.seconds;
        self.weighted_predicted_hter += other.weighted_predicted_hter;
        self.word_edits += other.word_edits;
        self.character_edit_count += other.character_edit_count;
        self.compared_character_count += other.compared_character_count;
    }
}

/// Rounds half up. The factor corrects a decimal half whose binary product is slightly below it.
pub(super) fn round_half_up(value: f64) -> f64 {
    (value * (1.0 + 1e-14)).round()
}

/// Rounds the expected counts of the effort bands of successive groups to whole numbers.
///
/// Each group keeps its total, and each rounding error is carried to the next group. Independent
/// rounding would drop a rare band from every small file, and bias the job's count.
#[derive(Default)]
pub(super) struct BandRounder {
    /// The error of the cumulative count up to each band.
    errors: BTreeMap<Category, f64>,
}

impl BandRounder {
    pub fn round_counts(
        &mut self,
        figures: &mut FiguresByCategory,
        select_count: fn(&mut Figures) -> &mut f64,
    ) {
        let bands =
            figures.iter_mut().filter(|(category, _)| matches!(category, Category::Mt { .. }));
        let counts =
            Vec::from_iter(bands.map(|(category, figures)| (*category, select_count(figures))));
        let total_count = counts.iter().map(|(_, count)| **count).sum::<f64>().round();
        let mut expected_sum = 0.0;
        let mut rounded_sum = 0.0;
        for (category, count) in counts {
            expected_sum += *count;
            let error = self.errors.entry(category).or_default();
            let next_sum = (expected_sum + *error).round().clamp(rounded_sum, total_count);
            *error += expected_sum - next_sum;
            *count = next_sum - rounded_sum;
            rounded_sum = next_sum;
        }
    }
}

#[cfg(test)]
mod tests {
    use editcast_record::EffortBands;

    use super::*;

    #[test]
    fn rounding_keeps_group_totals_and_rare_bands() {
        let bands: EffortBands = "10:40,50:60".parse().unwrap();
        let mut rounder = BandRounder::default();
        let mut job_counts = [0.0; 3];
        for _ in 0..100 {
            let volume = Volume { word_count: 3, character_count: 0 };
            let create_band = |(index, probability)| {
                (Category::from_band(&bands, index), Figures::from_volume(volume, probability))
            };
            let mut figures = [0.02, 0.9, 0.08].into_iter().enumerate().map(create_band).collect();
            rounder.round_counts(&mut figures, |figures| &mut figures.word_count);
            assert_eq!(figures.values().map(|figures| figures.word_count).sum::<f64>(), 3.0);
            for (job_count, figures) in job_counts.iter_mut().zip(figures.values()) {
                *job_count += figures.word_count;
            }
        }
        assert_eq!(job_counts, [6.0, 270.0, 24.0]);
    }
}
