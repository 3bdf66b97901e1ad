//! A post-edit aligned with its MT.

use editcast_text::{Tokens, ter::Alignment};

/// A tokenized post-edit, with its alignment to the MT and its HTER.
#[derive(Clone, Debug)]
pub struct AlignedPostEdit {
    /// The words of the post-edit.
    pub post_edit: Tokens,
    /// The TER alignment of the MT with the post-edit.
    pub alignment: Alignment,
    /// The segment's HTER.
    pub hter: f64,
}
