//! Input files with the schema that interprets their rows.

use std::{fs, io, path::Path, sync::Mutex};

use editcast_formats::{InputSchema, InputSource, SkippedCounts, TemporaryFile};

use crate::{Error, Reporter, Result};

/// Rows that can be streamed. Build one with [`crate::InputOptions::open`].
pub struct RowSource<'a> {
    /// The files, in reading order.
    pub inputs: Vec<InputSource>,
    /// How their rows are interpreted.
    pub schema: InputSchema,
    pub(crate) reporter: &'a dyn Reporter,
    /// The segments that gave no row in the latest pass, until they are reported.
    skipped_counts: Mutex<SkippedCounts>,
    /// Copies of the inputs that can be read only once.
    spooled_files: Vec<TemporaryFile>,
}

fn spool_pipe(path: &Path) -> io::Result<TemporaryFile> {
    let spooled_file = TemporaryFile::with_prefix("piped-input-")?;
    let mut pipe: Box<dyn io::Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(fs::File::open(path)?) };
    io::copy(&mut pipe, &mut spooled_file.as_file())?;
    Ok(spooled_file)
}

impl<'a> RowSource<'a> {
    /// The rows of `inputs`. Progress and skipped segments go to `reporter`.
    pub fn new(inputs: Vec<InputSource>, schema: InputSchema, reporter: &'a dyn Reporter) -> Self {
        Self {
            inputs,
            schema,
            reporter,
            skipped_counts: Mutex::default(),
            spooled_files: Vec::new(),
        }
    }

    /// The lines of the corpus at `path`.
    pub fn from_corpus(path: &Path, reporter: &'a dyn Reporter) -> Self {
        Self::new(vec![InputSource::Corpus(path.into())], InputSchema::default(), reporter)
    }

    /// The rows of the file at `path`, with the same schema.
    pub fn with_file(&self, path: &Path) -> Self {
        Self::new(vec![InputSource::File(path.into())], self.schema.clone(), self.reporter)
    }

    /// Returns the counts of the segments that gave no row. The caller must then report them.
    pub fn take_skipped_counts(&self) -> SkippedCounts {
        std::mem::take(&mut self.skipped_counts.lock().expect("counting does not panic"))
    }

    /// Records the counts of a completed pass.
    pub(crate) fn set_skipped_counts(&self, counts: SkippedCounts) {
        *self.skipped_counts.lock().expect("counting does not panic") = counts;
    }

    /// Copies standard input and pipes to temporary files, so that the rows can be streamed twice.
    pub fn make_rereadable(&mut self) -> Result<()> {
        for path in self.inputs.iter_mut().flat_map(InputSource::list_paths_mut) {
            if *path == *"-" || path.exists() && !path.is_file() {
                let spooled_file =
                    spool_pipe(path).map_err(|cause| Error::from_io(&path, cause))?;
                *path = spooled_file.path().into();
                self.spooled_files.push(spooled_file);
            }
        }
        Ok(())
    }
}

/// No segment is dropped silently, whichever operation has read it.
impl Drop for RowSource<'_> {
    fn drop(&mut self) {
        self.reporter.report_skipped(&self.take_skipped_counts());
    }
}
