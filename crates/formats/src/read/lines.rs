//! Numbered lines of text from a file, a gzip file or standard input.

use std::{
    collections::VecDeque,
    fmt::Display,
    io::{self, BufRead, BufReader, Cursor, Read},
    mem,
    path::Path,
    sync::{Arc, atomic::AtomicU64},
};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::stream::{BoxedReader, InputStream};
use crate::{MAX_ROW_BYTES, ReadError};

const PREVIEW_BYTES: u64 = 1 << 16;

/// Reads numbered lines from a text file, which may be gzipped.
pub struct LineReader {
    pub(super) file_name: String,
    /// The line terminator: LF or CR.
    pub(super) terminator: u8,
    /// Whether a CR before the terminator is content, and not part of the line ending.
    pub(super) keeps_carriage_returns: bool,
    reader: BufReader<BoxedReader>,
    /// Lookahead lines that were pushed back.
    unread_lines: VecDeque<(u64, String)>,
    line_count: u64,
    buffer: Vec<u8>,
}

impl LineReader {
    /// Opens `path`, or standard input for `-`. Reading adds to the counter `bytes_read`.
    pub fn open(path: &Path, bytes_read: &Arc<AtomicU64>) -> Result<Self, ReadError> {
        Ok(Self::new(InputStream::open(path, bytes_read)?))
    }

    pub(super) fn new(InputStream { name, reader, .. }: InputStream) -> Self {
        let decoded_reader: BoxedReader = Box::new(
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader),
        );
        Self {
            file_name: name,
            terminator: b'\n',
            keeps_carriage_returns: false,
            reader: BufReader::with_capacity(1 << 16, decoded_reader),
            unread_lines: VecDeque::new(),
            line_count: 0,
            buffer: Vec::new(),
        }
    }

    /// Returns up to `PREVIEW_BYTES` of text without consuming it, and detects the line terminator.
    pub(super) fn read_preview(&mut self) -> Result<String, ReadError> {
        let mut head = Vec::new();
        let read_result = self.reader.by_ref().take(PREVIEW_BYTES).read_to_end(&mut head);
        read_result.map_err(|cause| self.create_io_error(cause))?;
        let preview = String::from_utf8_lossy(&head).into_owned();
        // Classic Mac OS files end lines with CR. In any other file, a lone CR is content.
        if preview.matches('\r').count()
            > 2 * preview.matches('\n').count() + usize::from(preview.contains('\n'))
        {
            self.terminator = b'\r';
        }
        let remaining_reader =
            mem::replace(&mut self.reader, BufReader::new(Box::new(io::empty())));
        self.reader =
            BufReader::with_capacity(1 << 16, Box::new(Cursor::new(head).chain(remaining_reader)));
        Ok(preview)
    }

    /// Reads the next line, without its line ending, and returns it with its 1-based number.
    pub fn read_line(&mut self) -> Result<Option<(u64, String)>, ReadError> {
        if let Some(line) = self.unread_lines.pop_front() {
            return Ok(Some(line));
        }
        if self.buffer.len() > MAX_ROW_BYTES && !self.buffer.ends_with(&[self.terminator]) {
            // The previous call stopped within an overlong line.
            self.reader.skip_until(self.terminator).map_err(|cause| self.create_io_error(cause))?;
        }
        self.buffer.clear();
        let mut limited_reader = self.reader.by_ref().take(MAX_ROW_BYTES as u64 + 1);
        let read_result = limited_reader.read_until(self.terminator, &mut self.buffer);
        if read_result.map_err(|cause| self.create_io_error(cause))? == 0 {
            return Ok(None);
        }
        self.line_count += 1;
        if self.buffer.len() > MAX_ROW_BYTES {
            return Err(ReadError::LineTooLong {
                file: self.file_name.clone(),
                line: self.line_count,
            });
        }
        let mut line = self.buffer.strip_suffix(&[self.terminator]).unwrap_or(&self.buffer);
        if !self.keeps_carriage_returns {
            line = line.strip_suffix(b"\r").unwrap_or(line);
        }
        let line = str::from_utf8(line).map_err(|_| {
            self.create_error_at(
                self.line_count,
                "not UTF-8; save the file as UTF-8, which Excel calls CSV UTF-8",
            )
        })?;
        Ok(Some((self.line_count, line.into())))
    }

    /// Reads the next non-blank line.
    pub(super) fn read_non_blank_line(&mut self) -> Result<Option<(u64, String)>, ReadError> {
        loop {
            match self.read_line()? {
                Some((_, line)) if line.trim_start().is_empty() => {}
                line => return Ok(line),
            }
        }
    }

    /// Pushes back `lines`, so that they are read next.
    pub(super) fn push_back_lines(&mut self, lines: Vec<(u64, String)>) {
        for line in lines.into_iter().rev() {
            self.unread_lines.push_front(line);
        }
    }

    /// Reads to the end, and returns the total line count.
    pub(super) fn count_lines(&mut self) -> Result<u64, ReadError> {
        while self.read_line()?.is_some() {}
        Ok(self.line_count)
    }

    /// Creates a [`ReadError::Line`] for the line number `line`.
    pub fn create_error_at(&self, line: u64, cause: impl Display) -> ReadError {
        ReadError::from_line(&self.file_name, line, cause)
    }

    fn create_io_error(&self, cause: io::Error) -> ReadError {
        ReadError::Io { file: self.file_name.clone(), cause }
    }
}
