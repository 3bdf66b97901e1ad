//! The language pairs that a glossary has terms for.

use std::collections::HashSet;

use editcast_record::{Context, Language};

use super::GlossaryTerm;

/// Whether a term in `language` applies to a text in `requested_language`. `None` is any language.
pub(super) fn is_language_compatible(
    language: &Option<Language>,
    requested_language: &Option<Language>,
) -> bool {
    language.as_ref().zip(requested_language.as_ref()).is_none_or(
        |(language, requested_language)| {
            language.get_primary_subtag() == requested_language.get_primary_subtag()
        },
    )
}

/// The source and target languages for which at least one concept has a term and its translation.
#[derive(Clone, Debug)]
pub struct GlossaryLanguages {
    /// The glossary's name, for messages.
    pub name: String,
    pairs: HashSet<[Option<Language>; 2]>,
}

impl GlossaryLanguages {
    pub(super) fn new(name: &str, concepts: &[[Vec<GlossaryTerm>; 2]]) -> Self {
        // Most concepts have the same languages, so this avoids a quadratic cost for each.
        let language_lists: HashSet<[Vec<_>; 2]> =
            HashSet::from_iter(concepts.iter().map(|sides| {
                sides.each_ref().map(|terms| terms.iter().map(|(language, _)| language).collect())
            }));
        let mut pairs = HashSet::new();
        for [sources, targets] in &language_lists {
            for &source in sources {
                let targets =
                    targets.iter().filter(|&&target| target.is_none() || target != source);
                pairs.extend(targets.map(|&target| [source.clone(), target.clone()]));
            }
        }
        Self { name: name.into(), pairs }
    }

    /// Whether no term has a translation.
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// Whether a term in the source language of `context` has a translation in its target language.
    pub fn supports_context(&self, context: &Context) -> bool {
        self.pairs.iter().any(|[source, target]| {
            is_language_compatible(source, &context.source_lang)
                && is_language_compatible(target, &context.target_lang)
        })
    }

    /// Returns the sorted tags of the languages that the glossary names.
    pub fn list_tags(&self) -> Vec<&str> {
        let mut tags = Vec::from_iter(self.pairs.iter().flatten().flatten().map(Language::as_str));
        tags.sort_unstable();
        tags.dedup();
        tags
    }
}
