// Measures the time that the user spends on the active segment.

/** A longer interval without a key press or an edit counts as this long. */
const MAX_IDLE_MS = 60_000;

export class EditingTimer {
  #elapsedMs = 0;
  /** Undefined while the timer is paused. */
  #lastActivityTime: number | undefined;

  /** Starts from 0, for a new segment. */
  reset(): void {
    this.#elapsedMs = 0;
    this.#lastActivityTime = undefined;
  }

  recordActivity(): void {
    const now = performance.now();
    this.#elapsedMs += Math.min(now - (this.#lastActivityTime ?? now), MAX_IDLE_MS);
    this.#lastActivityTime = now;
  }

  pause(): void {
    this.recordActivity();
    this.#lastActivityTime = undefined;
  }

  /** Returns the seconds since the previous call or the reset. */
  takeSeconds(): number {
    this.recordActivity();
    const seconds = this.#elapsedMs / 1000;
    this.#elapsedMs = 0;
    return seconds;
  }
}
