import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'yaml';
import { groupBy } from '../base/collections.js';
import { asText, formatPath, getIn, lastKey, walk, type Json, type JsonMap, type Path } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import type { FieldRef } from '../cluster/field-ref.js';
import type { Manifest } from '../cluster/manifest.js';
import { decodeBase64 } from '../cluster/passages.js';
import type { LocatedViolation } from '../findings/located.js';
import { isInCertificate, ONLY_THE_CHART } from '../releases/install/placing.js';

export const YAML_STYLE = { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false } as const;

export interface PatchInputs {
  domain: string;
  /** A second render of the same, which tells what is random. */
  again: Manifest[];
  values: JsonMap;
  isSecret: (text: string) => boolean;
}

export interface Patches {
  patches: JsonMap[];
  /** Why a field has no patch, by `fieldKey`. */
  refused: Map<string, string>;
}

export const fieldKey = ({ manifest, path }: FieldRef): string =>
  `${manifest.kind} ${manifest.namespace} ${manifest.name} ${formatPath(path)}`;

const pointer = (path: Path): string =>
  path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

/** `text` with the domain of each of these hosts replaced. In a regular expression the dots stay escaped. */
function moved(text: string, violations: LocatedViolation[], domain: string): string {
  return violations.reduce((result, { field, subject }) => {
    const old = asText(subject.facts.domain)
      .split('.')
      .map(escapeRegExp)
      .join(String.raw`(\\*\.|\[\.\])`);
    const host = field?.text ?? '';
    const to = host.replace(new RegExp(`${old}(?=\\.?$)`, 'i'), (_, dot: unknown) =>
      domain.replaceAll('.', typeof dot === 'string' ? dot : '.'),
    );
    // A domain that stands alone must not take the end of a longer name along.
    const opening = /^\w/.test(host) ? String.raw`(?<![\w.-])` : '';
    return result.replace(new RegExp(`${opening}${escapeRegExp(host)}(?![\\w-])`, 'g'), () => to);
  }, text);
}

/** A later version of the chart may order a list in another way. These make the patch fail then, and not change the wrong item. */
function guards(body: JsonMap, path: Path): JsonMap[] {
  return path.flatMap((step, index) => {
    if (typeof step !== 'number') return [];
    const item = path.slice(0, index + 1);
    const known = [[...item, 'name'], item].find((at) => typeof getIn(body, at) === 'string');
    return known ? [{ op: 'test', path: pointer(known), value: getIn(body, known) }] : [];
  });
}

function holdsPassword(text: string, values: JsonMap): boolean {
  let holds = /:\/\/[^\s/@:]*:[^\s/@$]+@/.test(text);
  walk(values, (value, path) => {
    const isPassword =
      typeof value === 'string' && value.length > 3 && /(?:pass(?:word|wd)?|token|secret|key)$/i.test(lastKey(path));
    holds ||= isPassword && text.includes(value);
  });
  return holds;
}

/** The operations for one field, or why there can be none. */
function operationsFor({ manifest, path }: FieldRef, violations: LocatedViolation[], inputs: PatchInputs): JsonMap[] | string {
  if (violations.some(isInCertificate)) return ONLY_THE_CHART;
  const { body, kind, name, namespace } = manifest;
  const written = getIn(body, path);
  const key = moved(lastKey(path), violations, inputs.domain);
  const renaming = key === lastKey(path) ? [] : [{ op: 'move', from: pointer(path), path: pointer([...path.slice(0, -1), key]) }];
  const isEncoded = path.length === 2 && path[0] === (kind === 'Secret' ? 'data' : 'binaryData');
  const old = (isEncoded ? decodeBase64(asText(written)) : asText(written)) ?? '';
  const text = moved(old, violations, inputs.domain);
  if (text === old) return renaming.length ? renaming : 'It is encoded inside a longer text: only a change to the chart will do.';

  const twin = inputs.again.find((other) => other.kind === kind && other.name === name && other.namespace === namespace);
  if (!isDeepStrictEqual(getIn(twin?.body, path), written))
    return 'Its field differs in each render, and a patch would freeze it. Give the chart a fixed value for what it generates.';
  if (inputs.isSecret(old) || (kind === 'Secret' && holdsPassword(old, inputs.values)))
    return 'Its field holds a secret, which a patch would have to repeat. Change the chart, or supply the Secret yourself.';
  const value: Json = isEncoded ? Buffer.from(text).toString('base64') : text;
  return [...guards(body, path), { op: 'replace', path: pointer(path), value }, ...renaming];
}

/** A kustomize patch for each resource in which these violations name a wrong domain. */
export function domainPatches(violations: LocatedViolation[], inputs: PatchInputs): Patches {
  const refused = new Map<string, string>();
  const placed = violations.flatMap((violation) => (violation.field ? [{ violation, field: violation.field }] : []));
  const patches = [...groupBy(placed, ({ field }) => field.manifest)].flatMap(([manifest, inManifest]) => {
    const operations = [...groupBy(inManifest, ({ field }) => fieldKey(field))].flatMap(([key, inField]) => {
      const result = operationsFor(
        inField[0].field,
        inField.map(({ violation }) => violation),
        inputs,
      );
      if (typeof result === 'string') refused.set(key, result);
      return typeof result === 'string' ? [] : result;
    });
    const distinct = [...new Map(operations.map((operation) => [JSON.stringify(operation), operation])).values()];
    // Kustomize reads a target's name as a pattern, and knows only the namespace that is written.
    const target = {
      kind: manifest.kind,
      name: escapeRegExp(manifest.name),
      namespace: getIn(manifest.body, ['metadata', 'namespace']) || undefined,
    };
    return distinct.length ? [{ target, patch: stringify(distinct, YAML_STYLE) }] : [];
  });
  return { patches, refused };
}
