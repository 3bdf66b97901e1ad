//! Writes model files.

use std::path::Path;

use editcast_formats::{InputSchema, OutputStream};
use editcast_model::{Model, ModelError};

use crate::{Error, OutputError, Reporter, Result, check_replaceable, create_output_file};

/// Fails if a model that is written to `path` could not be opened by that name.
pub(crate) fn check_model_path(path: &Path) -> Result<()> {
    if path == "-" {
        return Err(OutputError::ModelToStdout.into());
    }
    if Model::is_built_in_name(&path.to_string_lossy()) {
        return Err(OutputError::BuiltInModelName { path: path.into() }.into());
    }
    Ok(())
}

/// Calls `write_model` on `output_file`, moves the file to `path`, and returns its size in bytes.
pub(crate) fn finish_model_file(
    mut output_file: OutputStream,
    path: &Path,
    reporter: &dyn Reporter,
    write_model: impl FnOnce(&mut OutputStream) -> Result<u64, ModelError>,
) -> Result<u64> {
    let create_io_error = |cause| Error::from(OutputError::Io { path: path.into(), cause });
    let result = write_model(&mut output_file);
    reporter.finish_stage();
    let size_bytes = result.map_err(|error| match error {
        ModelError::Write(cause) => create_io_error(cause),
        error => error.into(),
    })?;
    if reporter.is_cancelled() {
        return Err(Error::Cancelled);
    }
    output_file.finish().map_err(create_io_error)?;
    Ok(size_bytes)
}

/// Writes `model` and its encoder to the self-contained model file `output_path`, where it appears
/// whole or not at all. Returns the file's size in bytes. See [`Model::write_with_encoder`].
pub fn write_model_with_encoder(
    model: &Model,
    output_path: &Path,
    reporter: &dyn Reporter,
) -> Result<u64> {
    check_model_path(output_path)?;
    if output_path.canonicalize().is_ok_and(|path| path == Path::new(model.name())) {
        return Err(OutputError::IsInput { path: output_path.into() }.into());
    }
    check_replaceable(output_path, &InputSchema::default(), |_| Ok(()))?;
    let output_file = create_output_file(output_path)?;
    finish_model_file(output_file, output_path, reporter, |output| {
        model.write_with_encoder(output, reporter)
    })
}
