// Which segments are listed, and in which order.

import { computed, type Signal, untracked } from "@preact/signals";
import { findCodes, removeTags } from "../text/codes.ts";
import type { JobStore } from "./job-store.ts";
import { type FilterName, FILTERS, TotalsAccumulator } from "./job-totals.ts";
import { computeRisk, type SegmentView } from "./segment-view.ts";
import { createStoredSignal } from "./storage.ts";

export interface ListOptions {
  filter: FilterName;
  order: "document" | "risk";
  search: string;
}

function matchesSearch({ segment, target }: SegmentView, pattern: RegExp): boolean {
  const texts = [segment.source, target].map((text) => removeTags(text, findCodes(segment, text)));
  return [...texts, segment.id, segment.comment].some((text) => text && text.search(pattern) >= 0);
}

export class SegmentList {
  readonly options: Signal<ListOptions>;
  /** The active segment, which stays listed if it stops matching the filter. */
  pinnedIndex: number | null = null;
  readonly searchPattern = computed(() => {
    const search = this.options.value.search.trim();
    return search ? new RegExp(RegExp.escape(search), "giu") : undefined;
  });

  /** The indices of the listed segments. Edits never move or remove a row; new options do. */
  readonly indices = computed(() => {
    const options = this.options.value;
    void this.#membershipKey.value;
    return untracked(() => this.#selectIndices(options));
  });

  readonly totals = computed(() => {
    void this.#store.segments.value;
    void this.#store.approval.value;
    void this.#pendingStatusKey.value;
    return untracked(() => this.#accumulator.updateTotals(this.#store.listViews()));
  });

  readonly #store: JobStore;
  readonly #accumulator = new TotalsAccumulator();
  /** Changes when segments arrive, are scored, or are sampled or approved. */
  readonly #membershipKey = computed(() => {
    const { loadedCount, job, approval } = this.#store;
    const { audit, approved } = approval.value ?? {};
    return [loadedCount.value, job.value?.progress.unscored, approved?.length, audit].join();
  });
  /** Does not change with each key press, unlike the pending edits. */
  readonly #pendingStatusKey = computed(() =>
    [...this.#store.pendingEntries.value.values()]
      .map(({ edit, blocker }) => [edit.index, edit.action, blocker?.kind])
      .join(),
  );
  /** What has been listed since the options last changed. */
  #snapshot = { options: {}, listedIndices: new Set<number>(), risks: new Map<number, number>() };

  constructor(store: JobStore) {
    this.#store = store;
    const defaultOptions: ListOptions = { filter: "all", order: "document", search: "" };
    this.options = createStoredSignal(`job.${store.jobId}.list`, defaultOptions);
  }

  setOptions(changes: Partial<ListOptions>): void {
    this.options.value = { ...this.options.peek(), ...changes };
  }

  #selectIndices(options: ListOptions): number[] {
    if (options !== this.#snapshot.options) {
      this.#snapshot = { options, listedIndices: new Set(), risks: new Map() };
    }
    const { listedIndices, risks } = this.#snapshot;
    const pattern = this.searchPattern.value;
    const searchedIndex = Number(options.search) - 1;
    const views = this.#store.listViews().filter((view) => {
      const { index, version } = view.segment;
      const isInUse = version > 0 || view.pendingEntry !== undefined || index === this.pinnedIndex;
      if (isInUse && listedIndices.has(index)) return true;
      if (!FILTERS[options.filter].matches(view)) return false;
      return !pattern || index === searchedIndex || matchesSearch(view, pattern);
    });
    const indices = views.map((view) => view.segment.index);
    for (const index of indices) listedIndices.add(index);
    if (options.order === "document") return indices;

    const currentRisks = new Map<number, number>();
    for (const view of views) {
      const { index, estimate } = view.segment;
      const risk = risks.get(index) ?? computeRisk(view);
      currentRisks.set(index, risk);
      if (estimate) risks.set(index, risk);
    }
    return indices.sort((a, b) => currentRisks.get(b)! - currentRisks.get(a)!);
  }
}
