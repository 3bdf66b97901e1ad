//! Detects fuzzy matches in files that do not state a target's origin.

use crate::{CatEntry, inline::InlineContent, xml::XmlNode};

/// The texts of an `alt-trans` or `mtc:match`.
pub(crate) struct TranslationCandidate {
    source: String,
    target: String,
}

impl TranslationCandidate {
    pub fn read(node: XmlNode) -> Option<Self> {
        let read_child =
            |name| Some(InlineContent::extract_text(node.find_child(name))?.trim().to_owned());
        Some(Self { source: read_child("source")?, target: read_child("target")? })
    }
}

/// Whether the target differs from the original MT and equals the target of a candidate with a
/// different source.
pub(crate) fn is_copied_from_other_source(
    entry: &CatEntry,
    candidates: &[TranslationCandidate],
) -> bool {
    let source = entry.source.trim();
    let target = entry.target.trim();
    entry.original_mt.as_deref().map(str::trim) != Some(target)
        && candidates
            .iter()
            .any(|candidate| candidate.target == target && candidate.source != source)
}
