//! The glossary terms and the nearest earlier post-edit of the segment that is being edited.

use editcast_checks::TermOccurrence;
use editcast_engine::record::{Feedback, Segment};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    JobId, JobService,
    error::Result,
    match_index::PostEditMatch,
    segment::SegmentContent,
    segment_view::find_target_codes,
    spans::{InlineCode, JobSpan, SpanConverter},
};

/// A glossary term in the source.
#[derive(Serialize, ToSchema)]
struct TermHint {
    #[serde(flatten)]
    span: JobSpan,
    translations: Vec<String>,
}

/// A post-edit of a similar source.
#[derive(Serialize, ToSchema)]
struct MatchHint {
    source: String,
    post_edit: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    post_edit_codes: Vec<InlineCode>,
    /// 1 minus the word edit distance of the sources, relative to the longer one. At least 0.5.
    similarity: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    translator: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    job: Option<String>,
}

/// What may help to translate a segment.
#[derive(Serialize, ToSchema)]
pub struct Hints {
    terms: Vec<TermHint>,
    #[serde(rename = "match")]
    nearest_match: Option<MatchHint>,
}

impl MatchHint {
    fn new(
        PostEditMatch { feedback, similarity }: PostEditMatch,
        content: &SegmentContent,
    ) -> Self {
        let Feedback { segment, post_edit, .. } = feedback;
        let post_edit = post_edit.unwrap_or_default();
        Self {
            source: segment.source,
            post_edit_codes: find_target_codes(content, &post_edit),
            post_edit,
            similarity,
            translator: segment.context.translator,
            job: segment.context.job,
        }
    }
}

impl JobService {
    /// A source over the size limit has no terms, and its `estimate_error` says why.
    fn find_terms(&self, segment: &Segment) -> Vec<TermHint> {
        let occurrences =
            self.policy.glossary.iter().flat_map(|glossary| glossary.find_terms(segment));
        let mut converter = SpanConverter::new(&segment.source);
        let create_hint = |TermOccurrence { span, translations }| TermHint {
            span: converter.convert_range(span),
            translations: translations.into_iter().map(Into::into).collect(),
        };
        occurrences.flatten().map(create_hint).collect()
    }

    /// Returns the hints for the segment at `index`.
    pub fn get_hints(&self, job_id: JobId, index: u64) -> Result<Hints> {
        // Locking first keeps the waiting requests from holding database connections.
        let mut match_index = self.match_index.lock().expect("the index lock is not poisoned");
        self.read_job(job_id, |transaction, job| {
            let content = job.load_segment(transaction, index)?.content;
            match_index.follow_log(transaction)?;
            let nearest_match =
                match_index.find_nearest(transaction, &content.segment, content.occurrence)?;
            Ok(Hints {
                terms: self.find_terms(&content.segment),
                nearest_match: nearest_match
                    .map(|post_edit_match| MatchHint::new(post_edit_match, &content)),
            })
        })
    }
}
