//! Which rows to read, and how to interpret them.

use std::{path::PathBuf, sync::Arc};

use editcast_formats::{InputSchema, InputSource, Row};
use editcast_record::Context;

use super::{directories::expand_source_files, expand_directories};
use crate::{InputError, Reporter, Result, RowSource, error::IN_MEMORY_FILE_NAME};

/// The inputs of an operation.
#[derive(Clone, Debug, Default)]
pub struct InputOptions {
    /// Files or directories. `-` is standard input.
    pub paths: Vec<PathBuf>,
    /// The source-language file of the inputs, if they have only keys and translations. By default
    /// it is found by the conventions of their format.
    pub source_file: Option<PathBuf>,
    /// Line-aligned files, as `(field, path)`.
    pub aligned_files: Vec<(String, PathBuf)>,
    /// Rows in memory, as JSON Lines; see [`InputOptions::from_rows`].
    pub json_lines: Option<Arc<[u8]>>,
    /// Fields that are read from a column of another name, as `(field, column)`.
    pub columns: Vec<(String, String)>,
    /// Whether the text is already split into words by spaces.
    pub is_tokenized: bool,
    /// Origins in CAT files that also count as MT. `any` matches all.
    pub mt_origins: Vec<String>,
    /// Fills in what rows lack. A row that has another value is an error.
    pub context: Context,
    /// The same for `client`.
    pub client: Option<String>,
}

impl InputOptions {
    /// Options that read `rows`. Errors then name a row by its index.
    pub fn from_rows(rows: &[Row]) -> Self {
        let json_lines = Vec::from_iter(rows.iter().map(Row::to_json)).join(&b'\n');
        Self { json_lines: Some(json_lines.into()), ..Self::default() }
    }

    /// Lists the input files. `labels` are the numeric columns to read besides the standard labels.
    pub fn open<'a>(&self, labels: &[String], reporter: &'a dyn Reporter) -> Result<RowSource<'a>> {
        let paths = match self.source_file {
            Some(_) => self.paths.clone(),
            None => expand_source_files(&self.paths, &self.context),
        };
        let files = expand_directories(&paths, Some(&self.context), reporter)?;
        let mut inputs = Vec::from_iter(files.into_iter().map(InputSource::File));
        if !self.aligned_files.is_empty() {
            inputs.push(InputSource::Aligned(self.aligned_files.clone()));
        }
        if let Some(bytes) = &self.json_lines {
            inputs.push(InputSource::Bytes(IN_MEMORY_FILE_NAME.into(), bytes.clone()));
        }
        if inputs.is_empty() {
            return Err(InputError::NoInput.into());
        }
        if inputs.iter().flat_map(InputSource::list_paths).filter(|path| *path == "-").count() > 1 {
            return Err(InputError::RepeatedStdin.into());
        }
        for (field, _) in &self.columns {
            if !InputSchema::is_field(field) && !labels.contains(field) {
                return Err(InputError::UnknownField { field: field.clone() }.into());
            }
        }
        let mut schema = InputSchema {
            input_directories: self.paths.iter().filter(|path| path.is_dir()).cloned().collect(),
            source_file: self.source_file.clone().map(InputSource::File),
            columns: self.columns.clone(),
            labels: labels.into(),
            tokenized: self.is_tokenized,
            ..InputSchema::with_defaults(self.context.clone(), self.client.clone())
        };
        schema.cat_options.mt_origins.clone_from(&self.mt_origins);
        Ok(RowSource::new(inputs, schema, reporter))
    }
}
