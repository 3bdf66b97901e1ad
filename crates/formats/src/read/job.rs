//! Reads every segment of a job, including those that give no row, for counting and pricing.

use std::path::Path;

use editcast_cat::CatEntry;

use super::{
    RowReader,
    batch::RawRow,
    package::{MEMOQ_EXTENSION, has_extension},
};
use crate::{PretranslatedSegment, ReadError, Row};

/// A segment of a job, in any state.
#[derive(Clone, Debug, Default)]
pub struct JobEntry {
    /// The path of its file within a Trados package, or else the input's relative path.
    pub file: String,
    /// The 1-based line at which it starts.
    pub line: u64,
    /// Its fields with the schema's defaults. A CAT file's target is the `mt`.
    pub row: Row,
    /// Its texts and state. The target is empty if it is untranslated. That of a table row is the
    /// `post_edit`, or else the `mt`.
    pub entry: CatEntry,
    /// Whether [`RowReader::read_batch`] gives a row for it, if the schema has no delivery.
    pub has_row: bool,
    /// Whether its line exceeds [`crate::MAX_ROW_BYTES`], which leaves `row` and `entry` empty.
    pub is_too_long: bool,
    /// The same segment in the schema's pretranslation, if that has it.
    pub pretranslation: Option<PretranslatedSegment>,
}

impl RowReader<'_> {
    /// Returns the name of the current file for [`JobEntry::file`].
    fn format_job_file_name(&self, has_several_inputs: bool) -> String {
        let path = self.get_document_path();
        match path.package_entry {
            // A memoQ package has one file, whose name is always the same.
            Some(name) if !has_extension(name, MEMOQ_EXTENSION) => {
                let directory = if has_several_inputs { path.input_path } else { Path::new("") };
                directory.join(name).display().to_string()
            }
            _ => path.input_path.display().to_string(),
        }
    }

    /// Reads the next segment; `None` at the end of the input. The schema's CAT options must be
    /// [`editcast_cat::CatReadOptions::with_all_segments`]. If the job `has_several_inputs`, the
    /// file names start with that of their package.
    pub fn read_job_entry(
        &mut self,
        has_several_inputs: bool,
    ) -> Result<Option<JobEntry>, ReadError> {
        let result = self.read_raw_row_of_any_document();
        let file = self.format_job_file_name(has_several_inputs);
        if let Err(ReadError::LineTooLong { line, .. }) = result {
            let job_entry = JobEntry { file, line, ..JobEntry::default() };
            return Ok(Some(JobEntry { has_row: true, is_too_long: true, ..job_entry }));
        }
        let Some((line, raw_row)) = result? else { return Ok(None) };
        let is_table_row = !matches!(raw_row, RawRow::Entry(_));
        let (row, mut entry) = self.parse_row_and_entry(line, raw_row)?;
        let has_row = is_table_row || !self.is_cat_file() || !entry.is_skipped_by_default();
        let index = self.schema.delivery.as_ref().and_then(|config| config.pretranslation.as_ref());
        let pretranslation = index
            .and_then(|index| index.find_job_segment(&entry, self.get_document_path()))
            .cloned();
        let create_error = |cause| ReadError::from_field_error(&self.file_name, line, cause);
        if is_table_row {
            row.fill_job_fields(&mut entry).map_err(create_error)?;
        } else {
            entry.context = row.to_segment(self.schema).map_err(create_error)?.context;
        }
        if entry.is_unconfirmed_source_copy() {
            entry.target.clear();
        }
        Ok(Some(JobEntry { file, line, row, entry, has_row, is_too_long: false, pretranslation }))
    }
}
