//! memoQ's comments: an `mq:comment` in the `mq:comments` at the end of a unit.

use quick_xml::escape::partial_escape;

use super::COMMENT_DATE;
use crate::{
    comment::compute_guid,
    note::{SIGNATURE, is_own_comment, is_signed},
    splices::Splices,
    xml::{XmlNode, append_children, restore_if_empty},
};

const LIST_NAME: &str = "comments";

/// Returns the markup of the `mq:comments` element `list` without editcast's comments.
fn format_stripped_list(list: XmlNode) -> String {
    let Some(mut markup) =
        list.format_without("comment", |comment| is_own_comment(comment, "creatoruser"))
    else {
        return list.slice_raw(list.get_outer_range()).into();
    };
    restore_if_empty(&mut markup, LIST_NAME);
    markup
}

/// memoQ copies a unit's comments into its version history, and each one to a `note`.
fn strip_history(unit: XmlNode, splices: &mut Splices) {
    for version in unit.find_descendants("historical-unit") {
        for list in version.find_children(LIST_NAME) {
            splices.replace(list.get_outer_range(), format_stripped_list(list));
        }
        for note in version.find_children("note").filter(|note| is_signed(&note.collect_text())) {
            splices.remove(note.get_outer_range());
        }
    }
}

/// Removes editcast's comments from `unit`, and adds one with `text`.
pub(super) fn replace_comment(
    unit: XmlNode,
    prefix: &str,
    text: Option<String>,
    splices: &mut Splices,
) {
    strip_history(unit, splices);
    let list = unit.find_child(LIST_NAME);
    let mut markup = list.map(format_stripped_list).unwrap_or_default();
    if let Some(text) = text {
        let [unit_id, segment_guid] =
            ["id", "segmentguid"].map(|name| unit.get_attribute(name).unwrap_or_default());
        let id = compute_guid(&format!("{unit_id} {segment_guid} {text}"));
        let comment = format!(
            "<{prefix}comment id=\"{id}\" creatoruser=\"{SIGNATURE}\" time=\"{COMMENT_DATE}\" deleted=\"false\" category=\"0\" appliesto=\"Target\" origin=\"User\">{}</{prefix}comment>",
            partial_escape(text)
        );
        if !append_children(&mut markup, LIST_NAME, &comment) {
            markup = format!("<{prefix}{LIST_NAME}>{comment}</{prefix}{LIST_NAME}>");
        }
    }
    let unit_end = unit.get_end_tag_range().start;
    splices.replace(list.map_or(unit_end..unit_end, XmlNode::get_outer_range), markup);
}
