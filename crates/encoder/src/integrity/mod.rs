//! Verifies that an encoder's files are the ones that a model was trained with.
//!
//! Hashing 1.9 GB takes seconds, so it is done once per version of the files. That pass also saves
//! a checksum per block, against which later runs verify only the blocks that they read.

mod digests;
mod manifest;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

pub use self::digests::Digests;
use self::manifest::Manifest;
use crate::{
    error::{EncoderError, FileError, Result, create_io_error_mapper},
    files::{DIRECTORY_REMEDY, ENCODER_FILE_NAMES, EncoderFiles},
    hub,
    pretrained::PretrainedEncoder,
};

/// The advice for a damaged file in the hub's cache.
const HUB_CACHE_REMEDY: &str = "delete this file, and the next run downloads it again";

/// The location of an encoder's files.
pub struct EncoderLocation {
    /// The directory with the [`ENCODER_FILE_NAMES`].
    pub directory: PathBuf,
    /// Whether it is a snapshot in the hub's cache, from which a deleted file is downloaded again.
    pub is_hub_cache: bool,
}

/// The hashes by which a model identifies its encoder. Older model formats lack the optional
/// fields.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EncoderIdentity {
    /// A hash of one row of weights.
    pub fingerprint: u64,
    /// A hash of one row of each matrix, and of one tokenized text.
    pub sample_hash: Option<u64>,
    /// Hashes of the complete configuration, tokenizer and weights.
    pub digests: Option<Digests>,
}

/// The on-disk cache of the results of full verifications.
pub struct ManifestCache {
    directory: PathBuf,
    /// Smaller weights are verified in full each time, which takes milliseconds.
    min_weights_bytes: u64,
}

impl ManifestCache {
    /// Uses `editcast/encoders` in the user's cache directory, since the encoder's directory may be
    /// read-only.
    pub fn from_environment() -> Self {
        let directory = hub::get_user_cache_directory().join("editcast").join("encoders");
        Self { directory, min_weights_bytes: 16 << 20 }
    }

    fn get_path(&self, directory: &Path, identity: &EncoderIdentity) -> Result<PathBuf> {
        let directory = directory.canonicalize().map_err(create_io_error_mapper(directory))?;
        let path_hash = xxh3_64(directory.as_os_str().as_encoded_bytes());
        let encoder_hash = identity.sample_hash.unwrap_or(identity.fingerprint);
        Ok(self.directory.join(format!("{path_hash:016x}-{encoder_hash:016x}.manifest")))
    }
}

fn check_digests(files: &EncoderFiles, actual: Digests, expected: Digests) -> Result<()> {
    let damaged_file = if actual.config != expected.config {
        &files.config
    } else if actual.tokenizer != expected.tokenizer {
        &files.tokenizer
    } else if actual.weights != expected.weights {
        &files.weights
    } else {
        return Ok(());
    };
    Err(damaged_file.create_damage_error(FileError::DigestMismatch))
}

fn compute_identity(pretrained: &PretrainedEncoder, digests: Digests) -> Result<EncoderIdentity> {
    Ok(EncoderIdentity {
        fingerprint: pretrained.compute_fingerprint()?,
        sample_hash: Some(pretrained.compute_sample_hash()?),
        digests: Some(digests),
    })
}

impl EncoderLocation {
    fn get_remedy(&self) -> &'static str {
        if self.is_hub_cache { HUB_CACHE_REMEDY } else { DIRECTORY_REMEDY }
    }

    /// Reads the files in full. Without `expected` digests, only the hub's hashes can detect
    /// damage.
    fn verify_fully(&self, expected: Option<Digests>) -> Result<(PretrainedEncoder, Digests)> {
        if self.is_hub_cache && expected.is_none() {
            for path in ENCODER_FILE_NAMES.map(|name| self.directory.join(name)) {
                if hub::is_blob_damaged(&path).map_err(create_io_error_mapper(&path))? {
                    return Err(EncoderError::DamagedFile {
                        path,
                        cause: FileError::HubHashMismatch,
                        remedy: HUB_CACHE_REMEDY,
                    });
                }
            }
        }
        let files = EncoderFiles::open(&self.directory, None, self.get_remedy())?;
        let pretrained = PretrainedEncoder::from_files(files)?;
        let digests = Digests::compute(&pretrained)?;
        if let Some(expected) = expected {
            check_digests(&pretrained.files, digests, expected)?;
        }
        Ok((pretrained, digests))
    }

    /// Opens the encoder for a new model, and computes the identity that the model stores.
    pub fn open_and_identify(&self) -> Result<(PretrainedEncoder, EncoderIdentity)> {
        let (pretrained, digests) = self.verify_fully(None)?;
        let identity = compute_identity(&pretrained, digests)?;
        Ok((pretrained, identity))
    }

    /// Opens the encoder if it matches `expected`, and returns its identity with every field set.
    /// `on_warning` is called if the result of a full verification cannot be cached.
    pub fn open_and_verify(
        &self,
        expected: &EncoderIdentity,
        cache: &ManifestCache,
        on_warning: &dyn Fn(&str),
    ) -> Result<(PretrainedEncoder, EncoderIdentity)> {
        let manifest_path = cache.get_path(&self.directory, expected)?;
        let manifest = Manifest::load(&manifest_path);
        // For a model without digests, those of the first verification are the reference.
        let expected_digests =
            expected.digests.or(manifest.as_ref().map(|manifest| manifest.digests));
        let current_manifest = manifest.filter(|manifest| {
            Some(manifest.digests) == expected_digests && manifest.is_current(&self.directory)
        });
        let is_cached = current_manifest.is_some();
        let (pretrained, digests) = match current_manifest {
            Some(Manifest { digests, checksums }) => {
                let files =
                    EncoderFiles::open(&self.directory, Some(checksums), self.get_remedy())?;
                (PretrainedEncoder::from_files(files)?, digests)
            }
            None => self.verify_fully(expected_digests)?,
        };
        let identity = compute_identity(&pretrained, digests)?;
        let has_sample_mismatch =
            expected.sample_hash.is_some() && expected.sample_hash != identity.sample_hash;
        if has_sample_mismatch || identity.fingerprint != expected.fingerprint {
            return Err(EncoderError::IdentityMismatch { directory: self.directory.clone() });
        }
        if !is_cached && pretrained.files.weights.get_size_bytes() >= cache.min_weights_bytes {
            let manifest = Manifest { digests, checksums: pretrained.files.clone_checksums() };
            if let Err(error) = manifest.save(&manifest_path) {
                on_warning(&format!(
                    "cannot write {}: {error}; each start reads the whole encoder until XDG_CACHE_HOME names a writable directory",
                    manifest_path.display()
                ));
            }
        }
        Ok((pretrained, identity))
    }
}
