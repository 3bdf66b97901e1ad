// Writing direction, input methods, the keyboard and screen readers.

import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import type { Page } from "playwright/test";
import { expect } from "./support/editor-page.ts";
import { createXliff, EXAMPLE_JOB, GLOSSARY_ARGUMENTS } from "./support/files.ts";
import { startFixture } from "./support/fixture.ts";

/** Checks the current screen with axe-core, in both color schemes and at both widths. */
async function assertAccessible(page: Page): Promise<void> {
  await page.evaluate(axe.source);
  for (const { colorScheme, width } of [
    { colorScheme: "dark", width: 768 },
    { colorScheme: "light", width: 1366 },
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    const { violations } = await page.evaluate<axe.AxeResults>("axe.run()");
    const messages = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
    assert.deepEqual(messages, []);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
  }
}

for (const { language, word } of [
  { language: "ar", word: "اضغط" },
  { language: "he-IL", word: "לחץ" },
]) {
  test(`target in ${language} runs right to left even after a Latin word, with legible tags`, async (context) => {
    const { tab } = await startFixture(context);
    const source = 'USB: press <g id="1">Start</g> {name}';
    await tab.openFile(
      createXliff([{ source, target: `USB ${word} <g id="1">${word}</g> {name}` }], language),
    );
    await expect(tab.editor).toHaveCSS("direction", "rtl");
    await expect(tab.editor).toHaveAttribute("lang", language);
    await expect(tab.getRow(1).locator(".source-cell .segment-text")).toHaveCSS("direction", "ltr");
    const chips = tab.editor.getByRole("img");
    await expect(chips).toHaveText(["1", "/1", "{name}"]);
    await expect(chips.last().locator("bdi")).toHaveCSS("direction", "ltr");
    const leftEdges = await chips.evaluateAll((elements) =>
      elements.map((chip) => chip.getBoundingClientRect().x),
    );
    assert.deepEqual(
      leftEdges,
      leftEdges.toSorted((a, b) => b - a),
    );
  });
}

test("IME composition survives a saved draft, and its Enter does not confirm", async (context) => {
  const { server, tab } = await startFixture(context);
  await tab.openFile(createXliff([{ source: "Open the lid.", target: "を開けます。" }], "ja"));
  const devTools = await tab.page.context().newCDPSession(tab.page);
  for (const text of ["ふ", "ふた"]) {
    await devTools.send("Input.imeSetComposition", {
      text,
      selectionStart: text.length,
      selectionEnd: text.length,
    });
    await expect(tab.editor).toHaveText(`${text}を開けます。`);
    await tab.waitUntilSaved();
  }
  await devTools.send("Input.dispatchKeyEvent", {
    type: "rawKeyDown",
    key: "Enter",
    windowsVirtualKeyCode: 229,
  });
  await devTools.send("Input.insertText", { text: "蓋" });
  await expect(tab.editor).toHaveText("蓋を開けます。");
  await tab.waitUntilSaved();
  await tab.expectStatus(1, "Draft");
  await tab.pressKeys("Enter");
  await tab.expectStatus(1, "Confirmed");
  assert.equal(server.exportPostEdits()[0]?.post_edit, "蓋を開けます。");
});

test("shortcuts work on a keyboard layout without Latin letters", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  await tab.editor.dispatchEvent("keydown", { key: "ш", code: "KeyI", ctrlKey: true });
  await expect(tab.editor).toHaveText("Switch the kettle off before you clean it.");
});

test("Tab reaches every control of a job, and Escape returns to the segment", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  await expect(tab.editor).toHaveAccessibleDescription(
    /^Switch the kettle off.* MT .*\d+% editing predicted/,
  );
  const controlsAbove = [
    tab.page.getByRole("searchbox"),
    tab.page.getByLabel("Order"),
    ...[/^Approved/, /^Audit/, /^Flagged/, /^Open/, /^All/, "Download", "Approval"].map((name) =>
      tab.getButton(name),
    ),
    tab.page.getByLabel("Your name"),
  ];
  for (const control of controlsAbove) {
    await tab.pressKeys("Shift+Tab");
    await expect(control).toBeFocused();
  }
  await tab.pressKeys("Escape", "Tab");
  await expect(tab.getButton(/^Confirm/)).toBeFocused();
  await tab.pressKeys("Enter");
  await tab.expectActive(2);
  await tab.pressKeys("F1");
  await expect(tab.page.getByRole("dialog")).toContainText("Restore MT");
  await tab.pressKeys("Escape");
  await tab.expectActive(2);
});

test("every screen passes axe-core in light and dark, and fits a tablet", async (context) => {
  const { tab } = await startFixture(context, { serveArguments: GLOSSARY_ARGUMENTS });
  await tab.openFile(EXAMPLE_JOB);
  await tab.pressKeys("Enter");
  await tab.postEdit(4, "Drücken Sie Warmhalten.");
  await tab.expectStatus(4, "Rejected");
  await tab.getButton("Approval").click();
  await assertAccessible(tab.page);
  await tab.pressKeys("F1");
  await assertAccessible(tab.page);
  await tab.pressKeys("Escape");
  await tab.page.getByRole("link", { name: "Jobs" }).click();
  await expect(tab.page.getByRole("listitem")).toBeVisible();
  await assertAccessible(tab.page);
  await tab.page.getByRole("link", { name: "Learning" }).click();
  await tab.expectText("Learning curve");
  await assertAccessible(tab.page);
});
