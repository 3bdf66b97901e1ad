//! A sentence assembled from parts of a message, with the mapping back to the message's bytes.

use std::ops::Range;

/// A part of the sentence, and the range of the message that it came from.
#[derive(Clone, Debug)]
struct MappedPart {
    sentence_range: Range<usize>,
    message_range: Range<usize>,
}

/// Maps byte ranges of a sentence to the message that it was assembled from.
#[derive(Clone, Debug, Default)]
pub(super) struct SpanMap {
    parts: Vec<MappedPart>,
}

impl SpanMap {
    /// Appends `text`, which stands for `message_range`, to `sentence`.
    pub fn push_part(&mut self, sentence: &mut String, text: &str, message_range: Range<usize>) {
        let start = sentence.len();
        sentence.push_str(text);
        self.parts.push(MappedPart { sentence_range: start..sentence.len(), message_range });
    }

    /// Returns the smallest range of the message that covers `span` of the sentence.
    pub fn map_span(&self, span: Range<usize>) -> Range<usize> {
        // A replaced part, such as `{count}` for `#`, maps only as a whole.
        let map_offset = |part: &MappedPart, offset: usize, fallback: usize| {
            if part.sentence_range.len() != part.message_range.len() {
                return fallback;
            }
            let distance = offset.saturating_sub(part.sentence_range.start);
            part.message_range.start + distance.min(part.message_range.len())
        };
        let Some(last_part) = self.parts.last() else { return 0..0 };
        let find_part = |offset: usize| {
            let index = self.parts.partition_point(|part| part.sentence_range.end <= offset);
            self.parts.get(index).unwrap_or(last_part)
        };
        let first = find_part(span.start);
        let start = map_offset(first, span.start, first.message_range.start);
        if span.is_empty() {
            return start..start;
        }
        let last = find_part(span.end - 1);
        start..map_offset(last, span.end, last.message_range.end)
    }
}
