//! Path templates: the path of a translation with a placeholder for its locale.

use std::{
    ops::Range,
    path::{MAIN_SEPARATOR, Path, PathBuf},
};

use editcast_record::Language;

use super::conventions::{is_in_translation_directory, is_in_values_directory};
use crate::locale::parse_locale;

/// Stands for the locale. No path contains it.
const PLACEHOLDER: &str = "\0";
/// How many directories above a file may name its locale.
const MAX_LOCALE_DEPTH: usize = 6;
const SEPARATORS: [char; 3] = ['.', '_', '-'];
/// The names of directories that hold the source language in place of a locale.
const BASE_DIRECTORY_NAMES: [&str; 3] = ["base", "default", "source"];

/// The paths that differ only in their locale, such as `locales/*/common.json`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct PathTemplate(String);

/// One way to read a path as a template and a locale.
pub(super) struct PathMatch {
    pub template: PathTemplate,
    pub language: Language,
    /// Whether the locale is the whole file name, or names the file's own directory.
    has_priority: bool,
    /// Whether the position shows that it is a locale even without a source file. `to` in
    /// `how_to_pay.srt` and a distant directory named `ws` are not.
    pub is_conventional: bool,
}

impl PathTemplate {
    /// Returns the readings of `path`, the most specific convention first.
    pub fn match_path(path: &Path) -> Vec<PathMatch> {
        let Some(text) = path.to_str() else { return Vec::new() };
        let mut matches = Vec::new();
        for (depth, ancestor) in path.ancestors().take(MAX_LOCALE_DEPTH + 1).enumerate() {
            let Some(name) = ancestor.file_name().and_then(|name| name.to_str()) else { continue };
            let Some(offset) = name.as_ptr().addr().checked_sub(text.as_ptr().addr()) else {
                continue;
            };
            let spans =
                if depth == 0 { list_file_name_spans(name) } else { list_directory_spans(name) };
            // In Android's `values/strings_no.xml`, only the directory can name a locale.
            if depth == 0 && is_in_values_directory(path) {
                continue;
            }
            for span in spans {
                let locale_name = &name[span.clone()];
                let Some(language) = parse_locale_name(locale_name, name) else { continue };
                let has_priority = depth == 1
                    || depth == 0
                        && span.start == 0
                        && !name[span.end..].trim_start_matches('.').contains(SEPARATORS);
                let is_conventional = match depth {
                    0 => name[span.end..].starts_with('.'),
                    1 => true,
                    _ if name.starts_with(char::is_uppercase) => false,
                    _ => depth == 2 || is_in_translation_directory(ancestor),
                };
                // Rails projects may name the locale twice: `de/devise.de.yml`.
                let separator = MAIN_SEPARATOR;
                let prefix = &text[..offset + span.start];
                let suffix = &text[offset + span.end..];
                if let Some((head, tail)) =
                    prefix.rsplit_once(&format!("{separator}{locale_name}{separator}"))
                {
                    let template = Self(format!(
                        "{head}{separator}{PLACEHOLDER}{separator}{tail}{PLACEHOLDER}{suffix}"
                    ));
                    matches.push(PathMatch {
                        template,
                        language: language.clone(),
                        has_priority: true,
                        is_conventional: true,
                    });
                }
                matches.push(PathMatch {
                    template: Self(format!("{prefix}{PLACEHOLDER}{suffix}")),
                    language,
                    has_priority,
                    is_conventional,
                });
            }
        }
        // In `de/sign_in.json`, `in` is a word and not Indonesian.
        matches.sort_by_key(|path_match| !path_match.has_priority);
        matches
    }

    /// Returns the templates that may have `path`, which names no locale, as their source.
    pub fn match_base_path(path: &Path) -> Vec<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
        let mut paths = Vec::from(SEPARATORS.map(|separator| {
            path.with_file_name(format!("{stem}{separator}{PLACEHOLDER}.{extension}"))
        }));
        if let Some(directory) = path.parent() {
            paths.push(directory.join(PLACEHOLDER).join(&*name));
            for pattern in [
                format!("values-{PLACEHOLDER}"),
                format!("{PLACEHOLDER}.lproj"),
                PLACEHOLDER.into(),
            ] {
                paths.push(directory.with_file_name(pattern).join(&*name));
            }
        }
        paths.into_iter().map(|path| Self(path.to_string_lossy().into())).collect()
    }

    /// Returns the templates in which the name of `path` or of its directory has the shape of a
    /// locale, whether or not it is a known one, or is the name of a language.
    pub fn match_unknown_locale(path: &Path) -> Vec<Self> {
        let replace_locale = |name: &str| {
            let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
            let locale_name = stem.strip_prefix("values-").unwrap_or(stem);
            let code = locale_name.split(SEPARATORS).next()?;
            let is_code =
                (2..=3).contains(&code.len()) && code.bytes().all(|byte| byte.is_ascii_lowercase());
            (is_code || Language::from_name(locale_name).is_some()).then(|| {
                format!("{}{PLACEHOLDER}{extension}", &stem[..stem.len() - locale_name.len()])
            })
        };
        let templates = path.ancestors().take(2).filter_map(|ancestor| {
            let template =
                ancestor.with_file_name(replace_locale(ancestor.file_name()?.to_str()?)?);
            let suffix = path.to_str()?.strip_prefix(ancestor.to_str()?)?;
            Some(Self(format!("{}{suffix}", template.to_str()?)))
        });
        templates.collect()
    }

    pub fn fill_locale(&self, locale_name: &str) -> PathBuf {
        self.0.replace(PLACEHOLDER, locale_name).into()
    }

    /// Returns the directory whose entries name the locales, and the text around the locale in them.
    pub fn split_at_locale(&self) -> LocaleSlot<'_> {
        let (head, tail) = self.0.split_once(PLACEHOLDER).unwrap_or((&self.0, ""));
        let (directory, prefix) =
            head.split_at(head.rfind(MAIN_SEPARATOR).map_or(0, |index| index + 1));
        let suffix = tail.split(MAIN_SEPARATOR).next().unwrap_or_default();
        LocaleSlot {
            directory: Path::new(directory),
            prefix,
            suffix,
            is_file_name: suffix.len() == tail.len(),
        }
    }

    /// Returns where the source may be if its path names no locale, such as `values/strings.xml`.
    pub fn list_base_paths(&self) -> Vec<PathBuf> {
        let slot = self.split_at_locale();
        let remove_text = |text: &str| PathBuf::from(self.0.replace(text, ""));
        if slot.suffix == ".lproj" {
            vec![self.fill_locale("Base")]
        } else if let Some(separator) = slot.prefix.chars().next_back() {
            let mut paths = vec![remove_text(&format!("{separator}{PLACEHOLDER}"))];
            if slot.has_android_qualifiers() {
                let name = format!("{}{PLACEHOLDER}{}", slot.prefix, slot.suffix);
                paths.push(self.0.replace(&name, "values").into());
            }
            paths
        } else {
            let mut paths = Vec::from(BASE_DIRECTORY_NAMES.map(|name| self.fill_locale(name)));
            if !slot.is_file_name {
                paths.push(remove_text(&format!("{MAIN_SEPARATOR}{PLACEHOLDER}")));
            }
            paths
        }
    }
}

/// The component of a template that has the first placeholder.
pub(super) struct LocaleSlot<'a> {
    pub directory: &'a Path,
    pub prefix: &'a str,
    pub suffix: &'a str,
    pub is_file_name: bool,
}

impl LocaleSlot<'_> {
    pub fn is_android(&self) -> bool {
        !self.is_file_name && self.prefix.starts_with("values-")
    }

    /// Whether the directory has qualifiers beside the locale, as `values-de-night` has.
    pub fn has_android_qualifiers(&self) -> bool {
        self.is_android() && (self.prefix != "values-" || !self.suffix.is_empty())
    }
}

/// Parses `locale_name`, a part of `entry_name`. Older Xcode projects have `German.lproj`.
pub(super) fn parse_locale_name(locale_name: &str, entry_name: &str) -> Option<Language> {
    parse_locale(locale_name)
        .or_else(|| entry_name.ends_with(".lproj").then(|| Language::from_name(locale_name))?)
}

/// Returns the ranges of up to three consecutive words of `text`, the longest first among those
/// that end last.
fn list_word_spans(text: &str) -> Vec<Range<usize>> {
    let separator_offsets =
        Vec::from_iter(text.match_indices(SEPARATORS).map(|(offset, _)| offset));
    let starts =
        Vec::from_iter([0].into_iter().chain(separator_offsets.iter().map(|offset| offset + 1)));
    let mut spans = Vec::new();
    for last_index in (0..starts.len()).rev() {
        let end = separator_offsets.get(last_index).copied().unwrap_or(text.len());
        spans.extend(
            starts[last_index.saturating_sub(2)..=last_index].iter().map(|&start| start..end),
        );
    }
    spans
}

fn list_file_name_spans(name: &str) -> Vec<Range<usize>> {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let mut spans = list_word_spans(stem);
    // In `messages_de_DE`, `DE` is a region and not a language.
    spans.retain(|span| span.start == 0 || !stem[span.clone()].starts_with(char::is_uppercase));
    spans
}

fn list_directory_spans(name: &str) -> Vec<Range<usize>> {
    if !name.starts_with("values-") {
        return vec![Range { start: 0, end: name.strip_suffix(".lproj").unwrap_or(name).len() }];
    }
    // Only the mobile country and network codes precede the locale.
    let mut start = 0;
    let mut qualifiers = name.split('-').skip_while(|qualifier| {
        let is_skipped =
            ["values", "mcc", "mnc"].iter().any(|prefix| qualifier.starts_with(prefix));
        start += if is_skipped { qualifier.len() + 1 } else { 0 };
        is_skipped
    });
    let language_length = qualifiers.next().map(str::len);
    let region =
        qualifiers.next().filter(|qualifier| qualifier.len() == 3 && qualifier.starts_with('r'));
    let length = language_length.map(|length| length + region.map_or(0, |region| region.len() + 1));
    length.map(|length| start..start + length).into_iter().collect()
}
