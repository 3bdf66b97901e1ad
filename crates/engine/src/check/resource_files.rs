//! Reads resource files and subtitles. A source file is parsed once for all of its translations.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use editcast_record::{Context, Finding, Flag, Language, Segment};
use editcast_resources::{
    FileFinding, PairingOptions, ResourceError, ResourceFile, ResourceFormat, ResourceRow,
    decode_resource, infer_path_language, pair_resources, parse_resource,
};
use rayon::prelude::*;

use super::{
    CheckOptions, UncheckedFile,
    contents::FileContents,
    document::{Document, StructuralFinding, TranslatedString, get_default_language},
    paths::{format_relative_path, get_directory},
};

/// A source file with its translations. A bilingual file is its own translation.
pub(super) struct ResourceGroup {
    pub source_path: PathBuf,
    pub targets: Vec<ResourceTarget>,
}

/// The translations into one language in one file.
pub(super) struct ResourceTarget {
    pub path: PathBuf,
    pub options: PairingOptions,
    /// Whether the file is absent from the work tree, although its locale has the neighboring files.
    pub is_missing: bool,
}

impl UncheckedFile {
    pub(super) fn from_resource_error(path: &Path, error: &ResourceError) -> Self {
        Self::new(path, Some(error.line as u64), &error.kind)
    }
}

fn read_resource(path: &Path, contents: &FileContents) -> Result<ResourceFile, UncheckedFile> {
    let format = ResourceFormat::from_path(path)
        .ok_or_else(|| UncheckedFile::new(path, None, "unsupported file format"))?;
    let bytes = contents.read_bytes(path)?;
    decode_resource(format, &bytes)
        .and_then(|text| parse_resource(format, &text))
        .map_err(|error| UncheckedFile::from_resource_error(path, &error))
}

fn join_comments(comments: [Option<Arc<str>>; 2]) -> String {
    comments.iter().flatten().flat_map(|comment| [comment, "\n"]).collect()
}

fn convert_finding(file_finding: FileFinding, language: Option<Language>) -> StructuralFinding {
    let FileFinding { check, severity, message, key, line, comment, target_comment, .. } =
        file_finding;
    // These do not depend on the language, so a multilingual file has each once.
    let is_about_file = matches!(check, Flag::DuplicateKey | Flag::FileSyntax);
    StructuralFinding {
        key: Some(key).filter(|key| !key.is_empty()),
        line: line.map(|line| line as u64),
        language: language.filter(|_| !is_about_file),
        comment: join_comments([comment, target_comment]),
        finding: Finding { severity, ..Finding::error(check, message) },
    }
}

fn convert_row(row: ResourceRow, context: &Context) -> TranslatedString {
    let segment = Segment {
        id: Some(row.id),
        source: row.source,
        mt: Some(row.target),
        syntax: row.syntax,
        plural_form: row.plural_form,
        context: context.clone(),
        ..Segment::default()
    };
    let comment = join_comments([row.comment, row.target_comment]);
    TranslatedString::new(segment, row.target_line as u64, comment)
}

impl ResourceTarget {
    /// Takes the languages from the options, or else from the paths.
    pub fn from_explicit_pair(path: PathBuf, source_path: &Path, options: &CheckOptions) -> Self {
        let options = PairingOptions {
            source_language: (options.settings.source_language.clone())
                .or_else(|| infer_path_language(source_path)),
            target_language: options.target_language.clone().or_else(|| infer_path_language(&path)),
            ..PairingOptions::default()
        };
        Self { path, options, is_missing: false }
    }

    /// Reports the absence of the file as a finding on its source file.
    fn create_missing_file_document(&self, source_path: &Path) -> Document {
        // A baseline hashes the message, so it must not depend on the working directory.
        let relative_path = format_relative_path(&self.path, get_directory(source_path));
        let mut document = Document::new(source_path);
        document.structural_findings.push(StructuralFinding {
            key: None,
            line: None,
            language: self.options.target_language.clone(),
            comment: String::new(),
            finding: Finding::error(
                Flag::MissingKey,
                format!("the translation {relative_path} does not exist"),
            ),
        });
        document
    }

    fn create_document(&self, source: &ResourceFile, target: &ResourceFile) -> Document {
        let PairingOptions { source_language, target_language, .. } = self.options.clone();
        let context = Context {
            source_lang: source_language
                .or_else(|| source.source_language().cloned())
                .or_else(get_default_language),
            target_lang: target_language.or_else(|| target.target_languages().pop()),
            ..Context::default()
        };
        let pairing = pair_resources(source, target, &self.options);
        let convert = |finding| convert_finding(finding, context.target_lang.clone());
        Document {
            path: self.path.clone(),
            is_subtitles: matches!(target.format(), ResourceFormat::Srt | ResourceFormat::WebVtt),
            structural_findings: pairing.findings.into_iter().map(convert).collect(),
            strings: pairing.rows.into_iter().map(|row| convert_row(row, &context)).collect(),
        }
    }
}

impl ResourceGroup {
    pub fn new(source_path: &Path) -> Self {
        Self { source_path: source_path.into(), targets: Vec::new() }
    }

    /// Returns a document for each target, and one for the source file's own findings.
    pub fn read(&self, contents: &FileContents) -> Vec<Result<Document, UncheckedFile>> {
        let source = match read_resource(&self.source_path, contents) {
            Ok(source) => source,
            Err(failed_file) => return vec![Err(failed_file)],
        };
        let mut source_document = Document::new(&self.source_path);
        source_document.structural_findings = source
            .findings()
            .iter()
            .map(|finding| convert_finding(finding.clone(), None))
            .collect();
        let read_target = |target: &ResourceTarget| {
            if target.path == self.source_path {
                Ok(target.create_document(&source, &source))
            } else if target.is_missing && contents.read_bytes(&target.path).is_err() {
                Ok(target.create_missing_file_document(&self.source_path))
            } else {
                Ok(target.create_document(&source, &read_resource(&target.path, contents)?))
            }
        };
        let mut results: Vec<_> = self.targets.par_iter().map(read_target).collect();
        results.push(Ok(source_document));
        results
    }
}
