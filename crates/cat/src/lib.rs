//! Reads segments from CAT tool files (XLIFF, TMX, PO), and writes estimates back into them.
//!
//! A [`CatDocument`] streams one unit at a time. It is rewritten by splicing the original text, so
//! every byte that no [`Annotation`] changes is preserved.

mod annotation;
mod comment;
mod document;
mod encoding;
mod entry;
mod error;
mod inline;
mod language_cache;
mod manifest;
mod match_rate;
mod note;
mod options;
mod origin;
mod output;
mod po;
mod processor;
mod size_limit;
mod splices;
mod target;
mod tbx;
mod tmx;
mod tmx_memory;
mod unit_metadata;
mod user_content;
mod xliff1;
mod xliff2;
mod xml;

pub use annotation::{Annotation, AnnotationOptions};
pub use document::{CatDocument, is_cat_document};
pub use entry::{CatEntry, ConfirmationState};
pub use error::{CatErrorKind, Error, FilePosition};
pub use manifest::{ProjectManifest, SizeChange};
pub use note::UNSCORED_PREFIX;
pub use options::CatReadOptions;
pub use processor::SkippedSegmentCounts;
pub use size_limit::{SizeLimit, SizeUnit};
pub use target::{PluralPosition, TargetChange, TargetRules, TargetSyntax};
pub use tbx::{TermbaseConcept, read_termbase};
pub use tmx_memory::{MemoryUnit, MemoryVariant, TmxMemoryReader, is_tmx_document};
pub use user_content::{UserContent, UserContentKind};
