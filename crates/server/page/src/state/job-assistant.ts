// What the workspace adds while the user edits: the active segment's hints, and updated estimates.
// Editing works without either, so a failed request is not reported.

import { signal } from "@preact/signals";
import { fetchHints, rescoreSegments } from "../api/routes.ts";
import type { Hints } from "../api/types.ts";
import type { JobStore } from "./job-store.ts";
import { isOpen } from "./segment-view.ts";

/** Segments that the user passes faster than this get no hints. */
const HINTS_DELAY_MS = 60;
const RESCORE_DELAY_MS = 400;
const MAX_RESCORED_SEGMENTS = 30;

export class JobAssistant {
  /** The indices of the rendered rows. */
  visibleIndices: number[] = [];

  readonly #store: JobStore;
  readonly #hints = signal<Hints & { index: number }>();
  #hintsRequestId = 0;
  #rescoreTimer: number | undefined;

  constructor(store: JobStore) {
    this.#store = store;
  }

  getHints(index: number): Hints | undefined {
    return this.#hints.value?.index === index ? this.#hints.value : undefined;
  }

  requestHints(index: number): void {
    const requestId = ++this.#hintsRequestId;
    const loadHints = async () => {
      if (requestId !== this.#hintsRequestId) return;
      const hints = await fetchHints(this.#store.jobId, index).catch(() => undefined);
      if (hints && requestId === this.#hintsRequestId) this.#hints.value = { ...hints, index };
    };
    setTimeout(() => void loadHints(), HINTS_DELAY_MS);
  }

  /** Updates the estimates of the visible open segments, once confirmations pause. */
  requestRescore(): void {
    clearTimeout(this.#rescoreTimer);
    this.#rescoreTimer = window.setTimeout(() => void this.#rescoreVisibleSegments(), RESCORE_DELAY_MS);
  }

  async #rescoreVisibleSegments(): Promise<void> {
    const indices = this.visibleIndices
      .filter((index) => {
        const view = this.#store.getView(index);
        return view?.segment.estimate && isOpen(view);
      })
      .slice(0, MAX_RESCORED_SEGMENTS);
    if (indices.length === 0) return;
    const response = await rescoreSegments(this.#store.jobId, indices).catch(() => undefined);
    if (response) this.#store.mergeUpdate(response.job, response.segments);
  }
}
