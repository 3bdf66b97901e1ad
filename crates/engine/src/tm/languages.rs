//! Decides which language pairs of a job a unit of a memory is a translation for.

use std::collections::HashMap;

use editcast_formats::{MemoryUnit, MemoryVariant};
use editcast_record::Language;
use editcast_tm::ScopeSet;
use icu_locale::{LanguageIdentifier, LocaleExpander};

/// The languages of a query. `None` matches every language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct LanguagePair<'a> {
    pub source: Option<&'a Language>,
    pub target: Option<&'a Language>,
}

impl LanguagePair<'_> {
    /// Formats the pair as `en-US:de-DE`, with `?` for an unknown language.
    pub fn format_tags(self) -> String {
        [self.source, self.target].map(|language| language.map_or("?", Language::as_str)).join(":")
    }
}

/// Whether a translation into `actual` is one into `requested`: the language and the script are
/// the same, and so is the region if both have one.
fn is_same_target(actual: &Language, requested: &Language) -> bool {
    let [Ok(mut actual), Ok(mut requested)] =
        [actual, requested].map(|language| language.as_str().parse::<LanguageIdentifier>())
    else {
        return actual == requested;
    };
    let has_same_region =
        actual.region.zip(requested.region).is_none_or(|(left, right)| left == right);
    // Adds the script that the tag implies: `zh-TW` is Traditional Chinese, and `zh` Simplified.
    let expander = LocaleExpander::new_common();
    expander.maximize(&mut actual);
    expander.maximize(&mut requested);
    has_same_region && actual.language == requested.language && actual.script == requested.script
}

/// The pairs for which one language can be the source and the target. Bit `i` is pair `i`.
#[derive(Clone, Copy, Default)]
struct LanguageScopes {
    as_source: ScopeSet,
    as_target: ScopeSet,
}

/// Assigns the variants of units to language pairs.
pub(super) struct ScopeResolver<'a> {
    pairs: &'a [LanguagePair<'a>],
    /// The pairs whose source language is unknown. Only a unit's first variant is their source.
    unknown_source_scopes: ScopeSet,
    scopes_by_language: HashMap<Option<Language>, LanguageScopes>,
}

fn select_scopes(pairs: &[LanguagePair], is_selected: impl Fn(&LanguagePair) -> bool) -> ScopeSet {
    let selected_pairs = pairs.iter().enumerate().filter(|(_, pair)| is_selected(pair));
    selected_pairs.fold(0, |scopes, (index, _)| scopes | 1 << index)
}

impl<'a> ScopeResolver<'a> {
    pub fn new(pairs: &'a [LanguagePair<'a>]) -> Self {
        let unknown_source_scopes = select_scopes(pairs, |pair| pair.source.is_none());
        Self { pairs, unknown_source_scopes, scopes_by_language: HashMap::new() }
    }

    /// Returns the languages of the variants seen so far.
    pub fn into_languages(self) -> impl Iterator<Item = Option<Language>> {
        self.scopes_by_language.into_keys()
    }

    fn get_language_scopes(&mut self, language: &Option<Language>) -> LanguageScopes {
        if let Some(&scopes) = self.scopes_by_language.get(language) {
            return scopes;
        }
        let scopes = LanguageScopes {
            // The source's region is ignored: what differs between regions lowers the match rate.
            as_source: select_scopes(self.pairs, |pair| {
                language.as_ref().zip(pair.source).is_none_or(|(actual, requested)| {
                    actual.get_primary_subtag() == requested.get_primary_subtag()
                })
            }),
            as_target: select_scopes(self.pairs, |pair| {
                let languages = language.as_ref().zip(pair.target);
                languages.is_none_or(|(actual, requested)| is_same_target(actual, requested))
            }),
        };
        self.scopes_by_language.insert(language.clone(), scopes);
        scopes
    }

    /// Calls `visit_source` with each variant of `unit` that is the source for some pairs, because
    /// another variant is their target.
    pub fn visit_sources(
        &mut self,
        unit: &MemoryUnit,
        mut visit_source: impl FnMut(&MemoryVariant, ScopeSet),
    ) {
        let mut variant_scopes = Vec::with_capacity(unit.len());
        let mut with_one_target = 0;
        let mut with_several_targets = 0;
        for (index, variant) in unit.iter().enumerate() {
            let mut scopes = self.get_language_scopes(&variant.language);
            // Without languages, the order of the variants gives the direction.
            match (index, &variant.language) {
                (0, None) => scopes.as_target = 0,
                (0, Some(_)) => {}
                (_, None) => scopes.as_source = 0,
                (_, Some(_)) => scopes.as_source &= !self.unknown_source_scopes,
            }
            with_several_targets |= with_one_target & scopes.as_target;
            with_one_target |= scopes.as_target;
            variant_scopes.push(scopes);
        }
        for (variant, scopes) in unit.iter().zip(variant_scopes) {
            let with_other_target = with_several_targets | with_one_target & !scopes.as_target;
            if scopes.as_source & with_other_target != 0 {
                visit_source(variant, scopes.as_source & with_other_target);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn target_needs_same_script_and_no_other_region() {
        for (actual, requested, expected) in [
            ("de", "de-AT", true),
            ("de-DE", "de", true),
            ("zh-Hans", "zh-CN", true),
            ("zh-Hant", "zh-TW", true),
            ("zh", "zh-TW", false),
            ("pt-PT", "pt-BR", false),
            ("sr-Latn", "sr", false),
            ("nl", "de", false),
        ] {
            let is_same = is_same_target(&actual.parse().unwrap(), &requested.parse().unwrap());
            assert_eq!(is_same, expected, "{actual} for {requested}");
        }
    }
}
