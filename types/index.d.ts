import type { Report } from './report.js';

export type * from './report.js';

type OneOrMore = string | readonly string[];

/** The flags of `helm lint-dns` in camel case, but for those that only print. A flag that may be repeated also takes a list. */
export interface LintOptions {
  /** Charts, folders of charts or files of manifests. Default: those of `ct.yaml`, or the working directory. */
  paths?: OneOrMore;
  /** Where relative paths start, in the options and in the report. Default: the process's working directory. */
  cwd?: string;
  /** Ends the run and its programs. The promise then rejects with the signal's reason. */
  signal?: AbortSignal;

  values?: OneOrMore;
  set?: OneOrMore;
  setString?: OneOrMore;
  setJson?: OneOrMore;
  setFile?: OneOrMore;
  setLiteral?: OneOrMore;
  valuesSet?: OneOrMore;
  releaseName?: string;
  namespace?: string;
  kubeVersion?: string;
  apiVersions?: OneOrMore;
  skipSchemaValidation?: boolean;
  /** `false` is `--no-explore`. */
  explore?: boolean;
  exhaustive?: boolean;
  maxRenders?: number;

  /** For releases, an item may be `DESTINATION=DOMAIN`. */
  clusterDomain?: OneOrMore;
  postRenderer?: string;
  postRendererArgs?: OneOrMore;
  /** `true` reads the working directory. */
  releases?: OneOrMore | boolean;
  wholeCluster?: boolean;
  live?: boolean;

  repo?: string;
  version?: string;
  devel?: boolean;
  username?: string;
  password?: string;
  passCredentials?: boolean;
  caFile?: string;
  certFile?: string;
  keyFile?: string;
  insecureSkipTlsVerify?: boolean;
  plainHttp?: boolean;

  chartsFrom?: OneOrMore;
  dependencyBuild?: boolean;
  dependencyUpdate?: boolean;
  skipMissingDependencies?: boolean;
  offline?: boolean;

  changedSince?: string;
  newSince?: string;
  /** As in `2/4`. */
  shard?: string;

  config?: string;
  rulesDir?: OneOrMore;
  /** `false` is `--no-baseline`. */
  baseline?: string | false;
  updateBaseline?: boolean;

  /** Writes the proved repairs. */
  fix?: boolean;
  /** Gives them as each finding's `edits`, and writes nothing. */
  diff?: boolean;
  unsafeFixes?: boolean;
  domainKey?: string;

  failOn?: 'error' | 'warning' | 'note' | 'never';
  strict?: boolean;

  jobs?: number;
  /** Seconds, or a duration such as `5m0s`. */
  timeout?: number | string;
  cache?: boolean;
  cacheDir?: string;
  debug?: boolean;
}

/** Checks what the options name, and gives the JSON report. Bad usage rejects, and so does an aborted `signal`. */
export function lint(options?: LintOptions): Promise<Report>;
