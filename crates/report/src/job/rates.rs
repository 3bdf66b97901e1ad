//! Prices by language pair, and the fraction of the price that each row of the analysis is paid.

use std::{cmp::Reverse, collections::BTreeMap};

use editcast_record::{Context, EffortBands, Language};

use super::category::{Category, format_langs};

/// The default pay of the rows that are not bands, by their key in a rates file.
pub(super) const DEFAULT_PAY: [(Category, f64); 8] = [
    (Category::Locked, 0.0),
    (Category::Confirmed, 0.0),
    (Category::ContextMatch, 0.1),
    (Category::Repetition, 0.25),
    (Category::ExactMatch, 0.25),
    (Category::UnratedMatch, 0.6),
    (Category::HumanTranslated, 0.25),
    (Category::Untranslated, 1.0),
];
const DEFAULT_FUZZY_PAY: [(u8, f64); 3] = [(75, 0.8), (85, 0.6), (95, 0.4)];
/// Chinese, with its varieties that have their own subtag, and Japanese.
const CHARACTER_LANGUAGES: [&str; 6] = ["zh", "cmn", "yue", "wuu", "lzh", "ja"];
/// The ISO 4217 currencies whose minor unit is not a hundredth.
const ZERO_DECIMAL_CURRENCIES: &str =
    "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF";
const THREE_DECIMAL_CURRENCIES: &str = "BHD IQD JOD KWD LYD OMR TND";

/// A job has a language pair for which its rates have no price.
#[derive(Debug, thiserror::Error)]
#[error(
    "the rates have no `{key}` for {langs}; set it at the top of the file or in `[[languages]]`"
)]
pub struct MissingRateError {
    key: &'static str,
    langs: String,
}

/// The values that one table of a rates file sets.
#[derive(Clone, Debug, Default)]
pub(super) struct RateRule {
    pub source_lang: Option<Language>,
    pub target_lang: Option<Language>,
    pub word_rate: Option<f64>,
    pub character_rate: Option<f64>,
    pub pay: BTreeMap<Category, f64>,
    /// By the lowest match rate of each band.
    pub fuzzy_pay: Option<BTreeMap<u8, f64>>,
    pub bands: Option<EffortBands>,
}

/// The rates of all language pairs. The default has no prices.
#[derive(Clone, Debug, Default)]
pub struct Rates {
    pub(super) currency: Option<String>,
    /// From the least specific to the most specific.
    pub(super) rules: Vec<RateRule>,
}

/// The rates of one language pair.
#[derive(Clone, Debug)]
pub(super) struct LanguageRates {
    /// The full price of a word, or of a character if `is_per_character`.
    pub rate: Option<f64>,
    pub is_per_character: bool,
    pub bands: EffortBands,
    /// The pay of every row that has a key in a rates file, including the bands.
    pay: BTreeMap<Category, f64>,
}

impl RateRule {
    fn applies_to(&self, context: &Context) -> bool {
        [(&self.source_lang, &context.source_lang), (&self.target_lang, &context.target_lang)]
            .into_iter()
            .all(|(filter, language)| match filter {
                Some(filter) => language.as_ref().is_some_and(|tag| filter.includes_variant(tag)),
                None => true,
            })
    }
}

impl Rates {
    /// The exclusive upper limit of a price.
    pub const MAX_RATE: f64 = 1e6;

    /// The same `bands`, and the same price of a word or character, for every language pair.
    pub fn from_bands(bands: EffortBands, rate: Option<f64>) -> Self {
        let rule = RateRule {
            word_rate: rate,
            character_rate: rate,
            bands: Some(bands),
            ..RateRule::default()
        };
        Self { currency: None, rules: vec![rule] }
    }

    /// Returns the effort bands for the languages of `context`, or an error if they have no price.
    pub fn find_bands(&self, context: &Context) -> Result<EffortBands, MissingRateError> {
        Ok(self.find_language_rates(context)?.bands)
    }

    /// Returns the lowest match rate that may be in a fuzzy band.
    pub fn find_min_match_rate(&self) -> u8 {
        let [(default_rate, _), ..] = DEFAULT_FUZZY_PAY;
        let bands = self.rules.iter().flat_map(|rule| rule.fuzzy_pay.iter().flatten());
        bands.fold(default_rate, |min_rate, (&rate, _)| min_rate.min(rate))
    }

    pub(super) fn has_prices(&self) -> bool {
        self.rules.iter().any(|rule| rule.word_rate.or(rule.character_rate).is_some())
    }

    /// The number of decimals of an amount of money.
    pub(super) fn count_decimals(&self) -> usize {
        match self.currency.as_deref() {
            Some(currency) if ZERO_DECIMAL_CURRENCIES.contains(currency) => 0,
            Some(currency) if THREE_DECIMAL_CURRENCIES.contains(currency) => 3,
            _ => 2,
        }
    }

    pub(super) fn find_language_rates(
        &self,
        context: &Context,
    ) -> Result<LanguageRates, MissingRateError> {
        let rules = Vec::from_iter(self.rules.iter().filter(|rule| rule.applies_to(context)));
        let source_subtag = context.source_lang.as_ref().map(Language::get_primary_subtag);
        let is_per_character = source_subtag.is_some_and(|tag| CHARACTER_LANGUAGES.contains(&tag));
        let get_rate =
            |rule: &&RateRule| if is_per_character { rule.character_rate } else { rule.word_rate };
        let rate = rules.iter().rev().find_map(get_rate);
        if rate.is_none() && self.has_prices() {
            let langs = Some(format_langs(context)).filter(|langs| !langs.is_empty());
            return Err(MissingRateError {
                key: if is_per_character { "character_rate" } else { "rate" },
                langs: langs.unwrap_or("segments without languages".into()),
            });
        }

        let mut pay = BTreeMap::from(DEFAULT_PAY);
        pay.extend(rules.iter().flat_map(|rule| rule.pay.clone()));
        let fuzzy_pay = rules.iter().rev().find_map(|rule| rule.fuzzy_pay.clone());
        let mut max_rate = 99;
        for (min_rate, fraction) in fuzzy_pay.unwrap_or(DEFAULT_FUZZY_PAY.into()).into_iter().rev()
        {
            pay.insert(Category::Fuzzy { min_rate: Reverse(min_rate), max_rate }, fraction);
            max_rate = min_rate - 1;
        }
        let bands = rules.iter().rev().find_map(|rule| rule.bands.clone()).unwrap_or_default();
        for (index, band) in bands.as_slice().iter().enumerate() {
            pay.insert(Category::from_band(&bands, index), band.pay_fraction);
        }
        Ok(LanguageRates { rate, is_per_character, bands, pay })
    }
}

impl LanguageRates {
    /// The fraction of the full price that is paid for `category`.
    pub fn get_pay(&self, category: Category) -> f64 {
        match category {
            Category::Approved | Category::Undelivered => 0.0,
            Category::NotScored | Category::Unmatched => self.pay[&Category::Untranslated],
            _ => self.pay[&category],
        }
    }

    pub fn find_fuzzy_band(&self, match_rate: u8) -> Option<Category> {
        self.pay.keys().copied().find(
            |category| matches!(category, Category::Fuzzy { min_rate, .. } if min_rate.0 <= match_rate),
        )
    }

    /// The background color of `category` as 0xRRGGBB, if it is MT.
    pub fn find_color(&self, category: Category) -> Option<u32> {
        let is_category = |&index: &usize| Category::from_band(&self.bands, index) == category;
        let band_index = (0..self.bands.as_slice().len()).find(is_category);
        let band_color = band_index.map(|index| self.bands.get_color(index));
        band_color.or((category == Category::Approved).then_some(0x74c69d))
    }

    /// Iterates over the rows that are shown even if they are empty.
    pub fn iter_standard_categories(&self) -> impl Iterator<Item = Category> {
        let optional = [Category::Confirmed, Category::UnratedMatch, Category::HumanTranslated];
        self.pay.keys().copied().filter(move |category| !optional.contains(category))
    }
}
