//! Looks up a language by its name, as written in table headers and PO headers.

use crate::Language;

/// Each line has a tag and, in lowercase, the language's CLDR names in English, in the language
/// itself, and in German, French and Spanish.
const NAMES: &str = include_str!("language_names.tsv");
/// Common names that CLDR does not list.
const ALIASES: &str = "fa\tfarsi\nfil\ttagalog\nbn\tbengali\nsl\tslovene\nzh\tmandarin\nnb\tbokmål";
/// Words that qualify a name, with their script or region subtag.
const QUALIFIERS: [(&str, &str); 28] = [
    ("simplified", "Hans"),
    ("简体", "Hans"),
    ("traditional", "Hant"),
    ("繁體", "Hant"),
    ("latin", "Latn"),
    ("cyrillic", "Cyrl"),
    ("latin america", "419"),
    ("latin american", "419"),
    ("american", "US"),
    ("united states", "US"),
    ("usa", "US"),
    ("british", "GB"),
    ("united kingdom", "GB"),
    ("uk", "GB"),
    ("brazil", "BR"),
    ("brasil", "BR"),
    ("brazilian", "BR"),
    ("portugal", "PT"),
    ("canada", "CA"),
    ("canadian", "CA"),
    ("mexico", "MX"),
    ("mexican", "MX"),
    ("swiss", "CH"),
    ("switzerland", "CH"),
    ("austria", "AT"),
    ("china", "CN"),
    ("taiwan", "TW"),
    ("hong kong", "HK"),
];

fn find_tag(lowercase_name: &str) -> Option<&'static str> {
    NAMES.lines().chain(ALIASES.lines()).find_map(|line| {
        let (tag, names) = line.split_once('\t')?;
        names.split('\t').any(|name| name == lowercase_name.trim()).then_some(tag)
    })
}

fn find_subtag(qualifier: &str) -> Option<&str> {
    let known_subtag = QUALIFIERS.iter().find(|(word, _)| *word == qualifier);
    let is_region = qualifier.len() == 2 && qualifier.bytes().all(|byte| byte.is_ascii_lowercase());
    known_subtag.map(|(_, subtag)| *subtag).or(is_region.then_some(qualifier))
}

impl Language {
    /// Returns the language named `name`, such as `German`, `Deutsch`, `Brazilian Portuguese` or
    /// `Chinese (Traditional)`. An unknown qualifier in parentheses is ignored.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.trim().to_lowercase().replace('_', " ");
        let (base_name, qualifier) = name.split_once(['(', ',']).unwrap_or((&name, ""));
        let (tag, subtag) = match find_tag(base_name) {
            Some(tag) => (tag, find_subtag(qualifier.trim_matches([' ', ')']))),
            None => QUALIFIERS.iter().find_map(|(word, subtag)| {
                let base_name = name.strip_prefix(word).or_else(|| name.strip_suffix(word))?;
                Some((find_tag(base_name)?, Some(*subtag)))
            })?,
        };
        subtag.map_or_else(|| tag.parse(), |subtag| format!("{tag}-{subtag}").parse()).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolves_names_with_qualifiers() {
        for (name, expected_tag) in [
            (" German ", Some("de")),
            ("Français", Some("fr")),
            ("Englisch", Some("en")),
            ("English (US)", Some("en-US")),
            ("German (Germany)", Some("de")),
            ("Brazilian Portuguese", Some("pt-BR")),
            ("Chinese (Traditional)", Some("zh-Hant")),
            ("简体中文", Some("zh-Hans")),
            ("Notes", None),
            ("", None),
        ] {
            let language = Language::from_name(name);
            assert_eq!(language.as_ref().map(Language::as_str), expected_tag, "{name}");
        }
    }
}
