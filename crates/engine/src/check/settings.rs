//! The settings of a check, as `editcast.toml` stores them.

use std::{
    collections::BTreeMap,
    fmt::Display,
    fs,
    path::{Path, PathBuf},
    str::FromStr,
};

use editcast_model::Model;
use editcast_record::{Flag, Language, Severity};
use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Deserializer, de::Error};

use super::{
    CheckError, Exemption, MeaningSettings,
    paths::{find_repository_root, format_relative_path, get_directory, resolve_path},
};

/// The name of the settings file that [`CheckSettings::find_file`] searches for.
pub const SETTINGS_FILE_NAME: &str = "editcast.toml";

/// The contents of a settings file. After [`CheckSettings::read`], its paths are relative to the
/// working directory, and its patterns to `directory`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckSettings {
    /// The directory of the settings file.
    #[serde(skip)]
    pub directory: PathBuf,
    /// The files and directories to check. If there are none, `directory` is checked.
    pub paths: Vec<PathBuf>,
    /// The files to skip, even if `paths` names them.
    pub exclude: Vec<PathPattern>,
    /// The language of the source files.
    #[serde(deserialize_with = "parse_optional_value")]
    pub source_language: Option<Language>,
    /// The source files that no convention identifies. The first matching rule applies.
    pub source_files: Vec<SourceFileRule>,
    /// Overrides the severity of all findings of a check.
    #[serde(deserialize_with = "parse_levels")]
    pub severity: BTreeMap<Flag, CheckLevel>,
    /// The strings whose findings are not reported.
    #[serde(deserialize_with = "parse_exemptions")]
    pub exemptions: Vec<Exemption>,
    /// The file of accepted findings.
    pub baseline: Option<PathBuf>,
    /// The TBX files or tables for the terminology check.
    #[serde(rename = "glossary", deserialize_with = "parse_paths")]
    pub glossaries: Vec<PathBuf>,
    /// The settings of the meaning check.
    pub meaning: MeaningSettings,
}

/// Pairs translation files with their source file.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceFileRule {
    /// The source-language file.
    pub source: PathBuf,
    /// The files that translate it.
    pub translations: PathPattern,
}

/// The configured severity of a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckLevel {
    /// Its findings are not reported.
    Off,
    /// Its findings are warnings.
    Warning,
    /// Its findings are errors.
    Error,
}

/// A glob with the semantics of `.gitignore`: it matches a file or one of its directories, and at
/// any depth unless it has a slash before its end.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct PathPattern(GlobMatcher);

impl CheckLevel {
    pub(super) fn to_severity(self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
        }
    }
}

impl FromStr for CheckLevel {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

impl FromStr for PathPattern {
    type Err = globset::Error;

    fn from_str(pattern: &str) -> Result<Self, Self::Err> {
        let pattern = pattern.trim_end_matches('/');
        let prefix = if pattern.contains('/') { "" } else { "**/" };
        let glob = format!("{prefix}{}", pattern.trim_start_matches("./").trim_start_matches('/'));
        Ok(Self(GlobBuilder::new(&glob).literal_separator(true).build()?.compile_matcher()))
    }
}

impl TryFrom<String> for PathPattern {
    type Error = globset::Error;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        pattern.parse()
    }
}

impl PathPattern {
    /// `relative_path` is a result of [`CheckSettings::format_project_path`].
    pub(super) fn is_match(&self, relative_path: &str) -> bool {
        Path::new(relative_path).ancestors().any(|path| !path.is_empty() && self.0.is_match(path))
    }
}

fn parse_value<T: FromStr<Err: Display>, E: Error>(text: &str) -> Result<T, E> {
    text.parse().map_err(|cause| E::custom(format!("invalid value {text:?}: {cause}")))
}

fn parse_paths<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a path or a list of paths")]
    enum Paths {
        One(PathBuf),
        Many(Vec<PathBuf>),
    }
    Ok(match Paths::deserialize(deserializer)? {
        Paths::One(path) => vec![path],
        Paths::Many(paths) => paths,
    })
}

pub(super) fn parse_optional_value<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    parse_value(&String::deserialize(deserializer)?).map(Some)
}

pub(super) fn parse_checks<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Flag>, D::Error> {
    Vec::<String>::deserialize(deserializer)?.iter().map(|name| parse_value(name)).collect()
}

fn parse_levels<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<Flag, CheckLevel>, D::Error> {
    let levels = BTreeMap::<String, CheckLevel>::deserialize(deserializer)?;
    levels.into_iter().map(|(name, level)| Ok((parse_value(&name)?, level))).collect()
}

fn parse_exemptions<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Exemption>, D::Error> {
    let exemptions = Vec::<Exemption>::deserialize(deserializer)?;
    let Some(index) = exemptions.iter().position(Exemption::matches_all_strings) else {
        return Ok(exemptions);
    };
    let number = index + 1;
    Err(D::Error::custom(format!("exemption {number} needs `key`, `source`, `file` or `language`")))
}

impl CheckSettings {
    /// Returns the nearest settings file at or above `path`, within its git work tree.
    pub fn find_file(path: &Path) -> Option<PathBuf> {
        let repository_root = find_repository_root(path).unwrap_or_default();
        let settings_path = resolve_path(path)
            .ancestors()
            .take_while(|directory| directory.starts_with(&repository_root))
            .map(|directory| directory.join(SETTINGS_FILE_NAME))
            .find(|settings_path| settings_path.is_file())?;
        Some(format_relative_path(&settings_path, Path::new(".")).into())
    }

    /// Reads the settings file at `path`. An unknown key is an error.
    pub fn read(path: &Path) -> Result<Self, CheckError> {
        let text =
            fs::read_to_string(path).map_err(|cause| CheckError::from_read_error(path, cause))?;
        let mut settings: Self = toml::from_str(&text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            CheckError::InvalidFile { path: path.into(), line, cause: error.message().into() }
        })?;
        let directory = get_directory(path);
        let source_paths = settings.source_files.iter_mut().map(|rule| &mut rule.source);
        let optional_paths = settings.baseline.iter_mut().chain(&mut settings.glossaries);
        for path in settings.paths.iter_mut().chain(source_paths).chain(optional_paths) {
            *path = directory.join(&*path);
        }
        if let Some(model) = &mut settings.meaning.model
            && !Model::is_built_in_name(model)
        {
            *model = directory.join(&*model).to_string_lossy().into();
        }
        settings.directory = directory.into();
        Ok(settings)
    }

    /// Returns the files and directories to check.
    pub(super) fn list_paths(&self) -> Vec<PathBuf> {
        if self.paths.is_empty() { vec![self.get_root_directory()] } else { self.paths.clone() }
    }

    /// Returns `directory`, or `.` if it is empty.
    pub(super) fn get_root_directory(&self) -> PathBuf {
        if self.directory == *"" { ".".into() } else { self.directory.clone() }
    }

    /// Formats `path` as the patterns expect it.
    pub(super) fn format_project_path(&self, path: &Path) -> String {
        format_relative_path(path, &self.directory)
    }

    pub(super) fn is_excluded(&self, path: &Path) -> bool {
        !self.exclude.is_empty() && {
            let project_path = self.format_project_path(path);
            self.exclude.iter().any(|pattern| pattern.is_match(&project_path))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_like_gitignore() {
        for (pattern, path, expected) in [
            ("vendor", "app/vendor/de.json", true),
            ("vendor/", "app/vendor/de.json", true),
            ("/vendor", "app/vendor/de.json", false),
            ("*.po", "po/de.po", true),
            ("app/*.json", "app/vendor/de.json", false),
            ("./app/**/*.json", "app/vendor/de.json", true),
        ] {
            let is_match = pattern.parse::<PathPattern>().unwrap().is_match(path);
            assert_eq!(is_match, expected, "{pattern} on {path}");
        }
    }
}
