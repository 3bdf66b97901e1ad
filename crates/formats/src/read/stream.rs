//! Opens a file or standard input, decompresses gzip, and detects the file type.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Cursor, Read},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use editcast_cat::is_cat_document;
use editcast_resources::ResourceFormat;
use flate2::read::MultiGzDecoder;

use super::{detection::detect_resource_format, package::is_package};
use crate::{
    InputSchema, MAX_ROW_BYTES, ReadError,
    archive::{MAX_COMPRESSED_BYTES, ZIP_MAGIC},
};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const HEAD_BYTES: usize = 1 << 13;

pub(super) type BoxedReader = Box<dyn Read + Send>;

/// The type of an input file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// XLIFF, TMX or PO.
    Cat,
    /// A Trados or memoQ package of XLIFF files.
    Package,
    /// An XLSX workbook, or any other ZIP archive.
    Workbook,
    /// The messages of an application, or subtitles.
    Resource(ResourceFormat),
    /// Lines of text.
    Text,
}

impl FileKind {
    /// Whether it is a CAT file or a package, which [`crate::rewrite_cat_file`] takes.
    pub fn is_cat(self) -> bool {
        matches!(self, Self::Cat | Self::Package)
    }
}

struct CountingReader {
    reader: BoxedReader,
    bytes_read: Arc<AtomicU64>,
}

impl Read for CountingReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.reader.read(buffer)?;
        self.bytes_read.fetch_add(byte_count as u64, Ordering::Relaxed);
        Ok(byte_count)
    }
}

/// An open input, decompressed if it is gzipped.
pub(crate) struct InputStream {
    pub name: String,
    /// The first bytes, which `reader` has not consumed.
    pub head: Arc<[u8]>,
    pub reader: BoxedReader,
}

/// Returns the number of bytes that decide the kind of the file `name`, which starts with `prefix`.
/// An archive lists its entries at its end. A JSON file's kind depends on its whole first line, and
/// on whether another follows.
fn get_head_size(name: &str, prefix: &[u8]) -> usize {
    if prefix.starts_with(ZIP_MAGIC) {
        return MAX_COMPRESSED_BYTES as usize;
    }
    let is_json = ResourceFormat::from_path(Path::new(name)) == Some(ResourceFormat::Json);
    if is_json { MAX_ROW_BYTES + HEAD_BYTES } else { HEAD_BYTES }
}

impl InputStream {
    pub fn from_bytes(name: &str, bytes: &Arc<[u8]>) -> Self {
        let head = bytes.get(..get_head_size(name, bytes)).map_or_else(|| bytes.clone(), Arc::from);
        Self { name: name.into(), head, reader: Box::new(Cursor::new(bytes.clone())) }
    }

    pub fn detect_kind(&self, schema: &InputSchema) -> FileKind {
        let is_archive = self.head.starts_with(ZIP_MAGIC);
        if is_package(&self.name, is_archive.then_some(&self.head)) {
            FileKind::Package
        } else if is_archive {
            FileKind::Workbook
        } else if is_cat_document(&self.name, &self.head[..self.head.len().min(HEAD_BYTES)]) {
            FileKind::Cat
        } else {
            detect_resource_format(&self.name, &self.head, schema)
                .map_or(FileKind::Text, FileKind::Resource)
        }
    }

    pub fn open(path: &Path, bytes_read: &Arc<AtomicU64>) -> Result<Self, ReadError> {
        let name = if path == "-" { "standard input".into() } else { path.display().to_string() };
        let open_stream = || {
            let file: BoxedReader =
                if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
            let mut buffered_reader = BufReader::with_capacity(
                1 << 16,
                CountingReader { reader: file, bytes_read: bytes_read.clone() },
            );
            let is_gzipped = buffered_reader.fill_buf()?.starts_with(&GZIP_MAGIC);
            let mut decoded_reader: BoxedReader = if is_gzipped {
                Box::new(MultiGzDecoder::new(buffered_reader))
            } else {
                Box::new(buffered_reader)
            };
            let mut head = Vec::new();
            decoded_reader.by_ref().take(ZIP_MAGIC.len() as u64).read_to_end(&mut head)?;
            let remaining_bytes = get_head_size(&name, &head) - head.len();
            decoded_reader.by_ref().take(remaining_bytes as u64).read_to_end(&mut head)?;
            let head = Arc::<[u8]>::from(head);
            Ok((head.clone(), Box::new(Cursor::new(head).chain(decoded_reader))))
        };
        let (head, reader) =
            open_stream().map_err(|cause| ReadError::Io { file: name.clone(), cause })?;
        Ok(Self { name, head, reader })
    }
}
