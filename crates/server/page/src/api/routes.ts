// One function for each route that the page calls.

import { fetchJson, sendRequest } from "./client.ts";
import type {
  Approval,
  ApprovalSettings,
  Edit,
  EditResult,
  Hints,
  Job,
  Learning,
  Segment,
  SegmentPage,
} from "./types.ts";

const FILE_TIMEOUT_MS = 30 * 60_000;

function getJobPath(jobId: string): string {
  return `v1/jobs/${encodeURIComponent(jobId)}`;
}

export async function listJobs(): Promise<Job[]> {
  const { jobs } = await fetchJson<{ jobs: Job[] }>("v1/jobs");
  return jobs;
}

/** `parameters` say what the file does not: `langs`, `engine`, `domain` and `mt_origin`. */
export function createJob(file: File, parameters: Record<string, string>): Promise<Job> {
  const query = { ...parameters, name: file.name };
  return fetchJson("v1/jobs", { query, body: file, timeoutMs: FILE_TIMEOUT_MS });
}

export async function deleteJob(jobId: string): Promise<void> {
  await sendRequest(getJobPath(jobId), { method: "DELETE" });
}

export function fetchSegments(
  jobId: string,
  query: { since: number | undefined; start: number; limit: number },
): Promise<SegmentPage> {
  return fetchJson(`${getJobPath(jobId)}/segments`, { query });
}

export function sendEdits(jobId: string, edits: Edit[]): Promise<{ job: Job; results: EditResult[] }> {
  return fetchJson(`${getJobPath(jobId)}/edits`, { body: { edits } });
}

export function fetchHints(jobId: string, index: number): Promise<Hints> {
  return fetchJson(`${getJobPath(jobId)}/segments/${index}/hints`);
}

export function rescoreSegments(
  jobId: string,
  indices: number[],
): Promise<{ job: Job; segments: Segment[] }> {
  return fetchJson(`${getJobPath(jobId)}/rescore`, { body: { indices } });
}

export function saveSettings(jobId: string, settings: ApprovalSettings): Promise<Job> {
  return fetchJson(`${getJobPath(jobId)}/settings`, { body: settings });
}

export function fetchApproval(jobId: string): Promise<Approval> {
  return fetchJson(`${getJobPath(jobId)}/approval`);
}

export function fetchFile(jobId: string): Promise<Blob> {
  return sendRequest(`${getJobPath(jobId)}/file`, { timeoutMs: FILE_TIMEOUT_MS });
}

export function fetchLearning(): Promise<Learning> {
  return fetchJson("v1/learning");
}

/** Returns an HTML fragment in which the server has escaped all user data. */
export async function fetchCharts(tolerance: number): Promise<string> {
  const body = await sendRequest("v1/charts", { query: { tolerance } });
  return body.text();
}
