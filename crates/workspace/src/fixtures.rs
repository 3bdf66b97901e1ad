//! Inputs that the unit tests of this crate share.

use editcast_model::ValidatedFeedback;
use editcast_record::{Feedback, Segment};

use crate::LogChange;

/// Returns feedback with `post_edit`, always for the same segment.
pub fn create_feedback(post_edit: &str) -> Feedback {
    let segment = Segment {
        id: Some("1".into()),
        source: "Open the lid.".into(),
        mt: Some("Offen das Augenlid.".into()),
        ..Segment::default()
    };
    Feedback { segment, post_edit: Some(post_edit.into()), ..Feedback::default() }
}

pub fn create_learn_change(rows: impl IntoIterator<Item = Feedback>) -> LogChange {
    LogChange::Learn(rows.into_iter().map(|row| ValidatedFeedback::new(row).unwrap()).collect())
}
