//! The texts of Trados's comments, which are in `doc-info/cmt-defs` before the first `file`.

use std::{collections::HashSet, fmt::Write};

use quick_xml::escape::partial_escape;

use super::COMMENT_DATE;
use crate::{
    comment::{CommentKind, SegmentComment, compute_guid},
    note::{COMMENT_PREFIX, SIGNATURE, is_own_comment},
    splices::Splices,
    xml::{XmlChunk, XmlNode, append_children, find_start_tag, restore_if_empty},
};

pub(crate) const DEFINITION_NAME: &str = "cmt-def";
pub(super) const TRADOS_NAMESPACE: &str = "http://sdl.com/FileTypes/SdlXliff/1.0";

/// The comment definitions that a file has, and those to add to it.
#[derive(Default)]
pub(crate) struct CommentDefinitions {
    /// The definitions that have only editcast's comments. They are recognized by their content,
    /// so that they are still found if Trados assigns new ids.
    own_ids: HashSet<String>,
    /// The ids that the output has.
    used_ids: HashSet<String>,
    /// The content of each new definition, with its id.
    new_definitions: Vec<NewDefinition>,
    /// Whether a unit has been read, after which no definition is expected.
    pub has_read_unit: bool,
    /// Whether the first unit is in the scope of the Trados namespace.
    pub is_writable: bool,
}

struct NewDefinition {
    id: String,
    comments_markup: String,
}

impl CommentDefinitions {
    /// Removes editcast's comments from the `cmt-def` element `definition`. If a user has replied,
    /// the definition and its markers stay.
    pub fn strip_definition(&mut self, definition: XmlNode, splices: &mut Splices) {
        let Some(id) = definition.get_attribute("id").filter(|_| !self.has_read_unit) else {
            return;
        };
        let (own_comments, user_comments): (Vec<_>, Vec<_>) = definition
            .find_descendants("Comment")
            .partition(|&comment| is_own_comment(comment, "user"));
        if user_comments.is_empty() && !own_comments.is_empty() {
            self.own_ids.insert(id.into());
            splices.remove(definition.get_outer_range());
        } else {
            self.used_ids.insert(id.into());
            for comment in own_comments {
                splices.remove(comment.get_outer_range());
            }
        }
    }

    /// Records that the unit of `chunk` has been read.
    pub fn start_unit(&mut self, chunk: &XmlChunk) {
        if !self.has_read_unit {
            self.has_read_unit = true;
            self.is_writable = chunk.scope.find_namespace_prefix(TRADOS_NAMESPACE).is_some();
        }
    }

    /// Whether `node` refers to a definition that has only editcast's comments.
    pub fn is_own_marker(&self, node: XmlNode) -> bool {
        !self.own_ids.is_empty()
            && node.get_attribute("cid").is_some_and(|id| self.own_ids.contains(&*id))
    }

    /// Removes the tags of editcast's markers from `unit`, and keeps their content.
    pub fn strip_markers(&self, unit: XmlNode, splices: &mut Splices) {
        for marker in unit.find_descendants("mrk").filter(|&marker| self.is_own_marker(marker)) {
            splices.remove(marker.get_start_tag_range());
            splices.remove(marker.get_end_tag_range());
        }
    }

    /// Adds a definition of `comments`, and returns its id.
    pub(super) fn add_definition(&mut self, comments: &[&SegmentComment]) -> String {
        let mut comments_markup = String::new();
        for SegmentComment { kind, text, .. } in comments {
            let severity = match kind {
                CommentKind::Error => "High",
                CommentKind::Decision => "Medium",
                CommentKind::BadWords => "Low",
            };
            write!(
                comments_markup,
                "<Comment severity=\"{severity}\" user=\"{SIGNATURE}\" date=\"{}\" version=\"1.0\">{COMMENT_PREFIX}{}</Comment>",
                COMMENT_DATE.strftime("%FT%T.0000000%:z"),
                partial_escape(text)
            )
            .expect("writing to a String succeeds");
        }
        let mut id = compute_guid(&format!("{} {comments_markup}", self.new_definitions.len()));
        // A definition from an earlier run keeps its id if a user has replied to it.
        while !self.used_ids.insert(id.clone()) {
            id = compute_guid(&id);
        }
        self.new_definitions.push(NewDefinition { id: id.clone(), comments_markup });
        id
    }

    /// Adds the new definitions to `head`, the start of the output up to its first unit, and removes
    /// the lists that held only editcast's old ones.
    pub fn update_head(&self, head: &mut String) {
        if self.own_ids.is_empty() && self.new_definitions.is_empty() {
            return;
        }
        // Without a `file`, the definitions go directly before the unit.
        let next_tag = find_start_tag(head, "file").or_else(|| find_start_tag(head, "trans-unit"));
        let remainder = head.split_off(next_tag.map_or(head.len(), |tag| tag.start));
        if !self.own_ids.is_empty() {
            restore_if_empty(head, "cmt-defs");
            restore_if_empty(head, "doc-info");
        }
        if !self.new_definitions.is_empty() {
            self.append_definitions(head);
        }
        head.push_str(&remainder);
    }

    /// `prolog` is the text before the first `file`.
    fn append_definitions(&self, prolog: &mut String) {
        let declaration = format!(" xmlns=\"{TRADOS_NAMESPACE}\"");
        // Trados declares the default namespace on `doc-info`, but other writers use a prefix.
        let has_prefix = prolog.contains(":doc-info") || prolog.contains(":cmt-defs");
        let attributes = if has_prefix { declaration.as_str() } else { "" };
        let format_definition = |NewDefinition { id, comments_markup }: &NewDefinition| {
            format!(
                "<{DEFINITION_NAME}{attributes} id=\"{id}\"><Comments>{comments_markup}</Comments></{DEFINITION_NAME}>"
            )
        };
        let definitions = String::from_iter(self.new_definitions.iter().map(format_definition));
        if append_children(prolog, "cmt-defs", &definitions) {
            return;
        }
        let list = format!("<cmt-defs{attributes}>{definitions}</cmt-defs>");
        if !append_children(prolog, "doc-info", &list) {
            prolog.push_str(&format!("<doc-info{declaration}>{list}</doc-info>"));
        }
    }
}
