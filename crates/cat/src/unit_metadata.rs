//! The lines and comments of an XLIFF or TMX unit.

use crate::{
    CatEntry,
    entry::normalize_name,
    note::is_signed,
    xml::{XmlChunk, XmlNode},
};

/// A longer comment goes only to the first segment of its unit, so that memory use stays linear.
const MAX_SHARED_COMMENT_BYTES: usize = 1_000;

/// The fields that the segments of one unit share.
pub(crate) struct UnitMetadata {
    line: u64,
    comment: Option<String>,
}

impl UnitMetadata {
    pub fn read(chunk: &XmlChunk, unit: XmlNode) -> Self {
        let parents = unit.find_children("notes").chain([unit]);
        let notes = parents.flat_map(|parent| parent.find_children("note"));
        let texts = notes.map(XmlNode::collect_text).filter(|text| !is_signed(text));
        Self {
            line: chunk.position.line,
            comment: normalize_name(Some(Vec::from_iter(texts).join("\n"))),
        }
    }

    /// Sets the line and comment of `entry`, which is the segment at `index` in the unit.
    pub fn apply_to_entry(&self, entry: &mut CatEntry, index: usize) {
        entry.line = self.line;
        let is_shared = |comment: &&String| index == 0 || comment.len() <= MAX_SHARED_COMMENT_BYTES;
        entry.comment = self.comment.as_ref().filter(is_shared).cloned();
    }
}

/// Finds the lines of a unit's nodes in one pass over its text.
pub(crate) struct LineCounter<'a> {
    text: &'a str,
    offset: usize,
    line: u64,
}

impl<'a> LineCounter<'a> {
    pub fn new(chunk: &XmlChunk, unit: XmlNode<'a>) -> Self {
        let range = unit.get_outer_range();
        Self { text: unit.slice_raw(0..range.end), offset: range.start, line: chunk.position.line }
    }

    /// Returns the line of `node`, or that of the previous call if `node` comes before its node.
    pub fn advance_to(&mut self, node: XmlNode) -> u64 {
        let offset = node.get_outer_range().start.max(self.offset);
        self.line += self.text[self.offset..offset].matches('\n').count() as u64;
        self.offset = offset;
        self.line
    }
}
