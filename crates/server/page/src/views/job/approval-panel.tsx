// The approval flow: set the limits, post-edit the audit sample, and see the rest released.

import { useEffect, useRef, useState } from "preact/hooks";
import { saveSettings } from "../../api/routes.ts";
import type { ApprovalSettings } from "../../api/types.ts";
import type { JobSession } from "../../state/job-session.ts";
import { getErrorMessage } from "../../state/notices.ts";
import type { FilterName } from "../../state/job-totals.ts";
import { formatCount, formatNumber, parsePercent } from "../../text/format.ts";

const LIMIT_FIELDS = [
  { name: "tolerance", label: "Tolerance", min: 0, max: 0.99, suggestion: 0.05 },
  { name: "max_risk", label: "Risk", min: 0.001, max: 0.9, suggestion: 0.1 },
] as const;

/** Replaces the server's message, whose count lags behind the user's confirmations. */
const AUDIT_INSTRUCTION = "Confirm each one, edited or not. A further sample can follow.";

type Limits = Omit<ApprovalSettings, "version">;

function convertToPercent(fraction: number): number {
  return Number((100 * fraction).toPrecision(10));
}

/** Throws if a field is not a percentage in its range. */
function parseLimits(form: HTMLFormElement): Limits {
  const formData = new FormData(form);
  const limits: Limits = { tolerance: null, max_risk: null };
  for (const { name, label, min, max } of LIMIT_FIELDS) {
    const fraction = parsePercent(formData.get(name) as string);
    if (fraction === undefined || fraction < min || fraction > max) {
      throw new RangeError(
        `${label} must be a percentage from ${convertToPercent(min)} to ${convertToPercent(max)}.`,
      );
    }
    limits[name] = fraction;
  }
  return limits;
}

interface ApprovalProps {
  session: JobSession;
  settings: ApprovalSettings;
}

export function ApprovalForm({ session, settings, onClose }: ApprovalProps & { onClose: () => void }) {
  const formRef = useRef<HTMLFormElement>(null);
  // The version whose values the fields show, so that a concurrent change is a conflict.
  const [version, setVersion] = useState(settings.version);
  const [error, setError] = useState("");
  useEffect(() => formRef.current?.querySelector("input")?.select(), []);

  const saveLimits = async (getLimits: () => Limits) => {
    try {
      const limits = getLimits();
      session.store.mergeUpdate(await saveSettings(session.store.jobId, { ...limits, version }));
      session.list.setOptions({ filter: limits.tolerance === null ? "all" : "audit", search: "" });
      onClose();
    } catch (cause) {
      setError(getErrorMessage(cause));
      setVersion(session.store.job.peek()!.settings.version);
    }
  };
  const submitLimits = (event: Event) => {
    event.preventDefault();
    void saveLimits(() => parseLimits(formRef.current!));
  };

  return (
    <form ref={formRef} class="approval" aria-label="Approval settings" onSubmit={submitLimits}>
      <p class="approval-explanation">
        You post-edit a random sample. If it is good enough, other segments are approved without editing.{" "}
        <b>Tolerance</b> is the editing that a segment may still need, and <b>risk</b> the share of approved
        segments that may need more.
      </p>
      {LIMIT_FIELDS.map(({ name, label, suggestion }) => (
        <label key={name}>
          {label}{" "}
          <input
            name={name}
            inputMode="decimal"
            autocomplete="off"
            defaultValue={String(convertToPercent(settings[name] ?? suggestion))}
          />{" "}
          %
        </label>
      ))}
      <button class="primary">{settings.tolerance === null ? "Start the audit" : "Apply"}</button>
      {settings.tolerance !== null && (
        <button type="button" onClick={() => void saveLimits(() => ({ tolerance: null, max_risk: null }))}>
          Turn approval off
        </button>
      )}
      <button type="button" onClick={onClose}>
        Cancel
      </button>
      {error && (
        <p class="callout error" role="alert">
          {error}
        </p>
      )}
    </form>
  );
}

export function ApprovalStatus({ session: { store, list, cursor }, settings }: ApprovalProps) {
  const approval = store.approval.value;
  if (!approval || settings.tolerance === null || settings.max_risk === null) return null;
  const { state, message, audited } = approval;
  const { audit: auditCount, approved: approvedCount } = list.totals.value.counts;
  const headlines = {
    off: "",
    scoring: "Waiting for the scores",
    auditing: `Audit: ${formatNumber(auditCount)} left to post-edit`,
    released: `${formatCount(approvedCount, "segment")} approved`,
    failed: "Nothing is approved",
    too_few: "Nothing is approved",
  };
  const nextFilter: FilterName = state === "auditing" || state === "scoring" ? "audit" : "open";
  const showFilter = (filter: FilterName) => {
    list.setOptions({ filter, search: "" });
    cursor.moveToFirstOpen();
    cursor.focusEditor();
  };
  return (
    <section class={`approval ${state}`} aria-label="Approval">
      <p role="status">
        <b>{headlines[state]}.</b> {state === "auditing" ? AUDIT_INSTRUCTION : message}
      </p>
      {state === "auditing" && <progress aria-label="Audit" value={audited} max={audited + auditCount} />}
      <span class="muted">
        Tolerance {convertToPercent(settings.tolerance)}%, risk {convertToPercent(settings.max_risk)}%
      </span>
      {list.options.value.filter !== nextFilter && (
        <button type="button" onClick={() => showFilter(nextFilter)}>
          {nextFilter === "audit" ? "Show the audit sample" : "Show what is left"}
        </button>
      )}
    </section>
  );
}
