//! Rewrites a CAT file or a package with annotations added or removed.

use std::{
    collections::HashMap,
    fmt::Display,
    io::{Read, Write},
    path::Path,
    sync::Arc,
};

use editcast_cat::{Annotation, CatDocument, ProjectManifest, SizeChange};

use crate::{
    FileKind, InputSchema, InputSource, ReadError,
    archive::rewrite_archive,
    read::package::{CatPackage, PACKAGE_EXTENSIONS},
};

/// Returns the name of the CAT format that the extension of `path` implies.
pub fn detect_cat_format(path: &Path) -> Option<&'static str> {
    let file_name = path.file_name()?.to_string_lossy().to_lowercase();
    let (_, extension) = file_name.trim_end_matches(".gz").rsplit_once('.')?;
    match extension {
        "po" | "pot" => Some("PO"),
        "tmx" => Some("TMX"),
        _ if extension == "xlf" || extension.ends_with("xliff") => Some("XLIFF"),
        _ => PACKAGE_EXTENSIONS.into_iter().find(|candidate| *candidate == extension),
    }
}

impl FileKind {
    /// Whether a copy of the file at `input_path`, which has this kind, has the CAT format that
    /// `output_path` implies, if any.
    pub fn can_copy_to(self, input_path: &Path, output_path: &Path) -> bool {
        let Some(output_format) = detect_cat_format(output_path) else { return true };
        self.is_cat()
            && (self == Self::Package) == PACKAGE_EXTENSIONS.contains(&output_format)
            && detect_cat_format(input_path).is_none_or(|format| format == output_format)
    }
}

fn create_rewrite_error(file: &str, cause: impl Display) -> ReadError {
    ReadError::Structure { file: file.into(), cause: format!("while rewriting: {cause}") }
}

/// Writes a changed copy of a document.
type RewriteDocument<'a> =
    &'a mut dyn FnMut(CatDocument, &mut dyn Write) -> Result<(), editcast_cat::Error>;

/// Applies one operation to each document of an input.
pub(super) struct DocumentRewriter<'a> {
    pub schema: &'a InputSchema,
    pub rewrite: RewriteDocument<'a>,
}

impl DocumentRewriter<'_> {
    fn rewrite_document(
        &mut self,
        file_name: &str,
        bytes: impl Read + Send,
        output: &mut dyn Write,
    ) -> Result<(), ReadError> {
        CatDocument::open(bytes, &self.schema.cat_options)
            .and_then(|document| (self.rewrite)(document, output))
            .map_err(|error| create_rewrite_error(file_name, error))
    }

    /// Returns the archive with its bilingual files rewritten, and their sizes in the manifest.
    fn rewrite_package(&mut self, mut package: CatPackage) -> Result<Vec<u8>, ReadError> {
        let mut contents_by_index = HashMap::new();
        let mut size_changes = Vec::new();
        let entries = package.select_documents(self.schema);
        for entry in &entries {
            let old_content = package.read_entry(entry)?;
            let mut content = Vec::new();
            self.rewrite_document(&package.format_path(entry), &*old_content, &mut content)?;
            if content != *old_content {
                let change = SizeChange { old_size: old_content.len(), new_size: content.len() };
                size_changes.push((entry.name.as_str(), change));
                contents_by_index.insert(entry.index, Some(content));
            }
        }
        if let Some(entry) = package.manifest_entry.clone() {
            let old_content = package.read_entry(&entry)?;
            let mut content = Vec::new();
            ProjectManifest::update_sizes(&*old_content, size_changes.into_iter(), &mut content)
                .map_err(|error| create_rewrite_error(&package.format_path(&entry), error))?;
            if content != *old_content {
                contents_by_index.insert(entry.index, Some(content));
            }
        }
        if contents_by_index.is_empty() {
            return Ok(package.archive.into_inner().into_inner());
        }
        rewrite_archive(&mut package.archive, &contents_by_index)
            .map_err(|error| create_rewrite_error(&package.file_name, error))
    }

    /// Writes the changed CAT file or package `input` to `output`.
    pub fn rewrite_input(
        mut self,
        input: &InputSource,
        output: &mut dyn Write,
    ) -> Result<(), ReadError> {
        let stream = input.open(&Arc::default())?;
        let name = stream.name.clone();
        if stream.detect_kind(self.schema) != FileKind::Package {
            return self.rewrite_document(&name, stream.reader, output);
        }
        let bytes = self.rewrite_package(CatPackage::read(stream)?)?;
        output.write_all(&bytes).map_err(|error| create_rewrite_error(&name, error))
    }
}

/// Copies the CAT file or package `input` to `output` with one of `annotations` per row. `None`
/// strips the annotations.
pub fn rewrite_cat_file(
    input: &InputSource,
    schema: &InputSchema,
    annotations: Option<Vec<Annotation>>,
    output: &mut dyn Write,
) -> Result<(), ReadError> {
    let mut annotations = annotations.map(Vec::into_iter);
    let mut has_too_few_annotations = false;
    let rewrite: RewriteDocument = &mut |document, output| {
        let Some(annotations) = &mut annotations else { return document.strip(output) };
        let take_next_annotation = |_: &_| {
            annotations.next().unwrap_or_else(|| {
                has_too_few_annotations = true;
                Annotation::default()
            })
        };
        document.annotate(take_next_annotation, output)
    };
    DocumentRewriter { schema, rewrite }.rewrite_input(input, output)?;
    if has_too_few_annotations || annotations.is_some_and(|unused| unused.len() > 0) {
        let name = input.get_name().display().to_string();
        return Err(create_rewrite_error(&name, "the file changed while it was being scored"));
    }
    Ok(())
}
