import { formatPath } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import { DEFAULT_DOMAIN } from '../chart/markers.js';
import { domainIn, type DomainValue } from './domain-values.js';
import { isInComment } from '../resources/text-context.js';
import { domainSubject } from './domain-subjects.js';
import { passagesOf } from '../resources/passages.js';
import type { Release } from '../resources/resources.js';
import { resourceName, type FieldRef, type Subject } from '../facts/subject.js';
import { originOfValue } from '../sourcemap/value-positions.js';

const factsOf = (domain: string, { text, manifest }: FieldRef): Subject['facts'] => ({
  domain,
  use: 'lookup',
  host: text,
  isRendered: true,
  isInNotes: false,
  resource: resourceName(manifest),
});

/** For an installer: the domains in the output that are not the default, which markers cannot show. */
export function foreignDomainSubjects(release: Release): Subject[] {
  const { analysis, set } = release;
  const chosen = analysis.domains.values.filter(
    (value) => value.isEvident && !['', DEFAULT_DOMAIN].includes(release.restore(domainIn(set.world.values, value))),
  );
  return [...chosen.flatMap((value) => chosenDomain(release, value)), ...embeddedDomains(release)];
}

/** A domain value that names a domain of its own, where the output has it. */
function chosenDomain(release: Release, value: DomainValue): Subject[] {
  const { analysis, set } = release;
  const domain = release.restore(domainIn(set.world.values, value));
  const pattern = new RegExp(
    `(?:(?<=\\bsvc\\.)|(?<![\\w.-]))${escapeRegExp(domainIn(set.world.values, value))}(?![\\w-]|\\.\\w)`,
    'g',
  );
  const passage = release.manifests
    .flatMap(passagesOf)
    .find(({ text }) => [...text.matchAll(pattern)].some(({ index }) => !isInComment(text, index)));
  // Another domain value of the same content may be the one that is read.
  if (!passage || !value.isRead) return [];
  const field = { manifest: passage.manifest, path: passage.path, text: domain };
  const position = originOfValue(analysis.program, set, value.path)?.position ?? release.sourceMap.trace(field).position;
  return [
    {
      ...domainSubject(analysis, { position, origin: 'domain-value', keys: [value.key] }, factsOf(domain, field)),
      shownIn: field,
    },
  ];
}

/** A value that holds a whole Service name under another domain. */
function embeddedDomains(release: Release): Subject[] {
  return release.hostNames().flatMap((host) => {
    const domain = release.restore(release.parse(host.name)?.domain ?? '').replace(/\.$/, '');
    if (
      !/^[a-z0-9-]+(?:\.[a-z0-9-]+)+$/.test(domain) ||
      domain === DEFAULT_DOMAIN ||
      domain === 'clusterset.local' ||
      host.isCertificateName
    )
      return [];
    const field = release.fieldOfHost(host);
    const { origin, key, position } = release.sourceMap.trace(field);
    if (!key || (origin !== 'user' && origin !== 'values')) return [];
    return [
      {
        ...domainSubject(release.analysis, { position, origin, keys: [formatPath(key)] }, factsOf(domain, field)),
        shownIn: field,
      },
    ];
  });
}
