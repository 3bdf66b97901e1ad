//! JSON in the layouts of i18next, browser extensions, FormatJS and ARB.

use std::collections::{HashMap, HashSet};

use editcast_record::{Flag, MessageSyntax};
use jsonc_parser::{CollectOptions, ParseOptions, ast::Value, common::Ranged, parse_to_ast};

use super::tree::{TreeNode, TreeValue, flatten_entries, flatten_root_list};
use crate::{
    FileFinding, ResourceError, ResourceFile, ResourceFormat,
    content::Content,
    error::check_depth,
    file::Message,
    invariants::{Definition, Invariants},
    lines::LineIndex,
    locale::parse_locale,
    plural_keys::find_suffixed_plural_keys,
};

/// The fields of a descriptor, an object that holds one message and its metadata.
const TEXT_FIELDS: [&str; 4] = ["message", "defaultMessage", "string", "translation"];
const COMMENT_FIELDS: [&str; 4] = ["description", "developer_comment", "comment", "context"];
const OTHER_FIELDS: [&str; 7] =
    ["placeholders", "id", "meaning", "file", "start", "end", "character_limit"];

pub(super) fn read_file(text: &str, file: &mut ResourceFile) -> Result<(), ResourceError> {
    let root = parse_tree(text, file.format, false).or_else(|error| {
        // Only browser extensions accept comments.
        let root = parse_tree(text, file.format, true).ok();
        root.filter(|root| has_descriptors(root.get_entries())).ok_or(error)
    })?;
    match &root.value {
        TreeValue::Map(entries) if has_descriptors(entries) => read_descriptors(entries, file),
        TreeValue::List(items) if has_descriptors(items) => read_descriptors(items, file),
        TreeValue::Map(_) => read_messages(root.strip_locale_root(file), file),
        TreeValue::List(items) => flatten_root_list(items, file),
        _ => Err(ResourceError::syntax(file.format, root.line, "expected an object of messages")),
    }
}

/// Parses strict JSON, since that is what applications load.
pub(super) fn parse_tree(
    text: &str,
    format: ResourceFormat,
    allow_comments: bool,
) -> Result<TreeNode<'_>, ResourceError> {
    let options = ParseOptions {
        allow_comments,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let lines = LineIndex::new(text);
    let result = parse_to_ast(text, &CollectOptions::default(), &options).map_err(|error| {
        ResourceError::syntax(format, lines.find_line(error.range().start), error.kind())
    })?;
    let value =
        result.value.ok_or_else(|| ResourceError::syntax(format, 1, "the file is empty"))?;
    convert_value(value, &lines, 0)
}

fn convert_value<'a>(
    value: Value<'a>,
    lines: &LineIndex,
    depth: usize,
) -> Result<TreeNode<'a>, ResourceError> {
    let line = lines.find_line(value.start());
    check_depth(depth, line)?;
    let value = match value {
        Value::StringLit(string) => TreeValue::Text(string.value),
        Value::NullKeyword(_) => TreeValue::Null,
        Value::NumberLit(number) => TreeValue::Literal(number.value.into()),
        Value::BooleanLit(boolean) => TreeValue::Literal(boolean.value.to_string().into()),
        Value::Array(array) => {
            let items =
                array.elements.into_iter().map(|item| convert_value(item, lines, depth + 1));
            TreeValue::List(items.collect::<Result<_, _>>()?)
        }
        Value::Object(object) => {
            let entries = object.properties.into_iter().map(|property| {
                let line = lines.find_line(property.name.start());
                let value = convert_value(property.value, lines, depth + 1)?.value;
                Ok(TreeNode::new(property.name.into_string(), line, value))
            });
            TreeValue::Map(entries.collect::<Result<_, ResourceError>>()?)
        }
    };
    Ok(TreeNode::new("", line, value))
}

fn find_field<'n>(descriptor: &'n TreeNode, names: &[&str]) -> Option<&'n TreeNode<'n>> {
    names
        .iter()
        .filter_map(|name| descriptor.find_entry(name))
        .find(|field| field.as_scalar().is_some())
}

/// Whether most of `nodes` are descriptors. A majority suffices, so that a broken one is reported.
fn has_descriptors(nodes: &[TreeNode]) -> bool {
    let is_known_field = |field: &TreeNode| {
        [&TEXT_FIELDS[..], &COMMENT_FIELDS, &OTHER_FIELDS]
            .iter()
            .any(|names| names.contains(&&*field.key))
    };
    let descriptors = nodes.iter().filter(|node| {
        node.get_entries().iter().all(is_known_field) && find_field(node, &TEXT_FIELDS).is_some()
    });
    2 * descriptors.count() > nodes.len()
}

fn read_descriptors(
    descriptors: &[TreeNode],
    file: &mut ResourceFile,
) -> Result<(), ResourceError> {
    for descriptor in descriptors.iter().filter(|descriptor| !is_metadata(descriptor)) {
        let key = match &*descriptor.key {
            "" => descriptor.find_scalar("id").unwrap_or_default(),
            key => key,
        };
        let Some(field) = find_field(descriptor, &TEXT_FIELDS) else {
            let problem = format!("`{key}` must be an object with a string in `message`");
            file.findings.push(FileFinding::error(Flag::FileSyntax, key, descriptor.line, problem));
            file.push_message(Message::new(key, descriptor.line, Content::Opaque));
            continue;
        };
        let text = field.as_scalar().unwrap_or_default();
        if field.key == "message" {
            // Docusaurus has the same layout, with `{name}` placeholders.
            file.syntax = Some(MessageSyntax::Chrome);
            if let Some(name) = find_undefined_placeholder(text, descriptor) {
                let problem = format!("`${name}$` is not defined in the message's `placeholders`");
                file.findings.push(FileFinding::error(Flag::FileSyntax, key, field.line, problem));
            }
        } else if field.key == "defaultMessage" {
            file.syntax = Some(MessageSyntax::Icu);
        }
        let comment = find_field(descriptor, &COMMENT_FIELDS).and_then(TreeNode::as_scalar);
        let mut message = Message::new(key, field.line, Content::Text(text.into()));
        message.invariants = read_placeholder_contents(descriptor);
        file.push_message(message.with_comment(comment));
    }
    Ok(())
}

fn read_placeholder_contents(descriptor: &TreeNode) -> Option<Box<Invariants>> {
    let definitions =
        descriptor.find_entry("placeholders")?.get_entries().iter().filter_map(|node| {
            Some(Definition {
                name: node.key.to_lowercase(),
                value: node.find_scalar("content")?.into(),
            })
        });
    Some(Box::new(Invariants::PlaceholderContents(definitions.collect())))
}

/// Finds a `$NAME$` without a definition, for which a browser refuses to load the extension.
fn find_undefined_placeholder<'t>(text: &'t str, descriptor: &TreeNode) -> Option<&'t str> {
    let definitions = descriptor.find_entries("placeholders").iter();
    let defined_names =
        HashSet::<String>::from_iter(definitions.map(|node| node.key.to_lowercase()));
    let mut remainder = text.split_once('$')?.1;
    while let Some((name, suffix)) = remainder.split_once('$') {
        remainder = suffix;
        let is_name = name.starts_with(|character: char| character.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_name && !defined_names.contains(&name.to_lowercase()) {
            return Some(name);
        }
        if is_name || name.is_empty() {
            remainder = suffix.split_once('$')?.1;
        }
    }
    None
}

/// Whether a top-level entry describes the file or another entry.
fn is_metadata(entry: &TreeNode) -> bool {
    let key = &*entry.key;
    key.starts_with("@@")
        || key.starts_with('@') && matches!(entry.value, TreeValue::Map(_))
        || key.starts_with('_') && key.ends_with("comment")
        || matches!(key, "$schema" | "smartling")
        || key == "locale" && entry.as_scalar().and_then(parse_locale).is_some()
}

fn read_messages(root: &TreeNode, file: &mut ResourceFile) -> Result<(), ResourceError> {
    let entries = root.get_entries();
    flatten_entries(entries.iter().filter(|entry| !is_metadata(entry)), "", file)?;
    if let Some(locale) = root.find_entry("@@locale") {
        file.catalog.language = locale.as_scalar().and_then(parse_locale);
        file.catalog.language_line = locale.line;
    }
    let mut descriptions = HashMap::<&str, &str>::from_iter(entries.iter().filter_map(|entry| {
        Some((entry.key.strip_prefix('@')?, entry.find_scalar("description")?))
    }));
    for message in &mut file.catalog.messages {
        message.comment = descriptions.remove(&*message.id).map(Into::into);
    }
    if file.format == ResourceFormat::Json {
        file.plural_keys.extend(find_suffixed_plural_keys(&file.catalog.messages));
    }
    Ok(())
}
