//! Reads the files that hold both texts: PO, XLIFF, TMX, and records.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use editcast_formats::{
    CatEntry, ConfirmationState, InputSchema, ReadError, RowReader, read_cat_entries,
};
use editcast_record::{Context, Finding, Flag, Language};
use editcast_resources::{has_words, infer_path_language, locate_source_path};

use super::{
    UncheckedFile,
    contents::FileContents,
    document::{Document, StructuralFinding, TranslatedString, get_default_language},
    gettext::{FUZZY_MESSAGE, check_outer_newlines, is_template_outdated, list_missing_messages},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SegmentFormat {
    /// Its messages are identified by their context and their source.
    Po,
    /// XLIFF or TMX.
    Cat,
    /// JSON Lines, a table or a workbook.
    Records,
}

pub(super) struct SegmentFile {
    pub path: PathBuf,
    pub format: SegmentFormat,
    /// The source-language file, if the sources in `path` are keys.
    pub source_path: Option<PathBuf>,
    /// The source-language file by convention. The reader finds it only in the work tree.
    pub conventional_source_path: Option<PathBuf>,
    /// The `.pot` file of a PO file.
    pub template_path: Option<PathBuf>,
    /// The languages of the segments that specify none.
    pub source_language: Option<Language>,
    pub target_language: Option<Language>,
}

impl SegmentFormat {
    pub fn from_path(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        match name.trim_end_matches(".gz").rsplit_once('.')? {
            (_, "po") => Some(Self::Po),
            (_, "xlf" | "xliff" | "sdlxliff" | "mqxliff" | "mxliff" | "tmx") => Some(Self::Cat),
            (_, "jsonl" | "tsv" | "csv" | "xlsx") => Some(Self::Records),
            _ => None,
        }
    }
}

/// Whether the entry is in its source language, where an empty target means the source text.
fn is_source_language(Context { source_lang, target_lang, .. }: &Context) -> bool {
    let primary_subtags = [source_lang, target_lang]
        .map(|language| language.as_ref().map(Language::get_primary_subtag));
    matches!(primary_subtags, [Some(source), Some(target)] if source == target)
}

/// Finds the file that has the source texts if those at `path` are keys. The source-language file
/// is its own source.
pub(super) fn find_conventional_source(
    path: &Path,
    language: Option<&Language>,
) -> Option<PathBuf> {
    locate_source_path(path, language).or_else(|| {
        let context = Context {
            source_lang: language.cloned().or_else(get_default_language),
            target_lang: infer_path_language(path),
            ..Context::default()
        };
        is_source_language(&context).then(|| path.into())
    })
}

/// Moves the file name and the line from the message of `error` to their own fields.
fn convert_error(path: &Path, error: &ReadError) -> UncheckedFile {
    let message = error.to_string();
    let cause = message.strip_prefix(&format!("{}, ", path.display())).unwrap_or(&message);
    let position = cause.strip_prefix("line ").and_then(|text| text.split_once([',', ':']));
    match position.and_then(|(line, cause)| Some((line.parse().ok()?, cause))) {
        Some((line, cause)) => UncheckedFile::new(path, Some(line), cause.trim_start()),
        None => UncheckedFile::new(path, None, cause),
    }
}

impl SegmentFile {
    /// Returns a document with the file's strings, and one with the messages that it lacks.
    pub fn read(&self, contents: &FileContents) -> Vec<Result<Document, UncheckedFile>> {
        let result = self.read_strings(contents);
        let template_path = self.template_path.as_deref().filter(|_| result.is_ok());
        let template_result = template_path.map(|path| self.compare_template(path, contents));
        [result].into_iter().chain(template_result).collect()
    }

    fn read_strings(&self, contents: &FileContents) -> Result<Document, UncheckedFile> {
        let input = contents.create_input(&self.path)?;
        // A single language is no reason to reject a file that specifies another.
        let mut context = Context::default();
        if self.target_language.is_some() {
            context.source_lang.clone_from(&self.source_language);
            context.target_lang.clone_from(&self.target_language);
        }
        let mut schema = InputSchema::with_defaults(context, None);
        schema.source_file =
            self.source_path.as_deref().map(|path| contents.create_input(path)).transpose()?;
        schema.conventional_source_file = self
            .conventional_source_path
            .as_deref()
            .and_then(|path| contents.create_input(path).ok());
        let result = match self.format {
            SegmentFormat::Records => RowReader::open(&input, &schema, &Arc::default())
                .and_then(|reader| self.read_records(reader, &schema)),
            _ => read_cat_entries(&input, &schema).map(|entries| self.convert_entries(entries)),
        };
        result.map_err(|error| convert_error(&self.path, &error))
    }

    /// Reports the messages of the template at `path` that this file lacks.
    fn compare_template(
        &self,
        path: &Path,
        contents: &FileContents,
    ) -> Result<Document, UncheckedFile> {
        let mut document = Document::new(&self.path);
        if is_template_outdated(&contents.read_bytes(path)?, &contents.read_bytes(&self.path)?) {
            return Ok(document);
        }
        let schema = InputSchema { should_keep_keys: true, ..InputSchema::default() };
        let read_entries = |path| {
            read_cat_entries(&contents.create_input(path)?, &schema)
                .map_err(|error| convert_error(path, &error))
        };
        let template = read_entries(path)?;
        let entries = read_entries(&self.path)?;
        let mut context = entries.first().map(|entry| entry.context.clone()).unwrap_or_default();
        context.source_lang = context.source_lang.or_else(|| self.get_source_language());
        context.target_lang = context.target_lang.or_else(|| infer_path_language(&self.path));
        if is_source_language(&context) {
            return Ok(document);
        }
        let template_name = path.file_name().unwrap_or_default().display();
        let message = format!("the message is in {template_name}, but not in this file");
        for entry in list_missing_messages(&template, &entries) {
            document.structural_findings.push(StructuralFinding {
                key: Some(self.format_key(entry)),
                line: None,
                language: context.target_lang.clone(),
                comment: entry.comment.clone().unwrap_or_default(),
                finding: Finding::error(Flag::MissingKey, &message),
            });
        }
        Ok(document)
    }

    fn get_source_language(&self) -> Option<Language> {
        self.source_language.clone().or_else(get_default_language)
    }

    fn read_records(
        &self,
        mut reader: RowReader,
        schema: &InputSchema,
    ) -> Result<Document, ReadError> {
        let mut document = Document::new(&self.path);
        while let Some(batch) = reader.read_batch()? {
            for index in 0..batch.row_count() {
                let create_error = |cause| batch.create_field_error_at(index, cause);
                let row = batch.parse_row(index).map_err(create_error)?;
                let mut segment = row.to_segment(schema).map_err(create_error)?;
                let source_language = &mut segment.context.source_lang;
                *source_language = source_language.take().or_else(|| self.source_language.clone());
                let comment = row.get("comment").map_or("", |comment| comment.as_str());
                let line = batch.get_line_number(index);
                document.strings.push(TranslatedString::new(segment, line, comment.into()));
            }
        }
        Ok(document)
    }

    /// Returns the name of `entry` in findings about keys.
    fn format_key(&self, entry: &CatEntry) -> String {
        match &entry.id {
            Some(id) if self.format != SegmentFormat::Po => id.clone(),
            Some(id) if id.starts_with('[') => format!("{}{id}", entry.source),
            Some(id) => format!("{}|{id}", entry.source),
            None => entry.source.clone(),
        }
    }

    fn convert_entries(&self, entries: Vec<CatEntry>) -> Document {
        let default_language = self.get_source_language();
        let mut document = Document::new(&self.path);
        let mut seen_keys = HashSet::with_capacity(entries.len());
        let mut fuzzy_lines = HashSet::new();
        for entry in &entries {
            let mut segment = entry.to_segment();
            let source_language = &mut segment.context.source_lang;
            *source_language = source_language.take().or_else(|| default_language.clone());
            let comment = entry.comment.as_deref().unwrap_or_default();
            let mut findings = entry.file_findings.clone();
            if self.format == SegmentFormat::Po && !seen_keys.insert((&entry.id, &entry.source)) {
                findings.push(Finding::error(Flag::DuplicateKey, "the message is defined twice"));
            }
            let is_required = !entry.is_locked
                && !is_source_language(&segment.context)
                && has_words(&entry.source);
            // The source of an obsolete entry is a key, which its translation does not resemble.
            let is_obsolete = findings.iter().any(|finding| finding.check == Flag::ObsoleteKey);
            if entry.target.is_empty() {
                if is_required {
                    findings
                        .push(Finding::error(Flag::MissingKey, "the message has no translation"));
                }
            } else if self.format == SegmentFormat::Po && !is_obsolete {
                if entry.state != ConfirmationState::Draft {
                    findings.extend(check_outer_newlines(entry));
                } else if is_required && fuzzy_lines.insert(entry.line) {
                    findings.push(Finding::warning(Flag::MissingKey, FUZZY_MESSAGE));
                }
            }
            document.structural_findings.extend(findings.into_iter().map(|finding| {
                StructuralFinding {
                    key: Some(self.format_key(entry)),
                    line: Some(entry.target_line),
                    language: segment.context.target_lang.clone(),
                    comment: comment.into(),
                    finding,
                }
            }));
            if !entry.target.is_empty() && !is_obsolete {
                let string = TranslatedString::new(segment, entry.target_line, comment.into());
                document.strings.push(string);
            }
        }
        document
    }
}
