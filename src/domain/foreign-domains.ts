import { formatPath } from '../base/json.js';
import { escapeRegExp } from '../base/text.js';
import type { FieldRef } from '../cluster/field-ref.js';
import { fieldOfHost } from '../cluster/host-names.js';
import { resourceName } from '../cluster/manifest.js';
import { passagesOf } from '../cluster/passages.js';
import { DEFAULT_DOMAIN } from '../cluster/resources.js';
import { isInComment } from '../cluster/text-context.js';
import { unusualDomainOf } from '../facts/domains.js';
import type { Subject } from '../facts/subject.js';
import type { DomainFacts } from '../facts/types.js';
import { originOfValue } from '../sourcemap/value-positions.js';
import { domainSubject } from './domain-subjects.js';
import { domainIn, type DomainValue } from './domain-values.js';
import type { RenderedChart } from './rendered-chart.js';

const plainDomainIn = ({ analysis, set }: RenderedChart, value: DomainValue): string =>
  analysis.program.markers.restore(domainIn(set.world.values, value));

const factsOf = (domain: string, { text, manifest }: FieldRef): DomainFacts => ({
  domain,
  use: 'lookup',
  host: text,
  isRendered: true,
  isInNotes: false,
  resource: resourceName(manifest),
});

/** For an installer: the domains in the output that are not the default, which markers cannot show. */
export function foreignDomainSubjects(render: RenderedChart): Subject[] {
  const chosen = render.analysis.domains.values.filter(
    (value) => value.isEvident && !['', DEFAULT_DOMAIN].includes(plainDomainIn(render, value)),
  );
  return [
    ...chosen.flatMap((value) => chosenDomain(render, value)),
    ...writtenDomains(render, new Set(chosen.map((value) => plainDomainIn(render, value)))),
  ];
}

/** A domain value that names a domain of its own, where the output has it. */
function chosenDomain(render: RenderedChart, value: DomainValue): Subject[] {
  const { analysis, set } = render;
  const domain = plainDomainIn(render, value);
  const pattern = new RegExp(`(?:(?<=\\bsvc\\.)|(?<![\\w.-]))${escapeRegExp(domain)}(?![\\w-]|\\.\\w)`, 'g');
  const passage = render.resources.manifests
    .flatMap(passagesOf)
    .find(({ text }) => [...text.matchAll(pattern)].some(({ index }) => !isInComment(text, index)));
  // Another domain value of the same content may be the one that is read.
  if (!passage || !value.isRead) return [];
  const field = { manifest: passage.manifest, path: passage.path, text: domain };
  const position = originOfValue(analysis.program, set, value.path)?.position ?? render.sourceMap.locate(field).position;
  return [
    {
      ...domainSubject(analysis, { position, origin: 'domain-value', keys: [value.key] }, factsOf(domain, field)),
      shownIn: field,
    },
  ];
}

/** A Service's name under another domain, which a value holds or a template puts together. */
function writtenDomains(render: RenderedChart, chosen: Set<string>): Subject[] {
  return render.resources.hostNames().flatMap((host) => {
    const domain = unusualDomainOf(render.resources, host);
    if (!domain) return [];
    const field = fieldOfHost(host);
    const { origin, key, position } = render.sourceMap.locate(field);
    const isInValue = key !== undefined && origin !== 'template';
    // The domain value has a subject of its own.
    if (chosen.has(domain) && origin !== 'user' && origin !== 'values') return [];
    const keys = isInValue ? [formatPath(key)] : [];
    const source = { position, keys, origin: !isInValue ? 'template' : origin === 'user' ? origin : 'values' } as const;
    return [{ ...domainSubject(render.analysis, source, factsOf(domain, field)), shownIn: field }];
  });
}
