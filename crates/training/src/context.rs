//! The mutable state of a training run: time budget, progress messages, reports and cancellation.

use std::time::{Duration, Instant};

use editcast_model::Progress;

use crate::{TrainingError, TrainingReport};

/// Returns [`TrainingError::Cancelled`] if the caller has requested cancellation.
pub(crate) fn check_cancelled(progress: &dyn Progress) -> Result<(), TrainingError> {
    if progress.is_cancelled() { Err(TrainingError::Cancelled) } else { Ok(()) }
}

pub(crate) struct TrainingContext<'a> {
    pub progress: &'a dyn Progress,
    /// The current language pair, which prefixes stage names.
    pub language_pair: String,
    deadline: Option<Instant>,
    remaining_search_count: u32,
    reported_notes: Vec<String>,
    pub reports: Vec<TrainingReport>,
}

impl<'a> TrainingContext<'a> {
    /// Divides `time_limit_seconds`, measured from `start_time`, among `search_count` searches.
    pub fn new(
        progress: &'a dyn Progress,
        start_time: Instant,
        time_limit_seconds: Option<f64>,
        search_count: usize,
    ) -> Self {
        let time_limit = time_limit_seconds.map(Duration::from_secs_f64);
        Self {
            progress,
            language_pair: String::new(),
            deadline: time_limit.map(|time_limit| start_time + time_limit),
            remaining_search_count: search_count as u32,
            reported_notes: Vec::new(),
            reports: Vec::new(),
        }
    }

    /// Reports the start of `stage`, or fails if the run is cancelled.
    pub fn start_stage(&self, stage: &str) -> Result<(), TrainingError> {
        check_cancelled(self.progress)?;
        let separator = if self.language_pair.is_empty() { "" } else { ": " };
        self.progress
            .start_indeterminate_stage(&format!("{}{separator}{stage}", self.language_pair));
        Ok(())
    }

    pub fn report_note_once(&mut self, note: &str) {
        if !self.reported_notes.iter().any(|reported_note| reported_note == note) {
            self.progress.report_message(note);
            self.reported_notes.push(note.into());
        }
    }

    /// Returns the next search's deadline: the remaining time is split equally among the remaining
    /// searches.
    pub fn allocate_search_deadline(&mut self) -> Option<Instant> {
        let now = Instant::now();
        let search_count = self.remaining_search_count.max(1);
        self.remaining_search_count = search_count - 1;
        self.deadline.map(|deadline| now + deadline.saturating_duration_since(now) / search_count)
    }
}
