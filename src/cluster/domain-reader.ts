import { lazy, remember } from '../base/collections.js';
import { asList, asText, getIn, startsWith } from '../base/json.js';
import { classifyDomain, shorterCertificateName, type DomainUse, type Surroundings } from './domain-use.js';
import type { Manifest } from './manifest.js';
import { passagesOf, type Passage } from './passages.js';
import { passagesReadBy } from './pod-inputs.js';
import type { Pod } from './pod-specs.js';
import type { Resources } from './resources.js';
import { wordsOf } from './setting-names.js';
import { referredName, webhookServicePaths } from './special-lookups.js';

/** Where a default domain stands in a passage. */
interface DomainPlace {
  index: number;
  length: number;
}

export interface DomainWords {
  /** Whether a word starts with a domain that the installer chooses. */
  isConfigured: (word: string) => boolean;
  /** Whether a word is the default domain. */
  isDefault: (word: string) => boolean;
}

const LOOPBACK = /^(?:127\.|::1$)/;

/** Tells what the default domains in manifests are there for. */
export class DomainReader {
  private readonly texts = new Map<Passage['manifest'], string[]>();

  constructor(
    private readonly resources: () => Resources,
    private readonly words: DomainWords,
    /** Those of the same chart under other values, where a webhook that is off here may be on. */
    private readonly otherManifests: Manifest[] = [],
  ) {}

  useOf(passage: Passage, span: DomainPlace): DomainUse {
    if (passage.manifest.kind === 'CustomResourceDefinition' && !passage.path.includes('clientConfig')) return 'description';
    const use = classifyDomain(this.surroundings(passage, span));
    const isFixed = (): boolean => !this.words.isConfigured(passage.text.slice(span.index, span.index + span.length));
    return use === 'lookup' && this.inOwnZone().has(passage) && isFixed() ? 'own-zone' : use;
  }

  /** Whether it ends a name in a certificate that only the API server verifies, and that also has the name which that calls. */
  isSpareForApiServer(passage: Passage, span: DomainPlace): boolean {
    const name = shorterCertificateName(this.surroundings(passage, span))?.toLowerCase();
    if (!name || this.dialledInFull().has(name)) return false;
    // A program may register its webhook itself, or another switch may render it.
    return this.calledByApiServer().has(name) || /\b(?:webhooks?|admission|injector)\b/.test(wordsOf(name.replace(/\..*/, '')));
  }

  private surroundings({ manifest, text, label, path, form }: Passage, { index, length }: DomainPlace): Surroundings {
    return {
      text,
      index,
      length,
      label,
      path,
      isKey: form === 'key',
      isCertificate: form === 'certificate' || manifest.kind === 'Certificate',
      namespace: manifest.namespace,
      neighbours: () => remember(this.texts, manifest, () => passagesOf(manifest).map((other) => other.text)),
      isConfigured: this.words.isConfigured,
    };
  }

  private readonly calledByApiServer = lazy(() => {
    const manifests = [...this.resources().manifests, ...this.otherManifests];
    return new Set(manifests.flatMap((manifest) => webhookServicePaths(manifest).map((path) => referredName(manifest, path))));
  });

  /** The names that some URL has with a domain, each cut at `.svc`. */
  private readonly dialledInFull = lazy(() => {
    const dialled = this.resources()
      .hostNames()
      .filter(({ form, isCertificateName }) => form === 'url' && !isCertificateName);
    return new Set(dialled.map(({ name }) => /^.*\.svc(?=\.)/.exec(name)?.[0]));
  });

  /** The passages that are read by no pods but those that answer for the default domain themselves. */
  private readonly inOwnZone = lazy(() => {
    const resources = this.resources();
    const serving = resources.pods.filter((pod) => this.servesItself(pod));
    if (!serving.length) return new Set<Passage>();
    const readByOthers = new Set(resources.pods.flatMap((pod) => (serving.includes(pod) ? [] : passagesReadBy(resources, pod))));
    const own = serving.flatMap((pod) => [
      ...passagesReadBy(resources, pod),
      ...passagesOf(pod.manifest).filter(({ path }) => startsWith(path, [...pod.path, 'dnsConfig'])),
    ]);
    return new Set(own.filter((passage) => !readByOthers.has(passage)));
  });

  private servesItself(pod: Pod): boolean {
    const [nameserver] = asList(getIn(pod.spec, ['dnsConfig', 'nameservers']));
    if (pod.spec.dnsPolicy !== 'None' || !LOOPBACK.test(asText(nameserver))) return false;
    const lines = passagesReadBy(this.resources(), pod).flatMap(({ text }) => text.match(/^[ \t]*kubernetes[ \t].*/gm) ?? []);
    const { isDefault, isConfigured } = this.words;
    return lines.flatMap((line) => line.split(/\s+/)).some((zone) => isDefault(zone.replace(/\.$/, '')) && !isConfigured(zone));
  }
}
