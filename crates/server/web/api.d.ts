// Of the API's types, what the page reads; /openapi.json has them all.

import type { Counts } from "../../render/web/view.d.ts";

export interface Audit {
  id: string;
  project: string;
  state: "queued" | "running" | "cancelling" | "done" | "cancelled" | "failed";
  created_at: string;
  analyzers: { name: string; layer: number; status: string; raw_findings: number; message: string | null }[];
  result: { complete: boolean; by_severity: Counts } | null;
  error: string | null;
}

export interface AuditPage {
  audits: Audit[];
  next_cursor: number | null;
}

export interface Analyzer {
  name: string;
  layer: number;
  available: boolean;
}

export interface Upload {
  project?: string;
  sources: Record<string, unknown>;
  settings?: unknown;
}
