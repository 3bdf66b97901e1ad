//! The binary language model format, which is memory-mapped instead of copied.
//!
//! A file has the magic bytes, a sequence of arrays, and a checksum of everything before it. Each
//! array has its length in bytes, its little-endian items, and padding to a multiple of eight
//! bytes. The first array starts with the format version.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::Path,
    sync::Arc,
};

use bytemuck::{Pod, cast_slice};
use memmap2::Mmap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{LanguageModel, LanguageModelError};
use crate::{
    Vocabulary, WordId,
    mapped_array::MappedArray,
    trie::{Trie, TrieLevel},
};

const MAGIC: &[u8; 16] = b"editcast n-grams";
const FORMAT_VERSION: u32 = 1;
const _: () = assert!(cfg!(target_endian = "little"), "arrays are mapped as they are stored");

/// Whether the file at `path` is in editcast's format, as opposed to ARPA's.
pub fn is_model_file(path: &Path) -> bool {
    let mut magic = [0; MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *MAGIC
}

struct ArrayReader {
    file: Arc<Mmap>,
    offset: usize,
}

impl ArrayReader {
    fn read_array<T: Pod>(&mut self) -> Result<MappedArray<T>, LanguageModelError> {
        let (length, remaining_bytes) = self
            .file
            .get(self.offset..)
            .and_then(<[u8]>::split_first_chunk)
            .ok_or(LanguageModelError::Damaged)?;
        let bytes = remaining_bytes
            .get(..u64::from_le_bytes(*length) as usize)
            .ok_or(LanguageModelError::Damaged)?;
        bytemuck::try_cast_slice::<u8, T>(bytes).map_err(|_| LanguageModelError::Damaged)?;
        let range = self.offset + 8..self.offset + 8 + bytes.len();
        self.offset = range.end.next_multiple_of(8);
        Ok(MappedArray::Mapped(self.file.clone(), range))
    }

    fn read_repeated<T>(
        &mut self,
        count: u32,
        read_item: impl Fn(&mut Self) -> Result<T, LanguageModelError>,
    ) -> Result<Vec<T>, LanguageModelError> {
        (0..count).map(|_| read_item(self)).collect()
    }
}

impl LanguageModel {
    /// Writes the model in editcast's format.
    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        let settings = [
            FORMAT_VERSION,
            self.trie.get_max_order() as u32,
            self.is_backward.into(),
            self.is_lowercased.into(),
            self.is_tokenized.into(),
        ];
        let spellings = Vec::from_iter(
            (0..self.vocabulary.get_size()).map(|id| self.vocabulary.get_spelling(id as WordId)),
        )
        .join("\n");
        let mut arrays: Vec<&[u8]> =
            vec![cast_slice(&settings), cast_slice(self.vocabulary.keys()), spellings.as_bytes()];
        arrays.extend(
            self.trie
                .levels
                .iter()
                .flat_map(|level| [cast_slice(&level.starts), cast_slice(&level.words)]),
        );
        arrays.extend(
            self.probabilities
                .iter()
                .chain(&self.backoffs)
                .map(|column| cast_slice::<f32, u8>(column)),
        );
        let mut checksum = Xxh3::new();
        let mut write_bytes = |bytes: &[u8]| {
            checksum.update(bytes);
            output.write_all(bytes)
        };
        write_bytes(MAGIC)?;
        for array in arrays {
            write_bytes(&(array.len() as u64).to_le_bytes())?;
            write_bytes(array)?;
            write_bytes(&[0; 8][..array.len().next_multiple_of(8) - array.len()])?;
        }
        output.write_all(&checksum.digest().to_le_bytes())
    }

    /// Memory-maps a file for which [`is_model_file`] is true.
    pub fn open(path: &Path) -> Result<Self, LanguageModelError> {
        // SAFETY: the mapping is sound as long as the file is not modified. editcast replaces files
        // by renaming, which leaves a mapped file unchanged.
        #[expect(unsafe_code)]
        let mapping = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
        let file = Arc::new(mapping.map_err(LanguageModelError::Io)?);
        let mut reader = ArrayReader { file: file.clone(), offset: MAGIC.len() };
        let [FORMAT_VERSION, order @ 1..=64, is_backward, is_lowercased, is_tokenized] =
            reader.read_array::<u32>()?[..]
        else {
            return Err(LanguageModelError::UnsupportedVersion);
        };
        let keys = reader.read_array::<u64>()?;
        let spellings = reader.read_array::<u8>()?;
        let (body, checksum) = file.split_last_chunk().ok_or(LanguageModelError::Damaged)?;
        let read_vocabulary = || {
            let mut vocabulary = Vocabulary::default();
            for (&key, spelling) in keys.iter().zip(str::from_utf8(&spellings).ok()?.split('\n')) {
                vocabulary.intern(key, spelling);
            }
            Some(vocabulary)
        };
        let (is_intact, vocabulary) =
            rayon::join(|| xxh3_64(body).to_le_bytes() == *checksum, read_vocabulary);
        if !is_intact {
            return Err(LanguageModelError::Damaged);
        }
        let vocabulary = vocabulary.ok_or(LanguageModelError::Damaged)?;
        let levels = reader.read_repeated(order - 1, |reader| {
            Ok(TrieLevel { starts: reader.read_array()?, words: reader.read_array()? })
        })?;
        Ok(Self {
            vocabulary: Arc::new(vocabulary),
            trie: Arc::new(Trie { levels }),
            probabilities: reader.read_repeated(order, ArrayReader::read_array)?,
            backoffs: reader.read_repeated(order - 1, ArrayReader::read_array)?,
            is_backward: is_backward != 0,
            is_lowercased: is_lowercased != 0,
            is_tokenized: is_tokenized != 0,
        })
    }
}
