//! Streams the entries of an XLIFF, TMX or PO file, or rewrites the file with annotations.

pub(crate) mod editing;

use std::{
    collections::VecDeque,
    io::{Read, Write},
    mem,
};

use crate::{
    Annotation, CatEntry, CatErrorKind, CatReadOptions, FilePosition, UserContent,
    encoding::{self, DecodedStream},
    error::Result,
    output::DocumentOutput,
    po::PoReader,
    processor::{DocumentOperation, SkippedSegmentCounts, UnitProcessor},
    splices::Splices,
    xliff1::DEFINITION_NAME,
    xml::{RootElement, XmlScanner},
};

const ROOT_ELEMENTS: [RootElement; 2] = [
    RootElement { name: "xliff", unit_names: &["trans-unit", "unit", DEFINITION_NAME] },
    RootElement { name: "tmx", unit_names: &["tu"] },
];

const XML_EXTENSIONS: [&str; 6] = [".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff", ".tmx"];

/// Whether a file is XLIFF, TMX or PO, based on its `file_name` and its first bytes, `head`.
pub fn is_cat_document(file_name: &str, head: &[u8]) -> bool {
    let file_name = file_name.to_lowercase();
    let head = encoding::decode_preview(head);
    let mut lines =
        head.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let has_known_extension = XML_EXTENSIONS
        .iter()
        .chain(&[".po", ".pot"])
        .any(|extension| file_name.trim_end_matches(".gz").ends_with(extension));
    // Android's resource files have `xliff:g` elements.
    let head = head.replace("<xliff:g", "");
    let has_known_root = head.trim_start().starts_with('<')
        && ["<xliff", "<tmx", ":xliff "].iter().any(|root| head.contains(root));
    let has_po_keyword = lines
        .next()
        .is_some_and(|line| line.starts_with("msgid \"") || line.starts_with("msgctxt \""));
    has_known_extension || has_known_root || has_po_keyword
}

enum DocumentParser<'a> {
    Xml(Box<XmlScanner<'a>>),
    Po(Box<PoReader<'a>>),
}

/// A streaming reader of an XLIFF, TMX or PO file.
pub struct CatDocument<'a> {
    parser: DocumentParser<'a>,
    processor: UnitProcessor<'a>,
    pending_entries: VecDeque<CatEntry>,
}

impl<'a> CatDocument<'a> {
    /// Detects the encoding and format of `bytes`, and starts reading.
    pub fn open(bytes: impl Read + Send + 'a, options: &'a CatReadOptions) -> Result<Self> {
        let DecodedStream { reader, encoding, preview } = encoding::decode_stream(bytes)?;
        let parser = match preview.trim_start().chars().next() {
            None => return Err(FilePosition::START.create_error(CatErrorKind::EmptyFile)),
            Some('<') => DocumentParser::Xml(Box::new(XmlScanner::new(reader, &ROOT_ELEMENTS))),
            Some('#' | 'm') => DocumentParser::Po(Box::new(PoReader::new(reader))),
            Some(_) => return Err(FilePosition::START.create_error(CatErrorKind::UnknownFormat)),
        };
        let processor = UnitProcessor::new(options, encoding);
        Ok(Self { parser, processor, pending_entries: VecDeque::new() })
    }

    /// The counts of the segments skipped so far.
    pub fn skipped_counts(&self) -> SkippedSegmentCounts {
        self.processor.skipped_counts
    }

    /// Applies `operation` to the next chunk and writes the result to `output`. Returns `false` at
    /// the end of the file.
    fn process_next_chunk(
        &mut self,
        operation: &mut DocumentOperation,
        output: Option<&mut DocumentOutput>,
    ) -> Result<bool> {
        let Self { parser, processor, .. } = self;
        let mut splices = Splices::default();
        let write_output = |splices: Splices, text: &str, processor: &UnitProcessor| {
            let definitions = &processor.comment_definitions;
            output.map(|output| output.write(&splices.apply(text), definitions)).transpose()
        };
        match parser {
            DocumentParser::Xml(scanner) => {
                let Some(chunk) = scanner.read_chunk()? else { return Ok(false) };
                if let Some(unit) = chunk.unit {
                    processor
                        .process_unit(&chunk, unit, operation, &mut splices)
                        .map_err(|kind| chunk.position.create_error(kind))?;
                }
                write_output(splices, chunk.text, processor)?;
            }
            DocumentParser::Po(reader) => {
                let Some(message) = reader.read_message()? else { return Ok(false) };
                let position = FilePosition { line: message.line, column: 1 };
                processor
                    .process_message(reader, &message, operation, &mut splices)
                    .map_err(|kind| position.create_error(kind))?;
                write_output(splices, &message.text, processor)?;
            }
        }
        Ok(true)
    }

    /// Returns the next entry, or `None` at the end of the file.
    pub fn next_entry(&mut self) -> Result<Option<CatEntry>> {
        let mut pending_entries = mem::take(&mut self.pending_entries);
        while pending_entries.is_empty()
            && self
                .process_next_chunk(&mut DocumentOperation::Collect(&mut pending_entries), None)?
        {
        }
        self.pending_entries = pending_entries;
        Ok(self.pending_entries.pop_front())
    }

    /// Calls `visitor` on each text, state and comment in the file.
    pub fn visit_user_content(mut self, mut visitor: impl FnMut(UserContent)) -> Result<()> {
        while self
            .process_next_chunk(&mut DocumentOperation::VisitUserContent(&mut visitor), None)?
        {
        }
        Ok(())
    }

    fn rewrite(mut self, mut operation: DocumentOperation, output: &mut dyn Write) -> Result<()> {
        let is_xml = matches!(self.parser, DocumentParser::Xml(_));
        let mut output = DocumentOutput::new(output, self.processor.encoding, is_xml)?;
        while self.process_next_chunk(&mut operation, Some(&mut output))? {}
        Ok(output.finish(&self.processor.comment_definitions)?)
    }

    /// Writes the file to `output`, replacing each entry's annotation with the result of
    /// `annotate_entry`.
    pub fn annotate(
        self,
        mut annotate_entry: impl FnMut(&CatEntry) -> Annotation,
        output: &mut dyn Write,
    ) -> Result<()> {
        self.rewrite(DocumentOperation::Annotate(&mut annotate_entry), output)
    }

    /// Writes the file to `output` without editcast's annotations.
    pub fn strip(self, output: &mut dyn Write) -> Result<()> {
        self.rewrite(DocumentOperation::Strip, output)
    }
}
