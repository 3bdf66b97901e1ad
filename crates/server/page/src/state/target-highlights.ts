// The error spans of a target.

import { type Highlight, highlightFindings, mapHighlights } from "../text/highlights.ts";
import type { JobSession } from "./job-session.ts";
import { getCurrentFindings, type SegmentView } from "./segment-view.ts";

/** Returns the spans of the last check if that is of `target`, and else the MT's spans that are unedited. */
export function getTargetHighlights(
  session: JobSession,
  view: SegmentView,
  target = view.target,
): Highlight[] {
  const { segment, status } = view;
  const rejection = session.rejections.value.get(segment.index);
  if (rejection?.segment.target === target) return highlightFindings(rejection.findings ?? [], "mt_span");
  if (status === "confirmed") {
    return mapHighlights(highlightFindings(getCurrentFindings(view), "mt_span"), view.target, target);
  }
  const highlights = (segment.estimate?.errors ?? []).map(({ start, end, severity, message }) => ({
    start,
    end,
    kind: severity,
    title: `${severity === "major" ? "Major" : "Minor"}: ${message}`,
  }));
  return mapHighlights(highlights, segment.initial, target);
}
