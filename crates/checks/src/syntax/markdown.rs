//! Compares the CommonMark structure of a source and an MT.

use std::ops::Range;

use editcast_record::{Finding, Flag, Language};
use pulldown_cmark::{BrokenLink, CodeBlockKind, CowStr, Event, LinkType, Options, Parser, Tag};

use super::{
    links::is_localized_url,
    mismatch::{Mismatch, Sides, find_unmatched, impl_spanned, pair_unmatched, select_severity},
};

/// Each search reads the whole MT, so a segment with more missing elements gets none.
const MAX_QUOTED_CODE_SEARCHES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ElementKind {
    Link,
    Image,
    CodeSpan,
    CodeBlock,
    Strong,
    Emphasis,
    Strikethrough,
    Heading,
}

impl ElementKind {
    fn get_noun(self) -> &'static str {
        match self {
            Self::Link => "Markdown link",
            Self::Image => "Markdown image",
            Self::CodeSpan => "code span",
            Self::CodeBlock => "code block",
            Self::Strong => "Markdown strong emphasis",
            Self::Emphasis => "Markdown emphasis",
            Self::Strikethrough => "Markdown strikethrough",
            Self::Heading => "Markdown heading",
        }
    }
}

#[derive(Debug)]
pub(super) struct Element<'a> {
    span: Range<usize>,
    kind: ElementKind,
    /// What a translation must keep: a link's target, a code span's content or a heading's marker.
    fixed_content: CowStr<'a>,
    /// The part that is not prose.
    pub code_span: Option<Range<usize>>,
    /// Whether the delimiters may be something else, such as German's gender star in "Leser*innen".
    is_ambiguous: bool,
}

impl_spanned!(Element<'_>);

fn may_contain_markdown(text: &str) -> bool {
    text.as_bytes().array_windows().any(|pair| match *pair {
        [b'*' | b'`', _] | [b']', b'(' | b'['] | [b'~', b'~'] | [b'#', b' '] => true,
        [previous, b'_'] => !previous.is_ascii_alphanumeric(),
        _ => false,
    }) || text.starts_with('_')
}

/// Returns the Markdown elements of `text`, in the order of their starts.
pub(super) fn find_elements(text: &str) -> Vec<Element<'_>> {
    if !may_contain_markdown(text) {
        return Vec::new();
    }
    // A message refers to link definitions elsewhere in its document.
    let resolve_reference = |link: BrokenLink| {
        let is_reference = link.link_type == LinkType::Reference;
        is_reference.then(|| (link.reference.into_static(), "".into()))
    };
    let options = Options::ENABLE_STRIKETHROUGH;
    let parser = Parser::new_with_broken_link_callback(text, options, Some(resolve_reference));
    parser.into_offset_iter().filter_map(|(event, span)| convert_event(text, event, span)).collect()
}

fn convert_event<'a>(text: &'a str, event: Event<'a>, span: Range<usize>) -> Option<Element<'a>> {
    let markup = &text[span.clone()];
    let (kind, fixed_content) = match event {
        Event::Code(code) => (ElementKind::CodeSpan, code),
        Event::Start(Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. }) => {
            return None;
        }
        Event::Start(Tag::Link { dest_url, .. }) => (ElementKind::Link, dest_url),
        Event::Start(Tag::Image { dest_url, .. }) => (ElementKind::Image, dest_url),
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
            (ElementKind::CodeBlock, "".into())
        }
        Event::Start(Tag::Strong) => (ElementKind::Strong, "".into()),
        Event::Start(Tag::Emphasis) => (ElementKind::Emphasis, "".into()),
        Event::Start(Tag::Strikethrough) if markup.starts_with("~~") => {
            (ElementKind::Strikethrough, "".into())
        }
        Event::Start(Tag::Heading { level, .. }) if markup.starts_with('#') => {
            (ElementKind::Heading, markup.get(..level as usize)?.into())
        }
        _ => return None,
    };
    let code_span = match kind {
        ElementKind::CodeSpan | ElementKind::CodeBlock => Some(span.clone()),
        ElementKind::Link | ElementKind::Image => {
            let label_end = markup.rfind(if markup.ends_with(')') { "](" } else { "][" });
            label_end.map(|label_end| span.start + label_end + 1..span.end)
        }
        _ => None,
    };
    let is_ambiguous = is_ambiguous_markup(text, span.clone(), kind);
    // A `printf` directive may gain a position, and the placeholder check compares it.
    let fixed_content = if fixed_content.starts_with('%') { "%".into() } else { fixed_content };
    Some(Element { span, kind, fixed_content, code_span, is_ambiguous })
}

/// Whether the element of `kind` at `span` of `text` is likely to be something else.
fn is_ambiguous_markup(text: &str, span: Range<usize>, kind: ElementKind) -> bool {
    let is_alphanumeric = |character: char| character.is_ascii_alphanumeric();
    let follows_word = text[..span.start].ends_with(is_alphanumeric);
    let markup = &text[span.clone()];
    // A prefix is enough, and keeps the time linear for nested elements.
    let head = &markup[..markup.floor_char_boundary(16)];
    let content = head.trim_start_matches(['*', '_', '`', '[', '!', '#']);
    match kind {
        // A command's usage: `[-v][FILE]`.
        ElementKind::Link | ElementKind::Image if markup.ends_with(']') => {
            follows_word
                || !content.starts_with(char::is_alphabetic)
                || !content.contains(char::is_lowercase)
        }
        // `array[i](x)`
        ElementKind::Link | ElementKind::Image => follows_word && markup.len() < 10,
        // GNU's quotation style: `a' or `b'.
        ElementKind::CodeSpan => {
            text[span.end..].starts_with(is_alphanumeric)
                || markup.contains("' ")
                || markup.ends_with(" `")
        }
        ElementKind::CodeBlock => false,
        // "# of files"
        ElementKind::Heading => {
            let is_title =
                markup.len() < text.trim().len() && content.trim().starts_with(char::is_uppercase);
            !markup.starts_with("##") && !is_title
        }
        // `2*3*4`, `(*.a);(*.b)`
        _ => follows_word || content.starts_with(['.', ')', '/', ',']),
    }
}

/// Whether `mt` has `code` in quotation marks, which replace a code span's backticks in plain text.
fn has_quoted_code(mt: &str, code: &str) -> bool {
    let is_quotation_mark = |character| "\"'“”„‘’‚«»「」".contains(character);
    mt.match_indices(code).any(|(offset, _)| {
        mt[offset + code.len()..]
            .trim_start_matches([' ', '\u{a0}', '\u{202f}'])
            .starts_with(is_quotation_mark)
    })
}

/// Appends the findings for missing, broken, changed and added elements.
pub(super) fn check_markdown(
    texts: Sides<&str>,
    elements: Sides<&[Element]>,
    target_language: Option<&Language>,
    findings: &mut Vec<Finding>,
) {
    use ElementKind::{CodeBlock, CodeSpan, Emphasis, Image, Link, Strong};
    let mut unmatched = find_unmatched(elements, |element| (element.kind, &*element.fixed_content));
    unmatched.source.retain(|element| !element.is_ambiguous);
    unmatched.mt.retain(|element| !element.is_ambiguous);
    if unmatched.source.is_empty() && unmatched.mt.is_empty() {
        return;
    }
    let count_elements = |kind| elements.mt.iter().filter(|element| element.kind == kind).count();
    let strong_count = count_elements(Strong);
    let emphasis_count = count_elements(Emphasis);
    let has_stray_asterisk = texts.mt.matches('*').count() > 2 * emphasis_count + 4 * strong_count;
    let has_stray_underscore = emphasis_count == 0
        && texts.mt.split_whitespace().any(|word| word.starts_with('_') || word.ends_with('_'));
    let source_has_asterisk = texts.source.contains('*');
    let searches_quoted_code = unmatched.source.len() <= MAX_QUOTED_CODE_SEARCHES;
    for mismatch in pair_unmatched(unmatched, |element| element.kind) {
        let (Mismatch::Missing(element)
        | Mismatch::Added(element)
        | Mismatch::Changed { source: element, .. }) = mismatch;
        let is_error = match (&mismatch, element.kind) {
            (Mismatch::Changed { source, mt }, Link | Image) => {
                let urls = Sides { source: &*source.fixed_content, mt: &*mt.fixed_content };
                !is_localized_url(urls, target_language)
            }
            // Many scripts have no italics, and a translation may join two emphasized phrases.
            (Mismatch::Missing(_), Emphasis) => has_stray_asterisk || has_stray_underscore,
            (Mismatch::Missing(_), Strong) => has_stray_asterisk || strong_count == 0,
            (Mismatch::Missing(_), CodeSpan) if searches_quoted_code => {
                !has_quoted_code(texts.mt, texts.source[element.span.clone()].trim_matches('`'))
            }
            (Mismatch::Added(_), Emphasis) => continue,
            // An LLM adds bold text and code fences to plain text.
            (Mismatch::Added(_), kind) => {
                kind == CodeBlock || kind == Strong && !source_has_asterisk
            }
            _ => true,
        };
        let noun = element.kind.get_noun();
        let mut finding = mismatch.to_finding(Flag::Tags, select_severity(is_error), noun, texts);
        if matches!(mismatch, Mismatch::Missing(_)) {
            finding.message += " or malformed";
        }
        findings.push(finding);
    }
}
