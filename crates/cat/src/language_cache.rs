//! Memoized parsing of language tags.

use std::collections::HashMap;

use editcast_record::Language;

/// Parses each distinct tag once. An invalid tag, such as TMX's `*all*`, maps to `None`.
#[derive(Default)]
pub(crate) struct LanguageCache(HashMap<String, Option<Language>>);

impl LanguageCache {
    pub fn get(&mut self, tag: Option<&str>) -> Option<Language> {
        let tag = tag?;
        if let Some(language) = self.0.get(tag) {
            return language.clone();
        }
        self.0.entry(tag.into()).or_insert(tag.parse().ok()).clone()
    }
}
