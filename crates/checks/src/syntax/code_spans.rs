//! The tags and placeholders of a segment, which an editor treats as indivisible.

use std::ops::Range;

use editcast_record::Segment;

use super::{
    ParsedSegment,
    flat::InlineCodes,
    get_texts,
    mismatch::Sides,
    tags::{Tag, TagKind},
};

/// The role of an inline code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeKind {
    /// The start tag of a pair.
    Opening,
    /// The end tag of a pair.
    Closing,
    /// A tag without a pair.
    Standalone,
    /// A placeholder, or an argument of an ICU message.
    Placeholder,
}

/// One inline code of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeSpan {
    /// The byte range in the text.
    pub span: Range<usize>,
    /// The role of the code.
    pub kind: CodeKind,
    /// A placeholder's text; a tag's id, or else its name. An end tag has its start tag's label.
    pub label: String,
}

/// The sorted, disjoint inline codes of a segment's two texts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SegmentCodes {
    /// The codes of the source.
    pub source: Vec<CodeSpan>,
    /// The codes of the MT.
    pub mt: Vec<CodeSpan>,
}

fn convert_tags(tags: &[Tag]) -> Vec<CodeSpan> {
    let mut open_tags: Vec<&Tag> = Vec::new();
    let mut codes = Vec::new();
    for tag in tags {
        let mut labeled_tag = tag;
        let kind = match tag.get_kind() {
            TagKind::Opening => {
                open_tags.push(tag);
                CodeKind::Opening
            }
            TagKind::Closing => {
                labeled_tag = open_tags
                    .pop_if(|open_tag| open_tag.get_name() == tag.get_name())
                    .unwrap_or(tag);
                CodeKind::Closing
            }
            TagKind::SelfClosing => CodeKind::Standalone,
        };
        let label = labeled_tag.get_id().unwrap_or(labeled_tag.get_name()).into();
        codes.push(CodeSpan { span: tag.span.clone(), kind, label });
    }
    codes
}

/// Merges the tags of `text` with its placeholders. A placeholder within a tag is part of that tag.
fn merge_codes(
    text: &str,
    codes: &InlineCodes,
    placeholder_spans: Vec<Range<usize>>,
) -> Vec<CodeSpan> {
    let mut spans = convert_tags(&codes.tags);
    spans.extend(placeholder_spans.into_iter().map(|span| CodeSpan {
        label: text[span.clone()].into(),
        span,
        kind: CodeKind::Placeholder,
    }));
    spans.sort_by_key(|code| code.span.start);
    spans.dedup_by(|code, previous_code| code.span.start < previous_code.span.end);
    spans
}

/// Returns the tags and placeholders of `segment`. The structure of an ICU `plural` or `select`
/// argument is not a code, since a translation may need other branches.
pub fn find_segment_codes(segment: &Segment) -> SegmentCodes {
    let ParsedSegment { pair: Some(pair), icu, .. } = ParsedSegment::new(segment) else {
        return SegmentCodes::default();
    };
    let placeholder_spans = match icu {
        Some(icu) => {
            let Sides { source, mt } = icu.list_argument_spans();
            Sides { source: source.unwrap_or_default(), mt: mt.unwrap_or_default() }
        }
        None => pair.codes.map(|codes| Vec::from_iter(codes.placeholders.iter_code_ranges())),
    };
    let texts = get_texts(segment);
    SegmentCodes {
        source: merge_codes(texts.source, &pair.codes.source, placeholder_spans.source),
        mt: merge_codes(texts.mt, &pair.codes.mt, placeholder_spans.mt),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_labels(source: &str) -> Vec<String> {
        let segment =
            Segment { source: source.into(), mt: Some(String::new()), ..Segment::default() };
        find_segment_codes(&segment).source.into_iter().map(|code| code.label).collect()
    }

    #[test]
    fn end_tag_has_label_of_its_start_tag() {
        let source = r#"<g id="1">Open <g id="2">%s</g></g><x id="3"/>"#;
        assert_eq!(list_labels(source), ["1", "2", "%s", "2", "1", "3"]);
    }

    #[test]
    fn placeholder_within_tag_is_not_listed() {
        assert_eq!(list_labels(r#"<a href="{url}">{name}</a>"#), ["a", "{name}", "a"]);
    }

    #[test]
    fn icu_branches_are_not_codes() {
        let source = "{count, plural, one {file} other {# files in {path}}}";
        assert_eq!(list_labels(source), ["#", "{path}"]);
    }
}
