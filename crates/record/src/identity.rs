//! The key that determines whether two rows refer to the same segment.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_128;

use crate::{Feedback, Language, Segment};

/// A digest of a segment's job, document, languages, engine, translator, `id` and source.
///
/// Workspaces store it, so the way it is computed is part of the workspace format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SegmentIdentity(pub [u8; 16]);

impl SegmentIdentity {
    /// Computes the identity of `segment`. Without an `id`, the MT and `occurrence` are hashed
    /// instead; without an MT either, the features are hashed too.
    pub fn from_segment(segment: &Segment, occurrence: u32) -> Self {
        Self::compute_digest(segment, segment.context.translator.as_deref(), occurrence)
    }

    /// Computes the identity that all translators' versions of `segment` share.
    pub fn from_segment_without_translator(segment: &Segment, occurrence: u32) -> Self {
        Self::compute_digest(segment, None, occurrence)
    }

    /// The first 64 bits, for in-memory indices.
    pub fn to_key(self) -> u64 {
        u128::from_le_bytes(self.0) as u64
    }

    fn compute_digest(segment: &Segment, translator: Option<&str>, occurrence: u32) -> Self {
        let context = &segment.context;
        let mut bytes = Vec::with_capacity(512);
        let mut push_field = |field: Option<&str>| {
            bytes.extend(field.map_or(u64::MAX, |text| text.len() as u64).to_le_bytes());
            bytes.extend(field.unwrap_or_default().as_bytes());
        };
        push_field(context.job.as_deref());
        push_field(context.document.as_deref());
        push_field(context.source_lang.as_ref().map(Language::as_str));
        push_field(context.target_lang.as_ref().map(Language::as_str));
        push_field(context.engine.as_deref());
        push_field(translator);
        push_field(segment.id.as_deref());
        push_field(Some(&segment.source));
        if segment.id.is_none() {
            push_field(segment.mt.as_deref());
            bytes.extend(occurrence.to_le_bytes());
        }
        if segment.id.is_none() && segment.mt.is_none() {
            for (name, value) in &segment.features {
                bytes.extend(name.as_bytes());
                bytes.extend(value.to_le_bytes());
            }
        }
        Self(xxh3_128(&bytes).to_le_bytes())
    }
}

/// Counts the occurrences of identical segments without `id` within one file.
#[derive(Default)]
pub struct OccurrenceCounter(HashMap<SegmentIdentity, u32>);

impl OccurrenceCounter {
    /// The number of rows so far whose first occurrence has `identity`.
    pub fn get_count(&self, identity: SegmentIdentity) -> u32 {
        self.0.get(&identity).copied().unwrap_or(0)
    }

    /// Returns the identity of the file's next row, and sets `mt_occurrence` if the row is a
    /// repeat.
    pub fn assign_identity(&mut self, feedback: &mut Feedback) -> SegmentIdentity {
        let first_identity = SegmentIdentity::from_segment(&feedback.segment, 1);
        if feedback.segment.id.is_some() {
            feedback.mt_occurrence = None;
            return first_identity;
        }
        let counter_key = if feedback.is_revision {
            SegmentIdentity::from_segment_without_translator(&feedback.segment, 1)
        } else {
            first_identity
        };
        let count = self.0.entry(counter_key).or_default();
        *count += 1;
        let occurrence = feedback.mt_occurrence.unwrap_or(*count);
        feedback.mt_occurrence = (occurrence > 1).then_some(occurrence);
        feedback.mt_occurrence.map_or(first_identity, |repeat_number| {
            SegmentIdentity::from_segment(&feedback.segment, repeat_number)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_segment(id: Option<&str>, mt: &str) -> Segment {
        Segment {
            id: id.map(Into::into),
            source: "Open".into(),
            mt: Some(mt.into()),
            ..<_>::default()
        }
    }

    #[test]
    fn identity_depends_on_mt_only_without_id() {
        let compute_identity = |id, mt| SegmentIdentity::from_segment(&create_segment(id, mt), 1);
        assert_eq!(compute_identity(Some("1"), "Offen"), compute_identity(Some("1"), "Öffnen"));
        assert_ne!(compute_identity(None, "Offen"), compute_identity(None, "Öffnen"));
    }

    #[test]
    fn rows_without_text_differ_by_their_features() {
        let create_row = |value| Segment { features: vec![("1".into(), value)], ..<_>::default() };
        assert_ne!(
            SegmentIdentity::from_segment(&create_row(0.5), 1),
            SegmentIdentity::from_segment(&create_row(0.6), 1)
        );
    }

    #[test]
    fn repeats_are_numbered_within_a_file() {
        let row = Feedback { segment: create_segment(None, "Offen"), ..<_>::default() };
        let read_file = || {
            let mut counter = OccurrenceCounter::default();
            [(); 2].map(|()| counter.assign_identity(&mut row.clone()))
        };
        assert_ne!(read_file()[0], read_file()[1]);
        assert_eq!(read_file(), read_file());
    }
}
