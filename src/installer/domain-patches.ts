import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'yaml';
import { groupBy } from '../base/collections.js';
import { asText, formatPath, getIn, lastKey, type Json, type JsonMap, type Path } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import type { FieldRef } from '../cluster/field-ref.js';
import type { Manifest } from '../cluster/manifest.js';
import { decodeBase64 } from '../cluster/passages.js';
import type { LocatedViolation } from '../findings/located.js';
import type { Confidential } from './confidential.js';
import { needing, type Assumption } from './naming.js';
import { YAML_STYLE } from './values.js';
import { isInCertificate, ONLY_THE_CHART } from './wrong-domains.js';

export interface PatchInputs {
  domain: string;
  /** A second render of the same, which tells what is random. */
  again: Manifest[];
  /** For each name that we assumed, a render under another. */
  elsewhere: { assumption: Assumption; manifests: Manifest[] }[];
  confidential: Confidential;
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

const namesakes = ({ kind, name }: Manifest, manifests: Manifest[]): Manifest[] =>
  manifests.filter((other) => other.kind === kind && other.name === name);

/** Kustomize reads a target's name as a pattern, and knows only the namespace that is written. That is left out where it can be. */
function targetOf(manifest: Manifest, manifests: Manifest[]): JsonMap {
  const namespace = namesakes(manifest, manifests).length > 1 && getIn(manifest.body, ['metadata', 'namespace']);
  return { kind: manifest.kind, name: escapeRegExp(manifest.name), namespace: namespace || undefined };
}

/** Whether a patch for the field would find its resource in that render, and the same text in it. */
function isSameIn({ manifest, path }: FieldRef, manifests: Manifest[]): boolean {
  const all = namesakes(manifest, manifests);
  const twin = all.find(({ namespace }) => all.length === 1 || namespace === manifest.namespace);
  const seenIn = ({ body }: Manifest): unknown[] => [getIn(body, path), guards(body, path)];
  return twin !== undefined && isDeepStrictEqual(seenIn(twin), seenIn(manifest));
}

/** The operations for one field, or why there can be none. */
function operationsFor(field: FieldRef, violations: LocatedViolation[], inputs: PatchInputs): JsonMap[] | string {
  if (violations.some(isInCertificate)) return ONLY_THE_CHART;
  const { manifest, path } = field;
  const { body, kind } = manifest;
  const { confidential, elsewhere } = inputs;
  const written = getIn(body, path);
  const key = moved(lastKey(path), violations, inputs.domain);
  const renaming = key === lastKey(path) ? [] : [{ op: 'move', from: pointer(path), path: pointer([...path.slice(0, -1), key]) }];
  const isEncoded = path.length === 2 && path[0] === (kind === 'Secret' ? 'data' : 'binaryData');
  const old = (isEncoded ? decodeBase64(asText(written)) : asText(written)) ?? '';
  const text = moved(old, violations, inputs.domain);
  if (text === old && !renaming.length) return 'It is encoded inside a longer text: only a change to the chart will do.';
  const assumed = elsewhere.flatMap(({ assumption, manifests }) => (isSameIn(field, manifests) ? [] : [assumption]));
  if (text === old) return assumed.length ? needing('Its patch', assumed) : renaming;

  if (!isSameIn(field, inputs.again))
    return 'Its field differs in each render, and a patch would freeze it. Give the chart a fixed value for what it generates.';
  if (kind === 'Secret' ? confidential.isInSecretField(old) : confidential.isIn(old))
    return 'Its field holds a secret, which a patch would have to repeat. Change the chart, or supply the Secret yourself.';
  if (assumed.length) return needing('Its patch', assumed);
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
    return distinct.length ? [{ target: targetOf(manifest, inputs.again), patch: stringify(distinct, YAML_STYLE) }] : [];
  });
  return { patches, refused };
}
