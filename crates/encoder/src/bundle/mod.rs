//! A compact copy of an encoder at the end of another file, which makes a model file self-contained.
//!
//! | Field | Contents |
//! |---|---|
//! | three sections | `config.json`, `tokenizer.json`, and the safetensors file that `conversion` writes |
//! | index | the `SectionChecksums` of each section, Borsh-encoded |
//! | footer | the size of the index and its XXH3 hash, each a little-endian `u64` |
//!
//! The index follows the sections, so that a bundle is written without seeking. This layout is part
//! of model format 6.

mod conversion;
#[cfg(test)]
mod tests;

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom, Write},
    path::Path,
    sync::{Arc, Mutex},
};

use xxhash_rust::xxh3::xxh3_64;

use crate::{
    PretrainedEncoder,
    checked_file::{CheckedFile, SectionChecksums, SectionWriter},
    error::{EncoderError, FileError, Result},
    files::EncoderFiles,
};

const FOOTER_BYTES: u64 = 16;
/// Enough for 64 GB of weights. It bounds the allocation if the footer is damaged.
const MAX_INDEX_BYTES: u64 = 16 << 20;
const BUNDLE_REMEDY: &str = "restore this model file from a copy, or write it again";

/// An encoder inside a model file. It keeps the file open, so the file may be moved or replaced.
#[derive(Clone)]
pub struct EncoderBundle {
    files: Arc<EncoderFiles>,
    checksum: u64,
}

/// Reads and verifies the index of the bundle at `start_offset`. Also returns the index's hash.
fn read_index(
    file: &mut File,
    start_offset: u64,
) -> std::result::Result<([SectionChecksums; 3], u64), FileError> {
    let footer_offset =
        file.metadata()?.len().checked_sub(FOOTER_BYTES).ok_or(FileError::InvalidBundleIndex)?;
    let mut footer = [[0; 8]; 2];
    file.seek(SeekFrom::Start(footer_offset))?;
    file.read_exact(footer.as_flattened_mut())?;
    let [index_size_bytes, expected_hash] = footer.map(u64::from_le_bytes);
    if index_size_bytes > footer_offset.min(MAX_INDEX_BYTES) {
        return Err(FileError::InvalidBundleIndex);
    }

    let index_offset = footer_offset - index_size_bytes;
    let mut index_bytes = vec![0; index_size_bytes as usize];
    file.seek(SeekFrom::Start(index_offset))?;
    file.read_exact(&mut index_bytes)?;
    if xxh3_64(&index_bytes) != expected_hash {
        return Err(FileError::InvalidBundleIndex);
    }
    let sections: [SectionChecksums; 3] =
        borsh::from_slice(&index_bytes).map_err(|_| FileError::InvalidBundleIndex)?;
    let end_offset = sections
        .iter()
        .try_fold(start_offset, |offset, section| offset.checked_add(section.size_bytes));
    if end_offset != Some(index_offset) || !sections.iter().all(SectionChecksums::is_complete) {
        return Err(FileError::InvalidBundleIndex);
    }
    Ok((sections, expected_hash))
}

/// Writes the configuration and tokenizer of `files`, the section of `write_weights`, the index and
/// the footer. Returns the number of bytes written.
fn write_sections(
    files: &EncoderFiles,
    output: &mut dyn Write,
    write_weights: impl FnOnce(&mut SectionWriter) -> Result<()>,
) -> Result<u64> {
    let mut writer = SectionWriter::new(output);
    writer.copy_file(&files.config)?;
    let config_section = writer.finish_section();
    writer.copy_file(&files.tokenizer)?;
    let tokenizer_section = writer.finish_section();
    write_weights(&mut writer)?;
    let sections = [config_section, tokenizer_section, writer.finish_section()];

    let index_bytes = borsh::to_vec(&sections).expect("integers always serialize");
    let index_size_bytes = index_bytes.len() as u64;
    let footer = [index_size_bytes, xxh3_64(&index_bytes)].map(u64::to_le_bytes);
    output.write_all(&index_bytes).map_err(EncoderError::Write)?;
    output.write_all(footer.as_flattened()).map_err(EncoderError::Write)?;
    let sections_size_bytes: u64 = sections.iter().map(|section| section.size_bytes).sum();
    Ok(sections_size_bytes + index_size_bytes + FOOTER_BYTES)
}

impl EncoderBundle {
    /// Streams a bundle with the embeddings and the first `layer_count` layers of `pretrained` to
    /// `output`. Returns the number of bytes written.
    pub fn write_encoder(
        pretrained: &PretrainedEncoder,
        layer_count: usize,
        output: &mut dyn Write,
    ) -> Result<u64> {
        write_sections(&pretrained.files, output, |writer| {
            conversion::write_weights(&pretrained.weights, layer_count, writer)
        })
    }

    /// Streams an identical copy to `output`, which verifies every block. Returns the number of
    /// bytes written.
    pub fn write_copy(&self, output: &mut dyn Write) -> Result<u64> {
        write_sections(&self.files, output, |writer| writer.copy_file(&self.files.weights))
    }

    /// Opens the bundle between `start_offset` and the end of `file`, and reads only its index.
    /// `path` names the file in later errors.
    pub fn open(
        mut file: File,
        path: &Path,
        mut start_offset: u64,
    ) -> std::result::Result<Self, FileError> {
        let (sections, checksum) = read_index(&mut file, start_offset)?;
        let file = Arc::new(Mutex::new(file));
        let [config, tokenizer, weights] = sections.map(|section| {
            let section_file =
                CheckedFile::from_section(path, file.clone(), start_offset, section, BUNDLE_REMEDY);
            start_offset += section_file.get_size_bytes();
            section_file
        });
        let files = EncoderFiles { config, tokenizer, weights: Arc::new(weights) };
        Ok(Self { files: Arc::new(files), checksum })
    }

    /// The hash of all block checksums, which identifies the contents.
    pub fn checksum(&self) -> u64 {
        self.checksum
    }

    /// Parses the configuration and the tokenizer. The result has only the layers that were written.
    pub fn open_encoder(&self) -> Result<PretrainedEncoder> {
        PretrainedEncoder::from_files(EncoderFiles::clone(&self.files))
    }
}
