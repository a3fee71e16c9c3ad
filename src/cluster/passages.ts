import { isUtf8 } from 'node:buffer';
import { X509Certificate } from 'node:crypto';
import { remember } from '../base/collections.js';
import { asText, getIn, isMap, lastKey, walk, type Path } from '../base/json.js';
import type { Manifest } from './manifest.js';

/** A text in a manifest, as the program that reads it will see it. */
export interface Passage {
  manifest: Manifest;
  path: Path;
  text: string;
  /** What it is the value of: its key, an env variable's name, or the flag before it. */
  label: string;
  form: 'value' | 'key' | 'decoded' | 'certificate';
}

const BASE64_RUN = /[A-Za-z0-9+/]{20}[A-Za-z0-9+/]*={0,2}/g;
const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
/** What the API server and kubectl add to a stored resource. They repeat the rest of it. */
const COPIES = new Set<unknown>(['managedFields', 'kubectl.kubernetes.io/last-applied-configuration']);
const MAX_ENCODINGS = 3;
const known = new WeakMap<Manifest, Passage[]>();

export function certificatesIn(text: string): X509Certificate[] {
  return (text.match(PEM) ?? []).flatMap((pem) => {
    try {
      return [new X509Certificate(pem.replace(/\\n/g, '\n').replace(/^[ \t]+/gm, ''))];
    } catch {
      return [];
    }
  });
}

export const dnsNamesOf = ({ subjectAltName }: X509Certificate): string[] =>
  [...(subjectAltName ?? '').matchAll(/DNS:"?([^,"]+)/g)].map(([, name = '']) => name);

export function decodeBase64(encoded: string): string | undefined {
  const bytes = Buffer.from(encoded, 'base64');
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}

function labelAt({ body }: Manifest, path: Path): string {
  const holder = getIn(body, path.slice(0, -1));
  const last = path.at(-1);
  if (last === 'value' && isMap(holder) && holder.name) return asText(holder.name);
  const previous = Array.isArray(holder) && typeof last === 'number' ? asText(holder[last - 1]) : '';
  return /^--?[\w.-]+$/.test(previous) && previous !== '-c' ? previous : lastKey(path);
}

/** Every string of a manifest, with what base64 and certificates hold. */
export function passagesOf(manifest: Manifest): Passage[] {
  return remember(known, manifest, () => {
    const passages: Passage[] = [];
    const { rewriteDecoded = (text: string): string => text } = manifest;
    const add = (passage: Passage, depth: number): void => {
      passages.push(passage.form === 'decoded' ? { ...passage, text: rewriteDecoded(passage.text) } : passage);
      const { text } = passage;
      if (text.length < 20 || depth >= MAX_ENCODINGS) return;
      if (text.includes('-----BEGIN ')) {
        const names = certificatesIn(text).map((certificate) =>
          [certificate.subject ?? '', ...dnsNamesOf(certificate)].join('\n'),
        );
        passages.push(...names.map((listed): Passage => ({ ...passage, text: rewriteDecoded(listed), form: 'certificate' })));
        if (text.startsWith('-----BEGIN ')) return;
      }
      for (const run of text.match(BASE64_RUN) ?? []) {
        const decoded = decodeBase64(run);
        if (decoded) add({ ...passage, text: decoded, form: 'decoded' }, depth + 1);
      }
    };
    walk(manifest.body, (value, path) => {
      const key = path.at(-1);
      if (COPIES.has(key) && path[0] === 'metadata') return false;
      if (typeof key === 'string' && key.includes('.'))
        passages.push({ manifest, path: [...path], text: key, label: lastKey(path.slice(0, -1)), form: 'key' });
      if (typeof value !== 'string') return true;
      const passage: Passage = { manifest, path: [...path], text: value, label: labelAt(manifest, path), form: 'value' };
      const isEncoded = path.length === 2 && path[0] === (manifest.kind === 'Secret' ? 'data' : 'binaryData');
      add(isEncoded ? { ...passage, text: decodeBase64(value) ?? '', form: 'decoded' } : passage, 0);
      return true;
    });
    return passages;
  });
}
