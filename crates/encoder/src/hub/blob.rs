//! The hub's content hashes, by which its cache names the files.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use sha2::Digest;

use super::is_hash;

fn compute_hex_digest<D: Digest>(prefix: &[u8], mut file: File) -> io::Result<String> {
    let mut digest = D::new_with_prefix(prefix);
    let mut buffer = vec![0; 1 << 20];
    while let byte_count @ 1.. = file.read(&mut buffer)? {
        digest.update(&buffer[..byte_count]);
    }
    Ok(digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

/// `hash` is the SHA-256 of a large file, or git's SHA-1 of a small one.
pub(super) fn has_hash(path: &Path, hash: &str) -> io::Result<bool> {
    let file = File::open(path)?;
    let actual_hash = if hash.len() == 64 {
        compute_hex_digest::<sha2::Sha256>(b"", file)?
    } else {
        let git_header = format!("blob {}\0", file.metadata()?.len());
        compute_hex_digest::<sha1::Sha1>(git_header.as_bytes(), file)?
    };
    Ok(actual_hash == hash)
}

/// Whether a snapshot's file differs from the hash in its symlink target. A cache without symlinks
/// has no hashes to check.
pub(crate) fn is_blob_damaged(path: &Path) -> io::Result<bool> {
    if !path.is_symlink() {
        return Ok(false);
    }
    match fs::read_link(path)?.file_name().and_then(|name| name.to_str()) {
        Some(hash) if is_hash(hash, 40) || is_hash(hash, 64) => Ok(!has_hash(path, hash)?),
        _ => Ok(false),
    }
}
