//! Compares the items of a source and an MT, and describes the differences.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::Range,
};

use editcast_record::{Finding, Flag, Severity};

/// A value for each side of a segment.
#[derive(Clone, Copy, Default)]
pub(super) struct Sides<T> {
    pub source: T,
    pub mt: T,
}

impl<T> Sides<T> {
    pub fn map<'a, U>(&'a self, convert: impl Fn(&'a T) -> U) -> Sides<U> {
        Sides { source: convert(&self.source), mt: convert(&self.mt) }
    }
}

/// An item with a byte range in its text.
pub(super) trait Spanned {
    fn get_span(&self) -> Range<usize>;
}

/// One difference between the items of the source and those of the MT.
pub(super) enum Mismatch<'a, T> {
    Missing(&'a T),
    Added(&'a T),
    Changed { source: &'a T, mt: &'a T },
}

impl<T: Spanned> Mismatch<'_, T> {
    /// Creates a finding that quotes the item, which is a `noun` such as "tag".
    pub fn to_finding(
        &self,
        check: Flag,
        severity: Severity,
        noun: &str,
        texts: Sides<&str>,
    ) -> Finding {
        let quote = |text: &str, item: &T| quote_code(&text[item.get_span()]);
        let (problem, source, mt) = match *self {
            Self::Missing(source) => {
                (format!("{} is missing", quote(texts.source, source)), Some(source), None)
            }
            Self::Added(mt) => {
                (format!("{} is not in the source", quote(texts.mt, mt)), None, Some(mt))
            }
            Self::Changed { source, mt } => (
                format!("{} was changed to {}", quote(texts.source, source), quote(texts.mt, mt)),
                Some(source),
                Some(mt),
            ),
        };
        Finding {
            check,
            severity,
            message: format!("{noun} {problem}"),
            source_span: source.map(T::get_span),
            mt_span: mt.map(T::get_span),
        }
    }
}

/// Quotes `code` for a message, truncated to one short line.
pub(super) fn quote_code(code: &str) -> String {
    const MAX_QUOTED_BYTES: usize = 120;
    let line = code[..code.floor_char_boundary(MAX_QUOTED_BYTES)].lines().next().unwrap_or("");
    let ellipsis = if line.len() < code.len() { "…" } else { "" };
    if line.starts_with('`') { format!("{line}{ellipsis}") } else { format!("`{line}{ellipsis}`") }
}

pub(super) fn select_severity(is_error: bool) -> Severity {
    if is_error { Severity::Error } else { Severity::Warning }
}

/// Returns the items of each side that remain after items with equal keys are matched one to one.
pub(super) fn find_unmatched<'a, T, K: Ord>(
    items: Sides<&'a [T]>,
    get_key: impl Fn(&'a T) -> K,
) -> Sides<Vec<&'a T>> {
    let subtract = |items: &'a [T], others: &'a [T]| {
        let mut counts = BTreeMap::<K, usize>::new();
        for other in others {
            *counts.entry(get_key(other)).or_default() += 1;
        }
        let is_unmatched = |item: &&'a T| match counts.get_mut(&get_key(item)) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => true,
        };
        items.iter().filter(is_unmatched).collect()
    };
    Sides { source: subtract(items.source, items.mt), mt: subtract(items.mt, items.source) }
}

/// Converts unmatched items to mismatches. A missing and an added item of one group are a change.
pub(super) fn pair_unmatched<'a, T, G: Ord>(
    unmatched: Sides<Vec<&'a T>>,
    get_group: impl Fn(&'a T) -> G,
) -> Vec<Mismatch<'a, T>> {
    let mut added_items = BTreeMap::<G, VecDeque<&T>>::new();
    for item in unmatched.mt {
        added_items.entry(get_group(item)).or_default().push_back(item);
    }
    let mut mismatches = Vec::from_iter(unmatched.source.into_iter().map(|source| {
        match added_items.get_mut(&get_group(source)).and_then(VecDeque::pop_front) {
            Some(mt) => Mismatch::Changed { source, mt },
            None => Mismatch::Missing(source),
        }
    }));
    mismatches.extend(added_items.into_values().flatten().map(Mismatch::Added));
    mismatches
}

/// Sorts `ranges` and merges those that overlap.
pub(super) fn merge_ranges(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, previous| {
        let overlaps = next.start < previous.end;
        if overlaps {
            previous.end = previous.end.max(next.end);
        }
        overlaps
    });
    ranges
}

/// Whether one of the sorted, disjoint `items` contains the byte at `offset`.
pub(super) fn contains_offset(items: &[impl Spanned], offset: usize) -> bool {
    let index = items.partition_point(|item| item.get_span().end <= offset);
    items.get(index).is_some_and(|item| item.get_span().start <= offset)
}

impl Spanned for Range<usize> {
    fn get_span(&self) -> Range<usize> {
        self.clone()
    }
}

/// Implements [`Spanned`] for a struct with a `span` field.
macro_rules! impl_spanned {
    ($item:ty) => {
        impl $crate::syntax::mismatch::Spanned for $item {
            fn get_span(&self) -> std::ops::Range<usize> {
                self.span.clone()
            }
        }
    };
}
pub(super) use impl_spanned;
