// The page with the default model, whose encoder is downloaded on first use.

import assert from "node:assert/strict";
import { test } from "node:test";
import { expect } from "./support/editor-page.ts";
import { createJsonLines, generateRows } from "./support/files.ts";
import { startFixture } from "./support/fixture.ts";

test("first segments are edited and learned while neural scores the rest", async (context) => {
  const { server, tab } = await startFixture(context, { model: "neural" });
  const rows = generateRows(20_000);
  await tab.uploadFile(createJsonLines(rows));
  await expect(tab.getRow(2).getByTitle("Predicted editing effort")).toHaveText(/^\d+%$/);
  const postEdit = rows[0]!.mt.replace("gilt", "beträgt");
  await tab.postEdit(1, postEdit);
  await tab.expectStatus(1, "Confirmed");
  await tab.expectText(/Scoring [\d,]+ of [\d,]+/);
  assert.equal(server.exportPostEdits()[0]?.post_edit, postEdit);
  await tab.page.getByRole("link", { name: "Learning" }).click();
  await tab.expectText("On 1 post-edit, the predictions were off by");
});
