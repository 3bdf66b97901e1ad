//! Removes malformed files from a set of inputs before any row is processed.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use editcast_formats::{FieldError, InputSchema, InputSource, Row, RowReader};
use rayon::prelude::*;

use crate::{Error, InputError, Result, RowLocation, RowSource};

/// A file that was skipped while the others were processed.
#[derive(Debug)]
pub struct SkippedFile {
    /// The file.
    pub path: PathBuf,
    /// Its first error.
    pub error: Error,
}

/// Pipes cannot be read twice, and a missing path is an error in the arguments.
fn can_validate(path: &Path) -> bool {
    path.is_file() || path.is_dir() || path.is_symlink() && !path.exists()
}

fn validate_file(
    input: &InputSource,
    schema: &InputSchema,
    validate_row: impl Fn(&Row, &InputSchema) -> Result<(), FieldError>,
) -> Result<()> {
    let mut reader = RowReader::open(input, schema, &Arc::default())?;
    while let Some(batch) = reader.read_batch()? {
        for index in (0..batch.row_count()).filter(|&index| !batch.is_too_long(index)) {
            if let Err(cause) = batch.parse_row(index).and_then(|row| validate_row(&row, schema)) {
                let location = RowLocation::new(batch.file_name(), batch.get_line_number(index));
                return Err(Error::from(cause).with_location(location));
            }
        }
    }
    Ok(())
}

impl RowSource<'_> {
    /// Removes each file that is unreadable or has a row that fails `validate_row`, and passes it
    /// to `handle_skipped_file`. It is an error if none remains.
    ///
    /// This is a separate pass so that a file that is malformed halfway contributes no row: neither
    /// standard output nor a report can take rows back. A single input needs none, since its error
    /// fails the operation.
    pub fn remove_invalid_files(
        &mut self,
        validate_row: impl Fn(&Row, &InputSchema) -> Result<(), FieldError> + Sync,
        mut handle_skipped_file: impl FnMut(SkippedFile),
    ) -> Result<()> {
        let file_count = self.inputs.len();
        if file_count < 2 {
            return Ok(());
        }
        self.reporter.start_stage("validating", file_count as u64);
        let find_error = |input: &InputSource| {
            self.reporter.advance(1);
            match input {
                InputSource::File(path) if can_validate(path) => {
                    let error = validate_file(input, &self.schema, &validate_row).err()?;
                    Some(SkippedFile { path: path.clone(), error })
                }
                _ => None,
            }
        };
        let skipped_files: Vec<_> = self.inputs.par_iter().map(find_error).collect();
        self.reporter.finish_stage();
        for (input, skipped_file) in std::mem::take(&mut self.inputs).into_iter().zip(skipped_files)
        {
            match skipped_file {
                Some(skipped_file) => handle_skipped_file(skipped_file),
                None => self.inputs.push(input),
            }
        }
        if self.inputs.is_empty() {
            return Err(InputError::NoReadableFile { file_count }.into());
        }
        Ok(())
    }
}
