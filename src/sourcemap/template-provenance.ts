import { asText, formatPath, getIn, lastKey, parsePath, type Path } from '../base/json.js';
import type { FieldRef } from '../cluster/field-ref.js';
import type { Provenance } from '../facts/installation.js';
import { isTruthy, type Site } from '../template/expression.js';
import type { Known } from '../template/functions.js';
import { keysTestedBy, type Predictor } from '../template/predict.js';
import { assignmentsIn } from '../values/changes.js';
import type { ValuesSet } from '../values/values-set.js';
import { switchHiding } from './hidden-services.js';
import { isHostNetworkOurs, isOffered, policyValueOf } from './policy-source.js';
import type { TemplateMap, Trace } from './template-map.js';

/** Where exploring moves a Service to. */
export const OTHER_NAMESPACE = 'otherns';

/** What a chart's templates tell about one render of them. */
export function provenanceOf(sourceMap: TemplateMap): Provenance {
  const { set } = sourceMap;
  return {
    originOf: (field) => sourceMap.locate(field).origin,
    isConfigurable: (field) => isConfigurable(sourceMap.locate(field), set),
    conditionsOn: (field) => sourceMap.locate(field).strokes[0]?.guards.length ?? Infinity,
    haveSameMaker: (a, b) => a.release === b.release && sourceMap.entryOf(a)?.instance === sourceMap.entryOf(b)?.instance,
    isVendored: (manifest) => Boolean(sourceMap.entryOf(manifest)?.instance.isVendored),
    policyValueOf: (pod) => policyValueOf(sourceMap, pod),
    isOffered: (key) => isOffered(sourceMap, parsePath(key)),
    isHostNetworkExplored: (pod) => isHostNetworkOurs(sourceMap, pod),
    isNamespaceExplored: () => assignmentsIn(set.changes).some(({ value }) => value === OTHER_NAMESPACE),
    isSuppliedByValue: (field, part) => isSuppliedByValue(sourceMap.locate(field), part, set),
    readsValues: (field) =>
      getIn(field.manifest.body, field.path) !== undefined &&
      sourceMap.locate(field).strokes.some(({ key, result }) => key ?? result),
    helperOf: (field) => helperOf(sourceMap, field),
    replacementOf: (field) => replacementOf(sourceMap.locate(field), sourceMap.predictor),
    switchHiding: (service, dialledAt) => switchHiding(sourceMap, service, dialledAt),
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

export const isNameOverride = (path: Path): boolean => /nameOverride$/i.test(lastKey(path));

function isSuppliedByValue({ strokes, key, origin }: Trace, part: string, set: ValuesSet): boolean {
  if (origin === 'user' || origin === 'exploring') return !key || !isNameOverride(key);
  const textAt = (path: Path): string => asText(getIn(set.world.values, path));
  const templated = strokes.map(({ trail }) => trail.at(-1)?.source.key);
  const holders = [key, ...strokes.map((stroke) => stroke.key), ...templated].flatMap((path) =>
    path && !isNameOverride(path) ? [path] : [],
  );
  // A whole config file in a value is the chart's own text, which nobody restates to change one name.
  const isShort = (path: Path): boolean => !/\S\s+\S/.test(textAt(path).replace(/\{\{.*?\}\}/g, 'x'));
  return holders.some((path) => isShort(path) && (textAt(path).includes(part) || textAt(path).includes('{{')));
}

const DEFINE = /\{\{-?\s*define\s+"([^"]+)"/g;

function helperOf(sourceMap: TemplateMap, field: FieldRef): string | undefined {
  const { files, owners } = sourceMap.program;
  const [first, ...others] = sourceMap.locate(field).strokes.filter(({ text }) => text.trim());
  const isOwn = ({ source }: Site): boolean => {
    const file = files.get(source.file ?? '');
    return file !== undefined && owners.get(file) === sourceMap.entryOf(field.manifest)?.instance.chart;
  };
  const inHelpers = first?.trail.slice(1) ?? [];
  const site = inHelpers.findLast((each) => isOwn(each) && others.every(({ trail }) => trail.includes(each)));
  return site && [...site.source.text.slice(0, site.start).matchAll(DEFINE)].at(-1)?.[1];
}

const NAMES_AN_ADDRESS =
  /host|url|uri|addr|endpoint|server|dsn|connect|external|existing|provided|override|service|backend|quorum|broker/i;

/** An address that is still empty, or the switch for an external one that is still off. */
function isReplacement({ path, value }: { path: Path; value: Known }): boolean {
  if (value === false) return /external(?!access|dns|ip|traffic)/i.test(path.slice(-2).join());
  return (
    !isTruthy(value) && !isNameOverride(path) && !/namespace|domain/i.test(lastKey(path)) && NAMES_AN_ADDRESS.test(lastKey(path))
  );
}

function replacementOf({ strokes }: Trace, predictor: Predictor): string | undefined {
  const tested = keysTestedBy(strokes.flatMap(({ guards }) => guards));
  const found = tested.map((key) => predictor.resolve(key)).find(isReplacement);
  return found && formatPath(found.path);
}
