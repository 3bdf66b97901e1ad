//! Apple's `.stringsdict`: an XML property list of plural rules and variants.

use editcast_record::Flag;
use roxmltree::Node;

use super::{
    apple_substitutions::{Form, Variable, substitute_variables},
    tree::{TreeNode, TreeValue},
    xml::{XmlDocument, collect_text},
};
use crate::{
    FileFinding, ResourceError, ResourceFile, ResourceFormat,
    content::{Branch, BranchKey, Content, SelectKind},
    error::check_depth,
    file::Message,
    invariants::{Definition, Invariants},
};

const FORMAT_KEY: &str = "NSStringLocalizedFormatKey";
const VALUE_TYPE_KEY: &str = "NSStringFormatValueTypeKey";
const VARIANT_KEYS: [&str; 2] = ["NSStringDeviceSpecificRuleType", "NSStringVariableWidthRuleType"];

pub(super) fn read_file(text: &str, file: &mut ResourceFile) -> Result<(), ResourceError> {
    let document = XmlDocument::parse(text, file.format, "plist")?;
    let Some(root) = document.get_root().first_element_child() else { return Ok(()) };
    if !root.has_tag_name("dict") {
        return Err(create_error(document.find_line(root), "expected <dict> in <plist>"));
    }
    for entry in convert_dictionary(&document, root, 0)? {
        let content = read_content(&entry)?.unwrap_or_else(|| {
            let problem = format!("`{}` has no `{FORMAT_KEY}`", entry.key);
            file.findings.push(FileFinding::error(
                Flag::FileSyntax,
                &entry.key,
                entry.line,
                problem,
            ));
            Content::Opaque
        });
        let value_types = list_value_types(&entry);
        let mut message = Message::new(entry.key, entry.line, content);
        message.invariants = Some(Box::new(Invariants::ValueTypes(value_types)));
        file.push_message(message.with_comment(entry.comment.as_deref()));
    }
    Ok(())
}

fn create_error(line: usize, message: &str) -> ResourceError {
    ResourceError::syntax(ResourceFormat::AppleStringsdict, line, message)
}

fn convert_dictionary(
    document: &XmlDocument,
    dictionary: Node,
    depth: usize,
) -> Result<Vec<TreeNode<'static>>, ResourceError> {
    check_depth(depth, document.find_line(dictionary))?;
    let mut entries = Vec::new();
    let mut elements = dictionary.children().filter(Node::is_element);
    while let Some(key) = elements.next() {
        let is_entry = |value: &Node| key.has_tag_name("key") && !value.has_tag_name("key");
        let Some(element) = elements.next().filter(is_entry) else {
            return Err(create_error(document.find_line(key), "expected <key> and then a value"));
        };
        let (value, line_element) = if element.has_tag_name("dict") {
            (TreeValue::Map(convert_dictionary(document, element, depth + 1)?), key)
        } else {
            (TreeValue::Text(collect_text(element).into()), element)
        };
        let mut entry = TreeNode::new(collect_text(key), document.find_line(line_element), value);
        entry.comment = document.find_comment(key).map(Into::into);
        entries.push(entry);
    }
    Ok(entries)
}

/// Returns the content of `entry`, or `None` if it has neither a format string nor variants.
fn read_content(entry: &TreeNode) -> Result<Option<Content>, ResourceError> {
    if let Some(text) = entry.as_scalar() {
        return Ok(Some(Content::Text(text.into())));
    }
    if let Some(format_string) = entry.find_scalar(FORMAT_KEY) {
        let rules = entry.get_entries().iter().filter(|rule| rule.as_scalar().is_none());
        let variables = Vec::from_iter(rules.map(read_variable));
        return substitute_variables(format_string, &variables, entry.line).map(Some);
    }
    let Some(variants) = VARIANT_KEYS.iter().find_map(|key| entry.find_entry(key)) else {
        return Ok(None);
    };
    let mut branches = Vec::new();
    for variant in variants.get_entries() {
        let Some(content) = read_content(variant)? else { return Ok(None) };
        branches.push(Branch::new(BranchKey::parse(&variant.key), variant.line, content));
    }
    Ok(Some(Content::from_branches("variant", SelectKind::Keyword, branches)))
}

/// Returns the value types of the variables in `entry` and in its variants.
fn list_value_types(entry: &TreeNode) -> Vec<Definition> {
    match entry.find_scalar(VALUE_TYPE_KEY) {
        Some(value) => vec![Definition { name: entry.key.to_string(), value: value.into() }],
        None => entry.get_entries().iter().flat_map(list_value_types).collect(),
    }
}

fn read_variable<'a>(rule: &'a TreeNode) -> Variable<'a> {
    let entries = rule.get_entries().iter().filter(|entry| !entry.key.starts_with("NSString"));
    let forms = entries.filter_map(|entry| {
        Some(Form { category: &entry.key, line: entry.line, state: None, text: entry.as_scalar()? })
    });
    Variable { name: &rule.key, position: None, conversion: "", forms: forms.collect() }
}
