// The download is the uploaded file with exactly the confirmed edits.

import assert from "node:assert/strict";
import { test } from "node:test";
import { expect } from "./support/editor-page.ts";
import { createFile, createJsonLines, createXliff, EXAMPLE_JOB, generateRows } from "./support/files.ts";
import { startFixture } from "./support/fixture.ts";

const ROWS = [
  { source: "Open the lid.", mt: "Öffnen Sie die Klappe." },
  { source: "Close the lid.", mt: "Schließen Sie die Klappe." },
];
const POST_EDIT = 'Deckel "öffnen" & warten, bis 1 < 2.';

function joinRows(formatRow: (row: { source: string; mt: string }, id: number) => string): string {
  return ROWS.map((row, index) => formatRow(row, index + 1)).join("\n");
}

const TSV_FILE = createFile(
  "job.tsv",
  `source\tmt\tlangs\n${joinRows((row) => `${row.source}\t${row.mt}\ten-de`)}\n`,
);
const SEGMENTED_XLIFF = createFile(
  "segmented.xlf",
  `<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file original="a" datatype="plaintext" source-language="en" target-language="de"><body><trans-unit id="1">
<source>${joinRows((row) => row.source)}</source>
<seg-source>${joinRows((row, id) => `<mrk mtype="seg" mid="${id}">${row.source}</mrk>`)}</seg-source>
<target state="needs-review-translation">${joinRows((row, id) => `<mrk mtype="seg" mid="${id}">${row.mt}</mrk>`)}</target>
</trans-unit></body></file></xliff>`,
);
const FILES = [
  createXliff(ROWS.map(({ source, mt }) => ({ source, target: mt }))),
  SEGMENTED_XLIFF,
  createFile(
    "version2.xlf",
    `<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de"><file id="f">
${joinRows((row, id) => `<unit id="${id}"><segment><source>${row.source}</source><target>${row.mt}</target></segment></unit>`)}
</file></xliff>`,
  ),
  createFile(
    "job.tmx",
    `<tmx version="1.4"><header srclang="en"/><body>
${joinRows((row) => `<tu><tuv xml:lang="en"><seg>${row.source}</seg></tuv><tuv xml:lang="de"><seg>${row.mt}</seg></tuv></tu>`)}
</body></tmx>`,
  ),
  createFile(
    "job.po",
    `msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: de\\n"\n
${joinRows((row) => `#, fuzzy\nmsgid "${row.source}"\nmsgstr "${row.mt}"\n`)}`,
  ),
  createFile("job.csv", `source;mt;langs\n${joinRows((row) => `${row.source};${row.mt};en-de`)}\n`),
  TSV_FILE,
  createJsonLines(ROWS),
];

test("each format has the confirmed edit, and not the draft", async (context) => {
  const { server, tab } = await startFixture(context);
  server.runCommand("score", server.writeFile(TSV_FILE), "-o", "job.xlsx");
  for (const file of [...FILES, server.readFile("job.xlsx")]) {
    await context.test(file.name, async () => {
      await tab.page.getByRole("link", { name: "Jobs" }).click();
      await tab.openFile(file);
      await tab.postEdit(1, POST_EDIT);
      await tab.selectSegment(2);
      await tab.replaceTarget("Entwurf");
      const download = await tab.downloadFile();
      assert.equal(download.name, file.name);
      const targets = server.readRows(download).map((row) => row.post_edit || row.mt);
      assert.deepEqual(targets, [POST_EDIT, ROWS[1]!.mt]);
      await tab.getButton("Dismiss").click();
    });
  }
});

test("download changes only the confirmed segment's bytes", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  assert.equal(String((await tab.downloadFile()).buffer), String(EXAMPLE_JOB.buffer));
  await tab.postEdit(6, "Die Garantie beträgt zwei Jahre.");
  const lines = (await tab.downloadFile()).buffer.toString().split("\n");
  const originalLines = EXAMPLE_JOB.buffer.toString().split("\n");
  const changedLines = lines.filter((line, index) => line !== originalLines[index]);
  assert.equal(changedLines.length, 2);
  assert.match(changedLines[0]!, /mid="6">Die Garantie beträgt zwei Jahre\.</);
  assert.match(changedLines[1]!, /id="6" conf="Translated"/);
});

test("confirmations in an XLIFF 1.2 unit of several segments read back as confirmed", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(SEGMENTED_XLIFF);
  await tab.postEdit(1, POST_EDIT);
  const download = await tab.downloadFile();
  await tab.page.getByRole("link", { name: "Jobs" }).click();
  await tab.openFile(download);
  await tab.expectStatus(1, "Confirmed");
  await tab.expectText("1 of 2 segments left");
});

test("download is within reach at the end of a long job, and in the job list", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(createJsonLines(generateRows(100)));
  await tab.pressKeys("Alt+PageDown");
  await expect(tab.editor).toBeInViewport();
  await expect(tab.getButton("Download")).toBeInViewport();
  await Promise.all([tab.page.waitForEvent("download"), tab.pressKeys("Control+s")]);
  await tab.page.getByRole("link", { name: "Jobs" }).click();
  await expect(tab.getButton("Download job.jsonl")).toBeVisible();
  assert.equal((await tab.downloadFile()).name, "job.jsonl");
});
