//! Lends idle threads to an inference call, so that a single segment uses every core.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Process-wide, like the thread pool that the calls share.
static ACTIVE_CALL_COUNT: AtomicUsize = AtomicUsize::new(0);

/// Counts an inference call as active until it is dropped.
pub(crate) struct ActiveCall(());

impl ActiveCall {
    pub fn new() -> Self {
        ACTIVE_CALL_COUNT.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for ActiveCall {
    fn drop(&mut self) {
        ACTIVE_CALL_COUNT.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The number of threads that one matrix product should use: 1 during a bulk job, whose calls
/// already occupy all threads, and during training. No result depends on it.
pub(crate) fn count_available_threads() -> usize {
    let call_count = ACTIVE_CALL_COUNT.load(Ordering::Relaxed);
    rayon::current_num_threads().checked_div(call_count).unwrap_or(1).max(1)
}
