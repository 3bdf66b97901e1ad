//! Reads the parts of a file that discovery needs: its format, languages or keys.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use encoding_rs::UTF_8;

use super::conventions::is_in_values_directory;
use crate::{ResourceError, ResourceFile, ResourceFormat, decode_resource, parse_resource};

/// How much of a file is read to detect its format. Covers a licence header and entities.
const HEAD_BYTES: u64 = 1 << 16;

/// Reads the beginning of `path` if several formats share its extension.
pub(super) fn detect_format(path: &Path) -> io::Result<Option<ResourceFormat>> {
    let format = ResourceFormat::from_path(path);
    match format {
        // A translation that lost its root element must be reported as malformed.
        Some(ResourceFormat::Android) if is_in_values_directory(path) => Ok(format),
        Some(ResourceFormat::Android | ResourceFormat::QtTs | ResourceFormat::Fluent) => {
            Ok(ResourceFormat::detect(path, &read_head(path)?))
        }
        _ => Ok(format),
    }
}

/// Parses as much of a bilingual file as shows its languages.
pub(super) fn read_languages(
    path: &Path,
    format: ResourceFormat,
) -> io::Result<Result<ResourceFile, ResourceError>> {
    if format == ResourceFormat::QtTs
        && let Some((header, _)) = read_head(path)?.split_once("<context")
        && let Ok(file) = parse_resource(format, &format!("{header}</TS>"))
        && !file.target_languages().is_empty()
    {
        return Ok(Ok(file));
    }
    read_resource(path, format)
}

fn read_head(path: &Path) -> io::Result<String> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(UTF_8.decode(&head).0.into_owned())
}

pub(super) fn has_android_messages(bytes: &[u8]) -> bool {
    let text = UTF_8.decode(bytes).0;
    ["<string", "<plurals", "type=\"string\""].iter().any(|markup| text.contains(markup))
}

pub(super) fn read_resource(
    path: &Path,
    format: ResourceFormat,
) -> io::Result<Result<ResourceFile, ResourceError>> {
    Ok(decode_resource(format, &fs::read(path)?).and_then(|text| parse_resource(format, &text)))
}
