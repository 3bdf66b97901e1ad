//! How the library reports on long operations over files.

use editcast_formats::SkippedCounts;
use editcast_model::Progress;

use crate::messages::list_skip_messages;

/// [`Progress`] with the events of the row pipeline. `()` ignores them all.
pub trait Reporter: Progress {
    /// The current stage has ended.
    fn finish_stage(&self) {}

    /// An input had segments that gave no row.
    fn report_skipped(&self, counts: &SkippedCounts) {
        for message in list_skip_messages(counts) {
            self.report_message(&message);
        }
    }
}

impl Reporter for () {}
