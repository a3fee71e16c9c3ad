import path from 'node:path';
import pLimit from 'p-limit';
import { groupBy, lazy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { displayPath, statOf } from '../base/paths.js';
import { STANDARD_INPUT } from '../base/text-file.js';
import { digest, unique } from '../base/text.js';
import { matchesPath } from '../config/config-file.js';
import { Cluster } from '../releases/cluster.js';
import { contextFor, readEntries } from '../releases/entry.js';
import { pathOf, resourceKey } from '../releases/install/render.js';
import { asManifests } from '../releases/install/plain.js';
import { unreadReport } from '../releases/install/reports.js';
import { servedApis } from '../releases/install/served-apis.js';
import { found, type ClusterObject } from '../releases/objects.js';
import type { Release } from '../releases/release.js';
import type { Site } from '../releases/sites.js';
import { Kustomize } from '../tools/kustomize.js';
import { judgeClusters } from './clusters.js';
import type { Checked } from './conclude.js';
import { DestinationDomains } from './destinations.js';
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
  const context = contextFor(
    job.supply,
    new Kustomize(helm.scratch, { jobs: options.jobs, timeoutSeconds: options.timeout }),
    entries,
  );
  const start = await readEntries(context, entries, settings);
  const definitions = new Cluster(context, start.starts);
  const first = await definitions.follow(start);
  if (!first.length && !definitions.manifests.length && !definitions.unread.length)
    throw new InputError(
      `${label} leads to no release and no manifest. Name the folder or file that a cluster is installed from.`,
    );

  const apiVersions = unique([...settings.apiVersions, ...servedApis(definitions.manifests)]);
  const domains = new DestinationDomains(options.destinationDomains, settings.clusterDomain, (name) =>
    definitions.destinationOf(name),
  );
  const domainOf = (destination: string): string | undefined => domains.domainOf(destination);
  const unknownNamespaces = (): string[] => definitions.unread.map(({ namespace }) => namespace ?? '*');
  const run: ReleaseRun = {
    ...session,
    context,
    jobFor: (destination) => {
      const formerServices = settings.formerServices?.filter((service) => (service.destination ?? '') === destination);
      return { ...job, settings: { ...settings, apiVersions, formerServices, clusterDomain: domainOf(destination) } };
    },
    clusterDigest: lazy(() =>
      digest(JSON.stringify([unknownNamespaces(), members.map((each) => [each.unknownNamespace, each.summary()])])),
    ),
  };
  const isExcluded = (site: Site | undefined): boolean =>
    site !== undefined && matchesPath(config, config.exclude, site.file.name);
  const elsewhere = new Set(definitions.unread.map(({ subject }) => subject).filter((subject) => !isInShard(subject, options)));
  const members = await membersOf(run, definitions, first, label, isExcluded);
  const destinations = unique(members.map(({ destination }) => destination));
  // What was not read or rendered may lead to further clusters.
  if (!options.shard && !definitions.unread.length) domains.refuseUnused(destinations);
  const current = await pLimit(options.jobs + 1).map(members, (member) => member.upToDate?.() ?? member);

  const facts = { homeNamespace: 'default', isAcrossReleases: true, unknownNamespaces: unknownNamespaces(), domainOf };
  const unread = definitions.unread.filter(({ subject, site }) => !elsewhere.has(subject) && !isExcluded(site));
  return {
    reports: [...judgeClusters(current, facts, hooks), ...unread.map(unreadReport)],
    jobs: [job],
    baseline,
    releases: { isDomainChecked: destinations.some(domainOf), remarks: domains.remarks(destinations) },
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
  const seen = new Set<ClusterObject>();
  const newObjects = (): ClusterObject[] => definitions.manifests.filter((object) => !seen.has(object) && seen.add(object));
  const members: ReleaseMember[] = [];
  const limit = pLimit(options.jobs + 1);
  let [done, total] = [0, 0];
  const render = (release: Release): Promise<ReleaseMember> =>
    limit(() => releaseMember(run, release)).finally(() => hooks.onProgress?.(`Checking releases: ${++done} of ${total} done`));

  for (let wave = [{ parent: label, releases: first, objects: newObjects() }], isFirst = true; wave.length; isFirst = false) {
    const isWanted = (release: Release): boolean =>
      !isExcluded(release.site) && (!isFirst || isInShard(pathOf(release), options));
    const settled = wave.map(async ({ parent, releases, objects }) => {
      const wanted = releases.filter(isWanted);
      total += wanted.length;
      const { rendered, kept } = await withLastSourceWinning(wanted, objects, render);
      const others = releases.filter((release) => !isWanted(release)).map(uncheckedMember);
      return [...plainMembers(run, kept, parent, !isFirst || isInShard(label, options)), ...others, ...rendered];
    });
    const added = (await Promise.all(settled)).flat();
    members.push(...added);
    wave = [];
    for (const { path: parent, children = [] } of added.filter((member) => member.children?.length))
      wave.push({ parent, releases: await definitions.follow(found({ objects: children })), objects: newObjects() });
  }
  return members;
}

/** Renders the sources of an Application from the last to the first, each without the resources that a later one makes. */
async function withLastSourceWinning(
  releases: Release[],
  objects: ClusterObject[],
  render: (release: Release) => Promise<ReleaseMember>,
): Promise<{ rendered: ReleaseMember[]; kept: ClusterObject[] }> {
  const members = new Map<Release, ReleaseMember>();
  const replaced = new Set<ClusterObject>();
  const applications = groupBy([...releases, ...objects.filter(({ rank }) => rank)], (each) => each.rank?.application ?? each);
  const settled = [...applications.values()].map(async (sources) => {
    const made = new Map<string, number>();
    for (const source of sources.toSorted((a, b) => (b.rank?.index ?? 0) - (a.rank?.index ?? 0))) {
      const index = source.rank?.index ?? 0;
      const isReplaced = (key: string): boolean => (made.get(key) ?? index) > index;
      if (!('body' in source)) members.set(source, await render({ ...source, replaced: [...made.keys()].filter(isReplaced) }));
      const manifests =
        'body' in source ? [...asManifests([source], '', 'default').keys()] : (members.get(source)?.manifests ?? []);
      for (const key of manifests.map(resourceKey)) {
        if (!isReplaced(key)) made.set(key, index);
        else if ('body' in source) replaced.add(source);
      }
    }
  });
  await Promise.all(settled);
  return {
    rendered: releases.flatMap((release) => members.get(release) ?? []),
    kept: objects.filter((object) => !replaced.has(object)),
  };
}
