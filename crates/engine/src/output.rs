//! Keeps an output file from replacing content that its input lacks.

use std::{fs::File, io::Read, path::Path};

use editcast_formats::{
    ExistingContent, InputSchema, OutputStream, UserContentKind, detect_existing_resource,
};

use crate::{OutputError, Result, RowSource};

fn is_sqlite_database(path: &Path) -> bool {
    let mut header = [0; 16];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && &header == b"SQLite format 3\0"
}

/// Opens a file that replaces the one at `path` when it is finished, unless that is a database.
pub fn create_output_file(path: &Path) -> Result<OutputStream> {
    if is_sqlite_database(path) {
        return Err(OutputError::IsDatabase { path: path.into() }.into());
    }
    OutputStream::create(path).map_err(|cause| OutputError::Io { path: path.into(), cause }.into())
}

/// Fails if the file at `path` holds user content that remains after `subtract_input`, which is only
/// called if it holds any. `schema` names the input's columns.
pub fn check_replaceable(
    path: &Path,
    schema: &InputSchema,
    subtract_input: impl FnOnce(&mut ExistingContent) -> Result<()>,
) -> Result<()> {
    if let Some(format) = detect_existing_resource(path) {
        return Err(OutputError::IsResourceFile { path: path.into(), format: format.name() }.into());
    }
    let mut existing_content = ExistingContent::read(path, schema)
        .map_err(|cause| OutputError::Unreadable { path: path.into(), cause: cause.into() })?;
    if existing_content.find_first_item().is_some() {
        subtract_input(&mut existing_content)?;
    }
    let Some(item) = existing_content.find_first_item() else { return Ok(()) };
    let content = match item.kind {
        UserContentKind::Segment => "a segment",
        UserContentKind::Translation => "a translation",
        UserContentKind::Confirmation => "a confirmation",
        UserContentKind::Review => "a review state",
        UserContentKind::Lock => "a lock",
        UserContentKind::Comment => "a comment",
        UserContentKind::Cell => "a value",
    };
    Err(OutputError::HasUserContent { path: path.into(), line: item.line, content }.into())
}

/// Fails if the file at `path` holds user content that `source` lacks.
pub fn check_replaceable_by_rows(path: &Path, source: &mut RowSource) -> Result<()> {
    check_replaceable(path, &source.schema.clone(), |existing_content| {
        source.make_rereadable()?;
        for input in &source.inputs {
            existing_content.subtract_input(input, &source.schema)?;
        }
        Ok(())
    })
}
