//! Tracks the segments and files that a command skipped while it processed the others.

use std::{error, fmt, path::Path};

use anyhow::{Result, ensure};
use editcast_engine::{
    Error, RowSource, SkippedFile,
    formats::{FieldError, InputSchema, ReadError, Row},
    messages::format_count,
};

use crate::{advice::format_library_error, args::CopyTask, status::print_to_stderr};

/// As an error, this means that the output is written but incomplete.
#[derive(Debug, Default)]
pub struct PartialFailure {
    pub unscored_count: u64,
    pub skipped_files: Vec<SkippedFile>,
}

/// Returns `error` as a library error if an input file caused it, and `Err(error)` otherwise.
fn into_input_error(error: anyhow::Error) -> Result<Error> {
    if matches!(error.downcast_ref(), Some(Error::Read(_) | Error::Row { .. })) {
        error.downcast()
    } else {
        error.downcast::<ReadError>().map(Error::from)
    }
}

impl PartialFailure {
    /// Prints `error`, and records the file at `path` as skipped.
    pub fn skip_file(&mut self, path: &Path, error: Error) {
        print_to_stderr(&format!("error: skipped a file: {}", format_library_error(&error)));
        self.skipped_files.push(SkippedFile { path: path.into(), error });
    }

    /// Removes from `source` each file that is unreadable or has a row that fails `validate_row`.
    pub fn skip_invalid_files(
        &mut self,
        source: &mut RowSource,
        validate_row: impl Fn(&Row, &InputSchema) -> Result<(), FieldError> + Sync,
    ) -> Result<(), Error> {
        source.remove_invalid_files(validate_row, |file| self.skip_file(&file.path, file.error))
    }

    /// Calls `write_copy` on each of `tasks`, and skips those with an invalid input, unless all
    /// have one. Returns the number of files written.
    pub fn write_copies(
        &mut self,
        tasks: &[CopyTask],
        mut write_copy: impl FnMut(&CopyTask) -> Result<()>,
    ) -> Result<u64> {
        let mut written_count = 0;
        for task in tasks {
            match write_copy(task) {
                Ok(()) => written_count += 1,
                Err(error) if tasks.len() == 1 => return Err(error),
                Err(error) => self.skip_file(&task.input_path, into_input_error(error)?),
            }
        }
        ensure!(written_count > 0, "none of the {} files can be written", tasks.len());
        Ok(written_count)
    }

    /// Fails if anything was skipped. Call this after the output is complete.
    pub fn into_result(self) -> Result<()> {
        if self.unscored_count == 0 && self.skipped_files.is_empty() {
            return Ok(());
        }
        Err(self.into())
    }
}

impl fmt::Display for PartialFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut phrases = Vec::new();
        if self.unscored_count > 0 {
            phrases.push(format!("{} not scored", format_count(self.unscored_count, "segment")));
        }
        if !self.skipped_files.is_empty() {
            let file_count = self.skipped_files.len() as u64;
            phrases.push(format!("{} skipped", format_count(file_count, "file")));
        }
        write!(formatter, "incomplete: {}; the rest was processed", phrases.join(" and "))
    }
}

impl error::Error for PartialFailure {}
