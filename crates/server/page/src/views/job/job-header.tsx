// The job's name and progress, and the segments that need the user's attention.

import type { Job } from "../../api/types.ts";
import { downloadJob } from "../../state/download.ts";
import type { JobSession } from "../../state/job-session.ts";
import {
  formatCount,
  formatLanguages,
  formatNumber,
  formatPercent,
  formatProgress,
} from "../../text/format.ts";

interface JobHeaderProps {
  session: JobSession;
  job: Job;
  isApprovalOpen: boolean;
  onToggleApproval: () => void;
}

function TaskProgress({ task, value, max }: { task: string; value: number; max: number }) {
  if (value >= max) return null;
  return (
    <label class="loading">
      {task} {formatNumber(value)} of {formatNumber(max)} <progress value={value} max={max} />
    </label>
  );
}

export function JobHeader({
  session: { store, list },
  job,
  isApprovalOpen,
  onToggleApproval,
}: JobHeaderProps) {
  const { segments, open, approved, scorable, unscored } = job.progress;
  const { counts, predictedHter } = list.totals.value;
  // The loaded segments include the edits that are not sent yet.
  const openCount = store.isLoaded.value ? counts.open : open - approved;
  const isPredictionComplete = store.isLoaded.value && unscored === 0 && predictedHter !== undefined;
  return (
    <div class="job-header">
      <div class="job-title">
        <h1>
          <bdi>{job.name}</bdi>
        </h1>
        <span class="muted">{formatLanguages(job)}</span>
      </div>
      <label class="job-progress">
        <progress value={segments - openCount} max={segments} />
        <span>
          {formatProgress(openCount, segments)}
          {isPredictionComplete && (
            <span class="muted"> · {formatPercent(predictedHter)} editing predicted</span>
          )}
        </span>
      </label>
      {store.isLoaded.value ? (
        <TaskProgress task="Scoring" value={scorable - unscored} max={scorable} />
      ) : (
        <TaskProgress task="Loading" value={store.loadedCount.value} max={segments} />
      )}
      <div class="button-row">
        <button type="button" aria-expanded={isApprovalOpen} onClick={onToggleApproval}>
          Approval…
        </button>
        <button type="button" class="primary" onClick={() => downloadJob(() => store.job.peek()!)}>
          Download
        </button>
      </div>
    </div>
  );
}

/** Points to the edits that the server did not accept after the user had moved on. */
export function ProblemBanner({ session: { store, rejections, cursor } }: { session: JobSession }) {
  const blockedEntries = [...store.pendingEntries.value.values()].filter((entry) => entry.blocker);
  const indices = [...blockedEntries.map((entry) => entry.edit.index), ...rejections.value.keys()].filter(
    (index) => index !== cursor.activeIndex.value,
  );
  const [index] = indices;
  if (index === undefined) return null;
  const problem = rejections.value.has(index) ? "is not confirmed" : "is not saved";
  return (
    <div class="callout error banner" role="alert">
      <p>
        Segment {index + 1} {problem}
        {indices.length > 1 && `, and ${formatCount(indices.length - 1, "other segment")} neither`}.
      </p>
      <button type="button" onClick={() => cursor.activateSegment(index)}>
        Go to segment {index + 1}
      </button>
    </div>
  );
}
