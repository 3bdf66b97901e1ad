// Sends requests, and tracks whether the server is reachable and accepts the API key.

import { signal } from "@preact/signals";
import { apiKey } from "../state/preferences.ts";

const DEFAULT_TIMEOUT_MS = 60_000;
const KEY_PROBLEMS = ["missing_key", "invalid_key", "insufficient_scope"] as const;
/** The statuses of a server without its database, and of a proxy without its server. */
const OUTAGE_STATUSES = [502, 503, 504];

export type KeyProblem = (typeof KEY_PROBLEMS)[number];

export const isOffline = signal(false);
export const keyProblem = signal<KeyProblem>();

interface Problem {
  error?: string;
  code?: string;
  row?: number | null;
}

export class RequestError extends Error {
  /** The HTTP status, or 0 if there was no response. */
  readonly status: number;
  readonly problem: Problem;

  constructor(status: number, problem: Problem) {
    super(problem.error ?? `The server answered with status ${status}.`);
    this.status = status;
    this.problem = problem;
  }
}

export interface RequestOptions {
  method?: "DELETE";
  /** Parameters that are undefined or empty are omitted. */
  query?: Record<string, string | number | undefined>;
  /** Makes the request a POST. Anything but a Blob is sent as JSON. */
  body?: object;
  timeoutMs?: number;
}

function createRequest(path: string, { method, query = {}, body, timeoutMs }: RequestOptions): Request {
  const url = new URL(path, location.href);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined && value !== "") url.searchParams.set(name, String(value));
  }
  const key = apiKey.peek();
  return new Request(url, {
    method: method ?? (body ? "POST" : "GET"),
    // Valid keys are unchanged by the encoding. A header cannot hold every character of an invalid one.
    headers: key ? { Authorization: `Bearer ${encodeURI(key)}` } : {},
    body: body instanceof Blob ? body : JSON.stringify(body),
    signal: AbortSignal.timeout(timeoutMs ?? DEFAULT_TIMEOUT_MS),
  });
}

function throwNetworkError(): never {
  isOffline.value = true;
  throw new RequestError(0, { error: "The server cannot be reached." });
}

/** Returns the response's body. Throws a `RequestError` unless the status is 2xx. */
export async function sendRequest(path: string, options: RequestOptions = {}): Promise<Blob> {
  const key = apiKey.peek();
  const response = await fetch(createRequest(path, options)).catch(throwNetworkError);
  const body = await response.blob().catch(throwNetworkError);
  isOffline.value = OUTAGE_STATUSES.includes(response.status);
  if (response.ok) return body;
  const isJson = body.type.startsWith("application/json");
  const problem = isJson ? (JSON.parse(await body.text()) as Problem) : {};
  // The response says nothing about a key that was entered after the request.
  if (key === apiKey.peek()) keyProblem.value ??= KEY_PROBLEMS.find((code) => code === problem.code);
  throw new RequestError(response.status, problem);
}

export async function fetchJson<Result>(path: string, options?: RequestOptions): Promise<Result> {
  const body = await sendRequest(path, options);
  return JSON.parse(await body.text()) as Result;
}

export function isUnknownJobError(error: unknown): boolean {
  return error instanceof RequestError && error.problem.code === "unknown_job";
}
