//! Phrase's comment: at most one `m:comment` per unit.

use quick_xml::escape::partial_escape;

use super::COMMENT_DATE;
use crate::{note::COMMENT_PREFIX, splices::Splices, xml::XmlNode};

/// Removes editcast's comment from `unit`, and adds one with `text` unless the unit has a user's.
pub(super) fn replace_comment(
    unit: XmlNode,
    prefix: &str,
    text: Option<String>,
    splices: &mut Splices,
) {
    let mut has_user_comment = false;
    for comment in unit.find_children("comment") {
        // A user who modifies editcast's comment makes it their own.
        let is_modified = comment.get_attribute("modified-by").is_some_and(|id| !id.is_empty());
        if comment.collect_text().starts_with(COMMENT_PREFIX) && !is_modified {
            splices.remove(comment.get_outer_range());
        } else {
            has_user_comment = true;
        }
    }
    if !has_user_comment && let Some(text) = text {
        let metadata = unit.find_child("tunit-metadata");
        let next_tag = metadata.map_or(unit.get_end_tag_range(), XmlNode::get_start_tag_range);
        splices.insert(
            next_tag.start,
            format!(
                "<{prefix}comment created-at=\"{}\" created-by=\"\" modified-at=\"0\" modified-by=\"\" resolved=\"false\">{}</{prefix}comment>",
                COMMENT_DATE.as_millisecond(),
                partial_escape(text)
            ),
        );
    }
}
