//! Adds children to a list element such as `cmt-defs`, and restores it after they are removed.
//!
//! A list that editcast created is deleted once it is empty. One that the file already had without
//! children must stay, so its original form is recorded as spaces in its end tag, which no parser
//! reports.

use std::ops::Range;

use quick_xml::{Reader, events::Event};

use super::strip_namespace_prefix;

/// The end of the end tag of an element that was self-closing.
const SELF_CLOSING_MARK: &str = " >";
/// The end of the end tag of an element that had only whitespace.
const BLANK_MARK: &str = "  >";

/// The byte ranges of an element's tags.
struct ElementRanges {
    start_tag: Range<usize>,
    /// Empty if the element is self-closing.
    end_tag: Range<usize>,
}

/// Finds the first start tag in `markup` with the local name `name`.
pub(crate) fn find_start_tag(markup: &str, name: &str) -> Option<Range<usize>> {
    let mut reader = Reader::from_str(markup);
    loop {
        let start = reader.buffer_position() as usize;
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag)
                if strip_namespace_prefix(tag.name().0) == name =>
            {
                return Some(start..reader.buffer_position() as usize);
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

fn find_element(markup: &str, name: &str) -> Option<ElementRanges> {
    let start_tag = find_start_tag(markup, name)?;
    let mut reader = Reader::from_str(&markup[start_tag.start..]);
    let Event::Start(tag) = reader.read_event().ok()? else {
        return Some(ElementRanges { end_tag: start_tag.end..start_tag.end, start_tag });
    };
    let content = reader.read_to_end(tag.name()).ok()?;
    let to_offset = |position: u64| start_tag.start + position as usize;
    let end_tag = to_offset(content.end)..to_offset(reader.buffer_position());
    Some(ElementRanges { start_tag, end_tag })
}

/// Appends `children` to the element `name` in `markup`. Returns `false` if there is none.
pub(crate) fn append_children(markup: &mut String, name: &str, children: &str) -> bool {
    let Some(ElementRanges { start_tag, end_tag }) = find_element(markup, name) else {
        return false;
    };
    if end_tag.is_empty() {
        let tag = &markup[start_tag.start + 1..start_tag.end - "/>".len()];
        let qualified_name = tag.split_ascii_whitespace().next().unwrap_or(name);
        let replacement = format!(">{children}</{qualified_name}{SELF_CLOSING_MARK}");
        markup.replace_range(start_tag.end - "/>".len()..start_tag.end, &replacement);
        return true;
    }
    if markup[start_tag.end..end_tag.start].trim_ascii().is_empty() {
        markup.replace_range(end_tag.end - 1..end_tag.end, BLANK_MARK);
    }
    markup.insert_str(end_tag.start, children);
    true
}

/// If the element `name` in `markup` has no children left, restores its form from before
/// [`append_children`], or else removes it.
pub(crate) fn restore_if_empty(markup: &mut String, name: &str) {
    let Some(ElementRanges { start_tag, end_tag }) = find_element(markup, name) else { return };
    if end_tag.is_empty() || !markup[start_tag.end..end_tag.start].trim_ascii().is_empty() {
        return;
    }
    if markup[end_tag.clone()].ends_with(BLANK_MARK) {
        markup.replace_range(end_tag.end - BLANK_MARK.len()..end_tag.end, ">");
    } else if markup[end_tag.clone()].ends_with(SELF_CLOSING_MARK) {
        markup.replace_range(start_tag.end - 1..end_tag.end, "/>");
    } else {
        markup.replace_range(start_tag.start..end_tag.end, "");
    }
}
