/** The report of `lint()` and of `--format json`, as schemas/report.json describes it. Later releases may add fields. */
export interface Report {
  version: 1;
  /** Each chart, file of manifests and release, and each path that gave none. */
  charts: ReportedChart[];
  /** By file, line and rule. */
  findings: ReportedFinding[];
  /** Only for a run on releases. */
  releases?: ReportedRelease[];
  /** How many findings the baseline hid. */
  baselined: number;
  /** How many charts a config leaves out. */
  excluded: number;
  /** How many findings the merge base with `ref` has too, how many of its own are gone, and why some inputs could not be compared. */
  newSince?: { ref: string; old: number; mended: number; uncompared: string[] };
}

export interface ReportedChart {
  /** From the working directory. */
  path: string;
  name: string;
  /** `skipped`: a library. `incomplete`: a set failed or a dependency was left out. `failed`: nothing rendered. */
  status: 'checked' | 'skipped' | 'incomplete' | 'failed';
  /** Something was not checked, and the user did not ask for that. The exit code is then 2. */
  unchecked: boolean;
  /** The keys that set the domain. */
  domainValues: string[];
  renders: number;
  /** The bound on renders ended the exploring. */
  boundHit: boolean;
  problems: ReportedProblem[];
  /** The dependencies that were not in charts/. `locked` is the version of Chart.lock, if that is another. */
  taken: { name: string; version: string; from: string; locked?: string; remark?: string }[];
}

/** What could not be checked. */
export interface ReportedProblem {
  /** The cause and the next step. */
  message: string;
  valuesSet: string | null;
  file: string | null;
  line: number | null;
}

/** A part of a file. Lines and columns count from 1, columns in UTF-16 code units, and the end is exclusive. */
export interface ReportedRange {
  /** From the working directory. For an archive, that path, a slash, and the path inside. */
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

/** One line to edit. */
export interface ReportedFinding extends ReportedRange {
  rule: string;
  severity: 'error' | 'warning' | 'note';
  /** It reaches `failOn`. */
  failing: boolean;
  /** What breaks, and what to write instead. */
  message: string;
  /** The rule's explanation. */
  help: string;
  /** The path of its entry in `charts`. */
  chart: string;
  /** Other places that it is about, such as the callers of its helper. */
  related: { file: string; line: number; message: string }[];
  /** The field could not be followed to its own line. */
  approximate: boolean;
  /** The archive or remote chart that holds the file. */
  archive: string | null;
  /** False if only the source shows it. */
  rendered: boolean;
  /** Where the output has it. */
  resources: { kind: string; name: string; field: string }[];
  valuesSets: string[];
  /** A plain Helm command that shows it, without your `--set` flags. */
  reproduce: string[] | null;
  /** `--fix` has an edit to try. */
  fixable: boolean;
  /** Why `--fix` left it. */
  notFixed?: string;
  /** Under `--diff`, the proved repair: each range is replaced by its text. */
  edits?: (ReportedRange & { text: string })[];
  /** Shared by the findings that one change mends. */
  cause?: string;
  /** Stable when lines move. */
  fingerprint: string;
}

export interface ReportedRelease {
  namespace: string;
  name: string;
  chart: string;
  version: string;
  /** Where it is defined. */
  file: string;
  line: number;
  status: ReportedChart['status'];
  /** Its path in `charts`. */
  path: string;
  /** Set where the tool installs it on another cluster than its own. */
  cluster: string | null;
  /** The values to add. */
  values: Record<string, unknown>;
  /** Its chart names a wrong domain that no value mends. */
  needsPatch: boolean;
  /** The Secrets and variables that it was checked without. */
  unknowns: string[];
}
