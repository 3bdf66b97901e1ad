//! A source and an MT without branches, with everything in them that is not prose.

use std::ops::Range;

use editcast_record::{Finding, MessageSyntax, Segment};

use super::{
    artifacts::{Artifact, check_artifacts, find_artifacts},
    get_texts,
    links::{Link, check_links, find_links},
    markdown::{Element, check_markdown, find_elements},
    mismatch::{Sides, contains_offset, merge_ranges},
    placeholders::{BranchArguments, Grammar, PlaceholderScan, check_placeholders},
    tags::{Tag, check_tags, find_tags},
};

/// The inline codes of one text.
pub(super) struct InlineCodes<'a> {
    pub placeholders: PlaceholderScan<'a>,
    pub tags: Vec<Tag<'a>>,
    links: Vec<Link<'a>>,
    markdown_elements: Vec<Element<'a>>,
    artifacts: Vec<Artifact>,
}

impl InlineCodes<'_> {
    fn iter_markup_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let markdown_ranges =
            self.markdown_elements.iter().filter_map(|element| element.code_span.clone());
        self.tags.iter().map(|tag| tag.span.clone()).chain(markdown_ranges)
    }

    /// Returns the sorted, disjoint ranges that are not prose.
    pub fn list_code_ranges(&self) -> Vec<Range<usize>> {
        let mut ranges = Vec::from_iter(self.placeholders.iter_code_ranges());
        ranges.extend(self.iter_markup_ranges());
        ranges.extend(self.links.iter().map(|link| link.span.clone()));
        ranges.extend(self.artifacts.iter().map(|artifact| artifact.span.clone()));
        merge_ranges(ranges)
    }
}

pub(super) struct FlatPair<'a> {
    segment: &'a Segment,
    grammar: Grammar,
    pub codes: Sides<InlineCodes<'a>>,
}

impl<'a> FlatPair<'a> {
    pub fn new(segment: &'a Segment, syntax: Option<MessageSyntax>) -> Self {
        let texts = get_texts(segment);
        let links = texts.map(|text| find_links(text));
        let grammar = Grammar::new(segment, syntax, links.map(Vec::as_slice));
        let tags = find_tags(texts);
        let collect_codes = |text, grammar: Grammar, tags, links: Vec<Link<'a>>| InlineCodes {
            placeholders: PlaceholderScan::new(text, &grammar, &links),
            tags,
            links,
            markdown_elements: find_elements(text),
            artifacts: find_artifacts(text),
        };
        let source = collect_codes(texts.source, grammar, tags.source, links.source);
        let mut mt = collect_codes(texts.mt, grammar.to_translation_grammar(), tags.mt, links.mt);
        // `</s>` is a tag if the source has it, and a control token otherwise.
        if !source.artifacts.iter().any(Artifact::is_control_token) {
            mt.tags.retain(|tag| !contains_offset(&mt.artifacts, tag.span.start));
        }
        Self { segment, grammar, codes: Sides { source, mt } }
    }

    /// Appends the findings of all comparisons. `branch` is set if the pair is one ICU branch.
    pub fn check(&self, branch: Option<&BranchArguments>, findings: &mut Vec<Finding>) {
        let texts = get_texts(self.segment);
        let codes = &self.codes;
        let language = self.segment.context.target_lang.as_ref();
        let scans = codes.map(|codes| &codes.placeholders);
        check_placeholders(texts, scans, &self.grammar, self.segment.plural_form, branch, findings);
        check_tags(texts, codes.map(|codes| &codes.tags[..]), language, findings);
        check_markdown(texts, codes.map(|codes| &codes.markdown_elements[..]), language, findings);
        let links = codes.map(|codes| &codes.links[..]);
        if !links.source.is_empty() || !links.mt.is_empty() {
            let markup_ranges =
                codes.map(|codes| merge_ranges(codes.iter_markup_ranges().collect()));
            check_links(texts, links, markup_ranges.map(Vec::as_slice), language, findings);
        }
        let source_has_tags = !codes.source.tags.is_empty();
        check_artifacts(texts, codes.map(|codes| &codes.artifacts[..]), source_has_tags, findings);
    }
}
