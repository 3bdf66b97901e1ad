//! Format version 6: a model together with its encoder.
//!
//! | Field | Bytes |
//! |---|---|
//! | magic | 15 |
//! | format version | 4 |
//! | the size of the next field | 8 |
//! | a complete file of version 5 | |
//! | an [`EncoderBundle`] | the rest |
//!
//! The last two fields have their own checksums, so opening the file reads none of the encoder's
//! weights.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::Path,
};

use editcast_encoder::{EncoderBundle, EncoderError};
use xxhash_rust::xxh3::xxh3_64;

use super::{ModelContents, container::MAGIC, deserialize_model};
use crate::{ModelError, ModelFileError};

pub(super) const BUNDLED_MODEL_VERSION: u32 = 6;
pub(super) const HEADER_BYTES: u64 = MAGIC.len() as u64 + 4 + 8;

/// Returns the bytes after the format version, if `header` starts a file of version 6.
pub(super) fn strip_version_prefix(header: &[u8]) -> Option<&[u8]> {
    header.strip_prefix(MAGIC)?.strip_prefix(&BUNDLED_MODEL_VERSION.to_le_bytes())
}

/// Reads the rest of `file`, whose position is after the header. `size_field` is the header's last
/// field.
pub(super) fn read_contents(
    file: File,
    path: &Path,
    size_field: &[u8],
) -> Result<ModelContents, ModelFileError> {
    let size_field = size_field.try_into().map_err(|_| ModelFileError::TruncatedHeader)?;
    let mut model_bytes = Vec::new();
    (&file)
        .take(u64::from_le_bytes(size_field))
        .read_to_end(&mut model_bytes)
        .map_err(ModelFileError::Unreadable)?;
    let mut contents = deserialize_model(&model_bytes)?;
    let neural = contents.neural.as_mut().ok_or_else(|| {
        ModelFileError::InvalidBody(io::Error::other("it has an encoder but no adapter"))
    })?;
    let bundle = EncoderBundle::open(file, path, HEADER_BYTES + model_bytes.len() as u64)
        .map_err(ModelFileError::InvalidEncoder)?;
    // The rounded weights change the predictions, so the model needs another identity.
    let checksums = [contents.checksum, bundle.checksum()];
    contents.checksum = xxh3_64(checksums.map(u64::to_le_bytes).as_flattened());
    neural.encoder.source.bundle = Some(bundle);
    Ok(contents)
}

/// Writes a model file of version 6 to `output`, and returns its size in bytes. `model_bytes` is a
/// file of version 5. `write_bundle` appends its encoder, and returns the size of that.
pub fn write_bundled_model(
    model_bytes: &[u8],
    output: &mut dyn Write,
    write_bundle: impl FnOnce(&mut dyn Write) -> Result<u64, EncoderError>,
) -> Result<u64, ModelError> {
    let model_size_bytes = model_bytes.len() as u64;
    let fields =
        [MAGIC, &BUNDLED_MODEL_VERSION.to_le_bytes(), &model_size_bytes.to_le_bytes(), model_bytes];
    for field in fields {
        output.write_all(field).map_err(ModelError::Write)?;
    }
    match write_bundle(output) {
        Ok(bundle_size_bytes) => Ok(HEADER_BYTES + model_size_bytes + bundle_size_bytes),
        Err(EncoderError::Write(cause)) => Err(ModelError::Write(cause)),
        Err(error) => Err(error.into()),
    }
}
