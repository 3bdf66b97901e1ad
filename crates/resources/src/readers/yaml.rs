//! YAML, as Rails and Symfony use it.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

use editcast_record::{Flag, MessageSyntax};
use saphyr_parser::{Event, Parser, ScalarStyle, Span, StrInput};

use super::tree::{TreeNode, TreeValue, flatten_entries, flatten_root_list};
use crate::{
    FileFinding, ResourceError, ResourceFile, ResourceFormat,
    content::Content,
    error::{check_depth, check_limit},
    lines::LineIndex,
};

/// The maximum size of the copies that anchors and aliases make.
const MAX_COPIED_BYTES: usize = 1 << 27;
/// The keys under which Rails keeps `strftime` patterns and settings.
const SETTING_PREFIXES: [&str; 5] =
    ["date.formats.", "time.formats.", "datetime.formats.", "date.order", "i18n."];

pub(super) fn read_file(text: &str, file: &mut ResourceFile) -> Result<(), ResourceError> {
    let mut loader = YamlLoader {
        parser: Parser::new_from_str(text),
        lines: LineIndex::new(text),
        anchors: HashMap::new(),
        copied_bytes: 0,
        last_key_line: 0,
    };
    let Some(document) = loader.read_document()? else { return Ok(()) };
    if let TreeValue::List(items) = &document.value {
        return flatten_root_list(items, file);
    }
    if !matches!(document.value, TreeValue::Map(_) | TreeValue::Null) {
        return Err(create_error(document.line, "expected a mapping of messages"));
    }
    let root = document.strip_locale_root(file);
    flatten_entries(root.get_entries(), "", file)?;
    if file.catalog.language.is_some() {
        apply_rails_rules(&loader.lines, file);
    }
    Ok(())
}

fn apply_rails_rules(lines: &LineIndex, file: &mut ResourceFile) {
    file.syntax = Some(MessageSyntax::Ruby);
    for message in &mut file.catalog.messages {
        let id = &message.id;
        if SETTING_PREFIXES.iter().any(|prefix| id.starts_with(prefix))
            || id.starts_with("number.") && id.contains(".format")
        {
            message.content = Content::Opaque;
        }
        // Ruby reads YAML 1.1, which has more booleans than the parser's YAML 1.2.
        if let Content::Text(text) = &message.content
            && ["yes", "no", "on", "off"].iter().any(|word| word.eq_ignore_ascii_case(text))
            && lines.get_text(message.line).is_some_and(|line| line.ends_with(&format!(": {text}")))
        {
            let problem =
                format!("Rails reads an unquoted `{text}` as a boolean; write \"{text}\"");
            file.findings.push(FileFinding::error(Flag::FileSyntax, id, message.line, problem));
        }
    }
}

fn create_error(line: usize, message: impl ToString) -> ResourceError {
    ResourceError::syntax(ResourceFormat::Yaml, line, message)
}

/// Builds a tree from events. `saphyr`'s own loader drops duplicate keys silently.
struct YamlLoader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    lines: LineIndex<'a>,
    anchors: HashMap<usize, TreeNode<'a>>,
    copied_bytes: usize,
    last_key_line: usize,
}

impl<'a> YamlLoader<'a> {
    fn read_event(&mut self) -> Result<(Event<'a>, Span), ResourceError> {
        let event = self.parser.next_event().unwrap_or(Ok((Event::StreamEnd, Span::default())));
        event.map_err(|error| create_error(error.marker().line(), error.info()))
    }

    fn read_document(&mut self) -> Result<Option<TreeNode<'a>>, ResourceError> {
        let mut document = None;
        loop {
            match self.read_event()?.0 {
                Event::StreamEnd => return Ok(document),
                Event::DocumentStart(_) => match self.read_node(0)? {
                    Some(TreeNode { value: TreeValue::Null, .. }) => {}
                    Some(node) if document.is_some() => {
                        return Err(create_error(node.line, "expected only one document"));
                    }
                    node => document = node,
                },
                _ => {}
            }
        }
    }

    /// Returns the next node, or `None` at the end of its container.
    fn read_node(&mut self, depth: usize) -> Result<Option<TreeNode<'a>>, ResourceError> {
        let (event, span) = self.read_event()?;
        let line = span.start.line();
        check_depth(depth, line)?;
        let (value, anchor_id) = match event {
            Event::Scalar(text, ScalarStyle::Plain, anchor_id, None) => {
                (resolve_plain_scalar(text), anchor_id)
            }
            Event::Scalar(text, _, anchor_id, _) => (TreeValue::Text(text), anchor_id),
            Event::SequenceStart(anchor_id, _) => {
                let items = std::iter::from_fn(|| self.read_node(depth + 1).transpose());
                (TreeValue::List(items.collect::<Result<_, _>>()?), anchor_id)
            }
            Event::MappingStart(anchor_id, _) => (self.read_mapping(depth + 1)?, anchor_id),
            Event::Alias(anchor_id) => {
                let anchor = self.anchors.get(&anchor_id);
                let anchor = anchor.ok_or_else(|| create_error(line, "the alias is recursive"))?;
                count_copied_bytes(anchor, depth, &mut self.copied_bytes)?;
                (anchor.value.clone(), 0)
            }
            _ => return Ok(None),
        };
        let node = TreeNode::new("", line, value);
        if anchor_id != 0 {
            count_copied_bytes(&node, depth, &mut self.copied_bytes)?;
            self.anchors.insert(anchor_id, node.clone());
        }
        Ok(Some(node))
    }

    fn read_mapping(&mut self, depth: usize) -> Result<TreeValue<'a>, ResourceError> {
        let mut entries = Vec::<TreeNode>::new();
        let mut merged_entries = Vec::new();
        while let Some(key_node) = self.read_node(depth)? {
            let line = key_node.line;
            let key = match key_node.value {
                TreeValue::Text(key) | TreeValue::Literal(key) => key,
                TreeValue::Null => "null".into(),
                _ => {
                    return Err(create_error(
                        line,
                        "expected a string as key; quote text that starts with `{`",
                    ));
                }
            };
            let comment = self.find_comment(line);
            match self.read_node(depth)?.map_or(TreeValue::Null, |node| node.value) {
                TreeValue::Map(map) if key == "<<" => merged_entries.extend(map),
                TreeValue::List(maps) if key == "<<" => {
                    merged_entries.extend(maps.iter().flat_map(TreeNode::get_entries).cloned());
                }
                value => entries.push(TreeNode { key, line, comment, value }),
            }
        }
        if !merged_entries.is_empty() {
            let mut keys =
                HashSet::<Cow<str>>::from_iter(entries.iter().map(|entry| entry.key.clone()));
            entries
                .extend(merged_entries.into_iter().filter(|entry| keys.insert(entry.key.clone())));
        }
        Ok(TreeValue::Map(entries))
    }

    /// Returns the comment lines directly above the first key on `line`. The parser drops them.
    fn find_comment(&mut self, line: usize) -> Option<String> {
        if std::mem::replace(&mut self.last_key_line, line) == line {
            return None;
        }
        let get_comment = |number| self.lines.get_text(number)?.trim_start().strip_prefix('#');
        let mut comment_lines =
            Vec::from_iter((1..line).rev().map_while(get_comment).map(str::trim));
        comment_lines.reverse();
        (!comment_lines.is_empty()).then(|| comment_lines.join("\n"))
    }
}

/// Adds the size of `node`, which is copied to `depth`, to `total_bytes`, and checks the limits.
fn count_copied_bytes(
    node: &TreeNode,
    depth: usize,
    total_bytes: &mut usize,
) -> Result<(), ResourceError> {
    let texts = [Some(&*node.key), node.as_scalar(), node.comment.as_deref()];
    *total_bytes +=
        size_of::<TreeNode>() + texts.into_iter().flatten().map(str::len).sum::<usize>();
    check_limit("the size in bytes of aliases", *total_bytes, MAX_COPIED_BYTES, node.line)?;
    check_depth(depth, node.line)?;
    if let TreeValue::List(children) | TreeValue::Map(children) = &node.value {
        for child in children {
            count_copied_bytes(child, depth + 1, total_bytes)?;
        }
    }
    Ok(())
}

fn resolve_plain_scalar(text: Cow<str>) -> TreeValue {
    let is_symbol = text.starts_with(':') && !text.contains(' ');
    let is_number =
        text.ends_with(|character: char| character.is_ascii_digit()) && text.parse::<f64>().is_ok();
    match &*text {
        "" | "~" | "null" => TreeValue::Null,
        "true" | "false" => TreeValue::Literal(text),
        _ if is_symbol || is_number => TreeValue::Literal(text),
        _ => TreeValue::Text(text),
    }
}
