// Sends the outbox to the server, and retries until every edit has a result.

import { batch, signal } from "@preact/signals";
import { isUnknownJobError, RequestError } from "../api/client.ts";
import { sendEdits } from "../api/routes.ts";
import type { Edit, EditResult, Job } from "../api/types.ts";
import { getErrorMessage, showNotice } from "./notices.ts";
import {
  type Blocker,
  getJobEntries,
  getSegmentEntries,
  type OutboxEntry,
  outboxEntries,
  removeEntries,
  updateEntries,
} from "./outbox.ts";

const MAX_BATCH_SIZE = 50;
const RETRY_DELAY_MS = 2000;
const INVALID_INPUT_STATUSES = [400, 409, 413, 422];

export interface EditResponse {
  job: Job;
  edit: Edit;
  result: EditResult;
}

/** The listener of the open job, by job id. */
export const responseListeners = new Map<string, (response: EditResponse) => void>();

/** Whether the last attempt to send failed. */
export const hasSendFailed = signal(false);

let runningFlush: Promise<void> | undefined;
let flushTimer: number | undefined;

/** Selects the oldest edit of each segment of one job. Later ones need that edit's result first. */
function selectBatch(): OutboxEntry[] {
  const sendableEntries = outboxEntries.peek().filter((entry) => !entry.blocker);
  const jobEntries = sendableEntries.filter((entry) => entry.jobId === sendableEntries[0]?.jobId);
  const entriesBySegment = Map.groupBy(jobEntries, (entry) => entry.edit.index);
  return [...entriesBySegment.values()].slice(0, MAX_BATCH_SIZE).flatMap((entries) => entries.slice(0, 1));
}

function blockEntries(entries: OutboxEntry[], blocker: Blocker): void {
  updateEntries(entries, (entry) => ({ ...entry, blocker }));
}

/** Whether the stored segment already is what `edit` would make it. */
function isRedundant(edit: Edit, { segment }: EditResult): boolean {
  return segment.target === edit.target && (segment.status === "confirmed") === (edit.action === "confirm");
}

function applyResult(entry: OutboxEntry, result: EditResult): void {
  const { jobId, edit } = entry;
  if (result.outcome === "conflict" && !isRedundant(edit, result)) {
    blockEntries(getSegmentEntries(jobId, edit.index), { kind: "conflict", message: result.message ?? "" });
    return;
  }
  removeEntries([entry]);
  // A resent edit can be answered with a later text, which the remaining edits must conflict with.
  if (result.segment.target !== edit.target) return;
  updateEntries(getSegmentEntries(jobId, edit.index), (laterEntry) => ({
    ...laterEntry,
    edit: { ...laterEntry.edit, base_version: result.segment.version },
  }));
}

function reportResponse(response: EditResponse): void {
  const { job, edit, result } = response;
  const listener = responseListeners.get(job.id);
  if (listener) {
    listener(response);
  } else if (result.outcome === "rejected") {
    const message = `Segment ${edit.index + 1} of ${job.name}. ${result.message ?? ""}`;
    showNotice({ severity: "error", message });
  }
}

/** Throws if the batch should be sent again later. */
async function sendBatch(jobId: string, entries: OutboxEntry[]): Promise<void> {
  try {
    const edits = entries.map((entry) => entry.edit);
    const { job, results } = await sendEdits(jobId, edits);
    batch(() => {
      for (const [position, entry] of entries.entries()) {
        const result = results[position]!;
        applyResult(entry, result);
        reportResponse({ job, edit: entry.edit, result });
      }
    });
  } catch (error) {
    const message = getErrorMessage(error);
    if (isUnknownJobError(error)) {
      blockEntries(getJobEntries(jobId), { kind: "unknown_job", message });
    } else if (error instanceof RequestError && INVALID_INPUT_STATUSES.includes(error.status)) {
      const { row } = error.problem;
      for (const entry of row == null ? entries : entries.slice(row, row + 1)) {
        const isSuperseded = getSegmentEntries(jobId, entry.edit.index).length > 1;
        if (isSuperseded) removeEntries([entry]);
        else blockEntries([entry], { kind: "invalid", message });
      }
    } else {
      throw error;
    }
  }
}

async function sendAllBatches(): Promise<void> {
  try {
    for (let entries = selectBatch(); entries[0]; entries = selectBatch()) {
      await sendBatch(entries[0].jobId, entries);
    }
    hasSendFailed.value = false;
  } catch (error) {
    hasSendFailed.value = true;
    scheduleFlush(RETRY_DELAY_MS);
    throw error;
  }
}

/** Sends every edit that is not blocked. If that fails, it rejects and a retry is scheduled. */
export function flushOutbox(): Promise<void> {
  runningFlush ??= sendAllBatches().finally(() => (runningFlush = undefined));
  return runningFlush;
}

/** Replaces the scheduled flush by one after `delayMs`. */
export function scheduleFlush(delayMs: number): void {
  clearTimeout(flushTimer);
  // The save status shows the failure, and the flush retries itself.
  flushTimer = window.setTimeout(() => void flushOutbox().catch(() => undefined), delayMs);
}
