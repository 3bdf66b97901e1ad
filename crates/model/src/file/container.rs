//! The header of a model file, which precedes its Borsh-encoded body. Version 6 has another header,
//! and embeds a file with this one.
//!
//! | Field | Bytes | Versions |
//! |---|---|---|
//! | magic | 15 | all |
//! | format version | 4 | all |
//! | checksum | 8 | all |
//! | the encoder's sample hash | 8 | 4 and later |
//! | the encoder's digests | 24 | 5 and later |
//!
//! Integers are little-endian. The stored checksum is the XXH3 hash of the body, XORed with the
//! sample hash and with the hash of the digests. Those two change no prediction, so only the hash
//! of the body identifies the model.

use editcast_encoder::integrity::Digests;
use xxhash_rust::xxh3::xxh3_64;

use super::version_6::BUNDLED_MODEL_VERSION;
use crate::ModelFileError;

pub(super) const MAGIC: &[u8] = b"editcast model\n";
const SAMPLE_HASH_MIN_VERSION: u32 = 4;
const DIGESTS_MIN_VERSION: u32 = 5;
const MAX_VERSION: u32 = BUNDLED_MODEL_VERSION;
const DIGESTS_SIZE_BYTES: usize = 24;

/// The parts of a model file. `sample_hash` and `digests` are present if `version` has them.
pub(super) struct Container<'a> {
    pub version: u32,
    pub sample_hash: Option<u64>,
    pub digests: Option<Digests>,
    pub body: &'a [u8],
}

fn take_bytes<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], ModelFileError> {
    let (chunk, remaining_bytes) =
        bytes.split_first_chunk().ok_or(ModelFileError::TruncatedHeader)?;
    *bytes = remaining_bytes;
    Ok(*chunk)
}

impl<'a> Container<'a> {
    /// Parses and verifies a file. Also returns the hash of its body.
    pub fn parse(bytes: &'a [u8]) -> Result<(Self, u64), ModelFileError> {
        let mut bytes = bytes.strip_prefix(MAGIC).ok_or(ModelFileError::MissingMagic)?;
        let version = u32::from_le_bytes(take_bytes(&mut bytes)?);
        let expected = u64::from_le_bytes(take_bytes(&mut bytes)?);
        if version > MAX_VERSION {
            return Err(ModelFileError::UnsupportedVersion { version, max_version: MAX_VERSION });
        }
        let mut sample_hash = None;
        if version >= SAMPLE_HASH_MIN_VERSION {
            sample_hash = Some(u64::from_le_bytes(take_bytes(&mut bytes)?));
        }
        let mut digests = None;
        if version >= DIGESTS_MIN_VERSION {
            let digest_bytes: [u8; DIGESTS_SIZE_BYTES] = take_bytes(&mut bytes)?;
            digests = Some(borsh::from_slice(&digest_bytes).map_err(ModelFileError::InvalidBody)?);
        }
        let container = Self { version, sample_hash, digests, body: bytes };
        let body_hash = xxh3_64(container.body);
        let actual = body_hash ^ container.hash_encoder_fields();
        if actual != expected {
            return Err(ModelFileError::ChecksumMismatch { expected, actual });
        }
        Ok((container, body_hash))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let checksum = xxh3_64(self.body) ^ self.hash_encoder_fields();
        let mut bytes = MAGIC.to_vec();
        bytes.extend(self.version.to_le_bytes());
        bytes.extend(checksum.to_le_bytes());
        bytes.extend(self.sample_hash.into_iter().flat_map(u64::to_le_bytes));
        bytes.extend(self.serialize_digests().unwrap_or_default());
        bytes.extend_from_slice(self.body);
        bytes
    }

    fn serialize_digests(&self) -> Option<Vec<u8>> {
        self.digests.map(|digests| borsh::to_vec(&digests).expect("integers always serialize"))
    }

    /// The contribution of `sample_hash` and `digests` to the stored checksum.
    fn hash_encoder_fields(&self) -> u64 {
        self.sample_hash.unwrap_or(0) ^ self.serialize_digests().map_or(0, |bytes| xxh3_64(&bytes))
    }
}
