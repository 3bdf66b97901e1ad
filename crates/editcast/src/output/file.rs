//! An output of bytes, such as lines of text, an HTML page or a rewritten input file.

use std::{
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use editcast_engine::{
    check_replaceable, create_output_file,
    formats::{
        Annotation, InputSchema, InputSource, OutputStream, WorkbookChange, rewrite_cat_file,
        rewrite_workbook,
    },
};

/// A file or standard output. Commands open it first, so that an invalid path fails early.
pub struct OutputFile {
    pub(super) stream: OutputStream,
    /// Its name in error messages.
    pub(super) name: String,
}

/// Writes `text` to standard output.
pub fn print_to_stdout(text: &str) -> Result<()> {
    OutputFile::create(None)?.finish_with_text(text)
}

impl OutputFile {
    /// Opens `path`, or standard output for `None` or `-`. Fails if the existing file has segments.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        if let Some(path) = path.filter(|path| *path != "-") {
            check_replaceable(path, &InputSchema::default(), |_| Ok(()))?;
        }
        Self::create_unchecked(path)
    }

    /// As [`OutputFile::create`], for a file that has already been compared with the input.
    pub fn create_unchecked(path: Option<&Path>) -> Result<Self> {
        Ok(match path.filter(|path| *path != "-") {
            Some(path) => {
                Self { stream: create_output_file(path)?, name: path.display().to_string() }
            }
            None => Self { stream: OutputStream::stdout(), name: "standard output".into() },
        })
    }

    /// As [`OutputFile::create`], but fails if the extension of `path` implies records.
    pub fn create_plain_text(path: Option<&Path>) -> Result<Self> {
        let name = path.map_or(String::new(), |path| path.to_string_lossy().to_lowercase());
        let has_record_extension = [".jsonl", ".csv"]
            .iter()
            .any(|extension| name.trim_end_matches(".gz").ends_with(extension));
        ensure!(
            !has_record_extension,
            "this command writes plain text; use an extension such as .txt or .tsv with -o"
        );
        Self::create(path)
    }

    /// Calls `write_content` on the stream, and adds the file's name to its error.
    pub fn write_with(
        &mut self,
        write_content: impl FnOnce(&mut OutputStream) -> io::Result<()>,
    ) -> Result<()> {
        write_content(&mut self.stream).with_context(|| format!("cannot write {}", self.name))
    }

    pub fn write_text(&mut self, text: &str) -> Result<()> {
        self.write_with(|stream| stream.write_all(text.as_bytes()))
    }

    /// Flushes the output, and moves a file to its final path.
    pub fn finish(self) -> Result<()> {
        self.stream.finish().with_context(|| format!("cannot write {}", self.name))
    }

    pub fn finish_with_text(mut self, text: &str) -> Result<()> {
        self.write_text(text)?;
        self.finish()
    }

    /// Writes a copy of the CAT file at `input_path` with `annotations`, or with none for `None`.
    pub fn finish_with_cat_file(
        mut self,
        input_path: &Path,
        schema: &InputSchema,
        annotations: Option<Vec<Annotation>>,
    ) -> Result<()> {
        let input = InputSource::File(input_path.into());
        rewrite_cat_file(&input, schema, annotations, &mut self.stream)?;
        self.finish()
    }

    /// Writes a copy of the workbook at `input_path` with `change` applied.
    pub fn finish_with_workbook(
        mut self,
        input_path: &Path,
        schema: &InputSchema,
        change: WorkbookChange,
    ) -> Result<()> {
        let bytes = rewrite_workbook(&InputSource::File(input_path.into()), schema, change)?;
        self.write_with(|stream| stream.write_all(&bytes))?;
        self.finish()
    }
}
