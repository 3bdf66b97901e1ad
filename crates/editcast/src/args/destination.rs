//! Output arguments of the commands that can write a copy of each input in its own format.

use std::{
    collections::HashSet,
    fs,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use editcast_engine::{
    RowSource, check_replaceable_by_rows,
    formats::{FileKind, InputSource, detect_cat_format},
};

use super::OutputArgs;

#[derive(Args)]
pub struct DestinationArgs {
    #[command(flatten)]
    pub output: OutputArgs,
    /// Overwrite each input file
    #[arg(long = "in-place", conflicts_with_all = ["output", "format"], help_heading = "Output")]
    pub is_in_place: bool,
}

/// An input file, and the output that its modified copy is written to.
pub struct CopyTask<'a> {
    pub source: RowSource<'a>,
    pub input_path: PathBuf,
    pub output: OutputArgs,
    pub file_kind: FileKind,
}

/// Where the copies are written.
#[derive(Clone, Copy)]
enum CopyDestination<'a> {
    InPlace,
    Directory(&'a Path),
    File(&'a Path),
}

/// Fails if `output_path` implies a CAT format that the input does not have.
fn check_output_format(input_path: &Path, file_kind: FileKind, output_path: &Path) -> Result<()> {
    ensure!(
        file_kind.can_copy_to(input_path, output_path),
        "cannot convert {} to {}: estimates are written to a copy of the same CAT file, or to a table",
        input_path.display(),
        output_path.display()
    );
    Ok(())
}

impl DestinationArgs {
    /// Whether the only input is a CAT file or workbook, and `output_path` implies the same format.
    fn is_copy_of_input(&self, source: &RowSource, output_path: &Path) -> Result<bool> {
        let [input @ InputSource::File(input_path)] = &source.inputs[..] else { return Ok(false) };
        if !input_path.is_file() {
            return Ok(false);
        }
        // An XLIFF file can have any extension, such as .xml.
        let has_same_extension = input_path.extension().is_some()
            && input_path.extension() == output_path.extension()
            && !self.output.has_format();
        Ok(match input.detect_kind(&source.schema)? {
            FileKind::Cat | FileKind::Package => has_same_extension,
            FileKind::Workbook => has_same_extension || self.output.is_workbook(),
            FileKind::Resource(_) | FileKind::Text => false,
        })
    }

    /// Returns `None` if all rows go to one output.
    fn resolve_destination(&self, source: &RowSource) -> Result<Option<CopyDestination<'_>>> {
        if self.is_in_place {
            return Ok(Some(CopyDestination::InPlace));
        }
        let Some(output_path) = self.output.get_file_path() else { return Ok(None) };
        let is_directory = output_path.is_dir()
            || output_path.to_string_lossy().ends_with(path::is_separator)
            || !source.schema.input_directories.is_empty()
                && output_path.extension().is_none()
                && !self.output.has_format();
        let is_copy = self.is_copy_of_input(source, output_path)?;
        if !is_directory && !is_copy && detect_cat_format(output_path).is_none() {
            return Ok(None);
        }
        ensure!(
            !self.output.has_format() || is_copy && !is_directory,
            "each copy keeps the format of its input; omit --format"
        );
        if is_directory {
            return Ok(Some(CopyDestination::Directory(output_path)));
        }
        ensure!(
            source.inputs.len() == 1,
            "{} input files need an output directory: -o DIRECTORY/",
            source.inputs.len()
        );
        Ok(Some(CopyDestination::File(output_path)))
    }

    /// Returns a task for each input, and creates the output directories. Returns `None` if all
    /// rows go to one output.
    pub fn plan_copies<'a>(&self, source: &mut RowSource<'a>) -> Result<Option<Vec<CopyTask<'a>>>> {
        let Some(destination) = self.resolve_destination(source)? else { return Ok(None) };
        if let CopyDestination::File(_) = destination {
            source.make_rereadable()?;
        }
        let canonical_input_paths: HashSet<_> = source
            .inputs
            .iter()
            .flat_map(InputSource::list_paths)
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        let mut tasks = Vec::new();
        let mut output_paths = HashSet::new();
        for input in &source.inputs {
            let InputSource::File(input_path) = input else {
                bail!("line-aligned files are written as one table; name its file with -o")
            };
            ensure!(
                input_path.is_file() || !input_path.exists() && input_path != "-",
                "{} is not a regular file, so its copy has no file name",
                input_path.display()
            );
            let file_kind = input.detect_kind(&source.schema)?;
            let is_resource_file = matches!(file_kind, FileKind::Resource(_));
            let output_path = match destination {
                CopyDestination::InPlace if is_resource_file => {
                    bail!(
                        "{} is a resource file, which cannot hold estimates; write a table with -o",
                        input_path.display()
                    )
                }
                CopyDestination::Directory(directory) if is_resource_file => directory
                    .join(source.schema.get_relative_path(input_path))
                    .with_added_extension("jsonl"),
                CopyDestination::InPlace => input_path.clone(),
                CopyDestination::Directory(directory) => {
                    directory.join(source.schema.get_relative_path(input_path))
                }
                CopyDestination::File(path) => path.into(),
            };
            check_output_format(input_path, file_kind, &output_path)?;
            ensure!(
                output_paths.insert(output_path.clone()),
                "two inputs would both be written to {}",
                output_path.display()
            );
            let mut file_source = source.with_file(input_path);
            if self.is_in_place {
                ensure!(
                    file_kind != FileKind::Text,
                    "{} is a text table, which loses its formatting when rewritten, so it is written with -o and not in place",
                    input_path.display()
                );
            } else {
                ensure!(
                    !output_path
                        .canonicalize()
                        .is_ok_and(|path| canonical_input_paths.contains(&path)),
                    "{} is an input, and would be overwritten; write to another path, or use --in-place",
                    output_path.display()
                );
                check_replaceable_by_rows(&output_path, &mut file_source)?;
            }
            tasks.push(CopyTask {
                source: file_source,
                input_path: input_path.clone(),
                output: OutputArgs::from_replaceable_path(output_path),
                file_kind,
            });
        }
        if let CopyDestination::Directory(_) = destination {
            for directory in tasks.iter().filter_map(|task| task.output.get_file_path()?.parent()) {
                fs::create_dir_all(directory)
                    .with_context(|| format!("cannot create {}", directory.display()))?;
            }
        }
        Ok(Some(tasks))
    }
}
