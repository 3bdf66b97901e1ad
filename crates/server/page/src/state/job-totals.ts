// The filters, and the sums over a job's segments.

import { isFlagged, isOpen, type SegmentView } from "./segment-view.ts";

export const FILTERS = {
  all: { label: "All", matches: () => true },
  open: { label: "Open", matches: isOpen },
  flagged: { label: "Flagged", matches: isFlagged },
  audit: { label: "Audit", matches: (view) => view.isAudit },
  approved: { label: "Approved", matches: (view) => view.status === "approved" },
} satisfies Record<string, { label: string; matches: (view: SegmentView) => boolean }>;

export type FilterName = keyof typeof FILTERS;
export const FILTER_NAMES = Object.keys(FILTERS) as FilterName[];

export interface JobTotals {
  /** The number of segments that each filter matches. */
  counts: Record<FilterName, number>;
  /** The mean over the open segments' words. */
  predictedHter: number | undefined;
}

/** Counts only the views that changed since the last update, since one runs for each confirmation. */
export class TotalsAccumulator {
  readonly #countedViews: SegmentView[] = [];
  readonly #counts = { all: 0, open: 0, flagged: 0, audit: 0, approved: 0 };
  #wordCount = 0;
  #editCount = 0;

  updateTotals(views: SegmentView[]): JobTotals {
    for (let index = 0; index < views.length; index++) {
      const view = views[index]!;
      const countedView = this.#countedViews[index];
      if (view === countedView) continue;
      if (countedView) this.#addView(countedView, -1);
      this.#addView(view, 1);
      this.#countedViews[index] = view;
    }
    const predictedHter = this.#wordCount ? Math.max(0, this.#editCount / this.#wordCount) : undefined;
    return { counts: { ...this.#counts }, predictedHter };
  }

  #addView(view: SegmentView, weight: 1 | -1): void {
    for (const name of FILTER_NAMES) {
      if (FILTERS[name].matches(view)) this.#counts[name] += weight;
    }
    const { estimate } = view.segment;
    if (!estimate || !isOpen(view)) return;
    this.#wordCount += weight * estimate.word_count;
    this.#editCount += weight * estimate.word_count * estimate.predicted_hter;
  }
}
