//! Counts each segment in its row of the quote and of the invoice, and prices the rows.

use std::collections::{BTreeMap, btree_map::Entry};

use editcast_record::{BandDistribution, Segment};

use super::{
    MissingRateError, Rates, SegmentEdits, SegmentState,
    category::{Category, Classifier, format_langs},
    figures::{BandRounder, Figures, FiguresByCategory, round_half_up},
    range::Uncertainty,
    rates::LanguageRates,
    volume::Volume,
};

/// The predicted editing of a segment's MT.
#[derive(Clone, Debug)]
pub struct EffortPrediction {
    /// The mean HTER.
    pub hter: f64,
    /// The prediction without the workspace, unless `hter` is from a receipt.
    pub frozen_hter: Option<f64>,
    /// The editing time, if it has been learned.
    pub seconds: Option<f64>,
    /// The distribution over the bands of [`Rates::find_bands`].
    pub distribution: BandDistribution,
}

/// What a delivery has for a segment.
#[derive(Clone, Debug)]
pub enum DeliveryOutcome {
    /// The segment has no target, or its target is neither edited nor confirmed.
    Pending,
    /// A person has edited or confirmed it.
    Completed(SegmentEdits),
    /// It has a target, but the pre-translated job does not have the segment.
    Unmatched(SegmentEdits),
    /// A text is over the size limit.
    Unmeasured,
}

/// A segment as it was before editing, with its prediction and its delivery.
#[derive(Clone, Debug)]
pub struct AnalyzedSegment {
    /// The name of its file.
    pub file: String,
    /// Its texts and context. `mt` is the target before editing, whatever its origin.
    pub segment: Segment,
    /// Its state before editing.
    pub state: SegmentState,
    /// `None` if it has no MT, or could not be scored.
    pub prediction: Option<EffortPrediction>,
    /// `None` in a quote.
    pub delivery: Option<DeliveryOutcome>,
    /// In a quote, the HTER of the row's `post_edit`. It is used only to compare engines.
    pub post_edit_hter: Option<f64>,
}

/// The finest grouping within a language pair. Every table sums these, so all have the same total.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GroupKey {
    pub file_index: usize,
    pub translator: Option<String>,
    /// `None` for segments that are not MT.
    pub engine: Option<String>,
}

#[derive(Default)]
pub(super) struct GroupFigures {
    pub quoted: FiguresByCategory,
    pub invoiced: FiguresByCategory,
}

/// The figures of one language pair.
pub(super) struct LanguageAnalysis {
    pub rates: LanguageRates,
    pub groups: BTreeMap<GroupKey, GroupFigures>,
    /// Of the quoted cost or, without prices, of the weighted words.
    pub uncertainty: Uncertainty,
    classifier: Classifier,
    /// Sees only the delivered segments, since one that repeats an undelivered segment is new work.
    invoice_classifier: Classifier,
}

/// The figures of a job.
#[derive(Default)]
pub(super) struct Analysis {
    pub languages: BTreeMap<String, LanguageAnalysis>,
}

/// The name of a missing engine or translator.
pub(super) const UNNAMED: &str = "(not named)";

impl Analysis {
    /// Returns the row of `analyzed` in the invoice, if it has a delivery.
    pub fn add_segment(
        &mut self,
        analyzed: &AnalyzedSegment,
        volume: Volume,
        file_index: usize,
        rates: &Rates,
    ) -> Result<Option<Category>, MissingRateError> {
        let context = &analyzed.segment.context;
        let language = match self.languages.entry(format_langs(context)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(LanguageAnalysis {
                rates: rates.find_language_rates(context)?,
                groups: BTreeMap::new(),
                uncertainty: Uncertainty::default(),
                classifier: Classifier::default(),
                invoice_classifier: Classifier::default(),
            }),
        };
        Ok(language.add_segment(analyzed, volume, file_index))
    }
}

impl LanguageAnalysis {
    fn add_segment(
        &mut self,
        analyzed: &AnalyzedSegment,
        volume: Volume,
        file_index: usize,
    ) -> Option<Category> {
        let AnalyzedSegment { segment, state, prediction, delivery, .. } = analyzed;
        // A sum over several language pairs must have only the characters that are priced.
        let character_count = if self.rates.is_per_character { volume.character_count } else { 0 };
        let volume = Volume { character_count, ..volume };
        let category = self.classifier.classify(segment, *state, &self.rates);
        let invoiced_category = delivery.as_ref().map(|delivery| {
            if self.find_invoiced_category(category, delivery) == Category::Undelivered {
                return Category::Undelivered;
            }
            let category = self.invoice_classifier.classify(segment, *state, &self.rates);
            self.find_invoiced_category(category, delivery)
        });
        let bands = &self.rates.bands;
        let is_mt =
            category.is_none_or(Category::is_mt) || invoiced_category.is_some_and(Category::is_mt);
        let key = GroupKey {
            file_index,
            translator: segment.context.translator.clone(),
            engine: is_mt.then(|| segment.context.engine.clone().unwrap_or(UNNAMED.into())),
        };
        let group = self.groups.entry(key).or_default();

        let mut add_quoted = |category: Category, probability: f64| {
            let mut figures = Figures::from_volume(volume, probability);
            if let Some(prediction) = prediction {
                figures.weighted_predicted_hter = figures.word_count * prediction.hter;
                if matches!(category, Category::Mt { .. }) {
                    figures.seconds = probability * prediction.seconds.unwrap_or(0.0);
                }
            }
            *group.quoted.entry(category).or_default() += figures;
        };
        match (category, prediction) {
            (Some(_), _) if invoiced_category == Some(Category::Unmatched) => {
                add_quoted(Category::Unmatched, 1.0);
            }
            (Some(category), _) => add_quoted(category, 1.0),
            (None, None) => add_quoted(Category::NotScored, 1.0),
            (None, Some(EffortPrediction { distribution, .. })) => {
                for (index, &probability) in distribution.expected.iter().enumerate() {
                    add_quoted(Category::from_band(bands, index), probability);
                }
                let figures = Figures::from_volume(volume, 1.0);
                let full_price = figures.get_unit_count(self.rates.is_per_character)
                    * self.rates.rate.unwrap_or(1.0);
                self.uncertainty += Uncertainty::new(distribution, bands, full_price);
            }
        }

        let mut figures = Figures::from_volume(volume, 1.0);
        if let Some(DeliveryOutcome::Completed(edits)) = delivery {
            figures.word_edits = edits.word_edits;
            figures.character_edit_count = edits.character_edit_count;
            figures.compared_character_count = edits.character_count;
        }
        *group.invoiced.entry(invoiced_category?).or_default() += figures;
        invoiced_category
    }

    /// `category` is the segment's row in the quote, or `None` for MT.
    fn find_invoiced_category(
        &self,
        category: Option<Category>,
        delivery: &DeliveryOutcome,
    ) -> Category {
        use Category::{Approved, Confirmed, Locked};

        let find_band = |edits: &SegmentEdits| {
            let bands = &self.rates.bands;
            Category::from_band(bands, bands.find_index(edits.word_edits.compute_hter()))
        };
        match (category, delivery) {
            (Some(Locked), _) => Locked,
            (_, DeliveryOutcome::Unmatched(_)) => Category::Unmatched,
            // These were quoted as needing no work, but a person has had to edit them.
            (Some(Approved | Confirmed), DeliveryOutcome::Completed(edits))
                if edits.is_edited() =>
            {
                find_band(edits)
            }
            (Some(category @ (Approved | Confirmed)), _) => category,
            (_, DeliveryOutcome::Pending) => Category::Undelivered,
            (Some(category), _) => category,
            (None, DeliveryOutcome::Completed(edits)) => find_band(edits),
            (None, DeliveryOutcome::Unmeasured) => Category::NotScored,
        }
    }

    /// Rounds the expected counts, and sets the weighted words and costs.
    pub fn price_rows(&mut self, minor_unit_count: f64) {
        let count_selectors: [fn(&mut Figures) -> &mut f64; 3] = [
            |figures| &mut figures.segment_count,
            |figures| &mut figures.word_count,
            |figures| &mut figures.character_count,
        ];
        for select_count in count_selectors {
            let mut rounder = BandRounder::default();
            for group in self.groups.values_mut() {
                rounder.round_counts(&mut group.quoted, select_count);
            }
        }
        let rate = self.rates.rate.unwrap_or(0.0) * minor_unit_count;
        price_groups(self.groups.values_mut().map(|group| &mut group.quoted), &self.rates, rate);
        price_groups(self.groups.values_mut().map(|group| &mut group.invoiced), &self.rates, rate);
    }
}

/// Gives each group the increase of its category's rounded running total. A language's row is then
/// its count times its price, rounded once, and also the sum of its groups. `rate` is in minor units.
fn price_groups<'a>(
    groups: impl Iterator<Item = &'a mut FiguresByCategory>,
    rates: &LanguageRates,
    rate: f64,
) {
    let mut unit_counts = BTreeMap::new();
    for (&category, figures) in groups.flatten() {
        let unit_count = unit_counts.entry(category).or_insert(0.0);
        let previous_count = *unit_count;
        *unit_count += figures.get_unit_count(rates.is_per_character);
        let compute_increase = |full_price: f64| {
            let price = full_price * rates.get_pay(category);
            round_half_up(*unit_count * price) - round_half_up(previous_count * price)
        };
        figures.weighted_hundredths = compute_increase(100.0);
        figures.cost = compute_increase(rate);
    }
}
