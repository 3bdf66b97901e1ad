// Measures how long the page takes to respond in a job of 20,000 segments: from an input event to
// the end of the next frame's rendering. Run it with a release build in EDITCAST.

import { setTimeout as sleep } from "node:timers/promises";
import { EditorPage, launchBrowser } from "./support/editor-page.ts";
import { createJsonLines, generateRows } from "./support/files.ts";
import { TestServer } from "./support/server.ts";

const SEGMENT_COUNT = 20_000;
const SAMPLE_COUNT = 100;
/** A fast typist's. */
const INPUT_INTERVAL_MS = 120;

const server = new TestServer();
await server.start();
const browser = await launchBrowser();
try {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  const tab = new EditorPage(page);
  await page.goto(server.url);
  await tab.openFile(createJsonLines(generateRows(SEGMENT_COUNT)));
  const latencies = await page.evaluateHandle(() => {
    const durations: number[] = [];
    // A task that is posted from an animation frame runs after that frame's rendering.
    const recordLatency = ({ timeStamp }: Event) =>
      requestAnimationFrame(() => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => durations.push(performance.now() - timeStamp);
        port2.postMessage(null);
      });
    for (const eventType of ["keydown", "wheel"]) addEventListener(eventType, recordLatency, true);
    return durations;
  });

  const measureInput = async (input: string, sendInput: (sampleIndex: number) => Promise<void>) => {
    for (let sampleIndex = 0; sampleIndex < SAMPLE_COUNT; sampleIndex++) {
      await sendInput(sampleIndex);
      await sleep(INPUT_INTERVAL_MS);
    }
    const durations = await latencies.evaluate((values) => values.splice(0).sort((a, b) => a - b));
    const getQuantile = (fraction: number) =>
      Math.round(durations[Math.floor(fraction * (durations.length - 1))]!);
    return { input, "median, ms": getQuantile(0.5), "95th percentile, ms": getQuantile(0.95) };
  };

  await page.mouse.move(500, 400);
  const results = [
    await measureInput("character", (sampleIndex) => tab.pressKeys(sampleIndex % 6 ? "a" : "Space")),
    await measureInput("Enter", () => tab.pressKeys("Enter")),
    await measureInput("PageDown", () => tab.pressKeys("PageDown")),
    await measureInput("scroll by 300 px", () => page.mouse.wheel(0, 300)),
  ];
  await page.getByRole("searchbox").focus();
  results.push(
    await measureInput("search", (sampleIndex) => tab.pressKeys(sampleIndex % 3 < 2 ? "e" : "Backspace")),
  );
  console.table(results);
} finally {
  await browser.close();
  await server.dispose();
}
