// The approval flow.

import assert from "node:assert/strict";
import { test } from "node:test";
import { expect } from "./support/editor-page.ts";
import { createXliff, EXAMPLE_JOB, generateRows } from "./support/files.ts";
import { startFixture } from "./support/fixture.ts";

test("post-editing the audit sample releases the other segments", async (context) => {
  const { server, tab } = await startFixture(context);
  const segmentCount = 80;
  await tab.openFile(
    createXliff(generateRows(segmentCount).map(({ source, mt }) => ({ source, target: mt }))),
  );
  await tab.getButton("Approval").click();
  await tab.page.getByLabel("Tolerance").fill("7,5");
  await tab.page.getByLabel("Risk").fill("30 %");
  await tab.pressKeys("Enter");
  const status = tab.page.getByRole("region", { name: "Approval" });
  await expect(status).toContainText(/Audit: \d+ left/);
  await tab.page.reload();
  await expect(status).toContainText("Tolerance 7.5%, risk 30%");

  // The count is 0 once the job is released, which can happen before the sample's end.
  const getRemainingCount = async () => Number(/Audit: (\d+)/.exec(await status.innerText())?.[1] ?? 0);
  let remainingCount = await getRemainingCount();
  await expect(tab.page.getByRole("table")).toHaveAttribute("aria-rowcount", String(remainingCount + 1));
  await expect(tab.editor).toBeFocused();
  let auditCount = 0;
  while (remainingCount > 0) {
    const approvalResponse = tab.page.waitForResponse(/approval/);
    await tab.pressKeys("Enter");
    await approvalResponse;
    await tab.waitUntilSaved();
    await expect.poll(getRemainingCount).toBeLessThan(remainingCount);
    remainingCount = await getRemainingCount();
    auditCount++;
  }
  const approvedCount = segmentCount - auditCount;
  await expect(status).toContainText(`${approvedCount} segments approved`);
  await tab.expectText(`0 of ${segmentCount} segments left`);
  await tab.selectFilter("Approved");
  await expect(tab.page.getByRole("table")).toHaveAttribute("aria-rowcount", String(approvedCount + 1));
  assert.equal(server.exportPostEdits().length, auditCount);
  const rows = server.readRows(await tab.downloadFile());
  assert.equal(rows.filter((row) => row.confirmed).length, segmentCount);

  await tab.getButton("Approval").click();
  await tab.getButton("Turn approval off").click();
  await tab.expectText(`${approvedCount} of ${segmentCount} segments left`);
});

test("invalid limit names its range, and a small job says why nothing is approved", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  await tab.getButton("Approval").click();
  await tab.page.getByLabel("Tolerance").fill("120");
  await tab.getButton("Start the audit").click();
  await tab.expectText("Tolerance must be a percentage from 0 to 99.");
  await tab.page.getByLabel("Tolerance").fill("0");
  await tab.getButton("Start the audit").click();
  await tab.expectText(/Nothing is approved\. \w/);
  await tab.getButton("Show what is left").click();
  await tab.expectActive(1);
});
