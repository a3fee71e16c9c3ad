import { groupBy, remember } from '../base/collections.js';
import { formatPath, walk, type Path } from '../base/json.js';
import { unique } from '../base/text.js';
import type { Manifest } from '../cluster/manifest.js';
import { certificatesIn, decodeBase64, dnsNamesOf } from '../cluster/passages.js';
import type { Resources } from '../cluster/resources.js';

/** What Helm printed for one values set. */
export interface Output {
  text: string;
  resources: Resources;
}

/** A scalar that two outputs do not have alike. */
export interface Difference {
  /** The same in every render of the chart. */
  place: string;
  /** Of the later output, if that has it. */
  manifest: Manifest;
  path: Path;
  before?: string;
  after?: string;
}

export interface Comparison {
  before: Output;
  after: Output;
  differences: Difference[];
}

const PEM = /-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----/g;
const DIGEST = /\b[0-9a-f]{8,}\b/g;
const BASE64_RUN = /[A-Za-z0-9+/]{20,}={0,2}/g;

/** With base64 decoded, and certificates and keys, which are new in each render, reduced to their names. */
function readable(text: string): string {
  return text
    .replace(
      PEM,
      (pem) =>
        `<${certificatesIn(pem)
          .flatMap((each) => [each.subject, ...dnsNamesOf(each)])
          .join(' ')}>`,
    )
    .replace(BASE64_RUN, (run) => {
      const decoded = decodeBase64(run);
      return decoded ? `<${readable(decoded)}>` : run;
    });
}

type Scalars = Map<string, { path: Path; text: string }>;
const scalars = new WeakMap<Manifest, Scalars>();

function scalarsOf(manifest: Manifest | undefined): Scalars {
  const found: Scalars = new Map();
  if (!manifest) return found;
  return remember(scalars, manifest, () => {
    walk(manifest.body, (value, path) => {
      if (typeof value === 'object' && value !== null && Object.keys(value).length) return;
      const isEncoded = manifest.kind === 'Secret' && path[0] === 'data';
      const text =
        typeof value === 'string' ? `"${readable((isEncoded && decodeBase64(value)) || value)}"` : JSON.stringify(value);
      found.set(formatPath(path), { path: [...path], text });
    });
    return found;
  });
}

/** By its template, its kind and its turn among those, as its name may be what differs. */
function byIdentity({ manifests }: Resources): Map<string, Manifest> {
  const groups = groupBy(manifests, ({ source, kind }) => `${source} ${kind}`);
  return new Map([...groups].flatMap(([key, own]) => own.map((manifest, turn) => [`${key} ${turn}`, manifest] as const)));
}

export function compare(before: Output, after: Output): Comparison {
  const [old, fresh] = [byIdentity(before.resources), byIdentity(after.resources)];
  const differences = [...new Map([...old, ...fresh])].flatMap(([identity, manifest]) => {
    if (old.get(identity) === fresh.get(identity)) return [];
    const [was, is] = [scalarsOf(old.get(identity)), scalarsOf(fresh.get(identity))];
    return unique([...was.keys(), ...is.keys()]).flatMap((key): Difference[] => {
      const [first, second] = [was.get(key), is.get(key)];
      const { path = [] } = first ?? second ?? {};
      return first?.text === second?.text
        ? []
        : [{ place: `${identity} ${key}`, manifest, path, before: first?.text, after: second?.text }];
    });
  });
  return { before, after, differences };
}

/** Whether it looks like the checksum of another resource, which changes when that does. */
export const isChecksum = ({ before = '', after = '' }: Difference): boolean =>
  before.replace(DIGEST, '') === after.replace(DIGEST, '');

/** The words of a text that may be hosts, at the odd indexes, and what stands between them. */
export const splitAtWords = (text = ''): string[] => text.split(/([a-z0-9](?:[\w.-]*[a-z0-9])?)/i);

/** A difference for each word that differs. Nothing if more than words does. */
export function wordByWord(difference: Difference): Difference[] | undefined {
  const [old, fresh] = [splitAtWords(difference.before), splitAtWords(difference.after)];
  const changed = [...old.keys()].filter((index) => old[index] !== fresh[index]);
  if (old.length !== fresh.length || changed.length < 2 || changed.some((index) => index % 2 === 0)) return undefined;
  return changed.map((index) => ({ ...difference, after: old.with(index, fresh[index] ?? '').join('') }));
}
