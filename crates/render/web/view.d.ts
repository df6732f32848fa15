// The data that `html/view.rs` writes. Of the report, only what the page reads; docs/report.schema.json has it all.

export type Severity = "Critical" | "High" | "Medium" | "Low" | "Informational";
export type Counts = Record<Severity, number>;
export type Status = "open" | "confirmed" | "false-positive" | "accepted" | "fixed" | "suppressed" | "duplicate";

export interface Location {
  file: string;
  line: number;
  column: number;
  end_line: number;
  end_column: number;
  contract: string | null;
  function: string | null;
  code_snippet: string;
  snippet_column: number;
}

export interface Evidence {
  level: "suggested" | "flagged" | "corroborated" | "proven";
  trace: { description: string }[];
  outcome?: string;
  balances?: { account: string; asset: string; before: string; after: string }[];
  assumptions?: string[];
  test?: { file: string; source: string };
}

export interface Finding {
  id: string;
  type: string;
  title: string;
  severity: Severity;
  confidence: number;
  location: Location;
  related: (Location & { note: string })[];
  message: string;
  description: string;
  recommendation: string;
  references: string[];
  classifications: { swc_id: string | null; cwe_id: string | null; owasp: string | null; owasp_editions: string[] };
  detected_by: string[];
  reports: { analyzer: string; check: string; severity: string; message: string }[];
  evidence: Evidence;
  status: Status;
  triage: {
    decision: string | null;
    overruled: string | null;
    impact?: string;
    likelihood?: string;
    note: string | null;
    response: string | null;
  } | null;
  baseline: "new" | "unchanged" | "fixed" | "not_rechecked" | null;
}

/** An analyzer's part in a run, which may still go on. */
export interface Step {
  name: string;
  layer: number;
  status: string;
  raw_findings: number;
  reason?: string | null;
  message?: string | null;
}

export interface AnalyzerRun {
  name: string;
  layer: number;
  version: string | null;
  status: "ok" | "skipped" | "partial" | "timed_out" | "failed";
  reason: string | null;
  raw_findings: number;
  notes: string[];
}

export interface ThreatModel {
  assets: { contract: string; name: string; moved_by: string[] }[];
  roles: {
    name: string;
    contract: string;
    in_scope: boolean;
    granted_by: { function: string }[];
    can_take: string[];
    powers: {
      contract: string;
      function: string;
      impact: "settings" | "roles" | "funds" | "code";
    }[];
  }[];
  entry_points: EntryPoint[];
  threats: {
    category: string;
    contract: string;
    description: string;
    mitigation: string | null;
    failed_mitigation?: string;
    assumption?: string;
    findings: string[];
  }[];
}

export interface EntryPoint {
  contract: string;
  function: string;
  access: string;
  /** Empty in a report of the first release. */
  callers: string;
  place: { file: string; line: number; end_line: number };
  assumptions?: string[];
  reads?: string[];
  writes?: string[];
  calls?: string[];
}

export interface Party {
  kind: "anyone" | "role" | "contract" | "outside";
  name: string;
}

export interface BlockedFunction {
  function: string;
  file: string;
  line: number;
  reason: string;
  check: { file: string; line: number; code: string } | null;
}

export interface Execution {
  setups: {
    kind: "fixture" | "script" | "suite";
    file: string;
    contract: string;
    problem: string | null;
    deploys: string[];
    tests_passed: number;
    failed_tests: { contract: string; function: string | null; reason: string }[];
  }[];
  contracts: { contract: string; lines: number; lines_reached: number; blocked: BlockedFunction[] }[];
  files: { file: string; reached: number[]; missed: number[] }[];
}

export interface Report {
  complete: boolean;
  summary: {
    raw_findings: number;
    merged_findings: number;
    by_severity: Counts;
    suppressed: Counts;
    dismissed: Counts;
  };
  analyzers: AnalyzerRun[];
  execution: Execution | null;
  findings: Finding[];
  fixed: Finding[];
  not_rechecked: Finding[];
  sources: { path: string; sha256: string; lines: number; excerpts: { line: number; lines: string[] }[] }[];
  threat_model: ThreatModel | null;
}

/** What people have said of a finding, as far as this reader is told. */
export interface Told {
  remarks: string[];
  note?: string | null;
  response?: string | null;
}

export interface Section extends Told {
  label: string;
  title: string;
  severity: Severity;
  status: string;
  /** Ids. */
  members: string[];
  in_full: boolean;
  facts: [string, string][];
  message: string | null;
  attack: string | null;
}

export type Chapter = "findings" | "fixed" | "not_rechecked" | "suggested" | "set_aside";

export type Prose = string | { tag: string; detail?: string; children: Prose[] };

export interface View {
  report: Report;
  document: Record<Chapter, Section[]> & {
    title: string;
    facts: [string, string][];
    logo: string | null;
    executive_summary: string | null;
    overview: string | null;
    headline: string;
    summary: string[];
    counts: [Severity, number, number, number][];
    scope: string;
    method: string[];
    tools: [string, string, string][];
    severities: [Severity, string][];
    limits: string[];
    caveat: string;
  };
  pages: Record<string, number | undefined>;
  briefing: string[];
  limits: { text: string; details: string[] }[];
  layers: string[];
  flows: { from: Party; to: Party; functions: string[] }[];
  remarks: Record<string, string[] | undefined>;
  prose: [string, Prose[]][];
}

/** The view with its indexes, as every component takes it. */
export interface Page extends View {
  proseOf: Map<string, Prose[]>;
  sourceOf: Map<string, Report["sources"][number]>;
  /** The findings, then the fixed ones, then those that were not checked again. */
  all: Finding[];
  membersOf: Map<Section, Finding[]>;
  labelOf: Map<Finding, string>;
  host?: Host;
}

/** What a page around the dashboard adds to it. */
export interface Host {
  /** Above the title. */
  toolbar: Node;
  /** Above the rows. */
  bar: Node;
  /** Beside a finding's row. */
  marker(finding: Finding): Child;
  /** In an open finding. */
  controls(page: Page, finding: Finding): Child;
  /** Is told which findings the filters let through, before their rows are drawn. */
  onMatches(page: Page, matches: Finding[]): void;
}

export type Child = Node | string | number | false | null | undefined | Child[];
export type Attributes = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;
