//! Tenants: the open workspaces, each with its estimator and its writer thread.

mod writer;

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, MutexGuard,
        mpsc::{SyncSender, sync_channel},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use editcast_engine::{
    DEFAULT_WORKSPACE_NAME, DecisionPolicy, Error, IngestSummary, LogChange, Progress,
    SharedEstimator, StoreError, Workspace, WorkspaceAddress, WorkspaceOverrides, WorkspaceWriter,
};
use editcast_jobs::{EditResults, JobError, JobId, JobService, PreparedEdit};
use tokio::sync::{OnceCell, Semaphore, oneshot};

pub use self::writer::POLL_INTERVAL;
use self::writer::{ChangeTask, MAX_PENDING_TASKS, ReplySender, WriterLoop, WriterTask};
use crate::{
    job_scoring::ScoringQueue,
    problem::{Problem, Result, run_blocking_task},
};

/// Keeps one tenant from filling the bulk pool.
const MAX_BULK_REQUESTS_PER_TENANT: usize = 8;
const CHANGE_TIMEOUT: Duration = Duration::from_secs(30);
const TENANT_IDLE_TIMEOUT: Duration = Duration::from_secs(900);

pub struct Tenant {
    pub name: String,
    pub address: WorkspaceAddress,
    pub shared_estimator: SharedEstimator,
    pub jobs: Arc<JobService>,
    pub scoring_queue: ScoringQueue,
    pub bulk_request_permits: Arc<Semaphore>,
    task_sender: SyncSender<WriterTask>,
    writer_thread: JoinHandle<()>,
}

impl Tenant {
    fn open(
        name: &str,
        address: WorkspaceAddress,
        overrides: &WorkspaceOverrides,
        policy: DecisionPolicy,
        progress: &dyn Progress,
    ) -> Result<Arc<Self>, Error> {
        let workspace = Workspace::open(&address)?.ok_or(StoreError::NotAWorkspace)?;
        let writer =
            workspace.into_writer(overrides, progress)?.with_background_replay(address.clone());
        let shared_estimator = writer.shared_estimator().clone();
        shared_estimator.get_model().load_encoder(progress)?;
        let (task_sender, task_receiver) = sync_channel(MAX_PENDING_TASKS);
        let span = tracing::error_span!("workspace", name);
        let writer_thread = thread::spawn(move || {
            span.in_scope(|| WriterLoop::new(writer).process_tasks(&task_receiver));
        });
        Ok(Arc::new(Self {
            name: name.into(),
            jobs: Arc::new(JobService::new(address.clone(), shared_estimator.clone(), policy)),
            scoring_queue: ScoringQueue::default(),
            address,
            shared_estimator,
            bulk_request_permits: Arc::new(Semaphore::new(MAX_BULK_REQUESTS_PER_TENANT)),
            task_sender,
            writer_thread,
        }))
    }

    async fn submit_task<T>(
        &self,
        create_task: impl FnOnce(ReplySender<T>) -> WriterTask,
    ) -> Result<T> {
        let (reply_sender, reply_receiver) = oneshot::channel();
        self.task_sender
            .try_send(create_task(reply_sender))
            .map_err(|_| Problem::from_overload())?;
        reply_receiver.await.map_err(Problem::from_internal_error)?
    }

    /// Returns once `change` is durable and learned.
    pub async fn apply_change(&self, change: LogChange) -> Result<IngestSummary> {
        let reply = self
            .submit_task(|reply_sender| WriterTask::Change(ChangeTask { change, reply_sender }));
        wait_for_commit(reply).await
    }

    /// Runs `operation` on the writer thread.
    pub async fn run_on_writer<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&mut WorkspaceWriter) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let create_task = |reply_sender: ReplySender<T>| {
            WriterTask::Exclusive(Box::new(|writer| _ = reply_sender.send(operation(writer))))
        };
        self.submit_task(create_task).await
    }

    /// Returns once `edits` are durable and their post-edits are learned.
    pub async fn apply_edits(
        &self,
        job_id: JobId,
        edits: Vec<PreparedEdit>,
    ) -> Result<EditResults> {
        wait_for_commit(
            self.run_on_writer(move |writer| Ok(JobService::apply_edits(writer, job_id, edits)?)),
        )
        .await
    }

    /// Runs `operation` on the runtime's blocking threads.
    pub async fn with_jobs<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&JobService) -> Result<T, JobError> + Send + 'static,
    ) -> Result<T> {
        let jobs = self.jobs.clone();
        run_blocking_task(move || Ok(operation(&jobs)?)).await
    }
}

async fn wait_for_commit<T>(reply: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(CHANGE_TIMEOUT, reply).await.map_err(|_| {
        Problem::from_outage(format!("the database did not respond within {CHANGE_TIMEOUT:?}"))
    })?
}

struct TenantEntry {
    /// Empty while the workspace is being opened.
    cell: Arc<OnceCell<Arc<Tenant>>>,
    last_access_time: Instant,
}

impl TenantEntry {
    fn new(tenant: Option<Arc<Tenant>>) -> Self {
        Self { cell: Arc::new(OnceCell::new_with(tenant)), last_access_time: Instant::now() }
    }

    /// Drops the task sender, so that the thread saves a snapshot and exits. Returns `None` if a
    /// request still uses the tenant.
    fn into_writer_thread(self) -> Option<JoinHandle<()>> {
        let tenant = Arc::into_inner(self.cell)?.into_inner()?;
        Some(Arc::into_inner(tenant)?.writer_thread)
    }
}

pub struct TenantRegistry {
    default_address: WorkspaceAddress,
    entries_by_name: Mutex<HashMap<String, TenantEntry>>,
}

impl TenantRegistry {
    /// Opens the default workspace, whose jobs alone use `policy`.
    pub fn start(
        default_address: WorkspaceAddress,
        overrides: &WorkspaceOverrides,
        policy: DecisionPolicy,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let tenant = Tenant::open(
            DEFAULT_WORKSPACE_NAME,
            default_address.clone(),
            overrides,
            policy,
            progress,
        )?;
        let entries =
            HashMap::from([(DEFAULT_WORKSPACE_NAME.into(), TenantEntry::new(Some(tenant)))]);
        Ok(Self { default_address, entries_by_name: Mutex::new(entries) })
    }

    fn lock_entries(&self) -> MutexGuard<'_, HashMap<String, TenantEntry>> {
        self.entries_by_name.lock().expect("the registry lock is not poisoned")
    }

    pub fn count_open_tenants(&self) -> usize {
        self.lock_entries().len()
    }

    /// Returns the tenant `name`, and opens its workspace if necessary.
    pub async fn get_or_open(&self, name: &str) -> Result<Arc<Tenant>> {
        let cell = {
            let mut entries = self.lock_entries();
            let entry = entries.entry(name.into()).or_insert_with(|| TenantEntry::new(None));
            entry.last_access_time = Instant::now();
            entry.cell.clone()
        };
        if let Some(tenant) = cell.get() {
            return Ok(tenant.clone());
        }
        let address = self.default_address.resolve_sibling(name)?;
        let name = name.to_owned();
        let open_tenant = move || {
            Ok(Tenant::open(
                &name,
                address,
                &WorkspaceOverrides::default(),
                DecisionPolicy::default(),
                &(),
            )?)
        };
        // A separate task, so that opening a large workspace continues if the client disconnects.
        let open_task = tokio::spawn(async move {
            cell.get_or_try_init(|| run_blocking_task(open_tenant)).await.cloned()
        });
        open_task.await.map_err(Problem::from_internal_error)?
    }

    /// Closes the workspaces that have been idle for [`TENANT_IDLE_TIMEOUT`], except the default one.
    pub fn close_idle_tenants(&self) {
        self.close_tenants(|name, entry| {
            name != DEFAULT_WORKSPACE_NAME && entry.last_access_time.elapsed() > TENANT_IDLE_TIMEOUT
        });
    }

    pub fn close_all_tenants(&self) {
        self.close_tenants(|_, _| true);
    }

    fn close_tenants(&self, should_close: impl Fn(&str, &TenantEntry) -> bool) {
        let removed_entries =
            Vec::from_iter(self.lock_entries().extract_if(|name, entry| should_close(name, entry)));
        // All senders are dropped before the first join, so that the snapshots are saved in parallel.
        let writer_threads = Vec::from_iter(
            removed_entries.into_iter().filter_map(|(_, entry)| entry.into_writer_thread()),
        );
        for writer_thread in writer_threads {
            _ = writer_thread.join();
        }
    }
}
