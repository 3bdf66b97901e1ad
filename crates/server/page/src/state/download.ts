// Saves a job's file.

import { fetchFile } from "../api/routes.ts";
import type { Job } from "../api/types.ts";
import { formatCount } from "../text/format.ts";
import { runTask, showNotice } from "./notices.ts";
import { flushOutbox } from "./outbox-sender.ts";
import { getJobEntries } from "./outbox.ts";

const OBJECT_URL_LIFETIME_MS = 60_000;

export function saveBlob(blob: Blob, fileName: string): void {
  const objectUrl = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href: objectUrl, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(objectUrl), OBJECT_URL_LIFETIME_MS);
}

/** Sends the pending edits first. `getJob` returns the job as their results have left it. */
export function downloadJob(getJob: () => Job): void {
  runTask("The file was not downloaded", async () => {
    await flushOutbox();
    const job = getJob();
    saveBlob(await fetchFile(job.id), job.name);
    const blockedIndices = new Set(getJobEntries(job.id).map((entry) => entry.edit.index));
    const omittedCount = job.progress.drafts + blockedIndices.size;
    if (omittedCount === 0) return;
    const message = `The file has the confirmed translations, and omits ${formatCount(omittedCount, "draft")}.`;
    showNotice({ severity: "warning", message });
  });
}
