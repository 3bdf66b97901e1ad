//! Keeps any command from writing over a file that it reads, or over work that its input lacks.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::ArgMatches;
use editcast_formats::{ExistingContent, InputSchema, UserContentKind, find_input_files};

use crate::pipeline::Rows;

const OUTPUTS: [&str; 3] = ["output", "plot", "checkpoint"];

/// Fails if an output option names the same file as any other path among the arguments, or one in their folders.
pub fn refuse(mut arguments: &ArgMatches) -> Result<()> {
    while let Some((_, inner)) = arguments.subcommand() {
        arguments = inner;
    }
    let mut files = Vec::new();
    for id in arguments.ids().map(clap::Id::as_str) {
        let paths = arguments.try_get_many::<PathBuf>(id).ok().flatten().into_iter().flatten();
        let found = paths
            .clone()
            .filter(|path| path.is_dir() && !OUTPUTS.contains(&id))
            .flat_map(|folder| find_input_files(folder).unwrap_or_default().0);
        for path in paths
            .cloned()
            .chain(found)
            .filter(|path| path.as_os_str() != "-" && (path.is_file() || !path.exists()))
        {
            let file = path.canonicalize().or_else(|_| std::path::absolute(&path))?;
            files.push((id, path, file));
        }
    }
    for (id, path, file) in files.iter().filter(|(id, ..)| OUTPUTS.contains(id)) {
        let is_shared = files.iter().any(|(other_id, _, other)| other_id != id && other == file);
        ensure!(
            !is_shared,
            "{} is named twice, and would be overwritten; write to another file",
            path.display()
        );
    }
    Ok(())
}

/// Fails if the file at `path` holds work that remains after `subtract_input`, which is only called
/// if it holds any. `schema` names the input's columns.
pub fn check_replaceable(
    path: &Path,
    schema: &InputSchema,
    subtract_input: impl FnOnce(&mut ExistingContent) -> Result<()>,
) -> Result<()> {
    let name = path.display();
    let mut work = ExistingContent::read(path, schema).with_context(|| {
        format!("{name} is not overwritten, since it cannot be checked for post-edits")
    })?;
    if work.find_first_item().is_some() {
        subtract_input(&mut work)?;
    }
    let Some(item) = work.find_first_item() else { return Ok(()) };
    let description = match item.kind {
        UserContentKind::Segment => "a segment",
        UserContentKind::Translation => "a translation",
        UserContentKind::Confirmation => "a confirmation",
        UserContentKind::Review => "a review state",
        UserContentKind::Lock => "a lock",
        UserContentKind::Comment => "a comment",
        UserContentKind::Cell => "a value",
    };
    bail!(
        "{name} is not overwritten: line {} has {description} that the input lacks; write to another path, or delete the file first",
        item.line
    )
}

/// Fails if the file at `path` holds work that `rows` lack.
pub fn check_replaceable_by_rows(path: &Path, rows: &mut Rows) -> Result<()> {
    check_replaceable(path, &rows.schema.clone(), |work| {
        rows.make_rereadable()?;
        for input in &rows.inputs {
            work.subtract_input(input, &rows.schema)?;
        }
        Ok(())
    })
}
