import pLimit from 'p-limit';
import { groupBy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { asMaps, asText, getIn } from '../base/json.js';
import { compareText, unique } from '../base/text.js';
import type { Job } from '../check/job.js';
import type { Manifest } from '../cluster/manifest.js';
import { referencesIn } from '../cluster/references.js';
import { matchesPath } from '../config/config-file.js';
import type { ChartReport } from '../findings/chart-report.js';
import { Cluster } from '../releases/cluster.js';
import type { Context } from '../releases/context.js';
import { found, type ClusterObject, type Found } from '../releases/objects.js';
import type { Release } from '../releases/release.js';
import type { Site } from '../releases/sites.js';
import type { Cache } from './cache.js';
import { digestOf, readCachedRelease, writeCachedRelease } from './release-cache.js';
import type { ReleaseCharts } from './release-charts.js';
import { checkRelease, installing, type CheckedRelease } from './release-check.js';
import { childrenOf } from './release-children.js';
import { releaseFindings } from './release-findings.js';
import { asManifests, manifestsReport } from './release-manifests.js';
import { answering, type Neighbours } from './release-names.js';
import { failedRelease, pathOf, releaseReport, unreadReport } from './release-reports.js';
import { asInputError } from './run.js';

export interface ReleaseRun {
  context: Context;
  job: Job;
  charts: ReleaseCharts;
  cache?: Cache;
  /** How many Helms may run side by side. */
  jobs: number;
  isInShard: (label: string) => boolean;
  onProgress: (done: number, total: number) => void;
  /** Is shown each release that rendered. */
  onChecked?: (checked: CheckedRelease) => Promise<void>;
}

/** A release, or a group of plain manifests. Its report waits until the whole cluster's Services are known. */
interface Member {
  path: string;
  cluster: string;
  answering: Manifest[];
  /** Set if it may install there more than `answering` tells. */
  unknownNamespace?: string;
  children?: ClusterObject[];
  report?: (neighbours: Neighbours) => Promise<ChartReport>;
}

/** An API that the repository uses or defines is one that the cluster serves, and charts ask for that. */
function servedApis(objects: ClusterObject[]): string[] {
  const types = objects.flatMap(({ body }) => {
    const { apiVersion, kind, spec } = body;
    if (kind !== 'CustomResourceDefinition') return [[asText(apiVersion), asText(kind)]];
    const [group, defined] = [getIn(spec, ['group']), getIn(spec, ['names', 'kind'])].map(asText);
    return asMaps(getIn(spec, ['versions'])).map(({ name }) => [`${group}/${asText(name)}`, defined]);
  });
  const custom = types.filter(([api = '', kind = '']) => /^[\w-]+\.[\w.-]+\/\w+$/.test(api) && /^\w+$/.test(kind));
  return unique(custom.flatMap(([api = '', kind]) => [api, `${api}/${kind}`])).sort(compareText);
}

const unchecked = (release: Release): Member => ({
  path: pathOf(release),
  cluster: release.cluster,
  answering: [],
  unknownNamespace: release.namespace,
});

async function releaseMember(run: ReleaseRun, release: Release): Promise<Member> {
  const { context, cache } = run;
  const path = pathOf(release);
  const failed = (error: unknown): ChartReport => failedRelease(release, asInputError(error).message);
  try {
    const installation = installing(context, run.job, release, await run.charts.load(release.chart));
    const cached = cache && (await readCachedRelease(cache, installation));
    const render = async (): Promise<CheckedRelease> => {
      const checked = await checkRelease(installation);
      if (checked.check.renders.length) await run.onChecked?.(checked);
      return checked;
    };
    const first = cached ? undefined : await render();
    // Reports wait for the last render, and then have one core. This part of them needs no neighbour.
    for (const { resources } of first?.check.renders ?? []) referencesIn(resources);
    const children = first ? childrenOf(context.checkout, first) : [];
    const own = cached?.answering ?? answering(first?.check.renders[0]?.resources.manifests ?? [], path);

    const report = async (neighbours: Neighbours): Promise<ChartReport> => {
      if (cached && cached.neighbours === digestOf(neighbours)) return { ...cached.report, isCached: true };
      const checked = first ?? (await render());
      const findings = releaseFindings(context.checkout, checked, neighbours, path);
      const result = releaseReport(checked, findings);
      // Children are known only from a render.
      if (cache && !result.isUnchecked && !children.length)
        await writeCachedRelease(
          cache,
          installation,
          { report: result, answering: own, neighbours: digestOf(neighbours) },
          findings.files,
        );
      return result;
    };
    const isWhole = (!first || first.check.report.status === 'checked') && !release.gaps.length;
    return {
      path,
      cluster: release.cluster,
      answering: own,
      unknownNamespace: isWhole ? undefined : release.namespace,
      children,
      report: (neighbours) => report(neighbours).catch(failed),
    };
  } catch (error) {
    const report = failed(error);
    return { ...unchecked(release), report: async () => report };
  }
}

function manifestMembers({ job }: ReleaseRun, objects: ClusterObject[], label: string, isReported: boolean): Member[] {
  return [...groupBy(objects, ({ cluster = '' }) => cluster)].map(([cluster, own]) => {
    const path = `${label}${label.includes('#') ? '/' : '#'}${cluster && `${cluster}:`}manifests`;
    const manifests = asManifests(own, path, job.settings.namespace);
    return {
      path,
      cluster,
      answering: answering([...manifests.keys()], path),
      report: isReported ? async (neighbours) => manifestsReport(job, path, manifests, neighbours) : undefined,
    };
  });
}

/** Checks each release that `start` leads to as one installation, and then the names across all of them. */
export async function checkReleases(base: ReleaseRun, start: Found, label: string): Promise<ChartReport[]> {
  const cluster = new Cluster(base.context);
  const first = await cluster.follow(start);
  const plain = new Set(cluster.manifests);
  if (!first.length && !plain.size && !cluster.unread.length)
    throw new InputError(
      `${label} leads to no release and no manifest. Name the folder or file that a cluster is installed from.`,
    );
  const { settings, config } = base.job;
  const run = {
    ...base,
    job: { ...base.job, settings: { ...settings, apiVersions: unique([...settings.apiVersions, ...servedApis([...plain])]) } },
  };
  const isExcluded = (site: Site | undefined): boolean =>
    site !== undefined && matchesPath(config, config.exclude, site.file.name);
  const elsewhere = new Set(cluster.unread.filter(({ subject }) => !run.isInShard(subject)).map(({ subject }) => subject));

  const members = manifestMembers(run, [...plain], label, run.isInShard(label));
  const limit = pLimit(run.jobs + 1);
  let [done, total] = [0, 0];
  // What a release renders belongs to that release's shard.
  for (let wave = first, isFirst = true; wave.length; isFirst = false) {
    const isWanted = (release: Release): boolean => !isExcluded(release.site) && (!isFirst || run.isInShard(pathOf(release)));
    const wanted = wave.filter(isWanted);
    members.push(...wave.filter((release) => !isWanted(release)).map(unchecked));
    run.onProgress(done, (total += wanted.length));
    const checked = await limit.map(wanted, (release) =>
      releaseMember(run, release).finally(() => run.onProgress(++done, total)),
    );
    members.push(...checked);
    wave = [];
    for (const { path, children = [] } of checked.filter((member) => member.children?.length)) {
      wave.push(...(await cluster.follow(found({ objects: children }))));
      const added = cluster.manifests.filter((object) => !plain.has(object) && plain.add(object));
      members.push(...manifestMembers(run, added, path, true));
    }
  }

  const neighboursOf = (member: Member): Neighbours => {
    const others = members.filter((other) => other !== member && other.cluster === member.cluster);
    const unknown = [
      ...others.map(({ unknownNamespace }) => unknownNamespace),
      ...cluster.unread.map(({ namespace }) => namespace ?? '*'),
    ];
    return {
      manifests: others.flatMap((other) => other.answering),
      unknownNamespaces: unique(unknown.flatMap((name) => name ?? [])),
    };
  };
  const reports = await limit.map(members, async (member) => (await member.report?.(neighboursOf(member))) ?? []);
  const unread = cluster.unread.filter(({ subject, site }) => !elsewhere.has(subject) && !isExcluded(site));
  return [...reports.flat(), ...unread.map(unreadReport)];
}
