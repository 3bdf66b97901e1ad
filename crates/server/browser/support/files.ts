// The tests' jobs. A language model wrote their texts.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type JobFile, repositoryRoot } from "./server.ts";

export const EXAMPLE_JOB: JobFile = {
  name: "job.sdlxliff",
  buffer: readFileSync(join(repositoryRoot, "examples/job.sdlxliff")),
};
export const GLOSSARY_ARGUMENTS = ["--glossary", join(repositoryRoot, "examples/glossary.csv")];

export function createFile(name: string, text: string): JobFile {
  return { name, buffer: Buffer.from(text) };
}

export function createJsonLines(rows: object[], name = "job.jsonl"): JobFile {
  return createFile(name, rows.map((row) => `${JSON.stringify({ langs: "en-de", ...row })}\n`).join(""));
}

export interface Unit {
  source: string;
  target?: string;
  /** The attributes of `<trans-unit>`. */
  attributes?: string;
  /** The attributes of `<target>`. The default marks it as unconfirmed MT. */
  targetAttributes?: string;
  note?: string;
}

/** Returns an XLIFF 1.2 file. The units' texts are XML. */
export function createXliff(units: Unit[], targetLanguage = "de", name = "job.xlf"): JobFile {
  const mtAttributes = 'state="needs-review-translation" state-qualifier="mt-suggestion"';
  const elements = units.map(
    ({ source, target, attributes = "", targetAttributes = mtAttributes, note }, index) => {
      const targetElement = target === undefined ? "" : `<target ${targetAttributes}>${target}</target>`;
      const noteElement = note === undefined ? "" : `<note>${note}</note>`;
      return `<trans-unit id="${index + 1}" ${attributes}><source>${source}</source>${targetElement}${noteElement}</trans-unit>`;
    },
  );
  return createFile(
    name,
    `<?xml version="1.0" encoding="UTF-8"?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file original="manual.docx" datatype="plaintext" source-language="en" target-language="${targetLanguage}"><body>
${elements.join("\n")}
</body></file></xliff>
`,
  );
}

const SENTENCE_PAIRS = [
  ["The guarantee lasts # days.", "Die Garantie gilt # Tage."],
  ["Wait # minutes before you open the lid.", "Warten Sie # Minuten, bevor Sie den Deckel öffnen."],
  [
    "If the light flashes # times, switch the appliance off and let it cool down before you use it again.",
    "Wenn die Leuchte # Mal blinkt, schalten Sie das Gerät aus und lassen Sie es abkühlen, bevor Sie es wieder verwenden.",
  ],
] as const;

/** Returns distinct segments with flawless MT. Segment n contains the number 100000 + n. */
export function generateRows(rowCount: number): { source: string; mt: string }[] {
  return Array.from({ length: rowCount }, (_, index) => {
    const [source, mt] = SENTENCE_PAIRS[index % SENTENCE_PAIRS.length]!;
    const number = String(100_001 + index);
    return { source: source.replace("#", number), mt: mt.replace("#", number) };
  });
}

export const POLISH_PO = createFile(
  "app.po",
  `msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\\n"
"Language: pl\\n"
"X-Source-Language: en\\n"
"Last-Translator: name-in-file\\n"
"Plural-Forms: nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);\\n"

#, fuzzy
msgid "Open the lid."
msgstr "Otwórz pokrywę."

#. Shown in the status bar.
#, fuzzy, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d plik"
msgstr[1] "%d pliki"
msgstr[2] "%d plików"
`,
);
