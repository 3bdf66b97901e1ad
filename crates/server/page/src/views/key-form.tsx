// Asks for the API key.

import { batch } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { keyProblem, type KeyProblem } from "../api/client.ts";
import { scheduleFlush } from "../state/outbox-sender.ts";
import { apiKey } from "../state/preferences.ts";
import { useDocumentTitle } from "./hooks.ts";

const PROBLEM_MESSAGES: Record<KeyProblem, string> = {
  missing_key: "This server needs an API key. Its administrator can create one for you.",
  invalid_key: "The server does not accept this key. It is mistyped, or has been revoked.",
  insufficient_scope: "This key is valid, but may not edit jobs. Ask for a key with the scope “feedback”.",
};

export function changeApiKey(key: string): void {
  batch(() => {
    apiKey.value = key;
    keyProblem.value = undefined;
  });
  scheduleFlush(0);
}

export function KeyForm({ problem }: { problem: KeyProblem }) {
  const inputRef = useRef<HTMLInputElement>(null);
  useDocumentTitle("Sign in");
  useEffect(() => inputRef.current?.focus(), []);
  const submitKey = (event: Event) => {
    event.preventDefault();
    changeApiKey(inputRef.current!.value.trim());
  };
  return (
    <main class="document">
      <form class="card key-form" onSubmit={submitKey}>
        <h1>Sign in</h1>
        <p id="key-problem" role="alert" class={problem === "missing_key" ? "" : "callout error"}>
          {PROBLEM_MESSAGES[problem]}
        </p>
        <label class="field">
          API key
          <input ref={inputRef} type="password" required autocomplete="off" aria-describedby="key-problem" />
        </label>
        <button class="primary">Sign in</button>
      </form>
    </main>
  );
}
