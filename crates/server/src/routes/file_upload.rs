//! The body of a file request: the file itself, or a form with it and its source-language file.

use std::{convert::Infallible, sync::Arc};

use axum::{
    body::Bytes,
    http::{HeaderMap, header},
};
use futures_util::stream;
use multer::Multipart;
use utoipa::ToSchema;

use super::files::FileContent;
use crate::problem::{Problem, Result};

/// A file and its source-language file.
#[derive(ToSchema)]
#[schema(as = Files)]
#[expect(dead_code, reason = "it only describes the form")]
pub struct FileForm {
    /// The translated file. Its file name is the default of `name`.
    file: FileContent,
    /// The source-language file of a resource file or subtitles.
    #[schema(nullable = false)]
    source_file: Option<FileContent>,
}

/// One file of a request.
pub struct FilePart {
    pub name: Option<String>,
    pub bytes: Arc<[u8]>,
}

/// The files of a request.
pub struct FileParts {
    pub file: FilePart,
    pub source_file: Option<FilePart>,
}

fn create_form_error(cause: multer::Error) -> Problem {
    Problem::from_invalid_input(format!("the body is not a valid multipart form: {cause}"))
}

impl FileParts {
    /// Wraps the `bytes` of a file that has no source-language file.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self { file: FilePart { name: None, bytes: bytes.into() }, source_file: None }
    }

    /// Parses `body` as a form if `headers` declare `multipart/form-data`, and else as the file.
    pub async fn parse_body(headers: &HeaderMap, body: Bytes) -> Result<Self> {
        let content_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let Some(Ok(boundary)) = content_type.map(multer::parse_boundary) else {
            return Ok(Self::from_bytes(&body));
        };
        let mut form = Multipart::new(stream::iter([Ok::<_, Infallible>(body)]), boundary);
        let mut file = None;
        let mut source_file = None;
        while let Some(field) = form.next_field().await.map_err(create_form_error)? {
            let slot = match field.name() {
                Some("file") if file.is_none() => &mut file,
                Some("source_file") if source_file.is_none() => &mut source_file,
                _ => {
                    return Err(Problem::from_invalid_input(
                        "the form has only the fields `file` and `source_file`, each at most once",
                    ));
                }
            };
            let name = field.file_name().map(Into::into);
            let bytes = field.bytes().await.map_err(create_form_error)?;
            *slot = Some(FilePart { name, bytes: bytes[..].into() });
        }
        let file = file.ok_or_else(|| Problem::from_invalid_input("the form has no `file`"))?;
        Ok(Self { file, source_file })
    }
}
