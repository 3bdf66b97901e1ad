// Order, filters, search and long jobs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { expect } from "./support/editor-page.ts";
import { createFile, createJsonLines, EXAMPLE_JOB, generateRows } from "./support/files.ts";
import { startFixture } from "./support/fixture.ts";

test("segments are in document order, and can be ordered by risk", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  await tab.expectListed([1, 2, 3, 4, 5, 6]);
  await tab.page.getByLabel("Order").selectOption("risk");
  const predictions = await tab.page.getByTitle("Predicted editing effort").allTextContents();
  const percentages = predictions.map((text) => parseInt(text));
  assert.deepEqual(
    percentages,
    percentages.toSorted((a, b) => b - a),
  );

  const segmentNumbers = (await tab.page.getByRole("rowheader").allTextContents()).map(Number);
  await tab.pressKeys("Escape");
  await tab.expectActive(5);
  await tab.pressKeys("Enter");
  await tab.expectActive(segmentNumbers[1]!);
  await tab.expectStatus(5, "Confirmed");
  await tab.expectListed(segmentNumbers);
});

test("filter keeps a confirmed row until it is selected again", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  await tab.selectFilter("Flagged");
  await tab.expectListed([5]);
  await tab.postEdit(5, "Füllen Sie den Wasserkocher nie über die MAX-Markierung.");
  await tab.expectStatus(5, "Confirmed");
  await tab.selectFilter("Flagged");
  await tab.expectText("No segment matches this filter.");
  await tab.selectFilter("Open");
  await tab.expectListed([1, 2, 3, 4, 6]);
  await tab.expectActive(1);
});

test("search covers sources, drafts and numbers, and ignores case and tags", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  await tab.replaceTarget("Gerät (neu) aus");
  for (const [search, expectedNumbers] of [
    ["KETTLE", [1, 5]],
    ["GERÄT (", [1]],
    ["press keep warm", [4]],
    ["id=", []],
    ["3", [3]],
  ] as const) {
    await tab.pressKeys("Control+f");
    await tab.page.keyboard.type(search);
    await tab.expectListed([...expectedNumbers]);
    await expect(tab.page.getByRole("searchbox")).toBeFocused();
  }
  await tab.pressKeys("Enter");
  await tab.expectActive(3);
  await tab.expectStatus(3, "MT");
});

test("job of 20,000 segments shows progress, is editable at once, and renders few rows", async (context) => {
  const { tab } = await startFixture(context);
  const { promise: isLoadingAllowed, resolve: allowLoading } = Promise.withResolvers<void>();
  await tab.page.route(/segments\?start=[1-9]/, (route) => isLoadingAllowed.then(() => route.fallback()));
  await tab.uploadFile(createJsonLines(generateRows(20_000)));
  await tab.expectText("Loading 200 of 20,000");
  await tab.pressKeys("Enter");
  await tab.expectText("19,999 of 20,000 segments left");
  allowLoading();
  await expect(tab.page.getByRole("table")).toHaveAttribute("aria-rowcount", "20001");

  await tab.page.getByRole("rowgroup").evaluate((element) => element.scrollTo(0, 500_000));
  await expect(tab.getRow(1)).toHaveCount(0);
  await tab.expectActive(2);
  await tab.pressKeys("Alt+PageDown");
  await tab.expectActive(20_000);
  await expect(tab.editor).toBeInViewport();
  expect(await tab.page.getByRole("row").count()).toBeLessThan(50);
  await tab.page.reload();
  await tab.expectActive(20_000);
  await expect(tab.editor).toBeInViewport();
});

test("unreadable file gets the server's message", async (context) => {
  const { tab } = await startFixture(context);
  await tab.uploadFile(createFile("broken.xlf", "<xliff><file>"));
  await tab.expectText(/broken\.xlf was not opened: \w/);
  await tab.expectText("No jobs yet");
});
