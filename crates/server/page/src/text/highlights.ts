// Highlighted spans, and how they follow edits.

import { diffArrays } from "diff";
import type { Code, Finding, Span } from "../api/types.ts";

/** Texts that differ by more tokens count as entirely different, which bounds the time per key press. */
const MAX_EDIT_LENGTH = 200;

export interface Highlight extends Span {
  kind: "minor" | "major" | "term" | "search" | "difference";
  title?: string;
}

/** A run of text that has at most one code and one highlight. */
export interface TextRun {
  text: string;
  code?: Code;
  highlight?: Highlight;
}

/** A span of the old text that is unchanged, and starts `shift` code units later in the new text. */
interface UnchangedSpan extends Span {
  shift: number;
}

const wordSegmenter = new Intl.Segmenter(undefined, { granularity: "word" });

function splitWords(text: string): string[] {
  return Array.from(wordSegmenter.segment(text), ({ segment }) => segment);
}

function findUnchangedSpans(oldText: string, newText: string): UnchangedSpan[] {
  const changes = diffArrays(splitWords(oldText), splitWords(newText), { maxEditLength: MAX_EDIT_LENGTH });
  const spans: UnchangedSpan[] = [];
  let oldOffset = 0;
  let newOffset = 0;
  for (const { added, removed, value } of changes ?? []) {
    const { length } = value.join("");
    if (!added && !removed)
      spans.push({ start: oldOffset, end: oldOffset + length, shift: newOffset - oldOffset });
    if (!added) oldOffset += length;
    if (!removed) newOffset += length;
  }
  return spans;
}

/** Moves the `highlights` of `oldText` to `newText`, and drops those whose words were edited. */
export function mapHighlights(highlights: Highlight[], oldText: string, newText: string): Highlight[] {
  if (highlights.length === 0 || oldText === newText) return highlights;
  const unchangedSpans = findUnchangedSpans(oldText, newText);
  return highlights.flatMap((highlight) => {
    const { start, end } = highlight;
    const span = unchangedSpans.find((candidate) => candidate.start <= start && end <= candidate.end);
    return span ? { ...highlight, start: start + span.shift, end: end + span.shift } : [];
  });
}

/** Highlights the words of `text` that `otherText` lacks. */
export function highlightDifferences(text: string, otherText: string): Highlight[] {
  const highlights: Highlight[] = [];
  let offset = 0;
  for (const { start, end } of [...findUnchangedSpans(text, otherText), { start: text.length, end: 0 }]) {
    if (start > offset) highlights.push({ start: offset, end: start, kind: "difference" });
    offset = end;
  }
  return highlights;
}

/** `pattern` must have the global flag. */
export function highlightMatches(text: string, pattern: RegExp | undefined): Highlight[] {
  return Array.from(pattern ? text.matchAll(pattern) : [], ({ 0: match, index: start }) => ({
    start,
    end: start + match.length,
    kind: "search",
  }));
}

export function highlightFindings(findings: Finding[], side: "source_span" | "mt_span"): Highlight[] {
  return findings.flatMap(({ [side]: span, severity, message }) =>
    span ? { ...span, kind: severity === "error" ? "major" : "minor", title: message } : [],
  );
}

/** Splits `text` at the spans' boundaries, but never inside a code. Where highlights overlap, the first wins. */
export function splitRuns(text: string, codes: Code[], highlights: Highlight[]): TextRun[] {
  const codesByStart = new Map(codes.map((code) => [code.start, code]));
  const boundaries = [...codes, ...highlights].flatMap(({ start, end }) => [start, end]);
  const runs: TextRun[] = [];
  let start = 0;
  for (const boundary of [...boundaries, text.length].sort((a, b) => a - b)) {
    if (boundary <= start || boundary > text.length) continue;
    const code = codesByStart.get(start);
    const end = code?.end ?? boundary;
    const highlight = highlights.find((candidate) => candidate.start < end && start < candidate.end);
    runs.push({ text: text.slice(start, end), code, highlight });
    start = end;
  }
  return runs;
}
