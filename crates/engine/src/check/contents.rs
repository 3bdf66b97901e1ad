//! The bytes of files, in the work tree or at the base revision.

use std::{collections::HashMap, fs, io, path::Path, sync::Arc};

use editcast_formats::InputSource;

use super::UncheckedFile;

/// The version of the files to read.
pub(super) enum FileContents<'a> {
    WorkTree,
    /// The files that existed at the base revision, by their current path.
    Base(HashMap<&'a Path, Arc<[u8]>>),
}

impl FileContents<'_> {
    pub fn read_bytes(&self, path: &Path) -> Result<Arc<[u8]>, UncheckedFile> {
        let bytes = match self {
            Self::WorkTree => fs::read(path).map(Arc::from),
            Self::Base(files) => files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into()),
        };
        bytes.map_err(|cause| UncheckedFile::new(path, None, format!("cannot read it: {cause}")))
    }

    pub fn create_input(&self, path: &Path) -> Result<InputSource, UncheckedFile> {
        Ok(match self {
            Self::WorkTree => InputSource::File(path.into()),
            Self::Base(_) => InputSource::Bytes(path.display().to_string(), self.read_bytes(path)?),
        })
    }
}
