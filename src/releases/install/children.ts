import { getIn } from '../../base/json.js';
import { textOf } from '../../base/text-file.js';
import { definesReleases } from '../definitions.js';
import type { ClusterObject } from '../objects.js';
import { placementOf } from '../release.js';
import type { SiteTrace } from '../sites.js';
import type { Checkout } from '../tree.js';
import type { CheckedRelease } from './render.js';
import { isInGit } from './placing.js';

/** The Applications, HelmReleases and the like that a release renders, as an app of apps does, with the sources that they need. */
export function childrenOf(checkout: Checkout, parent: CheckedRelease): ClusterObject[] {
  const { check, values, release } = parent;
  const [render] = check.renders;
  const manifests = render?.resources.manifests ?? [];
  // A FluxInstance only leads back to where the run began.
  if (!render || !manifests.some((manifest) => definesReleases(manifest) && manifest.kind !== 'FluxInstance')) return [];
  const isNeeded = ({ body }: ClusterObject): boolean =>
    definesReleases({ body }) || /^(?:ConfigMap|Secret|\w+Repository|HelmChart)$/.test(String(body.kind));
  const objects = manifests.map((manifest): ClusterObject => {
    const trace: SiteTrace = (path) => {
      const value = getIn(manifest.body, path);
      const text = typeof value === 'string' && !value.includes('\n') ? value : undefined;
      const { position } = render.sourceMap.locate({ manifest, path: path.length ? path : ['metadata', 'name'], text });
      const { file, offset } = position;
      if (file === values.file) return values.inGit(position).site;
      return isInGit(checkout, parent, file) ? { file, offset, start: offset, end: textOf(file).length } : release.site;
    };
    return {
      body: manifest.body,
      trace,
      defaultNamespace: manifest.namespace,
      ...placementOf(release),
      secrets: release.secrets,
      isRendered: true,
    };
  });
  return objects.filter(isNeeded);
}
