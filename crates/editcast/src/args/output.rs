//! Arguments that select the output file and its format.

use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use editcast_engine::{
    Error, RowSource, check_replaceable_by_rows,
    formats::{OutputFormat, ResourceFormat},
};

use crate::{
    output::{OutputFile, ResultWriter},
    render::{OutputStyle, TextStyler},
};

const TABLE_EXTENSIONS: [&str; 3] = [".txt", ".txt.gz", ".table"];

/// The values of `--format`.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FormatName {
    Table,
    Jsonl,
    Tsv,
    Csv,
    Xlsx,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Write to FILE, in the format of its extension
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The output format [default: from the extension of -o; a table on a terminal]
    #[arg(long, value_enum)]
    format: Option<FormatName>,
    /// Whether an existing file at `output` is known to hold no user content that the input lacks.
    #[arg(skip)]
    is_replaceable: bool,
}

fn detect_format(path: &Path) -> Option<FormatName> {
    let file_name = path.file_name()?.to_string_lossy().to_lowercase();
    match OutputFormat::from_file_name(&file_name) {
        Some(OutputFormat::Jsonl) => Some(FormatName::Jsonl),
        Some(OutputFormat::Tsv) => Some(FormatName::Tsv),
        Some(OutputFormat::Csv) => Some(FormatName::Csv),
        Some(OutputFormat::Xlsx) => Some(FormatName::Xlsx),
        None => TABLE_EXTENSIONS
            .iter()
            .any(|extension| file_name.ends_with(extension))
            .then_some(FormatName::Table),
    }
}

impl OutputArgs {
    /// Standard output in `format`, for a command whose `-o` has another meaning.
    pub fn from_format(format: Option<FormatName>) -> Self {
        Self { format, ..Self::default() }
    }

    /// `path` must be the input itself, or have passed [`check_replaceable_by_rows`].
    pub(super) fn from_replaceable_path(path: PathBuf) -> Self {
        Self { output: Some(path), format: None, is_replaceable: true }
    }

    /// Returns arguments that can replace the existing file. Fails if that file has user content
    /// that `source` lacks.
    pub fn allow_replacing_copy(&self, source: &mut RowSource) -> Result<Self, Error> {
        self.allow_replacing_file(|path| check_replaceable_by_rows(path, source))
    }

    /// Returns arguments that can replace the existing file, if it passes `check_file`.
    pub fn allow_replacing_file(
        &self,
        check_file: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        if let Some(path) = self.get_file_path() {
            check_file(path)?;
        }
        Ok(Self { output: self.output.clone(), format: self.format, is_replaceable: true })
    }

    /// Whether `--format` was given.
    pub fn has_format(&self) -> bool {
        self.format.is_some()
    }

    /// Whether `-o` was given, including `-o -`.
    pub fn has_path(&self) -> bool {
        self.output.is_some()
    }

    pub fn is_workbook(&self) -> bool {
        self.resolve_format() == Some(FormatName::Xlsx)
    }

    /// The path of `-o`, unless it is `-`.
    pub fn get_file_path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != "-")
    }

    /// Opens the output for content other than rows.
    pub fn create_file(&self) -> Result<OutputFile> {
        if self.is_replaceable {
            OutputFile::create_unchecked(self.get_file_path())
        } else {
            OutputFile::create(self.get_file_path())
        }
    }

    /// For one result per input row. The default is a table on a terminal, and JSON Lines otherwise.
    pub fn open_row_writer(&self) -> Result<ResultWriter> {
        let is_terminal = self.get_file_path().is_none() && io::stdout().is_terminal();
        self.open_writer(if is_terminal { FormatName::Table } else { FormatName::Jsonl })
    }

    /// For records that are read back later. The default is JSON Lines.
    pub fn open_record_writer(&self) -> Result<ResultWriter> {
        self.open_writer(FormatName::Jsonl)
    }

    /// For a summary. The default is a table.
    pub fn open_summary_writer(&self) -> Result<ResultWriter> {
        self.open_writer(FormatName::Table)
    }

    /// The value of `--format`, or else the format of the file's extension.
    fn resolve_format(&self) -> Option<FormatName> {
        self.format.or_else(|| self.get_file_path().and_then(detect_format))
    }

    fn open_writer(&self, default_format: FormatName) -> Result<ResultWriter> {
        let path = self.get_file_path();
        ensure!(
            path.and_then(Path::extension).is_none_or(|extension| extension != "html"),
            "-o writes a table or records; for an HTML page, use `editcast report` or --plot"
        );
        let resource_format = path.and_then(ResourceFormat::from_path);
        if let (Some(format), None) = (resource_format, self.resolve_format()) {
            bail!(
                "-o cannot write a resource file ({}); use .jsonl, .tsv, .csv or .xlsx",
                format.name()
            );
        }
        let style = match self.resolve_format().unwrap_or(default_format) {
            FormatName::Table => OutputStyle::Table(TextStyler {
                has_colors: path.is_none() && console::colors_enabled(),
            }),
            FormatName::Jsonl => OutputStyle::Records(OutputFormat::Jsonl),
            FormatName::Tsv => OutputStyle::Records(OutputFormat::Tsv),
            FormatName::Csv => OutputStyle::Records(OutputFormat::Csv),
            FormatName::Xlsx => OutputStyle::Records(OutputFormat::Xlsx),
        };
        Ok(ResultWriter::new(self.create_file()?, style))
    }
}
