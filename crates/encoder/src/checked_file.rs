//! Reads a file through per-block checksums, so that damage is found without reading all of it.

use std::{
    fs::{File, Metadata},
    io::{self, Read, Seek, SeekFrom, Write},
    mem,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::UNIX_EPOCH,
};

use borsh::{BorshDeserialize, BorshSerialize};

use crate::error::{EncoderError, FileError, Result, create_io_error_mapper};

/// A lookup of one embedding reads a whole block, and each block costs four bytes of checksum.
/// This size is part of model format 6.
const BLOCK_BYTES: usize = 16 << 10;
/// Small enough to be in the CPU's cache when its checksums are computed.
const CHUNK_BYTES: usize = 16 * BLOCK_BYTES;

/// The size and modification time, which change on a write but not on disk corruption.
#[derive(Clone, Copy, PartialEq, BorshSerialize, BorshDeserialize)]
pub(crate) struct FileVersion {
    size_bytes: u64,
    modified_nanoseconds: u128,
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(crate) struct BlockChecksums {
    pub version: FileVersion,
    /// CRC-32, which detects every error within four adjacent bytes and is computed in hardware.
    block_checksums: Vec<u32>,
}

/// The size and block checksums of a section of a file. Blocks are counted from its start.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct SectionChecksums {
    pub size_bytes: u64,
    block_checksums: Vec<u32>,
}

/// Writes consecutive sections, and computes their [`SectionChecksums`].
pub(crate) struct SectionWriter<'a> {
    output: &'a mut dyn Write,
    section: SectionChecksums,
    block_hasher: crc32fast::Hasher,
}

/// A whole file, or a section of one.
#[derive(Clone)]
pub(crate) struct CheckedFile {
    path: PathBuf,
    file: Arc<Mutex<File>>,
    /// The position in `file` of offset 0.
    start_offset: u64,
    pub checksums: BlockChecksums,
    /// The advice to give if the file is damaged.
    remedy: &'static str,
}

impl FileVersion {
    pub fn from_metadata(metadata: &Metadata) -> io::Result<Self> {
        let modified_time = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(Self { size_bytes: metadata.len(), modified_nanoseconds: modified_time.as_nanos() })
    }
}

fn compute_checksums(mut file: &File) -> io::Result<BlockChecksums> {
    let version = FileVersion::from_metadata(&file.metadata()?)?;
    let mut buffer = vec![0; CHUNK_BYTES];
    let mut block_checksums = Vec::new();
    for offset in (0..version.size_bytes).step_by(CHUNK_BYTES) {
        let chunk = &mut buffer[..(version.size_bytes - offset).min(CHUNK_BYTES as u64) as usize];
        file.read_exact(chunk)?;
        block_checksums.extend(chunk.chunks(BLOCK_BYTES).map(crc32fast::hash));
    }
    Ok(BlockChecksums { version, block_checksums })
}

impl SectionChecksums {
    /// Whether there is exactly one checksum per block.
    pub fn is_complete(&self) -> bool {
        self.block_checksums.len() as u64 == self.size_bytes.div_ceil(BLOCK_BYTES as u64)
    }
}

impl<'a> SectionWriter<'a> {
    pub fn new(output: &'a mut dyn Write) -> Self {
        Self { output, section: SectionChecksums::default(), block_hasher: Default::default() }
    }

    pub fn write_bytes(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.output.write_all(bytes).map_err(EncoderError::Write)?;
        while !bytes.is_empty() {
            let free_bytes = BLOCK_BYTES - (self.section.size_bytes % BLOCK_BYTES as u64) as usize;
            let length = bytes.len().min(free_bytes);
            self.block_hasher.update(&bytes[..length]);
            self.section.size_bytes += length as u64;
            if length == free_bytes {
                self.finish_block();
            }
            bytes = &bytes[length..];
        }
        Ok(())
    }

    pub fn copy_file(&mut self, file: &CheckedFile) -> Result<()> {
        let size_bytes = file.get_size_bytes();
        let mut buffer = vec![0; CHUNK_BYTES];
        for offset in (0..size_bytes).step_by(CHUNK_BYTES) {
            let chunk = &mut buffer[..(size_bytes - offset).min(CHUNK_BYTES as u64) as usize];
            file.read_at(offset, chunk)?;
            self.write_bytes(chunk)?;
        }
        Ok(())
    }

    fn finish_block(&mut self) {
        self.section.block_checksums.push(mem::take(&mut self.block_hasher).finalize());
    }

    /// Ends the current section. The next write starts another.
    pub fn finish_section(&mut self) -> SectionChecksums {
        if !self.section.is_complete() {
            self.finish_block();
        }
        mem::take(&mut self.section)
    }
}

impl CheckedFile {
    /// If `checksums` is `None`, reads the whole file to compute them.
    pub fn open(
        path: &Path,
        checksums: Option<BlockChecksums>,
        remedy: &'static str,
    ) -> Result<Self> {
        let file = File::open(path).map_err(create_io_error_mapper(path))?;
        let checksums = checksums.map_or_else(|| compute_checksums(&file), Ok);
        let checksums = checksums.map_err(|error| EncoderError::DamagedFile {
            path: path.into(),
            cause: error.into(),
            remedy,
        })?;
        let file = Arc::new(Mutex::new(file));
        Ok(Self { path: path.into(), file, start_offset: 0, checksums, remedy })
    }

    /// Treats the `section` at `start_offset` of `file` as a file of its own.
    pub fn from_section(
        path: &Path,
        file: Arc<Mutex<File>>,
        start_offset: u64,
        section: SectionChecksums,
        remedy: &'static str,
    ) -> Self {
        let SectionChecksums { size_bytes, block_checksums } = section;
        // Only manifests use the modification time, and a section has no manifest.
        let version = FileVersion { size_bytes, modified_nanoseconds: 0 };
        let checksums = BlockChecksums { version, block_checksums };
        Self { path: path.into(), file, start_offset, checksums, remedy }
    }

    pub fn get_size_bytes(&self) -> u64 {
        self.checksums.version.size_bytes
    }

    /// Creates an error for contents that an intact file cannot have.
    pub fn create_damage_error(&self, cause: impl Into<FileError>) -> EncoderError {
        EncoderError::DamagedFile {
            path: self.path.clone(),
            cause: cause.into(),
            remedy: self.remedy,
        }
    }

    /// Creates an error for contents that are either unsupported or damaged.
    pub fn create_unsupported_error(&self, cause: FileError) -> EncoderError {
        EncoderError::UnsupportedFile { path: self.path.clone(), cause, remedy: self.remedy }
    }

    pub fn read_all(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.get_size_bytes() as usize];
        self.read_at(0, &mut bytes)?;
        Ok(bytes)
    }

    /// Fills `output`, after verifying each block that it overlaps.
    pub fn read_at(&self, mut offset: u64, mut output: &mut [u8]) -> Result<()> {
        let expected_bytes = offset.saturating_add(output.len() as u64);
        let actual_bytes = self.get_size_bytes();
        if expected_bytes > actual_bytes {
            return Err(
                self.create_damage_error(FileError::Incomplete { actual_bytes, expected_bytes })
            );
        }
        let mut partial_block = Vec::new();
        while !output.is_empty() {
            let offset_in_block = (offset % BLOCK_BYTES as u64) as usize;
            let length = if offset_in_block == 0 && output.len() >= BLOCK_BYTES {
                let length = (output.len() - output.len() % BLOCK_BYTES).min(CHUNK_BYTES);
                self.read_blocks(offset, &mut output[..length])?;
                length
            } else {
                let block_start = offset - offset_in_block as u64;
                partial_block.resize(
                    (self.get_size_bytes() - block_start).min(BLOCK_BYTES as u64) as usize,
                    0,
                );
                self.read_blocks(block_start, &mut partial_block)?;
                let length = output.len().min(BLOCK_BYTES - offset_in_block);
                output[..length].copy_from_slice(&partial_block[offset_in_block..][..length]);
                length
            };
            offset += length as u64;
            output = &mut output[length..];
        }
        Ok(())
    }

    /// `offset` and the end of `output` are at block boundaries, or at the end of the file.
    fn read_blocks(&self, offset: u64, output: &mut [u8]) -> Result<()> {
        let mut file = self.file.lock().expect("no thread panics while it holds the file lock");
        let result = file
            .seek(SeekFrom::Start(self.start_offset + offset))
            .and_then(|_| file.read_exact(output));
        drop(file);
        result.map_err(|error| self.create_damage_error(error))?;
        let first_index = (offset / BLOCK_BYTES as u64) as usize;
        for (index, block) in (first_index..).zip(output.chunks(BLOCK_BYTES)) {
            if crc32fast::hash(block) != self.checksums.block_checksums[index] {
                let block_start = self.start_offset + index as u64 * BLOCK_BYTES as u64;
                return Err(
                    self.create_damage_error(FileError::ChecksumMismatch { offset: block_start })
                );
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn read_returns_range_and_fails_only_if_it_overlaps_damaged_block() {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let mut bytes =
            Vec::from_iter((0..CHUNK_BYTES + 2 * BLOCK_BYTES + 7).map(|i| (i % 251) as u8));
        std::fs::write(&path, &bytes).unwrap();
        let file = CheckedFile::open(&path, None, "restore it").unwrap();
        let boundaries =
            [0, 1, BLOCK_BYTES - 1, BLOCK_BYTES, BLOCK_BYTES + 1, CHUNK_BYTES, bytes.len()];
        for damaged_index in [BLOCK_BYTES, 0, bytes.len() - 1] {
            bytes[damaged_index] ^= 1;
            std::fs::write(&path, &bytes).unwrap();
            for (index, &start) in boundaries.iter().enumerate() {
                for &end in &boundaries[index + 1..] {
                    let mut output = vec![0; end - start];
                    let result = file.read_at(start as u64, &mut output);
                    let block_range = start / BLOCK_BYTES..end.div_ceil(BLOCK_BYTES);
                    let overlaps_damage = block_range.contains(&(damaged_index / BLOCK_BYTES));
                    assert_eq!(result.is_err(), overlaps_damage, "{start}..{end}");
                    if !overlaps_damage {
                        assert!(output == bytes[start..end], "{start}..{end}");
                    }
                }
            }
            bytes[damaged_index] ^= 1;
        }
    }
}
