// The first screen: the workspace's jobs with their progress.

import { useState } from "preact/hooks";
import { deleteJob, listJobs } from "../../api/routes.ts";
import type { Job } from "../../api/types.ts";
import { downloadJob, saveBlob } from "../../state/download.ts";
import { runTask } from "../../state/notices.ts";
import { getJobEntries, outboxEntries, removeEntries } from "../../state/outbox.ts";
import { getJobUrl } from "../../state/route.ts";
import { listStoredKeys, writeStoredValue } from "../../state/storage.ts";
import { formatCount, formatLanguages, formatProgress } from "../../text/format.ts";
import { Dialog } from "../dialog.tsx";
import { useDocumentTitle, useFetchedData } from "../hooks.ts";
import { UploadForm } from "./upload-form.tsx";

const REFRESH_INTERVAL_MS = 3000;
const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function JobItem({ job, onDelete }: { job: Job; onDelete: () => void }) {
  const { segments, open, approved, drafts, unscored } = job.progress;
  const unsentCount = new Set(getJobEntries(job.id).map((entry) => entry.edit.index)).size;
  const progressDetails = [
    formatProgress(open - approved, segments),
    drafts > 0 && formatCount(drafts, "draft"),
    unsentCount > 0 && `${formatCount(unsentCount, "edit")} not sent`,
    unscored > 0 && "scoring…",
  ];
  return (
    <li>
      <div class="job-name">
        <a href={getJobUrl(job.id)}>
          <bdi>{job.name}</bdi>
        </a>
        <span class="muted">
          {[formatLanguages(job), dateFormat.format(new Date(job.updated_at))].filter(Boolean).join(" · ")}
        </span>
      </div>
      <label class="job-progress">
        <progress value={segments - open + approved} max={segments} />
        <span class="muted">{progressDetails.filter(Boolean).join(" · ")}</span>
      </label>
      <button type="button" aria-label={`Download ${job.name}`} onClick={() => downloadJob(() => job)}>
        Download
      </button>
      <button type="button" aria-label={`Delete ${job.name}`} onClick={onDelete}>
        Delete
      </button>
    </li>
  );
}

/** Offers the edits whose job is gone, or belongs to the workspace of another key. */
function OrphanedEdits() {
  const entries = outboxEntries.value.filter((entry) => entry.blocker?.kind === "unknown_job");
  if (entries.length === 0) return null;
  const saveEntries = () => {
    const text = entries.map(({ edit }) => `${edit.index + 1}\t${edit.target}\n`).join("");
    saveBlob(new Blob([text]), "unsent-edits.txt");
  };
  return (
    <div class="callout warning">
      <p>This browser holds {formatCount(entries.length, "edit")} of a job that is not in this workspace.</p>
      <button type="button" onClick={saveEntries}>
        Save as text
      </button>
      <button type="button" onClick={() => removeEntries(entries)}>
        Discard
      </button>
    </div>
  );
}

async function removeJob(job: Job): Promise<void> {
  await deleteJob(job.id);
  removeEntries(getJobEntries(job.id));
  for (const key of listStoredKeys(`job.${job.id}.`)) writeStoredValue(key, undefined);
}

export function JobList() {
  const { data: jobs, error, refresh } = useFetchedData(listJobs, REFRESH_INTERVAL_MS);
  const [jobToDelete, setJobToDelete] = useState<Job>();
  useDocumentTitle("Jobs");
  const closeDialog = (returnValue: string) => {
    setJobToDelete(undefined);
    if (returnValue === "delete")
      runTask("The job was not deleted", () => removeJob(jobToDelete!).then(refresh));
  };
  return (
    <main class="document">
      <h1>Jobs</h1>
      <UploadForm />
      <OrphanedEdits />
      {error && (
        <p class="callout error" role="alert">
          The jobs cannot be listed: {error}
        </p>
      )}
      {jobs?.length === 0 && <p class="empty-state">No jobs yet. Open a file to start post-editing.</p>}
      {Boolean(jobs?.length) && (
        <ul class="card job-list" aria-label="Jobs">
          {jobs?.map((job) => (
            <JobItem key={job.id} job={job} onDelete={() => setJobToDelete(job)} />
          ))}
        </ul>
      )}
      <footer>
        <a href="licenses.txt">Third-party licences</a>
      </footer>
      {jobToDelete && (
        <Dialog title={`Delete ${jobToDelete.name}?`} onClose={closeDialog}>
          <p>The file and its drafts are deleted for everyone. Its confirmed post-edits stay learned.</p>
          <div class="button-row">
            <button>Cancel</button>
            <button class="danger" value="delete">
              Delete job
            </button>
          </div>
        </Dialog>
      )}
    </main>
  );
}
