// An open job: turns the user's actions into edits, and the server's results into feedback.

import { batch, effect, signal } from "@preact/signals";
import type { Edit, EditResult } from "../api/types.ts";
import { needsServerCheck } from "../text/codes.ts";
import { EditingTimer } from "./editing-timer.ts";
import { JobAssistant } from "./job-assistant.ts";
import { JobStore } from "./job-store.ts";
import { announcement, showNotice } from "./notices.ts";
import { type EditResponse, responseListeners, scheduleFlush } from "./outbox-sender.ts";
import { enqueueEdit, getSegmentEntries, removeEntries } from "./outbox.ts";
import { translatorName } from "./preferences.ts";
import { SegmentCursor } from "./segment-cursor.ts";
import { SegmentList } from "./segment-list.ts";
import type { SegmentView } from "./segment-view.ts";

const DRAFT_DELAY_MS = 500;

export class JobSession {
  readonly store: JobStore;
  readonly list: SegmentList;
  readonly cursor: SegmentCursor;
  readonly assistant: JobAssistant;
  readonly timer = new EditingTimer();
  /** The rejected confirmations, by index, until the segment is edited again. */
  readonly rejections = signal<ReadonlyMap<number, EditResult>>(new Map());

  /** The segment from which the cursor moves on once the server accepts its confirmation. */
  #awaitedIndex: number | undefined;
  /** The segment whose confirmation was the user's last edit. */
  #lastConfirmedIndex: number | undefined;

  constructor(jobId: string) {
    this.store = new JobStore(jobId);
    this.list = new SegmentList(this.store);
    this.cursor = new SegmentCursor(this.store, this.list);
    this.assistant = new JobAssistant(this.store);
  }

  /** Loads the job and follows its changes. Returns the function that stops this. */
  start(): () => void {
    const abortController = new AbortController();
    void this.store.pollChanges(abortController.signal);
    responseListeners.set(this.store.jobId, (response) => this.#handleResponse(response));
    const stopWatchingList = this.cursor.watchList();
    const stopWatchingCursor = effect(() => {
      const index = this.cursor.activeIndex.value;
      this.list.pinnedIndex = index;
      this.timer.reset();
      this.#awaitedIndex = undefined;
      if (index !== null) this.assistant.requestHints(index);
    });
    return () => {
      abortController.abort();
      responseListeners.delete(this.store.jobId);
      stopWatchingList();
      stopWatchingCursor();
    };
  }

  saveDraft(view: SegmentView, target: string): void {
    this.#submitEdit(view, { action: "draft", target });
  }

  /** `force` overrides a rejection that allows it. */
  confirmSegment(view: SegmentView, force?: true): void {
    const { segment, target, status, pendingEntry } = view;
    // The rejection can belong to a segment that the cursor has already left.
    if (force && !this.rejections.value.get(segment.index)?.can_force) return;
    if (pendingEntry?.blocker?.kind === "conflict") {
      announcement.value = "Resolve the conflict first.";
      return;
    }
    if (status !== "confirmed" && status !== "locked") {
      this.#submitEdit(view, { action: "confirm", target, force });
      this.#lastConfirmedIndex = segment.index;
      // The cursor moves on at once, so that no key press is lost, unless a rejection is likely.
      if (needsServerCheck(segment, target)) {
        this.#awaitedIndex = segment.index;
        return;
      }
    }
    this.#advanceCursor();
  }

  unconfirmSegment(view: SegmentView): void {
    this.#submitEdit(view, { action: "unconfirm", target: view.target });
    announcement.value = `Segment ${view.segment.index + 1} is open again.`;
  }

  /** If the last edit was a confirmation, reverts it and returns true. */
  undoConfirmation(): boolean {
    const view = this.store.getView(this.#lastConfirmedIndex ?? -1);
    if (view?.status !== "confirmed") return false;
    this.cursor.activateSegment(view.segment.index);
    this.unconfirmSegment(view);
    return true;
  }

  /** Drops the pending edits of a conflicting segment. To keep them, resubmits the last on the current version. */
  resolveConflict(view: SegmentView, winner: "local" | "remote"): void {
    const { segment, pendingEntry, target } = view;
    batch(() => {
      removeEntries(getSegmentEntries(this.store.jobId, segment.index));
      if (winner === "local") this.#submitEdit(view, { action: pendingEntry!.edit.action, target });
      this.cursor.focusEditor();
    });
  }

  #submitEdit(
    { segment, pendingEntry }: SegmentView,
    fields: Pick<Edit, "action" | "target" | "force">,
  ): void {
    const previousSeconds = (pendingEntry?.edit ?? segment).editing_seconds ?? 0;
    this.#awaitedIndex = undefined;
    this.#lastConfirmedIndex = undefined;
    batch(() => {
      this.#setRejection(segment.index, undefined);
      enqueueEdit(this.store.jobId, {
        ...fields,
        index: segment.index,
        base_version: segment.version,
        translator: translatorName.value.trim() || undefined,
        editing_seconds: Number((previousSeconds + this.timer.takeSeconds()).toFixed(3)),
      });
    });
    scheduleFlush(fields.action === "draft" ? DRAFT_DELAY_MS : 0);
  }

  #advanceCursor(): void {
    if (!this.cursor.moveToNextOpen()) announcement.value = "No other listed segment is open.";
  }

  #setRejection(index: number, result: EditResult | undefined): void {
    if (!result && !this.rejections.value.has(index)) return;
    const rejections = new Map(this.rejections.value);
    if (result) rejections.set(index, result);
    else rejections.delete(index);
    this.rejections.value = rejections;
  }

  #handleResponse({ job, edit, result }: EditResponse): void {
    const { index } = edit;
    this.store.mergeUpdate(job, [result.segment]);
    const isSuperseded = this.store.pendingEntries.value.has(index);
    if (edit.action !== "confirm" || isSuperseded) return;
    if (result.outcome === "rejected") {
      this.#setRejection(index, result);
      return;
    }
    if (this.#awaitedIndex === index) this.#advanceCursor();
    announcement.value = `Segment ${index + 1} is confirmed.`;
    this.store.invalidateApproval();
    this.assistant.requestRescore();
    // This post-edit can be the nearest one for the active segment.
    this.assistant.requestHints(this.cursor.activeIndex.value ?? index);
    const finding = result.segment.target_findings?.find(({ severity }) => severity === "error");
    if (finding) {
      showNotice({
        severity: "warning",
        message: `Segment ${index + 1} is confirmed, but flagged: ${finding.message}`,
        action: { label: "Show", run: () => this.cursor.activateSegment(index) },
      });
    }
  }
}
