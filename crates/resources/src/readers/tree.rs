//! The tree that JSON, YAML and property lists are parsed into, and its conversion to messages.

use std::{borrow::Cow, collections::HashMap};

use crate::{
    ResourceError, ResourceFile,
    content::{BranchKey, Content},
    error::check_parent_key,
    file::{Message, create_duplicate_finding},
    locale::parse_locale,
};

#[derive(Clone)]
pub(super) struct TreeNode<'a> {
    /// The node's key in its parent. Empty in a list.
    pub key: Cow<'a, str>,
    /// The line of the key, or of the value in a list.
    pub line: usize,
    pub comment: Option<String>,
    pub value: TreeValue<'a>,
}

#[derive(Clone)]
pub(super) enum TreeValue<'a> {
    Text(Cow<'a, str>),
    Null,
    /// A number, a boolean or a symbol, as it is written.
    Literal(Cow<'a, str>),
    List(Vec<TreeNode<'a>>),
    Map(Vec<TreeNode<'a>>),
}

impl<'a> TreeNode<'a> {
    pub fn new(key: impl Into<Cow<'a, str>>, line: usize, value: TreeValue<'a>) -> Self {
        Self { key: key.into(), line, comment: None, value }
    }

    /// Returns the entries of a map, and none for another value.
    pub fn get_entries(&self) -> &[Self] {
        match &self.value {
            TreeValue::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn find_entry(&self, key: &str) -> Option<&Self> {
        self.get_entries().iter().rfind(|entry| entry.key == key)
    }

    /// Returns the entries of the map at `key`.
    pub fn find_entries(&self, key: &str) -> &[Self] {
        self.find_entry(key).map_or(&[], Self::get_entries)
    }

    /// Returns the text or the literal at `key`.
    pub fn find_scalar(&self, key: &str) -> Option<&str> {
        self.find_entry(key)?.as_scalar()
    }

    pub fn as_scalar(&self) -> Option<&str> {
        match &self.value {
            TreeValue::Text(text) | TreeValue::Literal(text) => Some(text),
            _ => None,
        }
    }

    /// Returns the map under the only key of this one if that key is a locale, as in Rails, and
    /// records the language in `file`.
    pub fn strip_locale_root(&self, file: &mut ResourceFile) -> &Self {
        if let [root] = self.get_entries()
            && matches!(root.value, TreeValue::Map(_) | TreeValue::Null)
            && let Some(language) = parse_locale(&root.key)
        {
            file.catalog.language = Some(language);
            file.catalog.language_line = root.line;
            file.catalog.has_locale_root = true;
            return root;
        }
        self
    }
}

/// Adds a message to `file` for each leaf under `entries`, with the keys joined by dots.
pub(super) fn flatten_entries<'n, 'a: 'n>(
    entries: impl IntoIterator<Item = &'n TreeNode<'a>>,
    prefix: &str,
    file: &mut ResourceFile,
) -> Result<(), ResourceError> {
    let mut container_lines = HashMap::new();
    for entry in entries {
        let key = format!("{prefix}{}", entry.key);
        if matches!(entry.value, TreeValue::Map(_))
            && let Some(previous_line) = container_lines.insert(&entry.key, entry.line)
        {
            // The application loses all messages in the first of the two maps.
            file.findings.push(create_duplicate_finding(&key, entry.line, previous_line));
        }
        let message = Message::new(key, entry.line, Content::EMPTY);
        flatten_node(entry, message.with_comment(entry.comment.as_deref()), file)?;
    }
    Ok(())
}

/// Adds the messages of a file that is a list. An item's key is its `id`, or else its index.
pub(super) fn flatten_root_list(
    items: &[TreeNode],
    file: &mut ResourceFile,
) -> Result<(), ResourceError> {
    for (index, item) in items.iter().enumerate() {
        match item.find_scalar("id") {
            Some(id) => {
                check_parent_key(id, item.line)?;
                let fields = item.get_entries().iter().filter(|field| field.key != "id");
                flatten_entries(fields, &format!("{id}."), file)?;
            }
            None => flatten_node(
                item,
                Message::new(index.to_string(), item.line, Content::EMPTY),
                file,
            )?,
        }
    }
    Ok(())
}

fn flatten_node(
    node: &TreeNode,
    mut message: Message,
    file: &mut ResourceFile,
) -> Result<(), ResourceError> {
    message.content = match &node.value {
        TreeValue::Text(text) => Content::Text(text.to_string()),
        TreeValue::Null => Content::EMPTY,
        TreeValue::Literal(_) => Content::Opaque,
        TreeValue::List(items) => {
            check_parent_key(&message.id, node.line)?;
            for (index, item) in items.iter().enumerate() {
                let part = message.create_part(&format!("[{index}]"), item.line, Content::EMPTY);
                flatten_node(item, part, file)?;
            }
            return Ok(());
        }
        TreeValue::Map(entries) => {
            check_parent_key(&message.id, node.line)?;
            let first_index = file.catalog.messages.len();
            flatten_entries(entries, &format!("{}.", message.id), file)?;
            if is_plural_map(entries) {
                for form in &mut file.catalog.messages[first_index..] {
                    form.comment = form.comment.take().or_else(|| message.comment.clone());
                }
                file.plural_keys.insert(message.id);
            }
            return Ok(());
        }
    };
    file.push_message(message);
    Ok(())
}

/// Whether `entries` are the forms of one plural message, as in `{one: …, other: …}`.
fn is_plural_map(entries: &[TreeNode]) -> bool {
    let is_form = |entry: &TreeNode| {
        entry.as_scalar().is_some() && !matches!(BranchKey::parse(&entry.key), BranchKey::Name(_))
    };
    let has_count = |entry: &TreeNode| entry.as_scalar().is_some_and(|text| text.contains("count"));
    let has_key = |key| entries.iter().any(|entry| entry.key == key);
    entries.iter().all(is_form)
        && has_key("other")
        && (has_key("one") || entries.iter().any(has_count))
}
