//! Output to standard output, or to a file that is replaced atomically.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use flate2::{Compression, write::GzEncoder};

use super::TemporaryFile;

type BoxedWriter = Box<dyn Write + Send>;

enum OutputSink {
    Plain(BoxedWriter),
    Gzip(Box<GzEncoder<BoxedWriter>>),
}

/// An output destination. If it is dropped without [`OutputStream::finish`], no file is created or
/// changed.
pub struct OutputStream {
    buffer: BufWriter<OutputSink>,
    pending_rename: Option<(TemporaryFile, PathBuf)>,
}

impl OutputStream {
    /// Writes to standard output.
    pub fn stdout() -> Self {
        Self::new(OutputSink::Plain(Box::new(io::stdout())), None)
    }

    /// Writes directly to the open `file`.
    pub(super) fn from_file(file: File) -> Self {
        Self::new(OutputSink::Plain(Box::new(file)), None)
    }

    /// Writes to a temporary file that will replace `path`, gzipped if `path` ends in `.gz`.
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing_metadata = fs::metadata(path).ok();
        // A device or a pipe is written to, never replaced.
        if existing_metadata.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok(Self::new(OutputSink::Plain(Box::new(File::create(path)?)), None));
        }
        let destination = if existing_metadata.is_some() {
            path.canonicalize()?
        } else {
            std::path::absolute(path)?
        };
        let temporary_file =
            TemporaryFile::create_in(destination.parent().unwrap_or(&destination))?;
        if let Some(metadata) = existing_metadata {
            temporary_file.as_file().set_permissions(metadata.permissions())?;
        }
        let file: BoxedWriter = Box::new(temporary_file.as_file().try_clone()?);
        let sink = match path.extension() {
            Some(extension) if extension == "gz" => {
                OutputSink::Gzip(Box::new(GzEncoder::new(file, Compression::fast())))
            }
            _ => OutputSink::Plain(file),
        };
        Ok(Self::new(sink, Some((temporary_file, destination))))
    }

    fn new(sink: OutputSink, pending_rename: Option<(TemporaryFile, PathBuf)>) -> Self {
        Self { buffer: BufWriter::with_capacity(1 << 18, sink), pending_rename }
    }

    /// Flushes the output, and renames the temporary file to its destination.
    pub fn finish(self) -> io::Result<()> {
        match self.buffer.into_inner()? {
            OutputSink::Plain(mut stream) => stream.flush()?,
            OutputSink::Gzip(encoder) => encoder.finish()?.flush()?,
        }
        if let Some((temporary_file, destination)) = self.pending_rename {
            temporary_file.as_file().sync_data()?;
            temporary_file.persist(&destination)?;
        }
        Ok(())
    }
}

impl Write for OutputSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            OutputSink::Plain(stream) => stream.write(bytes),
            OutputSink::Gzip(encoder) => encoder.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            OutputSink::Plain(stream) => stream.flush(),
            OutputSink::Gzip(encoder) => encoder.flush(),
        }
    }
}

impl Write for OutputStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.buffer.flush()
    }
}
