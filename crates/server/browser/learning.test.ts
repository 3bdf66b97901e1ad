// The learning view.

import assert from "node:assert/strict";
import { test } from "node:test";
import { expect } from "./support/editor-page.ts";
import { createJsonLines, generateRows } from "./support/files.ts";
import { startFixture } from "./support/fixture.ts";

test("sentences give the accuracy and the better engine, and the chart has the same difference", async (context) => {
  const { server, tab } = await startFixture(context);
  await tab.page.getByRole("link", { name: "Learning" }).click();
  await tab.expectText("Nothing has been learned yet.");

  const rows = generateRows(400).map((row, index) => {
    const noise = index % 4 < 2 ? 0.02 : -0.02;
    return index % 2
      ? { ...row, engine: "<b>worse", hter: 0.285 + noise }
      : { ...row, engine: "better", hter: 0.2 + noise };
  });
  await server.kill();
  server.runCommand("learn", server.writeFile(createJsonLines(rows)));
  await server.start();
  await tab.page.reload();
  await tab.expectText(/On 400 post-edits, the predictions were off by \d+\.\d HTER points/);
  await tab.expectText(/The baseline.* was off by \d+\.\d, so the predictions are .* the baseline/);
  await tab.expectText(
    /better.? needs 8\.5 HTER points less editing than .?<b>worse.*20\.0% against 28\.5%, on 200 and 200 post-edits/,
  );
  const points = tab.page.getByRole("img", { name: "Engines" }).locator("circle title");
  await expect(points).toHaveCount(2);
  assert.deepEqual(await points.allTextContents(), ["better: +0.0", "<b>worse: +8.5"]);
  await tab.page.getByLabel("Tolerance").selectOption("20%");
  await tab.expectText("with a tolerance of 20%");
});
