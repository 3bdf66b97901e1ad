// Numbers and names in the page's sentences.

import type { Job } from "../api/types.ts";

const numberFormat = new Intl.NumberFormat("en");

export function formatNumber(value: number): string {
  return numberFormat.format(value);
}

/** Returns "1 draft" or "1,200 drafts". */
export function formatCount(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatPercent(fraction: number): string {
  return `${Math.round(100 * fraction)}%`;
}

/** Formats an HTER, or a difference of two, in percentage points. */
export function formatPoints(fraction: number): string {
  return (100 * fraction)
    .toFixed(1)
    .replace(/^-(0\.0)$/, "$1")
    .replace("-", "−");
}

export function formatLanguages({ source_lang: source, target_lang: target }: Job): string {
  return source || target ? `${source ?? "?"} → ${target ?? "?"}` : "";
}

export function formatProgress(openCount: number, segmentCount: number): string {
  return `${formatNumber(openCount)} of ${formatCount(segmentCount, "segment")} left`;
}

/** Parses "5", "2,5" or "10 %" as a fraction. Returns undefined for anything else. */
export function parsePercent(text: string): number | undefined {
  const number = /^\s*(\d+(?:[.,]\d*)?|[.,]\d+)\s*%?\s*$/.exec(text)?.[1];
  return number === undefined ? undefined : Number(`${number.replace(",", ".")}e-2`);
}
