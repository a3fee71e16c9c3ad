import path from 'node:path';
import pLimit from 'p-limit';
import { lazy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { displayPath, statOf } from '../base/paths.js';
import { STANDARD_INPUT } from '../base/text-file.js';
import { digest, unique } from '../base/text.js';
import { matchesPath } from '../config/config-file.js';
import { Cluster } from '../releases/cluster.js';
import { contextFor, readEntries } from '../releases/entry.js';
import { ReleaseCharts } from '../releases/install/charts.js';
import { pathOf } from '../releases/install/render.js';
import { unreadReport } from '../releases/install/reports.js';
import { servedApis } from '../releases/install/served-apis.js';
import { found } from '../releases/objects.js';
import type { Release } from '../releases/release.js';
import type { Site } from '../releases/sites.js';
import { Kustomize } from '../tools/kustomize.js';
import { judgeClusters } from './clusters.js';
import type { Checked } from './conclude.js';
import { plainMembers, releaseMember, uncheckedMember, type ReleaseMember, type ReleaseRun } from './release-members.js';
import { isInShard } from './selection.js';
import type { Session } from './session.js';
import { baselineOf } from './settings.js';

/** Renders each release that the entries lead to, and judges it in the cluster that it goes to. */
export async function checkReleases(session: Session, entries: string[]): Promise<Checked> {
  const { helm, jobs, flags, options, hooks } = session;
  const [entry = '.'] = entries;
  const label = entry === '-' ? STANDARD_INPUT : displayPath(entry);
  const job = await jobs.forManifests(helm, flags, statOf(entry)?.isDirectory() ? entry : path.dirname(entry));
  const { settings, config } = job;
  const baseline = baselineOf([job], options);

  hooks.onProgress?.('Reading the releases');
  const context = contextFor(helm, new Kustomize(helm.scratch, { jobs: options.jobs, timeoutSeconds: options.timeout }), entry);
  const definitions = new Cluster(context);
  const first = await definitions.follow(await readEntries(context, entries));
  if (!first.length && !definitions.manifests.length && !definitions.unread.length)
    throw new InputError(
      `${label} leads to no release and no manifest. Name the folder or file that a cluster is installed from.`,
    );

  const apiVersions = unique([...settings.apiVersions, ...servedApis(definitions.manifests)]);
  const domainOf = (destination: string): string | undefined =>
    options.destinationDomains.get(destination) ?? settings.clusterDomain;
  const unknownNamespaces = (): string[] => definitions.unread.map(({ namespace }) => namespace ?? '*');
  const run: ReleaseRun = {
    ...session,
    context,
    charts: new ReleaseCharts(job.supply),
    jobFor: (destination) => ({ ...job, settings: { ...settings, apiVersions, clusterDomain: domainOf(destination) } }),
    clusterDigest: lazy(() =>
      digest(JSON.stringify([unknownNamespaces(), members.map((each) => [each.unknownNamespace, each.summary()])])),
    ),
  };
  const isExcluded = (site: Site | undefined): boolean =>
    site !== undefined && matchesPath(config, config.exclude, site.file.name);
  const elsewhere = new Set(definitions.unread.map(({ subject }) => subject).filter((subject) => !isInShard(subject, options)));
  const members = await membersOf(run, definitions, first, label, isExcluded);
  const current = await pLimit(options.jobs + 1).map(members, (member) => member.upToDate?.() ?? member);

  const facts = { homeNamespace: 'default', isAcrossReleases: true, unknownNamespaces: unknownNamespaces(), domainOf };
  const unread = definitions.unread.filter(({ subject, site }) => !elsewhere.has(subject) && !isExcluded(site));
  return {
    reports: [...judgeClusters(current, facts, hooks), ...unread.map(unreadReport)],
    jobs: [job],
    baseline,
    releases: { isDomainChecked: current.some(({ destination }) => domainOf(destination)) },
  };
}

/** Renders wave after wave, as a release may render further Applications. Those belong to its shard. */
async function membersOf(
  run: ReleaseRun,
  definitions: Cluster,
  first: Release[],
  label: string,
  isExcluded: (site: Site) => boolean,
): Promise<ReleaseMember[]> {
  const { options, hooks } = run;
  const plain = new Set(definitions.manifests);
  const members = plainMembers(run, [...plain], label, isInShard(label, options));
  const limit = pLimit(options.jobs + 1);
  let [done, total] = [0, 0];
  const showProgress = (): void => hooks.onProgress?.(`Checking releases: ${++done} of ${total} done`);
  for (let wave = first; wave.length;) {
    const isWanted = (release: Release): boolean =>
      !isExcluded(release.site) && (wave !== first || isInShard(pathOf(release), options));
    const wanted = wave.filter(isWanted);
    members.push(...wave.filter((release) => !isWanted(release)).map(uncheckedMember));
    total += wanted.length;
    const rendered = await limit.map(wanted, (release) => releaseMember(run, release).finally(showProgress));
    members.push(...rendered);
    wave = [];
    for (const { path: parent, children = [] } of rendered.filter((member) => member.children?.length)) {
      wave.push(...(await definitions.follow(found({ objects: children }))));
      const added = definitions.manifests.filter((object) => !plain.has(object) && plain.add(object));
      members.push(...plainMembers(run, added, parent, true));
    }
  }
  return members;
}
