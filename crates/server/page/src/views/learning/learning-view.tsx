// What the workspace has learned: sentences first, then the server's charts.

import { fetchCharts, fetchLearning } from "../../api/routes.ts";
import type { Comparison, Learning } from "../../api/types.ts";
import { createStoredSignal } from "../../state/storage.ts";
import { formatPercent } from "../../text/format.ts";
import { useDocumentTitle, useFetchedData } from "../hooks.ts";
import { describeAccuracy, describeComparison } from "./sentences.ts";

const QUESTIONS: Record<Comparison["field"], string> = {
  engine: "Which engine is better?",
  translator: "Who edits less?",
  domain: "Which domain needs less editing?",
  langs: "Which language pair needs less editing?",
};

const CHART_TOLERANCES = [0, 0.05, 0.1, 0.15, 0.2, 0.3];
const chartTolerance = createStoredSignal("chart-tolerance", 0.05);

function ToleranceSelect({ onChange }: { onChange: () => void }) {
  return (
    <label class="field chart-tolerance">
      Tolerance of the approval chart
      <select
        value={chartTolerance.value}
        onChange={(event) => {
          chartTolerance.value = Number(event.currentTarget.value);
          onChange();
        }}
      >
        {CHART_TOLERANCES.map((tolerance) => (
          <option key={tolerance} value={tolerance}>
            {formatPercent(tolerance)}
          </option>
        ))}
      </select>
    </label>
  );
}

function Answer({ question, sentences }: { question: string; sentences: string[] }) {
  return (
    <section class="card">
      <h2>{question}</h2>
      {sentences.map((sentence) => (
        <p key={sentence}>{sentence}</p>
      ))}
    </section>
  );
}

function Answers({ learning: { accuracy, comparisons } }: { learning: Learning }) {
  return (
    <div class="answers">
      <Answer question="How far off are the predictions?" sentences={describeAccuracy(accuracy.total)} />
      {!comparisons.some(({ field }) => field === "engine") && (
        <Answer
          question={QUESTIONS.engine}
          sentences={["A comparison needs post-edits of two named engines."]}
        />
      )}
      {comparisons.map((comparison) => (
        <Answer
          key={comparison.field}
          question={QUESTIONS[comparison.field]}
          sentences={describeComparison(comparison)}
        />
      ))}
    </div>
  );
}

export function LearningView() {
  // One after the other, since a workspace's bulk requests are limited.
  const { data, error, refresh } = useFetchedData(async () => ({
    learning: await fetchLearning(),
    charts: await fetchCharts(chartTolerance.peek()),
  }));
  useDocumentTitle("Learning");
  return (
    <main class="document">
      <h1>Learning</h1>
      {error && (
        <p class="callout error" role="alert">
          The results cannot be loaded: {error}
        </p>
      )}
      {!data && !error && <progress aria-label="Loading" />}
      {data?.learning.accuracy.total.post_edits === 0 && (
        <p class="empty-state">Nothing has been learned yet. Confirm some machine-translated segments.</p>
      )}
      {data && data.learning.accuracy.total.post_edits > 0 && (
        <>
          <p class="muted">
            HTER is the share of a translation's words that a post-editor changes. A point is 1%.
          </p>
          <Answers learning={data.learning} />
          <div class="chart-sections" dangerouslySetInnerHTML={{ __html: data.charts }} />
          <ToleranceSelect onChange={refresh} />
        </>
      )}
    </main>
  );
}
