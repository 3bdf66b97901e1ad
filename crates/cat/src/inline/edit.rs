//! Converts edited text with short tags back into a target's markup.

use std::{cmp::Reverse, collections::HashMap, fmt::Write, ops::Range};

use super::{
    InlineCode, InlineCodeKind, InlineContent,
    anchors::{InlineAnchor, move_anchors},
    trim_line_breaks,
};
use crate::{CatErrorKind, encoding::FileEncoding, splices::Splices, xml::XmlNode};

const CODE_NAMES: [&str; 13] =
    ["g", "pc", "hi", "x", "bx", "ex", "ph", "it", "ut", "bpt", "ept", "sc", "ec"];

/// How a file represents characters.
#[derive(Clone, Copy)]
pub(crate) struct EditSyntax {
    pub encoding: FileEncoding,
    /// XLIFF 2 has the `cp` element for characters that XML forbids.
    pub has_code_point_element: bool,
}

impl EditSyntax {
    /// Appends `text` to `markup` as XML content. `prefix` is that of the target's namespace.
    fn escape_into(
        self,
        markup: &mut String,
        text: &str,
        prefix: &str,
    ) -> Result<(), CatErrorKind> {
        for character in text.chars() {
            let code_point = u32::from(character);
            let is_forbidden = matches!(code_point, 0..=8 | 11 | 12 | 14..=31 | 0xfffe | 0xffff);
            match character {
                '<' => markup.write_str("&lt;"),
                '>' => markup.write_str("&gt;"),
                '&' => markup.write_str("&amp;"),
                _ if is_forbidden && self.has_code_point_element => {
                    write!(markup, "<{prefix}cp hex=\"{code_point:04X}\"/>")
                }
                _ if is_forbidden => {
                    return Err(CatErrorKind::ForbiddenCharacter(character));
                }
                // A parser reads a literal CR as LF.
                _ if character == '\r' || !self.encoding.can_encode(character) => {
                    write!(markup, "&#{code_point};")
                }
                _ => markup.write_char(character),
            }
            .expect("writing to a String succeeds");
        }
        Ok(())
    }
}

/// The inline codes in an edited text.
#[derive(Default)]
struct ParsedCodes<'a> {
    codes: Vec<InlineCode<'a>>,
    /// The byte range from each opening code to the end of its closing code.
    pairs: Vec<Range<usize>>,
}

/// Finds the short tags in `text`, each of which must be in one of `contents`. A later content
/// takes precedence.
fn parse_codes<'a>(
    text: &str,
    contents: &[&InlineContent<'a>],
) -> Result<ParsedCodes<'a>, CatErrorKind> {
    let mut known_codes = HashMap::new();
    for content in contents {
        known_codes
            .extend(content.codes.iter().map(|code| (&content.text[code.range.clone()], code)));
    }
    let mut parsed_codes = ParsedCodes::default();
    let mut open_codes = Vec::new();
    for (start, _) in text.match_indices('<') {
        let Some(length) = text[start + 1..].find(['<', '>']) else { break };
        let range = start..start + length + 2;
        let tag = &text[range.clone()];
        let name = tag.trim_matches(['<', '/', '>']).split(' ').next().unwrap_or_default();
        let Some(&code) = known_codes.get(tag) else {
            if tag.ends_with('>')
                && CODE_NAMES.contains(&name)
                && tag.starts_with(&format!("<{name} id=\""))
            {
                return Err(CatErrorKind::UnknownTag(tag.into()));
            }
            continue;
        };
        match code.kind {
            InlineCodeKind::Opening => open_codes.push((name, start)),
            InlineCodeKind::Closing => match open_codes.pop() {
                Some((open_name, open_start)) if open_name == name => {
                    parsed_codes.pairs.push(open_start..range.end);
                }
                _ => return Err(CatErrorKind::UnmatchedClosingTag(tag.into())),
            },
            InlineCodeKind::Standalone => {}
        }
        parsed_codes.codes.push(InlineCode { range, markup: code.markup.clone(), kind: code.kind });
    }
    match open_codes.pop() {
        None => Ok(parsed_codes),
        Some((name, _)) => Err(CatErrorKind::UnclosedTag(name.into())),
    }
}

/// Markup that replaces a byte range of the text. An anchor's tags have empty ranges.
struct Insertion<'a> {
    range: Range<usize>,
    markup: &'a str,
}

/// Returns the tags of `anchors`, ordered so that tags at the same offset nest properly.
fn order_anchor_tags<'a>(anchors: &mut [InlineAnchor<'a>]) -> Vec<Insertion<'a>> {
    let create_insertion = |offset, markup| Insertion { range: offset..offset, markup };
    anchors.sort_by_key(|anchor| (anchor.range.start, Reverse(anchor.range.end)));
    let mut tags = Vec::new();
    for anchor in anchors.iter().rev().filter(|anchor| !anchor.range.is_empty()) {
        tags.push(create_insertion(anchor.range.end, anchor.end_markup));
    }
    for anchor in anchors.iter() {
        tags.push(create_insertion(anchor.range.start, anchor.start_markup));
        if anchor.range.is_empty() {
            tags.push(create_insertion(anchor.range.end, anchor.end_markup));
        }
    }
    tags
}

/// Returns the error that [`format_edit`] would return for `text` in a segment with the short `tags`.
pub(crate) fn check_edit(
    text: &str,
    tags: &[String],
    syntax: EditSyntax,
) -> Result<(), CatErrorKind> {
    let mut content = InlineContent::default();
    for tag in tags {
        let kind = match tag {
            _ if tag.starts_with("</") => InlineCodeKind::Closing,
            _ if tag.ends_with("/>") => InlineCodeKind::Standalone,
            _ => InlineCodeKind::Opening,
        };
        content.add_code(tag, "".into(), kind);
    }
    parse_codes(text, &[&content])?;
    syntax.escape_into(&mut String::new(), text, "")
}

/// Replaces the content of `target` with the result of [`format_edit`].
pub(crate) fn write_edit(
    text: &str,
    target: XmlNode,
    source: XmlNode,
    syntax: EditSyntax,
    splices: &mut Splices,
) -> Result<(), CatErrorKind> {
    let markup = format_edit(text, Some(target), source, syntax, splices)?;
    splices.set_content(target, &markup);
    Ok(())
}

/// Formats `text`, whose tags are those of `target` or `source`, as the new content of `target`.
///
/// Preserves the target's inline annotations, except those that `splices` removes. Also preserves
/// its leading and trailing line breaks, which are hidden from the editor, unless `text` has line
/// breaks at that end.
pub(crate) fn format_edit(
    text: &str,
    target: Option<XmlNode>,
    source: XmlNode,
    syntax: EditSyntax,
    splices: &Splices,
) -> Result<String, CatErrorKind> {
    let mut old_content = target.map(InlineContent::from_node).unwrap_or_default();
    if !old_content.anchors.is_empty() {
        let removed_offsets = splices.collect_removed_offsets();
        old_content.anchors.retain(|anchor| !removed_offsets.contains(&anchor.markup_offset));
    }
    let trimmed_range = trim_line_breaks(text);
    let leading_whitespace = if trimmed_range.start > 0 {
        &text[..trimmed_range.start]
    } else {
        &old_content.leading_whitespace
    };
    let trailing_whitespace = if trimmed_range.end < text.len() {
        &text[trimmed_range.end..]
    } else {
        &old_content.trailing_whitespace
    };
    let text = &text[trimmed_range];

    let ParsedCodes { codes, pairs } =
        parse_codes(text, &[&InlineContent::from_node(source), &old_content])?;
    let tags = Vec::from_iter(codes.iter().map(|code| code.range.clone()));
    move_anchors(&mut old_content.anchors, &old_content.text, text, &tags, &pairs);
    let mut insertions = order_anchor_tags(&mut old_content.anchors);
    insertions.extend(
        codes.iter().map(|code| Insertion { range: code.range.clone(), markup: &code.markup }),
    );
    // The sort is stable, so an anchor's tag precedes a code at the same offset.
    insertions.sort_by_key(|insertion| insertion.range.start);

    let prefix = target.unwrap_or(source).get_prefix();
    let mut markup = String::new();
    let mut offset = 0;
    syntax.escape_into(&mut markup, leading_whitespace, prefix)?;
    for insertion in insertions {
        syntax.escape_into(&mut markup, &text[offset..insertion.range.start], prefix)?;
        markup += insertion.markup;
        offset = insertion.range.end;
    }
    syntax.escape_into(&mut markup, &text[offset..], prefix)?;
    syntax.escape_into(&mut markup, trailing_whitespace, prefix)?;
    Ok(markup)
}
