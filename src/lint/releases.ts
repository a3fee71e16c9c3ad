import path from 'node:path';
import pLimit from 'p-limit';
import { lazy } from '../base/collections.js';
import { InputError } from '../base/errors.js';
import { displayPath, statOf } from '../base/paths.js';
import { STANDARD_INPUT } from '../base/text-file.js';
import { digest, unique } from '../base/text.js';
import { matchesPath } from '../config/config-file.js';
import { Definitions } from '../releases/definitions.js';
import { contextFor, readEntries } from '../releases/entry.js';
import { unreadReports } from '../releases/install/reports.js';
import { servedApis } from '../releases/install/served-apis.js';
import type { ValueSite } from '../releases/sites.js';
import { Kustomize } from '../tools/kustomize.js';
import { judgeClusters } from './clusters.js';
import type { Checked } from './conclude.js';
import { DestinationDomains } from './destinations.js';
import { plainMembers, type ReleaseRun } from './release-members.js';
import { membersOf } from './release-waves.js';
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
  const definitions = new Definitions(context, start.starts);
  const first = await definitions.follow(start);
  if (!first.length && !definitions.manifests.length && !definitions.unread.length)
    throw new InputError(
      `${label} leads to no release and no manifest. ${entry === '-' ? 'Check that the command before the pipe succeeded.' : 'Name the folder or file that a cluster is installed from.'}`,
    );

  const apiVersions = unique([...settings.apiVersions, ...servedApis(definitions.manifests)]);
  const domains = new DestinationDomains(options.destinationDomains, settings.clusterDomain, (name) =>
    definitions.destinationOf(name),
  );
  domains.learnFrom(plainMembers({ jobFor: () => job }, definitions.manifests, label, false));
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
  const isExcluded = (site: ValueSite | undefined): boolean =>
    site !== undefined && matchesPath(config, config.exclude, site.file.name);
  const elsewhere = new Set(definitions.unread.map(({ subject }) => subject).filter((subject) => !isInShard(subject, options)));
  const members = await membersOf(run, definitions, first, label, isExcluded);
  const destinations = unique(members.map(({ destination }) => destination));
  // What was not read or rendered may lead to further clusters.
  if (!options.shard && !definitions.unread.length) domains.refuseUnused(destinations);
  domains.learnFrom(members);
  const current = await pLimit(options.jobs + 1).map(members, (member) => member.upToDate?.() ?? member);

  const facts = {
    homeNamespace: 'default',
    isAcrossReleases: true,
    isWhole: settings.wholeCluster,
    unknownNamespaces: unknownNamespaces(),
    domainOf,
  };
  const unread = definitions.unread.filter(({ subject, site }) => !elsewhere.has(subject) && !isExcluded(site));
  return {
    reports: [...judgeClusters(current, facts, hooks), ...unreadReports(unread, definitions.secrets)],
    jobs: [job],
    baseline,
    releases: { isDomainChecked: destinations.some(domainOf), remarks: domains.remarks(destinations) },
  };
}
