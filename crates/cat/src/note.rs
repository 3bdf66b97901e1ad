//! The text format of the notes that editcast adds to a file.

use editcast_record::PredictionToken;

use crate::xml::XmlNode;

/// Identifies everything that editcast adds to a file, so that it can be replaced or stripped.
pub(crate) const SIGNATURE: &str = "editcast";
/// Starts the text of a comment that a CAT tool displays.
pub(crate) const COMMENT_PREFIX: &str = "[editcast] ";
/// The prefix of the note or `error` field of a segment that has no estimate.
pub const UNSCORED_PREFIX: &str = "not scored: ";

/// Prefixes `note` with the signature. `segment_key` identifies the segment in a multi-segment
/// unit.
pub(crate) fn sign_note(segment_key: Option<&str>, note: &str) -> String {
    format!("{}{note}", format_signature(segment_key))
}

fn format_signature(segment_key: Option<&str>) -> String {
    segment_key.map_or(format!("{SIGNATURE}: "), |segment_key| {
        format!("{SIGNATURE}, segment {segment_key}: ")
    })
}

/// Returns `text` without its signature, if it is editcast's note for `segment_key`.
pub(crate) fn strip_signature(segment_key: Option<&str>, text: &str) -> Option<String> {
    text.trim().strip_prefix(&format_signature(segment_key)).map(Into::into)
}

/// Whether editcast wrote `text`. Only the text is inspected, since CAT tools may drop a note's
/// attributes.
pub(crate) fn is_signed(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with(COMMENT_PREFIX)
        || text.starts_with(SIGNATURE)
            && (text.contains("; receipt ec") || text.contains(UNSCORED_PREFIX))
}

/// Whether editcast wrote the element `comment`, whose author is in `author_attribute`. A note that
/// a CAT tool has imported as a comment has another author.
pub(crate) fn is_own_comment(comment: XmlNode, author_attribute: &str) -> bool {
    let text = comment.collect_text();
    if text.trim_start().starts_with(COMMENT_PREFIX) {
        comment.has_attribute_value(author_attribute, SIGNATURE)
    } else {
        is_signed(&text)
    }
}

/// Parses the receipt in the text of one of editcast's notes.
pub(crate) fn parse_receipt(note: &str) -> Option<PredictionToken> {
    // It comes last: the findings before it quote the user's text.
    note.split_whitespace().rev().find_map(|word| word.parse().ok())
}

pub(crate) fn is_approval_note(note: &str) -> bool {
    parse_receipt(note).is_some_and(|receipt| receipt.is_approval())
}
