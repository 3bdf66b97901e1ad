//! Reads resource files and subtitles, and pairs translations with their sources.
//!
//! 1. [`discover_resources`] or [`locate_source`] finds the files that belong together.
//! 2. [`decode_resource`] and [`parse_resource`] turn one file's bytes into a [`ResourceFile`].
//! 3. [`pair_resources`] gives the rows to check, and the findings about keys and plural forms.

mod content;
mod discovery;
mod error;
mod file;
mod finding;
mod format;
mod invariants;
mod lines;
mod locale;
mod pairing;
mod plural_keys;
mod readers;
mod words;

pub use content::TranslationState;
pub use discovery::{
    BilingualFile, Discovery, DiscoveryError, DiscoveryOptions, ResourcePair, SkipReason,
    SkippedFile, discover_resources, infer_path_language, locate_source, locate_source_path,
};
pub use error::{ResourceError, ResourceErrorKind};
pub use file::ResourceFile;
pub use finding::FileFinding;
pub use format::{ResourceFormat, decode_resource};
pub use pairing::{KeyScope, PairingOptions, ResourcePairing, ResourceRow, pair_resources};
pub use readers::parse_resource;
pub use words::has_words;
