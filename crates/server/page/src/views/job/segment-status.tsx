// A row's status cell: the segment's state and its predicted editing effort.

import { isOffline } from "../../api/client.ts";
import type { Estimate } from "../../api/types.ts";
import { hasSendFailed } from "../../state/outbox-sender.ts";
import { isOpen } from "../../state/segment-view.ts";
import { formatPercent } from "../../text/format.ts";
import type { SegmentProps } from "./active-target.tsx";

const MEDIUM_EFFORT_HTER = 0.2;
const HIGH_EFFORT_HTER = 0.45;
const ORIGIN_LABELS = { mt: "MT", tm: "TM match", human: "Human", untranslated: "Untranslated" };

function describeStatus({ session, view }: SegmentProps): { label: string; tone: string } {
  const { segment, status, pendingEntry, isAudit } = view;
  if (pendingEntry?.blocker) {
    return { label: pendingEntry.blocker.kind === "conflict" ? "Conflict" : "Not saved", tone: "error" };
  }
  if (session.rejections.value.has(segment.index)) return { label: "Rejected", tone: "error" };
  if (pendingEntry && (isOffline.value || hasSendFailed.value)) {
    return { label: `${status === "confirmed" ? "Confirmed" : "Draft"}, not sent`, tone: "warning" };
  }
  if (status === "confirmed") {
    return pendingEntry ? { label: "Confirming…", tone: "" } : { label: "Confirmed", tone: "success" };
  }
  if (status === "approved") return { label: "Approved", tone: "success" };
  if (status === "locked") return { label: "Locked", tone: "" };
  if (status === "draft") return { label: isAudit ? "Audit, draft" : "Draft", tone: "info" };
  return isAudit ? { label: "Audit", tone: "audit" } : { label: ORIGIN_LABELS[segment.origin], tone: "" };
}

function Prediction({ estimate, firstHter }: { estimate: Estimate; firstHter: number | undefined }) {
  const hter = estimate.predicted_hter;
  // A flagged segment needs attention even if few words will change.
  const needsAttention = hter >= MEDIUM_EFFORT_HTER || Boolean(estimate.flags?.length);
  const level = hter >= HIGH_EFFORT_HTER ? "error" : needsAttention ? "warning" : "success";
  const change = Math.round(100 * hter) - Math.round(100 * (firstHter ?? hter));
  return (
    <span class="prediction">
      {change !== 0 && (
        <small aria-hidden="true" title="Change in points since the job was opened">
          {change > 0 ? "▲" : "▼"}
          {Math.abs(change)}
        </small>
      )}
      <b class={`badge ${level}`} title="Predicted editing effort">
        {formatPercent(hter)}
      </b>
      <span class="visually-hidden"> editing predicted</span>
    </span>
  );
}

export function SegmentStatus({ session, view, id }: SegmentProps & { id: string | undefined }) {
  const { label, tone } = describeStatus({ session, view });
  const { estimate, index } = view.segment;
  return (
    <div id={id} role="cell" class="status-cell">
      <span class={`status ${tone}`}>{label}</span>{" "}
      {estimate && (isOpen(view) || view.status === "approved") && (
        <Prediction estimate={estimate} firstHter={session.store.getFirstPrediction(index)} />
      )}
    </div>
  );
}
