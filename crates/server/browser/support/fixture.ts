// Gives a test a server and a browser profile, and fails it on any error in the page.

import assert from "node:assert/strict";
import { after, type TestContext } from "node:test";
import type { BrowserContext } from "playwright/test";
import { EditorPage, launchBrowser, TIMEOUT_MS } from "./editor-page.ts";
import { type ServerOptions, TestServer } from "./server.ts";

const browser = await launchBrowser();
after(() => browser.close());

export async function startFixture(testContext: TestContext, options?: ServerOptions) {
  const server = new TestServer(options);
  const profiles: BrowserContext[] = [];
  // Uncaught exceptions, Content Security Policy violations and requests to other origins.
  const pageErrors: string[] = [];
  testContext.after(async () => {
    await Promise.all(profiles.map((profile) => profile.close()));
    await server.dispose();
    assert.deepEqual(pageErrors, []);
  });
  await server.start();

  /** A profile has a storage of its own, like another person's browser. */
  const createProfile = async () => {
    const profile = await browser.newContext({ viewport: { width: 1366, height: 900 } });
    profiles.push(profile);
    profile.setDefaultTimeout(TIMEOUT_MS);
    profile.on("weberror", (error) => pageErrors.push(String(error.error().stack)));
    profile.on("console", (message) => {
      if (message.text().includes("Content Security")) pageErrors.push(message.text());
    });
    profile.on("request", (request) => {
      const url = new URL(request.url());
      if (url.protocol.startsWith("http") && url.hostname !== "127.0.0.1") pageErrors.push(url.href);
    });
    return profile;
  };
  const defaultProfile = await createProfile();
  const openTab = async (url = server.url, profile = defaultProfile) => {
    const page = await profile.newPage();
    await page.goto(url);
    return new EditorPage(page);
  };
  return { server, tab: await openTab(), openTab, createProfile };
}
