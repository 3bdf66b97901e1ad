//! CLDR plural rules, and the pairing of a translated plural form with its source form.
//!
//! A form is represented by the sample numbers that select it. This covers CLDR categories, exact
//! selectors such as `=0`, and gettext's plural expressions alike.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Arc, LazyLock, PoisonError, RwLock},
};

use icu_locale::LanguageIdentifier;
use icu_plurals::{PluralCategory, PluralRuleType};

use crate::{Language, PluralForm};

/// CLDR's rules depend on `n % 100` at most, except for the categories of millions.
const MAX_SMALL_SAMPLE: u32 = 125;

/// The languages whose only cardinal category is `other`. ICU4X returns the same rules for a
/// language that it has no data for, so the two cases need this list to be distinguished.
const SINGLE_CATEGORY_LANGUAGES: [&str; 20] = [
    "bo", "dz", "id", "ig", "ja", "jv", "kea", "km", "ko", "lo", "ms", "my", "sah", "su", "th",
    "to", "wo", "yo", "yue", "zh",
];

/// The languages that have the category `one` but do not inflect a noun after a numeral, so that
/// `other` alone is correct.
const UNINFLECTED_COUNT_LANGUAGES: [&str; 10] =
    ["az", "fa", "hu", "ka", "kk", "ky", "mn", "tr", "uz", "vi"];

/// Whether a number is a quantity (3 files) or a rank (3rd file).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PluralType {
    /// A quantity.
    Cardinal,
    /// A rank.
    Ordinal,
}

/// The key of one plural form: an exact number or a CLDR category.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PluralSelector {
    /// One number, such as ICU's `=0`.
    Exact(u32),
    /// The category `zero`.
    Zero,
    /// The category `one`.
    One,
    /// The category `two`.
    Two,
    /// The category `few`.
    Few,
    /// The category `many`.
    Many,
    /// The category `other`, which is also the fallback.
    Other,
}

impl PluralSelector {
    const CATEGORIES: [(Self, &str); 6] = [
        (Self::Zero, "zero"),
        (Self::One, "one"),
        (Self::Two, "two"),
        (Self::Few, "few"),
        (Self::Many, "many"),
        (Self::Other, "other"),
    ];

    /// Parses a category name, or an integer with an optional `=` before it.
    pub fn parse(key: &str) -> Option<Self> {
        match Self::CATEGORIES.iter().find(|(_, name)| *name == key) {
            Some((category, _)) => Some(*category),
            None => key.strip_prefix('=').unwrap_or(key).parse().ok().map(Self::Exact),
        }
    }

    fn from_category(category: PluralCategory) -> Self {
        match category {
            PluralCategory::Zero => Self::Zero,
            PluralCategory::One => Self::One,
            PluralCategory::Two => Self::Two,
            PluralCategory::Few => Self::Few,
            PluralCategory::Many => Self::Many,
            PluralCategory::Other => Self::Other,
        }
    }
}

impl fmt::Display for PluralSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Exact(number) = self {
            return write!(f, "={number}");
        }
        let mut entries = Self::CATEGORIES.iter().filter(|(category, _)| category == self);
        entries.try_for_each(|(_, name)| f.write_str(name))
    }
}

/// Yields the numbers that represent plural forms. Evaluate a gettext plural expression on them to
/// get the `numbers` of each `msgstr`.
pub fn iter_plural_samples() -> impl Iterator<Item = u32> {
    (0..=MAX_SMALL_SAMPLE).chain([1_000_000, 2_000_000])
}

impl PluralForm {
    /// Classifies the form that `numbers` select. An empty slice denotes a form for fractions.
    ///
    /// A form for 0 and 1, such as French `one`, counts as a single number, as in `msgfmt --check`.
    pub fn from_numbers(numbers: &[u32]) -> Self {
        match numbers {
            [_] | [0, 1] => Self::SingleNumber,
            _ => Self::SeveralNumbers,
        }
    }
}

/// The plural rules of one language.
#[derive(Debug, Default)]
pub struct PluralRules {
    /// Empty if the language is unknown.
    categories: Vec<PluralSelector>,
    /// The category of each number up to [`MAX_SMALL_SAMPLE`].
    small_number_categories: Vec<PluralSelector>,
    million_category: Option<PluralSelector>,
    /// A category that `other` replaces correctly.
    optional_category: Option<PluralSelector>,
}

type RuleCache = BTreeMap<(String, PluralType), Arc<PluralRules>>;

impl PluralRules {
    /// Returns the cached rules of `language`. For an unknown language, no category is required or
    /// unused, and `zero`, `one` and `two` are selected by 0, 1 and 2.
    pub fn load(language: Option<&Language>, plural_type: PluralType) -> Arc<Self> {
        static CACHE: RwLock<RuleCache> = RwLock::new(BTreeMap::new());
        static UNKNOWN: LazyLock<Arc<PluralRules>> = LazyLock::new(Arc::default);
        // Only Portuguese has regional rules. Dropping other subtags bounds the cache.
        let tag = match language {
            Some(language) if language.as_str() == "pt-PT" => "pt-PT",
            Some(language) => language.get_primary_subtag(),
            None => return UNKNOWN.clone(),
        };
        let key = (tag.to_owned(), plural_type);
        if let Some(rules) = CACHE.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return rules.clone();
        }
        let Some(rules) = Self::from_cldr(tag, plural_type) else { return UNKNOWN.clone() };
        let mut cache = CACHE.write().unwrap_or_else(PoisonError::into_inner);
        cache.entry(key).or_insert(Arc::new(rules)).clone()
    }

    fn from_cldr(tag: &str, plural_type: PluralType) -> Option<Self> {
        let identifier: LanguageIdentifier = tag.parse().ok()?;
        let load_rules = |rule_type: PluralRuleType| {
            icu_plurals::PluralRules::try_new((&identifier).into(), rule_type.into()).ok()
        };
        let is_known = load_rules(PluralRuleType::Cardinal)?.categories().count() > 1
            || SINGLE_CATEGORY_LANGUAGES.contains(&tag);
        let rules = load_rules(match plural_type {
            PluralType::Cardinal => PluralRuleType::Cardinal,
            PluralType::Ordinal => PluralRuleType::Ordinal,
        })?;
        let get_category = |number: u32| PluralSelector::from_category(rules.category_for(number));
        is_known.then(|| Self {
            categories: rules.categories().map(PluralSelector::from_category).collect(),
            small_number_categories: (0..=MAX_SMALL_SAMPLE).map(get_category).collect(),
            million_category: Some(get_category(1_000_000)),
            optional_category: match tag {
                // Only a few Hebrew nouns have a dual, and the plural is correct for them too.
                "he" => Some(PluralSelector::Two),
                _ => UNINFLECTED_COUNT_LANGUAGES.contains(&tag).then_some(PluralSelector::One),
            },
        })
    }

    /// Returns the language's categories in CLDR's order, or none if the language is unknown.
    pub fn categories(&self) -> &[PluralSelector] {
        &self.categories
    }

    /// Whether `selector` is a category that the language does not have.
    pub fn is_unused(&self, selector: PluralSelector) -> bool {
        !matches!(selector, PluralSelector::Exact(_))
            && !self.categories.is_empty()
            && !self.categories.contains(&selector)
    }

    /// Returns the categories that small integers select but `selectors` has no form for.
    ///
    /// Categories for fractions or millions only, such as Russian `other` and French `many`, are
    /// optional. So is a category whose numbers have exact selectors: `=1` replaces German `one`.
    pub fn find_missing_categories(&self, selectors: &[PluralSelector]) -> Vec<PluralSelector> {
        let is_missing = |category: &PluralSelector| {
            let is_singular = *category == PluralSelector::One;
            !selectors.contains(category)
                && self.optional_category != Some(*category)
                && (0..).zip(&self.small_number_categories).any(|(number, selected)| {
                    // French `one` includes 0, but `=1` with `other` is customary.
                    selected == category
                        && !(is_singular && number == 0)
                        && !selectors.contains(&PluralSelector::Exact(number))
                })
        };
        self.categories.iter().copied().filter(is_missing).collect()
    }

    /// Returns the index of the selector that `number` selects.
    fn select_form(&self, selectors: &[PluralSelector], number: u32) -> Option<usize> {
        use PluralSelector::{Exact, One, Other, Two, Zero};
        let find_index = |expected| selectors.iter().position(|selector| *selector == expected);
        // Rails, i18next and Apple select `zero` for 0 in every language.
        let literal_category = [Zero, One, Two].get(number as usize).copied();
        let category = match number {
            1_000_000.. if number.is_multiple_of(1_000_000) => self.million_category,
            ..=MAX_SMALL_SAMPLE => self.small_number_categories.get(number as usize).copied(),
            _ => self.small_number_categories.get(number as usize % 100).copied(),
        };
        find_index(Exact(number))
            .or_else(|| find_index(literal_category.filter(|key| !self.categories.contains(key))?))
            .or_else(|| find_index(category?))
            .or_else(|| find_index(Other))
    }

    /// Returns the sample numbers that select `selectors[form_index]`, in ascending order.
    pub fn collect_numbers(&self, selectors: &[PluralSelector], form_index: usize) -> Vec<u32> {
        if let Some(PluralSelector::Exact(number)) = selectors.get(form_index) {
            return vec![*number];
        }
        let is_selected = |number: &u32| self.select_form(selectors, *number) == Some(form_index);
        let numbers = Vec::from_iter(iter_plural_samples().filter(is_selected));
        // A `one` that `=1` makes unreachable is still written for 1.
        if numbers.is_empty() && selectors.get(form_index) == Some(&PluralSelector::One) {
            return vec![1];
        }
        numbers
    }

    /// Returns the index of the source form for a translated form that `numbers` select. `self` has
    /// the source language's rules. Returns `None` only if `source_selectors` is empty.
    ///
    /// The result is the form that most of `numbers` select, except that a singular, such as Russian
    /// `one` (1, 21, 31…), is paired with the form for 1.
    pub fn select_source_form(
        &self,
        source_selectors: &[PluralSelector],
        numbers: &[u32],
    ) -> Option<usize> {
        let is_singular = numbers.contains(&1) && !numbers.contains(&2);
        let mut vote_counts = vec![0_usize; source_selectors.len()];
        for &number in if is_singular { &[1] } else { numbers } {
            if let Some(index) = self.select_form(source_selectors, number) {
                vote_counts[index] += 1;
            }
        }
        (0..source_selectors.len())
            .max_by_key(|&index| (vote_counts[index], source_selectors[index]))
    }

    /// Like [`Self::select_source_form`], given the text of each source form. A singular for several
    /// numbers must show the count, so it is paired with the plural if only that has a placeholder
    /// for the count: Russian `one` translates "%d files", not "One file".
    pub fn select_source_text(
        &self,
        source_selectors: &[PluralSelector],
        source_texts: &[&str],
        numbers: &[u32],
    ) -> Option<usize> {
        let index = self.select_source_form(source_selectors, numbers)?;
        if !numbers.contains(&1) || PluralForm::from_numbers(numbers) == PluralForm::SingleNumber {
            return Some(index);
        }
        let larger_numbers = &numbers[numbers.partition_point(|&number| number <= 1)..];
        let plural_index = self.select_source_form(source_selectors, larger_numbers)?;
        let count_sigils = |index: usize| {
            source_texts.get(index).map_or(0, |text| text.matches(['%', '{', '#', '$']).count())
        };
        Some(if count_sigils(plural_index) > count_sigils(index) { plural_index } else { index })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load_rules(tag: &str, plural_type: PluralType) -> Arc<PluralRules> {
        PluralRules::load(Some(&tag.parse().unwrap()), plural_type)
    }

    fn parse_selectors(keys: &str) -> Vec<PluralSelector> {
        keys.split_whitespace().map(|key| PluralSelector::parse(key).unwrap()).collect()
    }

    #[test]
    fn requires_only_categories_of_small_integers() {
        for (tag, keys, expected) in [
            ("ru", "one other", "few many"),
            ("ru", "one few many", ""),
            ("ru", "=1 few many other", "one"),
            ("de-AT", "=1 other", ""),
            ("de", "other", "one"),
            ("fr", "=1 other", ""),
            ("cs", "one few other", ""),
            ("ar", "one other", "zero two few many"),
            ("vi", "other", ""),
            ("he", "one other", ""),
            ("zh-Hant", "other", ""),
            ("tlh", "other", ""),
        ] {
            let rules = load_rules(tag, PluralType::Cardinal);
            let missing = rules.find_missing_categories(&parse_selectors(keys));
            assert_eq!(missing, parse_selectors(expected), "{tag}: {keys}");
        }
        let ordinal_rules = load_rules("en", PluralType::Ordinal);
        assert_eq!(ordinal_rules.categories(), parse_selectors("one two few other"));
    }

    #[test]
    fn singular_for_several_numbers_needs_source_with_count() {
        let rules = load_rules("en", PluralType::Cardinal);
        let selectors = parse_selectors("one other");
        let select = |texts, numbers| rules.select_source_text(&selectors, texts, numbers);
        assert_eq!(select(&["One file", "%d files"], &[1, 21, 31]), Some(1));
        assert_eq!(select(&["%d file", "%d files"], &[1, 21, 31]), Some(0));
        assert_eq!(select(&["One file", "%d files"], &[1]), Some(0));
    }

    #[test]
    fn unknown_language_has_no_unused_category() {
        assert!(load_rules("ja", PluralType::Cardinal).is_unused(PluralSelector::One));
        assert!(!load_rules("tlh", PluralType::Cardinal).is_unused(PluralSelector::One));
    }

    #[test]
    fn pairs_each_form_with_source_form_of_its_numbers() {
        use PluralForm::{SeveralNumbers, SingleNumber};
        let source_selectors = parse_selectors("zero one other");
        let source_rules = load_rules("en", PluralType::Cardinal);
        for (tag, keys, form_index, expected_key, expected_form) in [
            ("de", "one other", 0, "one", SingleNumber),
            ("de", "=0 one other", 0, "zero", SingleNumber),
            ("fr", "one many other", 0, "one", SingleNumber),
            ("fr", "one many other", 1, "other", SeveralNumbers),
            ("ru", "one few many other", 0, "one", SeveralNumbers),
            ("ru", "one few many other", 2, "other", SeveralNumbers),
            ("ru", "one few many other", 3, "other", SeveralNumbers),
            ("ar", "zero one two other", 2, "other", SingleNumber),
            ("ja", "other", 0, "other", SeveralNumbers),
            ("tlh", "one other", 0, "one", SingleNumber),
        ] {
            let rules = load_rules(tag, PluralType::Cardinal);
            let numbers = rules.collect_numbers(&parse_selectors(keys), form_index);
            let index = source_rules.select_source_form(&source_selectors, &numbers).unwrap();
            assert_eq!(source_selectors[index].to_string(), expected_key, "{tag}: {form_index}");
            assert_eq!(PluralForm::from_numbers(&numbers), expected_form, "{tag}: {form_index}");
        }
    }
}
