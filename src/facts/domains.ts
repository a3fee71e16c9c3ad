import { DomainReader } from '../cluster/domain-reader.js';
import { labelsBefore } from '../cluster/domain-use.js';
import { textReferrer, type FieldRef } from '../cluster/field-ref.js';
import { fieldOfHost, type HostName } from '../cluster/host-names.js';
import { resourceName } from '../cluster/manifest.js';
import { passagesOf } from '../cluster/passages.js';
import { DEFAULT_DOMAIN, type Resources } from '../cluster/resources.js';
import type { Installation } from './installation.js';
import { withLazyFacts, type Subject, type SubjectOf } from './subject.js';
import type { DomainFacts } from './types.js';

const DEFAULT_DOMAIN_TEXT = /cluster(?:\\*\.|\[\.\])local/gi;

/** The domain of a full Service name, if it is neither the default nor that of multi-cluster Services. */
export function unusualDomainOf(resources: Resources, host: HostName): string | undefined {
  const domain = resources.parse(host.name)?.domain?.replace(/\.$/, '') ?? '';
  const isUnusual = /^[a-z0-9-]+(?:\.[a-z0-9-]+)+$/.test(domain) && domain !== DEFAULT_DOMAIN && domain !== 'clusterset.local';
  return isUnusual && !host.isCertificateName ? domain : undefined;
}

/** The cluster domains in manifests that no chart stands behind. */
export function writtenDomainSubjects({ resources, clusterDomain }: Installation): Subject[] {
  const subject = (field: FieldRef, facts: DomainFacts): SubjectOf<'domain'> => ({
    kind: 'domain',
    anchor: field,
    facts: {
      resource: resourceName(field.manifest),
      host: field.text,
      ...facts,
      origin: 'manifest',
      keys: [],
      isRendered: true,
      isInNotes: false,
      isPackaged: false,
      clusterDomain,
      isClusterDomain: facts.domain === clusterDomain,
    },
  });
  const reader = new DomainReader(() => resources, {
    isConfigured: (word) => clusterDomain !== undefined && word.startsWith(clusterDomain),
    isDefault: (word) => word === DEFAULT_DOMAIN,
  });
  const usual = resources.manifests.flatMap((manifest) => {
    const refer = textReferrer(manifest);
    return passagesOf(manifest).flatMap((passage) =>
      [...passage.text.matchAll(DEFAULT_DOMAIN_TEXT)].map(({ 0: written, index }) => {
        const span = { index, length: written.length };
        const field = refer(passage.path, labelsBefore(passage.text, index) + written);
        const facts: DomainFacts = {
          domain: DEFAULT_DOMAIN,
          use: reader.useOf(passage, span),
          isSigned: passage.form === 'certificate',
        };
        const found = subject(field, facts);
        withLazyFacts(found.facts, { isSpareForApiServer: () => reader.isSpareForApiServer(passage, span) });
        return found;
      }),
    );
  });
  const unusual = (clusterDomain ? resources.hostNames() : []).flatMap((host) => {
    const domain = unusualDomainOf(resources, host);
    return domain ? [subject(fieldOfHost(host), { domain, use: 'lookup' })] : [];
  });
  return [...usual, ...unusual];
}
