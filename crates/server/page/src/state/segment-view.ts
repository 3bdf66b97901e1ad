// A segment as the user sees it: the stored one, with the pending edit and the job's approval applied.

import type { Finding, Segment } from "../api/types.ts";
import type { OutboxEntry } from "./outbox.ts";

export interface SegmentView {
  segment: Segment;
  /** The segment's latest edit that the server has not acknowledged. */
  pendingEntry: OutboxEntry | undefined;
  target: string;
  status: Segment["status"] | "approved";
  isAudit: boolean;
}

export function computeStatus(
  segment: Segment,
  pendingEntry: OutboxEntry | undefined,
  isApproved: boolean,
): SegmentView["status"] {
  if (!pendingEntry) return isApproved && segment.status === "open" ? "approved" : segment.status;
  const { action, target } = pendingEntry.edit;
  if (action === "confirm" && !pendingEntry.blocker) return "confirmed";
  return action === "unconfirm" && target === segment.initial ? "open" : "draft";
}

/** Whether a person still has to confirm the segment. */
export function isOpen({ status }: SegmentView): boolean {
  return status === "open" || status === "draft";
}

/** Returns the findings that were computed for the displayed target. */
export function getCurrentFindings({ segment, target, status }: SegmentView): Finding[] {
  if (status === "confirmed") return (target === segment.target && segment.target_findings) || [];
  return (target === segment.initial && segment.estimate?.findings) || [];
}

export function isFlagged(view: SegmentView): boolean {
  const { estimate, estimate_error: estimateError } = view.segment;
  if (isOpen(view)) return Boolean(estimate?.flags?.length) || estimateError !== undefined;
  return getCurrentFindings(view).some((finding) => finding.severity === "error");
}

/** Ranks flagged segments first, then the other open ones by predicted HTER, then the finished ones. */
export function computeRisk(view: SegmentView): number {
  if (!isOpen(view)) return -1;
  const hter = view.segment.estimate?.predicted_hter ?? Number(view.target === "");
  return hter + (isFlagged(view) ? 1 : 0);
}
