//! The output of a rewritten document. A Trados file defines its comments before its units, so
//! nothing of it can be written until all units are annotated.

use std::io::{self, BufWriter, Seek, Write};

use tempfile::SpooledTempFile;

use crate::{encoding::FileEncoding, xliff1::CommentDefinitions};

/// A larger body is spooled to an anonymous file, so that memory use stays bounded.
const MAX_BUFFERED_BYTES: usize = 64 << 20;

pub(crate) struct DocumentOutput<'a> {
    sink: &'a mut dyn Write,
    encoding: FileEncoding,
    /// The text up to the end of the first unit, until it is written.
    head: String,
    /// The encoded text after `head`, if the file can have comment definitions.
    body: Option<BufWriter<SpooledTempFile>>,
    is_in_head: bool,
}

impl<'a> DocumentOutput<'a> {
    /// `has_head` is false for a format without comment definitions.
    pub fn new(
        sink: &'a mut dyn Write,
        encoding: FileEncoding,
        has_head: bool,
    ) -> io::Result<Self> {
        encoding.write_preamble(sink)?;
        Ok(Self { sink, encoding, head: String::new(), body: None, is_in_head: has_head })
    }

    /// Appends `text`, after which the state of the file is `definitions`.
    pub fn write(&mut self, text: &str, definitions: &CommentDefinitions) -> io::Result<()> {
        if !self.is_in_head {
            return match &mut self.body {
                Some(body) => self.encoding.write(text, body),
                None => self.encoding.write(text, self.sink),
            };
        }
        self.head.push_str(text);
        self.is_in_head = !definitions.has_read_unit;
        if definitions.is_writable {
            self.body = Some(BufWriter::new(SpooledTempFile::new(MAX_BUFFERED_BYTES)));
        } else if definitions.has_read_unit {
            self.write_head(definitions)?;
        }
        Ok(())
    }

    fn write_head(&mut self, definitions: &CommentDefinitions) -> io::Result<()> {
        let mut head = std::mem::take(&mut self.head);
        definitions.update_head(&mut head);
        self.encoding.write(&head, self.sink)
    }

    pub fn finish(mut self, definitions: &CommentDefinitions) -> io::Result<()> {
        self.write_head(definitions)?;
        if let Some(body) = self.body {
            let mut body = body.into_inner()?;
            body.rewind()?;
            io::copy(&mut body, self.sink)?;
        }
        Ok(())
    }
}
