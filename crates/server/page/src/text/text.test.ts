// Properties of the text functions, on which the editor's losslessness rests.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as fc from "fast-check";
import type { Code, Segment } from "../api/types.ts";
import { convertOffset, parseContent, serializeContent } from "../editor/document.ts";
import { findCodes, findMissingCodes, measureLength } from "./codes.ts";
import { getLanguageAttributes } from "./direction.ts";
import { formatPoints, parsePercent } from "./format.ts";
import { type Highlight, mapHighlights, splitRuns } from "./highlights.ts";

fc.configureGlobal({ seed: 1, numRuns: 300 });

const CODE_TEXTS = ['<g id="1">', "</g>", '<g id="2">', "</g>", "{n}"];
const CODE_KINDS = ["open", "close", "open", "close", "placeholder"] as const;
const SOURCE = CODE_TEXTS.join("");
const SEGMENT: Segment = {
  index: 0,
  source: SOURCE,
  source_codes: CODE_TEXTS.map((text, index): Code => {
    const start = CODE_TEXTS.slice(0, index).join("").length;
    return { start, end: start + text.length, kind: CODE_KINDS[index]!, label: "1122n"[index]! };
  }),
  initial: "",
  target: "",
  origin: "untranslated",
  status: "open",
  version: 0,
};

const anyText = fc.string({ unit: fc.constantFrom(...CODE_TEXTS, ..."ab <{\r\n\t\u00a0😀ش蓋") });
const anyHighlights = fc.array(
  fc
    .tuple(fc.nat(40), fc.nat(10))
    .map(([start, length]): Highlight => ({ start, end: start + length + 1, kind: "minor" })),
);

test("document serializes to the text that it was parsed from", async () => {
  await fc.assert(
    fc.property(anyText, (text) => {
      assert.equal(serializeContent(parseContent(text, findCodes(SEGMENT, text))), text);
    }),
  );
});

test("converted offsets enclose the text offset", async () => {
  await fc.assert(
    fc.property(anyText, fc.nat(), (text, seed) => {
      const offset = seed % (text.length + 1);
      const content = parseContent(text, findCodes(SEGMENT, text));
      const measurePrefix = (side: "start" | "end") =>
        content.textBetween(0, convertOffset(content, offset, side)).length;
      assert.ok(measurePrefix("start") <= offset);
      assert.ok(measurePrefix("end") >= offset);
    }),
  );
});

test("runs cover the text, and keep every code whole", async () => {
  await fc.assert(
    fc.property(anyText, anyHighlights, (text, highlights) => {
      const codes = findCodes(SEGMENT, text);
      const runs = splitRuns(text, codes, highlights);
      assert.equal(runs.map((run) => run.text).join(""), text);
      assert.deepEqual(
        runs.filter((run) => run.code).map((run) => run.text),
        codes.map(({ start, end }) => text.slice(start, end)),
      );
    }),
  );
});

test("mapped highlight covers the same text as before the edit", async () => {
  await fc.assert(
    fc.property(anyText, anyText, anyText, anyHighlights, (prefix, removed, added, highlights) => {
      const oldText = `${prefix} ${removed} ${prefix}`;
      const newText = `${prefix} ${added} ${prefix}`;
      const labelledHighlights = highlights.map((span) => ({
        ...span,
        title: oldText.slice(span.start, span.end),
      }));
      for (const { start, end, title } of mapHighlights(labelledHighlights, oldText, newText)) {
        assert.equal(newText.slice(start, end), title);
      }
    }),
  );
});

test("missing closing tag is that of the unclosed pair", () => {
  const labels = findMissingCodes(SEGMENT, '<g id="1">a <g id="2">b</g>').map((token) => token.label);
  assert.deepEqual(labels, ["1", "n"]);
});

test("length excludes tags, and counts code points or bytes", () => {
  const target = '<g id="1">😀ä</g>{n}';
  assert.equal(measureLength(SEGMENT, target, "characters"), 5);
  assert.equal(measureLength(SEGMENT, target, "bytes"), 9);
});

test("direction follows the language's script", () => {
  const expectedDirections = {
    fa_IR: "rtl",
    ckb: "rtl",
    "pa-Arab": "rtl",
    pa: "ltr",
    und: "auto",
    "no tag": "auto",
  };
  for (const [languageTag, expected] of Object.entries(expectedDirections)) {
    assert.equal(getLanguageAttributes(languageTag).dir, expected, languageTag);
  }
});

test("percentages are parsed as people type them", () => {
  const texts = ["7", "0,1", " 2.5 % ", "", "-1", "1e2"];
  assert.deepEqual(texts.map(parsePercent), [0.07, 0.001, 0.025, undefined, undefined, undefined]);
});

test("points have a minus sign only if they round to a negative number", () => {
  assert.deepEqual([-0.0001, -0.012, 0.085].map(formatPoints), ["0.0", "−1.2", "8.5"]);
});
