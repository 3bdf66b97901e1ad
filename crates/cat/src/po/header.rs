//! The header of a PO file: the translation of the empty `msgid`.

use editcast_record::{Context, Language};

use super::plural_forms::PluralForms;
use crate::{entry::normalize_name, language_cache::LanguageCache};

#[derive(Default)]
pub(super) struct PoHeader {
    /// The languages and the translator.
    pub context: Context,
    pub plural_forms: PluralForms,
}

impl PoHeader {
    pub fn parse(text: &str, language_cache: &mut LanguageCache) -> Self {
        let get_value = |key: &str| {
            let mut fields = text.lines().filter_map(|line| line.split_once(':'));
            fields.find(|(name, _)| name.trim().eq_ignore_ascii_case(key)).map(|(_, value)| value)
        };
        // A name is followed by an address in angle brackets.
        let get_name = |key| normalize_name(get_value(key)?.split('<').next());
        let mut get_language = |key| language_cache.get(get_value(key)?.split('.').next());
        let context = Context {
            source_lang: get_language("X-Source-Language"),
            target_lang: get_language("Language").or_else(|| {
                ["X-Poedit-Language", "Language-Team"]
                    .into_iter()
                    .find_map(|key| Language::from_name(&get_name(key)?))
            }),
            translator: get_name("Last-Translator").filter(|name| name != "FULL NAME"),
            ..Context::default()
        };
        let plural_forms = get_value("Plural-Forms").map(PluralForms::parse).unwrap_or_default();
        Self { context, plural_forms }
    }
}
