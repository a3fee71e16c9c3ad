import { lazy } from '../base/collections.js';
import { asText, getIn, lastKey, type JsonMap } from '../base/json.js';
import { unique } from '../base/text.js';
import { assignmentsIn } from '../values/changes.js';
import { isNamespaceOverride } from '../explore/namespace-targets.js';
import { keysIn } from '../template/expression.js';
import { hasSvc, mask, VARIABLE, type HostName } from '../resources/host-names.js';
import type { Trace } from '../sourcemap/template-map.js';
import type { Release } from '../resources/resources.js';
import { specialLookups, type HostUse } from '../resources/special-lookups.js';
import { resourceName, withLazyFacts, type FieldRef, type Subject } from './subject.js';

/** What the same host does when the release has another name. */
export type OtherRelease = (host: HostName) => JsonMap | undefined;

export function hostSubjects(release: Release, underOtherRelease?: OtherRelease): Subject[] {
  const written = release.hostNames().filter(({ form, name }) => form !== 'pod' || release.isServiceName(name));
  return [
    ...written.map((host) => {
      const subject = hostSubject(
        release,
        host.isCertificateName ? 'certificate' : 'program',
        host.text,
        host.name,
        lazy(() => release.fieldOfHost(host)),
      );
      Object.assign(subject.facts, { isInUrl: host.form === 'url', otherRelease: underOtherRelease?.(host) });
      return subject;
    }),
    ...specialLookups(release).map(({ use, name, field }) =>
      hostSubject(release, use, name, mask(name).toLowerCase(), () => field),
    ),
  ];
}

function hostSubject(release: Release, use: HostUse, text: string, masked: string, field: () => FieldRef): Subject {
  const name = release.restore(masked);
  const parsed = release.parse(name);
  const services = parsed ? release.services(parsed.service) : [];
  const trace = lazy(() => release.sourceMap.trace(field()));
  const namespace = parsed?.namespace?.includes(VARIABLE) ? undefined : parsed?.namespace;
  const renderedIn = unique(services.map((service) => release.namespaceOf(service)));
  const facts: JsonMap = {
    use,
    name: release.restore(text),
    shape: name.replace(/§+/g, 'x').replace(/¤+/g, '<nil>'),
    isServiceName: release.isServiceName(name),
    isFullName: /\.svc\.[^.]/.test(name),
    hasSvc: hasSvc(name),
    namespace,
    service: services[0] && { name: services[0].name, renderedIn, isInNamespace: !namespace || renderedIn.includes(namespace) },
  };
  const instanceOf = (manifest: FieldRef['manifest']): unknown => release.sourceMap.entryOf(manifest)?.instance;
  return {
    kind: 'host',
    get anchor() {
      return field();
    },
    evidence: services.map((manifest) => ({ manifest, path: ['metadata', 'namespace'] })),
    facts: withLazyFacts(facts, {
      resource: () => resourceName(field().manifest),
      origin: () => trace().origin,
      isConfigurable: () => isConfigurable(trace(), release),
      hasReleaseName: () => name.includes(release.set.world.releaseName),
      isSameChart: () => services.some((service) => instanceOf(service) === instanceOf(field().manifest)),
      namespaceExplored: () => assignmentsIn(release.set.changes).some(({ path }) => isNamespaceOverride(lastKey(path))),
    }),
  };
}

/** Whether a value of its own starts the name or can replace it, as opposed to a whole config file that holds it. */
function isConfigurable({ strokes, key, origin }: Trace, { set }: Release): boolean {
  const first = strokes.find(({ text }) => text);
  const holder = origin === 'values-template' ? (first?.key ?? key) : (key ?? first?.key);
  if (holder) return !/\S\s+\S/.test(asText(getIn(set.world.values, holder)).replace(/\{\{.*?\}\}/g, 'x'));
  if (!first) return false;
  return keysIn(...first.guards.map(({ test }) => test)).some(({ path }) => /resolver|nameserver|dns/i.test(lastKey(path)));
}
