// The learning view's answers, as sentences.

import type { ComparedGroup, Comparison, MetricsWindow } from "../../api/types.ts";
import { formatCount, formatNumber, formatPoints } from "../../text/format.ts";

/** Errors that differ by less are displayed as equal. */
const MIN_DIFFERENCE = 0.0005;
const MIN_RELIABLE_POST_EDITS = 30;
const MAX_DESCRIBED_GROUPS = 5;

export function describeAccuracy(total: MetricsWindow): string[] {
  const { post_edits: postEditCount, mae, model_mae: modelMae, baseline_mae: baselineMae } = total;
  const gain = baselineMae - mae;
  const verdict =
    Math.abs(gain) < MIN_DIFFERENCE
      ? "as accurate as the baseline"
      : `${formatPoints(Math.abs(gain))} points ${gain > 0 ? "better" : "worse"} than the baseline`;
  const sentences = [
    `On ${formatCount(postEditCount, "post-edit")}, the predictions were off by ${formatPoints(mae)} HTER points on average.`,
    `The baseline, which predicts the mean of the earlier post-edits, was off by ${formatPoints(baselineMae)}, so the predictions are ${verdict}.`,
    `Without learning, they would have been off by ${formatPoints(modelMae)}.`,
  ];
  if (postEditCount < MIN_RELIABLE_POST_EDITS) {
    sentences.push(
      `With fewer than ${MIN_RELIABLE_POST_EDITS} post-edits, these figures can still change a lot.`,
    );
  }
  return sentences;
}

/** The isolates keep a right-to-left name from reordering the numbers next to it. */
function formatName({ name }: ComparedGroup): string {
  return `\u2068${name}\u2069`;
}

function describeDifference(field: Comparison["field"], best: ComparedGroup, other: ComparedGroup): string {
  const points = `${formatPoints(other.difference)} HTER points`;
  const advantage = field === "translator" ? `edits ${points} less` : `needs ${points} less editing`;
  const interval = `95% interval ${formatPoints(other.low)} to ${formatPoints(other.high)}`;
  const means = `${formatPoints(best.hter)}% against ${formatPoints(other.hter)}%`;
  const counts = `${formatNumber(best.post_edits)} and ${formatNumber(other.post_edits)} post-edits`;
  const verdict =
    other.low > 0
      ? `${formatName(best)} ${advantage} than ${formatName(other)}`
      : `${formatName(best)} and ${formatName(other)} cannot be told apart yet. They differ by ${points}`;
  return `${verdict} (${interval}): ${means}, on ${counts}.`;
}

/** Compares the group with the least editing to the next one, and to those with clearly more. */
export function describeComparison({ field, groups: [best, next, ...others] }: Comparison): string[] {
  if (!best || !next) return [];
  const distinctGroups = others.filter((group) => group.low > 0);
  const describedGroups = [next, ...distinctGroups].slice(0, MAX_DESCRIBED_GROUPS);
  const sentences = describedGroups.map((group) => describeDifference(field, best, group));
  const tiedCount = others.length - distinctGroups.length;
  if (tiedCount > 0)
    sentences.push(`${formatCount(tiedCount, "other")} cannot be told apart from ${formatName(best)} yet.`);
  return sentences;
}
