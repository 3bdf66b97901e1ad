//! Finds the bilingual files in a Trados package (`.sdlppx`, `.sdlrpx`) or a memoQ one (`.mqxlz`).

use std::{
    collections::HashSet,
    fmt::Display,
    io::{Cursor, Read},
    path::Path,
    sync::Arc,
};

use editcast_cat::{CatDocument, CatReadOptions, ProjectManifest};
use editcast_record::Language;
use zip::ZipArchive;

use super::{InputSource, resource::select_languages, stream::InputStream};
use crate::{InputSchema, ReadError, archive::read_archive};

pub(crate) const PACKAGE_EXTENSIONS: [&str; 3] = ["sdlppx", "sdlrpx", "mqxlz"];
const MANIFEST_EXTENSION: &str = "sdlproj";
const TRADOS_EXTENSION: &str = "sdlxliff";
pub(super) const MEMOQ_EXTENSION: &str = "mqxliff";

/// An entry of a package's archive.
#[derive(Clone)]
pub(crate) struct PackageEntry {
    pub index: usize,
    /// Its path in the archive, with slashes.
    pub name: String,
}

/// A bilingual file of the job.
struct PackageDocument {
    entry: PackageEntry,
    target_language: Option<Language>,
}

/// A package in memory.
pub(crate) struct CatPackage {
    pub file_name: String,
    pub archive: ZipArchive<Cursor<Vec<u8>>>,
    pub manifest_entry: Option<PackageEntry>,
    documents: Vec<PackageDocument>,
}

pub(super) fn has_extension(name: &str, extension: &str) -> bool {
    Path::new(name).extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

/// Whether the file `name` is a package, by its extension or else by the entries of `archive_bytes`.
pub(super) fn is_package(name: &str, archive_bytes: Option<&[u8]>) -> bool {
    let has_package_entry = |bytes| {
        ZipArchive::new(Cursor::new(bytes)).is_ok_and(|archive| {
            archive.file_names().flatten().any(|name| {
                name == "document.mqxliff"
                    || has_extension(&name, MANIFEST_EXTENSION) && !name.contains(['/', '\\'])
            })
        })
    };
    let name = name.trim_end_matches(".gz");
    PACKAGE_EXTENSIONS.iter().any(|extension| has_extension(name, extension))
        || archive_bytes.is_some_and(has_package_entry)
}

fn create_package_error(file: &str, cause: impl Display) -> ReadError {
    ReadError::Structure { file: file.into(), cause: format!("read as a package: {cause}") }
}

impl CatPackage {
    pub fn read(InputStream { name, reader, .. }: InputStream) -> Result<Self, ReadError> {
        let archive = read_archive(reader)
            .and_then(|bytes| Ok(ZipArchive::new(Cursor::new(bytes))?))
            .map_err(|cause| create_package_error(&name, cause))?;
        let mut package =
            Self { file_name: name, archive, manifest_entry: None, documents: Vec::new() };
        let entries = package.list_entries();
        let manifests =
            entries.iter().filter(|entry| has_extension(&entry.name, MANIFEST_EXTENSION));
        package.manifest_entry = manifests.min_by_key(|entry| entry.name.contains('/')).cloned();
        let manifest = package.read_manifest()?;
        for entry in entries {
            package.add_if_document(entry, &manifest)?;
        }
        if package.documents.is_empty() {
            let cause = "it has no SDLXLIFF file with a target language, and no MQXLIFF file";
            return Err(create_package_error(&package.file_name, cause));
        }
        Ok(package)
    }

    /// Omits the metadata that macOS adds when a package is zipped again.
    fn list_entries(&self) -> Vec<PackageEntry> {
        let entries = self.archive.file_names().enumerate().filter_map(|(index, name)| {
            Some(PackageEntry { index, name: name.ok()?.replace('\\', "/") })
        });
        entries.filter(|entry| !entry.name.starts_with("__MACOSX/")).collect()
    }

    fn read_manifest(&mut self) -> Result<ProjectManifest, ReadError> {
        let Some(entry) = self.manifest_entry.clone() else { return Ok(Default::default()) };
        ProjectManifest::read(&*self.read_entry(&entry)?)
            .map_err(|error| ReadError::from_cat_error(&self.format_path(&entry), error))
    }

    fn add_if_document(
        &mut self,
        entry: PackageEntry,
        manifest: &ProjectManifest,
    ) -> Result<(), ReadError> {
        let is_target_file = if has_extension(&entry.name, TRADOS_EXTENSION) {
            manifest.is_target_file(&entry.name)
        } else {
            // A memoQ file in a Trados package is the original of one of its SDLXLIFF files.
            Some(has_extension(&entry.name, MEMOQ_EXTENSION) && self.manifest_entry.is_none())
        };
        if is_target_file == Some(false) {
            return Ok(());
        }
        let path = self.format_path(&entry);
        let content = self
            .archive
            .by_index(entry.index)
            .map_err(|cause| create_package_error(&path, cause))?;
        let options = CatReadOptions::default().with_all_segments();
        let first_entry = CatDocument::open(content, &options)
            .and_then(|mut document| document.next_entry())
            .map_err(|error| ReadError::from_cat_error(&path, error))?;
        let target_language = first_entry.and_then(|entry| entry.context.target_lang);
        if is_target_file.unwrap_or(target_language.is_some()) {
            self.documents.push(PackageDocument { entry, target_language });
        }
        Ok(())
    }

    /// Returns the bilingual files in the default target language of `schema`, or else all.
    pub fn select_documents(&self, schema: &InputSchema) -> Vec<PackageEntry> {
        let languages =
            self.documents.iter().filter_map(|document| document.target_language.clone());
        let requested_language = schema.get_default_language("target_lang");
        let languages = select_languages(languages.collect(), requested_language.as_ref());
        let languages = HashSet::<_>::from_iter(languages);
        let is_selected = |document: &&PackageDocument| {
            let language = document.target_language.as_ref();
            language.is_none_or(|language| languages.contains(language))
        };
        self.documents.iter().filter(is_selected).map(|document| document.entry.clone()).collect()
    }

    /// Returns the name of `entry` in rows and error messages.
    pub fn format_path(&self, entry: &PackageEntry) -> String {
        format!("{}/{}", self.file_name, entry.name)
    }

    pub fn read_entry(&mut self, entry: &PackageEntry) -> Result<Arc<[u8]>, ReadError> {
        let mut bytes = Vec::new();
        let content = self.archive.by_index(entry.index);
        match content.and_then(|mut content| Ok(content.read_to_end(&mut bytes)?)) {
            Ok(_) => Ok(bytes.into()),
            Err(cause) => Err(create_package_error(&self.format_path(entry), cause)),
        }
    }

    /// Decompresses `entry` into an input of its own.
    pub fn extract_input(&mut self, entry: &PackageEntry) -> Result<InputSource, ReadError> {
        Ok(InputSource::Bytes(self.format_path(entry), self.read_entry(entry)?))
    }
}
