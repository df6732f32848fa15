// Of the API's types, what the page reads; /openapi.json has them all.

import type { Counts, Step } from "../../render/web/view.d.ts";

export interface Audit {
  id: string;
  project: string;
  state: "queued" | "running" | "cancelling" | "done" | "cancelled" | "failed";
  created_at: string;
  analyzers: Step[];
  result: { complete: boolean } | null;
  open: Counts | null;
  error: string | null;
}

export interface AuditPage {
  audits: Audit[];
  next_cursor: number | null;
}

export interface Suggestion {
  project: string;
  recognised: boolean;
  projects: string[];
  files_in_scope: number;
}

/** The page's own. */
export interface Upload {
  /** Of the folder, or of the first file. */
  name: string;
  files: Record<string, string | { base64: string }>;
  /** How many files of data there was no room for. */
  leftOut: number;
}
