//! The in-memory state of a workspace, which many threads read while one [`crate::WorkspaceWriter`]
//! updates it.

use std::sync::{Arc, RwLock, RwLockWriteGuard};

use editcast_model::Model;
use editcast_online::{ApprovalScope, PendingAudits};

use crate::WorkspaceView;

/// A request with more segments is audited as a complete job.
const MAX_STREAM_SEGMENTS: usize = 10;

/// A handle to the current [`WorkspaceView`]. Clones share the same view.
#[derive(Clone)]
pub struct SharedEstimator {
    view: Arc<RwLock<WorkspaceView>>,
    pending_audits: Arc<PendingAudits>,
}

impl SharedEstimator {
    /// Creates a handle to `view`, without pending audits.
    pub fn new(view: WorkspaceView) -> Self {
        Self { view: Arc::new(RwLock::new(view)), pending_audits: Arc::default() }
    }

    /// Calls `read_view` under the read lock. Learning blocks until it returns, so run the model
    /// outside it.
    pub fn with_view<T>(&self, read_view: impl FnOnce(&WorkspaceView) -> T) -> T {
        read_view(&self.view.read().expect("the view lock is not poisoned"))
    }

    pub(super) fn lock_for_update(&self) -> RwLockWriteGuard<'_, WorkspaceView> {
        self.view.write().expect("the view lock is not poisoned")
    }

    /// Returns the current model. A later call may return another one, after a rebuild.
    pub fn get_model(&self) -> Model {
        self.with_view(|view| view.estimator.model.clone())
    }

    /// Returns the streaming approval scope for a request of `segment_count` segments, or `None` if
    /// the request is large enough to be a complete job.
    pub fn get_stream_scope(&self, segment_count: usize) -> Option<ApprovalScope> {
        (segment_count <= MAX_STREAM_SEGMENTS)
            .then(|| ApprovalScope::NamedStreams(self.pending_audits.clone()))
    }
}
