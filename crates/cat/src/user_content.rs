//! Enumerates the user-created content of a file, so that two versions of the file can be compared.

use crate::{
    CatEntry, ConfirmationState,
    entry::AUTO_CONFIRMATION_MARKER,
    inline::InlineContent,
    note::{is_approval_note, is_signed},
    xliff1::CommentDefinitions,
    xml::XmlNode,
};

/// The states that editcast itself writes for a confirmation, besides Phrase's workflow level.
const INITIAL_CONFIRMED_STATES: [&str; 3] = ["translated", "Translated", "ManuallyConfirmed"];

/// A kind of content that is lost if its file is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UserContentKind {
    /// A source text.
    Segment,
    /// A target text or post-edit.
    Translation,
    /// A confirmation.
    Confirmation,
    /// A reviewer's sign-off or rejection.
    Review,
    /// A lock.
    Lock,
    /// A comment or note.
    Comment,
    /// Any other cell of a table.
    Cell,
}

/// One item of user-created content.
#[derive(Clone, Copy, Debug)]
pub struct UserContent<'a> {
    /// The kind of content.
    pub kind: UserContentKind,
    /// Its line in the file.
    pub line: u64,
    /// The id of its segment; empty if there is none.
    pub id: &'a str,
    /// The source of its segment.
    pub source: &'a str,
    /// Its text; empty for a kind without one.
    pub value: &'a str,
    /// Whether editcast created it, and can therefore recreate it.
    pub is_automatic: bool,
}

impl<'a> UserContent<'a> {
    /// Creates the item for a segment's source.
    pub fn from_segment(line: u64, id: &'a str, source: &'a str) -> Self {
        Self { kind: UserContentKind::Segment, line, id, source, value: "", is_automatic: false }
    }

    /// Creates an item of another `kind` for the same segment.
    pub fn with_value(self, kind: UserContentKind, value: &'a str) -> Self {
        Self { kind, value, ..self }
    }
}

/// Visits the states of `entry`. `is_confirmed_by_default` is for formats that only mark drafts.
pub(crate) fn visit_states(
    entry: &CatEntry,
    is_confirmed_by_default: bool,
    visitor: &mut dyn FnMut(UserContent),
) {
    let segment =
        UserContent::from_segment(entry.line, entry.id.as_deref().unwrap_or(""), &entry.source);
    let is_automatic =
        entry.was_auto_confirmed || entry.note.as_deref().is_some_and(is_approval_note);
    if entry.is_confirmed()
        || is_confirmed_by_default && entry.state == ConfirmationState::Unspecified
    {
        visitor(UserContent { kind: UserContentKind::Confirmation, is_automatic, ..segment });
    }
    if entry.is_locked {
        visitor(UserContent { kind: UserContentKind::Lock, is_automatic, ..segment });
    }
    if let ConfirmationState::Confirmed(state) = &entry.state
        && !INITIAL_CONFIRMED_STATES.contains(&state.as_str())
        && state.parse::<u32>().is_err()
    {
        visitor(segment.with_value(UserContentKind::Review, state));
    }
    if entry.hold_reason == Some("rejected") {
        visitor(segment.with_value(UserContentKind::Review, "rejected"));
    }
}

/// Visits the texts and comments of an XLIFF or TMX `unit`, including those of segments that
/// produce no [`CatEntry`].
pub(crate) fn visit_unit(
    unit: XmlNode,
    line: u64,
    comment_definitions: &CommentDefinitions,
    visitor: &mut dyn FnMut(UserContent),
) {
    let id = unit.get_attribute("id").or_else(|| unit.get_attribute("tuid")).unwrap_or_default();
    for parent in [unit].into_iter().chain(unit.find_children("segment")) {
        let variants = parent.find_children("tuv").filter_map(|variant| variant.find_child("seg"));
        let mut texts =
            parent.find_children("source").chain(parent.find_children("target")).chain(variants);
        let Some(source) = texts.next().map(|node| InlineContent::from_node(node).text) else {
            continue;
        };
        let segment = UserContent::from_segment(line, &id, &source);
        visitor(segment);
        for target in texts.filter_map(|node| InlineContent::extract_text(Some(node))) {
            visitor(segment.with_value(UserContentKind::Translation, &target));
        }
    }

    let unit_content = UserContent::from_segment(line, &id, "");
    let mut has_approval =
        unit.slice_raw(unit.get_inner_range()).contains(AUTO_CONFIRMATION_MARKER);
    for comment in unit
        .find_descendants("note")
        .chain(unit.find_descendants("comment"))
        .map(XmlNode::collect_text)
    {
        if is_signed(&comment) {
            has_approval |= is_approval_note(&comment);
        } else if !comment.trim().is_empty() {
            visitor(unit_content.with_value(UserContentKind::Comment, &comment));
        }
    }
    // Trados keeps a comment's text outside the unit, under its `cid`.
    let markers = unit.find_descendants("mrk").chain(unit.find_descendants("sm"));
    for marker in markers.filter(|&marker| !comment_definitions.is_own_marker(marker)) {
        let is_comment = marker.has_attribute_value("type", "comment")
            || marker.get_attribute("comment").is_some();
        let text = marker.get_attribute("value").or_else(|| marker.get_attribute("comment"));
        if let Some(comment) = if is_comment { text } else { marker.get_attribute("cid") } {
            visitor(unit_content.with_value(UserContentKind::Comment, &comment));
        }
    }
    if unit.has_attribute_value("translate", "no") {
        visitor(UserContent {
            kind: UserContentKind::Lock,
            is_automatic: has_approval,
            ..unit_content
        });
    }
}
