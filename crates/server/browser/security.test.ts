// API keys, and the isolation of the page and of users' text.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { expect } from "./support/editor-page.ts";
import { createJsonLines, EXAMPLE_JOB } from "./support/files.ts";
import { startFixture } from "./support/fixture.ts";

test("missing, wrong and insufficient keys get different messages", async (context) => {
  const { server, tab } = await startFixture(context);
  const createKey = (scope: string) => server.runCommand("key", "create", "--scope", scope).trim();
  const enterKey = async (key: string) => {
    await tab.page.getByLabel("API key").fill(key);
    await tab.pressKeys("Enter");
  };
  const estimateKey = createKey("estimate");
  const feedbackKey = createKey("feedback");
  await tab.expectText("This server needs an API key.");
  await enterKey("ключ");
  await tab.expectText("The server does not accept this key.");
  await enterKey(estimateKey);
  await tab.expectText("This key is valid, but may not edit jobs.");
  await enterKey(feedbackKey);
  await tab.openFile(EXAMPLE_JOB);
  await tab.page.reload();
  await tab.expectActive(1);
  assert.equal(String((await tab.downloadFile()).buffer), String(EXAMPLE_JOB.buffer));
  await tab.getButton("Sign out").click();
  await tab.expectText("This server needs an API key.");
});

test("markup in a file stays text", async (context) => {
  const { server, tab } = await startFixture(context);
  const markup = "<img src=x onerror=alert(1)>";
  const rows = [markup, "b"].map((engine) => ({
    source: `😀 ${markup} Hello`,
    mt: `😀 ${markup} Hallo`,
    engine,
  }));
  await tab.openFile(createJsonLines(rows, `${markup}.jsonl`));
  await tab.pressKeys("End", "!", "Enter");
  await tab.expectActive(2);
  await tab.pressKeys("Enter");
  await tab.expectStatus(2, "Confirmed");
  assert.equal(server.exportPostEdits()[0]?.post_edit, `😀 ${markup} Hallo!`);
  await expect(tab.page.locator("img[src]")).toHaveCount(0);
  await tab.page.getByRole("link", { name: "Learning" }).click();
  await tab.expectText("Calibration");
  await expect(tab.page.locator("img[src]")).toHaveCount(0);
});

test("page has a strict Content Security Policy, and links to its libraries' licences", async (context) => {
  const { server, tab } = await startFixture(context);
  const policy = (await tab.page.request.get(server.url)).headers()["content-security-policy"]!;
  assert.match(policy, /default-src 'self'/);
  assert.doesNotMatch(policy, /unsafe|\*|http/);
  await tab.page.getByRole("link", { name: "Third-party licences" }).click();
  await tab.expectText(/prosemirror-view [\d.]+\s+Copyright/);
});

test("cross-origin page can neither post feedback nor read the export", async (context) => {
  const { server, tab } = await startFixture(context);
  const otherServer = createServer((_, response) => response.end("<!DOCTYPE html>"))
    .listen(0, "127.0.0.1")
    .unref();
  context.after(() => otherServer.close().closeAllConnections());
  await once(otherServer, "listening");
  await tab.page.goto(`http://127.0.0.1:${(otherServer.address() as AddressInfo).port}`);
  const canReadExport = await tab.page.evaluate(async (serverUrl) => {
    const body = JSON.stringify({ segments: [{ source: "a", mt: "b", post_edit: "c" }] });
    await fetch(`${serverUrl}/v1/feedback`, { method: "POST", mode: "no-cors", body }).catch(() => undefined);
    return fetch(`${serverUrl}/v1/export`).then(
      () => true,
      () => false,
    );
  }, server.url);
  assert.equal(canReadExport, false);
  assert.deepEqual(server.exportPostEdits(), []);
});
