//! What gettext's tools make of a PO file: fuzzy messages, outer newlines, and the template.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use editcast_formats::CatEntry;
use editcast_record::{Finding, Flag, Language};
use editcast_resources::{has_words, infer_path_language};

use super::paths::get_directory;

/// The message of the `missing_key` warning about a fuzzy PO message.
pub const FUZZY_MESSAGE: &str = "the message is fuzzy, so gettext omits its translation";
/// The directories of a template, relative to the parent of `de/app.po` or `de/LC_MESSAGES/app.po`.
const TEMPLATE_DIRECTORIES: [&str; 3] = ["", "templates", "templates/LC_MESSAGES"];

/// Reports a translation that `msgfmt` rejects for its first or last character.
pub(super) fn check_outer_newlines(entry: &CatEntry) -> Option<Finding> {
    let CatEntry { source, target, .. } = entry;
    let verb = if source.starts_with('\n') != target.starts_with('\n') {
        "begins"
    } else if source.ends_with('\n') != target.ends_with('\n') {
        "ends"
    } else {
        return None;
    };
    let message = format!("only one of msgid and msgstr {verb} with `\\n`, which msgfmt rejects");
    Some(Finding::error(Flag::FileSyntax, message))
}

/// Whether the file at `path` has a neighbor for its language without the region, to which gettext
/// falls back.
fn is_overlay(path: &Path, language: &Language) -> bool {
    let text = path.to_string_lossy();
    [language.as_str().replace('-', "_"), language.as_str().into()].iter().any(|name| {
        let parent_path = text.replace(name, language.get_primary_subtag());
        parent_path != text && Path::new(&parent_path).is_file()
    })
}

/// Finds the `.pot` file whose messages the PO file at `path` must have.
pub(super) fn find_template(path: &Path) -> Option<PathBuf> {
    let language = infer_path_language(path)?;
    if is_overlay(path, &language) {
        return None;
    }
    let stem = path.file_stem()?.to_str()?;
    let directory = get_directory(path);
    let locale_directory =
        if directory.ends_with("LC_MESSAGES") { get_directory(directory) } else { directory };
    let root = get_directory(locale_directory);
    let mut candidates =
        TEMPLATE_DIRECTORIES.iter().map(|name| root.join(name).join(format!("{stem}.pot")));
    if let Some(template) = candidates.find(|candidate| candidate.is_file()) {
        return Some(template);
    }
    // `de.po` belongs to the only template beside it, and `app.de.po` to `app.pot`.
    let entries = fs::read_dir(Path::new(".").join(directory)).ok()?.flatten();
    let mut names =
        Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
    names.retain(|name| {
        name.strip_suffix(".pot").is_some_and(|domain| {
            let suffix =
                stem.strip_prefix(domain).and_then(|text| text.strip_prefix(['.', '_', '-']));
            suffix.unwrap_or(stem).parse().is_ok_and(|tag: Language| tag == language)
        })
    });
    let [name] = &names[..] else { return None };
    Some(directory.join(name))
}

/// Whether the PO file was merged with a later version of `template`.
pub(super) fn is_template_outdated(template: &[u8], translation: &[u8]) -> bool {
    let find_date = |bytes| {
        let text = String::from_utf8_lossy(bytes);
        Some(text.split_once("POT-Creation-Date:")?.1.split(['\\', '"']).next()?.trim().to_owned())
            .filter(|date| date.starts_with(|character: char| character.is_ascii_digit()))
    };
    find_date(template)
        .zip(find_date(translation))
        .is_some_and(|(date, merged_date)| date < merged_date)
}

/// Returns the `msgctxt` of `entry`, and its `msgid` or `msgid_plural`.
fn get_identity(entry: &CatEntry) -> (&str, &str) {
    let id = entry.id.as_deref().unwrap_or_default();
    let form_suffix =
        id.rsplit_once('[').filter(|_| entry.plural_form.is_some() && entry.has_stable_id);
    (form_suffix.map_or(id, |(context, _)| context), &entry.source)
}

/// Returns the first form of each message in `template` that `entries` lack.
pub(super) fn list_missing_messages<'a>(
    template: &'a [CatEntry],
    entries: &[CatEntry],
) -> Vec<&'a CatEntry> {
    let identities = HashSet::<_>::from_iter(entries.iter().map(get_identity));
    let messages = template.chunk_by(|first, second| first.line == second.line);
    messages
        .filter(|forms| !forms.iter().any(|form| identities.contains(&get_identity(form))))
        .filter_map(|forms| forms.first().filter(|form| has_words(&form.source)))
        .collect()
}
