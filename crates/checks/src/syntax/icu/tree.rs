//! The syntax tree of an ICU message.

use std::ops::Range;

use editcast_record::{PluralSelector, PluralType};

/// Exact selectors ignore `offset:`, but categories apply to the number minus the offset. Shifting
/// the exact selectors beyond the sample numbers keeps the two apart.
const OFFSET_SELECTOR_SHIFT: u32 = 10_000;

/// One part of a message or of a branch.
#[derive(Debug)]
pub(super) enum Node<'a> {
    Text(Range<usize>),
    /// `{name}` or `{name, type, style}`.
    Argument {
        name: &'a str,
        span: Range<usize>,
    },
    /// `#` in a branch of the plural argument `name`.
    Count {
        name: &'a str,
        span: Range<usize>,
    },
    Select(Select<'a>),
}

/// A `plural`, `selectordinal` or `select` argument.
#[derive(Debug)]
pub(super) struct Select<'a> {
    pub name: &'a str,
    /// `None` for `select`.
    pub plural_type: Option<PluralType>,
    pub offset: u32,
    /// The range of `{name, type`.
    pub header_span: Range<usize>,
    pub branches: Vec<Branch<'a>>,
    pub other_index: usize,
}

#[derive(Debug)]
pub(super) struct Branch<'a> {
    pub key: &'a str,
    pub key_span: Range<usize>,
    /// The range between the braces.
    pub body_span: Range<usize>,
    pub nodes: Vec<Node<'a>>,
}

impl Select<'_> {
    /// Returns the selector of each branch of a plural argument. In Flutter, `=0`, `=1` and `=2` are
    /// synonyms of `zero`, `one` and `two`.
    pub fn list_selectors(&self, is_flutter: bool) -> Vec<PluralSelector> {
        use PluralSelector::{Exact, One, Two, Zero};
        let get_selector = |branch: &Branch| match PluralSelector::parse(branch.key) {
            Some(Exact(number @ 0..=2)) if is_flutter => [Zero, One, Two][number as usize],
            Some(Exact(number)) if self.offset > 0 => {
                Exact(number.saturating_add(OFFSET_SELECTOR_SHIFT))
            }
            Some(selector) => selector,
            // A fraction or a negative number.
            None => Exact(u32::MAX),
        };
        self.branches.iter().map(get_selector).collect()
    }
}

/// Calls `visit` for each of `nodes` and their descendants, in text order.
pub(super) fn visit_nodes<'n, 'a>(nodes: &'n [Node<'a>], visit: &mut impl FnMut(&'n Node<'a>)) {
    for node in nodes {
        visit(node);
        if let Node::Select(select) = node {
            for branch in &select.branches {
                visit_nodes(&branch.nodes, visit);
            }
        }
    }
}

/// Returns the plural and select arguments among `nodes` and their descendants.
pub(super) fn list_selects<'n, 'a>(nodes: &'n [Node<'a>]) -> Vec<&'n Select<'a>> {
    let mut selects = Vec::new();
    visit_nodes(nodes, &mut |node| {
        if let Node::Select(select) = node {
            selects.push(select);
        }
    });
    selects
}
