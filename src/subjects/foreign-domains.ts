import { formatPath } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import { DEFAULT_DOMAIN } from '../chart/markers.js';
import { domainIn, type DomainValue } from '../plan/domain-values.js';
import { isInComment } from './context.js';
import { domainSubject } from './domains.js';
import { passagesOf } from './passages.js';
import type { Release } from './release.js';
import { resourceName, type Spot, type Subject } from './subject.js';
import { originOfValue } from './value-positions.js';

const factsOf = (domain: string, { text, manifest }: Spot): Subject['facts'] => ({
  domain,
  use: 'lookup',
  host: text,
  isRendered: true,
  isInNotes: false,
  resource: resourceName(manifest),
});

/** For an installer: the domains in the output that are not the default, which markers cannot show. */
export function foreignDomainSubjects(release: Release): Subject[] {
  const { survey, set } = release;
  const chosen = survey.domains.values.filter(
    (value) => value.isEvident && !['', DEFAULT_DOMAIN].includes(release.restore(domainIn(set.world.values, value))),
  );
  return [...chosen.flatMap((value) => chosenDomain(release, value)), ...embeddedDomains(release)];
}

/** A domain value that names a domain of its own, where the output has it. */
function chosenDomain(release: Release, value: DomainValue): Subject[] {
  const { survey, set } = release;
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
  const spot = { manifest: passage.manifest, path: passage.path, text: domain };
  const position = originOfValue(survey.program, set, value.path)?.position ?? release.locator.trace(spot).position;
  return [
    { ...domainSubject(survey, { position, origin: 'domain-value', keys: [value.key] }, factsOf(domain, spot)), shownIn: spot },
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
    const spot = release.spotOf(host);
    const { origin, key, position } = release.locator.trace(spot);
    if (!key || (origin !== 'user' && origin !== 'values')) return [];
    return [
      { ...domainSubject(release.survey, { position, origin, keys: [formatPath(key)] }, factsOf(domain, spot)), shownIn: spot },
    ];
  });
}
