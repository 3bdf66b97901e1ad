// A read-only text with its codes and highlights. The editor draws the same markup.

import type { Code } from "../../api/types.ts";
import { describeCode } from "../../text/codes.ts";
import { getLanguageAttributes } from "../../text/direction.ts";
import { type Highlight, splitRuns } from "../../text/highlights.ts";

interface SegmentTextProps {
  text: string;
  codes: Code[] | undefined;
  languageTag: string | undefined;
  highlights?: Highlight[];
  id?: string;
}

export function CodeChip({ code, text }: { code: Pick<Code, "kind" | "label">; text: string }) {
  const { caption, name } = describeCode(code);
  return (
    <span class={`code ${code.kind}`} role="img" aria-label={name} title={text}>
      <bdi dir="ltr">{caption}</bdi>
    </span>
  );
}

export function SegmentText({ text, codes = [], languageTag, highlights = [], id }: SegmentTextProps) {
  return (
    <div id={id} class="segment-text" {...getLanguageAttributes(languageTag)}>
      {splitRuns(text, codes, highlights).map(({ text, code, highlight }) => {
        const content = code ? <CodeChip code={code} text={text} /> : text;
        if (!highlight) return content;
        return (
          <mark class={highlight.kind} title={highlight.title}>
            {content}
          </mark>
        );
      })}
    </div>
  );
}
