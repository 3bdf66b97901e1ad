//! The three files of a pretrained encoder.

use std::{path::Path, sync::Arc};

use crate::{
    checked_file::{BlockChecksums, CheckedFile},
    error::Result,
};

/// The files that an encoder's directory must contain.
pub const ENCODER_FILE_NAMES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
/// The advice for a damaged file outside the hub's cache.
pub(crate) const DIRECTORY_REMEDY: &str = "restore this file from the original encoder";

/// The open [`ENCODER_FILE_NAMES`].
#[derive(Clone)]
pub(crate) struct EncoderFiles {
    pub config: CheckedFile,
    pub tokenizer: CheckedFile,
    pub weights: Arc<CheckedFile>,
}

impl EncoderFiles {
    /// `checksums` are in the order of [`ENCODER_FILE_NAMES`]. If `None`, they are computed by
    /// reading the files.
    pub fn open(
        directory: &Path,
        checksums: Option<[BlockChecksums; 3]>,
        remedy: &'static str,
    ) -> Result<Self> {
        let [config_name, tokenizer_name, weights_name] = ENCODER_FILE_NAMES;
        let mut checksums = checksums.into_iter().flatten();
        let mut open_next =
            |name| CheckedFile::open(&directory.join(name), checksums.next(), remedy);
        Ok(Self {
            config: open_next(config_name)?,
            tokenizer: open_next(tokenizer_name)?,
            weights: Arc::new(open_next(weights_name)?),
        })
    }

    pub fn clone_checksums(&self) -> [BlockChecksums; 3] {
        [&self.config, &self.tokenizer, &self.weights].map(|file| file.checksums.clone())
    }
}
