import { asMap, asMaps, asText, type JsonMap, type Path } from '../../base/json.js';
import { nameOf, specOf, type ClusterObject } from '../objects.js';
import { UNKNOWN } from '../release.js';
import type { GitSource } from '../repositories.js';
import type { SiteTrace } from '../sites.js';
import type { Tree } from '../tree.js';
import { targetOf } from './destinations.js';

/** One source of an Application. */
export interface ApplicationSource {
  application: ClusterObject;
  body: JsonMap;
  trace: SiteTrace;
  /** Its path in git, if that is at hand. */
  place?: { tree: Tree; folder: string };
}

/** What a hydrator syncs is made from its dry source. */
export function writtenSources(application: ClusterObject): { body: JsonMap; at: Path }[] {
  const { source, sources, sourceHydrator } = specOf(application);
  if (sourceHydrator) return [{ body: asMap(asMap(sourceHydrator).drySource), at: ['spec', 'sourceHydrator', 'drySource'] }];
  const several = asMaps(sources).map((body, index) => ({ body, at: ['spec', 'sources', index] }));
  return several.length ? several : [{ body: asMap(source), at: ['spec', 'source'] }];
}

export const gitSourceOf = ({ repoURL, targetRevision, revision, tagPrefix }: JsonMap): GitSource => ({
  url: asText(repoURL),
  revision: asText(targetRevision ?? revision),
  tagPrefix: asText(tagPrefix),
});

/** `text` with Argo CD's build environment. Any other variable becomes empty, and `$$` is a dollar sign. */
export function withEnvironment({ application, body }: ApplicationSource, text: string): string {
  const environment = new Map([
    ['ARGOCD_APP_NAME', nameOf(application)],
    ['ARGOCD_APP_NAMESPACE', targetOf(application).namespace],
    ['ARGOCD_APP_PROJECT_NAME', asText(specOf(application).project)],
    ['ARGOCD_APP_SOURCE_REPO_URL', asText(body.repoURL)],
    ['ARGOCD_APP_SOURCE_PATH', asText(body.path)],
    ['ARGOCD_APP_SOURCE_TARGET_REVISION', asText(body.targetRevision)],
    ['ARGOCD_APP_REVISION', UNKNOWN],
    ['ARGOCD_APP_REVISION_SHORT', UNKNOWN],
    ['ARGOCD_APP_REVISION_SHORT_8', UNKNOWN],
    ['$', '$'],
  ]);
  return text.replace(
    /\$(?:\{([^}]*)\}|([*#$@!?\d-]|\w+))/g,
    (_, braced?: string, bare = '') => environment.get(braced ?? bare) ?? '',
  );
}

/** Without what Go takes for a zero value, and without maps that hold nothing else. */
export function withoutZeros(map: JsonMap): JsonMap {
  const entries = Object.entries(map).map(([key, value]) => {
    const isSettings = key !== 'valuesObject' && value === asMap(value);
    const inner = isSettings ? withoutZeros(asMap(value)) : value;
    const isZero = isSettings || Array.isArray(inner) ? !Object.keys(inner ?? {}).length : !inner;
    return isZero ? [] : [[key, inner] as const];
  });
  return Object.fromEntries(entries.flat());
}
