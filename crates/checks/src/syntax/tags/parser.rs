//! Finds HTML, XML and BBCode tags, and Phrase's `{1>` and `<1}`.

use std::{collections::BTreeSet, ops::Range};

use crate::syntax::{
    cursor::{Cursor, is_identifier_character, scan_text},
    mismatch::{Sides, impl_spanned},
};

/// HTML's elements without a closing tag.
const VOID_ELEMENTS: [&str; 5] = ["br", "hr", "img", "input", "wbr"];

/// The other HTML elements that are common in messages, and Qt's root element.
const HTML_ELEMENTS: [&str; 24] = [
    "a",
    "b",
    "big",
    "blockquote",
    "cite",
    "div",
    "em",
    "font",
    "html",
    "i",
    "kbd",
    "li",
    "ol",
    "p",
    "pre",
    "qt",
    "small",
    "span",
    "strong",
    "sub",
    "sup",
    "tt",
    "u",
    "ul",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::syntax) enum TagKind {
    Opening,
    Closing,
    SelfClosing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Attribute<'a> {
    pub name: &'a str,
    /// `None` for a bare word.
    pub value: Option<&'a str>,
}

#[derive(Debug)]
pub(in crate::syntax) struct Tag<'a> {
    pub span: Range<usize>,
    /// In lowercase for an HTML element.
    pub(super) name: &'a str,
    pub(super) kind: TagKind,
    pub(super) attributes: Vec<Attribute<'a>>,
}

impl_spanned!(Tag<'_>);

impl Tag<'_> {
    pub fn get_kind(&self) -> TagKind {
        self.kind
    }

    pub fn get_name(&self) -> &str {
        self.name
    }

    pub fn get_id(&self) -> Option<&str> {
        self.attributes.iter().find(|attribute| attribute.name == "id")?.value
    }
}

/// Returns the tags of both texts. Text in angle brackets, such as `<Enter>` or `<no title>`, is
/// translatable and is not a tag.
pub(in crate::syntax) fn find_tags<'a>(texts: Sides<&'a str>) -> Sides<Vec<Tag<'a>>> {
    // A tag cannot contain `<`, so a failed parse ends at the next one.
    let mut tags = texts.map(|text| match text.contains(['<', '>']) {
        true => scan_text(text, text.len(), |byte| matches!(byte, b'<' | b'{'), parse_tag),
        false => Vec::new(),
    });
    let all_tags = tags.source.iter().chain(&tags.mt);
    let closed_names = BTreeSet::from_iter(
        all_tags.filter(|tag| tag.kind != TagKind::Opening).map(|tag| tag.name),
    );
    let is_markup = |tag: &Tag| {
        // `<0>`, `<h1>` and `<ph2>`, but not `<branch1>`.
        let prefix = tag.name.trim_end_matches(|last: char| last.is_ascii_digit());
        let is_numbered = prefix.len() < tag.name.len() && prefix.len() <= 2 && prefix.is_ascii();
        let is_element_name = is_numbered || HTML_ELEMENTS.contains(&tag.name);
        // AAPT removes `<xliff:g>`, which only annotates the text for translators.
        tag.name != "xliff:g"
            && (closed_names.contains(tag.name)
                || tag.attributes.iter().any(|attribute| attribute.value.is_some())
                || tag.attributes.is_empty() && is_element_name)
    };
    tags.source.retain(is_markup);
    tags.mt.retain(is_markup);
    if texts.source.contains("[/") {
        append_bbcode_tags(texts, &mut tags);
    }
    tags
}

/// Adds the BBCode tags, such as `[b]` and `[url=…]`, of the elements that the source opens and closes.
fn append_bbcode_tags<'a>(texts: Sides<&'a str>, tags: &mut Sides<Vec<Tag<'a>>>) {
    let candidates =
        texts.map(|text| scan_text(text, text.len(), |byte| byte == b'[', parse_bbcode_tag));
    let source_tags = BTreeSet::from_iter(candidates.source.iter().map(|tag| (tag.name, tag.kind)));
    let is_paired = |tag: &Tag| {
        [TagKind::Opening, TagKind::Closing]
            .iter()
            .all(|kind| source_tags.contains(&(tag.name, *kind)))
    };
    for (tags, candidates) in [(&mut tags.source, candidates.source), (&mut tags.mt, candidates.mt)]
    {
        tags.extend(candidates.into_iter().filter(is_paired));
        tags.sort_by_key(|tag| tag.span.start);
    }
}

fn parse_bbcode_tag<'a>(cursor: &mut Cursor<'a>) -> Option<Tag<'a>> {
    let start = cursor.offset;
    cursor.require("[")?;
    let kind = if cursor.consume("/") { TagKind::Closing } else { TagKind::Opening };
    let name = Some(cursor.consume_identifier()).filter(|name| !name.is_empty())?;
    let value = cursor.consume("=").then(|| cursor.consume_while(|next| !"[]".contains(next)));
    cursor.require("]")?;
    Some(Tag {
        span: start..cursor.offset,
        name,
        kind,
        attributes: vec![Attribute { name, value }],
    })
}

fn parse_tag<'a>(cursor: &mut Cursor<'a>) -> Option<Tag<'a>> {
    cursor.try_parse(parse_phrase_tag).or_else(|| parse_xml_tag(cursor))
}

fn parse_phrase_tag<'a>(cursor: &mut Cursor<'a>) -> Option<Tag<'a>> {
    let start = cursor.offset;
    let (kind, close) = match cursor.consume_one_of("{<")? {
        '{' => (TagKind::Opening, ">"),
        _ => (TagKind::Closing, "}"),
    };
    let name = cursor.consume_while(|next| is_identifier_character(next) || next == '^');
    cursor.require(close)?;
    let tag = Tag { span: start..cursor.offset, name, kind, attributes: Vec::new() };
    (1..=3).contains(&name.len()).then_some(tag)
}

fn consume_name<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    cursor.consume_while(|next| next.is_alphanumeric() || "_:.-".contains(next))
}

fn parse_xml_tag<'a>(cursor: &mut Cursor<'a>) -> Option<Tag<'a>> {
    let start = cursor.offset;
    cursor.require("<")?;
    let is_closing = cursor.consume("/");
    cursor.is_followed_by(|first| first.is_alphanumeric() || first == '_').then_some(())?;
    let name = consume_name(cursor);
    let mut html_names = VOID_ELEMENTS.iter().chain(&HTML_ELEMENTS);
    let name = html_names.find(|html_name| html_name.eq_ignore_ascii_case(name)).unwrap_or(&name);
    let mut attributes = Vec::new();
    // BBCode-like tags, such as Unity's `<color=#ff0000>`.
    if cursor.consume("=") {
        attributes.push(Attribute { name, value: Some(parse_value(cursor)?) });
    }
    let is_self_closing = loop {
        cursor.skip_whitespace();
        if cursor.consume("/>") {
            break true;
        }
        if cursor.consume(">") {
            break VOID_ELEMENTS.contains(name);
        }
        let name = Some(consume_name(cursor)).filter(|name| !name.is_empty())?;
        cursor.skip_whitespace();
        let value = if cursor.consume("=") { Some(parse_value(cursor)?) } else { None };
        attributes.push(Attribute { name, value });
    };
    let kind = match (is_closing, is_self_closing) {
        (true, _) => TagKind::Closing,
        (false, true) => TagKind::SelfClosing,
        (false, false) => TagKind::Opening,
    };
    Some(Tag { span: start..cursor.offset, name, kind, attributes })
}

fn parse_value<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    cursor.skip_whitespace();
    let Some(quote) = cursor.consume_one_of("\"'") else {
        let value = cursor.consume_while(|next| !next.is_whitespace() && !"<>".contains(next));
        // The slash of `<x id=1/>` belongs to the tag.
        let Some(value) = value.strip_suffix('/') else { return Some(value) };
        cursor.offset -= usize::from(cursor.peek() == Some('>'));
        return Some(value);
    };
    let value = cursor.consume_while(|next| next != quote && next != '<');
    cursor.consume_one_of("\"'").map(|_| value)
}
