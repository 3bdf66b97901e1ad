//! A workspace that stays open while a program alternates between scoring and learning.

use std::mem;

use editcast_formats::{InputSchema, Row};
use editcast_model::Progress;
use editcast_store::WorkspaceAddress;
use editcast_workspace::{
    IngestSummary, SharedEstimator, Workspace, WorkspaceOverrides, WorkspaceWriter,
};

use crate::{
    Error, FeedbackParser, InputError, LabelSelection, Result, RowHandle, RowSource, map_rows,
};

/// Where a [`Session`] stores feedback.
enum SessionStorage {
    /// In a temporary workspace, which is deleted with the session.
    Temporary,
    /// The workspace at this address does not exist yet. An empty temporary one is used until it does.
    Pending(WorkspaceAddress),
    /// In the workspace that the user named.
    Persistent,
}

/// An open workspace with its online state in memory, which includes what other processes learn.
///
/// Only [`Session::learn_rows`] creates the workspace, so scoring with a mistyped path leaves no file.
pub struct Session {
    writer: WorkspaceWriter,
    overrides: WorkspaceOverrides,
    storage: SessionStorage,
    has_reported_missing_workspace: bool,
}

fn load_writer(
    workspace: Workspace,
    overrides: &WorkspaceOverrides,
    progress: &dyn Progress,
) -> Result<WorkspaceWriter> {
    let writer = workspace.into_writer(overrides, progress)?;
    writer.shared_estimator().get_model().load_encoder(progress)?;
    Ok(writer)
}

impl Session {
    /// Opens the workspace at `address`, which need not exist, and loads its model and encoder.
    /// Without an `address`, the workspace is temporary.
    pub fn open(
        address: Option<WorkspaceAddress>,
        overrides: WorkspaceOverrides,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (workspace, storage) = match address {
            None => (Workspace::create_temporary()?, SessionStorage::Temporary),
            Some(address) => match Workspace::open(&address)? {
                Some(workspace) => (workspace, SessionStorage::Persistent),
                None => (Workspace::create_temporary()?, SessionStorage::Pending(address)),
            },
        };
        let writer = load_writer(workspace, &overrides, progress)?;
        Ok(Self { writer, overrides, storage, has_reported_missing_workspace: false })
    }

    /// Reports that the workspace does not exist yet, at most once per session.
    pub fn report_missing_workspace(&mut self, progress: &dyn Progress) {
        if self.is_pending() && !self.has_reported_missing_workspace {
            self.has_reported_missing_workspace = true;
            progress.report_message(
                "the workspace does not exist yet, so the predictions are from the model alone",
            );
        }
    }

    /// The fast path of [`Session::load_estimator`]. Returns `None` if that method is needed,
    /// because the log must be replayed or the workspace may have to be loaded.
    pub fn poll_estimator(&mut self) -> Result<Option<SharedEstimator>> {
        self.writer.follow_log()?;
        let is_current = !self.is_pending() && !self.writer.needs_catch_up();
        Ok(is_current.then(|| self.writer.shared_estimator().clone()))
    }

    /// Returns the estimator after it has learned all events in the log. See
    /// [`WorkspaceWriter::catch_up`] for when its state is exact.
    pub fn load_estimator(&mut self, progress: &dyn Progress) -> Result<SharedEstimator> {
        self.attach_existing_workspace(progress)?;
        self.writer.follow_log()?;
        self.writer.catch_up(progress)?;
        Ok(self.writer.shared_estimator().clone())
    }

    /// Learns all of `rows` or none. `schema` normalizes them, and each of `labels` must occur in one.
    ///
    /// The replay of the log is deferred, so that a series of calls costs one replay.
    pub fn learn_rows(
        &mut self,
        rows: Vec<Row>,
        mut schema: InputSchema,
        labels: &LabelSelection,
        progress: &dyn Progress,
    ) -> Result<IngestSummary> {
        // An existing workspace determines the model, and so the label columns.
        self.attach_existing_workspace(progress)?;
        if let Some(client) = &self.overrides.client {
            schema.defaults.push(("client".into(), client.clone()));
        }
        let model = self.writer.shared_estimator().get_model();
        let parser = FeedbackParser::new(schema, labels, &model);
        let feedback_rows = map_rows(rows, progress, |row| {
            parser.validate_row(&parser.schema().normalize_row(row)?)
        })?;
        parser.check_labels(&feedback_rows)?;

        if let SessionStorage::Pending(address) = &self.storage {
            self.attach_workspace(Workspace::open_or_create(address)?, progress)?;
        }
        let summary = self.writer.learn_rows(feedback_rows, progress)?;
        self.writer.save_snapshot(false)?;
        Ok(summary)
    }

    /// As [`Session::learn_rows`], for the rows of `source`. The summary includes the segments that
    /// its reader skipped. It is an error if that leaves none.
    pub fn learn_source(
        &mut self,
        source: &RowSource,
        labels: &LabelSelection,
    ) -> Result<IngestSummary> {
        let mut rows = Vec::new();
        let push_row = |_: RowHandle, row| {
            rows.push(row);
            Ok::<_, Error>(())
        };
        source.stream("reading", |_, row| Ok(row), push_row)?;
        let mut ignored_counts = source.take_skipped_counts();
        let skipped_counts = mem::take(&mut ignored_counts.counts_by_reason);
        source.reporter.report_skipped(&ignored_counts);
        if rows.is_empty() {
            return Err(InputError::NothingToLearn { skipped_counts }.into());
        }
        let schema = InputSchema { tokenized: source.schema.tokenized, ..InputSchema::default() };
        let mut summary = self.learn_rows(rows, schema, labels, source.reporter)?;
        for (reason, count) in skipped_counts {
            *summary.skipped_counts.entry(reason).or_default() += count;
        }
        Ok(summary)
    }

    /// Copies the log to a new or empty workspace at `destination`. See [`Workspace::copy_to`].
    pub fn copy_to(
        &mut self,
        destination: &WorkspaceAddress,
        progress: &dyn Progress,
    ) -> Result<u64> {
        self.attach_existing_workspace(progress)?;
        Ok(self.writer.copy_to(&Workspace::open_or_create(destination)?)?)
    }

    /// Saves a snapshot of the online state, so that the next process need not replay the log, and
    /// releases the workspace. Dropping a session instead loses no feedback.
    pub fn close(mut self) -> Result<()> {
        if matches!(self.storage, SessionStorage::Persistent) {
            self.writer.save_snapshot(true)?;
        }
        Ok(())
    }

    fn is_pending(&self) -> bool {
        matches!(self.storage, SessionStorage::Pending(_))
    }

    /// Switches to the pending workspace if another process has created it.
    fn attach_existing_workspace(&mut self, progress: &dyn Progress) -> Result<()> {
        if let SessionStorage::Pending(address) = &self.storage
            && let Some(workspace) = Workspace::open(address)?
        {
            self.attach_workspace(workspace, progress)?;
        }
        Ok(())
    }

    fn attach_workspace(&mut self, workspace: Workspace, progress: &dyn Progress) -> Result<()> {
        self.writer = load_writer(workspace, &self.overrides, progress)?;
        self.storage = SessionStorage::Persistent;
        Ok(())
    }
}
