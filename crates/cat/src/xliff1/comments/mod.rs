//! Writes and removes editcast's comments, in the markup that each CAT tool displays.

mod definitions;
mod memoq;
mod phrase;
mod trados;

pub(crate) use self::definitions::{CommentDefinitions, DEFINITION_NAME};
use super::{CatTool, Xliff1Location, detect_tool};
use crate::{
    Annotation,
    comment::join_comments,
    splices::Splices,
    xml::{XmlChunk, XmlNode},
};

/// The date of every comment. The tools require one, and the time of writing would make two runs
/// on one input differ.
const COMMENT_DATE: jiff::Timestamp = jiff::Timestamp::constant(946_684_800, 0);

/// Writes the comments of `annotations` into `unit`, in place of editcast's previous ones.
pub(crate) fn write_comments(
    chunk: &XmlChunk,
    unit: XmlNode,
    annotations: &[(Xliff1Location, Annotation)],
    definitions: &mut CommentDefinitions,
    splices: &mut Splices,
) {
    let join_all = || join_comments(annotations.iter().flat_map(|(_, item)| &item.comments));
    match detect_tool(chunk) {
        CatTool::MemoQ(prefix) => memoq::replace_comment(unit, &prefix, join_all(), splices),
        CatTool::Phrase(prefix) => phrase::replace_comment(unit, &prefix, join_all(), splices),
        CatTool::Other => {
            for (location, annotation) in annotations {
                trados::write_markers(chunk, location, &annotation.comments, definitions, splices);
            }
        }
    }
}
