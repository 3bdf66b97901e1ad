//! Fuzzy search among the sources of the log's post-edits.
//!
//! The index holds only hashes. Each hit is read from the log, so a post-edit that has been corrected,
//! retracted or forgotten is never returned in its old form.

use std::cmp::Reverse;

use editcast_corpus::{SentenceIndex, WordId, to_word_ids};
use editcast_engine::record::{Context, ContextField, Feedback, Segment, SegmentIdentity};
use editcast_store::Transaction;
use editcast_text::{Key, Tokenizer, compute_key};

use crate::error::Result;

const MIN_SIMILARITY: f64 = 0.5;
/// The number of exact hits, and of fuzzy ones, that a search reads from the log.
const MAX_HITS: usize = 8;
const EVENTS_PER_QUERY: u64 = 2_000;

#[derive(Default)]
pub(crate) struct MatchIndex {
    sources: SentenceIndex,
    /// The segment of each sentence of `sources`.
    identities: Vec<SegmentIdentity>,
    last_event_number: u64,
}

pub(crate) struct PostEditMatch {
    pub feedback: Feedback,
    pub similarity: f64,
}

fn compute_scope(context: &Context) -> Key {
    compute_key(&context.get(ContextField::Langs).unwrap_or_default())
}

/// Returns `None` for a source that is empty or over the size limit.
fn tokenize_source(segment: &Segment) -> Option<Vec<WordId>> {
    let tokenizer = Tokenizer { tokenized: segment.tokenized, case_sensitive: false };
    let words = to_word_ids(tokenizer.tokenize(&segment.source).ok()?.keys());
    (!words.is_empty()).then_some(words)
}

/// Whether the target languages are compatible: `pt` is with `pt-BR`, but `pt-PT` is not.
fn have_compatible_variants(first: &Context, second: &Context) -> bool {
    let languages = first.target_lang.as_ref().zip(second.target_lang.as_ref());
    languages.is_none_or(|(first, second)| {
        first.includes_variant(second) || second.includes_variant(first)
    })
}

impl MatchIndex {
    /// Adds the segments that have entered the log since the previous call.
    pub fn follow_log(&mut self, transaction: &Transaction) -> Result<()> {
        loop {
            let events = transaction.get_events_after(self.last_event_number, EVENTS_PER_QUERY)?;
            let Some(last_event) = events.last() else { return Ok(()) };
            self.last_event_number = last_event.number;
            for event in events.iter().filter(|event| event.supersedes.is_none()) {
                if let Ok(Feedback { segment, .. }) = event.decode_feedback()
                    && let Some(words) = tokenize_source(&segment)
                {
                    self.sources.add_sentence(compute_scope(&segment.context), &words);
                    self.identities.push(event.identity);
                }
            }
        }
    }

    /// Returns the current post-edit whose source is most similar to that of `segment`, other than
    /// the segment's own. Among equally similar ones, it is the most recent.
    pub fn find_nearest(
        &self,
        transaction: &Transaction,
        segment: &Segment,
        occurrence: u32,
    ) -> Result<Option<PostEditMatch>> {
        let Some(words) = tokenize_source(segment) else { return Ok(None) };
        let scope = compute_scope(&segment.context);
        let mut hits = self.sources.find_nearest(scope, &words, MAX_HITS, 0);
        hits.extend(self.sources.find_nearest(scope, &words, 0, MAX_HITS));
        let own_identity = SegmentIdentity::from_segment_without_translator(segment, occurrence);
        let mut matches = Vec::new();
        for hit in hits.iter().filter(|hit| hit.similarity >= MIN_SIMILARITY) {
            if let Some(event) =
                transaction.get_latest_event(self.identities[hit.sentence_index as usize])?
                && let Ok(feedback) = event.decode_feedback()
                && feedback.post_edit.is_some()
                && have_compatible_variants(&feedback.segment.context, &segment.context)
                && own_identity
                    != SegmentIdentity::from_segment_without_translator(
                        &feedback.segment,
                        feedback.mt_occurrence.unwrap_or(1),
                    )
            {
                matches
                    .push((event.number, PostEditMatch { feedback, similarity: hit.similarity }));
            }
        }
        matches.sort_by_key(|(event_number, _)| Reverse(*event_number));
        let matches = matches.into_iter().map(|(_, post_edit_match)| post_edit_match);
        Ok(matches.min_by(|a, b| b.similarity.total_cmp(&a.similarity)))
    }
}
