// The page as a user operates it. CHROMIUM is the path of a browser that is not on PATH.

import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect as defaultExpect, type Browser, chromium, type Locator, type Page } from "playwright/test";
import type { JobFile } from "./server.ts";

/** A debug build on a busy machine is slow. No test asserts a duration. */
export const TIMEOUT_MS = Number(process.env.BROWSER_TIMEOUT_MS ?? 120_000);
export const expect = defaultExpect.configure({ timeout: TIMEOUT_MS });

export function launchBrowser(): Promise<Browser> {
  const candidatePaths = (process.env.PATH ?? "")
    .split(delimiter)
    .map((directory) => join(directory, "chromium"));
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? candidatePaths.find(existsSync) });
}

export class EditorPage {
  readonly page: Page;
  /** The active segment's editor. */
  readonly editor: Locator;
  readonly details: Locator;

  constructor(page: Page) {
    this.page = page;
    this.editor = page.getByRole("textbox", { name: "Translation of segment" });
    this.details = page.getByRole("complementary", { name: "Segment details" });
  }

  getButton(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name });
  }

  getRow(segmentNumber: number): Locator {
    const header = this.page.getByRole("rowheader", { name: String(segmentNumber), exact: true });
    return this.page.getByRole("row").filter({ has: header });
  }

  getTarget(segmentNumber: number): Locator {
    return this.getRow(segmentNumber).locator(".target-cell .segment-text").first();
  }

  async uploadFile(file: JobFile): Promise<void> {
    await this.page
      .getByLabel("Drop a file here")
      .setInputFiles({ ...file, mimeType: "application/octet-stream" });
  }

  /** Uploads `file`, and waits until all of it is loaded and scored. */
  async openFile(file: JobFile): Promise<void> {
    await this.uploadFile(file);
    await expect(this.editor).toBeFocused();
    await expect(this.page.getByText(/(Loading|Scoring) [\d,]+ of/)).toBeHidden();
  }

  async selectSegment(segmentNumber: number): Promise<void> {
    await this.getRow(segmentNumber).getByRole("rowheader").click();
    await this.expectActive(segmentNumber);
  }

  async selectFilter(label: string): Promise<void> {
    await this.page.getByRole("group", { name: "Filter" }).getByRole("button", { name: label }).click();
  }

  async pressKeys(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  async replaceTarget(text: string): Promise<void> {
    await this.pressKeys("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  /** Replaces a segment's target, and confirms it without waiting for the server. */
  async postEdit(segmentNumber: number, text: string): Promise<void> {
    await this.selectSegment(segmentNumber);
    await this.replaceTarget(text);
    await this.pressKeys("Enter");
  }

  async downloadFile(): Promise<JobFile> {
    const downloadPromise = this.page.waitForEvent("download");
    await this.getButton("Download").click();
    const download = await downloadPromise;
    return { name: download.suggestedFilename(), buffer: readFileSync(await download.path()) };
  }

  async expectActive(segmentNumber: number): Promise<void> {
    await expect(this.editor).toHaveAccessibleName(`Translation of segment ${segmentNumber}`);
    await expect(this.editor).toBeFocused();
  }

  async expectStatus(segmentNumber: number, status: string): Promise<void> {
    await expect(this.getRow(segmentNumber).locator(".status")).toHaveText(status);
  }

  async expectListed(segmentNumbers: number[]): Promise<void> {
    await expect(this.page.getByRole("rowheader")).toHaveText(segmentNumbers.map(String));
  }

  async expectText(text: string | RegExp): Promise<void> {
    await expect(this.page.getByText(text).first()).toBeVisible();
  }

  async waitUntilSaved(): Promise<void> {
    await this.expectText("All edits saved");
  }
}
