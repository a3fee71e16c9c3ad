import type { FailOn } from '../base/severity.js';

export interface Shard {
  index: number;
  count: number;
}

/** The flags of a run, parsed and checked. */
export interface Options {
  paths: string[];
  values?: string[];
  set?: string[];
  setString?: string[];
  setJson?: string[];
  setFile?: string[];
  setLiteral?: string[];
  valuesSet?: string[];
  releaseName?: string;
  namespace?: string;
  kubeVersion?: string;
  apiVersions?: string[];
  skipSchemaValidation?: boolean;
  explore: boolean;
  exhaustive?: boolean;
  maxRenders?: number;
  clusterDomain?: string;
  /** By the name of a cluster that releases go to. */
  destinationDomains: Map<string, string>;
  printValues?: boolean;
  printPatch?: boolean;
  postRenderer?: string;
  postRendererArgs?: string[];
  releases?: string[];
  wholeCluster?: boolean;
  live?: boolean;
  resolve?: string;
  from?: string;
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
  chartsFrom?: string[];
  offline?: boolean;
  dependencyBuild?: boolean;
  dependencyUpdate?: boolean;
  skipMissingDependencies?: boolean;
  changedSince?: string;
  newSince?: string;
  shard?: Shard;
  config?: string;
  rulesDir?: string[];
  baseline?: string | false;
  updateBaseline?: boolean;
  fix?: boolean;
  diff?: boolean;
  unsafeFixes?: boolean;
  domainKey?: string;
  failOn?: FailOn;
  strict?: boolean;
  printSubjects?: boolean;
  printNames?: string;
  jobs: number;
  timeout: number;
  cache?: boolean;
  cacheDir?: string;
  debug?: boolean;
}
