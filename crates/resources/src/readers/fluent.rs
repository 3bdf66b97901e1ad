//! Fluent's `.ftl`: messages, terms, attributes and select expressions.

use editcast_record::Flag;
use fluent_syntax::{
    ast::{
        Attribute, CallArguments, Comment, Entry, Expression, InlineExpression, Pattern,
        PatternElement, Variant, VariantKey,
    },
    parser::parse,
};

use super::fluent_limits::{check_input, is_identifier_character};
use crate::{
    FileFinding, ResourceError, ResourceFile,
    content::{Branch, BranchKey, Content, Select, SelectKind},
    error::check_parent_key,
    file::Message,
    lines::LineIndex,
};

pub(super) fn read_file(text: &str, file: &mut ResourceFile) -> Result<(), ResourceError> {
    let lines = LineIndex::new(text);
    check_input(text, &lines)?;
    let (resource, errors) = match parse(text) {
        Ok(resource) => (resource, Vec::new()),
        Err(partial_result) => partial_result,
    };
    // The parser gives one error for each junk entry, in order.
    let mut errors = errors.into_iter();
    for entry in resource.body {
        match entry {
            Entry::Message(message) => {
                let line = lines.find_slice_line(message.id.name);
                let mut parent = create_message(message.id.name, line, message.comment);
                check_parent_key(&parent.id, line)?;
                let attributes = message.attributes.iter();
                let attributes = Vec::from_iter(
                    attributes.map(|attribute| read_attribute(attribute, &parent, &lines)),
                );
                if let Some(pattern) = &message.value {
                    parent.content = convert_pattern(pattern, &lines);
                    file.push_message(parent);
                }
                file.catalog.messages.extend(attributes);
            }
            // A term's attributes are grammatical properties that each language defines for itself.
            Entry::Term(term) => {
                let line = lines.find_slice_line(term.id.name);
                let mut message = create_message(&format!("-{}", term.id.name), line, term.comment);
                message.content = convert_pattern(&term.value, &lines);
                file.push_message(message);
            }
            Entry::Junk { content } => {
                let line = lines.find_slice_line(content);
                let key = content
                    .split(|character| !is_identifier_character(character))
                    .next()
                    .unwrap_or_default();
                let cause = errors.next().map(|error| error.to_string()).unwrap_or_default();
                let problem = format!("invalid Fluent entry: {cause}");
                file.findings.push(FileFinding::error(Flag::FileSyntax, key, line, problem));
                if !key.is_empty() && content[key.len()..].trim_start().starts_with('=') {
                    file.push_message(Message::new(key, line, Content::Opaque));
                }
            }
            Entry::Comment(_) | Entry::GroupComment(_) | Entry::ResourceComment(_) => {}
        }
    }
    Ok(())
}

fn create_message(key: &str, line: usize, comment: Option<Comment<&str>>) -> Message {
    let comment = comment.map(|comment| comment.content.join("\n"));
    Message::new(key, line, Content::EMPTY).with_comment(comment.as_deref())
}

fn read_attribute(attribute: &Attribute<&str>, parent: &Message, lines: &LineIndex) -> Message {
    let name = attribute.id.name;
    // Keyboard shortcuts and CSS are chosen for each language, not translated.
    let is_setting = name.to_ascii_lowercase().ends_with("accesskey")
        || matches!(name, "key" | "keycode" | "style");
    let content =
        if is_setting { Content::Opaque } else { convert_pattern(&attribute.value, lines) };
    parent.create_part(&format!(".{name}"), lines.find_slice_line(name), content)
}

fn convert_pattern(pattern: &Pattern<&str>, lines: &LineIndex) -> Content {
    let parts = pattern.elements.iter().map(|element| match element {
        PatternElement::TextElement { value } => Content::Text((*value).into()),
        PatternElement::Placeable { expression } => convert_expression(expression, lines),
    });
    Content::from_parts(parts.collect())
}

fn convert_expression(expression: &Expression<&str>, lines: &LineIndex) -> Content {
    match expression {
        Expression::Inline(InlineExpression::Placeable { expression }) => {
            convert_expression(expression, lines)
        }
        Expression::Inline(inline) => Content::Text(format!("{{ {} }}", format_inline(inline))),
        Expression::Select { selector, variants } => convert_select(selector, variants, lines),
    }
}

fn convert_select(
    selector: &InlineExpression<&str>,
    variants: &[Variant<&str>],
    lines: &LineIndex,
) -> Content {
    let branches = Vec::from_iter(variants.iter().map(|variant| {
        let (VariantKey::Identifier { name: label } | VariantKey::NumberLiteral { value: label }) =
            variant.key;
        let content = convert_pattern(&variant.value, lines);
        Branch::new(BranchKey::parse(label), lines.find_slice_line(label), content)
    }));
    let selector_text = format_inline(selector);
    let is_plural_key = |branch: &Branch| {
        branch.key != BranchKey::OTHER && !matches!(branch.key, BranchKey::Name(_))
    };
    let kind = if selector_text.contains("\"ordinal\"") {
        SelectKind::Ordinal
    } else if branches.iter().any(is_plural_key) {
        SelectKind::Cardinal
    } else {
        SelectKind::Keyword
    };
    let name = match selector {
        InlineExpression::FunctionReference { id, arguments } if id.name == "NUMBER" => {
            arguments.positional.first().map_or(selector_text, format_inline)
        }
        _ => selector_text,
    };
    let default_index = variants.iter().position(|variant| variant.default).unwrap_or_default();
    Content::Select(Box::new(Select { name, kind, branches, default_index }))
}

/// Serializes `expression`. The crate's serializer handles only whole resources.
fn format_inline(expression: &InlineExpression<&str>) -> String {
    let format_reference = |name: &str, attribute: Option<&str>| match attribute {
        Some(attribute) => format!("{name}.{attribute}"),
        None => name.into(),
    };
    match expression {
        InlineExpression::StringLiteral { value } => format!("\"{value}\""),
        InlineExpression::NumberLiteral { value } => (*value).into(),
        InlineExpression::VariableReference { id } => format!("${}", id.name),
        InlineExpression::FunctionReference { id, arguments } => {
            format!("{}{}", id.name, format_arguments(arguments))
        }
        InlineExpression::MessageReference { id, attribute } => {
            format_reference(id.name, attribute.as_ref().map(|attribute| attribute.name))
        }
        InlineExpression::TermReference { id, attribute, arguments } => {
            let reference =
                format_reference(id.name, attribute.as_ref().map(|attribute| attribute.name));
            format!("-{reference}{}", arguments.as_ref().map(format_arguments).unwrap_or_default())
        }
        InlineExpression::Placeable { expression } => match &**expression {
            Expression::Inline(inline) | Expression::Select { selector: inline, .. } => {
                format_inline(inline)
            }
        },
    }
}

fn format_arguments(arguments: &CallArguments<&str>) -> String {
    let named = arguments
        .named
        .iter()
        .map(|argument| format!("{}: {}", argument.name.name, format_inline(&argument.value)));
    format!(
        "({})",
        Vec::from_iter(arguments.positional.iter().map(format_inline).chain(named)).join(", ")
    )
}
