// Nothing is lost: reloads, closed tabs, outages and concurrent edits.

import assert from "node:assert/strict";
import { test } from "node:test";
import { expect } from "./support/editor-page.ts";
import { EXAMPLE_JOB } from "./support/files.ts";
import { startFixture } from "./support/fixture.ts";

const POST_EDIT = "Schalten Sie den Wasserkocher vor dem Reinigen aus.";
const DRAFT = "Stellen Sie den Sockel";

test("drafts, confirmations and settings survive a reload, a closed tab and a server restart", async (context) => {
  const { server, tab, openTab } = await startFixture(context);
  await tab.page.getByLabel("Your name").fill("editor-1");
  await tab.openFile(EXAMPLE_JOB);
  await tab.selectFilter("Open");
  await tab.postEdit(1, POST_EDIT);
  await tab.replaceTarget(DRAFT);
  await tab.page.reload();
  await tab.expectActive(2);
  await expect(tab.editor).toHaveText(DRAFT);
  await tab.expectText("5 of 6 segments left");
  await tab.expectListed([2, 3, 4, 5, 6]);

  await tab.pressKeys("End", "!");
  await tab.page.close();
  await server.kill();
  await server.start();
  const newTab = await openTab();
  await expect(newTab.page.getByLabel("Your name")).toHaveValue("editor-1");
  await expect(newTab.page.getByRole("listitem")).toContainText("5 of 6 segments left · 1 draft");
  await newTab.page.getByRole("link", { name: EXAMPLE_JOB.name }).click();
  await expect(newTab.editor).toHaveText(`${DRAFT}!`);
  await newTab.selectFilter("All");
  await expect(newTab.getTarget(1)).toHaveText(POST_EDIT);
  await newTab.expectStatus(1, "Confirmed");
});

test("confirmation during an outage is marked, and learned once the server is back", async (context) => {
  const { server, tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  await server.kill();
  await tab.postEdit(1, POST_EDIT);
  await tab.expectActive(2);
  await tab.expectStatus(1, "Confirmed, not sent");
  await tab.expectText("Offline: 1 edit not sent");
  await tab.expectText("5 of 6 segments left");
  await tab.getButton("Download").click();
  await tab.expectText("The file was not downloaded: The server cannot be reached.");

  await server.start();
  await tab.expectStatus(1, "Confirmed");
  assert.equal(server.exportPostEdits()[0]?.post_edit, POST_EDIT);
});

test("edits of a tab that closed during an outage are sent by the next tab", async (context) => {
  const { server, tab, openTab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  await server.kill();
  await tab.postEdit(1, "Erster Versuch.");
  await tab.postEdit(1, POST_EDIT);
  await tab.page.close();
  await server.start();
  await openTab();
  await expect.poll(() => server.exportPostEdits().map((row) => row.post_edit)).toEqual([POST_EDIT]);
});

test("edit that the server fails on is marked, and retried", async (context) => {
  const { tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  await tab.page.route("**/edits", (route) => route.fulfill({ status: 500 }));
  await tab.pressKeys("Enter");
  await tab.expectStatus(1, "Confirmed, not sent");
  await tab.page.unroute("**/edits");
  await tab.expectStatus(1, "Confirmed");
});

test("lost response causes neither a conflict nor a second post-edit", async (context) => {
  const { server, tab } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  const { promise: isResponseDropped, resolve } = Promise.withResolvers<void>();
  await tab.page.route(
    "**/edits",
    async (route) => {
      await route.fetch();
      await route.abort();
      resolve();
    },
    { times: 1 },
  );
  await tab.pressKeys("Enter");
  await isResponseDropped;
  await tab.postEdit(1, POST_EDIT);
  await tab.expectStatus(1, "Confirmed");
  assert.deepEqual(
    server.exportPostEdits().map((row) => row.post_edit),
    [POST_EDIT],
  );
});

test("second tab shows the first tab's edit, and says so if that segment is active", async (context) => {
  const { tab, openTab } = await startFixture(context);
  await tab.page.getByLabel("Your name").fill("editor-1");
  await tab.openFile(EXAMPLE_JOB);
  const otherTab = await openTab(tab.page.url());
  await otherTab.expectActive(1);
  await tab.postEdit(1, POST_EDIT);
  await expect(otherTab.editor).toHaveText(POST_EDIT);
  await otherTab.expectText("Segment 1 now has the text that editor-1 entered elsewhere.");
  await otherTab.expectText("5 of 6 segments left");
});

for (const { button, expectedText } of [
  { button: "Keep mine", expectedText: DRAFT },
  { button: "Take theirs", expectedText: POST_EDIT },
]) {
  test(`concurrent edits conflict until the user chooses "${button}"`, async (context) => {
    const { server, tab, openTab, createProfile } = await startFixture(context);
    await tab.page.getByLabel("Your name").fill("editor-1");
    await tab.openFile(EXAMPLE_JOB);
    const otherProfile = await createProfile();
    const otherTab = await openTab(tab.page.url(), otherProfile);
    await otherTab.expectActive(1);
    await otherProfile.setOffline(true);
    await otherTab.postEdit(1, DRAFT);
    await tab.postEdit(1, POST_EDIT);
    await tab.expectStatus(1, "Confirmed");
    await otherProfile.setOffline(false);

    await otherTab.expectStatus(1, "Conflict");
    assert.equal(server.exportPostEdits()[0]?.post_edit, POST_EDIT);
    await otherTab.page.reload();
    await otherTab.getButton("Go to segment 1").click();
    await expect(otherTab.editor).toHaveText(DRAFT);
    await expect(otherTab.getRow(1).getByRole("alert")).toContainText(new RegExp(`editor-1.*${POST_EDIT}`));
    await otherTab.getButton(button).click();
    await otherTab.expectStatus(1, "Confirmed");
    await expect(otherTab.editor).toHaveText(expectedText);
    await expect(tab.getTarget(1)).toHaveText(expectedText);
    assert.deepEqual(
      server.exportPostEdits().map((row) => row.post_edit),
      [expectedText],
    );
  });
}

test("edits of a job that someone has deleted are kept until the user discards them", async (context) => {
  const { tab, openTab, createProfile } = await startFixture(context);
  await tab.openFile(EXAMPLE_JOB);
  await tab.page.context().setOffline(true);
  await tab.postEdit(1, POST_EDIT);
  const otherTab = await openTab(undefined, await createProfile());
  await otherTab.getButton(`Delete ${EXAMPLE_JOB.name}`).click();
  await otherTab.getButton(/^Delete job$/).click();
  await otherTab.expectText("No jobs yet");
  await tab.page.context().setOffline(false);

  await tab.page.getByRole("link", { name: "Show all jobs" }).click();
  await tab.expectText("This browser holds 1 edit of a job that is not in this workspace.");
  await tab.getButton("Discard").click();
  await expect(tab.page.getByText("This browser holds")).toBeHidden();
});

test("forget removes a job's text from the page", async (context) => {
  const { server, tab } = await startFixture(context);
  await tab.page.getByLabel("Domain").fill("kitchen");
  await tab.openFile(EXAMPLE_JOB);
  await tab.postEdit(1, POST_EDIT);
  await tab.expectStatus(1, "Confirmed");
  const response = await tab.page.request.post(`${server.url}/v1/forget`, { data: { domain: "kitchen" } });
  assert.equal(response.status(), 200);
  await tab.expectText("This job is not in the workspace");
  await expect(tab.page.getByText(POST_EDIT)).toHaveCount(0);
});
