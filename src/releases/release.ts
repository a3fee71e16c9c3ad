import { FatalError, InputError } from '../base/errors.js';
import type { JsonMap } from '../base/json.js';
import type { PostRenderer } from '../render/post-render.js';
import type { ValueSite, SiteTrace } from './sites.js';
import type { Checkout } from './tree.js';

export type ChartSource = {
  name: string;
  version: string;
  /** Subcharts that the release adds to it. */
  added?: { alias: string; chart: ChartSource }[];
} & (
  | { kind: 'local'; path: string; checkout: Checkout }
  /** `url` is a chart repository's, or with `oci://` the chart's own. */
  | { kind: 'remote'; url: string; digest?: string; plainHttp?: boolean }
  /** Only `--charts-from` can supply it. */
  | { kind: 'unknown'; reason: string }
);

export interface ValuesLayer {
  values: JsonMap;
  trace: SiteTrace;
  isSecret?: boolean;
}

/** The cluster that something is installed on. Both are empty for the one that the tool runs in. */
export interface Placement {
  /** Tells clusters apart, however each is spelt. */
  destination: string;
  /** Its part in a report's path, which baselines store. */
  cluster: string;
}

export const placementOf = ({ destination = '', cluster = '' }: Partial<Placement>): Placement => ({ destination, cluster });

/** Of the sources of one Argo CD Application that make the same resource, the last is installed. */
export interface SourceRank {
  application: string;
  index: number;
}

/** What a release tells its chart of the cluster. */
export interface Capabilities {
  kubeVersion?: string;
  apiVersions?: string[];
}

/** One installation of a chart, whichever tool defines it. */
export interface Release extends Placement, Capabilities {
  namespace: string;
  name: string;
  /** Where its resources go if they name no namespace, unless that is `namespace`. */
  defaultNamespace?: string;
  rank?: SourceRank;
  /** The resources that a later source makes too, by `resourceKey`. */
  replaced?: string[];
  site: ValueSite;
  /** The key under which its tool takes values, such as `spec.values`. */
  valuesKey: string;
  chart: ChartSource;
  /** Values files inside a remote chart, or patterns. Each lies over the first `above` of the layers. */
  chartFiles?: { name: string; mayBeMissing: boolean; above: number }[];
  /** The chart's own values.yaml is left out. */
  dropsDefaults?: boolean;
  /** In rising precedence. */
  layers: ValuesLayer[];
  /** Kustomizations without resources, applied in order to what Helm renders. */
  postRenderers: JsonMap[];
  /** The kustomization that then takes the output in, and a digest of its files. */
  rebuild?: { render: PostRenderer; digest: string };
  skipsHooks?: boolean;
  /** Its tool runs the chart's tests. */
  runsTests?: boolean;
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
  return { ...placementOf({}), layers: [], postRenderers: [], secrets: [], unknowns: [], gaps: [], ...known };
}

/** Reads one more of a release's inputs. If that fails, the release has a gap. */
export async function orGap({ gaps }: Release, read: () => unknown): Promise<void> {
  try {
    await read();
  } catch (error) {
    gaps.push(messageOf(error));
  }
}

/** What to tell the user of an input that failed. Any other error ends the run. */
export function messageOf(error: unknown): string {
  if (error instanceof InputError && !(error instanceof FatalError)) return error.message;
  throw error;
}

/** Something that could hold releases, and cannot be read. */
export interface Unread {
  /** Such as "Kustomization flux-system/apps". */
  subject: string;
  /** The cause and, on a last line, the step that gets past it and all others of its kind. */
  reason: string;
  site?: ValueSite;
  /** Where its resources would go, if that is known. */
  namespace?: string;
}

/** Stands for text that only the cluster knows. It is valid in most names, and no finding may rest on it. */
export const UNKNOWN = 'lintdns0unknown';
