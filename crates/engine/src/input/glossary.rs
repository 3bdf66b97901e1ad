//! Loads glossaries for the terminology check, and refuses those that would check nothing.

use std::{path::PathBuf, sync::Arc};

use editcast_checks::{Glossary, GlossaryLanguages};
use editcast_formats::GlossaryEntries;
use editcast_online::DecisionPolicy;
use editcast_record::Context;

use crate::{Error, InputError, Result, RowHandle, RowSource};

/// Loads the TBX files or tables at `paths` as one glossary. Returns `None` if there are none.
pub fn load_glossaries(paths: &[PathBuf]) -> Result<Option<Arc<Glossary>>> {
    let mut glossary = Glossary::default();
    for path in paths {
        let name = path.display().to_string();
        if glossary.add_concepts(&name, &GlossaryEntries::read(path)?.0)?.is_empty() {
            return Err(InputError::EmptyGlossary { path: path.clone() }.into());
        }
    }
    Ok((!paths.is_empty()).then(|| glossary.into()))
}

/// Tracks the glossary files that have no terms in the languages of any segment so far.
pub(crate) struct UnusedGlossaries<'a> {
    files: Vec<&'a GlossaryLanguages>,
    has_segments: bool,
}

impl<'a> UnusedGlossaries<'a> {
    pub fn new(glossary: &'a Glossary) -> Self {
        Self { files: glossary.file_languages().iter().collect(), has_segments: false }
    }

    pub fn add_segment(&mut self, context: &Context) {
        self.has_segments = true;
        self.files.retain(|file| !file.supports_context(context));
    }

    /// Fails if there were segments, and a file is unused.
    pub fn into_result(self) -> Result<()> {
        match self.files.first() {
            Some(file) if self.has_segments => Err(InputError::UnusedGlossary {
                name: file.name.clone(),
                languages: file.list_tags().into_iter().map(Into::into).collect(),
            }
            .into()),
            _ => Ok(()),
        }
    }
}

/// Why [`RowSource::check_glossary_languages`] stopped before the end of the input.
enum ScanInterruption {
    AllGlossariesUsed,
    Failed(Error),
}

impl From<Error> for ScanInterruption {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl RowSource<'_> {
    /// Fails if a glossary file of `policy` has terms in the languages of none of the rows. Reads
    /// only until each file has a row, which is usually the first.
    pub fn check_glossary_languages(&mut self, policy: &DecisionPolicy) -> Result<()> {
        let Some(glossary) = &policy.glossary else { return Ok(()) };
        self.make_rereadable()?;
        let mut unused_glossaries = UnusedGlossaries::new(glossary);
        // An invalid row is left for the scoring pass to report.
        let parse_context =
            |row: &RowHandle| Ok(row.parse().ok().and_then(|row| row.to_context().ok()));
        let parse_chunk = |rows: &[RowHandle]| rows.iter().map(parse_context).collect();
        let result = self.stream_chunks("reading", None, parse_chunk, |_, context| {
            if let Some(context) = context {
                unused_glossaries.add_segment(&context);
            }
            if unused_glossaries.files.is_empty() {
                return Err(ScanInterruption::AllGlossariesUsed);
            }
            Ok(())
        });
        self.take_skipped_counts();
        self.reporter.finish_stage();
        match result {
            Err(ScanInterruption::Failed(error)) => Err(error),
            _ => unused_glossaries.into_result(),
        }
    }
}
