//! Progress reporting and cancellation for long-running operations.

/// Receives progress events. Every method does nothing by default, and `()` ignores all events.
pub trait Progress: Sync {
    /// Starts a stage of `step_count` steps.
    fn start_stage(&self, _stage: &str, _step_count: u64) {}

    /// Starts a stage whose number of steps is unknown.
    fn start_indeterminate_stage(&self, _stage: &str) {}

    /// Reports that `step_count` more steps are complete.
    fn advance(&self, _step_count: u64) {}

    /// Whether the user has cancelled the operation. It is polled periodically, and a cancelled
    /// operation stores nothing.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Reports a notice or warning for the user. It never contains the user's text.
    fn report_message(&self, _message: &str) {}
}

impl Progress for () {}
