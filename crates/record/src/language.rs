//! Canonical BCP 47 language tags.

use std::{fmt, str::FromStr};

use icu_locale::{Locale, LocaleCanonicalizer};
use serde::{Deserialize, Serialize};

/// A language tag in canonical form: `DE_de` becomes `de-DE`, and `iw` becomes `he`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Language(String);

/// An invalid language tag or language pair.
#[derive(Debug, thiserror::Error)]
pub enum LanguageError {
    /// Not a BCP 47 tag.
    #[error("{0:?} is not a language tag; write one such as de or pt-BR")]
    Tag(String),
    /// Not two tags, or ambiguous about where the first tag ends.
    #[error("{0:?} is not an unambiguous language pair; write en-de, or en-US:pt-BR with a colon")]
    Pair(String),
}

impl Language {
    /// The whole tag, such as `pt-BR`.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns the language without its script or region, such as `pt`.
    pub fn get_primary_subtag(&self) -> &str {
        self.0.split_once('-').map_or(&self.0, |(subtag, _)| subtag)
    }

    /// Whether `other` is this language or a variant of it: `pt` includes `pt-BR`.
    pub fn includes_variant(&self, other: &Language) -> bool {
        other
            .0
            .strip_prefix(&self.0)
            .is_some_and(|remainder| remainder.is_empty() || remainder.starts_with('-'))
    }
}

impl FromStr for Language {
    type Err = LanguageError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut locale: Locale =
            convert_to_bcp47(text.trim()).parse().map_err(|_| LanguageError::Tag(text.into()))?;
        LocaleCanonicalizer::new_common().canonicalize(&mut locale);
        Ok(Self(locale.id.to_string()))
    }
}

/// Rewrites the locale names of POSIX (`sr_RS@latin`), Android (`pt-rBR`, `b+sr+Latn`) and .NET
/// (`zh-CHS`) as BCP 47 tags.
fn convert_to_bcp47(name: &str) -> String {
    let name = name.strip_prefix("b+").unwrap_or(name);
    let (name, modifier) = name.split_once('@').unwrap_or((name, ""));
    let mut subtags = Vec::from_iter(name.split(['-', '_', '+']));
    for subtag in &mut subtags[1..] {
        *subtag = match subtag.as_bytes() {
            [b'r', b'A'..=b'Z', b'A'..=b'Z'] => &subtag[1..],
            b"CHS" => "Hans",
            b"CHT" => "Hant",
            _ => subtag,
        };
    }
    match modifier {
        "latin" | "Latn" | "ijekavianlatin" => subtags.insert(1, "Latn"),
        "cyrillic" | "Cyrl" => subtags.insert(1, "Cyrl"),
        "valencia" => subtags.push(modifier),
        // Other modifiers, such as `euro` and `formal`, have no subtag.
        _ => {}
    }
    subtags.join("-")
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Parses a source and a target language from `en-de`, `en-pt-BR` or `en-US:pt-BR`.
pub fn parse_language_pair(text: &str) -> Result<(Language, Language), LanguageError> {
    if let Some((source, target)) = text.split_once([':', ',', '>']) {
        return Ok((source.parse()?, target.parse()?));
    }
    let hyphen_offsets: Vec<usize> = text.match_indices('-').map(|(offset, _)| offset).collect();
    // Only letter case distinguishes a language (de) from a region (DE), except in an all-uppercase
    // pair.
    let is_pair_separator = |&&offset: &&usize| {
        hyphen_offsets.len() == 1
            && text.starts_with(|character: char| character.is_ascii_uppercase())
            || text[offset + 1..].starts_with(|character: char| character.is_ascii_lowercase())
    };
    match hyphen_offsets.iter().filter(is_pair_separator).collect::<Vec<_>>()[..] {
        [&offset] => Ok((text[..offset].parse()?, text[offset + 1..].parse()?)),
        _ => Err(LanguageError::Pair(text.into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_language(text: &str) -> Language {
        text.parse().unwrap()
    }

    #[test]
    fn tags_are_canonical() {
        for (input, expected_tag) in
            [("de-de", "de-DE"), (" DE_de", "de-DE"), ("iw", "he"), ("deu", "de")]
        {
            assert_eq!(parse_language(input).as_str(), expected_tag);
        }
        assert_eq!(parse_language("zh-hant-tw").get_primary_subtag(), "zh");
        assert!("German".parse::<Language>().is_err());
    }

    #[test]
    fn parses_locale_names_of_other_platforms() {
        for (input, expected_tag) in [
            ("sr@latin", "sr-Latn"),
            ("sr_RS@latin", "sr-Latn-RS"),
            ("ca@valencia", "ca-valencia"),
            ("de_DE@euro", "de-DE"),
            ("zh_Hans", "zh-Hans"),
            ("zh-CHT", "zh-Hant"),
            ("pt-rBR", "pt-BR"),
            ("b+sr+Latn", "sr-Latn"),
        ] {
            assert_eq!(parse_language(input).as_str(), expected_tag);
        }
    }

    #[test]
    fn language_includes_only_its_variants() {
        assert!(parse_language("pt").includes_variant(&parse_language("pt-BR")));
        assert!(!parse_language("pt-BR").includes_variant(&parse_language("pt")));
        assert!(!parse_language("fi").includes_variant(&parse_language("fil")));
    }

    #[test]
    fn parses_only_unambiguous_language_pairs() {
        for (input, source, target) in [
            ("EN-DE", "en", "de"),
            ("en-pt-BR", "en", "pt-BR"),
            ("en_US-de_DE", "en-US", "de-DE"),
            ("en-US-zh-Hant", "en-US", "zh-Hant"),
            ("en-us:de-de", "en-US", "de-DE"),
        ] {
            assert_eq!(
                parse_language_pair(input).unwrap(),
                (parse_language(source), parse_language(target))
            );
        }
        assert!(parse_language_pair("en-us-de").is_err());
        assert!(parse_language_pair("en").is_err());
        assert!(parse_language_pair("pt-BR").is_err());
    }
}
