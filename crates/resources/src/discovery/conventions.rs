//! What the names of files and directories say about their contents.

use std::{fs, path::Path};

use editcast_record::Language;

use super::template::PathTemplate;
use crate::{ResourceFormat, format::get_extension, locale::parse_locale, readers::read_setting};

const TRANSLATION_DIRECTORIES: [&str; 16] = [
    "_locales",
    "i18n",
    "intl",
    "l10n",
    "lang",
    "langs",
    "languages",
    "locale",
    "locales",
    "localization",
    "localizations",
    "messages",
    "nls",
    "strings",
    "translation",
    "translations",
];
const BILINGUAL_EXTENSIONS: [&str; 6] = ["po", "xlf", "xliff", "sdlxliff", "mqxliff", "mxliff"];
/// Formats without a reader that hold only translations.
const UNSUPPORTED_EXTENSIONS: [&str; 12] =
    ["ass", "dfxp", "isl", "lang", "lng", "resjson", "sbv", "ssa", "sub", "ttml", "wxl", "xtb"];
/// Formats without a reader that may hold translations.
const GENERAL_EXTENSIONS: [&str; 18] = [
    "cjs", "csv", "dtd", "ini", "js", "json5", "jsonc", "lua", "mjs", "neon", "php", "plist", "rc",
    "toml", "ts", "tsv", "xaml", "xml",
];

pub(super) fn is_po_or_xliff(path: &Path) -> bool {
    BILINGUAL_EXTENSIONS.contains(&get_extension(path).as_str())
}

/// Whether one of the nearest directories above `path` has a name such as `locales`.
pub(super) fn is_in_translation_directory(path: &Path) -> bool {
    path.ancestors().skip(1).take(3).any(is_translation_directory)
}

fn is_translation_directory(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    TRANSLATION_DIRECTORIES.iter().any(|expected| name.eq_ignore_ascii_case(expected))
}

fn is_locale_directory(path: &Path) -> bool {
    path.parent().is_some_and(is_translation_directory)
        && path.file_name().and_then(|name| parse_locale(name.to_str()?)).is_some()
}

/// Whether `path` is under a directory such as `locales/de`, and another locale has it too.
pub(super) fn is_translation_namespace(path: &Path) -> bool {
    let Some(directory) = path.ancestors().skip(1).find(|path| is_locale_directory(path)) else {
        return false;
    };
    let namespace = path.strip_prefix(directory).unwrap_or(path);
    let entries = fs::read_dir(directory.with_file_name("")).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).any(|sibling| {
        sibling != directory && is_locale_directory(&sibling) && sibling.join(namespace).exists()
    })
}

/// Whether the JSON file at `path` has a version number or an entry point, as a package has.
pub(super) fn is_package_manifest(path: &Path) -> bool {
    let text = fs::read_to_string(path).unwrap_or_default();
    ["version", "main", "module", "types", "typings"].iter().any(|key| {
        read_setting(ResourceFormat::Json, &text, key)
            .is_some_and(|value| value.contains('.') && !value.contains(' '))
    })
}

/// Whether `path` is in one of Android's `values` directories.
pub(super) fn is_in_values_directory(path: &Path) -> bool {
    let name = path.parent().and_then(Path::file_name).and_then(|name| name.to_str());
    name.is_some_and(|name| name == "values" || name.starts_with("values-"))
}

/// Whether `path`, which no reader accepts, has a format that can hold translations.
pub(super) fn may_be_unsupported_translation(path: &Path) -> bool {
    let extension = get_extension(path);
    UNSUPPORTED_EXTENSIONS.iter().chain(&GENERAL_EXTENSIONS).any(|known| *known == extension)
}

/// Whether `path`, which no reader accepts, translates `source_path`. Code needs more evidence than
/// `app.it.ts` beside `app.ts`: a directory such as `locales`, or a locale in both file names.
pub(super) fn is_unsupported_translation(path: &Path, source_path: &Path) -> bool {
    let source_name = source_path.file_name().unwrap_or_default();
    UNSUPPORTED_EXTENSIONS.contains(&get_extension(path).as_str())
        || is_in_translation_directory(path)
        || path.file_name() != Some(source_name)
            && PathTemplate::match_path(source_name.as_ref())
                .iter()
                .any(|path_match| path_match.is_conventional)
}

/// Whether files in `format` are mostly configuration or data.
pub(super) fn is_general_format(format: ResourceFormat) -> bool {
    matches!(format, ResourceFormat::Json | ResourceFormat::Yaml | ResourceFormat::Properties)
}

/// Whether `path`, which names no locale, can be the source of `template`. `user.json` is not the
/// source of `user_id.json`.
pub(super) fn accepts_base_path(template: &PathTemplate, path: &Path) -> bool {
    let slot = template.split_at_locale();
    match ResourceFormat::from_path(path) {
        Some(ResourceFormat::Properties) if slot.prefix.ends_with('_') => true,
        Some(format) if is_general_format(format) => {
            [".nls.", ".l10n.", ".i18n."].iter().any(|suffix| slot.prefix.ends_with(suffix))
                || is_in_translation_directory(path)
        }
        _ => true,
    }
}

/// Returns the source locale that a browser extension or a Flutter project declares.
pub(super) fn read_default_locale(template: &PathTemplate) -> Option<Language> {
    let slot = template.split_at_locale();
    let read_file_setting = |path: &Path, name: &str| {
        let text = fs::read_to_string(path).ok()?;
        read_setting(ResourceFormat::from_path(path)?, &text, name)
    };
    if slot.directory.ends_with("_locales") {
        parse_locale(&read_file_setting(
            &slot.directory.with_file_name("manifest.json"),
            "default_locale",
        )?)
    } else if slot.suffix == ".arb" {
        let mut directories = slot.directory.ancestors().take(5);
        let name = directories.find_map(|directory| {
            read_file_setting(&directory.join("l10n.yaml"), "template-arb-file")
        })?;
        parse_locale(name.strip_prefix(slot.prefix)?.strip_suffix(slot.suffix)?)
    } else {
        None
    }
}
