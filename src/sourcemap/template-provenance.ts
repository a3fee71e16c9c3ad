import { asText, getIn, lastKey } from '../base/json.js';
import type { Provenance } from '../facts/installation.js';
import { keysIn } from '../template/expression.js';
import { assignmentsIn } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';
import { isHostNetworkOurs, policyValueOf } from './policy-source.js';
import type { TemplateMap, Trace } from './template-map.js';

export const isNamespaceOverride = (key: string): boolean => /^(?:namespaceOverride|forceNamespace)$/.test(key);

/** What a chart's templates tell about one render of them. */
export function provenanceOf(sourceMap: TemplateMap): Provenance {
  const { set } = sourceMap;
  return {
    originOf: (field) => sourceMap.locate(field).origin,
    isConfigurable: (field) => isConfigurable(sourceMap.locate(field), set),
    conditionsOn: (field) => sourceMap.locate(field).strokes[0]?.guards.length ?? Infinity,
    haveSameMaker: (a, b) => sourceMap.entryOf(a)?.instance === sourceMap.entryOf(b)?.instance,
    policyValueOf: (pod) => policyValueOf(sourceMap, pod),
    isHostNetworkExplored: (pod) => isHostNetworkOurs(sourceMap, pod),
    isNamespaceExplored: () => assignmentsIn(set.changes).some(({ path }) => isNamespaceOverride(lastKey(path))),
  };
}

/** Whether a value of its own starts the name or can replace it, as opposed to a whole config file that holds it. */
function isConfigurable({ strokes, key, origin }: Trace, set: ValuesSet): boolean {
  const first = strokes.find(({ text }) => text);
  const holder = origin === 'values-template' ? (first?.key ?? key) : (key ?? first?.key);
  if (holder) return !/\S\s+\S/.test(asText(getIn(set.world.values, holder)).replace(/\{\{.*?\}\}/g, 'x'));
  if (!first) return false;
  return keysIn(...first.guards.map(({ test }) => test)).some(({ path }) => /resolver|nameserver|dns/i.test(lastKey(path)));
}
