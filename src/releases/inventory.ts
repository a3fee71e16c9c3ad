import { remember } from '../base/collections.js';
import { asMap, asText } from '../base/json.js';
import { isEncrypted, kindOf, labelOf, type ClusterObject } from './objects.js';
import { UNKNOWN } from './release.js';
import type { ValueSite } from './sites.js';

/** The objects of the cluster, by a label such as "ConfigMap data/store". */
export class Inventory {
  private readonly byLabel = new Map<string, ClusterObject[]>();
  private readonly batches = new Map<ClusterObject, ClusterObject[]>();
  /** Those that a release or a Kustomization takes its settings from. */
  readonly consumed = new Set<ClusterObject>();

  add(batch: ClusterObject[]): void {
    for (const object of batch) {
      remember(this.byLabel, labelOf(object), () => []).push(object);
      this.batches.set(object, batch);
    }
  }

  /** In the cluster that `asker` is in. Where two are called the same, the one that was built together with it, or else the later. */
  find(label: string, asker?: ClusterObject): ClusterObject | undefined {
    const all = (this.byLabel.get(label) ?? []).filter(({ destination = '' }) => destination === (asker?.destination ?? ''));
    return all.find((object) => asker && this.batches.get(object) === this.batches.get(asker)) ?? all.at(-1);
  }

  consume(label: string, asker: ClusterObject): ClusterObject | undefined {
    for (const object of this.byLabel.get(label) ?? []) this.consumed.add(object);
    return this.find(label, asker);
  }

  all(): ClusterObject[] {
    return [...this.batches.keys()];
  }
}

export interface Datum {
  /** `UNKNOWN` where it is encrypted. */
  value: string;
  site: () => ValueSite;
}

/** The keys of a ConfigMap or Secret. */
export function dataOf(object: ClusterObject): Map<string, Datum> {
  const data = new Map<string, Datum>();
  for (const field of ['data', 'stringData']) {
    for (const [key, written] of Object.entries(asMap(object.body[field]))) {
      const text = typeof written === 'boolean' ? String(written) : asText(written);
      const isEncoded = field === 'data' && kindOf(object) === 'Secret' && text !== UNKNOWN;
      const value = isEncoded ? Buffer.from(text, 'base64').toString() : text;
      data.set(key, { value: isEncrypted(value) ? UNKNOWN : value, site: () => object.trace([field, key]) });
    }
  }
  return data;
}
