//! The options of one run, beyond the project's settings.

use std::path::PathBuf;

use editcast_model::get_user_cache_directory;
use editcast_record::Language;

use super::{CheckError, CheckSettings, baseline::Baseline};

/// What [`super::check_project`] checks.
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// The project's settings.
    pub settings: CheckSettings,
    /// The source file of the named translation files, and of those of its format in the named
    /// directories. It takes precedence over [`CheckSettings::source_files`].
    pub source_file: Option<PathBuf>,
    /// The language of the translations whose path and contents specify none.
    pub target_language: Option<Language>,
    /// If set, only what changed since this git revision is checked.
    pub base_revision: Option<String>,
    /// Whether to accept all findings by writing them to [`CheckSettings::baseline`].
    pub should_update_baseline: bool,
    /// Whether the named files are an arbitrary selection, as in a git hook. Then it is no failure
    /// if they are not translations, or if the glossary has none of their languages.
    pub should_ignore_unknown: bool,
    /// The directory of the meaning check's cache; by default `editcast` in the user's cache.
    pub cache_directory: Option<PathBuf>,
}

impl CheckOptions {
    pub(super) fn read_baseline(&self) -> Result<Option<Baseline>, CheckError> {
        let is_update = self.should_update_baseline;
        match &self.settings.baseline {
            _ if is_update && self.base_revision.is_some() => Err(CheckError::PartialBaseline),
            None if is_update => Err(CheckError::MissingBaselinePath),
            None => Ok(None),
            Some(path) => Baseline::read(path, is_update).map(Some),
        }
    }

    pub(super) fn get_cache_directory(&self) -> PathBuf {
        self.cache_directory.clone().unwrap_or_else(|| get_user_cache_directory().join("editcast"))
    }
}
