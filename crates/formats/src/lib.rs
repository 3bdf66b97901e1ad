//! Readers and writers for JSON Lines, TSV, CSV, XLSX, CAT files and their packages, and a reader
//! for resource files.
//!
//! A [`RowReader`] splits its input into [`RowBatch`]es. Parsing a batch's lines into [`Row`]s and
//! encoding rows for a [`RowWriter`] need no shared state, so callers run both in parallel.

mod archive;
mod delivery;
mod directories;
mod error;
mod existing_content;
mod fields;
mod formula;
mod read;
mod row;
mod schema;
mod write;

pub use delivery::{DeliveryConfig, PretranslatedSegment, PretranslationIndex};
pub use directories::find_input_files;
pub use editcast_cat::{
    Annotation, AnnotationOptions, CatEntry, ConfirmationState, TermbaseConcept, UserContentKind,
};
pub use editcast_cat::{
    CatErrorKind, PluralPosition, SizeLimit, SizeUnit, TargetChange, TargetRules, TargetSyntax,
};
pub use editcast_cat::{MemoryUnit, MemoryVariant};
pub use editcast_resources::ResourceFormat;
pub use error::{FieldError, ReadError};
pub use existing_content::{ContentItem, ExistingContent, detect_existing_resource};
pub use fields::{ESTIMATE_FIELDS, EditMeasurement, MAX_FEATURES, parse_timestamp};
pub use read::{EditableSegment, read_editable_segments};
pub use read::{
    FileKind, GlossaryEntries, InputSource, JobEntry, LineReader, ResourceSource, RowBatch,
    RowReader, SkippedCounts, read_cat_entries,
};
pub use read::{MemoryBatches, open_memory};
pub use row::{FieldValue, MAX_ROW_BYTES, Row};
pub use schema::InputSchema;
pub use write::write_edited_file;
pub use write::{
    EncodedRow, OutputFormat, OutputStream, RowWriter, TemporaryFile, WorkbookChange,
    detect_cat_format, remove_temporary_files, rewrite_cat_file, rewrite_workbook,
};
