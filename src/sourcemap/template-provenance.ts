import { asText, getIn, lastKey, parsePath } from '../base/json.js';
import type { Provenance } from '../facts/installation.js';
import { keysTestedBy } from '../template/predict.js';
import type { ValuesSet } from '../values/values-set.js';
import { helperOf, isBuiltOnRelease } from './helpers.js';
import { switchHiding } from './hidden-services.js';
import { canSupplyHost, isGivenByInstaller, isSuppliedByValue } from './host-values.js';
import { isHostNetworkOurs, isOffered, policyValueOf } from './policy-source.js';
import type { TemplateMap, Trace } from './template-map.js';

/** What a chart's templates tell about one render of them. */
export function provenanceOf(sourceMap: TemplateMap): Provenance {
  const { set } = sourceMap;
  return {
    renderedFor: set.world.namespace,
    fileOf: (manifest) => sourceMap.entryOf(manifest)?.file.name ?? manifest.source,
    originOf: (field) => sourceMap.locate(field).origin,
    isConfigurable: (field) => isConfigurable(sourceMap.locate(field), set),
    conditionsOn: (field) => sourceMap.locate(field).strokes[0]?.guards.length ?? Infinity,
    haveSameMaker: (a, b) => a.release === b.release && sourceMap.entryOf(a)?.instance === sourceMap.entryOf(b)?.instance,
    isVendored: (manifest) => Boolean(sourceMap.entryOf(manifest)?.instance.isVendored),
    policyValueOf: (pod) => policyValueOf(sourceMap, pod),
    isOffered: (key) => isOffered(sourceMap, parsePath(key)),
    isHostNetworkExplored: (pod) => isHostNetworkOurs(sourceMap, pod),
    isSuppliedByValue: (field, part) => isSuppliedByValue(sourceMap, field, part),
    helperOf: (field) => helperOf(sourceMap, field),
    isGivenByInstaller: (field, part) => isGivenByInstaller(sourceMap, field, part),
    canSupplyHost: (field, service) => canSupplyHost(sourceMap, field, service),
    isBuiltOnRelease: (field, service, resources) => isBuiltOnRelease(sourceMap, resources, field, service),
    switchHiding: (service) => switchHiding(sourceMap, service),
  };
}

/** Whether a value of its own starts the name or can replace it, as opposed to a whole config file that holds it. */
function isConfigurable({ strokes, key, origin }: Trace, set: ValuesSet): boolean {
  const first = strokes.find(({ text }) => text);
  const holder = origin === 'values-template' ? (first?.key ?? key) : (key ?? first?.key);
  if (holder) return !/\S\s+\S/.test(asText(getIn(set.world.values, holder)).replace(/\{\{.*?\}\}/g, 'x'));
  if (!first) return false;
  return keysTestedBy(first.guards).some(({ path }) => /resolver|nameserver|dns/i.test(lastKey(path)));
}
