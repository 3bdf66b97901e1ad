// The server plans a full round of audits after every confirmation, so its count would not reach 0.
// The page keeps to one round until that is done, as a user of the command line does.

import type { Approval, Job } from "../api/types.ts";
import { readStoredValue, writeStoredValue } from "./storage.ts";

interface AuditRound {
  settingsVersion: number;
  indices: number[];
}

/** Replaces the audits of `approval` by the job's current round, or starts a new round with them. */
export function applyAuditRound(job: Job, approval: Approval): Approval {
  const storageKey = `job.${job.id}.audit-round`;
  const settingsVersion = job.settings.version;
  const round = readStoredValue<AuditRound>(storageKey);
  const roundIndices = new Set(round?.settingsVersion === settingsVersion ? round.indices : []);
  if (approval.audit.some((index) => roundIndices.has(index)))
    return { ...approval, audit: [...roundIndices] };
  writeStoredValue(storageKey, { settingsVersion, indices: approval.audit } satisfies AuditRound);
  return approval;
}
