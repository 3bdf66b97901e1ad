//! Reads a job's files before post-editing into a [`PretranslationIndex`].

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use editcast_cat::CatEntry;

use super::{InputSource, RowReader};
use crate::{InputSchema, PretranslationIndex, ReadError, delivery::DocumentPath};

/// The segments of one file, or of one bilingual file in a package.
struct DocumentEntries {
    package_entry: Option<String>,
    entries: Vec<CatEntry>,
}

fn read_documents(path: &Path, schema: &InputSchema) -> Result<Vec<DocumentEntries>, ReadError> {
    let mut reader = match RowReader::open(&InputSource::File(path.into()), schema, &Arc::default())
    {
        // The MT of a resource file may be in a table, which has its own sources.
        Err(ReadError::UnusedSourceFile { .. }) => {
            return read_documents(path, &InputSchema { source_file: None, ..schema.clone() });
        }
        result => result?,
    };
    let mut documents: Vec<DocumentEntries> = Vec::new();
    while let Some(entry) = reader.read_entry()? {
        let package_entry = reader.get_document_path().package_entry;
        match documents.last_mut() {
            Some(document) if document.package_entry.as_deref() == package_entry => {
                document.entries.push(entry)
            }
            _ => documents.push(DocumentEntries {
                package_entry: package_entry.map(Into::into),
                entries: vec![entry],
            }),
        }
    }
    Ok(documents)
}

impl PretranslationIndex {
    /// Indexes the MT in `files`. An unreadable file adds no segment, and is passed to `on_error`.
    pub fn read<E>(
        files: &[PathBuf],
        schema: &InputSchema,
        mut on_error: impl FnMut(&Path, ReadError) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut schema = schema.clone();
        schema.cat_options = schema.cat_options.with_all_segments();
        let mut index = Self::new(false);
        for path in files {
            let documents = read_documents(path, &schema)
                .or_else(|error| on_error(path, error).map(|()| Vec::new()))?;
            if files.len() == 1 && documents.len() == 1 {
                index = Self::new(true);
            }
            let input_path = schema.get_relative_path(path);
            for DocumentEntries { package_entry, entries } in documents {
                let path = DocumentPath { input_path, package_entry: package_entry.as_deref() };
                for entry in entries {
                    index.add_entry(entry, path, false);
                }
            }
        }
        Ok(index)
    }
}
