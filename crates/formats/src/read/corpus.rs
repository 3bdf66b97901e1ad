//! Reads a plain-text corpus: one sentence per line, or two separated by a tab or ` ||| `.

use super::{
    cells::{Quoting, split_row},
    header::has_excel_quoting,
    lines::LineReader,
};
use crate::{FieldValue, ReadError, Row};

const PIPE_SEPARATOR: &str = " ||| ";

pub(super) struct PlainCorpusReader {
    lines: LineReader,
    /// `None` for monolingual text, in which a tab is whitespace.
    separator: Option<&'static str>,
    quoting: Quoting,
}

impl PlainCorpusReader {
    pub fn open(lines: LineReader, preview: &str) -> Self {
        let preview_lines =
            Vec::from_iter(preview.split(lines.terminator as char).map(str::trim_end));
        let iter_non_empty_lines = || preview_lines.iter().filter(|line| !line.is_empty());
        let is_in_most_lines = |pattern: &str| {
            2 * iter_non_empty_lines().filter(|line| line.contains(pattern)).count()
                > iter_non_empty_lines().count()
        };
        let is_fully_quoted =
            iter_non_empty_lines().all(|line| line.starts_with('"')) && is_in_most_lines("\"\t\"");
        let quoting = if is_fully_quoted || has_excel_quoting(&preview_lines) {
            Quoting::Csv
        } else {
            Quoting::Minimal
        };
        Self {
            separator: ["\t", PIPE_SEPARATOR].into_iter().find(|pattern| is_in_most_lines(pattern)),
            lines,
            quoting,
        }
    }

    /// Blank lines are rows too, so that results stay aligned with the file.
    pub fn read_row(&mut self) -> Result<Option<(u64, Row)>, ReadError> {
        let Some((line_number, line)) = self.lines.read_line()? else { return Ok(None) };
        let mut cells = match self.separator {
            None => vec![line],
            Some(_) if line.trim().is_empty() => vec![String::new(); 2],
            Some(PIPE_SEPARATOR) => line.split(PIPE_SEPARATOR).map(Into::into).collect(),
            Some(_) => split_row(&line, b'\t', self.quoting, 2).map_err(|_| {
                self.lines.create_error_at(line_number, "a cell has unbalanced quotes")
            })?,
        };
        while cells.len() > 2 && cells.pop_if(|cell| cell.trim().is_empty()).is_some() {}
        if self.separator.is_some() && cells.len() != 2 {
            return Err(self.lines.create_error_at(
                line_number,
                format!("parallel text needs 2 columns, and this line has {}", cells.len()),
            ));
        }
        let fields = ["source", "post_edit"].into_iter().zip(cells);
        Ok(Some((
            line_number,
            Row(fields.map(|(name, text)| (name.into(), FieldValue::Text(text))).collect()),
        )))
    }
}
