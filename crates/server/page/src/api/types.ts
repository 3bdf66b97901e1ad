// The records of the job routes, which /openapi.json describes. Offsets are UTF-16 code units.

export interface Span {
  start: number;
  end: number;
}

/** An inline tag or a placeholder. */
export interface Code extends Span {
  kind: "open" | "close" | "standalone" | "placeholder";
  label: string;
}

export interface Finding {
  check: string;
  severity: "warning" | "error";
  message: string;
  source_span?: Span;
  mt_span?: Span;
}

export interface ErrorSpan extends Span {
  severity: "minor" | "major";
  message: string;
}

export interface ApprovalSettings {
  version: number;
  tolerance: number | null;
  max_risk: number | null;
}

export interface Job {
  id: string;
  name: string;
  source_lang?: string;
  target_lang?: string;
  updated_at: string;
  revision: number;
  progress: {
    segments: number;
    locked: number;
    confirmed: number;
    drafts: number;
    open: number;
    approved: number;
    unscored: number;
    scorable: number;
  };
  settings: ApprovalSettings;
}

/** The prediction for a segment's `initial` text. */
export interface Estimate {
  predicted_hter: number;
  low: number;
  high: number;
  word_count: number;
  flags?: string[];
  findings?: Finding[];
  errors?: ErrorSpan[];
}

export interface LengthLimit {
  limit: number;
  unit: "characters" | "bytes";
}

export interface Segment {
  index: number;
  id?: string;
  document?: string;
  source_lang?: string;
  target_lang?: string;
  source: string;
  source_codes?: Code[];
  /** The MT, or whichever target the uploaded file had. */
  initial: string;
  initial_codes?: Code[];
  origin: "mt" | "tm" | "human" | "untranslated";
  comment?: string;
  max_length?: LengthLimit;
  plural?: { index: number; count: number; examples?: string };
  hold?: string;
  version: number;
  status: "open" | "draft" | "confirmed" | "locked";
  target: string;
  target_codes?: Code[];
  confirmed_target?: string;
  translator?: string;
  editing_seconds?: number;
  target_findings?: Finding[];
  estimate?: Estimate;
  estimate_error?: string;
}

export interface SegmentPage {
  job: Job;
  segments: Segment[];
  next_start: number | null;
}

export interface Edit {
  index: number;
  action: "draft" | "confirm" | "unconfirm";
  target: string;
  base_version: number;
  /** With `sequence`, makes resending idempotent. */
  session: string;
  sequence: number;
  translator?: string;
  editing_seconds?: number;
  force?: boolean;
}

export interface EditResult {
  outcome: "applied" | "conflict" | "rejected";
  segment: Segment;
  message?: string;
  findings?: Finding[];
  can_force?: boolean;
}

export interface Term extends Span {
  translations: string[];
}

/** The earlier post-edit with the most similar source. */
export interface FuzzyMatch {
  source: string;
  post_edit: string;
  post_edit_codes?: Code[];
  similarity: number;
  translator?: string;
}

export interface Hints {
  terms?: Term[];
  match?: FuzzyMatch | null;
}

export interface Approval {
  state: "off" | "scoring" | "auditing" | "released" | "failed" | "too_few";
  message: string;
  /** The indices of the sampled segments that are not confirmed yet. */
  audit: number[];
  audited: number;
  approved: number[];
}

export interface MetricsWindow {
  post_edits: number;
  mae: number;
  model_mae: number;
  baseline_mae: number;
}

export interface ComparedGroup {
  name: string;
  post_edits: number;
  /** The mean HTER, adjusted for the other context fields. */
  hter: number;
  /** `hter` minus that of the best group, with its 95% interval in `low` and `high`. */
  difference: number;
  low: number;
  high: number;
}

export interface Comparison {
  field: "engine" | "translator" | "domain" | "langs";
  /** By ascending `hter`. */
  groups: ComparedGroup[];
}

export interface Learning {
  post_edits: number;
  accuracy: { total: MetricsWindow };
  comparisons: Comparison[];
}
