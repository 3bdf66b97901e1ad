//! The cached result of a full verification: the files' digests and their block checksums.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use borsh::{BorshDeserialize, BorshSerialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Digests;
use crate::{
    checked_file::{BlockChecksums, FileVersion},
    files::ENCODER_FILE_NAMES,
};

#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct Manifest {
    pub digests: Digests,
    /// In the order of [`ENCODER_FILE_NAMES`].
    pub checksums: [BlockChecksums; 3],
}

impl Manifest {
    /// Returns `None` if the manifest is missing or damaged; a full verification then replaces it.
    pub fn load(path: &Path) -> Option<Self> {
        let bytes = fs::read(path).ok()?;
        let (checksum, body) = bytes.split_first_chunk()?;
        if u64::from_le_bytes(*checksum) != xxh3_64(body) {
            return None;
        }
        borsh::from_slice(body).ok()
    }

    /// Writes atomically, since other processes may be starting too.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let directory = path.with_file_name("");
        fs::create_dir_all(&directory)?;
        let body = borsh::to_vec(self)?;
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        file.write_all(&xxh3_64(&body).to_le_bytes())?;
        file.write_all(&body)?;
        file.persist(path)?;
        Ok(())
    }

    /// Whether no file in `directory` has been written to since the verification.
    pub fn is_current(&self, directory: &Path) -> bool {
        ENCODER_FILE_NAMES.iter().zip(&self.checksums).all(|(name, checksums)| {
            fs::metadata(directory.join(name))
                .and_then(|metadata| FileVersion::from_metadata(&metadata))
                .is_ok_and(|version| version == checksums.version)
        })
    }
}
