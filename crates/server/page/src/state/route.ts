// The current view, which the URL's fragment selects.

import { signal } from "@preact/signals";

export type Route = { view: "jobs" } | { view: "learning" } | { view: "job"; jobId: string };

function parseRoute(): Route {
  const jobId = /^#jobs\/([\w-]+)$/.exec(location.hash)?.[1];
  if (jobId) return { view: "job", jobId };
  return { view: location.hash === "#learning" ? "learning" : "jobs" };
}

export const route = signal(parseRoute());
addEventListener("hashchange", () => (route.value = parseRoute()));

export function getJobUrl(jobId: string): string {
  return `#jobs/${jobId}`;
}
