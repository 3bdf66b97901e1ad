//! Word tokenization with byte offsets, word hashing, and translation edit rate (TER).
//!
//! ```
//! use editcast_text::{Tokenizer, ter};
//!
//! let tokenizer = Tokenizer::default();
//! let mt = tokenizer.tokenize("morgen kommt der Zug")?;
//! let post_edit = tokenizer.tokenize("kommt der Zug morgen")?;
//! assert_eq!(ter::count_edits(mt.keys(), post_edit.keys()).compute_hter(), 0.25);
//! # Ok::<(), editcast_text::TextError>(())
//! ```

mod key;
pub mod ter;
mod tokens;

pub use key::{Key, combine_keys, compute_key, compute_word_key, normalize_nfc};
pub use tokens::{
    MAX_BYTES, MAX_WORDS, Span, Tokenizer, Tokens,
    codes::{find_codes, is_tag},
    is_unedited,
};

/// A text that exceeds the limits for one segment.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TextError {
    /// The text exceeds [`MAX_WORDS`] or [`MAX_BYTES`].
    #[error(
        "the text is over the limit of {MAX_WORDS} words or {MAX_BYTES} bytes; split it into segments"
    )]
    TooLong,
}
