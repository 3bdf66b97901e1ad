//! The `.sdlproj` manifest of a Trados package, which lists its files with their roles and sizes.

use std::{
    collections::HashMap,
    io::{Read, Write},
};

use crate::{
    encoding::{DecodedStream, decode_stream},
    error::Result,
    splices::Splices,
    xml::{RootElement, XmlNode, XmlScanner},
};

const UNIT_NAMES: &[&str] = &["SourceLanguageCode", "ProjectFile"];
const ROOT_ELEMENTS: [RootElement; 2] = [
    RootElement { name: "PackageProject", unit_names: UNIT_NAMES },
    RootElement { name: "Project", unit_names: UNIT_NAMES },
];

/// The old and new length of a rewritten file, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct SizeChange {
    /// The length before the file was rewritten.
    pub old_size: usize,
    /// The length afterwards.
    pub new_size: usize,
}

/// What the manifest says about one file.
struct ListedFile {
    is_translatable: bool,
    language_code: String,
}

/// The files that a Trados project lists.
#[derive(Default)]
pub struct ProjectManifest {
    source_language_code: Option<String>,
    files_by_key: HashMap<String, ListedFile>,
}

/// Windows paths are case-insensitive, and have backslashes where the archive has slashes.
fn format_path_key(path: &str) -> String {
    path.replace('\\', "/").to_lowercase()
}

fn get_path_key(version: XmlNode) -> Option<String> {
    Some(format_path_key(&version.get_attribute("PhysicalPath")?))
}

impl ProjectManifest {
    /// Parses the manifest in `bytes`.
    pub fn read(bytes: impl Read + Send) -> Result<Self> {
        let mut scanner = XmlScanner::new(decode_stream(bytes)?.reader, &ROOT_ELEMENTS);
        let mut manifest = Self::default();
        while let Some(chunk) = scanner.read_chunk()? {
            match chunk.unit {
                Some(unit) if unit.get_name() == "ProjectFile" => manifest.add_project_file(unit),
                Some(unit) => {
                    manifest.source_language_code = Some(unit.collect_text().trim().to_lowercase())
                }
                None => {}
            }
        }
        Ok(manifest)
    }

    fn add_project_file(&mut self, project_file: XmlNode) {
        let is_translatable =
            project_file.get_attribute("Role").is_none_or(|role| role == "Translatable");
        for language_file in project_file.find_descendants("LanguageFile") {
            let language_code = language_file.get_attribute("LanguageCode").unwrap_or_default();
            for key in language_file.find_descendants("FileVersion").filter_map(get_path_key) {
                let language_code = language_code.to_lowercase();
                self.files_by_key.insert(key, ListedFile { is_translatable, language_code });
            }
        }
    }

    /// Whether the file at `path` is to be translated, as opposed to a reference file or the
    /// source-language copy. Returns `None` if the manifest does not say.
    pub fn is_target_file(&self, path: &str) -> Option<bool> {
        let file = self.files_by_key.get(&format_path_key(path))?;
        if !file.is_translatable {
            return Some(false);
        }
        Some(file.language_code != *self.source_language_code.as_ref()?)
    }

    /// Copies the manifest in `bytes` to `output`, with the `Size` of each path in `changes`
    /// updated. A size that was already wrong stays, so that the reverse change restores the file.
    pub fn update_sizes<'a>(
        bytes: impl Read + Send,
        changes: impl Iterator<Item = (&'a str, SizeChange)>,
        output: &mut dyn Write,
    ) -> Result<()> {
        let changes: HashMap<_, _> =
            changes.map(|(path, change)| (format_path_key(path), change)).collect();
        let DecodedStream { reader, encoding, .. } = decode_stream(bytes)?;
        let mut scanner = XmlScanner::new(reader, &ROOT_ELEMENTS);
        encoding.write_preamble(output)?;
        while let Some(chunk) = scanner.read_chunk()? {
            let mut splices = Splices::default();
            for version in chunk.unit.iter().flat_map(|unit| unit.find_descendants("FileVersion")) {
                if let Some(change) = get_path_key(version).and_then(|key| changes.get(&key))
                    && version.has_attribute_value("Size", &change.old_size.to_string())
                {
                    splices.set_attribute(version, "", "Size", &change.new_size.to_string());
                }
            }
            encoding.write(&splices.apply(chunk.text), output)?;
        }
        Ok(())
    }
}
