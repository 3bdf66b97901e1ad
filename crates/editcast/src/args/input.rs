//! Arguments that select the input files and control how they are read.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use editcast_engine::InputOptions;

use super::ContextArgs;

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// XLIFF, SDLPPX, SDLRPX, MQXLZ, TMX, PO, XLSX, JSON Lines, TSV, CSV, resource or subtitle files, or directories of them; - is standard input
    #[arg(value_name = "INPUT", conflicts_with_all = ["source_path", "mt_path", "post_edit_path", "field_files"])]
    inputs: Vec<PathBuf>,
    /// The source-language file of a resource file or subtitles [default: by the format's conventions]
    #[arg(long, value_name = "FILE", requires = "inputs")]
    source_file: Option<PathBuf>,
    /// Source texts, one per line, instead of INPUT
    #[arg(long = "source", value_name = "FILE")]
    source_path: Option<PathBuf>,
    /// Machine translations, one per line
    #[arg(long = "mt", value_name = "FILE")]
    mt_path: Option<PathBuf>,
    /// Post-edits, one per line
    #[arg(long = "post-edit", value_name = "FILE")]
    post_edit_path: Option<PathBuf>,
    /// Any other field, one value per line, such as hter=dev.hter
    #[arg(long = "lines", value_name = "FIELD=FILE", value_parser = parse_assignment)]
    field_files: Vec<(String, String)>,
    /// Read a field from a column with another name, such as mt=German
    #[arg(long = "column", value_name = "FIELD=NAME", value_parser = parse_assignment)]
    column_mappings: Vec<(String, String)>,
    /// The text is already tokenized, with spaces between tokens, as in WMT data
    #[arg(long = "tokenized")]
    is_tokenized: bool,
    /// In CAT files, also treat these origins as MT, such as memsource-tm; `any` matches all
    #[arg(long = "mt-origin", value_name = "NAME,…", value_delimiter = ',')]
    mt_origins: Vec<String>,
    #[command(flatten)]
    context: ContextArgs,
}

/// Parses `FIELD=VALUE`.
fn parse_assignment(text: &str) -> Result<(String, String)> {
    let (field, value) = text.split_once('=').context("expected a field, `=` and a value")?;
    Ok((field.trim().replace('-', "_"), value.into()))
}

impl InputArgs {
    /// `client` is the default for rows without one.
    pub fn to_options(&self, client: Option<&str>) -> InputOptions {
        let text_files = [
            ("source", &self.source_path),
            ("mt", &self.mt_path),
            ("post_edit", &self.post_edit_path),
        ];
        let aligned_files = text_files
            .into_iter()
            .filter_map(|(field, path)| Some((field.to_owned(), path.clone()?)))
            .chain(self.field_files.iter().map(|(field, path)| (field.clone(), path.into())))
            .collect();
        InputOptions {
            paths: self.inputs.clone(),
            source_file: self.source_file.clone(),
            aligned_files,
            json_lines: None,
            columns: self.column_mappings.clone(),
            is_tokenized: self.is_tokenized,
            mt_origins: self.mt_origins.clone(),
            context: self.context.to_context(),
            client: client.map(Into::into),
        }
    }
}
