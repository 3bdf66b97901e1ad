// The editing screen of one job.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Job } from "../../api/types.ts";
import { JOB_SHORTCUTS, matchesShortcut } from "../../editor/shortcuts.ts";
import { downloadJob } from "../../state/download.ts";
import { JobSession } from "../../state/job-session.ts";
import { useDocumentTitle } from "../hooks.ts";
import { ApprovalForm, ApprovalStatus } from "./approval-panel.tsx";
import { CommandBar } from "./command-bar.tsx";
import { DetailsPanel } from "./details-panel.tsx";
import { HelpDialog } from "./help-dialog.tsx";
import { JobHeader, ProblemBanner } from "./job-header.tsx";
import { ListControls } from "./list-controls.tsx";
import { SegmentTable } from "./segment-table.tsx";

type ShortcutName = keyof typeof JOB_SHORTCUTS;

function useJobShortcuts(actions: Record<ShortcutName, () => void>): void {
  useLayoutEffect(() => {
    const handleKeyDown = (event: KeyboardEvent) => {
      const names = Object.keys(actions) as ShortcutName[];
      const name = names.find((candidate) => matchesShortcut(event, JOB_SHORTCUTS[candidate].shortcuts));
      if (!name || event.isComposing || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      if (!event.repeat) actions[name]();
    };
    addEventListener("keydown", handleKeyDown);
    return () => removeEventListener("keydown", handleKeyDown);
  }, []);
}

function EmptyListMessage({ session: { list, store } }: { session: JobSession }) {
  if (list.indices.value.length > 0 || !store.isLoaded.value) return null;
  return <p class="empty-state">No segment matches this {list.searchPattern.value ? "search" : "filter"}.</p>;
}

function JobEditor({ session, job }: { session: JobSession; job: Job }) {
  const searchRef = useRef<HTMLInputElement>(null);
  const [isApprovalOpen, setApprovalOpen] = useState(false);
  const [isHelpOpen, setHelpOpen] = useState(false);
  const closeApproval = () => {
    setApprovalOpen(false);
    session.cursor.focusEditor();
  };
  useJobShortcuts({
    search: () => searchRef.current?.select(),
    focusEditor: closeApproval,
    download: () => downloadJob(() => session.store.job.peek()!),
    showHelp: () => setHelpOpen(true),
  });
  // The editor may not exist yet. It must not take the focus later from a field that the user has chosen.
  const cancelFocusRequest = (event: FocusEvent) => {
    if (event.target instanceof HTMLInputElement) session.cursor.focusRequest.value = undefined;
  };
  return (
    <main class="job-view" onFocusIn={cancelFocusRequest}>
      <JobHeader
        session={session}
        job={job}
        isApprovalOpen={isApprovalOpen}
        onToggleApproval={() => setApprovalOpen(!isApprovalOpen)}
      />
      {isApprovalOpen ? (
        <ApprovalForm session={session} settings={job.settings} onClose={closeApproval} />
      ) : (
        <ApprovalStatus session={session} settings={job.settings} />
      )}
      <ProblemBanner session={session} />
      <ListControls session={session} searchRef={searchRef} />
      <div class="job-body">
        <div class="list-pane">
          <SegmentTable session={session} />
          <EmptyListMessage session={session} />
          <CommandBar session={session} onShowHelp={() => setHelpOpen(true)} />
        </div>
        <DetailsPanel session={session} />
      </div>
      {isHelpOpen && <HelpDialog onClose={() => setHelpOpen(false)} />}
    </main>
  );
}

export function JobView({ jobId }: { jobId: string }) {
  const [session] = useState(() => new JobSession(jobId));
  const { job, isDeleted, pollError } = session.store;
  useEffect(() => session.start(), []);
  useDocumentTitle(job.value?.name ?? "Job");
  if (job.value && !isDeleted.value) return <JobEditor session={session} job={job.value} />;
  return (
    <main class="document">
      <h1>{isDeleted.value ? "This job is not in the workspace" : "Loading the job"}</h1>
      {isDeleted.value ? (
        <p>
          It may have been deleted. <a href="#jobs">Show all jobs</a>
        </p>
      ) : (
        <>
          <progress aria-label="Loading" />
          <p role="alert">{pollError.value}</p>
        </>
      )}
    </main>
  );
}
