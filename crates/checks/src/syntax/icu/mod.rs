//! ICU MessageFormat: validation, plural categories, select keys, and one sentence per branch.

mod branches;
mod parser;
mod rendering;
mod selects;
mod tree;

use std::{collections::BTreeSet, ops::Range};

use editcast_record::{Finding, Flag, MessageSyntax, Segment};

pub use self::branches::BranchPair;
pub(super) use self::parser::{SIMPLE_TYPES, consume_quote};
use self::{
    parser::{IcuParse, parse_message},
    tree::{Node, list_selects, visit_nodes},
};
use super::{cursor::Cursor, mismatch::Sides};

/// The source and the MT of a segment, parsed as ICU messages.
pub(super) struct IcuSegment<'a> {
    segment: &'a Segment,
    /// `Icu` or `Arb`.
    pub syntax: MessageSyntax,
    parses: Sides<IcuParse<'a>>,
}

/// Whether `text` contains the header of a plural or select argument.
fn has_select_header(text: &str) -> bool {
    let parse_header = |(offset, _)| {
        let mut cursor = Cursor::new(text, offset + 1);
        cursor.consume_while(|next| !"{},".contains(next));
        cursor.require(",")?;
        cursor.skip_whitespace();
        matches!(cursor.consume_identifier(), "plural" | "select" | "selectordinal").then_some(())
    };
    text.match_indices('{').find_map(parse_header).is_some()
}

fn find_count_sign(nodes: &[Node]) -> Option<Range<usize>> {
    let mut first_span = None;
    visit_nodes(nodes, &mut |node| {
        if let Node::Count { span, .. } = node {
            first_span.get_or_insert(span.clone());
        }
    });
    first_span
}

impl<'a> IcuSegment<'a> {
    /// Returns `None` unless `segment` is declared as ICU, or has no declared syntax and a plural or
    /// select argument.
    pub fn parse(segment: &'a Segment, texts: Sides<&'a str>) -> Option<Self> {
        let syntax = match segment.syntax {
            Some(syntax @ (MessageSyntax::Icu | MessageSyntax::Arb)) => syntax,
            None if has_select_header(texts.source) || has_select_header(texts.mt) => {
                // A source with `'{name}'` is written for a formatter without quoting.
                match parse_message(texts.source, true).quoted_argument_span {
                    Some(_) => MessageSyntax::Arb,
                    None => MessageSyntax::Icu,
                }
            }
            _ => return None,
        };
        let parses = texts.map(|text| parse_message(text, syntax == MessageSyntax::Icu));
        let has_braces = texts.source.contains(['{', '}']) || texts.mt.contains(['{', '}']);
        // A flat source that is invalid in ICU, such as `{{name}}`, has another syntax.
        let is_icu = parses.source.result.is_ok() || has_select_header(texts.source);
        (has_braces && is_icu).then_some(Self { segment, syntax, parses })
    }

    fn get_trees(&self) -> Option<Sides<&[Node<'a>]>> {
        let source = self.parses.source.result.as_deref().ok()?;
        Some(Sides { source, mt: self.parses.mt.result.as_deref().ok()? })
    }

    /// Whether the source has branches, but an invalid text prevents their expansion.
    pub fn has_invalid_branches(&self) -> bool {
        self.get_trees().is_none() && has_select_header(&self.segment.source)
    }

    /// Returns a pair for each MT branch, or none if either text is invalid or neither has branches.
    pub fn split_branches(&self) -> Vec<BranchPair> {
        let split = |trees| branches::split_trees(self.segment, self.syntax, trees);
        self.get_trees().map(split).unwrap_or_default()
    }

    /// Returns the names of the source's arguments.
    pub fn list_source_names(&self) -> BTreeSet<&'a str> {
        let mut names = BTreeSet::new();
        visit_nodes(self.parses.source.result.as_deref().unwrap_or_default(), &mut |node| {
            names.extend(match node {
                Node::Argument { name, .. } => Some(*name),
                Node::Select(select) => Some(select.name),
                Node::Text(_) | Node::Count { .. } => None,
            });
        });
        names
    }

    /// Returns the byte ranges of the simple arguments and of each `#`; `None` for an invalid text.
    pub fn list_argument_spans(&self) -> Sides<Option<Vec<Range<usize>>>> {
        self.parses.map(|parse| {
            let mut spans = Vec::new();
            visit_nodes(parse.result.as_deref().ok()?, &mut |node| {
                if let Node::Argument { span, .. } | Node::Count { span, .. } = node {
                    spans.push(span.clone());
                }
            });
            Some(spans)
        })
    }

    /// Appends the findings for syntax and for plural and select arguments. Returns whether the texts
    /// are valid, so that their sentences can be compared.
    pub fn check(&self, findings: &mut Vec<Finding>) -> bool {
        let Sides { source, mt } = &self.parses;
        if let Err(error) = &source.result {
            let message = format!("the source is not valid ICU MessageFormat: {}", error.message);
            findings.push(
                Finding::warning(Flag::Placeholders, message).with_source_span(error.span.clone()),
            );
            return false;
        }
        if let (None, Some(span)) = (&source.quoted_argument_span, &mt.quoted_argument_span) {
            let message = "`'` quotes the ICU syntax after it, which is then printed literally; write `''` or `’`";
            findings.push(Finding::error(Flag::Placeholders, message).with_mt_span(span.clone()));
            return false;
        }
        if let Err(error) = &mt.result {
            let message = format!("invalid ICU MessageFormat: {}", error.message);
            findings
                .push(Finding::error(Flag::Placeholders, message).with_mt_span(error.span.clone()));
            return false;
        }
        if let Some(trees) = self.get_trees() {
            if self.segment.syntax == Some(MessageSyntax::Arb)
                && let Sides { source: None, mt: Some(span) } =
                    trees.map(|nodes| find_count_sign(nodes))
            {
                let message = "Flutter prints `#` literally; write the argument's name in braces";
                findings.push(Finding::error(Flag::Placeholders, message).with_mt_span(span));
            }
            selects::check_selects(self, trees.map(|nodes| list_selects(nodes)), findings);
        }
        true
    }
}
