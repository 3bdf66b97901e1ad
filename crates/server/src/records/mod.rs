//! Segments and estimates in requests and responses.
//!
//! Both are open records: unknown fields pass through. So they are read and written as [`Row`]s,
//! and their OpenAPI schemas are built from the field lists of those.

mod estimate;
mod property;
mod segment;

use editcast_engine::{
    ScoringInput,
    formats::{InputSchema, Row},
    record::Segment,
};
use editcast_text::{MAX_WORDS, Tokenizer};

pub use self::{
    estimate::{EstimateJson, EstimatesResponse},
    segment::SegmentsRequest,
};
use crate::problem::{Problem, Result};

/// A normalized row with the input of the scorer.
pub struct ParsedRow {
    pub row: Row,
    pub input: ScoringInput,
}

impl ParsedRow {
    pub fn new(row: Row) -> Result<Self> {
        let input = ScoringInput::from_row(&row, &InputSchema::default())?;
        check_text_sizes(&input.segment, None)?;
        Ok(Self { row, input })
    }
}

/// Rejects an oversized text before the model runs, with status 413 and the name of its field.
pub fn check_text_sizes(segment: &Segment, post_edit: Option<&String>) -> Result<()> {
    let tokenizer = Tokenizer { tokenized: segment.tokenized, case_sensitive: false };
    for (field, text) in
        [("source", Some(&segment.source)), ("mt", segment.mt.as_ref()), ("post_edit", post_edit)]
    {
        // A word has at least one byte, so a shorter text needs no tokenization.
        if let Some(text) = text
            && text.len() > MAX_WORDS
            && let Err(error) = tokenizer.tokenize(text)
        {
            return Err(Problem::from_size_limit(format!("`{field}`: {error}")));
        }
    }
    Ok(())
}
