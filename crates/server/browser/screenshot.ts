// Writes docs/page.png. A language model wrote the job's texts.

import { join } from "node:path";
import { EditorPage, expect, launchBrowser } from "./support/editor-page.ts";
import { createXliff, GLOSSARY_ARGUMENTS } from "./support/files.ts";
import { repositoryRoot, TestServer } from "./support/server.ts";

const UNITS = [
  {
    source: "Cleaning and care",
    target: "Reinigung und Pflege",
    attributes: 'maxwidth="24" size-unit="char"',
  },
  {
    source: "Switch the kettle off before you clean it.",
    target: "Schalten Sie den Wasserkocher aus, bevor Sie ihn reinigen.",
  },
  {
    source: "Remove scale from the filter once a month.",
    target: "Entfernen Sie einmal im Monat die Skala vom Filter.",
  },
  {
    source: 'Remove scale from the <g id="1">heating plate</g> once a month.',
    target: 'Entfernen Sie einmal im Monat die Skala von der <g id="1">Heizplatte</g>.',
  },
  { source: "Let the solution work for 15 minutes.", target: "Lassen Sie die Lösung 50 Minuten arbeiten." },
  {
    source: 'Press <g id="1">Keep warm</g> to hold the temperature for {minutes} minutes.',
    target: 'Drücken Sie <g id="1">Warmhalten</g>, um die Temperatur {minutes} Minuten zu halten.',
    note: "Keep warm is a button on the handle.",
  },
  {
    source: "Do not put the base in the dishwasher.",
    target: "Stellen Sie die Basis nicht in die Spülmaschine.",
  },
  { source: "Rinse twice with fresh water." },
  { source: "The guarantee lasts two years.", target: "Die Garantie gilt zwei Jahre." },
];

const server = new TestServer({ model: "neural", serveArguments: GLOSSARY_ARGUMENTS });
await server.start();
const browser = await launchBrowser();
try {
  const page = await browser.newPage({ viewport: { width: 1366, height: 840 } });
  const tab = new EditorPage(page);
  await page.goto(server.url);
  await page.getByLabel("Your name").fill("editor-1");
  await tab.openFile(createXliff(UNITS, "de", "kettle-manual.xlf"));
  await tab.pressKeys("Enter", "Enter");
  const rescoreResponse = page.waitForResponse(/rescore/);
  await tab.postEdit(3, "Entfernen Sie einmal im Monat den Kalk vom Filter.");
  await expect(tab.details).toContainText("den Kalk vom Filter");
  await rescoreResponse;
  await tab.expectText(/[▲▼]/);
  await page.mouse.move(0, 0);
  await page.screenshot({ path: join(repositoryRoot, "docs/page.png") });
} finally {
  await browser.close();
  await server.dispose();
}
