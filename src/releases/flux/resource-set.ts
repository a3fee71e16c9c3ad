import { asMap, asMaps, asText, getIn, mapStrings, type JsonMap } from '../../base/json.js';
import { found, labelOf, namespaceOf, objectsOf, specOf, type ClusterObject, type Discovered } from '../objects.js';
import { below } from '../sites.js';

const INPUT = /<<\s*inputs((?:\.\w+)+)\s*(?:\|\s*quote\s*)?>>/g;

/** The resources of a Flux Operator's ResourceSet, if its inputs are in git and its templates only name them. */
export function readResourceSet(set: ClusterObject): Discovered {
  const { resources, resourcesTemplate, inputs, inputsFrom } = specOf(set);
  const fill = (template: JsonMap, input: JsonMap): JsonMap =>
    asMap(
      mapStrings(template, (text) =>
        text.replace(INPUT, (tag, key: string) => asText(getIn(input, key.split('.').slice(1))) || tag),
      ),
    );
  const rows = asMaps(inputs).length ? asMaps(inputs) : [{}];
  const objects = rows.flatMap((input) =>
    asMaps(resources).flatMap((template, index) =>
      objectsOf(fill(template, input), below(set.trace, 'spec', 'resources', index)),
    ),
  );
  const isKnown = !resourcesTemplate && !inputsFrom && !/<<.*?>>/.test(JSON.stringify(objects.map(({ body }) => body)));
  if (isKnown) return found({ objects: objects.map((object) => ({ ...set, ...object, defaultNamespace: namespaceOf(set) })) });
  const kinds = [...asMaps(resources).map(({ kind }) => `kind: ${asText(kind)}`), asText(resourcesTemplate)].join('\n');
  if (!/^kind: *(?:HelmRelease|Kustomization)/m.test(kinds)) return found();
  return found({
    unread: [{ subject: labelOf(set), reason: 'Its templates take the Flux Operator to fill.', site: set.trace([]) }],
  });
}
