// Confirming, undoing and correcting, and what the workspace learns from it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { expect } from "./support/editor-page.ts";
import { createXliff, EXAMPLE_JOB, GLOSSARY_ARGUMENTS, POLISH_PO } from "./support/files.ts";
import { startFixture } from "./support/fixture.ts";

const FIRST_MT = "Schalten Sie den Wasserkocher aus, bevor Sie ihn reinigen.";
const POST_EDIT = "Schalten Sie den Wasserkocher vor dem Reinigen aus.";

test("held Enter confirms one segment", async (context) => {
  const { server, tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  for (let count = 0; count < 10; count++) await tab.page.keyboard.down("Enter");
  await tab.page.keyboard.up("Enter");
  await tab.expectActive(2);
  await tab.waitUntilSaved();
  assert.equal(server.exportPostEdits().length, 1);
  await tab.expectStatus(2, "MT");
});

test("keys typed right after Enter go to the next segment", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  await tab.page.keyboard.type("\nEins \nZwei ");
  await expect(tab.getTarget(1)).toHaveText(FIRST_MT);
  await expect(tab.getTarget(2)).toHaveText(/^Eins Stellen/);
  await expect(tab.getTarget(3)).toHaveText(/^Zwei Entfernen/);
});

test("undo, redo and restoring the MT work after leaving the segment", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  await tab.replaceTarget(POST_EDIT);
  await tab.pressKeys("Alt+ArrowDown", "Alt+ArrowUp", "Control+z");
  await expect(tab.editor).toHaveText(FIRST_MT);
  await tab.pressKeys("Control+y");
  await expect(tab.editor).toHaveText(POST_EDIT);
  await tab.pressKeys("Control+o");
  await expect(tab.editor).toHaveText(FIRST_MT);
  await tab.expectStatus(1, "MT");
  await tab.getButton("Undo").click();
  await expect(tab.editor).toHaveText(POST_EDIT);
});

test("correction replaces the post-edit, and unconfirming retracts it", async (context) => {
  const { server, tab } = await startFixture(context);
  const listPostEdits = () => server.exportPostEdits().map((row) => row.post_edit);
  await tab.openFile(EXAMPLE_JOB);
  await tab.pressKeys("Enter");
  await tab.expectStatus(1, "Confirmed");
  await tab.postEdit(1, POST_EDIT);
  await tab.waitUntilSaved();
  assert.deepEqual(listPostEdits(), [POST_EDIT]);

  await tab.selectSegment(1);
  await tab.pressKeys("Control+u");
  await tab.waitUntilSaved();
  await tab.expectStatus(1, "Draft");
  assert.deepEqual(listPostEdits(), []);

  await tab.pressKeys("Enter");
  await tab.expectStatus(1, "Confirmed");
  assert.deepEqual(listPostEdits(), [POST_EDIT]);
  await tab.pressKeys("Control+z");
  await tab.expectActive(1);
  await tab.waitUntilSaved();
  await tab.expectText("6 of 6 segments left");
  assert.deepEqual(listPostEdits(), []);
});

test("edit is credited to the person at the keyboard, with the time spent on its segment", async (context) => {
  const { server, tab } = await startFixture(context);
  await tab.page.clock.install();
  await tab.page.reload();
  await tab.openFile(POLISH_PO);
  await tab.pressKeys("Enter");
  await tab.waitUntilSaved();
  assert.equal(server.exportPostEdits()[0]?.translator, undefined);

  await tab.page.getByLabel("Your name").fill("editor-1");
  await tab.selectSegment(1);
  // An idle hour counts as one minute.
  await tab.page.clock.fastForward("01:00:00");
  await tab.replaceTarget("Otwórz pokrywkę.");
  await tab.pressKeys("Enter");
  await tab.waitUntilSaved();
  const [postEdit, ...otherPostEdits] = server.exportPostEdits();
  assert.deepEqual(otherPostEdits, []);
  assert.equal(postEdit?.translator, "editor-1");
  expect(postEdit.seconds).toBeGreaterThanOrEqual(60);
  expect(postEdit.seconds).toBeLessThan(3600);
});

test("untranslated segments can be translated, and only MT is scored and learned", async (context) => {
  const { server, tab } = await startFixture(context);
  await tab.openFile(
    createXliff([
      { source: "Open the lid.", target: "Öffnen Sie den Deckel.", targetAttributes: 'state="final"' },
      { source: "Close the lid." },
      { source: "Fill the kettle.", target: "Füllen Sie den Kessel." },
    ]),
  );
  await tab.expectText("2 of 3 segments left");
  await tab.expectActive(2);
  await tab.expectStatus(2, "Untranslated");
  await expect(tab.page.getByTitle("Predicted editing effort")).toHaveCount(1);
  await tab.pressKeys("Enter");
  await tab.expectStatus(2, "Rejected");

  await tab.postEdit(1, "Deckel öffnen.");
  await tab.postEdit(2, "Deckel schließen.");
  await tab.postEdit(3, "Wasserkocher füllen.");
  await tab.expectText("0 of 3 segments left");
  const targets = server.readRows(await tab.downloadFile()).map((row) => row.mt);
  assert.deepEqual(targets, ["Deckel öffnen.", "Deckel schließen.", "Wasserkocher füllen."]);
  assert.deepEqual(
    server.exportPostEdits().map((row) => row.source),
    ["Fill the kettle."],
  );
});

test("locked segment can be read from the keyboard, but not edited", async (context) => {
  const { tab } = await startFixture(context);
  const xml = EXAMPLE_JOB.buffer.toString().replace('<sdl:seg id="2"', '$& locked="true"');
  await tab.openFile({ ...EXAMPLE_JOB, buffer: Buffer.from(xml) });
  await tab.pressKeys("Alt+ArrowDown");
  await tab.expectActive(2);
  await tab.pressKeys("x", "Control+i", "Shift+Enter", "Enter");
  await tab.expectActive(3);
  await tab.expectStatus(2, "Locked");
  await expect(tab.getTarget(2)).toHaveText("Stellen Sie die Basis nicht in die Spülmaschine.");
});

test("error spans show their severity and cause until their words are edited", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(
    createXliff([{ source: "Go to step 15 now.", target: "Gehen Sie jetzt zu Schritt 50." }]),
  );
  const majorError = tab.editor.locator("mark.major");
  await expect(majorError).toHaveText("50");
  await expect(majorError).toHaveAttribute("title", /^Major: .*15/);
  await expect(tab.details.getByRole("listitem").first()).toContainText(/error.*15/);
  await tab.page.keyboard.type("Bitte: ");
  await expect(majorError).toHaveText("50");
  await majorError.dblclick();
  await tab.page.keyboard.type("51");
  await expect(majorError).toHaveCount(0);

  await tab.pressKeys("Enter");
  await tab.expectText(/Segment 1 is confirmed, but flagged: .*15/);
  await expect(majorError).toHaveText("51");
});

test("comments and every plural form are shown", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(POLISH_PO);
  await tab.expectListed([1, 2, 3, 4]);
  await expect(tab.getRow(3)).toContainText(/Plural form 2 of 3, for 2, 3/);
  await tab.selectSegment(3);
  await expect(tab.details).toContainText("Shown in the status bar.");
  await expect(tab.details.locator(".plural-form .segment-text")).toHaveText([
    "%d plik",
    "%d pliki",
    "%d plików",
  ]);
});

test("glossary term is shown, and a click inserts its translation", async (context) => {
  const { tab } = await startFixture(context, { serveArguments: GLOSSARY_ARGUMENTS });
  await tab.openFile(EXAMPLE_JOB);
  await tab.selectSegment(2);
  await expect(tab.getRow(2).locator("mark.term")).toHaveText("base");
  await tab.replaceTarget("Der ");
  await tab.details.getByRole("button", { name: "Sockel" }).click();
  await expect(tab.editor).toHaveText("Der Sockel");
  await tab.expectActive(2);
});

test("one key takes over the nearest earlier post-edit", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(
    createXliff([
      { source: "Remove scale from the filter once a month.", target: "Entfernen Sie monatlich die Skala." },
      { source: "Remove scale from the filter once a week.", target: "Entfernen Sie wöchentlich die Skala." },
    ]),
  );
  await tab.postEdit(1, "Entkalken Sie den Filter einmal im Monat.");
  await expect(tab.details.locator(".match mark")).toHaveText("month");
  await tab.pressKeys("Control+m");
  await expect(tab.getTarget(2)).toHaveText("Entkalken Sie den Filter einmal im Monat.");
});

test("confirmation updates the predictions of the visible segments", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  await tab.postEdit(1, "Vor jeder Reinigung: Gerät ausschalten!");
  await tab.expectText(/▲\d+/);
});
