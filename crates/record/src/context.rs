//! The metadata of a segment: languages, job, domain, engine, translator and document.

use std::{borrow::Cow, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::Language;

/// The metadata of a segment. Every field is optional, and new values may appear at any time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    /// The source language.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_lang: Option<Language>,
    /// The target language.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target_lang: Option<Language>,
    /// The translation job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    /// The subject matter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    /// The MT system.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<String>,
    /// The post-editor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub translator: Option<String>,
    /// The document that the segment is from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub document: Option<String>,
}

/// A context field by which segments can be grouped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum ContextField {
    /// The language pair without regions, such as `en-pt`.
    Langs,
    /// The language pair with its regions, such as `en:pt-BR`; absent if neither language has one.
    Locales,
    /// See [`Context::job`].
    Job,
    /// See [`Context::domain`].
    Domain,
    /// See [`Context::engine`].
    Engine,
    /// See [`Context::translator`].
    Translator,
    /// See [`Context::document`].
    Document,
}

impl ContextField {
    /// Every field, in the order of its discriminant.
    pub const ALL: [ContextField; 7] = [
        ContextField::Langs,
        ContextField::Locales,
        ContextField::Job,
        ContextField::Domain,
        ContextField::Engine,
        ContextField::Translator,
        ContextField::Document,
    ];

    /// The name that options and reports use.
    pub fn as_str(self) -> &'static str {
        match self {
            ContextField::Langs => "langs",
            ContextField::Locales => "locales",
            ContextField::Job => "job",
            ContextField::Domain => "domain",
            ContextField::Engine => "engine",
            ContextField::Translator => "translator",
            ContextField::Document => "document",
        }
    }
}

impl FromStr for ContextField {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let matching_field =
            Self::ALL.into_iter().find(|field| field.as_str().eq_ignore_ascii_case(name.trim()));
        matching_field
            .ok_or_else(|| format!("expected one of {}", Self::ALL.map(Self::as_str).join(", ")))
    }
}

impl fmt::Display for ContextField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Context {
    /// Returns the value of `field`.
    pub fn get(&self, field: ContextField) -> Option<Cow<'_, str>> {
        let value = match field {
            ContextField::Langs => {
                return self
                    .format_language_pair(Language::get_primary_subtag, "-")
                    .map(Cow::Owned);
            }
            ContextField::Locales => {
                let has_region = self
                    .get_languages()
                    .into_iter()
                    .flatten()
                    .any(|language| language.as_str() != language.get_primary_subtag());
                if !has_region {
                    return None;
                }
                return self.format_language_pair(Language::as_str, ":").map(Cow::Owned);
            }
            ContextField::Job => &self.job,
            ContextField::Domain => &self.domain,
            ContextField::Engine => &self.engine,
            ContextField::Translator => &self.translator,
            ContextField::Document => &self.document,
        };
        value.as_deref().map(Cow::Borrowed)
    }

    /// Iterates over the fields that are set, with their values.
    pub fn iter_values(&self) -> impl Iterator<Item = (ContextField, Cow<'_, str>)> {
        ContextField::ALL.into_iter().filter_map(|field| Some((field, self.get(field)?)))
    }

    /// Whether `other` matches every field that is set in `self`. A language matches its regional
    /// variants.
    pub fn matches_context(&self, other: &Context) -> bool {
        let has_matching_languages =
            self.get_languages().into_iter().zip(other.get_languages()).all(|pair| match pair {
                (Some(filter_language), Some(other_language)) => {
                    filter_language.includes_variant(other_language)
                }
                (filter_language, _) => filter_language.is_none(),
            });
        has_matching_languages
            && self
                .iter_values()
                .filter(|(field, _)| !matches!(field, ContextField::Langs | ContextField::Locales))
                .all(|(field, value)| other.get(field) == Some(value))
    }

    fn get_languages(&self) -> [Option<&Language>; 2] {
        [self.source_lang.as_ref(), self.target_lang.as_ref()]
    }

    fn format_language_pair(
        &self,
        format_language: fn(&Language) -> &str,
        separator: &str,
    ) -> Option<String> {
        let languages = self.get_languages();
        // `und` is BCP 47's tag for an undetermined language.
        (languages != [None, None]).then(|| {
            languages.map(|language| language.map_or("und", format_language)).join(separator)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_context(target: &str) -> Context {
        Context {
            source_lang: "en".parse().ok(),
            target_lang: target.parse().ok(),
            ..<_>::default()
        }
    }

    #[test]
    fn region_changes_locales_but_not_langs() {
        let base_context = create_context("pt");
        let regional_context = create_context("pt-br");
        assert_eq!(
            base_context.get(ContextField::Langs),
            regional_context.get(ContextField::Langs)
        );
        assert_eq!(base_context.get(ContextField::Locales), None);
        assert_eq!(regional_context.get(ContextField::Locales).unwrap(), "en:pt-BR");
    }

    #[test]
    fn match_requires_every_set_field() {
        let segment_context = Context { job: Some("a".into()), ..create_context("pt-BR") };
        assert!(create_context("pt").matches_context(&segment_context));
        assert!(!create_context("pt-PT").matches_context(&segment_context));
        assert!(
            !Context { job: Some("b".into()), ..create_context("pt") }
                .matches_context(&segment_context)
        );
        assert!(
            !Context { engine: Some("a".into()), ..<_>::default() }
                .matches_context(&segment_context)
        );
    }
}
