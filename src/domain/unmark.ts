import { remember } from '../base/collections.js';
import { asMap, mapStrings } from '../base/json.js';
import type { Markers } from '../chart/markers.js';
import type { Manifest } from '../cluster/manifest.js';
import { decodeBase64, passagesOf } from '../cluster/passages.js';

const known = new WeakMap<Manifest, Manifest>();

/** The manifest as the untouched chart renders it. This is the one place where markers leave the output. */
export function unmarked(markers: Markers, manifest: Manifest): Manifest {
  return remember(known, manifest, () => {
    if (!passagesOf(manifest).some(({ text }) => markers.markersIn(text).length)) return manifest;
    const restore = (text: string): string => markers.restore(text);
    const body = asMap(mapStrings(manifest.body, restore));
    if (manifest.kind === 'Secret' && body.data) body.data = mapStrings(body.data, (encoded) => insideBase64(encoded, restore));
    return { ...manifest, body, name: restore(manifest.name), namespace: restore(manifest.namespace), rewriteDecoded: restore };
  });
}

function insideBase64(encoded: string, change: (text: string) => string): string {
  const decoded = decodeBase64(encoded) ?? '';
  return change(decoded) === decoded ? encoded : Buffer.from(change(decoded)).toString('base64');
}
