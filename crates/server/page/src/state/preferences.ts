// The settings that belong to the browser, not to a job.

import { createStoredSignal } from "./storage.ts";

export const apiKey = createStoredSignal("api-key", "");
export const translatorName = createStoredSignal("translator", "");
