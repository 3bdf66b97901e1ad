//! Reads every segment of a job, including those that are not scored.

use std::sync::Arc;

use editcast_formats::{JobEntry, RowReader, SkippedCounts};

use crate::{Error, RowSource};

impl RowSource<'_> {
    /// Calls `consume` on each segment in input order, whether it is translated, untranslated or
    /// locked, and regardless of whether it could be learned.
    pub fn for_each_job_entry<E: From<Error>>(
        &self,
        mut consume: impl FnMut(JobEntry) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut schema = self.schema.clone();
        schema.cat_options = schema.cat_options.with_all_segments();
        let has_several_inputs = self.inputs.len() > 1;
        let mut skipped_counts = SkippedCounts::default();
        for input in &self.inputs {
            let mut reader =
                RowReader::open(input, &schema, &Arc::default()).map_err(Error::from)?;
            while let Some(entry) =
                reader.read_job_entry(has_several_inputs).map_err(Error::from)?
            {
                consume(entry)?;
            }
            skipped_counts += reader.get_skipped_counts();
        }
        self.set_skipped_counts(skipped_counts);
        Ok(())
    }
}
