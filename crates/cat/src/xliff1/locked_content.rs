//! Trados's locked content: an `x` whose `xid` names an earlier unit, which holds the text.
//!
//! Each copy of that text has another id, so the target's copy is shown with the id of the source's.

use std::collections::{HashMap, HashSet, VecDeque};

use editcast_text::{Key, compute_key};

use crate::{
    inline::{InlineContent, format_tag},
    xml::XmlNode,
};

const UNIT_ID_PREFIX: &str = "lockTU_";

/// The hash of each locked text so far, by the hash of its unit's id.
#[derive(Default)]
pub(crate) struct LockedContents(HashMap<Key, Key>);

/// The short tag that an entry shows for each short tag of a target's locked content.
#[derive(Default)]
pub(super) struct TagAliases(HashMap<String, String>);

struct LockedTag {
    id: String,
    /// `None` if its unit has not been read.
    content_key: Option<Key>,
}

fn format_locked_tag(id: &str) -> String {
    format_tag("x", Some(id), "/>")
}

/// Whether `unit` holds the text of a locked tag, which is not a segment of its own.
pub(super) fn is_locked_content(unit: XmlNode) -> bool {
    unit.get_attribute("id").is_some_and(|id| id.starts_with(UNIT_ID_PREFIX))
}

impl LockedContents {
    /// Records `unit` if it holds locked content.
    pub fn add_unit(&mut self, unit: XmlNode) {
        if let Some(id) = unit.get_attribute("id").filter(|id| id.starts_with(UNIT_ID_PREFIX))
            && let Some(source) = unit.find_child("source")
        {
            self.0.insert(compute_key(&id), compute_key(&InlineContent::from_node(source).text));
        }
    }

    fn find_tags(&self, parent: XmlNode) -> impl Iterator<Item = LockedTag> {
        parent.find_descendants("x").filter_map(|node| {
            let unit_id = node.get_attribute("xid").filter(|id| id.starts_with(UNIT_ID_PREFIX))?;
            let content_key = self.0.get(&compute_key(&unit_id)).copied();
            Some(LockedTag { id: node.get_attribute("id")?.into(), content_key })
        })
    }

    /// Pairs each locked tag of `target` with one of `source` that holds the same text.
    pub(super) fn match_tags(&self, source: XmlNode, target: XmlNode) -> TagAliases {
        let mut unmatched_ids = HashMap::<_, VecDeque<String>>::new();
        let mut source_ids = HashSet::new();
        for LockedTag { id, content_key } in self.find_tags(source) {
            unmatched_ids.entry(content_key).or_default().push_back(id.clone());
            source_ids.insert(id);
        }
        let mut aliases = HashMap::new();
        for LockedTag { id, content_key } in self.find_tags(target) {
            let alias = match unmatched_ids.get_mut(&content_key).and_then(VecDeque::pop_front) {
                Some(source_id) => source_id,
                None if source_ids.contains(&id) => format!("{id}_changed"),
                None => continue,
            };
            aliases.insert(format_locked_tag(&id), format_locked_tag(&alias));
        }
        TagAliases(aliases)
    }
}

/// Replaces each tag in `text` that is a key of `replacements`, all at once.
fn replace_tags(text: &str, replacements: &HashMap<String, String>) -> String {
    let mut output = String::with_capacity(text.len());
    for part in text.split_inclusive('>') {
        let (prefix, tag) = part.split_at(part.rfind('<').unwrap_or(0));
        output.extend([prefix, replacements.get(tag).map_or(tag, String::as_str)]);
    }
    output
}

impl TagAliases {
    pub fn apply_to_target(&self, text: String) -> String {
        if self.0.is_empty() { text } else { replace_tags(&text, &self.0) }
    }

    /// Returns the tags that [`Self::apply_to_target`] inserts.
    pub fn list_aliases(&self) -> Vec<String> {
        self.0.values().cloned().collect()
    }

    /// Restores the target's own tags in `text`, since two tags must not refer to one unit.
    pub fn revert_in_edit(&self, text: &str) -> String {
        replace_tags(
            text,
            &self.0.iter().map(|(tag, alias)| (alias.clone(), tag.clone())).collect(),
        )
    }
}
