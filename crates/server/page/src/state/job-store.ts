// A replica of one job, which polling keeps current.

import { batch, computed, signal } from "@preact/signals";
import { isUnknownJobError } from "../api/client.ts";
import { fetchApproval, fetchSegments } from "../api/routes.ts";
import type { Approval, Job, Segment } from "../api/types.ts";
import { applyAuditRound } from "./audit-round.ts";
import { getErrorMessage } from "./notices.ts";
import { getJobEntries } from "./outbox.ts";
import { computeStatus, type SegmentView } from "./segment-view.ts";

const POLL_INTERVAL_MS = 1000;
/** A small first page is editable sooner. */
const FIRST_PAGE_SIZE = 200;
const PAGE_SIZE = 2000;

export class JobStore {
  readonly jobId: string;
  readonly job = signal<Job>();
  /** The segments that are loaded so far, by index. */
  readonly segments = signal<readonly Segment[]>([]);
  readonly approval = signal<Approval>();
  readonly isDeleted = signal(false);
  /** The cause of the last poll's failure. */
  readonly pollError = signal<string>();
  readonly loadedCount = computed(() => this.segments.value.length);
  readonly isLoaded = computed(() => this.loadedCount.value === this.job.value?.progress.segments);
  /** The latest pending edit of each segment, by index. */
  readonly pendingEntries = computed(
    () => new Map(getJobEntries(this.jobId).map((entry) => [entry.edit.index, entry])),
  );

  readonly #auditIndices = computed(() => new Set(this.approval.value?.audit));
  readonly #approvedIndices = computed(() => new Set(this.approval.value?.approved));
  readonly #cachedViews: SegmentView[] = [];
  /** Returns the same view until the segment changes, so that unchanged rows are not rendered or counted. */
  readonly #resolveView = computed(() => {
    const pendingEntries = this.pendingEntries.value;
    const auditIndices = this.#auditIndices.value;
    const approvedIndices = this.#approvedIndices.value;
    return (segment: Segment): SegmentView => {
      const { index } = segment;
      const pendingEntry = pendingEntries.get(index);
      const status = computeStatus(segment, pendingEntry, approvedIndices.has(index));
      const isAudit = status !== "confirmed" && auditIndices.has(index);
      const cachedView = this.#cachedViews[index];
      const isUnchanged =
        cachedView?.segment === segment &&
        cachedView.pendingEntry === pendingEntry &&
        cachedView.status === status &&
        cachedView.isAudit === isAudit;
      if (isUnchanged) return cachedView;
      const target = pendingEntry?.edit.target ?? segment.target;
      return (this.#cachedViews[index] = { segment, pendingEntry, target, status, isAudit });
    };
  });
  readonly #firstPredictions = new Map<number, number>();
  #syncedRevision: number | undefined;
  /** What `approval` was fetched for. The server scans the job for it, so a new revision is not enough. */
  #approvalKey: string | undefined;
  #confirmationCount = 0;

  constructor(jobId: string) {
    this.jobId = jobId;
  }

  getView(index: number): SegmentView | undefined {
    const segment = this.segments.value[index];
    return segment && this.#resolveView.value(segment);
  }

  listViews(): SegmentView[] {
    return this.segments.value.map(this.#resolveView.value);
  }

  /** Returns the segment's predicted HTER from when the job was opened. */
  getFirstPrediction(index: number): number | undefined {
    return this.#firstPredictions.get(index);
  }

  /** Applies a response, except for the parts that an earlier response has superseded. */
  mergeUpdate(job: Job, changedSegments: Segment[] = []): void {
    batch(() => {
      if (job.revision > (this.job.peek()?.revision ?? -1)) this.job.value = job;
      if (changedSegments.length === 0) return;
      const segments = [...this.segments.peek()];
      for (const segment of changedSegments) {
        const { index } = segment;
        // An edit's result can precede the segment's page, which then brings the same data.
        if (index > segments.length) continue;
        const storedSegment = segments[index];
        const newest = storedSegment && storedSegment.version > segment.version ? storedSegment : segment;
        const estimate = segment.estimate ?? storedSegment?.estimate;
        segments[index] = { ...newest, estimate };
        if (estimate && !this.#firstPredictions.has(index)) {
          this.#firstPredictions.set(index, estimate.predicted_hter);
        }
      }
      this.segments.value = segments;
    });
  }

  /** A corrected audit can change the approval without changing the job's progress. */
  invalidateApproval(): void {
    this.#confirmationCount++;
  }

  /** Loads the job, and then its changes until `abortSignal` is aborted or the job is deleted. */
  async pollChanges(abortSignal: AbortSignal): Promise<void> {
    while (!abortSignal.aborted && !this.isDeleted.peek()) {
      try {
        await this.#syncSegments(abortSignal);
        await this.#syncApproval();
        this.pollError.value = undefined;
      } catch (error) {
        this.isDeleted.value = isUnknownJobError(error);
        this.pollError.value = getErrorMessage(error);
      }
      await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
    }
  }

  async #syncSegments(abortSignal: AbortSignal): Promise<void> {
    let firstPageRevision: number | undefined;
    let start: number | null = 0;
    while (start !== null && !abortSignal.aborted) {
      const limit: number = this.loadedCount.peek() === 0 ? FIRST_PAGE_SIZE : PAGE_SIZE;
      const page = await fetchSegments(this.jobId, { since: this.#syncedRevision, start, limit });
      this.mergeUpdate(page.job, page.segments);
      firstPageRevision ??= page.job.revision;
      start = page.next_start;
    }
    this.#syncedRevision = firstPageRevision;
  }

  async #syncApproval(): Promise<void> {
    const job = this.job.peek();
    if (!job) return;
    const { confirmed, approved, unscored } = job.progress;
    const approvalKey = [
      job.settings.version,
      confirmed,
      approved,
      unscored > 0,
      this.#confirmationCount,
    ].join();
    if (approvalKey === this.#approvalKey) return;
    this.approval.value =
      job.settings.tolerance === null ? undefined : applyAuditRound(job, await fetchApproval(this.jobId));
    this.#approvalKey = approvalKey;
  }
}
