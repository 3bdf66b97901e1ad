//! Routes for whole files, which are processed in memory and never stored.

use std::{collections::HashMap, sync::Arc};

use axum::{
    extract::State,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use editcast_engine::{
    check_predicts_hter,
    formats::{
        Annotation, AnnotationOptions, FieldValue, FileKind, InputSchema, InputSource,
        OutputFormat, ReadError, Row, RowReader, WorkbookChange, rewrite_cat_file,
        rewrite_workbook,
    },
    record::{Context, EffortBands, SegmentStatus},
};
use editcast_text::MAX_BYTES;
use serde::Deserialize;
use tokio::sync::Semaphore;
use utoipa::{IntoParams, ToSchema};

use super::file_upload::{FileForm, FilePart, FileParts};
use crate::{
    access::{AuthorizedTenant, ESTIMATE_SCOPE},
    app::AppState,
    extractors::{LimitedBody, Query, parse_context},
    problem::{Problem, Result},
    records::{EstimatesResponse, ParsedRow},
    scoring::{EstimateParams, ScoredRow, ScoringRequest},
    worker_pools::PoolPermit,
};

pub(super) const MAX_FILE_MIB: usize = 64;
const MAX_FILE_SEGMENTS: usize = 100_000;
/// Base64 adds a third to the file's size, and the request also contains the edits.
const MAX_EDIT_REQUEST_MIB: usize = 2 * MAX_FILE_MIB;
pub(super) const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Limits the number of files in progress, since a parsed file takes far more memory than its bytes.
pub(super) static FILE_PERMITS: Semaphore = Semaphore::const_new(4);

/// The bytes of a file.
#[derive(ToSchema)]
#[schema(as = File, value_type = String, format = Binary)]
pub struct FileContent(pub Vec<u8>);

/// The file's name, and defaults for the context that it does not specify.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UploadParams {
    /// The file's name. Its extension is used to detect the format.
    name: Option<String>,
    /// The language pair, such as en-de.
    langs: Option<String>,
    job: Option<String>,
    domain: Option<String>,
    engine: Option<String>,
    translator: Option<String>,
}

/// A file and the edits to apply to it.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Edits)]
pub struct EditRequest {
    /// The file, in Base64.
    #[schema(format = Byte)]
    content: String,
    /// The new targets, by the index of their estimates.
    edits: HashMap<String, String>,
}

struct UploadedFile {
    input: InputSource,
    name: String,
    schema: InputSchema,
}

impl IntoResponse for FileContent {
    fn into_response(self) -> Response {
        let headers = [
            (header::CONTENT_TYPE, "application/octet-stream"),
            (header::CONTENT_DISPOSITION, "attachment"),
        ];
        (headers, self.0).into_response()
    }
}

impl UploadedFile {
    fn new(params: UploadParams, parts: FileParts) -> Result<Arc<Self>> {
        let UploadParams { name, langs, job, domain, engine, translator } = params;
        let context = Context { job, domain, engine, translator, ..Context::default() };
        let mut schema =
            InputSchema::with_defaults(parse_context(langs.as_deref(), context)?, None);
        let FileParts { file, source_file } = parts;
        if source_file.iter().chain([&file]).any(|part| part.bytes.starts_with(&GZIP_MAGIC)) {
            return Err(Problem::from_invalid_input("the file is gzipped; decompress it first"));
        }
        let name = name.or(file.name).unwrap_or("the file".into());
        schema.source_file = source_file.map(|FilePart { name, bytes }| {
            InputSource::Bytes(name.unwrap_or("the source file".into()), bytes)
        });
        Ok(Arc::new(Self { input: InputSource::Bytes(name.clone(), file.bytes), name, schema }))
    }

    fn parse_rows(&self) -> Result<Vec<ParsedRow>> {
        let mut reader = RowReader::open(&self.input, &self.schema, &Arc::default()).map_err(|error| match error {
            ReadError::NoSourceFile { .. } | ReadError::KeysAsSources { .. } => Problem::from_invalid_input(format!("{error}; send both as a multipart form with the fields `file` and `source_file`")),
            error => error.into(),
        })?;
        let mut rows = Vec::new();
        while let Some(batch) = reader.read_batch()? {
            for index in 0..batch.row_count() {
                let result = batch.parse_row(index).map_err(Problem::from).and_then(ParsedRow::new);
                rows.push(result.map_err(|problem| problem.with_row_index(rows.len()))?);
            }
            if rows.len() > MAX_FILE_SEGMENTS {
                return Err(Problem::from_size_limit(format!(
                    "a file has at most {MAX_FILE_SEGMENTS} segments"
                )));
            }
        }
        Ok(rows)
    }

    /// Parses the rows in the pool of `permit`.
    async fn read_rows(self: &Arc<Self>, permit: &PoolPermit<'_>) -> Result<Vec<ParsedRow>> {
        let upload = self.clone();
        permit.run_task(move || upload.parse_rows()).await
    }

    /// Returns the CAT file with one of `annotations` applied to each segment.
    fn write_cat_file(&self, annotations: Vec<Annotation>) -> Result<FileContent> {
        let mut bytes = Vec::new();
        rewrite_cat_file(&self.input, &self.schema, Some(annotations), &mut bytes)?;
        Ok(FileContent(bytes))
    }

    fn write_workbook(&self, change: WorkbookChange) -> Result<FileContent> {
        Ok(FileContent(rewrite_workbook(&self.input, &self.schema, change)?))
    }

    /// Returns a new table of `rows`, in the format of the file name's extension.
    fn write_table(&self, rows: &[Row]) -> Result<FileContent> {
        let format = OutputFormat::from_file_name(&self.name).unwrap_or(OutputFormat::Jsonl);
        format.serialize_rows(rows).map(FileContent).map_err(Problem::from_invalid_input)
    }

    /// Returns the file with `edits` applied to its `rows`.
    fn apply_edits(
        &self,
        rows: Vec<ParsedRow>,
        edits: HashMap<String, String>,
    ) -> Result<FileContent> {
        let targets = resolve_edits(&rows, edits)?;
        match self.input.detect_kind(&self.schema)? {
            FileKind::Cat | FileKind::Package => {
                let create_annotation = |target| match target {
                    Some(text) => Annotation::default().with_edit(text),
                    None => Annotation::default(),
                };
                self.write_cat_file(targets.into_iter().map(create_annotation).collect())
            }
            FileKind::Workbook => self.write_workbook(WorkbookChange::Edit(&targets)),
            FileKind::Resource(_) | FileKind::Text => {
                let mut rows = Vec::from_iter(rows.into_iter().map(|parsed_row| parsed_row.row));
                for (row, target) in rows.iter_mut().zip(targets) {
                    if let Some(text) = target {
                        row.set("post_edit", FieldValue::Text(text));
                    }
                }
                self.write_table(&rows)
            }
        }
    }
}

/// Validates `edits`, and returns the new target of each of `rows`.
fn resolve_edits(
    rows: &[ParsedRow],
    mut edits: HashMap<String, String>,
) -> Result<Vec<Option<String>>> {
    let mut targets = Vec::with_capacity(rows.len());
    for (index, row) in rows.iter().enumerate() {
        let target = edits.remove(&index.to_string());
        if let Some(text) = &target {
            if row.input.status == SegmentStatus::Locked {
                let problem = Problem::from_invalid_input("`edits` names a locked segment");
                return Err(problem.with_row_index(index));
            }
            if text.len() > MAX_BYTES {
                let cause =
                    format!("an edit has at most {MAX_BYTES} bytes, but this has {}", text.len());
                return Err(Problem::from_size_limit(cause).with_row_index(index));
            }
        }
        targets.push(target);
    }
    if !edits.is_empty() {
        return Err(Problem::from_invalid_input(format!(
            "`edits` names a segment that the file does not have; its keys must be indices below {}",
            rows.len()
        )));
    }
    Ok(targets)
}

/// Estimate each segment of an XLIFF, SDLPPX, SDLRPX, MQXLZ, TMX, PO, XLSX, CSV, JSON Lines, resource or subtitle file. Scope: estimate.
#[utoipa::path(
    post,
    path = "/v1/files/estimate",
    params(UploadParams, EstimateParams),
    request_body(content((FileContent = "application/octet-stream"), (FileForm = "multipart/form-data"))),
    responses((status = 200, body = EstimatesResponse, description = "One estimate per segment that has a target."))
)]
pub async fn estimate_file(
    AuthorizedTenant(tenant): AuthorizedTenant<ESTIMATE_SCOPE>,
    State(app): State<Arc<AppState>>,
    Query(upload_params): Query<UploadParams>,
    Query(params): Query<EstimateParams>,
    headers: HeaderMap,
    body: LimitedBody<MAX_FILE_MIB>,
) -> Result<EstimatesResponse> {
    let permit = app.worker_pools.acquire_bulk_permit(&tenant)?;
    let _file_permit = FILE_PERMITS.acquire().await;
    let parts = FileParts::parse_body(&headers, body.bytes.clone()).await?;
    let rows = UploadedFile::new(upload_params, parts)?.read_rows(&permit).await?;
    let request = ScoringRequest {
        app: &app,
        tenant: &tenant,
        permit: &permit,
        params,
        allow_streaming: false,
    };
    request.compute_estimates(rows).await
}

/// Return the file with its estimates written into it. Scope: estimate.
///
/// A resource file cannot hold estimates, so its rows are returned as JSON Lines.
#[utoipa::path(
    post,
    path = "/v1/files/annotate",
    operation_id = "annotate",
    params(UploadParams, EstimateParams),
    request_body(content((FileContent = "application/octet-stream"), (FileForm = "multipart/form-data"))),
    responses((status = 200, body = FileContent, content_type = "application/octet-stream", description = "The annotated file."))
)]
pub async fn annotate_file(
    AuthorizedTenant(tenant): AuthorizedTenant<ESTIMATE_SCOPE>,
    State(app): State<Arc<AppState>>,
    Query(upload_params): Query<UploadParams>,
    Query(params): Query<EstimateParams>,
    headers: HeaderMap,
    body: LimitedBody<MAX_FILE_MIB>,
) -> Result<FileContent> {
    let permit = app.worker_pools.acquire_bulk_permit(&tenant)?;
    let _file_permit = FILE_PERMITS.acquire().await;
    let parts = FileParts::parse_body(&headers, body.bytes.clone()).await?;
    let upload = UploadedFile::new(upload_params, parts)?;
    let rows = upload.read_rows(&permit).await?;
    let file_kind = upload.input.detect_kind(&upload.schema)?;
    if file_kind.is_cat() {
        check_predicts_hter(&tenant.shared_estimator, "a CAT file")?;
    }
    let annotate_row = move |scored_row: ScoredRow| {
        let ScoredRow { row, estimate, primary_label } = scored_row;
        // A workbook keeps its cells, and needs only the estimate's fields.
        let mut output_row = if file_kind.is_cat() || file_kind == FileKind::Workbook {
            Row::default()
        } else {
            row.clone()
        };
        output_row.set_estimate(&estimate, primary_label);
        (AnnotationOptions::default().create_annotation(&estimate), output_row)
    };
    let request = ScoringRequest {
        app: &app,
        tenant: &tenant,
        permit: &permit,
        params,
        allow_streaming: false,
    };
    let annotated_rows = request.score_rows(rows, annotate_row).await?;
    let write_output = move || {
        let (annotations, rows): (Vec<_>, Vec<_>) = annotated_rows.into_iter().unzip();
        match file_kind {
            FileKind::Cat | FileKind::Package => upload.write_cat_file(annotations),
            FileKind::Workbook => upload.write_workbook(WorkbookChange::Annotate {
                estimates: &rows,
                bands: &EffortBands::default(),
            }),
            FileKind::Resource(_) | FileKind::Text => upload.write_table(&rows),
        }
    };
    permit.run_task(write_output).await
}

/// Return the file with edits applied and confirmed. Scope: estimate.
///
/// In a workbook only the target cells change. A text table is rewritten, with the edits as
/// `post_edit`. Nothing is learned.
#[utoipa::path(
    post,
    path = "/v1/files/edit",
    operation_id = "edit",
    params(UploadParams),
    request_body = EditRequest,
    responses((status = 200, body = FileContent, content_type = "application/octet-stream", description = "The edited file."))
)]
pub async fn edit_file(
    AuthorizedTenant(tenant): AuthorizedTenant<ESTIMATE_SCOPE>,
    State(app): State<Arc<AppState>>,
    Query(upload_params): Query<UploadParams>,
    body: LimitedBody<MAX_EDIT_REQUEST_MIB>,
) -> Result<FileContent> {
    let permit = app.worker_pools.acquire_bulk_permit(&tenant)?;
    let _file_permit = FILE_PERMITS.acquire().await;
    let decode_request = move || {
        let EditRequest { content, edits } = body.parse_json()?;
        let bytes = BASE64_STANDARD.decode(content).map_err(|error| {
            Problem::from_invalid_input(format!("`content` is not Base64: {error}"))
        })?;
        let upload = UploadedFile::new(upload_params, FileParts::from_bytes(&bytes))?;
        if let FileKind::Resource(format) = upload.input.detect_kind(&upload.schema)? {
            return Err(Problem::from_invalid_input(format!(
                "a resource file ({}) cannot be edited",
                format.name()
            )));
        }
        Ok((upload, edits))
    };
    let (upload, edits) = permit.run_task(decode_request).await?;
    let rows = upload.read_rows(&permit).await?;
    permit.run_task(move || upload.apply_edits(rows, edits)).await
}
