//! The notes and threaded comments on a workbook's cells.

use std::io::{BufReader, Cursor};

use quick_xml::{Reader, events::Event};
use zip::ZipArchive;

use super::{BoxedError, Workbook};
use crate::ReadError;

pub(crate) struct CellComment {
    /// 1-based; 0 if the comment has no cell reference.
    pub row_number: u64,
    /// The text without formatting and entity references.
    pub text: String,
}

fn parse_comments(archive: &[u8]) -> Result<Vec<CellComment>, BoxedError> {
    let mut archive = ZipArchive::new(Cursor::new(archive))?;
    let mut comments: Vec<CellComment> = Vec::new();
    for index in 0..archive.len() {
        let part = archive.by_index(index)?;
        let name = part.name()?.to_lowercase();
        if !(name.contains("comment") && name.ends_with(".xml")) {
            continue;
        }
        let mut reader = Reader::from_reader(BufReader::new(part));
        let mut buffer = Vec::new();
        let mut open_comment = None;
        loop {
            buffer.clear();
            let is_comment = |name: &str| ["comment", "threadedComment"].contains(&name);
            match reader.read_event_into(&mut buffer)? {
                Event::Start(tag) if is_comment(tag.local_name().as_ref()) => {
                    let reference = tag.try_get_attribute("ref")?.map(|attribute| attribute.value);
                    let digits =
                        reference.as_deref().unwrap_or("").trim_start_matches(char::is_alphabetic);
                    open_comment = Some(CellComment {
                        row_number: digits.parse().unwrap_or(0),
                        text: String::new(),
                    });
                }
                Event::Text(text) if let Some(comment) = &mut open_comment => {
                    comment.text += text.trim()
                }
                Event::End(tag) if is_comment(tag.local_name().as_ref()) => {
                    comments.extend(open_comment.take())
                }
                Event::Eof => break,
                _ => {}
            }
        }
    }
    Ok(comments)
}

impl Workbook {
    pub fn read_comments(&self) -> Result<Vec<CellComment>, ReadError> {
        parse_comments(&self.archive).map_err(|cause| ReadError::Structure {
            file: self.file_name.clone(),
            cause: format!("cannot read the comments: {cause}"),
        })
    }
}
