//! The ZIP archives of workbooks and CAT packages: their limits, and rewriting some of their entries.

use std::{
    collections::HashMap,
    io::{self, Cursor, Read, Write},
};

use zip::{ZipArchive, ZipWriter, result::ZipError};

pub(crate) const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
pub(crate) const MAX_COMPRESSED_BYTES: u64 = 100 << 20;
pub(crate) const MAX_UNCOMPRESSED_BYTES: u64 = 500 << 20;

/// An archive that is malformed or exceeds a limit.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ArchiveError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Zip(#[from] ZipError),
    #[error("the file size exceeds {} MiB", MAX_COMPRESSED_BYTES >> 20)]
    FileTooLarge,
    #[error("the uncompressed size exceeds {} MiB", MAX_UNCOMPRESSED_BYTES >> 20)]
    ContentTooLarge,
    #[error("two entries have the same name")]
    DuplicateEntry,
    #[error("two entries share their data")]
    OverlappingEntries,
    #[error("the entry name {0:?} is not a relative path within the archive")]
    InvalidEntryName(String),
}

/// Whether extracting an entry called `name` stays within the destination directory. editcast
/// extracts nothing, but it hands the archive on to tools that do.
fn is_enclosed_name(name: &str) -> bool {
    let has_drive_letter = name.as_bytes().get(1) == Some(&b':');
    !(name.starts_with(['/', '\\'])
        || has_drive_letter
        || name.contains('\0')
        || name.split(['/', '\\']).any(|component| component == ".."))
}

/// Rejects ZIP bombs. The declared sizes may be false, so each entry is also decompressed and
/// measured.
fn check_entries(archive_bytes: &[u8]) -> Result<(), ArchiveError> {
    let mut archive = ZipArchive::new(Cursor::new(archive_bytes))?;
    if archive.has_duplicate_names() {
        return Err(ArchiveError::DuplicateEntry);
    }
    if archive.has_overlapping_entries()? {
        return Err(ArchiveError::OverlappingEntries);
    }
    let mut remaining_bytes = MAX_UNCOMPRESSED_BYTES;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let name = entry.name()?;
        if !is_enclosed_name(&name) {
            return Err(ArchiveError::InvalidEntryName(format!("{name:.200}")));
        }
        remaining_bytes.checked_sub(entry.size()).ok_or(ArchiveError::ContentTooLarge)?;
        remaining_bytes = remaining_bytes
            .checked_sub(io::copy(&mut entry.take(remaining_bytes + 1), &mut io::sink())?)
            .ok_or(ArchiveError::ContentTooLarge)?;
    }
    Ok(())
}

/// Reads `stream` into memory, and checks that it is an archive within the limits.
pub(crate) fn read_archive(stream: impl Read) -> Result<Vec<u8>, ArchiveError> {
    let mut archive_bytes = Vec::new();
    let byte_count = stream.take(MAX_COMPRESSED_BYTES + 1).read_to_end(&mut archive_bytes)?;
    if byte_count as u64 > MAX_COMPRESSED_BYTES {
        return Err(ArchiveError::FileTooLarge);
    }
    check_entries(&archive_bytes)?;
    Ok(archive_bytes)
}

/// Returns a copy of `archive` in which the entries at the indices in `changes` have new content,
/// or are removed for `None`. The others are copied without being decompressed.
///
/// Every entry keeps its name, position and timestamp, so equal inputs give equal bytes.
pub(crate) fn rewrite_archive(
    archive: &mut ZipArchive<Cursor<impl AsRef<[u8]>>>,
    changes: &HashMap<usize, Option<impl AsRef<[u8]>>>,
) -> Result<Vec<u8>, ZipError> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    writer.set_raw_comment(archive.comment().into())?;
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        match changes.get(&index) {
            None => writer.raw_copy_file(entry)?,
            Some(None) => {}
            Some(Some(content)) => {
                writer.start_file_with_options(entry.options().name(entry.name_raw()))?;
                writer.write_all(content.as_ref())?;
            }
        }
    }
    Ok(writer.finish()?.into_inner())
}
