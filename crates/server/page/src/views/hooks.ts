// Hooks that several views use.

import { useEffect, useState } from "preact/hooks";
import { getErrorMessage } from "../state/notices.ts";

const RETRY_DELAY_MS = 2000;

export function useDocumentTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} – editcast`;
  }, [title]);
}

/** Calls `fetchData` until it succeeds, and then every `refreshIntervalMs` if that is set. */
export function useFetchedData<Data>(fetchData: () => Promise<Data>, refreshIntervalMs?: number) {
  const [state, setState] = useState<{ data?: Data; error?: string }>({});
  const [requestCount, setRequestCount] = useState(0);
  const refresh = () => setRequestCount((count) => count + 1);
  useEffect(() => {
    let isCurrent = true;
    let timer: number | undefined;
    const finishRequest = (changes: typeof state, delayMs: number | undefined) => {
      if (!isCurrent) return;
      setState((previous) => ({ ...previous, ...changes }));
      if (delayMs) timer = window.setTimeout(refresh, delayMs);
    };
    fetchData().then(
      (data) => finishRequest({ data, error: undefined }, refreshIntervalMs),
      (error: unknown) => finishRequest({ error: getErrorMessage(error) }, RETRY_DELAY_MS),
    );
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [requestCount]);
  return { ...state, refresh };
}
