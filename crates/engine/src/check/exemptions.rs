//! Exemptions of single strings, in the settings or in a comment.

use editcast_record::{Finding, Flag, Language};
use serde::Deserialize;

use super::{
    Diagnostic, PathPattern,
    settings::{parse_checks, parse_optional_value},
};

const DIRECTIVE: &str = "editcast-ignore";

/// Suppresses the findings that match all of its fields. An absent field matches everything.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exemption {
    /// A key, which includes its plural forms, or a prefix followed by `*`.
    pub key: Option<String>,
    /// The whole source text, for formats without keys.
    pub source: Option<String>,
    /// The translation files.
    pub file: Option<PathPattern>,
    /// The target language, which includes its variants.
    #[serde(deserialize_with = "parse_optional_value")]
    pub language: Option<Language>,
    /// The checks; all if it is empty.
    #[serde(deserialize_with = "parse_checks")]
    pub checks: Vec<Flag>,
    /// Documentation for the reader of the settings.
    pub reason: Option<String>,
}

fn is_key_match(pattern: &str, id: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(prefix) => id.starts_with(prefix),
        None => {
            id.strip_prefix(pattern).is_some_and(|form| form.is_empty() || form.starts_with('['))
        }
    }
}

impl Exemption {
    pub(super) fn matches_all_strings(&self) -> bool {
        matches!(self, Self { key: None, source: None, file: None, language: None, .. })
    }

    /// `project_path` is the path of `diagnostic`, relative to the settings.
    pub(super) fn is_match(&self, diagnostic: &Diagnostic, project_path: &str) -> bool {
        let Diagnostic { id, language, finding, texts, .. } = diagnostic;
        (self.checks.is_empty() || self.checks.contains(&finding.check))
            && self.key.iter().all(|key| id.iter().any(|id| is_key_match(key, id)))
            && self.source.iter().all(|source| texts.iter().any(|texts| texts.source == *source))
            && self.language.iter().all(|exempt_language| {
                language.iter().any(|language| exempt_language.includes_variant(language))
            })
            && self.file.iter().all(|pattern| pattern.is_match(project_path))
    }
}

/// Yields the check names of each directive in `comment`; `None` for a directive without names.
///
/// The syntax is `editcast-ignore` or `editcast-ignore: NAME, NAME`, and then an optional reason.
fn parse_directives(comment: &str) -> impl Iterator<Item = Option<Vec<&str>>> {
    let is_name_character =
        |character: char| character.is_alphanumeric() || "_-".contains(character);
    comment.split(DIRECTIVE).skip(1).filter(move |text| !text.starts_with(is_name_character)).map(
        move |text| {
            let list = text.lines().next()?.trim_start().strip_prefix(':')?;
            let mut names = Vec::new();
            for item in list.split(',').map(str::trim) {
                let name_length = item.find(|next| !is_name_character(next)).unwrap_or(item.len());
                names.push(&item[..name_length]);
                if name_length < item.len() {
                    break;
                }
            }
            Some(names)
        },
    )
}

/// Whether a directive in `comment` exempts its string from `check`.
pub(super) fn is_exempted_by_comment(comment: &str, check: Flag) -> bool {
    parse_directives(comment)
        .any(|names| names.is_none_or(|names| names.iter().any(|name| name.parse() == Ok(check))))
}

/// Returns a warning for each unknown check name in a directive, which exempts nothing.
pub(super) fn check_directives(comment: &str) -> impl Iterator<Item = Finding> {
    parse_directives(comment).flatten().flatten().filter_map(|name| {
        let cause = name.parse::<Flag>().err()?;
        let message = format!("`{DIRECTIVE}` names the unknown check {name:?}; {cause}");
        Some(Finding::warning(Flag::FileSyntax, message))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directive_exempts_all_or_named_checks() {
        for (comment, expected) in [
            ("editcast-ignore", true),
            ("A brand. editcast-ignore (never translated)\nnote: tags", true),
            ("editcast-ignore: tags, numbers -- converted to metric, see length", true),
            ("editcast-ignore: tags because of the font, numbers", false),
            ("editcast-ignore: tags\neditcast-ignore: numbers", true),
            ("editcast-ignore: nubmers", false),
            ("editcast-ignore:", false),
            ("editcast-ignored", false),
        ] {
            assert_eq!(is_exempted_by_comment(comment, Flag::Numbers), expected, "{comment}");
        }
    }

    #[test]
    fn unknown_check_name_is_reported() {
        let findings = Vec::from_iter(check_directives("editcast-ignore: tags, nubmers"));
        assert_eq!(findings.len(), 1);
        assert!(findings[0].message.contains("\"nubmers\""));
    }

    #[test]
    fn key_includes_its_forms_but_not_longer_keys() {
        assert!(is_key_match("files", "files[one]"));
        assert!(!is_key_match("files", "files_title"));
        assert!(is_key_match("files*", "files_title"));
    }
}
