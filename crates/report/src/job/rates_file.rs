//! Parses and validates a rates file.

use std::{collections::BTreeMap, ops::RangeInclusive, str::FromStr};

use editcast_record::{EffortBands, Language, LanguageError};
use serde::Deserialize;
use toml::Value;

use super::rates::{DEFAULT_PAY, RateRule, Rates};

/// An invalid rates file.
#[derive(Debug, thiserror::Error)]
pub enum RatesError {
    /// The TOML is malformed, or has an unknown key.
    #[error("{0}")]
    Syntax(#[from] toml::de::Error),
    /// A `source` or `target` is invalid.
    #[error(transparent)]
    Language(#[from] LanguageError),
    /// A value is out of range or of the wrong type.
    #[error("`{key}` is {value}; expected {expected}")]
    Value {
        /// The key.
        key: String,
        /// The value, in TOML syntax.
        value: String,
        /// The valid values.
        expected: &'static str,
    },
    /// A key of `pay` is not a row of the analysis.
    #[error("unknown key `pay.{0}`; expected mt, fuzzy, {keys}", keys = DEFAULT_PAY.map(|(category, _)| category.as_str()).join(", "))]
    UnknownPayKey(String),
    /// The file has no currency, and either has prices or is empty.
    #[error("`currency` is missing; set it at the top of the file, such as currency = \"EUR\"")]
    NoCurrency,
    /// The entry of `languages` with this 1-based number is invalid.
    #[error(
        "entry {0} of `[[languages]]` needs a `source` or `target` that no other entry has, and cannot have `currency` or `languages`"
    )]
    LanguageEntry(usize),
}

/// The top level of the file, or an entry of `languages`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RateTable {
    currency: Option<String>,
    source: Option<String>,
    target: Option<String>,
    rate: Option<Value>,
    character_rate: Option<Value>,
    #[serde(default)]
    pay: BTreeMap<String, Value>,
    #[serde(default)]
    languages: Vec<RateTable>,
}

fn create_value_error(key: &str, value: impl ToString, expected: &'static str) -> RatesError {
    RatesError::Value { key: key.into(), value: value.to_string(), expected }
}

/// Reads a TOML number, or a string with a decimal point or comma that may end in `suffix`.
fn parse_number(value: &Value, suffix: &str) -> Option<f64> {
    match value {
        Value::Integer(number) => Some(*number as f64),
        Value::Float(number) => Some(*number),
        // The comma of "1,200" may be a thousands separator.
        Value::String(text)
            if text
                .split_once(',')
                .is_some_and(|(units, digits)| units != "0" && digits.len() == 3) =>
        {
            None
        }
        Value::String(text) => text.trim_end_matches(suffix).trim().replace(',', ".").parse().ok(),
        _ => None,
    }
}

fn parse_rate(key: &str, value: Option<&Value>) -> Result<Option<f64>, RatesError> {
    let Some(value) = value else { return Ok(None) };
    let rate = parse_number(value, "").filter(|rate| (0.0..Rates::MAX_RATE).contains(rate));
    rate.map(Some).ok_or_else(|| create_value_error(key, value, "a price such as 0.12"))
}

/// Returns the percentage. One below 1 is almost certainly meant as a fraction, so it is an error.
fn parse_pay(key: &str, value: &Value) -> Result<f64, RatesError> {
    parse_number(value, "%")
        .filter(|percent| *percent == 0.0 || (1.0..=1000.0).contains(percent))
        .ok_or_else(|| {
            create_value_error(&format!("pay.{key}"), value, "a percentage of the rate, such as 25")
        })
}

/// Returns the pay in percent by band bound, which is an integer in `bounds`.
fn parse_bands(
    key: &str,
    value: &Value,
    bounds: RangeInclusive<u8>,
    expected: &'static str,
) -> Result<BTreeMap<u8, f64>, RatesError> {
    let create_error = || create_value_error(&format!("pay.{key}"), value, expected);
    let mut bands = BTreeMap::new();
    for (bound_text, pay) in value.as_table().ok_or_else(create_error)? {
        let bound = bound_text.parse().ok().filter(|bound| bounds.contains(bound));
        let percent = parse_pay(&format!("{key}.{bound_text}"), pay)?;
        bands.insert(bound.ok_or_else(create_error)?, percent);
    }
    Ok(bands)
}

fn parse_effort_bands(value: &Value) -> Result<EffortBands, RatesError> {
    const EXPECTED: &str = "1 to 20 bands by their highest HTER, such as { 10 = 40, 100 = 80 }";
    let bands = parse_bands("mt", value, 1..=100, EXPECTED)?;
    let pairs = Vec::from_iter(bands.iter().map(|(bound, percent)| format!("{bound}:{percent}")));
    pairs.join(",").parse().map_err(|_| create_value_error("pay.mt", value, EXPECTED))
}

impl RateTable {
    fn to_rule(&self) -> Result<RateRule, RatesError> {
        let mut rule = RateRule {
            source_lang: self.source.as_deref().map(str::parse).transpose()?,
            target_lang: self.target.as_deref().map(str::parse).transpose()?,
            word_rate: parse_rate("rate", self.rate.as_ref())?,
            character_rate: parse_rate("character_rate", self.character_rate.as_ref())?,
            ..RateRule::default()
        };
        for (key, value) in &self.pay {
            if key == "mt" {
                rule.bands = Some(parse_effort_bands(value)?);
            } else if key == "fuzzy" {
                let expected =
                    "bands by their lowest match rate from 50 to 99, such as { 95 = 40, 75 = 80 }";
                let bands = parse_bands(key, value, 50..=99, expected)?.into_iter();
                rule.fuzzy_pay =
                    Some(bands.map(|(rate, percent)| (rate, percent / 100.0)).collect());
            } else {
                let (category, _) = DEFAULT_PAY
                    .into_iter()
                    .find(|(category, _)| category.as_str() == key)
                    .ok_or_else(|| RatesError::UnknownPayKey(key.clone()))?;
                rule.pay.insert(category, parse_pay(key, value)? / 100.0);
            }
        }
        Ok(rule)
    }
}

/// Orders rules by the number of languages that they name, then by the subtags of the target.
fn compute_specificity(rule: &RateRule) -> [usize; 3] {
    let count_subtags = |language: &Option<Language>| {
        language.as_ref().map_or(0, |language| language.as_str().split('-').count())
    };
    let language_count = rule.source_lang.iter().chain(&rule.target_lang).count();
    [language_count, count_subtags(&rule.target_lang), count_subtags(&rule.source_lang)]
}

impl FromStr for Rates {
    type Err = RatesError;

    /// Parses the text of a rates file.
    fn from_str(text: &str) -> Result<Self, RatesError> {
        let table: RateTable = toml::from_str(text)?;
        let mut rules = vec![table.to_rule()?];
        for (entry, entry_number) in table.languages.iter().zip(1..) {
            let rule = entry.to_rule()?;
            let is_duplicate = rules.iter().any(|other| {
                other.source_lang == rule.source_lang && other.target_lang == rule.target_lang
            });
            if is_duplicate || entry.currency.is_some() || !entry.languages.is_empty() {
                return Err(RatesError::LanguageEntry(entry_number));
            }
            rules.push(rule);
        }
        rules.sort_by_key(compute_specificity);

        let rates = Self { currency: table.currency.map(|code| code.trim().to_uppercase()), rules };
        let is_empty = table.pay.is_empty() && table.languages.is_empty();
        match &rates.currency {
            Some(code)
                if code.len() != 3 || !code.bytes().all(|byte| byte.is_ascii_uppercase()) =>
            {
                Err(create_value_error("currency", format!("{code:?}"), "a code such as \"EUR\""))
            }
            None if rates.has_prices() || is_empty => Err(RatesError::NoCurrency),
            _ => Ok(rates),
        }
    }
}

#[cfg(test)]
mod tests {
    use editcast_record::{Context, parse_language_pair};

    use super::*;
    use crate::job::{category::Category, rates::LanguageRates};

    fn find_rates(text: &str, langs: &str) -> Result<LanguageRates, String> {
        let (source, target) = parse_language_pair(langs).unwrap();
        let context =
            Context { source_lang: Some(source), target_lang: Some(target), ..Context::default() };
        let rates: Rates = text.parse().map_err(|error: RatesError| error.to_string())?;
        rates.find_language_rates(&context).map_err(|error| error.to_string())
    }

    #[test]
    fn most_specific_entry_sets_each_value() {
        let text = r#"
            currency = "eur"
            rate = "0,1"
            character_rate = 0.05
            pay.exact = "20%"
            languages = [
                { target = "fr_CA", rate = 0.3 },
                { target = "FR", rate = 0.2, pay.exact = 30 },
                { source = "de", target = "fr", rate = 0.4 },
            ]"#;
        for (langs, expected_rate, expected_pay) in [
            ("en-it", 0.1, 0.2),
            ("en-fr-FR", 0.2, 0.3),
            ("en-fr-CA", 0.3, 0.3),
            ("de-fr-CA", 0.4, 0.3),
            ("zh-TW:fr", 0.05, 0.3),
        ] {
            let rates = find_rates(text, langs).unwrap();
            assert_eq!(rates.rate, Some(expected_rate), "{langs}");
            assert_eq!(rates.get_pay(Category::ExactMatch), expected_pay, "{langs}");
        }
    }

    #[test]
    fn invalid_file_has_error_that_names_the_key() {
        for (text, expected) in [
            ("", "`currency` is missing"),
            ("rate = 0.1", "`currency` is missing"),
            ("currency = '€'", "`currency` is \"€\""),
            ("rate = -1", "`rate` is -1"),
            ("rate = nan", "`rate` is nan"),
            ("rate = '1,200'", "`rate` is \"1,200\""),
            ("price = 1", "unknown field `price`"),
            ("pay.exact = 0.25", "`pay.exact` is 0.25"),
            ("pay.reps = 25", "unknown key `pay.reps`"),
            ("pay.fuzzy = { 100 = 20 }", "`pay.fuzzy` is"),
            ("pay.mt = {}", "`pay.mt` is"),
            ("[[languages]]\nrate = 1", "entry 1 of"),
            ("languages = [{ target = 'de' }, { target = 'DE' }]", "entry 2 of"),
            ("currency = 'EUR'\nrate = 0.1", "no `character_rate` for ja-en"),
        ] {
            let error = find_rates(text, "ja-en").unwrap_err();
            assert!(error.contains(expected), "{text}: {error}");
        }
    }
}
