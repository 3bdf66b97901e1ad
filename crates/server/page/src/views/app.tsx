// The page's frame: the header, the current view and the messages.

import { isOffline, keyProblem } from "../api/client.ts";
import { announcement, notice } from "../state/notices.ts";
import { hasSendFailed } from "../state/outbox-sender.ts";
import { outboxEntries } from "../state/outbox.ts";
import { apiKey, translatorName } from "../state/preferences.ts";
import { route } from "../state/route.ts";
import { hasStorageFailed } from "../state/storage.ts";
import { formatCount } from "../text/format.ts";
import { MessageText } from "./job/message-text.tsx";
import { JobView } from "./job/job-view.tsx";
import { JobList } from "./jobs/job-list.tsx";
import { changeApiKey, KeyForm } from "./key-form.tsx";
import { LearningView } from "./learning/learning-view.tsx";

function SaveStatus() {
  const segmentKeys = new Set(outboxEntries.value.map(({ jobId, edit }) => `${jobId} ${edit.index}`));
  const isBlocked = hasSendFailed.value || outboxEntries.value.some((entry) => entry.blocker);
  const unsentText = `${formatCount(segmentKeys.size, "edit")} not sent`;
  let warning = "";
  if (segmentKeys.size > 0 && (isOffline.value || isBlocked)) warning = unsentText;
  if (isOffline.value) warning = ["Offline", warning].filter(Boolean).join(": ");
  if (segmentKeys.size > 0 && hasStorageFailed.value) {
    warning = `${unsentText}. This browser cannot store edits, so keep the tab open.`;
  }
  // Only the warning is a live region: "Saving…" would be read out at each key press.
  return (
    <p class="save-status">
      <strong role="status">{warning}</strong>
      {!warning && route.value.view === "job" && (segmentKeys.size > 0 ? "Saving…" : "All edits saved")}
    </p>
  );
}

function Header() {
  const { view } = route.value;
  return (
    <header class="app-header">
      <span class="brand">editcast</span>
      <nav aria-label="Views">
        <a href="#jobs" aria-current={view === "jobs" ? "page" : undefined}>
          Jobs
        </a>
        <a href="#learning" aria-current={view === "learning" ? "page" : undefined}>
          Learning
        </a>
      </nav>
      <SaveStatus />
      <label class="translator">
        Your name
        <input
          dir="auto"
          autocomplete="name"
          maxLength={100}
          placeholder="anonymous"
          value={translatorName.value}
          onInput={(event) => (translatorName.value = event.currentTarget.value)}
        />
      </label>
      {apiKey.value && (
        <button type="button" onClick={() => changeApiKey("")}>
          Sign out
        </button>
      )}
    </header>
  );
}

function NoticeBar() {
  const current = notice.value;
  const dismissNotice = () => (notice.value = undefined);
  const runAction = () => {
    dismissNotice();
    current?.action?.run();
  };
  return (
    <div role="alert" class="notice-region">
      {current && (
        <div class={`callout notice ${current.severity}`}>
          <p>
            <MessageText message={current.message} />
          </p>
          {current.action && (
            <button type="button" onClick={runAction}>
              {current.action.label}
            </button>
          )}
          <button type="button" onClick={dismissNotice}>
            Dismiss
          </button>
        </div>
      )}
    </div>
  );
}

function CurrentView() {
  const current = route.value;
  if (keyProblem.value) return <KeyForm problem={keyProblem.value} />;
  if (current.view === "job") return <JobView key={current.jobId} jobId={current.jobId} />;
  return current.view === "learning" ? <LearningView /> : <JobList />;
}

export function App() {
  // Another key can select another workspace, so nothing that was loaded stays.
  return (
    <>
      <Header />
      <CurrentView key={apiKey.value} />
      <NoticeBar />
      <div role="status" class="visually-hidden">
        {announcement}
      </div>
    </>
  );
}
