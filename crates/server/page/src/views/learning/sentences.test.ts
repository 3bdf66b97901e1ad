import assert from "node:assert/strict";
import { test } from "node:test";
import { describeAccuracy, describeComparison } from "./sentences.ts";

test("accuracy says when the baseline is better", () => {
  const sentences = describeAccuracy({ post_edits: 40, mae: 0.12, model_mae: 0.2, baseline_mae: 0.1 });
  assert.match(sentences.join(" "), /2\.0 points worse than the baseline/);
});

test("comparison names no winner if the interval includes 0", () => {
  const groups = [
    { name: "a", post_edits: 3, hter: 0.2, difference: 0, low: 0, high: 0 },
    { name: "b", post_edits: 1, hter: 0.25, difference: 0.05, low: -0.1, high: 0.2 },
  ];
  assert.match(describeComparison({ field: "engine", groups }).join(" "), /cannot be told apart yet/);
});
