// Transient messages, and announcements for screen readers.

import { signal } from "@preact/signals";

const NOTICE_DURATION_MS = 8000;

export interface Notice {
  severity: "info" | "warning" | "error";
  message: string;
  action?: { label: string; run: () => void };
}

export const notice = signal<Notice>();
export const announcement = signal("");

/** Replaces the current notice. An error stays until it is dismissed. */
export function showNotice(newNotice: Notice): void {
  notice.value = newNotice;
  if (newNotice.severity === "error") return;
  setTimeout(() => {
    if (notice.peek() === newNotice) notice.value = undefined;
  }, NOTICE_DURATION_MS);
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Starts `task`, and shows `failureMessage` with the cause if it fails. */
export function runTask(failureMessage: string, task: () => Promise<void>): void {
  task().catch((error: unknown) => {
    showNotice({ severity: "error", message: `${failureMessage}: ${getErrorMessage(error)}` });
  });
}
