// One row of the segment table.

import type { Segment } from "../../api/types.ts";
import { getCurrentFindings, type SegmentView } from "../../state/segment-view.ts";
import { getTargetHighlights } from "../../state/target-highlights.ts";
import { findCodes, measureLength } from "../../text/codes.ts";
import { type Highlight, highlightFindings, highlightMatches } from "../../text/highlights.ts";
import { EditorHost, EditProblem, MissingCodes, type SegmentProps } from "./active-target.tsx";
import { MessageText } from "./message-text.tsx";
import { SegmentStatus } from "./segment-status.tsx";
import { SegmentText } from "./segment-text.tsx";

/** The details panel lists all findings. */
const MAX_ROW_FINDINGS = 2;

export function describePluralForm({ index, count, examples }: NonNullable<Segment["plural"]>): string {
  return `Plural form ${index + 1} of ${count}${examples ? `, for ${examples}` : ""}`;
}

function LengthCounter({ view: { segment, target } }: { view: SegmentView }) {
  if (!segment.max_length) return null;
  const { limit, unit } = segment.max_length;
  const length = measureLength(segment, target, unit);
  return (
    <p class={`remark ${length > limit ? "error" : ""}`}>
      {length} of at most {limit} {unit}
    </p>
  );
}

function SourceCell({ session, view, isActive }: SegmentProps & { isActive: boolean }) {
  const { index, source, source_codes: codes, source_lang: languageTag, plural, comment } = view.segment;
  const terms = (isActive && session.assistant.getHints(index)?.terms) || [];
  const highlights: Highlight[] = [
    ...highlightMatches(source, session.list.searchPattern.value),
    ...terms.map(({ start, end, translations }) => ({
      start,
      end,
      kind: "term" as const,
      title: translations.join(", "),
    })),
    ...highlightFindings(getCurrentFindings(view), "source_span"),
  ];
  return (
    <div role="cell" class="source-cell" id={isActive ? "active-source" : undefined}>
      <SegmentText text={source} codes={codes} languageTag={languageTag} highlights={highlights} />
      {plural && <p class="remark">{describePluralForm(plural)}</p>}
      {comment && (
        <p class="remark comment" dir="auto">
          {comment}
        </p>
      )}
    </div>
  );
}

function TargetCell({ session, view, isActive }: SegmentProps & { isActive: boolean }) {
  const { segment, target } = view;
  const searchPattern = session.list.searchPattern.value;
  return (
    <div role="cell" class="target-cell">
      {isActive ? (
        <EditorHost session={session} view={view} />
      ) : (
        <SegmentText
          text={target}
          codes={findCodes(segment, target)}
          languageTag={segment.target_lang}
          highlights={[...highlightMatches(target, searchPattern), ...getTargetHighlights(session, view)]}
        />
      )}
      <div id={isActive ? "active-remarks" : undefined}>
        {isActive && <MissingCodes view={view} />}
        <LengthCounter view={view} />
        {getCurrentFindings(view)
          .slice(0, MAX_ROW_FINDINGS)
          .map(({ severity, message }) => (
            <p class={`remark finding ${severity}`}>
              <MessageText message={message} />
            </p>
          ))}
        {isActive && <EditProblem session={session} view={view} />}
      </div>
    </div>
  );
}

export function SegmentCells({ session, view, isActive }: SegmentProps & { isActive: boolean }) {
  return (
    <>
      <div role="rowheader" class="number-cell">
        {view.segment.index + 1}
      </div>
      <SourceCell session={session} view={view} isActive={isActive} />
      <TargetCell session={session} view={view} isActive={isActive} />
      <SegmentStatus session={session} view={view} id={isActive ? "active-status" : undefined} />
    </>
  );
}
