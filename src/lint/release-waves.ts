import pLimit from 'p-limit';
import { groupBy } from '../base/collections.js';
import type { Definitions } from '../releases/definitions.js';
import { asManifests } from '../releases/install/plain.js';
import { pathOf, resourceKey } from '../releases/install/render.js';
import { found, type ClusterObject } from '../releases/objects.js';
import type { Release } from '../releases/release.js';
import type { ValueSite } from '../releases/sites.js';
import { plainMembers, releaseMember, uncheckedMember, type ReleaseMember, type ReleaseRun } from './release-members.js';
import { isInShard } from './selection.js';

/** Renders wave after wave, as a release may render further Applications. Those belong to its shard. */
export async function membersOf(
  run: ReleaseRun,
  definitions: Definitions,
  first: Release[],
  label: string,
  isExcluded: (site: ValueSite) => boolean,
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
