// JSON values in localStorage. Its writes are synchronous, so they survive a tab that closes at once.

import { signal, type Signal } from "@preact/signals";

const KEY_PREFIX = "editcast.";

/** Whether the last write failed, because storage is full or disabled. */
export const hasStorageFailed = signal(false);

export function readStoredValue<Value>(key: string): Value | undefined {
  try {
    return (JSON.parse(localStorage.getItem(KEY_PREFIX + key) ?? "null") as Value | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Removes `key` if `value` is undefined. */
export function writeStoredValue(key: string, value: unknown): void {
  try {
    if (value === undefined) {
      localStorage.removeItem(KEY_PREFIX + key);
    } else {
      localStorage.setItem(KEY_PREFIX + key, JSON.stringify(value));
      hasStorageFailed.value = false;
    }
  } catch {
    hasStorageFailed.value = true;
  }
}

export function listStoredKeys(prefix: string): string[] {
  try {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(KEY_PREFIX + prefix))
      .map((key) => key.slice(KEY_PREFIX.length));
  } catch {
    return [];
  }
}

/** Returns a signal whose changes are stored under `key`. */
export function createStoredSignal<Value>(key: string, defaultValue: Value): Signal<Value> {
  let storedValue = readStoredValue<Value>(key) ?? defaultValue;
  const storedSignal = signal(storedValue);
  storedSignal.subscribe((value) => {
    if (value !== storedValue) writeStoredValue(key, value);
    storedValue = value;
  });
  return storedSignal;
}
