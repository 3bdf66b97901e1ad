//! Reads delivered files, whose targets are post-edits and whose MT may be in another file.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use editcast_formats::{
    DeliveryConfig, InputSchema, LineReader, PretranslationIndex, ResourceSource, Row,
};
use editcast_text::compute_key;

use super::{InputOptions, expand_directories};
use crate::{Error, InputError, Reporter, Result, RowSource};

/// The inputs of an operation that needs post-edits.
#[derive(Clone, Debug, Default)]
pub struct DeliveryOptions {
    /// The delivered files.
    pub input: InputOptions,
    /// The job before it was edited, as a file or directory; or a `.txt` file with one machine
    /// translation for each source of [`RowSource::for_each_distinct_source`].
    pub pretranslation_path: Option<PathBuf>,
    /// Treat every segment that is not locked as confirmed.
    pub assume_confirmed: bool,
    /// Treat the segments that are marked for an audit as confirmed.
    pub assume_audited: bool,
}

/// Pairs each distinct source of `source` with a line of the file at `path`.
fn read_generated_mt(path: &Path, source: &mut RowSource) -> Result<PretranslationIndex> {
    let mut reader = LineReader::open(path, &Arc::default())?;
    source.make_rereadable()?;
    let mut source_texts = Vec::new();
    source.for_each_distinct_source(|text| {
        source_texts.push(text);
        Ok::<_, Error>(())
    })?;
    let mut translations = Vec::new();
    while let Some((_, line)) = reader.read_line()? {
        translations.push(line);
    }
    while translations.len() > source_texts.len()
        && translations.pop_if(|line| line.trim().is_empty()).is_some()
    {}
    if translations.len() != source_texts.len() {
        return Err(InputError::TranslationCountMismatch {
            path: path.into(),
            line_count: translations.len(),
            source_count: source_texts.len(),
        }
        .into());
    }
    Ok(PretranslationIndex::from_generated_mt(source_texts.into_iter().zip(translations)))
}

impl DeliveryOptions {
    /// As [`InputOptions::open`], with a CAT file's target as the post-edit.
    pub fn open<'a>(&self, labels: &[String], reporter: &'a dyn Reporter) -> Result<RowSource<'a>> {
        self.open_with_error_handler(labels, reporter, |_, error| Err(error))
    }

    /// As [`DeliveryOptions::open`], but each unreadable file in a pretranslation directory goes to
    /// `handle_error`, and is skipped if that returns `Ok`.
    pub fn open_with_error_handler<'a>(
        &self,
        labels: &[String],
        reporter: &'a dyn Reporter,
        mut handle_error: impl FnMut(&Path, Error) -> Result<()>,
    ) -> Result<RowSource<'a>> {
        let mut source = self.input.open(labels, reporter)?;
        let read_pretranslation = |path: &PathBuf| {
            if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("txt")) {
                return read_generated_mt(path, &mut source);
            }
            // An earlier version of a resource file is usually saved outside its project.
            let fallback_sources = match &source.inputs[..] {
                [input] => ResourceSource::find_all(input, &source.schema),
                _ => Vec::new(),
            };
            let schema = InputSchema {
                fallback_sources,
                input_directories: Vec::from_iter(path.is_dir().then(|| path.clone())),
                ..source.schema.clone()
            };
            let files = expand_directories(
                std::slice::from_ref(path),
                Some(&self.input.context),
                reporter,
            )?;
            PretranslationIndex::read(&files, &schema, |file, error| {
                if path.is_dir() { handle_error(file, error.into()) } else { Err(error.into()) }
            })
        };
        let pretranslation =
            self.pretranslation_path.as_ref().map(read_pretranslation).transpose()?.map(Arc::new);
        source.schema.delivery = Some(DeliveryConfig {
            pretranslation,
            assume_confirmed: self.assume_confirmed,
            assume_audited: self.assume_audited,
        });
        Ok(source)
    }
}

impl RowSource<'_> {
    /// Calls `consume` on each distinct, non-empty source text, with its whitespace collapsed. All
    /// rows must have one target language, since one MT cannot serve two.
    pub fn for_each_distinct_source<E: From<Error>>(
        &self,
        mut consume: impl FnMut(String) -> Result<(), E>,
    ) -> Result<(), E> {
        let read_source = |_, row: Row| {
            let target_language = row
                .get("target_lang")
                .and_then(|tag| Some(tag.as_str().split('-').next()?.to_owned()));
            let words = Vec::from_iter(row.get_required_text("source")?.split_whitespace());
            Ok((words.join(" "), target_language))
        };
        let mut seen_keys = HashSet::new();
        let mut first_language = None;
        self.stream("reading", read_source, |_, (text, target_language)| {
            if *first_language.get_or_insert_with(|| target_language.clone()) != target_language {
                return Err(Error::from(InputError::SeveralTargetLanguages).into());
            }
            if !text.is_empty() && seen_keys.insert(compute_key(&text)) {
                consume(text)
            } else {
                Ok(())
            }
        })?;
        self.take_skipped_counts();
        Ok(())
    }
}
