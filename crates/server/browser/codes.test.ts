// Inline tags, placeholders and length limits.

import assert from "node:assert/strict";
import { test } from "node:test";
import { expect } from "./support/editor-page.ts";
import { createXliff } from "./support/files.ts";
import { startFixture } from "./support/fixture.ts";

const TAGGED_JOB = createXliff([
  { source: 'Press <g id="1">Start</g>', target: 'Drücken Sie <g id="1">Start</g>' },
  { source: "Time left: {minutes}", target: "Restzeit: {minutes}" },
  { source: "Save", target: "Speichern", attributes: 'maxwidth="10" size-unit="char"' },
]);

test("Backspace deletes a whole tag, the broken pair is not confirmed, and F8 repairs it", async (context) => {
  const { server, tab } = await startFixture(context);
  await tab.openFile(TAGGED_JOB);
  await tab.pressKeys("End", "Backspace");
  await expect(tab.editor).toHaveText("Drücken Sie 1Start");
  await expect(tab.getButton("Insert closing tag 1")).toBeVisible();
  for (const shortcut of ["Enter", "Control+Shift+Enter"]) {
    await tab.pressKeys(shortcut);
    await tab.waitUntilSaved();
    await expect(tab.getRow(1).getByRole("alert")).toContainText("Not confirmed:");
    await tab.expectActive(1);
  }
  await expect(tab.getButton("Confirm anyway")).toBeHidden();
  assert.deepEqual(server.exportPostEdits(), []);
  assert.equal(String((await tab.downloadFile()).buffer), String(TAGGED_JOB.buffer));
  await tab.expectText("omits 1 draft");

  await tab.pressKeys("Escape", "F8", "Enter");
  await tab.expectStatus(1, "Confirmed");
  assert.equal(server.exportPostEdits()[0]?.post_edit, 'Drücken Sie <g id="1">Start</g>');
});

test("F8 encloses the selection in a missing pair", async (context) => {
  const { server, tab } = await startFixture(context);
  await tab.openFile(TAGGED_JOB);
  await tab.replaceTarget("Los drücken");
  await tab.editor.dblclick({ position: { x: 15, y: 12 } });
  await tab.pressKeys("F8", "Enter");
  await tab.expectStatus(1, "Confirmed");
  assert.equal(server.exportPostEdits()[0]?.post_edit, '<g id="1">Los</g> drücken');
});

test("placeholder is one step for the caret, and omitting it needs an explicit confirmation", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(TAGGED_JOB);
  await tab.selectSegment(2);
  await tab.pressKeys("End", "ArrowLeft", "~");
  await expect(tab.editor).toHaveText("Restzeit: ~{minutes}");
  await tab.pressKeys("Delete", "Enter");
  await expect(tab.editor).toHaveText("Restzeit: ~");
  await expect(tab.getRow(2).getByRole("alert")).toContainText("{minutes}");
  await tab.getButton("Confirm anyway").click();
  await tab.expectStatus(2, "Confirmed");
  await tab.expectActive(3);
});

test("length limit is counted, and checked at confirmation", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(TAGGED_JOB);
  await expect(tab.getRow(3)).toContainText("9 of at most 10 characters");
  await tab.postEdit(3, "Jetzt speichern");
  await expect(tab.getRow(3)).toContainText("15 of at most 10 characters");
  await tab.expectStatus(3, "Rejected");
});

test("rejection that arrives after the user has moved on is pointed out", async (context) => {
  const { server, tab } = await startFixture(context);
  await tab.openFile(TAGGED_JOB);
  await server.kill();
  await tab.pressKeys("End", "Backspace", "Enter", "Alt+ArrowDown");
  await server.start();
  await tab.expectText("Segment 1 is not confirmed.");
  await tab.getButton("Go to segment 1").click();
  await tab.expectActive(1);
});

test("cut and paste keep tags atomic, and drop formatting and control characters", async (context) => {
  const { server, tab } = await startFixture(context);
  await tab.openFile(TAGGED_JOB);
  await tab.pressKeys("ControlOrMeta+a", "ControlOrMeta+x");
  await expect(tab.editor).toHaveText("");
  await tab.pressKeys("ControlOrMeta+v");
  await expect(tab.editor.getByRole("img")).toHaveCount(2);
  await tab.editor.evaluate((element) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/html", "<h1>jetzt</h1>");
    clipboardData.setData("text/plain", "\u0007jetzt\u00a0&\r\nhier");
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  });
  await tab.pressKeys("Shift+Enter", "!", "Enter");
  await tab.expectStatus(1, "Confirmed");
  assert.equal(
    server.exportPostEdits()[0]?.post_edit,
    'Drücken Sie <g id="1">Start</g> jetzt\u00a0&\nhier\n!',
  );
});
