//! Reads the entries of a CAT file, with the languages and source texts that other files supply.

use std::{collections::VecDeque, iter, sync::Arc};

use editcast_cat::{CatDocument, CatEntry, SkippedSegmentCounts};
use editcast_record::Language;

use super::{InputSource, key_sources::SourceTexts, stream::InputStream};
use crate::{InputSchema, ReadError};

/// The number of entries that decide whether a file's sources are keys.
const PREVIEW_ENTRY_COUNT: usize = 50;

pub(super) struct CatReader<'a> {
    document: CatDocument<'a>,
    file_name: String,
    previewed_entries: VecDeque<CatEntry>,
    /// The target language of the entries whose file declares none.
    path_language: Option<Language>,
    /// Set if the file's sources are keys.
    source_texts: Option<SourceTexts>,
}

impl<'a> CatReader<'a> {
    /// Reads `stream` without consulting any other file.
    pub fn from_stream(stream: InputStream, schema: &'a InputSchema) -> Result<Self, ReadError> {
        let document = CatDocument::open(stream.reader, &schema.cat_options)
            .map_err(|error| ReadError::from_cat_error(&stream.name, error))?;
        Ok(Self {
            document,
            file_name: stream.name,
            previewed_entries: VecDeque::new(),
            path_language: None,
            source_texts: None,
        })
    }

    /// Reads `stream`, which is that of `input`.
    pub fn open(
        input: &InputSource,
        stream: InputStream,
        schema: &'a InputSchema,
    ) -> Result<Self, ReadError> {
        let mut reader = Self::from_stream(stream, schema)?;
        // The option would conflict with a language that is only inferred.
        if schema.get_default_language("target_lang").is_none() {
            reader.path_language = input.infer_language();
        }
        let preview = iter::from_fn(|| reader.read_entry().transpose()).take(PREVIEW_ENTRY_COUNT);
        let preview: Vec<_> = preview.collect::<Result<_, _>>()?;
        reader.source_texts = SourceTexts::load(input, &reader.file_name, &preview, schema)?;
        reader.previewed_entries = preview.into();
        Ok(reader)
    }

    pub fn get_skipped_counts(&self) -> SkippedSegmentCounts {
        self.document.skipped_counts()
    }

    pub fn read_entry(&mut self) -> Result<Option<CatEntry>, ReadError> {
        let entry = match self.previewed_entries.pop_front() {
            Some(entry) => Ok(Some(entry)),
            None => self.document.next_entry(),
        };
        let entry = entry.map_err(|error| ReadError::from_cat_error(&self.file_name, error))?;
        let Some(mut entry) = entry else { return Ok(None) };
        if entry.context.target_lang.is_none() {
            entry.context.target_lang.clone_from(&self.path_language);
        }
        if let Some(source_texts) = &self.source_texts {
            source_texts.replace_key(&mut entry);
        }
        Ok(Some(entry))
    }
}

/// Returns all entries of the XLIFF, TMX or PO file `input`. Those that are untranslated have an
/// empty target.
pub fn read_cat_entries(
    input: &InputSource,
    schema: &InputSchema,
) -> Result<Vec<CatEntry>, ReadError> {
    let mut schema = schema.clone();
    schema.cat_options.should_include_untranslated = true;
    let mut reader = CatReader::open(input, input.open(&Arc::default())?, &schema)?;
    iter::from_fn(|| reader.read_entry().transpose()).collect()
}
