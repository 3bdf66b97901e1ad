//! The files or bytes that a reader reads.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, atomic::AtomicU64},
};

use editcast_record::Language;
use editcast_resources::infer_path_language;

use super::stream::{FileKind, InputStream};
use crate::{InputSchema, ReadError};

/// An input of rows. The path `-` is standard input.
#[derive(Clone, Debug)]
pub enum InputSource {
    /// JSON Lines, a table with a header, a workbook, a CAT file or a resource file.
    File(PathBuf),
    /// A corpus: plain text with one or two columns, a TMX file, or records, which are detected by
    /// a `.jsonl` or `.csv` extension or a header. Use [`crate::Row::get_sentence_pair`] on its
    /// rows.
    Corpus(PathBuf),
    /// Like `File`, but in memory: a file name and uncompressed bytes.
    Bytes(String, Arc<[u8]>),
    /// Line-aligned files, one per field: `(field, path)`.
    Aligned(Vec<(String, PathBuf)>),
}

impl InputSource {
    /// Opens the input, or the first of the line-aligned files.
    pub(crate) fn open(&self, bytes_read: &Arc<AtomicU64>) -> Result<InputStream, ReadError> {
        match self {
            InputSource::Bytes(name, bytes) => Ok(InputStream::from_bytes(name, bytes)),
            _ => InputStream::open(self.list_paths()[0], bytes_read),
        }
    }

    /// Returns the input's name or path, or that of the first of the line-aligned files.
    pub(crate) fn get_name(&self) -> &Path {
        match self {
            InputSource::Bytes(name, _) => Path::new(name),
            _ => self.list_paths()[0],
        }
    }

    /// Returns the language that the input's name indicates, except for `mt`, which here means
    /// machine translation far more often than Maltese.
    pub(crate) fn infer_language(&self) -> Option<Language> {
        let language = match self {
            // The working directory says nothing about a file in memory.
            InputSource::Bytes(name, _) => infer_path_language(&Path::new("/").join(name)),
            _ => infer_path_language(self.get_name()),
        };
        language.filter(|language| language.as_str() != "mt")
    }

    /// Opens the input and detects its file type.
    pub fn detect_kind(&self, schema: &InputSchema) -> Result<FileKind, ReadError> {
        Ok(self.open(&Arc::default())?.detect_kind(schema))
    }

    /// Returns mutable references to the input paths.
    pub fn list_paths_mut(&mut self) -> Vec<&mut PathBuf> {
        match self {
            InputSource::File(path) | InputSource::Corpus(path) => vec![path],
            InputSource::Bytes(..) => Vec::new(),
            InputSource::Aligned(files) => files.iter_mut().map(|(_, path)| path).collect(),
        }
    }

    /// Returns the input paths.
    pub fn list_paths(&self) -> Vec<&PathBuf> {
        match self {
            InputSource::File(path) | InputSource::Corpus(path) => vec![path],
            InputSource::Bytes(..) => Vec::new(),
            InputSource::Aligned(files) => files.iter().map(|(_, path)| path).collect(),
        }
    }
}
