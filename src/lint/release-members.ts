import { groupBy, lazy } from '../base/collections.js';
import type { Job } from '../check/job.js';
import type { Manifest } from '../cluster/manifest.js';
import type { ChartReport } from '../findings/chart-report.js';
import type { ReaderContext } from '../releases/context.js';
import { childrenOf } from '../releases/install/children.js';
import { ownValuesFindings, valuesManifest } from '../releases/install/own-values.js';
import { releaseFindings } from '../releases/install/placing.js';
import { asManifests, manifestsReport } from '../releases/install/plain.js';
import { checkRelease, installing, pathOf, type Installing } from '../releases/install/render.js';
import { failedRelease, releaseReport } from '../releases/install/reports.js';
import type { ClusterObject } from '../releases/objects.js';
import { placementOf, type Release } from '../releases/release.js';
import type { Member } from './clusters.js';
import { digestsOf, readCachedRelease, releaseKey, summaryOf } from './release-cache.js';
import { asInputError, type Session } from './session.js';

export interface ReleaseRun extends Session {
  context: ReaderContext;
  /** With the domain of that cluster. */
  jobFor: (destination: string) => Job;
  /** Of all the members' summaries. It is asked once they are known. */
  clusterDigest: () => string;
}

export interface ReleaseMember extends Member {
  summary: () => Manifest[];
  /** The Applications and the like that it renders. */
  children?: ClusterObject[];
  /** Itself, or a new render if the cluster has turned out other than it was rendered or cached for. */
  upToDate?: () => Promise<ReleaseMember>;
}

export const uncheckedMember = (release: Release): ReleaseMember => ({
  path: pathOf(release),
  destination: release.destination,
  manifests: [],
  summary: () => [],
  unknownNamespace: release.namespace,
});

function failedMember(run: ReleaseRun, release: Release, error: unknown): ReleaseMember {
  const { message } = asInputError(error);
  const [job, manifest] = [run.jobFor(release.destination), valuesManifest(release)];
  return {
    ...uncheckedMember(release),
    manifests: [manifest],
    report: (judge) =>
      failedRelease(release, message, { ...ownValuesFindings(job, release, manifest, judge), failOn: job.config.failOn }),
  };
}

export async function releaseMember(run: ReleaseRun, release: Release): Promise<ReleaseMember> {
  // A later release may bring the Corefile that names the domain.
  const domainNow = (): string | undefined => run.jobFor(release.destination).settings.clusterDomain;
  const [domain, member] = [domainNow(), await cachedOrRendered(run, release)];
  const upToDate = async (): Promise<ReleaseMember> => {
    const current = domainNow() === domain ? member : await cachedOrRendered(run, release);
    return current.upToDate?.() ?? current;
  };
  return { ...member, upToDate };
}

async function cachedOrRendered(run: ReleaseRun, release: Release): Promise<ReleaseMember> {
  const { context, cache } = run;
  try {
    const installation = installing(context, run.jobFor(release.destination), release, await context.charts.load(release.chart));
    const key = cache && (await releaseKey(installation));
    const cached = cache && key ? readCachedRelease(cache, key) : undefined;
    const render = (): Promise<ReleaseMember> =>
      renderedMember(run, installation, key).catch((error) => failedMember(run, release, error));
    if (!cached) return await render();
    const member: ReleaseMember = {
      path: pathOf(release),
      destination: release.destination,
      manifests: cached.summary,
      summary: () => cached.summary,
      report: () => ({ ...cached.report, isCached: true }),
      upToDate: async () => (cached.cluster === run.clusterDigest() ? member : render()),
    };
    return member;
  } catch (error) {
    return failedMember(run, release, error);
  }
}

async function renderedMember(run: ReleaseRun, installation: Installing, key: string | undefined): Promise<ReleaseMember> {
  const { context, cache, hooks } = run;
  const { release } = installation;
  const path = pathOf(release);
  const checked = await checkRelease(installation);
  const manifests = checked.check.renders[0]?.resources.manifests;
  if (manifests) await hooks.inspect?.release?.(checked, context.kustomize);
  const children = childrenOf(context.checkout, checked);
  const summary = lazy(() => summaryOf(manifests ?? [], checked.check.secrets.hide));
  const isWhole = checked.check.report.status === 'checked' && !release.gaps.length;
  return {
    path,
    destination: release.destination,
    manifests: manifests ?? [],
    summary,
    unknownNamespace: isWhole ? undefined : release.namespace,
    children,
    report: (judge): ChartReport => {
      try {
        const findings = releaseFindings(context.checkout, checked, judge, path);
        const report = releaseReport(checked, findings);
        // Children are known only from a render.
        if (key && isWhole && !children.length) {
          const files = digestsOf(findings.files.filter((file) => file !== release.site.file));
          cache?.write(key, { report, summary: summary(), cluster: run.clusterDigest(), files });
        }
        return report;
      } catch (error) {
        return failedRelease(release, asInputError(error).message);
      }
    },
  };
}

/** The resources that a repository applies as they are: one member for each cluster. */
export function plainMembers(
  run: Pick<ReleaseRun, 'jobFor'>,
  objects: ClusterObject[],
  label: string,
  isReported: boolean,
): ReleaseMember[] {
  return [...groupBy(objects, (object) => JSON.stringify(placementOf(object))).values()].map((own) => {
    const { cluster, destination } = placementOf(own[0]);
    const path = `${label}${label.includes('#') ? '/' : '#'}${cluster && `${cluster}:`}manifests`;
    const origins = asManifests(own, path, run.jobFor(destination).settings.namespace);
    const manifests = [...origins.keys()];
    return {
      path,
      destination,
      manifests,
      summary: () => summaryOf(manifests),
      report: isReported ? (judge) => manifestsReport(run.jobFor(destination), path, origins, judge) : undefined,
    };
  });
}
