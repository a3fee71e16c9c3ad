import type { Secrets } from '../base/secrets.js';
import type { Manifest } from '../cluster/manifest.js';
import { Resources } from '../cluster/resources.js';
import type { Settings } from '../config/settings.js';
import { installationOf, type RenderedChart } from '../domain/rendered-chart.js';
import { AS_WRITTEN, type Installation } from '../facts/installation.js';
import { locate, locateInRender, type LocatedViolation } from '../findings/located.js';
import type { Violation } from '../rules/judge.js';
import type { SourceMap } from '../sourcemap/source-map.js';
import type { Job } from './job.js';

/** Manifests with their source map and provenance: one render of a chart, a release, or a file. */
export interface Unit {
  /** What facts are taken from where it is installed alone. */
  installation: Installation;
  /** Absent for manifests that no chart stands behind. */
  render?: RenderedChart;
  sourceMap: SourceMap;
  /** What was put into its manifests from Secrets. */
  secrets?: Secrets;
  locate: (violation: Violation) => LocatedViolation;
}

/** The part of an installation that all the units of a cluster share. */
export type Cluster = Pick<Installation, 'resources' | 'isKnownWhole' | 'isAcrossReleases' | 'clusterDomain'>;

/** What is wrong with a unit beside its neighbours, and which of the config's ignores that took. */
export type JudgeInCluster = (job: Job, unit: Unit) => { violations: LocatedViolation[]; usedIgnores: number[] };

export function unitOfRender(render: RenderedChart): Unit {
  const { wholeCluster, formerServices, explore } = render.analysis.settings;
  const installation = { isWholeCluster: wholeCluster, formerServices, isExplored: explore, ...installationOf(render) };
  return { installation, render, sourceMap: render.sourceMap, locate: (violation) => locateInRender(violation, render) };
}

export function unitOfManifests(manifests: Manifest[], sourceMap: SourceMap, settings: Settings): Unit {
  const { namespace, clusterDomain, kubeVersion, wholeCluster, formerServices } = settings;
  const resources = new Resources(manifests, namespace);
  return {
    installation: { resources, provenance: AS_WRITTEN, clusterDomain, kubeVersion, isWholeCluster: wholeCluster, formerServices },
    sourceMap,
    locate: (violation) => locate(violation, sourceMap),
  };
}
