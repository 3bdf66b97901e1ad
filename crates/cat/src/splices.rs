//! Range replacements that preserve the rest of a text.

use std::{cmp::Reverse, collections::HashSet, ops::Range};

struct Splice {
    range: Range<usize>,
    replacement: String,
}

/// Pending replacements, with byte ranges that refer to the original text.
#[derive(Default)]
pub(crate) struct Splices(Vec<Splice>);

impl Splices {
    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.0.push(Splice { range, replacement: text.into() });
    }

    pub fn insert(&mut self, offset: usize, text: impl Into<String>) {
        self.replace(offset..offset, text);
    }

    pub fn remove(&mut self, range: Range<usize>) {
        self.replace(range, "");
    }

    /// Returns the start offset of each range that is removed.
    pub fn collect_removed_offsets(&self) -> HashSet<usize> {
        let removals = self
            .0
            .iter()
            .filter(|splice| splice.replacement.is_empty() && !splice.range.is_empty());
        removals.map(|splice| splice.range.start).collect()
    }

    /// Applies the splices to `text`. A splice inside a range that another splice replaces is
    /// ignored.
    pub fn apply(mut self, text: &str) -> String {
        self.0.sort_by_key(|Splice { range, .. }| {
            (range.start, !range.is_empty(), Reverse(range.end))
        });
        let mut output = String::with_capacity(text.len() + 256);
        let mut copied_offset = 0;
        for Splice { range, replacement } in self.0 {
            if range.start >= copied_offset {
                output.extend([&text[copied_offset..range.start], &replacement]);
                copied_offset = range.end;
            }
        }
        output + &text[copied_offset..]
    }
}
