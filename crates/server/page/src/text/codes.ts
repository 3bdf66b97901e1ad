// Inline codes: tags and placeholders. The server parses them; the page only locates known ones.

import type { Code, LengthLimit, Segment } from "../api/types.ts";

/** A code without a position. */
export interface CodeToken extends Pick<Code, "kind" | "label"> {
  text: string;
}

const BLOCKING_FLAGS = ["tags", "placeholders", "file_syntax"];

function listTokens(text: string, codes: Code[] = []): CodeToken[] {
  return codes.map(({ start, end, kind, label }) => ({ kind, label, text: text.slice(start, end) }));
}

/** Locates the segment's codes in `text`, which the server may not have seen. */
export function findCodes(segment: Segment, text: string): Code[] {
  const parsedTexts = [
    { text: segment.source, codes: segment.source_codes },
    { text: segment.target, codes: segment.target_codes },
    { text: segment.initial, codes: segment.initial_codes },
  ];
  const parsedText = parsedTexts.find((candidate) => candidate.text === text);
  if (parsedText) return parsedText.codes ?? [];

  const tokens = parsedTexts.flatMap((candidate) => listTokens(candidate.text, candidate.codes));
  if (tokens.length === 0) return [];
  const tokensByText = new Map(tokens.map((token) => [token.text, token]));
  const longestFirst = [...tokensByText.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map((codeText) => RegExp.escape(codeText)).join("|"), "g");
  const openLabels: string[] = [];
  return Array.from(text.matchAll(pattern), ({ 0: codeText, index: start }) => {
    const { kind, label } = tokensByText.get(codeText)!;
    if (kind === "open") openLabels.push(label);
    // All pairs of an element close with the same text, such as </g>.
    const pairLabel = kind === "close" ? openLabels.pop() : undefined;
    return { start, end: start + codeText.length, kind, label: pairLabel ?? label };
  });
}

/** Returns the source's codes that `target` lacks, in source order. */
export function findMissingCodes(segment: Segment, target: string): CodeToken[] {
  const missingTokens = listTokens(segment.source, segment.source_codes);
  const removeToken = (matches: (token: CodeToken) => boolean) => {
    const index = missingTokens.findIndex(matches);
    return index >= 0 && missingTokens.splice(index, 1).length > 0;
  };
  const unmatchedTokens = listTokens(target, findCodes(segment, target)).filter(
    ({ text, label }) => !removeToken((token) => token.text === text && token.label === label),
  );
  for (const { text } of unmatchedTokens) removeToken((token) => token.text === text);
  return missingTokens;
}

/** Removes the inline tags, and keeps the placeholders. */
export function removeTags(text: string, codes: Code[]): string {
  let plainText = "";
  let offset = 0;
  for (const { start, end, kind } of codes) {
    if (kind === "placeholder") continue;
    plainText += text.slice(offset, start);
    offset = end;
  }
  return plainText + text.slice(offset);
}

export function measureLength(segment: Segment, target: string, unit: LengthLimit["unit"]): number {
  const plainText = removeTags(target, findCodes(segment, target));
  return unit === "bytes" ? new TextEncoder().encode(plainText).length : [...plainText].length;
}

/** Whether the server is likely to reject `target`. Only the server decides that. */
export function needsServerCheck(segment: Segment, target: string): boolean {
  const joinCodes = (text: string) =>
    JSON.stringify(listTokens(text, findCodes(segment, text)).map((token) => token.text));
  const { max_length: maxLength, estimate } = segment;
  return (
    target.trim() === "" ||
    joinCodes(target) !== joinCodes(segment.source) ||
    (maxLength !== undefined && measureLength(segment, target, maxLength.unit) > maxLength.limit) ||
    BLOCKING_FLAGS.some((flag) => estimate?.flags?.includes(flag))
  );
}

/** Returns the text of a code's chip, and its name for screen readers. */
export function describeCode({ kind, label }: Pick<Code, "kind" | "label">): {
  caption: string;
  name: string;
} {
  const kindNames = {
    open: "opening tag",
    close: "closing tag",
    standalone: "tag",
    placeholder: "placeholder",
  };
  return { caption: kind === "close" ? `/${label}` : label, name: `${kindNames[kind]} ${label}` };
}
