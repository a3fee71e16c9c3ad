import { asMaps, asText, getIn } from '../../base/json.js';
import { compareText, unique } from '../../base/text.js';
import type { ClusterObject } from '../objects.js';

/** An API that the repository uses or defines is one that the cluster serves, and charts ask for that. */
export function servedApis(objects: ClusterObject[]): string[] {
  const types = objects.flatMap(({ body }) => {
    const { apiVersion, kind, spec } = body;
    if (kind !== 'CustomResourceDefinition') return [[asText(apiVersion), asText(kind)]];
    const [group, defined] = [getIn(spec, ['group']), getIn(spec, ['names', 'kind'])].map(asText);
    return asMaps(getIn(spec, ['versions'])).map(({ name }) => [`${group}/${asText(name)}`, defined]);
  });
  const custom = types.filter(([api = '', kind = '']) => /^[\w-]+\.[\w.-]+\/\w+$/.test(api) && /^\w+$/.test(kind));
  return unique(custom.flatMap(([api = '', kind]) => [api, `${api}/${kind}`])).sort(compareText);
}
