//! Prints notes and progress bars on standard error.

use std::{
    io::{self, Write},
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant},
};

use editcast_engine::{
    Progress, Reporter,
    formats::SkippedCounts,
    messages::{format_ignored_counts, format_skip_counts},
};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{advice::format_skip_advice, render::sanitize_text};

/// A stage that ends sooner shows no progress bar.
const PROGRESS_BAR_DELAY: Duration = Duration::from_millis(500);
const SPINNER_TICK_INTERVAL: Duration = Duration::from_millis(500);

/// The command line's [`Reporter`]. It shows the progress of one stage at a time, on terminals only.
#[derive(Default)]
pub struct Status {
    current_stage: Mutex<Option<ProgressStage>>,
}

struct ProgressStage {
    name: String,
    /// 0 if it is unknown.
    step_count: u64,
    completed_step_count: u64,
    start_time: Instant,
    progress_bar: Option<ProgressBar>,
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if the stream is closed.
pub fn print_to_stderr(message: &str) {
    _ = writeln!(io::stderr(), "{}", sanitize_text(message));
}

impl Status {
    fn lock_stage(&self) -> MutexGuard<'_, Option<ProgressStage>> {
        self.current_stage.lock().expect("the progress mutex is not poisoned")
    }
}

impl ProgressStage {
    fn create_progress_bar(&self) -> ProgressBar {
        let template = match self.step_count {
            0 => "{msg} {spinner} {elapsed}",
            _ => "{msg} {bar:30} {percent}%, {eta} left",
        };
        ProgressBar::new(self.step_count)
            .with_style(ProgressStyle::with_template(template).expect("the templates are valid"))
            .with_message(self.name.clone())
            .with_elapsed(self.start_time.elapsed())
            .with_position(self.completed_step_count)
            .with_finish(ProgressFinish::AndClear)
    }
}

impl Progress for Status {
    fn start_stage(&self, name: &str, step_count: u64) {
        *self.lock_stage() = Some(ProgressStage {
            name: name.into(),
            step_count,
            completed_step_count: 0,
            start_time: Instant::now(),
            progress_bar: None,
        });
    }

    fn start_indeterminate_stage(&self, name: &str) {
        self.start_stage(name, 0);
        if let Some(stage) = self.lock_stage().as_mut() {
            let progress_bar = stage.create_progress_bar();
            progress_bar.enable_steady_tick(SPINNER_TICK_INTERVAL);
            stage.progress_bar = Some(progress_bar);
        }
    }

    fn advance(&self, step_count: u64) {
        if let Some(stage) = self.lock_stage().as_mut() {
            stage.completed_step_count += step_count;
            if let Some(progress_bar) = &stage.progress_bar {
                progress_bar.set_position(stage.completed_step_count);
            } else if stage.start_time.elapsed() > PROGRESS_BAR_DELAY {
                stage.progress_bar = Some(stage.create_progress_bar());
            }
        }
    }

    fn report_message(&self, message: &str) {
        let print_note = || print_to_stderr(&format!("note: {message}"));
        match self.lock_stage().as_ref().and_then(|stage| stage.progress_bar.as_ref()) {
            Some(progress_bar) => progress_bar.suspend(print_note),
            None => print_note(),
        }
    }
}

impl Reporter for Status {
    fn finish_stage(&self) {
        *self.lock_stage() = None;
    }

    fn report_skipped(&self, counts: &SkippedCounts) {
        if let Some(message) = format_ignored_counts(counts) {
            self.report_message(&message);
        }
        if !counts.counts_by_reason.is_empty() {
            let message = format_skip_counts(&counts.counts_by_reason);
            self.report_message(&(message + &format_skip_advice(&counts.counts_by_reason)));
        }
    }
}
