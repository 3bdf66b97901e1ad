//! Reads line-aligned files: one file per field, one line per row.

use std::{
    path::PathBuf,
    sync::{Arc, atomic::AtomicU64},
};

use compact_str::CompactString;

use super::lines::LineReader;
use crate::{FieldValue, ReadError, Row};

pub(super) struct AlignedReader(Vec<(CompactString, LineReader)>);

impl AlignedReader {
    pub fn open(
        files: &[(String, PathBuf)],
        bytes_read: &Arc<AtomicU64>,
    ) -> Result<Self, ReadError> {
        let open_file = |(field, path): &(String, PathBuf)| {
            Ok((field.into(), LineReader::open(path, bytes_read)?))
        };
        files.iter().map(open_file).collect::<Result<_, _>>().map(Self)
    }

    pub fn format_name(&self) -> String {
        self.0.iter().map(|(_, lines)| lines.file_name.as_str()).collect::<Vec<_>>().join(" + ")
    }

    pub fn read_row(&mut self) -> Result<Option<(u64, Row)>, ReadError> {
        let mut row = Row(Vec::with_capacity(self.0.len()));
        let mut row_line_number = 0;
        // Every file advances before an error is returned, so that they stay aligned.
        let next_lines = Vec::from_iter(self.0.iter_mut().map(|(_, lines)| lines.read_line()));
        for ((field, _), next_line) in self.0.iter().zip(next_lines) {
            if let Some((line_number, line)) = next_line? {
                row.0.push((field.clone(), FieldValue::Text(line)));
                row_line_number = line_number;
            }
        }
        if row.0.is_empty() {
            return Ok(None);
        }
        if row.0.len() < self.0.len() {
            let count_lines = |(_, lines): &mut (_, LineReader)| {
                Ok((lines.file_name.clone(), lines.count_lines()?))
            };
            let line_counts =
                self.0.iter_mut().map(count_lines).collect::<Result<_, ReadError>>()?;
            return Err(ReadError::Unaligned { line_counts });
        }
        Ok(Some((row_line_number, row)))
    }
}
