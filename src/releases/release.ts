import type { JsonMap } from '../base/json.js';
import type { Site, Trace } from './sites.js';

export type ChartSource = { name: string; version: string } & (
  | { kind: 'local'; path: string }
  /** `url` is a chart repository's, or with `oci://` the chart's own. */
  | { kind: 'remote'; url: string; digest?: string; plainHttp?: boolean }
  /** Only `--charts-from` can supply it. */
  | { kind: 'unknown'; reason: string }
);

export interface ValuesLayer {
  values: JsonMap;
  trace: Trace;
  isSecret?: boolean;
}

/** One installation of a chart, whichever tool defines it. */
export interface Release {
  namespace: string;
  name: string;
  /** Empty for the cluster that the tool runs in. */
  cluster: string;
  site: Site;
  /** The key under which its tool takes values, such as `spec.values`. */
  valuesKey: string;
  chart: ChartSource;
  /** Values files inside a remote chart, which come before `layers`. */
  chartFiles?: { names: string[]; mayBeMissing: boolean };
  /** The chart's own values.yaml is left out. */
  dropsDefaults?: boolean;
  /** In rising precedence. */
  layers: ValuesLayer[];
  /** Kustomizations without resources, applied in order to what Helm renders. */
  postRenderers: JsonMap[];
  /** Its tool runs the chart's tests. */
  runsTests?: boolean;
  kubeVersion?: string;
  apiVersions?: string[];
  skipsSchema?: boolean;
  /** Text that came from Secrets. */
  secrets: string[];
  /** What only the cluster knows, such as "Secret data/store". The release is checked without it. */
  unknowns: string[];
  /** What should be in git and could not be read. The release is checked without it, and does not pass. */
  gaps: string[];
  /** Flux substitutes variables in its definition. */
  isSubstituted?: boolean;
}

export function newRelease(
  known: Pick<Release, 'namespace' | 'name' | 'site' | 'valuesKey' | 'chart'> & Partial<Release>,
): Release {
  return { cluster: '', layers: [], postRenderers: [], secrets: [], unknowns: [], gaps: [], ...known };
}

/** Something that could hold releases, and cannot be read. */
export interface Unread {
  /** Such as "Kustomization flux-system/apps". */
  subject: string;
  reason: string;
  site?: Site;
  /** Where its resources would go, if that is known. */
  namespace?: string;
}

/** Stands for text that only the cluster knows. It is valid in most names, and no finding may rest on it. */
export const UNKNOWN = 'lintdns0unknown';
