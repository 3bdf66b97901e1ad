// The edits that the server has not acknowledged. Each is stored under a key of its own, so tabs
// never overwrite each other's, and a tab that loads adopts those that closed tabs have left.

import { signal } from "@preact/signals";
import type { Edit } from "../api/types.ts";
import { listStoredKeys, readStoredValue, writeStoredValue } from "./storage.ts";

const STORAGE_PREFIX = "outbox.";

/** Why an edit is not resent. It is not stored: after a reload the server reports it again. */
export interface Blocker {
  kind: "conflict" | "unknown_job" | "invalid";
  message: string;
}

export interface OutboxEntry {
  jobId: string;
  edit: Edit;
  createdAt: number;
  blocker?: Blocker;
}

// crypto.randomUUID is unavailable over plain HTTP.
const sessionId = crypto.getRandomValues(new Uint32Array(4)).join("-");
let lastSequence = 0;

function loadEntries(): OutboxEntry[] {
  return listStoredKeys(STORAGE_PREFIX)
    .flatMap((key) => readStoredValue<OutboxEntry>(key) ?? [])
    .sort((a, b) => a.createdAt - b.createdAt || a.edit.sequence - b.edit.sequence);
}

/** Oldest first. */
export const outboxEntries = signal<readonly OutboxEntry[]>(loadEntries());

function getStorageKey({ edit }: OutboxEntry): string {
  return `${STORAGE_PREFIX}${edit.session}.${edit.sequence}`;
}

function storeEntry(entry: OutboxEntry): void {
  writeStoredValue(getStorageKey(entry), { ...entry, blocker: undefined });
}

export function getJobEntries(jobId: string): OutboxEntry[] {
  return outboxEntries.value.filter((entry) => entry.jobId === jobId);
}

export function getSegmentEntries(jobId: string, index: number): OutboxEntry[] {
  return getJobEntries(jobId).filter((entry) => entry.edit.index === index);
}

export function removeEntries(entries: readonly OutboxEntry[]): void {
  const keys = new Set(entries.map(getStorageKey));
  for (const key of keys) writeStoredValue(key, undefined);
  outboxEntries.value = outboxEntries.value.filter((entry) => !keys.has(getStorageKey(entry)));
}

export function updateEntries(
  entries: readonly OutboxEntry[],
  update: (entry: OutboxEntry) => OutboxEntry,
): void {
  const keys = new Set(entries.map(getStorageKey));
  outboxEntries.value = outboxEntries.value.map((entry) => {
    if (!keys.has(getStorageKey(entry))) return entry;
    const updatedEntry = update(entry);
    storeEntry(updatedEntry);
    return updatedEntry;
  });
}

/** Appends an edit, which replaces this tab's preceding draft of the segment. */
export function enqueueEdit(jobId: string, fields: Omit<Edit, "session" | "sequence">): void {
  const previous = getSegmentEntries(jobId, fields.index).at(-1);
  // The user has seen no version that arrived after the first of the pending edits.
  const baseVersion = previous?.edit.base_version ?? fields.base_version;
  const isPreviousInvalid = previous?.blocker?.kind === "invalid";
  const entry: OutboxEntry = {
    jobId,
    edit: { ...fields, base_version: baseVersion, session: sessionId, sequence: ++lastSequence },
    createdAt: Date.now(),
    blocker: isPreviousInvalid ? undefined : previous?.blocker,
  };
  storeEntry(entry);
  outboxEntries.value = [...outboxEntries.value, entry];
  if (isPreviousInvalid || (previous?.edit.action === "draft" && previous.edit.session === sessionId)) {
    removeEntries([previous]);
  }
}
