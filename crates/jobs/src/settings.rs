//! The approval settings of a job.

use editcast_engine::{ApprovalCriteria, check_predicts_hter};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{JobError, JobId, JobService, JobView, error::Result, job::Job};

/// The approval criteria of a job. Without them, nothing is approved.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct JobSettings {
    /// The number of changes so far. A request has the version that it is based on.
    pub(crate) version: u64,
    /// The highest HTER that is acceptable without post-editing.
    #[schema(minimum = 0, maximum = 0.99)]
    tolerance: Option<f64>,
    /// The highest fraction of approved segments that may exceed `tolerance`.
    #[schema(minimum = 0.001, maximum = 0.9)]
    max_risk: Option<f64>,
}

impl JobSettings {
    pub(crate) fn from_criteria(criteria: Option<ApprovalCriteria>) -> Self {
        Self {
            version: 0,
            tolerance: criteria.map(|criteria| criteria.tolerance),
            max_risk: criteria.map(|criteria| criteria.max_risk),
        }
    }
}

impl JobService {
    /// Validates `settings`, and adds the server's minimum audit fraction.
    pub(crate) fn create_criteria(
        &self,
        settings: JobSettings,
    ) -> Result<Option<ApprovalCriteria>> {
        let audit_fraction = self.policy.approval.and_then(|criteria| criteria.min_audit_fraction);
        Ok(ApprovalCriteria::new(settings.tolerance, settings.max_risk, audit_fraction)?)
    }

    /// Stores `settings`, unless the job's settings have changed to other values since their version.
    pub fn update_settings(&self, job_id: JobId, settings: JobSettings) -> Result<JobView> {
        if self.create_criteria(settings)?.is_some() {
            check_predicts_hter(&self.estimator, "approval")?;
        }
        self.write_jobs(|transaction| {
            let mut job = Job::load(transaction, job_id)?;
            let version = job.record.settings.version;
            if job.record.settings == (JobSettings { version, ..settings }) {
                return Ok(());
            }
            if settings.version != version {
                return Err(JobError::SettingsConflict { version });
            }
            job.record.settings = JobSettings { version: version + 1, ..settings };
            job.record.updated_at = Timestamp::now();
            job.save(transaction, [])
        })?;
        self.get_job(job_id)
    }
}
