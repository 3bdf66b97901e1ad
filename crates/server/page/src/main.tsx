import { render } from "preact";
import { scheduleFlush } from "./state/outbox-sender.ts";
import { outboxEntries } from "./state/outbox.ts";
import { hasStorageFailed } from "./state/storage.ts";
import { App } from "./views/app.tsx";

render(<App />, document.body);

// Sends the edits that an earlier visit has left.
scheduleFlush(0);
addEventListener("online", () => scheduleFlush(0));
document.addEventListener("visibilitychange", () => scheduleFlush(0));
addEventListener("beforeunload", (event) => {
  if (hasStorageFailed.value && outboxEntries.value.length > 0) event.preventDefault();
});
// A file that is dropped outside the drop zone would replace the page.
for (const eventType of ["dragover", "drop"] as const) {
  addEventListener(eventType, (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
}
