// The active segment, and movement through the list.

import { batch, computed, effect, signal, type Signal, untracked } from "@preact/signals";
import type { JobStore } from "./job-store.ts";
import type { SegmentList } from "./segment-list.ts";
import { isOpen } from "./segment-view.ts";
import { createStoredSignal } from "./storage.ts";

export interface FocusRequest {
  /** The viewport coordinates of the click that placed the caret. */
  clickPoint?: { left: number; top: number };
}

export class SegmentCursor {
  readonly activeIndex: Signal<number | null>;
  readonly activeView = computed(() =>
    this.position.value < 0 ? undefined : this.#store.getView(this.activeIndex.value!),
  );
  /** The active segment's position in the list, or -1. */
  readonly position = computed(() => this.#list.indices.value.indexOf(this.activeIndex.value ?? -1));
  /** Set until the active segment's editor has taken the focus. */
  readonly focusRequest = signal<FocusRequest | undefined>({});

  readonly #store: JobStore;
  readonly #list: SegmentList;

  constructor(store: JobStore, list: SegmentList) {
    this.#store = store;
    this.#list = list;
    this.activeIndex = createStoredSignal<number | null>(`job.${store.jobId}.active`, null);
  }

  /** Keeps a listed segment active, without moving the focus. Returns the function that stops this. */
  watchList(): () => void {
    return effect(() => {
      const indices = this.#list.indices.value;
      const isAwaitingSegment = (this.activeIndex.value ?? -1) >= this.#store.loadedCount.value;
      if (this.position.value >= 0 || (isAwaitingSegment && !this.#store.isLoaded.value)) return;
      const index = untracked(() => this.#findOpenIndex(indices));
      const fallbackIndex = this.#store.isLoaded.value ? indices[0] : undefined;
      this.activeIndex.value = index ?? fallbackIndex ?? this.activeIndex.value;
    });
  }

  focusEditor(request: FocusRequest = {}): void {
    this.focusRequest.value = request;
  }

  /** Activates a segment, and clears the filter and the search if they hide it. */
  activateSegment(index: number, request?: FocusRequest): void {
    batch(() => {
      if (!this.#list.indices.value.includes(index)) this.#list.setOptions({ filter: "all", search: "" });
      this.activeIndex.value = index;
      this.focusEditor(request);
    });
  }

  /** Moves by `offset` rows, at most to the first or last one. */
  moveByRows(offset: number): void {
    const indices = this.#list.indices.value;
    const index = indices[Math.max(0, Math.min(this.position.value + offset, indices.length - 1))];
    if (index !== undefined) this.activateSegment(index);
  }

  /** Moves to the next open segment, wrapping around. Returns whether there is one. */
  moveToNextOpen(): boolean {
    const indices = this.#list.indices.value;
    const position = this.position.value;
    const index =
      this.#findOpenIndex(indices.slice(position + 1)) ??
      this.#findOpenIndex(indices.slice(0, Math.max(0, position)));
    if (index !== undefined) this.activateSegment(index);
    return index !== undefined;
  }

  /** Activates the list's first open segment, without moving the focus. */
  moveToFirstOpen(): void {
    this.activeIndex.value = this.#findOpenIndex(this.#list.indices.value) ?? this.activeIndex.value;
  }

  #findOpenIndex(indices: number[]): number | undefined {
    return indices.find((index) => isOpen(this.#store.getView(index)!));
  }
}
