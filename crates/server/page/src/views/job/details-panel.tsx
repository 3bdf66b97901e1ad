// Everything that is known about the active segment.

import type { ComponentChildren } from "preact";
import type { FuzzyMatch, Term } from "../../api/types.ts";
import { COMMANDS, runInEditor } from "../../editor/commands.ts";
import type { JobSession } from "../../state/job-session.ts";
import { getCurrentFindings, type SegmentView } from "../../state/segment-view.ts";
import { findCodes } from "../../text/codes.ts";
import { getLanguageAttributes } from "../../text/direction.ts";
import { formatPercent } from "../../text/format.ts";
import { highlightDifferences } from "../../text/highlights.ts";
import type { SegmentProps } from "./active-target.tsx";
import { CommandButton } from "./command-bar.tsx";
import { MessageText } from "./message-text.tsx";
import { describePluralForm } from "./segment-row.tsx";
import { SegmentText } from "./segment-text.tsx";

const SEVERITY_TONES = { error: "error", major: "error", warning: "warning", minor: "warning" };

function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

function describePrediction({ segment, status }: SegmentView): string {
  const { estimate, estimate_error: estimateError, origin } = segment;
  if (estimate) {
    const range = `${Math.round(100 * estimate.low)}–${formatPercent(estimate.high)}`;
    return `Predicted editing: ${formatPercent(estimate.predicted_hter)} of the MT, probably ${range}.`;
  }
  if (estimateError) return `Not scored: ${estimateError}`;
  if (status === "locked") return "The file locks this segment.";
  if (origin === "untranslated") return "The file has no translation for this segment.";
  if (origin !== "mt") return "This translation is not MT, so it is neither scored nor learned.";
  return status === "confirmed" ? "Confirmed." : "Not scored yet.";
}

/** Lists the checks' findings, and the flagged words that no finding covers. */
function Findings({ view }: { view: SegmentView }) {
  const { initial, estimate } = view.segment;
  const isConfirmed = view.status === "confirmed";
  const findings = isConfirmed ? getCurrentFindings(view) : (estimate?.findings ?? []);
  const errorSpans = isConfirmed ? [] : (estimate?.errors ?? []);
  const wordErrors = errorSpans.filter((span) => !findings.some(({ message }) => message === span.message));
  if (findings.length + wordErrors.length === 0) return null;
  return (
    <Section title={isConfirmed ? "Findings in the confirmed text" : "Findings in the MT"}>
      <ul class="finding-list">
        {findings.map(({ severity, message }) => (
          <li>
            <b class={`badge ${SEVERITY_TONES[severity]}`}>{severity}</b>{" "}
            <span>
              <MessageText message={message} />
            </span>
          </li>
        ))}
        {wordErrors.map(({ start, end, severity, message }) => (
          <li>
            <b class={`badge ${SEVERITY_TONES[severity]}`}>{severity}</b>{" "}
            <span>
              “<bdi>{initial.slice(start, end)}</bdi>”: {message}
            </span>
          </li>
        ))}
      </ul>
    </Section>
  );
}

function MatchSection({ view, match }: { view: SegmentView; match: FuzzyMatch }) {
  const { segment } = view;
  return (
    <Section title="Nearest earlier post-edit">
      <div class="match">
        <SegmentText
          text={match.source}
          codes={findCodes(segment, match.source)}
          languageTag={segment.source_lang}
          highlights={highlightDifferences(match.source, segment.source)}
        />
        <SegmentText text={match.post_edit} codes={match.post_edit_codes} languageTag={segment.target_lang} />
      </div>
      <p class="match-footer">
        <span class="muted">
          {formatPercent(match.similarity)} match{match.translator && ", by "}
          <bdi>{match.translator}</bdi>
        </span>
        <CommandButton command={COMMANDS.takeMatch} view={view} label="Use it" />
      </p>
    </Section>
  );
}

function Glossary({ view: { segment }, terms }: { view: SegmentView; terms: Term[] }) {
  return (
    <Section title="Glossary">
      <ul class="term-list">
        {terms.map(({ start, end, translations }) => (
          <li>
            <bdi>{segment.source.slice(start, end)}</bdi> →
            {translations.map((translation) => (
              <button
                type="button"
                title="Insert at the caret"
                {...getLanguageAttributes(segment.target_lang)}
                onClick={() => runInEditor((editor) => editor.insertText(translation))}
              >
                {translation}
              </button>
            ))}
          </li>
        ))}
      </ul>
    </Section>
  );
}

/** Shows all forms of the message, since a filter or the risk order can separate their rows. */
function PluralForms({ session, view }: SegmentProps) {
  const { index, plural } = view.segment;
  if (!plural) return null;
  const forms = Array.from({ length: plural.count }, (_, form) =>
    session.store.getView(index - plural.index + form),
  );
  return (
    <Section title="Plural forms">
      {forms.map(
        (form) =>
          form?.segment.plural && (
            <div class="plural-form">
              <p class="remark">{describePluralForm(form.segment.plural)}</p>
              <SegmentText
                text={form.target}
                codes={findCodes(form.segment, form.target)}
                languageTag={form.segment.target_lang}
              />
            </div>
          ),
      )}
    </Section>
  );
}

function SegmentDetails({ session, view }: SegmentProps) {
  const { index, id, document, comment, hold, translator, initial, initial_codes, target_lang, origin } =
    view.segment;
  const { terms = [], match } = session.assistant.getHints(index) ?? {};
  const facts = [
    id && `ID ${id}`,
    document,
    hold && `approval hold: ${hold}`,
    translator && `edited by ${translator}`,
  ];
  return (
    <>
      <section>
        <h2>Segment {index + 1}</h2>
        <p class="muted">{facts.filter(Boolean).join(" · ")}</p>
        <p>{describePrediction(view)}</p>
      </section>
      <Findings view={view} />
      {match && <MatchSection view={view} match={match} />}
      {terms.length > 0 && <Glossary view={view} terms={terms} />}
      {comment && (
        <Section title="Comment">
          <p class="comment-text" dir="auto">
            {comment}
          </p>
        </Section>
      )}
      <PluralForms session={session} view={view} />
      {initial !== "" && initial !== view.target && (
        <Section title={origin === "mt" ? "The MT" : "The file's translation"}>
          <SegmentText
            text={initial}
            codes={initial_codes}
            languageTag={target_lang}
            highlights={highlightDifferences(initial, view.target)}
          />
        </Section>
      )}
    </>
  );
}

export function DetailsPanel({ session }: { session: JobSession }) {
  const view = session.cursor.activeView.value;
  return (
    <aside class="details-panel" aria-label="Segment details" tabIndex={0}>
      {view && <SegmentDetails session={session} view={view} />}
    </aside>
  );
}
